"""Stores each project's misspellings, acronyms, gazetteers, cues and terminologies."""
