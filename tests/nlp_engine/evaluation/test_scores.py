from collections import Counter

import pytest
from msgspec.structs import replace

from nlp_engine.document import Document, Relation, Span
from nlp_engine.evaluation import count, match_annotations, score, scores_of
from nlp_engine.schema import get_preset
from tests.support.markup import parse_markup

TEXT = "She denies chest pain but has a dry cough , so a chest x-ray was done and codeine was given ."
WORDS = TEXT.split()
SCHEMA = get_preset("i2b2-2010")


def build_document(*spans, relations=(), done=("concepts",)):
    """Return a document with `spans`, each (label, first token, last token, optional assertion).

    Each of `relations` is (label, head index, tail index).
    """
    return Document(
        name="n",
        text=TEXT,
        spans=tuple(
            Span(
                f"T{index}",
                len(" ".join(WORDS[: first + 1])) - len(WORDS[first]),
                len(" ".join(WORDS[: last + 1])),
                label,
                attributes={"assertion": assertions[0]} if assertions else {},
            )
            for index, (label, first, last, *assertions) in enumerate(spans)
        ),
        relations=tuple(
            Relation(f"R{index}", f"T{head}", f"T{tail}", label) for index, (label, head, tail) in enumerate(relations)
        ),
        done=done,
    )


OTHER_SPANS = ("test", 11, 13), ("treatment", 17, 17)
GOLD = build_document(
    ("problem", 2, 3, "absent"),
    ("problem", 6, 8, "present"),
    *OTHER_SPANS,
    relations=[("TeCP", 2, 1), ("TrAP", 3, 1)],
    done=("concepts", "assertions", "relations"),
)
CONCEPTS = build_document(
    ("problem", 2, 3), ("problem", 7, 8), ("treatment", 11, 13), ("test", 15, 15), ("treatment", 17, 19)
)
ON_GOLD_SPANS = build_document(
    ("problem", 2, 3, "present"),
    ("problem", 6, 8, "present"),
    *OTHER_SPANS,
    relations=[("TeRP", 2, 1), ("TrAP", 3, 1), ("TrAP", 3, 0)],
    done=("assertions", "relations"),
)


def round_scores(scores):
    return tuple(round(scores[key], 4) for key in ("tp", "fp", "fn", "precision", "recall", "f1"))


def test_concepts_match_the_published_vectors():
    scores = score([GOLD], [CONCEPTS])["concepts"]
    assert round_scores(scores) == (1, 4, 3, 0.2, 0.25, 0.2222)
    assert round_scores(scores["span_only"]) == (2, 3, 2, 0.4, 0.5, 0.4444)
    assert round_scores(scores["overlap"]) == (3, 2, 1, 0.6, 0.75, 0.6667)
    assert round_scores(scores["overlap"]["span_only"]) == (4, 1, 0, 0.8, 1, 0.8889)


def test_one_gold_span_matches_only_one_of_its_pieces():
    scores = score([build_document(("problem", 6, 8))], [build_document(("problem", 6, 6), ("problem", 7, 8))])
    assert round_scores(scores["concepts"]["overlap"]) == (1, 1, 0, 0.5, 1, 0.6667)


def test_assertions_relations_and_overall_match_the_published_vectors():
    scores = scores_of(count(GOLD, CONCEPTS, SCHEMA) + count(GOLD, ON_GOLD_SPANS, SCHEMA))
    assert round_scores(scores["assertions"]) == (1, 1, 1, 0.5, 0.5, 0.5)
    assert round_scores(scores["relations"]) == (1, 2, 1, 0.3333, 0.5, 0.4)
    assert round_scores(scores["overall"]) == (3, 7, 5, 0.3, 0.375, 0.3333)


def test_macro_scores_average_the_classes_in_gold():
    assert score([GOLD], [CONCEPTS])["concepts"]["macro_f1"] == pytest.approx(0.5 / 3)


@pytest.mark.parametrize(("label", "f1"), [("PIP", 1), ("TrAP", 0)])
def test_only_symmetric_relations_may_be_reversed(label, f1):
    gold, predicted = (
        parse_markup("[a] [b]", relations=[(head, label, tail)]) for head, tail in (("T1", "T2"), ("T2", "T1"))
    )
    assert score([gold], [predicted], SCHEMA)["relations"]["f1"] == f1


def test_duplicates_count_once():
    assert round_scores(
        score([build_document(OTHER_SPANS[0])], [build_document(OTHER_SPANS[0], OTHER_SPANS[0])])["concepts"]
    )[:3] == (1, 0, 0)


def test_items_that_are_unknown_in_gold_are_not_scored():
    gold = parse_markup("[fever|problem|absent] [cough]")
    predicted = parse_markup("[fever|problem|absent] [cough|problem|present]")
    assert round_scores(score([gold], [predicted])["assertions"])[:3] == (1, 0, 0)
    assert score([replace(gold, done=())], [predicted]) == {}


def test_a_missed_concept_lowers_only_the_end_to_end_assertion_score():
    gold = parse_markup("[fever|problem|absent] [cough|problem|present]")
    scores = score([gold], [parse_markup("[fever|problem|absent] cough")])["assertions"]
    assert (scores["recall"], scores["shared_spans"]["recall"], scores["accuracy"]) == (0.5, 1, 1)


def test_a_confusion_cell_leads_to_its_examples():
    (ranges,) = [
        match.ranges for match in match_annotations(GOLD, CONCEPTS) if match.cell[1:] == ("exact", "test", "treatment")
    ]
    assert TEXT[slice(*ranges[0])] == "a chest x-ray"


def test_counts_add_up_over_notes():
    pooled = sum((count(GOLD, predicted) for predicted in (CONCEPTS, GOLD)), Counter())
    assert scores_of(pooled) == score([GOLD, GOLD], [CONCEPTS, GOLD])


def test_document_labels_are_scored_too():
    gold, predicted = (parse_markup("x", labels={"Gout": "Y", "CAD": value}) for value in "YN")
    assert round_scores(score([gold], [predicted])["labels"])[:3] == (1, 0, 1)
