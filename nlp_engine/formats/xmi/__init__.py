"""Reads and writes UIMA CAS XMI. `cassis` converts between UTF-16 units and code points."""

from nlp_engine.formats.xmi.reader import read
from nlp_engine.formats.xmi.writer import write

__all__ = ["read", "write"]
