"""Progress callbacks for long operations. The library never prints."""

from collections.abc import Callable

# Called with the completed fraction (0..1) and a phrase for the current step. It may raise, to cancel the work.
Progress = Callable[[float, str], None]


def ignore_progress(fraction: float, step: str) -> None:
    """Discard a progress report. This is the default callback."""


def scale_progress(progress: Progress, start: float, end: float) -> Progress:
    """Return a callback that maps a subtask's 0..1 to `start`..`end` of `progress`."""
    return lambda fraction, step: progress(start + (end - start) * fraction, step)
