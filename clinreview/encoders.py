"""Decides which encoder a request or a command may fine-tune. Its name makes a worker download or read files."""

from pathlib import Path
from typing import Any

from django.conf import settings

from clinreview.jobs.models import Queue
from clinreview.jobs.queues import require_queue_support
from nlp_engine.encoder import DEFAULT_ENCODER, require_extra
from nlp_engine.errors import UserError


def select_request_encoder(name: str | None) -> str:
    """Return the encoder `name` from a page or an API request, by default the first in `CLINREVIEW_ENCODERS`.

    Raise `UserError` unless that variable lists exactly this name, and a worker can run it.
    """
    require_queue_support(Queue.ENCODER)
    if not settings.ENCODERS:
        raise UserError("No encoder is allowed yet. An administrator lists them in CLINREVIEW_ENCODERS.")
    if name and name not in settings.ENCODERS:
        raise UserError(
            f"The encoder {name!r} is not in CLINREVIEW_ENCODERS, which an administrator sets. "
            f"Choose from {', '.join(settings.ENCODERS)}."
        )
    return name or settings.ENCODERS[0]


def describe_allowed_encoders() -> dict[str, Any]:
    """Return the `names` of the encoders that a page may offer. If there are none, `unavailable` says why."""
    try:
        select_request_encoder(None)
    except UserError as error:
        return {"names": [], "unavailable": str(error)}
    return {"names": settings.ENCODERS, "unavailable": ""}


def select_command_encoder(name: str | None) -> str:
    """Return the encoder `name` from the command line, where an administrator may name any.

    A directory becomes an absolute path, because a worker may retry the job. Raise `UserError` without the extra.
    """
    require_extra()
    name = name or next(iter(settings.ENCODERS), DEFAULT_ENCODER)
    return str(Path(name).absolute()) if Path(name).is_dir() else name
