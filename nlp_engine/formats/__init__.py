"""Reads and writes corpora. Each format is one module, listed in `registry`; `core` holds what they share.

corpus = read("train.zip")  # a file, directory or archive; the format is detected
documents = corpus.documents()
print(corpus.report)  # what was read, what was not, and why
write(documents, "out", "brat", schema=corpus.schema)
"""

from nlp_engine.formats.core.options import GOLD, Columns, Options
from nlp_engine.formats.corpus import Corpus, LayerOfNote, read
from nlp_engine.formats.export import write
from nlp_engine.formats.registry import FORMATS, READABLE, WRITABLE, Format
from nlp_engine.io.report import Report

__all__ = [
    "FORMATS",
    "GOLD",
    "READABLE",
    "WRITABLE",
    "Columns",
    "Corpus",
    "Format",
    "LayerOfNote",
    "Options",
    "Report",
    "read",
    "write",
]
