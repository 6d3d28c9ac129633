"""Proposes lexicon decisions, and estimates how many predictions each would change."""
