import gettext
import io
import re

import pytest
from babel.messages.extract import extract
from babel.messages.pofile import read_po
from django.conf import settings
from django.db import OperationalError
from django.test import Client
from django.utils.translation import templatize

from studysite.participation import views
from tests.site.actors import Participant, opened, text

pytestmark = pytest.mark.one_machine

KEYWORDS = {"_": None, "gettext": None, "gettext_noop": None, "ngettext": (1, 2)}


def messages_in_the_source():
    found = set()
    for path in [*settings.PACKAGE.rglob("*.py"), *(settings.ASSETS / "templates").rglob("*.html")]:
        source = path.read_text(encoding="utf-8")
        if path.suffix == ".html":
            source = f"({templatize(source).replace('(u', '(')})"
        found |= {entry[1] for entry in extract("python", io.BytesIO(source.encode()), KEYWORDS)}
    return found


@pytest.mark.parametrize("language", [code for code, _ in settings.LANGUAGES if code != "en"])
def test_no_catalogue_has_a_gap(language):
    folder = settings.PACKAGE / "locale" / language / "LC_MESSAGES"
    written = read_po(io.BytesIO((folder / "django.po").read_bytes()))
    compiled = gettext.GNUTranslations(io.BytesIO((folder / "django.mo").read_bytes()))
    assert {message.id for message in written if message.id} == messages_in_the_source()
    for message in (message for message in written if message.id):
        assert not message.fuzzy
        if message.pluralizable:
            used = {compiled.ngettext(*message.id, count) for count in (1, 2, 5, 10**6)}
            assert all(message.string)
            assert used == set(message.string)
        else:
            assert compiled.gettext(message.id) == message.string != ""


def test_an_italian_visit_is_in_italian_from_its_first_line(photos):
    opened(language="it", repeats=4, checks=8)
    person = Participant()
    assert re.match(r"Qual è il ritaglio migliore\? Richiede circa \d+ minuti\.", person.text)
    assert person.page.title.text == "Qual è il ritaglio migliore?"
    assert "Quale ti piace di più?" in person.begin().text


def test_so_are_its_error_pages(photos, monkeypatch):
    opened(language="it")
    url, client = Participant().begin().url, Client(raise_request_exception=False)
    pages = [
        client.post(url, {"step": 0, "option": 9}),
        client.get(url[:-5], follow=True),
        client.get(f"/s/test/{'0' * 32}/"),
        client.get("/s/tset/", headers={"Accept-Language": "it-IT"}),
        client.post(url, {"comment": "x" * 600_000}),
    ]
    for error in (OperationalError, ZeroDivisionError):
        monkeypatch.setattr(views, "progress_of", lambda token, error=error: fail(error))
        pages.append(client.get(url))
    assert [page.status_code for page in pages] == [400, 404, 404, 404, 413, 503, 500]
    for page in pages:
        assert text(page).startswith("Non ha funzionato")
        assert 'lang="it"' in page.text


def fail(error):
    raise error
