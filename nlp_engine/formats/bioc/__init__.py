"""Reads and writes BioC, as XML or JSON. Offsets are read as bytes or code points, and written as code points."""

from nlp_engine.formats.bioc.reader import read
from nlp_engine.formats.bioc.writer import write

__all__ = ["read", "write"]
