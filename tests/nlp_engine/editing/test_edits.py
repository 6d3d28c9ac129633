import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from nlp_engine.document import Document, Event, Span, SpanSet
from nlp_engine.editing import edits as e
from nlp_engine.editing.builder import AnnotationBuilder
from nlp_engine.editing.delta import compute_delta, revert_delta
from nlp_engine.errors import InvalidEdit, StaleEdit
from tests.support.markup import parse_markup

NOTE = parse_markup("[Aspirin|treatment] eased the sharp [pain|problem|present]", relations=[("T1", "TrIP", "T2")])
COMPLEX_NOTE = replace(
    parse_markup("[a|x] [b|x] [c|y] 🙂 d", relations=[("T1", "r", "T2"), ("T3", "r", "T2")]),
    events=(Event("E1", "x", "T1", (("Arg", "T2"),)), Event("E2", "y", "T3", (("Why", "E1"),))),
    sets=(SpanSet("S1", "OR", ("T1", "T2", "T3")),),
)


def get_sorted_content(document):
    return (
        [
            sorted(getattr(document, kind), key=lambda item: item.id)
            for kind in ("spans", "relations", "events", "sets")
        ],
        document.labels,
        document.done,
    )


def test_a_resized_span_keeps_its_id_assertion_and_relation():
    after = e.apply_edits(NOTE, [e.ResizeSpan(id="T2", start=18, end=28)])
    assert [(span.id, span.quote(after.text), span.assertion) for span in after.spans] == [
        ("T1", "Aspirin", None),
        ("T2", "sharp pain", "present"),
    ]
    assert after.relations == NOTE.relations


def test_resizing_keeps_the_gaps_that_are_still_inside():
    note = Document(name="n", text="my neck and back pain", spans=(Span("T1", 3, 21, "p", ((3, 7), (17, 21))),))
    assert e.apply_edits(note, [e.ResizeSpan(id="T1", start=0, end=21)]).spans[0].fragments == ((0, 7), (17, 21))
    assert e.apply_edits(note, [e.ResizeSpan(id="T1", start=12, end=21)]).spans[0].ranges == ((12, 21),)


def test_an_id_is_never_issued_twice():
    removed = e.apply_edits(NOTE, [e.RemoveSpan(id="T2")])
    assert e.apply_edits(removed, [e.AddSpan(24, 28, "problem")]).spans[-1].id == "T3"


def test_removing_a_span_removes_references_to_it():
    after = e.apply_edits(COMPLEX_NOTE, [e.RemoveSpan(id="T1")])
    assert [relation.id for relation in after.relations] == ["R2"]
    assert after.events == (Event("E2", "y", "T3"),)
    assert after.sets[0].members == ("T2", "T3")


@pytest.mark.parametrize(
    "edit",
    [
        e.RemoveSpan(id="T9"),
        e.RelabelSpan(id="T1", label="test", expect=e.Shape(0, 7, "problem")),
        e.AddSpan(0, 7, "treatment"),
        e.SetAttribute(id="T2", name="assertion", value="absent", was="possible"),
        e.SetLabel("Gout", "Y", was="N"),
        e.RemoveRelation("R1", was="TrAP"),
        e.ExpectFree(18, 28),
    ],
)
def test_an_edit_is_refused_when_its_expectation_fails(edit):
    with pytest.raises(StaleEdit):
        e.apply_edits(NOTE, [edit])


@pytest.mark.parametrize(
    "edit", [e.AddSpan(5, 5, "x"), e.AddSpan(-1, 2, "x"), e.AddSpan(0, 99, "x"), e.AddSpan(0, 9, "x", ((0, 2), (4, 6)))]
)
def test_a_span_must_fit_the_text(edit):
    with pytest.raises(InvalidEdit):
        e.apply_edits(NOTE, [edit])


def test_undo_keeps_later_changes_to_the_same_span():
    relabelled = e.apply_edits(NOTE, [e.RelabelSpan(id="T2", label="test")])
    later = e.apply_edits(relabelled, [e.ResizeSpan(id="T2", start=18, end=28)])
    span = revert_delta(later, compute_delta(NOTE, relabelled)).spans[1]
    assert (span.label, span.start) == ("problem", 18)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (e.AddSpan(8, 13, "test"), e.AddRelation(e.Shape(8, 13, "test"), "T2", "TeRP")),
        (e.AddSpan(8, 13, "test"), e.RelabelSpan(id="T3", label="problem")),
        (e.RemoveSpan(id="T1"), e.AddSpan(0, 7, "treatment")),
    ],
)
def test_undo_is_refused_if_a_later_edit_depends_on_the_change(first, later):
    changed = e.apply_edits(NOTE, [first])
    with pytest.raises(StaleEdit):
        revert_delta(e.apply_edits(changed, [later]), compute_delta(NOTE, changed))


