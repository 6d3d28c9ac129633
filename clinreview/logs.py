"""Formats log records without note text."""

import logging
import traceback
from typing import Any


class RedactingFormatter(logging.Formatter):
    """Logs an exception's stack frames and type, but not its message."""

    def formatException(self, ei: Any) -> str:
        exception_type, _, exception_traceback = ei
        return "".join(traceback.format_tb(exception_traceback)) + getattr(exception_type, "__name__", "")
