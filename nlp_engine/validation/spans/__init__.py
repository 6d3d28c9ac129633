"""Finds errors in spans: out-of-fold tagging, span models, corrections, their error probabilities and explanations."""
