"""Provides the lexicon: lexical verification, spelling, acronyms, term matching, cue records and medications."""

from nlp_engine.lexical.entries import Entry, Term
from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.lexical.terms import TermMatch
from nlp_engine.lexical.words import WordInfo

__all__ = ["Entry", "Lexicon", "Term", "TermMatch", "WordInfo"]
