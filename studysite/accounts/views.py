"""The pages for signing in, for accounts and for API tokens."""

from typing import Any

from django import forms
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from cropping.common.errors import InputError
from studysite.accounts import changes
from studysite.accounts.access import SignedIn, admin_only, setup_key
from studysite.accounts.actions import Done, once
from studysite.accounts.models import Token


class AccountForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username", "is_staff")
        labels = {"is_staff": "Admin"}
        help_texts = {"username": "", "is_staff": "Manages photos, methods and accounts."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""


class TokenForm(forms.Form):
    label = forms.CharField(max_length=100, help_text="What it is for, such as a notebook's name.")


class Login(LoginView):
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(is_new=not User.objects.exists(), **kwargs)


@login_not_required
def setup(request: HttpRequest, key: str) -> HttpResponse:
    """Makes the first account, an admin, for whoever has the link that `serve` printed."""
    if not constant_time_compare(key, setup_key()):
        raise Http404
    if User.objects.exists():
        return redirect("login")
    form = AccountForm(request.POST or None, instance=User(is_staff=True))
    del form.fields["is_staff"]
    if form.is_valid():
        auth.login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
        return redirect("studies")
    page = {"heading": "Welcome. Make the first account", "button": "Create account"}
    return render(request, "form.html", {"form": form, **page})


@admin_only
@once
def accounts(request: SignedIn) -> HttpResponse:
    """Lists the accounts, and makes a new one."""
    form = AccountForm(request.POST or None)
    if form.is_valid():
        return Done(request, f"{form.save()} can now sign in.", "accounts")
    people, locked = User.objects.order_by("username"), changes.locked_names()
    context = {"form": form, "people": people, "locked": locked}
    return render(request, "accounts/accounts.html", context)


@admin_only
@require_POST
def change_account(request: SignedIn, pk: int) -> HttpResponse:
    """Changes someone's role, switches them on or off, or unlocks them.

    Each change names the state that it wants, so a stale tab can't reverse one.
    """
    person, wanted = get_object_or_404(User, pk=pk), request.POST.get("make")
    if wanted == "unlocked":
        message = changes.unlock(person)
    elif person == request.user:
        raise InputError("another admin has to change your own account")
    elif wanted in ("admin", "researcher"):
        message = changes.set_role(person, wanted == "admin")
    elif wanted in ("on", "off"):
        message = changes.set_active(person, wanted == "on")
    else:
        raise InputError("that page was out of date, so nothing was changed")
    return Done(request, message, "accounts")


@admin_only
def set_password(request: SignedIn, pk: int) -> HttpResponse:
    """Lets an admin set someone's password."""
    form = SetPasswordForm(get_object_or_404(User, pk=pk), request.POST or None)
    if form.is_valid():
        return Done(request, f"{form.save()} has a new password.", "accounts")
    page = {"heading": f"New password for {form.user}", "button": "Set password"}
    return render(request, "form.html", {"form": form, **page})


@never_cache
@once
def profile(request: SignedIn) -> HttpResponse:
    """Lists the user's API tokens, and makes a new one, whose secret it shows once."""
    form = TokenForm(request.POST or None)
    if form.is_valid():
        request.session["new_token"] = Token.issue(request.user, form.cleaned_data["label"])
        request.session.save()  # now, because a second click may be waiting to show it
        return Done(request, "The token was made.", "profile")
    tokens = Token.objects.filter(user=request.user).order_by("created")
    context = {"form": form, "secret": request.session.pop("new_token", None), "tokens": tokens}
    return render(request, "accounts/profile.html", context)


@require_POST
def revoke_token(request: SignedIn, pk: int) -> HttpResponse:
    """Deletes one of the user's own tokens."""
    Token.objects.filter(pk=pk, user=request.user).delete()
    return Done(request, "That token no longer works.", "profile")
