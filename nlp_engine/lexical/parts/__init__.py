"""Stores vocabularies. A part is one vocabulary compiled into a directory of memory-mapped files."""
