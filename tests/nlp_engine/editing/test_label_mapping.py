from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.document import Document, Relation, Span
from nlp_engine.editing.edits import AddRelation, RelabelSpan, RemoveRelation, SetLabel, Shape
from nlp_engine.editing.label_mapping import KINDS, LabelMapping, restrict_to_schema
from nlp_engine.editing.schema_history import build_rename_step, compose_steps
from nlp_engine.editing.schema_reversal import invert_steps
from nlp_engine.schema import DocumentLabel, RelationType, Schema, SpanType
from tests.support.markup import parse_markup

names = st.sampled_from("abcd")
changes = st.lists(st.tuples(st.sampled_from(KINDS), names, st.none() | names), max_size=6)


@st.composite
def generate_documents(draw):
    span_keys = draw(st.lists(st.tuples(st.integers(0, 2), names), min_size=2, max_size=6, unique=True))
    spans = tuple(Span(f"T{index}", start, start + 1, label) for index, (start, label) in enumerate(span_keys))
    span_ids = st.sampled_from([span.id for span in spans])
    relation_keys = draw(
        st.lists(st.tuples(span_ids, span_ids, names).filter(lambda key: key[0] != key[1]), unique=True)
    )
    relations = tuple(Relation(f"R{index}", *key) for index, key in enumerate(relation_keys))
    labels = draw(st.dictionaries(names, st.just("Y")))
    return Document(name="note", text="xyz", spans=spans, relations=relations, labels=labels)


def summarize_document(document):
    keys = {span.id: span.key for span in document.spans}
    return (
        sorted(keys.values()),
        sorted((keys[relation.head], keys[relation.tail], relation.label) for relation in document.relations),
        document.labels,
    )


@given(generate_documents(), changes)
def test_a_composed_mapping_equals_its_steps_and_is_cancelled_by_their_inverses(document, changes):
    schema, stepwise, steps = Schema().extend_with([document]), document, []
    for kind, old, new in changes:
        if old != new and old in [entry.name for entry in getattr(schema, kind)]:
            steps.append(step := build_rename_step(schema, kind, old, new))
            schema, stepwise = step.mapping.map_schema(schema), step.mapping.map_document(stepwise)
    assert summarize_document(compose_steps(steps).map_document(document)) == summarize_document(stepwise)
    assert restrict_to_schema(stepwise, schema) == stepwise
    assert not compose_steps([*steps, *invert_steps(steps, schema)])


def test_edits_take_the_new_names_unless_one_is_deleted():
    mapping = LabelMapping(spans={"a": "b", "b": "a", "gone": None}, relations={"r": "s"}, labels={"L": "M"})
    edits = [
        RelabelSpan(id="T1", expect=Shape(0, 1, "a"), label="b"),
        AddRelation(Shape(0, 1, "b"), "T2", "r"),
        RemoveRelation("R1"),
        SetLabel("L", "a"),
    ]
    assert mapping.map_edits(edits) == (
        RelabelSpan(id="T1", expect=Shape(0, 1, "b"), label="a"),
        AddRelation(Shape(0, 1, "a"), "T2", "s"),
        RemoveRelation("R1"),
        SetLabel("M", "a"),
    )
    assert mapping.map_edits([*edits, RelabelSpan(id="T1", expect=Shape(0, 1, "gone"), label="b")]) is None


def test_restricting_removes_what_the_schema_does_not_allow():
    relations = [("T1", "r", "T2"), ("T2", "r", "T1"), ("T1", "r", "T3"), ("T1", "unknown", "T2")]
    document = parse_markup("[x|a] [y|b] [z|c]", relations=relations, labels={"L": "Y", "M": "Q", "N": "Y"})
    schema = Schema(
        (SpanType("a"), SpanType("b")),
        (RelationType("r", (("a", "b"),)),),
        (DocumentLabel("L", ("Y",)), DocumentLabel("M", ("Y",))),
    )
    restricted = restrict_to_schema(document, schema)
    assert (restricted.spans, restricted.relations) == (document.spans[:2], document.relations[:1])
    assert restricted.labels == {"L": "Y"}
