"""Provides settings, the command-line entry point, accounts, jobs, backups and web plumbing. Imports no feature app."""
