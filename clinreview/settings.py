"""Defines the Django settings. Operators configure them through environment variables: see docs/deployment.md."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs

from clinreview.data_directory import load_secret_key, load_server_url

env = environ.Env()
os.umask(0o077)  # any file may contain patient data


def _read_integer(name: str, *, default: int, minimum: int) -> int:
    """Read the environment variable `name`. Compose passes an unset variable as an empty string."""
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) < minimum:
        raise SystemExit(f"{name} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)


HOME = Path(env("CLINREVIEW_HOME", default="") or platformdirs.user_data_dir("clinreview")).expanduser().resolve()
PUBLIC_URL = env("CLINREVIEW_URL", default="").rstrip("/")
SITE_URL = PUBLIC_URL or load_server_url(HOME) or "http://127.0.0.1:8000"
SECRET_KEY = load_secret_key(HOME)
DEBUG = False

# A wheel holds templates/ and static/ inside this package; a checkout holds them beside it.
_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
_ASSET_DIRECTORY = _PACKAGE_DIRECTORY if (_PACKAGE_DIRECTORY / "templates").is_dir() else _PACKAGE_DIRECTORY.parent

FEATURE_APPS = [
    "annotations.pages",
    "annotations.team",
    "annotations.versions",
    "annotations.review",
    "annotations.words",
    "annotations.coding",
    "annotations.recognizers",
    "annotations.tables",
    "annotations.inference",
    "annotations.llm",
    "annotations.training",
    "annotations.evaluation",
    "annotations.experiments",
    "annotations.labels",
    "annotations.corpus",
    "annotations.transfer",
    "lexicon",
    "clinreview.accounts",
]
INSTALLED_APPS = [
    *FEATURE_APPS,
    "clinreview.backups",
    "clinreview.jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "clinreview.web.middleware.guard_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "clinreview.web.middleware.extend_session",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "clinreview.urls"
TIME_ZONE = "UTC"
USE_I18N = False

# Storage

if _database_url := env("DATABASE_URL", default=""):
    _database: dict[str, Any] = env.db_url_config(_database_url)
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(HOME / "clinreview.sqlite3")}
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA cache_size=-16000",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
# A new database is created from the models, and then by these functions of migrations, whose SQL no model describes.
RAW_SCHEMA_FUNCTIONS = ["annotations.corpus.migrations.0006_search_index_in_files.execute_statements"]
BROKER_URL = env("CELERY_BROKER_URL", default="") or f"sqla+sqlite:///{HOME / 'queue.sqlite3'}"
# The Hugging Face names and local directories of the encoders that pages and API requests may fine-tune.
ENCODERS = [name for item in os.environ.get("CLINREVIEW_ENCODERS", "").split(",") if (name := item.strip())]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20  # a JSON body; uploaded files have their own limit

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSET_DIRECTORY / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ]
        },
    }
]
STATICFILES_DIRS = [_ASSET_DIRECTORY / "static"]
# The URL changes whenever a file does, so browsers can cache the ES modules indefinitely.
STATIC_URL = f"/static/{max((int(path.stat().st_mtime) for path in STATICFILES_DIRS[0].rglob('*')), default=0):x}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 365 * 24 * 3600

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "clinreview.accounts.backends.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["clinreview.web.json.JsonRenderer"],
    "DEFAULT_SCHEMA_CLASS": "clinreview.web.openapi.EndpointSchema",
    "EXCEPTION_HANDLER": "clinreview.web.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "clinreview",
    "DESCRIPTION": "Offsets are Unicode code points, end exclusive. Scripts send `Authorization: Token KEY`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "filter": True, "defaultModelsExpandDepth": -1},
}

# Sign-in

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "clinreview.accounts.backends.PasswordBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_ENGINE = "clinreview.accounts.sessions"
SESSION_COOKIE_AGE = 60 * _read_integer("CLINREVIEW_IDLE_MINUTES", default=60, minimum=1)
CSRF_FAILURE_VIEW = "clinreview.accounts.pages.render_csrf_failure"
AXES_CLIENT_IP_CALLABLE = "clinreview.web.proxies.get_client_address"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_VERBOSE = False

OIDC_ISSUER = env("CLINREVIEW_OIDC_ISSUER", default="")
if OIDC_ISSUER:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    ACCOUNT_EMAIL_VERIFICATION = "none"
    SOCIALACCOUNT_ADAPTER = "clinreview.accounts.oidc.InvitationAdapter"
    SOCIALACCOUNT_LOGIN_ON_GET = True  # the content security policy forbids forms that redirect to another site
    _client = {
        "provider_id": "sso",
        # django-environ would read a value that starts with "$" as the name of another variable.
        "client_id": os.environ.get("CLINREVIEW_OIDC_CLIENT_ID"),
        "secret": os.environ.get("CLINREVIEW_OIDC_CLIENT_SECRET"),
        # allauth appends "/.well-known/openid-configuration".
        "settings": {"server_url": OIDC_ISSUER.rstrip("/"), "oauth_pkce_enabled": True},
    }
    if not (_client["client_id"] and _client["secret"]):
        raise SystemExit("CLINREVIEW_OIDC_ISSUER needs CLINREVIEW_OIDC_CLIENT_ID and CLINREVIEW_OIDC_CLIENT_SECRET.")
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}

# Transport security

_site = urlsplit(SITE_URL)
if _site.scheme not in ("http", "https") or not _site.hostname or _site.path:
    raise SystemExit(f"CLINREVIEW_URL must have the form https://HOST[:PORT], not {SITE_URL!r}.")
PROXY_COUNT = _read_integer("CLINREVIEW_PROXY_COUNT", default=1 if PUBLIC_URL else 0, minimum=0)
ALLOWED_HOSTS = [_site.hostname, "127.0.0.1", "localhost"]
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "object-src": ["'none'"],
    "base-uri": ["'none'"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
}
if _site.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# An exception's message may quote a note, so logs hold only its type and frames unless the operator opts in.
_LOG_DETAILS = env.bool("CLINREVIEW_LOG_DETAILS", default=False)
_FORMATTER = "logging.Formatter" if _LOG_DETAILS else "clinreview.logs.RedactingFormatter"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"class": _FORMATTER, "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
