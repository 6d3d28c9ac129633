"""Reads the language model server's settings. They come only from the environment, so no user can set an address."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from nlp_engine.errors import UserError

LLM_METHOD = "llm"
URL_VARIABLE = "CLINREVIEW_LLM_URL"
MODEL_VARIABLE = "CLINREVIEW_LLM_MODEL"
API_KEY_VARIABLE = "CLINREVIEW_LLM_API_KEY"
TIMEOUT_VARIABLE = "CLINREVIEW_LLM_TIMEOUT"
CONCURRENCY_VARIABLE = "CLINREVIEW_LLM_CONCURRENCY"
EXAMPLE_URL = "http://127.0.0.1:8080/v1"


@dataclass(frozen=True)
class Server:
    """An OpenAI-compatible server. An empty `model` means the only one that it serves."""

    url: str
    model: str = ""
    api_key: str = field(default="", repr=False)
    timeout_seconds: float = 120
    concurrency: int = 4
    max_retries: int = 3

    @property
    def host(self) -> str:
        """The host and port, which users see before a note is sent."""
        return urlsplit(self.url).netloc


def get_server() -> Server | None:
    """Return the configured server, or None if there is none. Raise `UserError` if a variable is invalid."""
    if not (url := _read_variable(URL_VARIABLE).rstrip("/")):
        return None
    if not _is_valid_url(url):  # the message omits the value, which may contain a password
        raise UserError(
            f"{URL_VARIABLE} must look like {EXAMPLE_URL}, with no user name or query. "
            f"A key belongs in {API_KEY_VARIABLE}."
        )
    api_key = _read_variable(API_KEY_VARIABLE)
    if not (api_key.isascii() and api_key.isprintable()):
        raise UserError(f"{API_KEY_VARIABLE} must contain only printable ASCII characters.")
    return Server(
        url if urlsplit(url).path else f"{url}/v1",
        _read_variable(MODEL_VARIABLE),
        api_key,
        _read_integer(TIMEOUT_VARIABLE, default=int(Server.timeout_seconds), maximum=3600),
        _read_integer(CONCURRENCY_VARIABLE, default=Server.concurrency, maximum=64),
    )


def require_server(confirmed_host: str | None = None) -> Server:
    """Return the configured server. Raise `UserError` if there is none, or if it is not at `confirmed_host`.

    `confirmed_host` is the host that the user saw. It can differ here, because each process has its own environment.
    """
    if not (server := get_server()):
        raise UserError(
            f"No language model is configured. An administrator must set {URL_VARIABLE} to the address of an "
            f"OpenAI-compatible server, such as {EXAMPLE_URL}."
        )
    if confirmed_host not in (None, server.host):
        raise UserError(
            f"The language model is configured at {server.host}, which is not the confirmed host. "
            "Nothing was sent there. Reload the page, and start again."
        )
    return server


def _is_valid_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and url.isprintable() and not any(character in url for character in "@?# \\")


def _read_variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _read_integer(name: str, *, default: int, maximum: int) -> int:
    value = _read_variable(name) or str(default)
    if not (value.isdecimal() and len(value) < 10 and 1 <= int(value) <= maximum):
        raise UserError(f"{name} must be an integer from 1 to {maximum}, not {value!r}.")
    return int(value)
