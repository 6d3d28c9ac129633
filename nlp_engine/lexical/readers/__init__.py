"""Reads imported terminologies and word lists. The entry point is `detection.read_vocabularies`."""
