"""Defines a request for structured output and its failures, and decodes the server's response."""

import re
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct

from nlp_engine.document import FrozenStruct
from nlp_engine.errors import UserError

MAX_RESPONSE_BYTES = 2_000_000
_REASONING_END = "</think>"
_CODE_FENCE = re.compile(r"^```(?:json)?[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE | re.IGNORECASE)


class Message(FrozenStruct, frozen=True):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatRequest(FrozenStruct, frozen=True):
    """Asks for a JSON object that fits `reply_schema`. `messages` must describe it too: some servers ignore schemas."""

    messages: tuple[Message, ...]
    reply_schema: dict[str, Any]
    max_tokens: int = 1024


class Failure(StrEnum):
    """Why one request has no usable reply. The values are shown to users and stored, and never quote the server."""

    CUT_OFF = "the reply was cut off"
    MALFORMED = "the reply was malformed"
    TOO_LONG = "the prompt is too long for the model"
    REJECTED = "the server rejected the request"
    TIMEOUT = "the request timed out"
    RATE_LIMITED = "the server is overloaded (HTTP 429)"
    SERVER_ERROR = "the server failed or closed the connection"


type Reply = dict[str, Any] | Failure


class ServerUnavailable(UserError):
    """No request to the server can succeed, so the whole run stops."""


class _ResponseMessage(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _ResponseMessage
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]


def escape_control_tokens(text: str) -> str:
    """Break up tokens such as `<|im_end|>` in `text`, which a server would read as the end of the message."""
    return re.sub(r"<(?=[|｜]|/?s>|(?:start|end)_of_turn>)|\[(?=/?INST\])", r"\g<0> ", text)


def decode_completion(body: bytes) -> Reply:
    """Return the JSON object in the chat completion `body`. It may follow reasoning, or be in prose or a code fence."""
    if len(body) > MAX_RESPONSE_BYTES:
        return Failure.MALFORMED
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except ValueError, IndexError, RecursionError, msgspec.DecodeError:
        return Failure.MALFORMED
    if choice.finish_reason in ("length", "content_filter", "abort"):
        return Failure.CUT_OFF
    content = (choice.message.content or "").strip()
    if not content.startswith("{"):
        if content.startswith("<think>") and _REASONING_END not in content:
            return Failure.CUT_OFF
        content = content.split(_REASONING_END, 1)[-1]
    fenced_blocks = _CODE_FENCE.findall(content)
    content = fenced_blocks[0] if len(fenced_blocks) == 1 else content
    try:
        return msgspec.json.decode(content[content.index("{") : content.rindex("}") + 1], type=dict[str, Any])
    except ValueError, RecursionError, msgspec.DecodeError:
        return Failure.MALFORMED
