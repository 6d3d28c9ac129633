"""The nearest-span rule links each dependent span to one anchor."""

import pytest

from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import RelationType, Schema, SpanType
from tests.support.markup import parse_markup
from tests.support.recognizers import list_relations

SPANS = tuple(map(SpanType, ("drug", "dose", "x")))


def link_spans(source, relation_type):
    pipeline = Pipeline(schema=Schema(spans=SPANS, relations=(relation_type,)))
    return pipeline.predict([parse_markup(source)], given=["concepts"], tasks=["relations"])[0]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[A|drug] [1 mg|dose] [B|drug] [2 mg|dose]", [("A", "1 mg"), ("B", "2 mg")]),
        ("[1 mg|dose] of [A|drug] and [2 mg|dose] of [B|drug]", [("A", "1 mg"), ("B", "2 mg")]),
        ("[A|drug] was raised to [1 mg|dose], and [B|drug] stopped.", [("A", "1 mg")]),
        ("[A|drug] ([B|drug]) [1 mg|dose]", [("A", "1 mg")]),
        ("[A|drug] and [B|drug], [1 mg|dose] and [2 mg|dose] respectively.", [("A", "1 mg"), ("B", "2 mg")]),
        ("Stop [aspirin|drug]. Lost [5 mL|dose].", []),
    ],
)
def test_dose_is_linked_to_its_drug_by_default(source, expected):
    note = link_spans(source, RelationType("r", (("drug", "dose"),)))
    assert [(head, tail) for head, _, tail in list_relations(note)] == expected


def test_rule_follows_the_direction_of_the_pair():
    note = link_spans("[A|drug] [1 mg|dose] then [2 mg|dose]", RelationType("of", (("dose", "drug"),)))
    assert list_relations(note) == [("1 mg", "of", "A"), ("2 mg", "of", "A")]


def test_span_is_not_linked_to_itself():
    note = link_spans("[a|x] [b|x]", RelationType("r", (("x", "x"),), nearest="head"))
    assert list_relations(note) == [("b", "r", "a"), ("a", "r", "b")]


@pytest.mark.parametrize(
    "relation_type", [RelationType("r", (("drug", "dose"),), nearest="off"), RelationType("r", (("drug", "x"),))]
)
def test_relations_stay_unknown_without_a_rule(relation_type):
    note = link_spans("[A|drug] [1 mg|dose] [b|x]", relation_type)
    assert (note.relations, note.done) == ((), ("concepts",))
