import json

import pytest
from django.core.management import CommandError, call_command
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.assistance import get_assistance
from annotations.corpus.editing import edit_note
from annotations.corpus.jobs import copy_to_gold
from annotations.corpus.models import Layer, NoteLayer, NoteSet, Seeding
from annotations.corpus.store import write_rows
from annotations.corpus.undo import undo_batch
from annotations.evaluation.comparison import LayerComparison
from annotations.evaluation.scores import evaluate_layer
from annotations.review.corrected_copies import prepare_reviewed_layer
from annotations.review.studies import build_project_study
from annotations.transfer.models import Import
from annotations.transfer.undo import undo_import
from nlp_engine import formats
from nlp_engine.editing.edits import RemoveSpan
from nlp_engine.progress import ignore_progress
from tests.support.markup import parse_markup
from tests.support.projects import add_member, finish_jobs, get_note_id, load_stored_document, make_project

NOTES = [parse_markup(f"Day {day}: takes [warfari|treatment]n daily.", f"n{day}") for day in range(3)]
UNANNOTATED = [note.strip_annotations() for note in NOTES]


@pytest.fixture
def inbox(db, create_inbox):
    """A project with no gold, whose model layer `llm` has been checked."""
    inbox = create_inbox(make_project(UNANNOTATED, llm=NOTES), "manager")
    Layer.objects.filter(name="llm").update(kind=Layer.Kind.MODEL)
    NoteLayer.objects.update(trained_on=["concepts"])
    check_layer(inbox)
    return inbox


def check_layer(inbox, layer="llm"):
    assert inbox.post("validate/", layer=layer, quick=True).status_code == 202
    finish_jobs()


def accept_finding(inbox, note):
    return inbox.decide("accepted", inbox.list_findings(layer="llm", note=get_note_id(inbox.project, note))[0])


def list_quotes(project, layer):
    notes = [load_stored_document(project, note.name, layer) for note in NOTES]
    return [span.quote(note.text) for note in notes for span in note.spans]


def test_a_fix_changes_only_the_copy_and_can_be_undone(inbox):
    decision = accept_finding(inbox, "n0")
    assert decision.json()["layer"] == "llm-corrected"
    assert list_quotes(inbox.project, "llm-corrected") == ["warfarin", "warfari", "warfari"]
    assert (list_quotes(inbox.project, "llm"), list_quotes(inbox.project, "gold")) == (["warfari"] * 3, [])
    assert (inbox.list_findings(), sorted(inbox.list_note_names(layer="llm-corrected"))) == ([], ["n1", "n2"])
    assert inbox.get("findings/progress/", layer="llm")["acceptance"]["accepted"] == 1
    assert inbox.get("findings/summary/")["layers"][1:] == [{"name": "llm", "corrected": "llm-corrected"}]
    assert [row.trained_on for row in NoteLayer.objects.filter(layer__name="llm-corrected")] == [["concepts"]] * 3
    inbox.undo(decision)
    assert sorted(inbox.list_note_names(layer="llm")) == ["n0", "n1", "n2"]


def test_a_new_check_takes_new_predictions_only_on_uncorrected_notes(inbox):
    accept_finding(inbox, "n0")
    inbox.undo(accept_finding(inbox, "n1"))
    inbox.change_label("treatment", "drug")
    predictions = {
        get_note_id(inbox.project, note.name): replace(
            note, spans=(replace(note.spans[0], start=0, end=3, label="drug"),)
        )
        for note in NOTES
    }
    write_rows(Layer.objects.get(name="llm"), predictions)
    check_layer(inbox, "llm-corrected")
    assert list_quotes(inbox.project, "llm-corrected") == ["warfarin", "Day", "Day"]
    assert Layer.objects.count() == 3


