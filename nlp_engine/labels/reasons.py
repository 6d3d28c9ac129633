"""Explains why a label received its value."""

from nlp_engine.document import Evidence
from nlp_engine.labels.model import Answer
from nlp_engine.labels.rules import Case

MAX_EVIDENCE_HITS = 12
REASON_TEMPLATES = {
    "positive": "The note says {}.",
    "indirect": "Inferred from {}.",
    "negative": "The note denies {}.",
    "uncertain": "The note is unsure of {}.",
    "conflict": "The note indicates several values, and {} takes precedence.",
    "none": "The note has {} only for someone else or for the future.",
}


def build_evidence(answer: Answer) -> Evidence:
    """Return the probability, explanation and text ranges that support `answer`."""
    case = answer.case
    reason = explain_case(case)
    if answer.learned and case.value is not None and answer.value != case.value:
        reason += f" Rules alone would say {case.value}; the learner overrules them."
    elif answer.learned and case.value is None and not case.hits:
        reason = "No trigger matches. The learner predicts it from the rest of the note."
    ranges = sorted({text_range for hit in case.hits[:MAX_EVIDENCE_HITS] for text_range in (*hit.ranges, *hit.cue)})
    return Evidence(round(answer.probabilities[str(answer.value)], 4), reason, tuple(ranges))


def explain_case(case: Case) -> str:
    """Return a sentence that quotes up to three distinct trigger phrases of `case`."""
    if not case.hits:
        return "Not mentioned."
    text = case.note.tokens.text
    quotes = [
        " … ".join(" ".join(text[start:end].split()) for start, end in hit.ranges)
        for hit in case.hits[:MAX_EVIDENCE_HITS]
    ]
    distinct = list({quote.lower().replace(" …", ""): f"“{quote}”" for quote in reversed(quotes)}.values())[::-1]
    return REASON_TEMPLATES[case.basis].format(", ".join(distinct[:3]))
