"""Simulates a reviewer who restores the adjudicated spans wherever a finding shows an error."""

from collections import defaultdict
from typing import Any

import numpy as np

from benchmarks.inbox_runs import convert_to_documents
from nlp_engine.schema import Schema
from nlp_engine.validation.finding import Finding
from nlp_engine.validation.reranking import FindingFeatures, Recalibration
from nlp_engine.validation.steps import validate
from nlp_engine.validation.study import ReviewedRange, Study

RERANK_INTERVAL, RETRAIN_INTERVAL = 10, 300  # decisions
ErrorRange = tuple[str, int, int]


def count_decisions_with_learning(
    original: list[Any], corrected: list[Any], errors: list[ErrorRange], findings: list[Finding]
) -> float:
    """Return the decisions needed to correct half of `errors`. Each finding is one decision, even within a pattern.

    Retraining uses the quick pass, to keep the simulation short.
    """
    spans, expected = ({doc.name: set(doc.spans) for doc in docs} for docs in (original, corrected))
    remaining: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for name, start, end in errors:
        remaining[name].append((start, end))
    decisions: list[tuple[Finding, bool]] = []
    reviewed: list[ReviewedRange] = []
    while findings:
        features, is_open = FindingFeatures(findings), np.ones(len(findings), np.bool_)
        for _ in range(RETRAIN_INTERVAL // RERANK_INTERVAL):
            order = np.argsort(-Recalibration(decisions).predict(features), kind="stable")
            for index in order[is_open[order]][:RERANK_INTERVAL]:
                finding, is_open[index] = findings[index], False
                name, start, end = finding.note, finding.start or 0, finding.end or 0
                error = next((error for error in remaining[name] if error[0] < end and start < error[1]), None)
                if error:
                    remaining[name].remove(error)
                    reviewed.append(ReviewedRange(name, start, end, accepted=True))
                    differing = spans[name] ^ expected[name]
                    spans[name] ^= {span for span in differing if span[0] < error[1] and error[0] < span[1]}
                decisions.append((finding, error is not None))
                if len(reviewed) >= round(len(errors) / 2):
                    return len(decisions)
        documents = convert_to_documents(type(doc)(doc.name, doc.text, sorted(spans[doc.name])) for doc in original)
        decided_keys = {finding.key for finding, _ in decisions}
        findings = validate(Study(documents, Schema(), reviewed=list(reviewed)), quick=True)
        findings = [finding for finding in findings if finding.key not in decided_keys]
    return float("inf")
