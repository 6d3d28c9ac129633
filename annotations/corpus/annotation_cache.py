"""Caches the annotations that this process has most recently opened or saved, by their stored content.

An editor saves one note many times, and decoding a long note's layer is the largest cost of a save.
"""

from collections.abc import Buffer
from functools import lru_cache

from annotations.corpus.models.notes import decode_annotations
from annotations.corpus.store import encode_annotations
from nlp_engine.document import Annotations, Document

_MAX_CONTENT_BYTES = 2**20


def decode_cached(content: Buffer) -> Annotations:
    slot = _find_slot(bytes(content))
    if not slot:
        slot.append(decode_annotations(content))
    return slot[0]


def encode_and_cache(annotations: Annotations) -> bytes:
    content = encode_annotations(annotations)
    _find_slot(content)[:] = [annotations.annotations if isinstance(annotations, Document) else annotations]
    return content


def _find_slot(content: bytes) -> list[Annotations]:
    """Return the list that holds the annotations of `content`. It is empty if they are not cached."""
    return _get_cached_slot(content) if len(content) <= _MAX_CONTENT_BYTES else []


@lru_cache(maxsize=8)
def _get_cached_slot(content: bytes) -> list[Annotations]:
    return []
