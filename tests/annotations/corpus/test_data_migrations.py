"""Tests the data migrations on histories as format version 1 wrote them: completion stored no assertion."""

from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from annotations.corpus.access import Access
from annotations.corpus.assistance import get_assistance
from annotations.corpus.editing import BulkEditResult, create_batch, rewrite_notes, undo_edit_batch
from annotations.corpus.gold_snapshots import create_gold_snapshot
from annotations.corpus.models import GoldVersion, NoteLayer, Seeding
from annotations.corpus.projects import ensure_layer
from annotations.corpus.training_data import get_gold_revision_name, load_training_documents
from nlp_engine.editing.edits import AddSpan, RemoveSpan, ResizeSpan, SetAttribute, SetDone, apply_edits
from nlp_engine.schema import get_preset
from tests.support.markup import parse_markup
from tests.support.projects import get_note_id, load_stored_document, make_project

COMPLETE = ("concepts", "assertions")
ADD_SPANS = [AddSpan(0, 4, "problem"), AddSpan(9, 14, "problem", attributes={"assertion": "absent"})]
RAW_NOTE = parse_markup("Pain, no fever, and rash.", done=())


def run_migration(name):
    apps = MigrationLoader(connection).project_state().apps
    for operation in import_module(f"annotations.corpus.migrations.{name}").Migration.operations:
        operation.code(apps, None)


def apply_old_edits(project, *edits, reason="", layer="gold"):
    access = Access.for_system(project)
    result = BulkEditResult(create_batch(access, reason))
    rewrite_notes(
        access,
        result,
        ensure_layer(project, layer),
        [get_note_id(project)],
        lambda _, document: apply_edits(document, edits),
    )
    return result.batch.pk


def get_assertions(document):
    return [span.assertion for span in document.spans]


def create_project(document=RAW_NOTE, **layers):
    return make_project([document], schema=get_preset("i2b2-2010"), **layers)


def test_a_completed_note_gets_defaults_and_its_whole_history_can_still_be_undone(db):
    project = create_project(system=[parse_markup("[Pain|problem|absent], no fever, and rash.")])
    steps = [ADD_SPANS, [SetDone()], [AddSpan(20, 24, "problem")], [ResizeSpan(id="T1", start=0, end=3)]]
    steps += [[ResizeSpan(id="T1", start=0, end=4)], [RemoveSpan(id="T3")]]
    batch_ids = [apply_old_edits(project, *edits) for edits in steps]
    run_migration("0005_default_assertions")
    assert get_assertions(load_stored_document(project)) == ["present", "absent"]
    assert NoteLayer.objects.get(layer__name="gold").version == len(steps)  # unsent edits still apply
    assert NoteLayer.objects.get(layer__name="system").disagreement == 2
    states = []
    for batch_id in reversed(batch_ids):
        undo_edit_batch(Access.for_system(project), batch_id)
        states.append(get_assertions(load_stored_document(project)))
    assert states == [*[["present", "absent", "present"]] * 3, ["present", "absent"], [None, "absent"], []]


@pytest.mark.parametrize("history", ["edited", "reopened and undone", "spans only"])
def test_an_imported_unknown_stays_unknown(db, history):
    if history == "spans only":
        project = create_project(parse_markup("[Pain], no [fever], and rash."))
        apply_old_edits(project, SetDone())
    else:
        project = create_project(parse_markup("[Pain], no [fever|problem|absent], and rash.", done=COMPLETE))
        apply_old_edits(project, SetAttribute(id="T2", name="assertion", value="possible"))
    if history == "reopened and undone":
        undo_edit_batch(Access.for_system(project), apply_old_edits(project, SetDone(done=False)))
    run_migration("0005_default_assertions")
    assert ("assertions" in load_stored_document(project).done, load_stored_document(project).spans[0].assertion) == (
        True,
        None,
    )


def test_a_span_that_a_bulk_fix_added_later_stays_unknown(db):
    project = create_project()
    apply_old_edits(project, *ADD_SPANS, SetDone())
    apply_old_edits(project, AddSpan(20, 24, "problem"), reason="Bulk fix")
    run_migration("0005_default_assertions")
    assert get_assertions(load_stored_document(project)) == ["present", "absent", None]


def test_only_versions_made_after_completion_get_defaults(db):
    project = create_project()
    apply_old_edits(project, *ADD_SPANS, SetDone(tasks=("concepts",)))
    create_gold_snapshot(project, "before")
    apply_old_edits(project, SetDone())
    create_gold_snapshot(project, "after")
    GoldVersion.objects.update(published=True, facts={"assertions": {"absent": 1}})
    run_migration("0005_default_assertions")
    for name, expected in (("before", [None, "absent"]), ("after", ["present", "absent"])):
        [document] = load_training_documents(project, version=name).values()
        assert get_assertions(document) == expected
    assert GoldVersion.objects.get(name="after").facts == {"assertions": {"absent": 1, "present": 1}}
    assert get_gold_revision_name(project) == "after"


def test_assistance_and_task_masks_are_derived_from_stored_data(db):
    project = create_project()
    apply_old_edits(project, ADD_SPANS[0], reason="Copied predicted to ann", layer="ann")
    Seeding.objects.create(note_id=get_note_id(project), layer="predicted")
    apply_old_edits(project, ADD_SPANS[0], SetDone(tasks=("concepts", "labels")), reason="Took extra from llm, system")
    NoteLayer.objects.update(done_mask=0)
    run_migration("0004_backfill_assistance_and_tasks")
    records = sorted(get_assistance(project).values_list("layer", "target"))
    assert records == [("llm", "gold"), ("predicted", "ann"), ("system", "gold")]
    assert NoteLayer.objects.get(layer__name="gold").done_mask == 0b1001
