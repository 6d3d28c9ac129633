import pytest

from nlp_engine.editing.edits import apply_edits
from nlp_engine.errors import StaleEdit
from nlp_engine.lexical import Lexicon, Term
from nlp_engine.lexical.parts.compile import compile_part
from nlp_engine.lexical.properties import ConceptProperty
from nlp_engine.schema import Schema
from nlp_engine.validation.checks import run_checks
from nlp_engine.validation.layers import find_disagreements
from tests.support.coding import build_linked_note, list_codes


def test_a_phrase_that_is_coded_in_two_ways_gets_its_commonest_code():
    notes = [
        build_linked_note("[Chest pain] and [chest pain], then [fever].", "a", "R07.9", "R07.9", "R50.9"),
        build_linked_note("No [chest pain] or [fever].", "b", "R07.1", None),
    ]
    (finding,) = run_checks(notes, Schema())
    assert (finding.note, finding.task, finding.kind) == ("b", "links", "conflict")
    assert finding.reason == "“chest pain” is coded R07.9 in 2 of its 3 coded mentions, and R07.1 in 1."
    assert list_codes(apply_edits(notes[1], finding.edits)) == ["R07.9", None]
    with pytest.raises(StaleEdit):
        apply_edits(build_linked_note("No [chest pain] or [fever].", "b", "R07.2", None), finding.edits)


def test_a_retired_code_gets_its_replacement_or_else_the_concept_of_its_phrase_or_else_none(tmp_path):
    properties = [ConceptProperty(code, "retired", "yes") for code in ("7", "8", "9")]
    properties += [ConceptProperty("7", "replacement", "8"), ConceptProperty("8", "replacement", "1")]
    terms = [Term("Zorb fever", "1", "Toy"), Term("Quill rash", "2", "Toy")]
    lexicon = Lexicon([compile_part(terms, tmp_path, title="Toy", properties=properties), *Lexicon.builtin().parts])
    note = build_linked_note("[ague], [quill rashes], [miasma], [zorb fever]", "a", "7", "9", "9", "1", source="Toy")
    findings = run_checks([note], Schema(), lexicon)
    assert [finding.kind for finding in findings] == ["retired"] * 3
    edits = [edit for finding in findings for edit in finding.edits]
    assert list_codes(apply_edits(note, edits)) == ["1", "2", None, "1"]


@pytest.mark.parametrize(
    ("done", "expected_codes"), [(("concepts",), ["R05.1", "R50.9"]), (("concepts", "links"), ["R05.1", None])]
)
def test_a_missing_link_is_a_disagreement_only_in_a_note_that_is_done_for_links(done, expected_codes):
    gold = build_linked_note("[cough], [fever]", "a", "R05.9", "R50.9")
    other = build_linked_note("[cough], [fever]", "a", "R05.1", None, done=done)
    edits = [edit for finding in find_disagreements([(gold, other)], "bob", Schema()) for edit in finding.edits]
    assert list_codes(apply_edits(gold, edits)) == expected_codes
