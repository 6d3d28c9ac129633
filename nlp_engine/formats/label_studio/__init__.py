"""Reads and writes Label Studio's tasks, and writes the labelling configuration that displays them."""

from nlp_engine.formats.label_studio.reader import read
from nlp_engine.formats.label_studio.writer import write

__all__ = ["read", "write"]
