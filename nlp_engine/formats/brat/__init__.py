"""Reads and writes brat standoff: `name.txt` and `name.ann` pairs, and their `.conf` files."""

from nlp_engine.formats.brat.reader import read
from nlp_engine.formats.brat.writer import write

__all__ = ["read", "write"]
