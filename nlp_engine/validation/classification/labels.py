"""Finds errors in document labels, and labels that the note's own assertions contradict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nlp_engine.document import Annotations, Document, Span
from nlp_engine.evaluation.label_values import normalize_status
from nlp_engine.labels import DocumentClassifier, LabelSettings
from nlp_engine.labels.linear import extract_wide_features
from nlp_engine.labels.preprocessing import get_preprocessor
from nlp_engine.labels.reasons import explain_case
from nlp_engine.labels.rules import Case
from nlp_engine.labels.topics import Label
from nlp_engine.labels.triggers import TriggerFinder
from nlp_engine.lexical import Lexicon
from nlp_engine.validation.classification.dataset import (
    ClassificationDataset,
    ErrorEstimates,
    TaskValidator,
    build_tfidf_matrix,
    encode_values,
)
from nlp_engine.validation.classification.suspects import select_suspects
from nlp_engine.validation.classification.wording import RelatedWords, compute_rates, suggest_terms
from nlp_engine.validation.finding import MAX_PLACES, MIN_FINDING_SCORE, Finding, Occurrence, compute_digest, quote_text
from nlp_engine.validation.study import Study
from nlp_engine.validation.value_fixes import build_label_finding

FEATURES = ("triggers", "context", "note")
SVM_C = 0.2
MAX_MINED_NOTES = 1500  # notes from which triggers are learned
NON_AFFIRMING_ASSERTIONS = ("absent", "associated_with_someone_else", "hypothetical")
CONTRADICTION_SCORE = 0.6
MIN_WORD_RATE = 0.003  # smooths the rate of a related word in the notes without the label
NO_MATCH_ODDS_RATIO = 0.5  # a list of terms is never complete, and mined terms fit the gold better than new text
MAX_TERM_RATE = 0.15  # a word that more of those notes have is not suggested as a term
MAX_TERMS_QUOTED = 4


class _NoteSummary(NamedTuple):
    """The parts of a `Case` that validation needs. A whole note is too large to keep for every case of a corpus."""

    value: str | None
    reason: str
    places: list[tuple[int, int]]
    mentions: list[Span]  # gold spans with an assertion that lie on a trigger phrase
    row: list[str]
    is_affirmed: bool  # whether a trigger term is
    related_stems: list[str]  # affirmed words that resemble a trigger term


def build_label_validators(study: Study) -> Iterator[TaskValidator]:
    notes = [note for note in study.get_done_documents("labels") if note.labels]
    if not notes:
        return
    rules = DocumentClassifier(
        LabelSettings("rules", triggers=study.triggers), schema=study.schema, lexicon=study.lexicon
    )
    rulebook = rules.fit(notes[:: 1 + len(notes) // MAX_MINED_NOTES]).model.rule_set
    finder, summaries = (
        TriggerFinder(rulebook.triggers),
        {label.name: list[_NoteSummary]() for label in rulebook.labels},
    )
    terms = {
        label.name: tuple(term for topic in label.topics for term in rulebook.triggers[topic].terms)
        for label in rulebook.labels
    }
    related = {name: RelatedWords((name, *label_terms)) for name, label_terms in terms.items()}
    for note, answers in zip(notes, rules.answers(notes), strict=True):
        asserted = [span for span in note.spans if span.assertion] if "assertions" in note.done else []
        hits = finder.find_hits(next(iter(answers.values())).case.note) if asserted else {}
        for label in rulebook.labels:
            trigger_ranges = [
                hit.ranges[0] for topic in label.topics for hit in hits.get(topic, ()) if not hit.indirect
            ]
            mentions = (
                [span for span in asserted if any(span.overlaps(*text_range) for text_range in trigger_ranges)]
                if trigger_ranges
                else []
            )
            summaries[label.name].append(_summarize_case(answers[label.name].case, mentions, related[label.name]))
    for label in rulebook.labels:
        yield _build_validator(study, notes, label, summaries.pop(label.name), terms[label.name])


def _summarize_case(case: Case, mentions: list[Span], related: RelatedWords) -> _NoteSummary:
    places = [hit.ranges[0] for hit in case.hits[:MAX_PLACES]]
    row, is_affirmed = extract_wide_features(case, FEATURES), case.basis not in ("none", "negative")
    return _NoteSummary(
        case.value, explain_case(case), places, mentions, row, is_affirmed, related.find_stems(case.note)
    )


def _build_validator(
    study: Study, notes: list[Document], label: Label, summaries: list[_NoteSummary], terms: tuple[str, ...]
) -> TaskValidator:
    values = list(label.values)
    rules, layers = encode_values((summary.value for summary in summaries), values), {}
    for name, layer in study.layers.items():
        answers = (label.get_gold_value(layer.get(note.name, Annotations()).labels) for note in notes)
        layers[name] = encode_values(answers, values)
    gold = encode_values((label.get_gold_value(note.labels) for note in notes), values)
    dataset = ClassificationDataset(
        values, gold, build_tfidf_matrix([summary.row for summary in summaries]), SVM_C, layers, rules
    )
    # A value that neither the gold nor the rules ever give is not proposed.
    dataset.allowed = np.isin(np.arange(len(values)), [gold, rules])[None, :]
    is_positive = [label.is_status and normalize_status(note.labels.get(label.name, "")) == "Y" for note in notes]
    pairs = list(zip(summaries, is_positive, strict=True))
    is_unmatched = [positive and not summary.is_affirmed for summary, positive in pairs]
    rates = compute_rates([summary.related_stems for summary, positive in pairs if not positive])

    def build_findings(estimates: list[ErrorEstimates]) -> Iterator[Finding]:
        for note, summary, score in zip(notes, summaries, estimates[0].error_probabilities.tolist(), strict=True):
            if summary.mentions and label.is_status:
                yield from _find_contradiction(note, label, summary.mentions, max(score, CONTRADICTION_SCORE))
        odds_ratios = [
            _compute_odds_ratio(summary, rates) if unmatched else 1.0
            for summary, unmatched in zip(summaries, is_unmatched, strict=True)
        ]
        weighted_scores = estimates[0].error_probabilities * odds_ratios
        scores = weighted_scores / (weighted_scores + 1 - estimates[0].error_probabilities)
        # A finding stays listed, if last, because it offers the related wording as a term.
        scores = np.maximum(scores, np.minimum(estimates[0].error_probabilities, MIN_FINDING_SCORE))
        for suspect in select_suspects(dataset, estimates[0]._replace(error_probabilities=scores)):
            note, summary = notes[suspect.item], summaries[suspect.item]
            reason = suspect.build_reason("notes", "are")
            places = [Occurrence(note.name, *text_range) for text_range in summary.places]
            places += [
                Occurrence(notes[index].name, *[*summaries[index].places, (0, 0)][0], suspect.value)
                for index in suspect.supporting_neighbours
            ]
            if summary.places or (summary.value == suspect.value and not is_unmatched[suspect.item]):
                reason = f"{summary.reason} {reason}"
            finding = build_label_finding(
                note, label.name, suspect.value, suspect.score, reason, tuple(places[:MAX_PLACES])
            )
            if is_unmatched[suspect.item]:
                word_rates = sorted((rates.get(word, 0), word) for word in summary.related_stems)
                stems = [word for _, word in word_rates] if word_rates and word_rates[0][0] < MAX_TERM_RATE else []
                reader = get_preprocessor(study.lexicon or Lexicon.builtin())
                candidates = suggest_terms(reader.preprocess_texts([note.text])[0], stems) if stems else ()
                finding = _add_terms(finding, next(iter(label.topics)), terms, candidates)
            yield finding

    return TaskValidator([dataset], build_findings)


def _compute_odds_ratio(summary: _NoteSummary, rates: dict[str, float]) -> float:
    """Return the factor on the odds that a Y without a matching term is wrong.

    A related word is expected if the Y is right, and has its rate in the other notes, `rates`, if the Y is wrong.
    """
    word_rates = [rates.get(word, 0) + MIN_WORD_RATE for word in summary.related_stems]
    return NO_MATCH_ODDS_RATIO * min([1.0, *word_rates])


def _add_terms(finding: Finding, topic: str, sought: tuple[str, ...], candidates: tuple[str, ...]) -> Finding:
    remainder = f" and {len(sought) - MAX_TERMS_QUOTED} more" if len(sought) > MAX_TERMS_QUOTED else ""
    listed = ", ".join(map(quote_text, sought[:MAX_TERMS_QUOTED])) + remainder
    sentences = [f"The note affirms none of {listed}." if sought else "The label has no words to look for."]
    sentences += [f"The note has {quote_text(term)}, which may mean the same." for term in candidates[:1]]
    reason = " ".join([*sentences, finding.reason])
    return replace(finding, reason=reason, topic=topic, sought_terms=sought, candidate_terms=candidates)


def _find_contradiction(note: Document, label: Label, mentions: list[Span], score: float) -> Iterator[Finding]:
    value, assertions = note.labels.get(label.name), sorted({str(span.assertion) for span in mentions})
    if (
        value
        and normalize_status(value) == "Y"
        and all(assertion in NON_AFFIRMING_ASSERTIONS for assertion in assertions)
    ):
        new_value = label.status_values.get("N") if "absent" in assertions else label.unmentioned_value
        evidence = f"every mention is marked {' or '.join(assertions).replace('_', ' ')}"
    elif value and normalize_status(value) in ("N", "U") and "present" in assertions:
        mentions = [span for span in mentions if span.assertion == "present"]
        new_value, evidence = (
            label.status_values.get("Y"),
            f"{quote_text(mentions[0].quote(note.text))} is marked present",
        )
    else:
        return
    if new_value:
        places = tuple(
            Occurrence(note.name, span.start, span.end, str(span.assertion)) for span in mentions[:MAX_PLACES]
        )
        finding = build_label_finding(
            note, label.name, new_value, score, f"{label.name} is {value}, but {evidence}.", places
        )
        title = f"{label.name} is {value} against the note's assertions"
        yield replace(finding, kind="contradiction", pattern=compute_digest(title), title=title)
