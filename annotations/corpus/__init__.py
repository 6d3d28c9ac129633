"""Stores projects, members, notes, layers and the edit log, and controls access to them."""
