"""What admins, workers and participants do, for tests to build on."""

import io
from datetime import timedelta
from functools import partial
from urllib.parse import urljoin

import pandas as pd
from bs4 import BeautifulSoup
from django.db.models import F
from django.test import Client

from cropping.images.sources import Entry
from studysite.crops import imports, matching
from studysite.crops.models import Crop
from studysite.imagesets.importing import image_set_named, import_entries
from studysite.participation.models import Visit
from studysite.studies.drafts import open_study
from studysite.studies.models import Stimulus
from studysite.studies.study_files import create_study
from studysite.work.waiting import LocalWorker
from tests.helpers import encoded, picture

BOXES = {"left": "0,0,360,360", "right": "120,60,480,360", "twin": "2,0,360,360"}


def work():
    worker = LocalWorker()
    while worker.work_once():
        pass


def add_photos(each, names=("street", "nature")):
    sets = [image_set_named(name) for name in names]
    for number, image_set in enumerate(sets):
        seeds = range(number * each, (number + 1) * each)
        list(
            import_entries(
                image_set, [Entry(f"{n}.jpg", partial(encoded, picture(n))) for n in seeds]
            )
        )
    Crop.objects.all().delete()  # the sheets' crops, which most tests have no use for
    for name, box in BOXES.items():
        add_boxes(name, {f"{n}.jpg": box for n in range(each * len(sets))}, sets)
    return sets


def add_boxes(name, boxes, sets, **options):
    content = "\n".join(f"{image},{box}" for image, box in boxes.items()).encode()
    imports.save_method(
        name, matching.match_boxes(content, matching.UPRIGHT_CORNERS, sets), **options
    )


def draft(owner=None, **settings):
    study = create_study(
        {"slug": "test", "methods": ["left", "right", "source"], "seed": 1} | settings, owner
    )
    work()
    return study


def opened(owner=None, **settings):
    study = draft(owner, **settings)
    open_study(study)
    study.refresh_from_db()
    return study


def content(response):
    assert response.status_code == 200
    return response.getvalue()


def parsed(response):
    if not hasattr(response, "page"):
        response.page = BeautifulSoup(response.content, "html.parser")
    return response.page


def text(response):
    return " ".join(parsed(response).main.get_text().split())


def table(client, name="votes.csv", slug="test"):
    return pd.read_csv(
        io.BytesIO(content(client.get(f"/api/studies/{slug}/{name}"))), keep_default_na=False
    )


def results(client, slug="test"):
    return client.get(f"/api/studies/{slug}/results.json").json()


def form_data(response, selector="main form"):
    """What a browser would send for the form as it stands."""
    data = {}
    for field in parsed(response).select_one(selector).select("input, select, textarea"):
        if field.name == "select":
            data[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
        elif field.name == "textarea":
            data[field["name"]] = field.get_text().strip()
        elif field.get("type") not in ("checkbox", "radio", "file"):
            data[field["name"]] = field.get("value", "")
        elif field.has_attr("checked"):
            data.setdefault(field["name"], []).append(field.get("value", "on"))
    return data


def submit(client, url, selector="main form", **values):
    """Opens a page and sends its form, and returns the text of the page that follows."""
    return text(client.post(url, form_data(client.get(url), selector) | values, follow=True))


def pass_minutes(minutes):
    gone = timedelta(minutes=minutes)
    Visit.objects.update(last_seen=F("last_seen") - gone, consented=F("consented") - gone)


def statuses(client):
    return list(table(client, "participants.csv")["status"])


class Participant:
    """A browser without JavaScript."""

    def __init__(self, link="/s/test/", client=None):
        self.client, self.url = client or Client(enforce_csrf_checks=True), link
        self._arrive(self.client.get(link, follow=True))

    def _arrive(self, response):
        self.response, self.page = response, parsed(response)
        self.url = response.redirect_chain[-1][0] if response.redirect_chain else self.url
        return self

    def reload(self):
        return self._arrive(self.client.get(self.url, follow=True))

    def send(self, **values):
        return self._arrive(
            self.client.post(self.url, form_data(self.response) | values, follow=True)
        )

    def follow(self, words):
        """Presses the link with these words."""
        (link,) = [one for one in self.page.select("a") if words in one.text]
        self.url = urljoin(self.url, link["href"])
        return self.reload()

    def undo(self):
        sent = form_data(self.response, "#undoing") | {"undo": ""}
        return self._arrive(self.client.post(self.url, sent, follow=True))

    def begin(self):
        return self.send().send()

    @property
    def text(self):
        return text(self.response)

    @property
    def options(self):
        return [button.img["src"] for button in self.page.select("button[name=option]")]

    @property
    def methods(self):
        """Of each option on screen, looked up behind the participant's back."""
        known = {
            one["file"]: one["methods"]
            for options in Stimulus.objects.values_list("options", flat=True)
            for one in options
        }
        return [known[address.split("/")[-1].removesuffix(".jpg")] for address in self.options]

    def pick(self, *liked):
        position = next(
            (at for name in liked for at, methods in enumerate(self.methods, 1) if name in methods),
            1,
        )
        return self.send(option=position, milliseconds=2000)

    def finish(self, *liked):
        while self.options:
            self.pick("intact", *liked)
        return self
