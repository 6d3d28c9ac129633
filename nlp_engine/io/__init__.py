"""Reads files, archives and tables within size limits, writes tables, and reports what was read."""