def test_gold_from_the_copy_is_assisted_by_the_original_and_neither_is_evidence_for_the_other(inbox):
    Layer.objects.filter(name="llm").update(kind=Layer.Kind.IMPORTED)
    copy_to_gold.run_inline(inbox.project, None, layer="llm-corrected", mark_done=True)
    assert get_assistance(inbox.project, "llm").count() == 3
    access = Access.for_system(inbox.project)
    assert [build_project_study(access, name).layers for name in ("gold", "llm-corrected")] == [{}, {}]


def test_gold_from_the_original_is_assisted_by_the_copy(inbox):
    copy_to_gold.run_inline(inbox.project, None, layer="llm", mark_done=True)
    assert LayerComparison(Access.for_system(inbox.project), "llm-corrected").get_pre_annotations().count() == 3


def test_other_layers_are_evidence_except_on_notes_that_were_copied_from_the_checked_layer(db, create_inbox):
    project = make_project(NOTES, llm=NOTES, kim=NOTES)
    Layer.objects.filter(name="kim").update(kind=Layer.Kind.ANNOTATOR)
    for source, target in (("llm", "kim"), ("kim", "gold")):
        Seeding.objects.create(note_id=get_note_id(project, "n0"), layer=source, target=target)
    check_layer(create_inbox(project))

    def list_evidence(name):
        layers = build_project_study(Access.for_system(project), name).layers
        return {other: sorted(notes) for other, notes in layers.items()}

    assert list_evidence("llm-corrected") == {"gold": ["n1", "n2"], "kim": ["n1", "n2"]}
    assert list_evidence("gold") == {"llm": ["n1", "n2"], "kim": ["n0", "n1", "n2"]}


def test_a_bulk_fix_and_a_sample_use_the_copy(inbox):
    places = inbox.get("places/", q="daily", to="treatment", layer="llm-corrected")["results"]
    fixes = [{"note": place["note_id"], "edits": place["edits"]} for place in places]
    assert inbox.post("fixes/", title="Label", places=fixes, layer="llm").status_code == 403
    assert inbox.post("fixes/", title="Label", places=fixes, layer="llm-corrected").json()["size"] == 3
    inbox.post("quality/", layer="llm-corrected", size=10)
    finish_jobs()
    for passage in inbox.get("quality/", layer="llm-corrected")["passages"]:
        inbox.client.put(f"/api/projects/ward/quality/passages/{passage['id']}/", {"version": 0, "wrong": ["T1"]})
    total = inbox.get("quality/", layer="llm-corrected")["report"]["total"]
    assert (total["annotations"], total["estimate"]) == (6, 3)


def test_commands_check_an_imported_layer_and_undoing_the_import_removes_the_copied_notes(db, tmp_path, capsys):
    record = {"name": "n0", "text": NOTES[0].text, "spans": [{"start": 13, "end": 20, "label": "treatment"}]}
    (tmp_path / "llm.jsonl").write_text(json.dumps(record))
    project = make_project()
    add_member(project, "annotator", "llm-corrected")
    call_command("import", str(tmp_path / "llm.jsonl"), project="ward", layer="llm")
    with pytest.raises(CommandError, match=r"no gold to check.*--layer llm"):
        call_command("validate", project="ward")
    with pytest.raises(CommandError, match="no layer 'other'"):
        call_command("findings", project="ward", layer="other")
    call_command("validate", project="ward", layer="llm", quick=True)
    call_command("findings", project="ward", layer="llm")
    output = capsys.readouterr().out
    assert "Fixes go to the layer llm-corrected-2" in output
    assert "Change “warfari” to “warfarin”" in output
    undo_import(Access.for_system(project), Import.objects.get())
    assert not Access.for_system(project).get_notes().exists()


