"""The queues of unknown words, ambiguous acronyms and candidate phrases."""
