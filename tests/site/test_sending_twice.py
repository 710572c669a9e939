"""Every action names the state that it wants, is safe to send twice, and says what it did."""

import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from studysite.accounts.models import Token
from studysite.crops.models import MethodVersion
from studysite.imagesets.models import ImageSet
from studysite.participation.models import Invitation
from studysite.studies.models import Study
from tests.helpers import command
from tests.site.actors import draft, form_data, text


def twice(client, url, data):
    """A double click: the browser drops the first answer, with the message in its cookie."""
    client.post(url, data)
    client.cookies.pop("messages", None)
    page = BeautifulSoup(client.post(url, data, follow=True).content, "html.parser")
    assert not page.select(".error[role], .errorlist")
    return page


def said(page):
    return page.select_one(".success").text


def button(response, words):
    (found,) = (
        one
        for one in BeautifulSoup(response.content, "html.parser").select("button")
        if one.text.strip() == words
    )
    return {found["name"]: found.get("value", "")}


def test_a_stale_tab_cannot_switch_an_account_on_or_make_it_an_admin(admin, signed_in):
    leaver = signed_in("leaver", is_staff=True)
    bearer = {"Authorization": f"Bearer {Token.issue(leaver.user, 'notebook')}"}
    stale, url = admin.get("/accounts/"), f"/accounts/{leaver.user.pk}/"
    assert said(twice(admin, url, button(stale, "Make researcher"))) == "leaver is a researcher."
    assert "switched off" in said(twice(admin, url, button(stale, "Switch off")))
    assert admin.post(url, {"active": ""}).status_code == 400  # a page of the last release
    assert User.objects.values_list("is_staff", "is_active").get(username="leaver") == (
        False,
        False,
    )
    admin.post(url, button(admin.get("/accounts/"), "Switch on"))
    assert leaver.get("/").status_code == 302
    assert Client().get("/api/studies/", headers=bearer).status_code == 401


@pytest.mark.parametrize("by", ["page", "command"])
def test_a_locked_account_can_be_unlocked(admin, by):
    ada = User.objects.create_user("ada", password="right")
    for _ in range(10):
        Client().post("/login/", {"username": "ada", "password": "wrong"})
    assert Client().post("/login/", {"username": "ada", "password": "right"}).status_code == 429
    if by == "page":
        admin.post(f"/accounts/{ada.pk}/", button(admin.get("/accounts/"), "Unlock"))
    else:
        command("unlock_account", "ada")
    assert "locked" not in text(admin.get("/accounts/")).replace("unlocked", "")
    assert Client().post("/login/", {"username": "ada", "password": "right"}).status_code == 302


def test_one_form_makes_one_token_and_reloading_makes_no_other(admin):
    data = form_data(admin.get("/profile/"), "main form:last-of-type") | {"label": "notebook"}
    secret = twice(admin, "/profile/", data).select_one("#secret").text
    assert secret not in admin.get("/profile/").text
    assert (Token.user_of(secret), Token.objects.count()) == (admin.user, 1)
    assert "no longer works" in said(
        twice(admin, f"/profile/tokens/{Token.objects.get().pk}/revoke/", {})
    )


def test_forms_that_make_something_make_it_once(admin, photos):
    def send(page, url=None, selector="main form", **values):
        return said(twice(admin, url or page, form_data(admin.get(page), selector) | values))

    assert send("/sets/", "/sets/new/", name="new") == "The set new was made."
    password = dict.fromkeys(("password1", "password2"), "a long phrase")
    assert "can now sign in" in send("/accounts/", None, "form.narrow", username="eve", **password)
    assert "was saved" in send("/new-study/", methods=["left", "right"], recruitment="personal")
    for _ in range(2):
        made = send("/studies/crops/", "/studies/crops/act/", action="invite", count=3)
        assert made == "Made 3 new links."
    assert (ImageSet.objects.count(), Study.objects.count(), Invitation.objects.count()) == (
        3,
        1,
        6,
    )


def test_a_studys_buttons_say_where_it_stands(admin, photos):
    draft()
    steps = [("open", "open"), ("pause", "paused"), ("open", "paused"), ("resume", "open")]
    for action, state in [*steps, ("close", "closed"), ("resume", "closed")]:
        assert f"is {state}" in said(twice(admin, "/studies/test/act/", {"action": action}))
    assert Study.objects.get().events.count() == 4


def test_an_import_is_confirmed_once_and_only_as_it_was_previewed(admin, photos):
    convention = {
        "layout": "x1,y1,x2,y2",
        "units": "pixels",
        "frame": "upright",
        "size": "original",
    }
    file = SimpleUploadedFile("b.csv", b"0.jpg,0,0,99,200")
    start = form_data(admin.get("/methods/boxes/")) | convention
    checked = admin.post("/methods/boxes/", start | {"name": "ours", "file": file})
    confirmed = form_data(checked) | button(checked, "Yes, import them")
    renamed = admin.post("/methods/boxes/", confirmed | {"name": "left", "afresh": "on"})
    assert "They replace 8 crops at 1:1" in text(renamed)
    page = twice(admin, "/methods/boxes/", confirmed)
    assert (said(page), page.h1.text) == ("Imported. ours gets 1 crop of free shape.", "ours")
    assert MethodVersion.objects.filter(name__in=["ours", "left"]).count() == 2


def test_a_form_that_is_sent_again_after_another_is_meant_again(admin, photos):
    draft()
    form = form_data(admin.get("/studies/test/edit/"))
    for title in "ABA":
        admin.post("/studies/test/edit/", form | {"title": title})
    assert Study.objects.get().title == "A"
