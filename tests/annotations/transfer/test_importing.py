"""Tests the import and export commands and their services."""

import io
from itertools import permutations

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotations.corpus.access import Access
from annotations.corpus.editing import edit_note
from annotations.corpus.models import AuditEvent, Batch, LabelCount, Layer, Note, NoteLayer, NoteSet, Project
from annotations.corpus.search_index import iterate_candidates
from annotations.transfer import importing, undo
from annotations.transfer.exporting import export_layer
from annotations.transfer.importing import import_path
from annotations.transfer.models import Import
from annotations.transfer.undo import undo_import
from nlp_engine import formats
from nlp_engine.editing.edits import RelabelSpan
from nlp_engine.errors import UserError
from tests.support.files import count_losses, encode_json_lines, list_quotes, write_files
from tests.support.markup import parse_markup
from tests.support.projects import add_member, get_note_id, load_stored_document, make_project

pytestmark = pytest.mark.django_db


def run_command(*arguments):
    """Run a management command, and return its exit status and output."""
    output = io.StringIO()
    try:
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    except CommandError as error:
        return error.returncode, f"{output.getvalue()}{error}"
    return 0, output.getvalue()


def write_notes_file(directory, count, label="problem", spans=1):
    span_records = [{"start": 0, "end": end, "label": label} for end in range(1, spans + 1)]
    return write_files(
        directory,
        {
            "n.jsonl": encode_json_lines(
                *({"name": f"n{index}", "text": f"Has gout {index}", "spans": span_records} for index in range(count))
            )
        },
    )


def list_note_names(project):
    return sorted(Access.for_system(project).get_notes().values_list("name", flat=True))


@pytest.mark.parametrize("format", ["jsonl", "brat", "label-studio", "bioc-xml", "xmi", "prodigy"])
def test_unfinished_note_round_trips_through_an_export(tmp_path, format):
    note = parse_markup(
        "[Warfarin|treatment] caused [bruising|problem|present].", relations=[("T1", "causes", "T2")], done=()
    )
    make_project([note])
    out = tmp_path / f"out{formats.FORMATS[format].suffix.strip('/')}"
    assert run_command("export", "--project", "ward", "--format", format, "--out", out)[0] == 0
    assert run_command("import", out, "--project", "copy")[0] == 0
    assert load_stored_document(Project.objects.get(name="copy")) == note
    status, output = run_command("import", out, "--project", "ward")
    assert (status, "Already present: 1" in output) == (0, True)


def test_items_omitted_by_a_filter_or_format_are_counted(tmp_path):
    related = parse_markup("[a] [b]", "done", relations=[("T1", "causes", "T2")])
    make_project([related, parse_markup("[c]", "open", done=())])
    _, output = run_command("export", "--project", "ward", "--format", "conll", "--out", tmp_path / "o", "--only-done")
    assert "Left out: relations: 1\n  note done" in output
    assert "Notes left out by the filter: 1" in output


def test_importing_twice_adds_nothing_and_a_changed_text_is_a_conflict(tmp_path):
    path = write_notes_file(tmp_path, 3)
    assert run_command("import", path, "--project", "ward") == (
        0,
        "Imported into ward from JSON Lines: 3 notes, 3 spans\n",
    )
    assert "Already present: 3" in run_command("import", path, "--project", "ward")[1]
    path.write_text(path.read_text().replace("gout 1", "flu"))
    status, output = run_command("import", path, "--project", "ward")
    assert (status, "Conflicts: 1\n  n.jsonl line 2, note n1" in output, "Already present: 2" in output) == (
        3,
        True,
        True,
    )
    assert (Note.objects.count(), Note.objects.get(name="n1").text) == (3, "Has gout 1")


def test_a_name_used_twice_in_one_file_is_stored_once(tmp_path):
    lines = encode_json_lines(
        {"name": "a", "text": "x"}, {"name": "a", "text": "x", "spans": []}, {"name": "a", "text": "y"}
    )
    _, report = import_path(Access.for_system(project := make_project()), write_files(tmp_path, {"n.jsonl": lines}))
    assert (load_stored_document(project, "a").text, load_stored_document(project, "a").done, count_losses(report)) == (
        "x",
        ("concepts",),
        {"Conflicts": 1},
    )


