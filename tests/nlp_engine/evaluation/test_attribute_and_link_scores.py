"""Tests the scores and the agreement of attributes and links."""

import pytest
from msgspec.structs import replace

from nlp_engine.document import Link
from nlp_engine.evaluation import score
from nlp_engine.evaluation.agreement import Agreement
from tests.support.attributed_notes import SCHEMA, build_note

SOURCE = "[gout], [rash], [acne] and [pain]"
LINKS_DONE = ("concepts", "links")


def get_counts(scores):
    return scores["tp"], scores["fp"], scores["fn"]


def test_unset_attribute_is_a_class_without_a_default_and_unknown_with_one():
    gold = build_note(SOURCE, {"severity": "mild", "temporality": "historical"}, {"severity": "severe"}, {}, {})
    historical = {"temporality": "historical"}
    predicted = build_note(
        SOURCE, {"severity": "mild"} | historical, {"severity": "mild"}, {"severity": "mild"}, historical
    )
    scores = score([gold], [predicted], SCHEMA)
    severity, temporality = (scores["attributes"]["by_attribute"][name] for name in ("severity", "temporality"))
    assert (get_counts(severity), severity["errors"], severity["accuracy"]) == ((1, 2, 1), 2, 0.5)
    assert (get_counts(temporality), temporality["spans"]) == ((1, 0, 0), 1)
    assert (get_counts(scores["attributes"]), scores["attributes"]["accuracy"]) == ((2, 2, 1), 0.6)
    assert get_counts(scores["attributes"]["by_class"]["severity=mild"]) == (1, 2, 0)
    assert "overall" not in scores


def test_missed_span_counts_against_its_attribute_except_on_shared_spans():
    gold = build_note("[gout] and [rash]", {"severity": "mild"}, {"severity": "mild"})
    scores = score([gold], [replace(gold, spans=gold.spans[:1])], SCHEMA)["attributes"]
    assert (get_counts(scores), get_counts(scores["shared_spans"])) == ((1, 0, 1), (1, 0, 0))


def test_links_are_compared_by_their_first_code_whatever_its_source_or_prefix():
    gold = build_note(SOURCE, {"code": "DOID:1"}, {"code": "2"}, {"code": "3"}, {}, done=LINKS_DONE)
    predicted = build_note(SOURCE, {}, {"code": "9"}, {}, {"code": "4"}, done=LINKS_DONE)
    first_span = replace(predicted.spans[0], links=(Link("DOID", "1"), Link("DOID", "7")))
    scores = score([gold], [replace(predicted, spans=(first_span, *predicted.spans[1:]))])["links"]
    assert (get_counts(scores), scores["accuracy"]) == ((1, 2, 2), pytest.approx(1 / 3))


def test_agreement_has_coefficients_and_skips_a_value_that_one_annotator_leaves_unknown():
    done = ("concepts", "attributes", "links")
    mild = {"severity": "mild"}
    first = build_note(SOURCE, mild | {"code": "1"}, mild | {"code": "2"}, {}, {}, done=done)
    second = build_note(SOURCE, mild | {"code": "1"}, {"code": "2"}, {}, {"temporality": "historical"}, done=done)
    for layers in ({"a": first, "b": second}, {"a": second, "b": first}):
        agreement = Agreement(SCHEMA)
        agreement.add_note(layers)
        scores = agreement.score_pair("a", "b")
        assert list(scores["attributes"]["by_attribute"]) == ["severity"]
        assert (scores["attributes"]["kappa"], scores["links"]["kappa"]) == (0.5, 1)
        assert agreement.score_all_pairs()["links"]["alpha"] == 1