def test_merging_a_duplicate_can_be_undone():
    doubled = replace(NOTE, spans=(*NOTE.spans, replace(NOTE.spans[0], id="T3")))
    merged = e.apply_edits(doubled, [e.MergeSpan(id="T1", into="T3")])
    assert merged.relations[0].head == "T3"
    assert get_sorted_content(revert_delta(merged, compute_delta(doubled, merged))) == get_sorted_content(doubled)


ids, offsets, labels = st.sampled_from(["T1", "T2", "T3", "T4"]), st.integers(0, 9), st.sampled_from("xy")
any_edit = st.one_of(
    st.builds(e.AddSpan, offsets, offsets, labels),
    st.builds(e.RemoveSpan, id=ids),
    st.builds(e.ResizeSpan, id=ids, start=offsets, end=offsets),
    st.builds(e.RelabelSpan, id=ids, label=labels),
    st.builds(e.MergeSpan, id=ids, into=ids),
    st.builds(e.SetAttribute, id=ids, name=labels, value=st.none() | labels),
    st.builds(e.AddRelation, ids, ids, labels),
    st.builds(e.SetLabel, labels, st.none() | labels),
    st.builds(e.SetDone, st.booleans()),
)


@given(st.lists(any_edit, max_size=12))
def test_any_edits_leave_nothing_dangling_and_undo_in_reverse(edits):
    assert msgspec.json.decode(msgspec.json.encode(edits), type=list[e.Edit]) == edits
    document, deltas = COMPLEX_NOTE, []
    for edit in edits:
        try:
            after = e.apply_edits(document, [edit])
        except InvalidEdit, StaleEdit:
            continue
        assert not list(AnnotationBuilder(after).find_dangling_references())
        deltas.append(compute_delta(document, after))
        document = after
    for delta in reversed(deltas):
        document = revert_delta(document, delta)
    assert get_sorted_content(document) == get_sorted_content(COMPLEX_NOTE)


@given(st.lists(st.lists(any_edit | st.builds(e.ExpectFree, offsets, offsets), max_size=3), max_size=10))
def test_a_session_equals_applying_each_group_to_a_fresh_document(groups):
    session, expected = e.EditSession(COMPLEX_NOTE), e.apply_edits(COMPLEX_NOTE, [])
    for group in groups:
        try:
            previous, expected = expected, e.apply_edits(expected, group)
        except (InvalidEdit, StaleEdit) as error:
            with pytest.raises(type(error)):
                session.apply(group)
        else:
            preview, delta = session.preview(group), compute_delta(previous, expected)
            for side in ("before", "after"):
                assert get_sorted_content(getattr(preview, side)) == get_sorted_content(
                    replace(getattr(delta, side), done=())
                )
            session.apply(group)
    assert session.finish() == expected


ranges = st.tuples(st.integers(0, 600), st.integers(1, 300)).map(lambda pair: (pair[0], pair[0] + pair[1]))


@given(st.lists(ranges, unique=True, max_size=15), ranges)
def test_the_overlap_index_finds_what_a_scan_finds(span_ranges, query):
    document = e.apply_edits(Document(name="long", text="x" * 900), [e.AddSpan(*pair, "x") for pair in span_ranges])
    matches = {span.id for span in AnnotationBuilder(document).find_overlapping_spans(*query)}
    assert matches == {span.id for span in document.spans if span.overlaps(*query)}


def test_undo_restores_a_removed_span_at_its_index():
    removed = e.apply_edits(COMPLEX_NOTE, [e.RemoveSpan(id="T1")])
    assert revert_delta(removed, compute_delta(COMPLEX_NOTE, removed)).spans == COMPLEX_NOTE.spans


def test_undoing_one_comment_keeps_a_later_one():
    first = e.apply_edits(NOTE, [e.AddRemark(id="T1", remark="Dose?")])
    second = e.apply_edits(first, [e.AddRemark(id="T1", remark="81 mg")])
    assert revert_delta(second, compute_delta(NOTE, first)).spans[0].remarks == ("81 mg",)
