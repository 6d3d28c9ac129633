"""Annotates texts in a child process, so that a web process never imports PyTorch.

The texts and results pass through a pipe, and are never stored. The child starts at the first request, and is reused.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

import django
from django.db import close_old_connections

from nlp_engine.encoder import require_extra
from nlp_engine.errors import UserError
from nlp_engine.formats.native import encode_line

_executor_lock = threading.Lock()
_executor: ProcessPoolExecutor | None = None


def annotate_in_child_process(project_id: int, texts: Sequence[str]) -> list[dict[str, Any]]:
    """Return the JSON Lines record that the models of the project `project_id` predict for each of `texts`."""
    global _executor
    require_extra()
    with _executor_lock:
        for _ in range(2):  # the child may have been killed while it was idle
            _executor = _executor or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _initialize_child)
            try:
                return _executor.submit(_annotate, project_id, texts).result()
            except BrokenExecutor:
                _executor = None
    raise UserError("The process that runs the encoder has stopped. The server may be short of memory.")


def _initialize_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the parent, which stops the child
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    django.setup()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)


def _annotate(project_id: int, texts: Sequence[str]) -> list[dict[str, Any]]:
    # The child imports this module before `django.setup`, so it cannot import models at its top.
    from annotations.corpus.models import Project
    from annotations.inference.pipeline_cache import acquire_bundle

    close_old_connections()
    with acquire_bundle(Project.objects.get(pk=project_id)) as bundle:
        return list(map(encode_line, bundle.predict(texts)))
