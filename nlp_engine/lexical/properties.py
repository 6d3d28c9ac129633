"""What a terminology says about its concepts besides their names: hierarchy, retirement and other systems' codes."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import marisa_trie

FILE_NAME = "properties.marisa"
PropertyKind = Literal["parent", "name", "retired", "replacement", "source_code", "rank"]
# These are filed under their value, since lookups go from a parent to its children and from a code to its concepts.
_INVERTED_KINDS = frozenset(("parent", "source_code"))


class ConceptProperty(NamedTuple):
    """`name` is for a code that has no term. The value of `source_code` is `CODE VOCABULARY`; `retired` has none.

    `rank` orders concepts by frequency of use, from 1.
    """

    concept: str
    kind: PropertyKind
    value: str = ""


def save_properties(properties: Iterable[ConceptProperty], directory: Path) -> None:
    """Write `properties` into a part's `directory`. A part without any has no such file."""
    lines = io.BytesIO()
    for concept, kind, value in properties:
        fields = (kind, value, concept) if kind in _INVERTED_KINDS else (kind, concept, value)
        lines.write("\t".join(" ".join(field.split()) for field in fields).encode() + b"\n")
    if lines.tell():
        lines.seek(0)
        marisa_trie.Trie(line[:-1].decode() for line in lines).save(str(directory / FILE_NAME))


class PropertyTable:
    """The memory-mapped properties of the part in `directory`."""

    def __init__(self, directory: Path) -> None:
        path = directory / FILE_NAME
        self._trie = marisa_trie.Trie().mmap(str(path)) if path.is_file() else marisa_trie.Trie()

    def has_kind(self, kind: PropertyKind) -> bool:
        return next(self.scan_prefix(kind, ""), None) is not None

    def list_values(self, kind: PropertyKind, key: str) -> list[str]:
        """Return the values of concept `key` or, for `parent` and `source_code`, the concepts with value `key`."""
        return sorted(value for _, value in self.scan_prefix(kind, f"{key}\t"))

    def scan_prefix(self, kind: PropertyKind, key_prefix: str) -> Iterator[tuple[str, str]]:
        """Yield the (key, value) pairs of `kind` whose key starts with `key_prefix`."""
        for line in self._trie.iterkeys(f"{kind}\t{key_prefix}".encode(errors="replace").decode()):
            _, key, value = line.split("\t")
            yield key, value
