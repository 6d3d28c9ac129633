"""Classifies each problem as present, absent, possible, conditional, hypothetical or someone else's."""

from nlp_engine.assertions.classifier import AssertionClassifier
from nlp_engine.assertions.settings import FEATURE_SETS, METHODS, AssertionSettings

__all__ = ["FEATURE_SETS", "METHODS", "AssertionClassifier", "AssertionSettings"]
