"""Backs up an installation to one file that is portable between SQLite and PostgreSQL."""
