import pytest
from msgspec.structs import replace

from nlp_engine.editing.edits import AddSpan, apply_edits
from nlp_engine.errors import StaleEdit
from nlp_engine.schema import Schema, get_preset
from nlp_engine.validation.checks import run_checks
from nlp_engine.validation.layers import find_disagreements
from tests.support.markup import parse_markup


def list_span_texts(note):
    return sorted((span.quote(note.text), span.label) for span in note.spans)


def test_a_duplicate_span_is_merged_and_its_relation_survives():
    note = parse_markup("[Aspirin|treatment] for [pain].", relations=[("T1", "TrAP", "T2")])
    note = replace(note, spans=(replace(note.spans[1], id="T9"), *note.spans))
    [finding] = run_checks([note], Schema())
    fixed = apply_edits(note, finding.edits)
    assert (finding.kind, len(fixed.spans), fixed.relations[0].tail) == ("duplicate", 2, "T9")


@pytest.mark.parametrize("source", ["Has [asthm]a.", "Has a[sthma].", "Has[ asthma]."])
def test_misaligned_boundary_is_moved_to_the_word_boundary(source):
    note = parse_markup(source)
    [finding] = run_checks([note], Schema())
    assert list_span_texts(apply_edits(note, finding.edits)) == [("asthma", "problem")]


@pytest.mark.parametrize("source", ["Takes 5[mg].", "Takes [NSAID]s.", "No h[EGF].", "患者[头痛]三天"])
def test_boundary_at_a_case_or_digit_change_is_accepted(source):
    assert run_checks([parse_markup(source)], Schema()) == []


def test_minority_annotation_of_a_repeated_text_is_corrected():
    notes = [
        parse_markup("[Gout] and pain.", "odd"),
        parse_markup("[Gout] and [pain].", "a"),
        parse_markup("[Gout] and [pain].", "b"),
    ]
    [finding] = run_checks(iter([*notes, parse_markup("Gout and pain.", "unfinished", done=())]), Schema())
    assert (finding.note, finding.kind, finding.places[0].note) == ("odd", "inconsistent", "a")
    assert list_span_texts(apply_edits(notes[0], finding.edits)) == list_span_texts(notes[1])


def test_forbidden_relation_is_reversed_and_a_frequent_violation_is_one_schema_finding():
    notes = [
        parse_markup(f"[Pain] on [aspirin|treatment] {n}", f"n{n}", relations=[("T1", "TrAP", "T2")]) for n in range(80)
    ]
    [single] = run_checks(notes[:1], get_preset("i2b2-2010"))
    assert [(r.head, r.tail) for r in apply_edits(notes[0], single.edits).relations] == [("T2", "T1")]
    [habit] = run_checks(notes, get_preset("i2b2-2010"))
    assert (habit.kind, habit.edits, habit.allow.pairs) == ("schema", (), (("problem", "treatment"),))
    assert habit.reason.startswith("80 TrAP")


def test_accepting_every_disagreement_gives_the_other_layer():
    reference = parse_markup("[Chest pain.] No [rash|problem|present], [CT], fever, [today].", labels={"Gout": "Y"})
    candidate = parse_markup("[Chest pain]. No [rash|problem|absent], [CT|test], [fever], today.", labels={"Gout": "N"})
    findings = find_disagreements([(reference, candidate)], "second", Schema())
    assert sorted(finding.kind for finding in findings) == [
        "label",
        "label",
        "label",
        "missing",
        "punctuation",
        "spurious",
    ]
    for finding in findings:
        reference = apply_edits(reference, finding.edits)
    assert (list_span_texts(reference), reference.labels) == (list_span_texts(candidate), candidate.labels)
    assert find_disagreements([(reference, candidate)], "second", Schema()) == []


def test_a_finding_keeps_its_key_but_is_not_applied_over_a_span_drawn_since():
    reference, candidate = parse_markup("Has chest pain and gout."), parse_markup("Has [chest pain] and gout.")
    [finding] = find_disagreements([(reference, candidate)], "second", Schema())
    later = apply_edits(reference, [AddSpan(19, 23, "problem")])
    assert finding.key in {again.key for again in find_disagreements([(later, candidate)], "second", Schema())}
    with pytest.raises(StaleEdit):
        apply_edits(apply_edits(reference, [AddSpan(10, 14, "problem")]), finding.edits)
