"""Finds the spans of any label without training: built-in recognizers, lexicon groups, terms and token patterns."""

from nlp_engine.concepts.recognizers.recognizer_set import RecognizerSet

__all__ = ["RecognizerSet"]
