"""Splits text into tokens, sentences and sections, as offsets into the unchanged text."""
