"""Predicts the attributes that a schema defines on its span labels, by built-in rules or from gold."""

from nlp_engine.attributes.classifier import AttributeClassifier
from nlp_engine.attributes.settings import FEATURE_SETS, METHODS, AttributeSettings

__all__ = ["FEATURE_SETS", "METHODS", "AttributeClassifier", "AttributeSettings"]
