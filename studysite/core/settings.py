"""One machine by default. Environment variables choose PostgreSQL, Redis, S3 and HTTPS."""

import secrets
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONCE, NONE, SELF
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from studysite.core.locations import SQLITE_FILE, data_folder

env = environ.Env()
PACKAGE = Path(__file__).parents[1]
# A wheel has the templates, static files and fixtures inside the package, and a checkout beside it.
ASSETS = PACKAGE if (PACKAGE / "fixtures" / "presets").is_dir() else PACKAGE.parent
DATA = data_folder()
DATA.mkdir(mode=0o700, parents=True, exist_ok=True)
FILE_UPLOAD_TEMP_DIR = DATA / "tmp"
FILE_UPLOAD_TEMP_DIR.mkdir(exist_ok=True)
MEDIA_ROOT = DATA / "media"

PUBLIC_URL = env.str("CROPSTUDY_URL", "").rstrip("/")
LAN_URL = env.str("CROPSTUDY_LAN_URL", "")  # `serve --lan` tells its children
REDIS_URL = env.str("REDIS_URL", "")
S3_BUCKET = env.str("CROPSTUDY_S3_BUCKET", "")
NEW_VISITS_AN_HOUR = env.int("CROPSTUDY_VISITS_AN_HOUR", 3000)
PROLIFIC_KEYS_URL = env.str(
    "CROPSTUDY_PROLIFIC_KEYS", "https://api.prolific.com/.well-known/study/jwks.json"
)
SONA_URL_PATTERN = env.str("CROPSTUDY_SONA_URLS", r"https://[a-z0-9-]+\.sona-systems\.com")
if PUBLIC_URL and (
    urlsplit(PUBLIC_URL).scheme not in ("http", "https") or urlsplit(PUBLIC_URL).path
):
    raise ImproperlyConfigured("write CROPSTUDY_URL like https://crops.example.org, with no path")
try:
    TRUSTED_NETWORKS = [
        ip_network(network.strip(), strict=False)
        for network in env.list("CROPSTUDY_TRUSTED_NETWORKS", default=[])
    ]
except ValueError as error:
    raise ImproperlyConfigured("write CROPSTUDY_TRUSTED_NETWORKS like 10.8.0.0/24") from error


def _generated_key() -> str:
    if S3_BUCKET:
        raise ImproperlyConfigured("machines that share a store need one CROPSTUDY_SECRET_KEY")
    path = DATA / "secret-key"
    with FileLock(DATA / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50), encoding="ascii")
        return path.read_text(encoding="ascii")


SECRET_KEY = env.str("CROPSTUDY_SECRET_KEY", "") or _generated_key()
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("CROPSTUDY_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

BEHIND_PROXY = PUBLIC_URL.startswith("https:")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

_SQLITE: dict[str, Any] = {
    "ENGINE": "studysite.core.sqlite",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
    "TEST": {"NAME": DATA / "test.sqlite3"},
}
_database: dict[str, Any] = {"ENGINE": "sqlite", "NAME": DATA / SQLITE_FILE}
if env.str("DATABASE_URL", ""):
    _database = env.db()
if "sqlite" in _database["ENGINE"]:
    _database |= _SQLITE
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


def _s3() -> dict[str, Any]:
    from botocore.config import Config

    client = Config(
        # Several stores refuse the checksums that boto3 sends by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        connect_timeout=5,
        retries={"mode": "standard", "total_max_attempts": 3},
    )
    options = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.str("CROPSTUDY_S3_ENDPOINT", "") or None,
        "max_memory_size": 50_000_000,
        "client_config": client,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


STORAGES = {
    "default": _s3() if S3_BUCKET else {"BACKEND": "studysite.core.files.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    }
}

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "studysite.accounts",
    "studysite.work",
    "studysite.imagesets",
    "studysite.crops",
    "studysite.contents",
    "studysite.studies",
    "studysite.participation",
    "studysite.planning",
    "studysite.results",
    "studysite.references",
    "studysite.upkeep",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "studysite.core.middleware.ContentPolicy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "studysite.core.middleware.Guard",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "studysite.serving.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
                "studysite.core.filters",
            ],
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "studies"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "studysite.core.addresses.disguised_address"
AXES_DISABLE_ACCESS_LOG = AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, NONCE],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}
DATA_UPLOAD_MAX_NUMBER_FILES = 1000  # without JavaScript; with it, each file is its own request

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("it", "Italiano")]
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"tokens": {"()": "studysite.core.logs.WithoutTokens"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "filters": ["tokens"]}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {name: {"level": "ERROR"} for name in ("django.request", "axes")},
}
