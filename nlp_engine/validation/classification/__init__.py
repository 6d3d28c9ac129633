"""Finds errors in assertions, relations and document labels, each of which is a classification task."""
