"""Classifies whole notes, after Yao et al.: trigger phrase rules decide the rare classes, and a learner the rest."""

from nlp_engine.labels.classifier import DocumentClassifier
from nlp_engine.labels.settings import FEATURE_SETS, METHODS, CnnSettings, LabelSettings
from nlp_engine.labels.terms import Triggers

__all__ = ["FEATURE_SETS", "METHODS", "CnnSettings", "DocumentClassifier", "LabelSettings", "Triggers"]
