"""Asks the language model about findings, and stores its answers."""
