"""Stores and edits the cues that determine assertions."""
