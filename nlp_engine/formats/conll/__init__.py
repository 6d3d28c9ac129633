"""Reads and writes CoNLL: one token per line, with a BIO, BIOES or BILOU tag."""

from nlp_engine.formats.conll.reader import read
from nlp_engine.formats.conll.writer import write

__all__ = ["read", "write"]
