"""Manages users, passwords, sign-in links and API tokens."""