def test_undoing_an_import_removes_its_rows_from_a_copy_that_a_cancelled_check_left_hidden(db, tmp_path):
    access = Access.for_system(make_project(UNANNOTATED))
    formats.write(NOTES, tmp_path / "llm.jsonl", "jsonl")
    call_command("import", str(tmp_path / "llm.jsonl"), project="ward", layer="llm")
    copy = prepare_reviewed_layer(access, "llm", ignore_progress)
    Layer.objects.filter(pk=copy.pk).update(published=False)
    assert NoteLayer.objects.filter(layer=copy).count() == 3
    undo_import(access, Import.objects.get())
    assert not NoteLayer.objects.filter(layer=copy).exists()


def predict_again(inbox, documents, **provenance):
    """Replace the layer `llm` with `documents`, as a prediction does, and check it again."""
    Layer.objects.get(name="llm").delete()
    layer = Layer.objects.create(project=inbox.project, name="llm", kind=Layer.Kind.MODEL, source=provenance)
    write_rows(layer, {get_note_id(inbox.project, document.name): document for document in documents})
    check_layer(inbox)


def count_scored_notes(inbox):
    note_counts = evaluate_layer(Access.for_system(inbox.project), "llm-corrected").notes
    return note_counts["concepts"].scored if "concepts" in note_counts else 0


def add_gold(inbox):
    write_rows(Layer.objects.get(name="gold"), {get_note_id(inbox.project, note.name): note for note in NOTES})


def test_the_score_of_the_copy_follows_the_training_notes_of_identical_predictions(inbox):
    add_gold(inbox)
    assert count_scored_notes(inbox) == 0
    predict_again(inbox, NOTES)
    assert count_scored_notes(inbox) == 3
    NoteLayer.objects.filter(layer__name="llm").update(trained_on=["concepts"])
    check_layer(inbox)
    assert count_scored_notes(inbox) == 0


@pytest.mark.parametrize(("is_corrected", "expected_count"), [(False, 3), (True, 0)])
def test_spans_that_were_given_from_gold_are_not_scored_while_the_copy_has_them(inbox, is_corrected, expected_count):
    add_gold(inbox)
    predict_again(inbox, NOTES)
    assert count_scored_notes(inbox) == 3
    predict_again(inbox, NOTES, given=["concepts"])
    assert count_scored_notes(inbox) == 0
    if is_corrected:
        accept_finding(inbox, "n0")
    predict_again(inbox, NOTES)
    assert count_scored_notes(inbox) == expected_count


def test_a_fix_that_an_undo_skipped_survives_a_new_check(inbox):
    places = inbox.get("places/", q="daily", to="treatment", layer="llm-corrected")["results"]
    fixes = [{"note": place["note_id"], "edits": place["edits"]} for place in places]
    bulk_fix = inbox.post("fixes/", title="Label", places=fixes, layer="llm-corrected")
    edits = [RemoveSpan(id="T2")]
    later = edit_note(Access.for_system(inbox.project), get_note_id(inbox.project, "n0"), "llm-corrected", edits)
    inbox.undo(bulk_fix)
    undo_batch(Access.for_system(inbox.project), later.batch.pk)
    expected_quotes = ["warfari", "daily", "warfari", "warfari"]
    assert list_quotes(inbox.project, "llm-corrected") == expected_quotes
    check_layer(inbox)
    assert list_quotes(inbox.project, "llm-corrected") == expected_quotes


def test_a_locked_note_is_copied_but_not_checked_and_a_restore_keeps_the_fixes(inbox):
    inbox.post("versions/", name="v1")
    finish_jobs()
    NoteSet.objects.create(project=inbox.project, name="test", locked=True).notes.add(get_note_id(inbox.project, "n2"))
    accept_finding(inbox, "n0")
    inbox.change_label("treatment", "drug")
    assert inbox.post("versions/v1/restore/").status_code == 202
    finish_jobs()
    check_layer(inbox)
    assert list_quotes(inbox.project, "llm-corrected") == ["warfarin", "warfari", "warfari"]
    findings = {(item["note"], item["label"]) for item in inbox.list_findings(layer="llm")}
    assert findings == {("n0", "treatment"), ("n1", "treatment")}
