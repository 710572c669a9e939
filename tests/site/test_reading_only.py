"""Looking at a page changes nothing."""

import re
from urllib.parse import urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.urls import resolve

from cropping.methods import base
from cropping.weights.files import SHIPPED
from studysite.crops import own_methods, specs
from studysite.crops.models import MethodVersion
from tests.site.actors import Participant, draft, opened

pytestmark = pytest.mark.one_machine

WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)


def walk(client):
    """Follows the site's links, one address of each kind, and gives each page's writes."""
    writes, waiting, seen = {}, ["/"], set()

    def record(execute, sql, *arguments):
        if WRITE.match(sql):
            writes[url].append(sql[:60])
        return execute(sql, *arguments)

    while waiting:
        url = waiting.pop()
        address = urlsplit(url)
        page = resolve(address.path)
        kind = (
            page.url_name,
            page.kwargs.get("slug"),
            page.kwargs.get("name"),
            bool(address.query),
        )
        if kind in seen:
            continue
        seen.add(kind)
        writes[url] = []
        with connection.execute_wrapper(record):
            response = client.get(url)
            body = response.getvalue()
        assert response.status_code < 500, url
        if "html" in response.get("Content-Type", ""):
            links = BeautifulSoup(body, "html.parser").select("a[href]")
            addresses = (urljoin(url, link["href"]) for link in links)
            waiting += [address for address in addresses if re.match("/(?!static)", address)]
    return writes


def test_no_page_writes_a_row(admin, photos, monkeypatch):
    own_methods.add_weights("mine", SHIPPED / "gaic.safetensors")
    draft(slug="draft")
    opened(participants=2)
    Participant().begin().finish("left")
    # Under a new release, no built-in method and none of an admin's has a stored version.
    monkeypatch.setattr(base, "PIPELINE", base.PIPELINE + 1)
    specs.spec_of.cache_clear()
    stored = MethodVersion.objects.count()
    try:
        writes = walk(admin)
    finally:
        specs.spec_of.cache_clear()
    walked = {"/methods/", "/method/acs/", "/method/mine/", "/new-study/", "/studies/draft/edit/"}
    assert walked | {"/studies/test/results/"} <= set(writes)
    assert {f"/sets/{image_set.pk}/" for image_set in photos} & set(writes)
    assert {url: statements for url, statements in writes.items() if statements} == {}
    assert MethodVersion.objects.count() == stored
