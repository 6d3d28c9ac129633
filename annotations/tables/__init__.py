"""The mention table, with its list of notes and its data dictionary."""