def test_annotations_fill_an_empty_layer_and_never_replace_a_filled_one(tmp_path):
    project = make_project([parse_markup("Has gout", "bare", done=()), parse_markup("[Has] gout", "filled")])
    _, report = import_path(
        Access.for_system(project),
        write_files(tmp_path, {f"{name}.ann": "T1\tx 4 8\tgout" for name in ("bare", "filled")}),
    )
    assert (
        list_quotes(load_stored_document(project, "bare")),
        list_quotes(load_stored_document(project, "filled")),
    ) == (["gout"], ["Has"])
    assert count_losses(report) == {"Conflicts": 1}


def test_a_language_models_quotes_become_a_layer(tmp_path):
    project = make_project([parse_markup("[Gout] and pain, pain.")])
    spans = [{"text": word, "label": "problem"} for word in ("gout", "pain", "fever")]
    path = write_files(tmp_path, {"llm.jsonl": encode_json_lines({"name": "note", "spans": spans})})
    status, output = run_command("import", path, "--project", "ward", "--layer", "llm")
    assert (status, list_quotes(load_stored_document(project, layer="llm"))) == (3, ["Gout"])
    assert all(part in output for part in ("1 aligned quote", "Ambiguous quotes: 1", "Unfound quotes: 1"))


def test_a_preset_schema_is_used_and_a_failed_import_creates_no_project(tmp_path):
    run_command(
        "import",
        write_notes_file(tmp_path, 1, "Drug"),
        "--project",
        "ward",
        "--schema",
        "i2b2-2010",
        "--rename",
        "Drug=treatment",
    )
    assert Project.objects.get().schema.span_labels == ["problem", "test", "treatment"]
    status, output = run_command("import", write_files(tmp_path, {"n.csv": "id,story\n1,x"}), "--project", "other")
    assert (status, '"id", "story"' in output, Project.objects.count()) == (1, True, 1)


def fail_while_storing(error):
    def report_progress(fraction, step):
        if step.startswith("Stored"):
            raise error

    return report_progress


def test_interrupted_import_is_rolled_back(tmp_path):
    project = make_project([parse_markup("Has gout 0", "n0", done=())])
    schema = project.schema
    with pytest.raises(KeyboardInterrupt):
        import_path(
            Access.for_system(project),
            write_notes_file(tmp_path, 300, "new"),
            None,
            formats.Options("llm"),
            fail_while_storing(KeyboardInterrupt),
        )
    assert (list_note_names(project), Project.objects.get().schema, Layer.objects.count()) == (["n0"], schema, 1)
    assert not any(model.objects.exists() for model in (NoteLayer, LabelCount, Batch, Import))


def test_killed_import_is_rolled_back_by_the_next_without_duplicates(tmp_path, monkeypatch):
    project, path = make_project(), write_notes_file(tmp_path, 300)
    with monkeypatch.context() as killed, pytest.raises(UserError):
        killed.setattr(importing, "roll_back_unfinished", lambda access: None)
        import_path(Access.for_system(project), path, progress=fail_while_storing(UserError))
    assert 0 < Note.objects.count() < 300
    record, report = import_path(Access.for_system(project), path)
    assert (report.counts["notes"], Note.objects.count(), list(Import.objects.all())) == (300, 300, [record])


def test_an_undo_that_was_killed_before_its_purge_purges_the_search_index_when_repeated(tmp_path, monkeypatch):
    access = Access.for_system(make_project())
    record, _ = import_path(access, write_notes_file(tmp_path / "first", 2))
    import_path(access, write_files(tmp_path / "second", {"later.txt": "Well."}))
    with monkeypatch.context() as patch:
        patch.setattr(undo, "purge_index", lambda: None)
        undo_import(access, record)
    assert len(list(iterate_candidates(access.project, [["gout"]]))) == 2
    undo_import(access, record)
    assert list(iterate_candidates(access.project, [["gout"]])) == []


def test_undo_preserves_edited_notes(tmp_path):
    access = Access.for_system(project := make_project([parse_markup("[x|test]", "earlier")]))
    record, _ = import_path(access, write_notes_file(tmp_path, 3))
    edit_note(access, get_note_id(project, "n1"), "gold", [RelabelSpan(id="T1", label="test")])
    report = undo_import(access, record)
    assert (list_note_names(project), load_stored_document(project, "n1").spans[0].label, report.counts["notes"]) == (
        ["earlier", "n1"],
        "test",
        2,
    )
    assert "note n1" in str(report)


def test_queries_grow_by_the_batch_and_not_by_the_note_or_span(tmp_path):
    def count_queries(name, count, spans):
        access = Access.for_system(make_project(name=name))
        with CaptureQueriesContext(connection) as captured_queries:
            import_path(access, write_notes_file(tmp_path, count, spans=spans))
            export_layer(access, tmp_path / "out.jsonl", "jsonl")
        return len(captured_queries)

    assert count_queries("large", 500, 8) < count_queries("small", 5, 1) + 60


