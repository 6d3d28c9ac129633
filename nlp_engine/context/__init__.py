"""Determines the assertion of a mention from cue scopes, clauses and form layouts."""
