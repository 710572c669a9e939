import pytest
from django.core.cache import cache
from django.test import Client

from studysite.crops import loading
from studysite.results import current
from studysite.studies import frozen
from tests.site.actors import add_photos


@pytest.fixture(autouse=True)
def installation(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    # A rolled-back database uses its ids again, which a real one never does.
    for cached in (frozen._design_of, frozen.plan_of, loading.loaded, current._results):
        cached.cache_clear()
    cache.clear()


@pytest.fixture
def signed_in(django_user_model):
    def sign_in(name, **fields):
        client = Client()
        client.user = django_user_model.objects.create_user(name, **fields)
        client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def admin(signed_in):
    return signed_in("admin", is_staff=True)


@pytest.fixture
def photos():
    """Two sets of four photos, with the imported methods `left`, `right` and `twin`."""
    return add_photos(4)