def test_an_export_holds_only_what_its_user_may_see_and_is_audited(tmp_path):
    project = make_project([parse_markup("[gold]")], kim=[parse_markup("g[old]")])
    annotator = add_member(project, "annotator", "kim")
    with pytest.raises(UserError, match="no layer 'gold'"):
        export_layer(annotator, tmp_path / "o.jsonl", "jsonl")
    export_layer(annotator, tmp_path / "o.jsonl", "jsonl", "kim")
    assert list_quotes(formats.read(tmp_path / "o.jsonl").documents()[0]) == ["old"]
    assert list(AuditEvent.objects.values_list("user", "action", "note")) == [("kim", "exported", "note")]


MERGED_FILES = {
    "gout": {"gout.csv": "id,text,Gout\nn,Has gout.,Y\n"},
    "chf": {"chf.csv": "id,text,CHF\nn,Has gout.,N\n"},
    "spans": {"n.txt": "Has gout.", "n.ann": "T1\tproblem 4 8\tgout"},
}


@pytest.mark.parametrize("import_order", [("gout", "spans", "chf"), ("spans", "gout", "chf")])
@pytest.mark.parametrize("undo_order", list(permutations(MERGED_FILES)))
def test_labels_and_spans_merge_in_gold_and_are_undone_separately(tmp_path, import_order, undo_order):
    access = Access.for_system(project := make_project([parse_markup("Has gout.", "n", done=())]))
    records = {}
    for name in import_order:
        records[name], report = import_path(access, write_files(tmp_path / name, MERGED_FILES[name]))
        assert count_losses(report) == {}
    for name in undo_order:
        labels = {label: value for label, value in {"Gout": "Y", "CHF": "N"}.items() if label.lower() in records}
        note = load_stored_document(project, "n")
        assert (note.labels, list_quotes(note)) == (labels, ["gout"] * ("spans" in records))
        assert ("labels" in note.done, "concepts" in note.done) == (bool(labels), "spans" in records)
        undo_import(access, records.pop(name))
    assert load_stored_document(project, "n").is_blank


def test_undo_of_a_merge_preserves_earlier_manual_work(tmp_path):
    note = parse_markup("Has [gout].", "n")
    access = Access.for_system(project := make_project([note]))
    record, _ = import_path(access, write_files(tmp_path, MERGED_FILES["gout"]))
    _, report = import_path(access, write_files(tmp_path, {"other.csv": "id,Gout\nn,N\n"}))
    assert (load_stored_document(project, "n").labels, count_losses(report)) == ({"Gout": "Y"}, {"Conflicts": 1})
    undo_import(access, record)
    assert load_stored_document(project, "n") == note


def test_import_of_the_same_spans_as_done_completes_an_unfinished_note(tmp_path):
    access = Access.for_system(project := make_project([parse_markup("Has [gout].", "n", done=())]))
    import_path(access, write_files(tmp_path, MERGED_FILES["spans"]))
    assert load_stored_document(project, "n").done == ("concepts",)


def test_training_data_is_split_by_note_set(tmp_path):
    project = make_project([parse_markup("Has [gout].", name) for name in "ab"])
    NoteSet.objects.create(project=project, name="test", locked=True).notes.set([get_note_id(project, "b")])
    NoteSet.objects.create(project=project, name="train").notes.set(Note.objects.all())
    assert run_command("export", "--project", "ward", "--format", "huggingface", "--out", tmp_path / "out")[0] == 0
    names = {
        path.stem: [note.name for note in formats.read(path).documents()] for path in (tmp_path / "out").glob("*.jsonl")
    }
    assert names == {"train": ["a"], "test": ["b"]}


def test_repeated_import_adds_the_attribute_task_and_its_definition(tmp_path):
    access = Access.for_system(project := make_project())
    record = {"name": "n", "text": "x", "spans": [{"start": 0, "end": 1, "label": "x", "attributes": {"side": "left"}}]}
    import_path(access, write_files(tmp_path, {"old.jsonl": encode_json_lines(record | {"done": ["concepts"]})}))
    import_path(access, write_files(tmp_path, {"new.jsonl": encode_json_lines(record)}))
    assert load_stored_document(project, "n").done == ("concepts", "attributes")
    assert list(Project.objects.get().schema.get_attribute_types("x")) == ["side"]
