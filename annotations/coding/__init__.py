"""The coding page: one decision for each distinct phrase, applied to its mentions and stored in the lexicon."""
