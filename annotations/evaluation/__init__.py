"""Scores of a layer against gold."""
