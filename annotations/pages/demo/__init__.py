"""The demo project: its invented notes and their loader."""
