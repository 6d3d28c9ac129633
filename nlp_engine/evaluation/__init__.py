"""Scores one layer of annotations against another."""

from nlp_engine.evaluation.matching import Cell, Match, match_annotations
from nlp_engine.evaluation.scores import Counts, count, score, scores_of

__all__ = ["Cell", "Counts", "Match", "count", "match_annotations", "score", "scores_of"]
