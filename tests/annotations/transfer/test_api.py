import io
import json
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotations.corpus.access import Access
from annotations.corpus.editing import edit_note
from annotations.corpus.models import AuditEvent, Note, NoteSet
from annotations.corpus.signals import deleting_notes
from annotations.team.models import Assignment
from annotations.transfer import uploads
from annotations.transfer.exporting import export_layer
from annotations.transfer.models import Export, Import
from annotations.transfer.schema_extension import UNKNOWN_LABELS_REMARK
from nlp_engine.editing.edits import SetDone
from tests.support.markup import parse_markup
from tests.support.projects import add_member, create_client, finish_jobs, load_stored_document, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/"
PAIR = {"c/n.txt": "Has gout.", "c/n.ann": "T1\tDisease 4 8\tgout\nT2\tDisease 0 2\tHas\n"}


def upload_files(client, files, path="imports/"):
    uploaded_files = [SimpleUploadedFile("file", content.encode()) for content in files.values()]
    return client.post(API + path, {"files": uploaded_files, "paths": list(files)}, format="multipart")


def list_transfer_files(project):
    return [path for path in (project.directory / "transfers").rglob("*") if path.is_file()]


def test_an_upload_is_previewed_mapped_imported_deleted_and_undone():
    client = create_client(project := make_project())
    url = f"{API}imports/{upload_files(client, PAIR).json()['id']}/"
    preview = client.post(f"{url}preview/", {}).json()
    assert (preview["format"], preview["span_labels"], preview["samples"][0]["text"]) == (
        "brat",
        {"Disease": 1},
        "Has gout.",
    )
    assert client.post(f"{url}start/", {"options": {"span_labels": {"Disease": "problem"}}}).status_code == 202
    assert (Note.objects.count(), client.post(f"{url}start/", {}).status_code) == (0, 409)
    finish_jobs()
    assert (load_stored_document(project, "n").spans[0].label, list_transfer_files(project)) == ("problem", [])
    assert "n.ann line 2" in client.get(url).json()["report"]["losses"][0]["places"][0]
    assert "Has" not in client.get(f"{API}jobs/").content.decode()
    assert client.post(f"{url}undo/").status_code == 202
    finish_jobs()
    project.refresh_from_db()
    assert (Note.objects.count(), project.schema.spans, client.get(url).json()["status"]) == (0, (), "undone")


def test_a_table_with_unknown_columns_can_be_mapped():
    client = create_client(make_project())
    uploaded = upload_files(client, {"n.csv": "key,story,grade\n1,Has gout.,mild"})
    url = f"{API}imports/{uploaded.json()['id']}/preview/"
    preview = client.post(url, {}).json()
    assert (preview["header"], preview["samples"]) == (["key", "story", "grade"], [])
    columns = {"name": "key", "text": "story", "labels": ["grade"]}
    assert client.post(url, {"options": {"columns": columns}}).json()["samples"][0]["labels"] == {"grade": "mild"}


def test_a_cancelled_import_can_be_retried():
    client = create_client(make_project())
    job = client.post(f"{API}imports/{upload_files(client, PAIR).json()['id']}/start/", {}).json()["id"]
    client.post(f"/api/jobs/{job}/cancel/")
    client.post(f"/api/jobs/{job}/retry/")
    finish_jobs()
    assert Note.objects.count() == 1


def test_upload_stays_in_its_directory_and_within_its_limits(monkeypatch):
    client = create_client(project := make_project())
    upload_files(client, {"../../../a.txt": "x", "/tmp/b.txt": "x", "..\\c.txt": "x"})
    assert all(Import.objects.get().directory in path.parents for path in list_transfer_files(project))
    assert upload_files(client, {f"{index}.txt": "x" for index in range(101)}).status_code == 400
    assert upload_files(client, {}).status_code == 400
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 1000)
    assert "at most" in upload_files(client, {"a.txt": "x" * 1001}).json()["detail"]
    assert Import.objects.count() == 1


@pytest.mark.parametrize(
    "body",
    [
        {"format": "word"},
        {"options": {"layer": "a/b"}},
        {"options": {"encoding": "zip"}},
        {"options": {"span_labels": {"a": " "}}},
    ],
)
def test_invalid_options_are_refused_with_a_message(body):
    client = create_client(make_project())
    assert client.post(f"{API}imports/{upload_files(client, PAIR).json()['id']}/preview/", body).status_code == 400


@pytest.mark.parametrize(
    ("role", "import_status", "export_status"),
    [("reviewer", 403, 202), ("annotator", 403, 403), ("outsider", 404, 404)],
)
def test_managers_import_and_those_who_may_read_all_export(role, import_status, export_status):
    client = create_client(make_project(), role)
    assert (upload_files(client, PAIR).status_code, client.post(f"{API}exports/", {}).status_code) == (
        import_status,
        export_status,
    )


def test_an_export_is_a_job_whose_file_only_its_owner_or_a_manager_gets():
    project = make_project([parse_markup("Has [gout].")])
    owner = create_client(project, "reviewer")
    owner.post(f"{API}exports/", {"format": "brat"})
    url = f"{API}exports/{Export.objects.get().pk}/"
    assert owner.get(f"{url}file/").status_code == 404
    finish_jobs()
    content = b"".join(owner.get(f"{url}file/").streaming_content)
    assert zipfile.ZipFile(io.BytesIO(content)).read("note.ann") == b"T1\tproblem 4 8\tgout\n"
    assert create_client(project, "viewer").get(f"{url}file/").status_code == 404
    assert (create_client(project).delete(url).status_code, list_transfer_files(project)) == (204, [])


@pytest.mark.parametrize("cause", ["deleted notes", "age"])
def test_uploads_and_exports_are_deleted_with_notes_or_by_age(cause):
    client = create_client(project := make_project())
    client.post(f"{API}imports/{upload_files(client, PAIR).json()['id']}/start/", {})
    client.post(f"{API}exports/", {})
    finish_jobs()
    upload_files(client, PAIR)
    assert len(list_transfer_files(project)) == 3
    if cause == "age":
        for model in (Import, Export):
            model.objects.update(created=timezone.now() - timedelta(days=8))
        client.get(f"{API}exports/")
    else:
        deleting_notes.send(None, project=project, user=None, notes=Note.objects.all())
        assert "Has" not in str(Import.objects.get().report)
    assert list_transfer_files(project) == []


def import_records(client, records, **options):
    """Import `records` as JSON Lines, and return the URL of the import."""
    content = "\n".join(map(json.dumps, records))
    url = f"{API}imports/{upload_files(client, {'notes.jsonl': content}).json()['id']}/"
    assert client.post(f"{url}start/", {"options": options}).status_code == 202
    finish_jobs()
    return url


MODEL_OUTPUT = {
    "name": "note",
    "text": "Has gout.",
    "spans": [{"start": 4, "end": 8, "label": "symptom"}],
    "labels": {"Gout": "maybe", "Other": "Y"},
}


def test_the_imported_layer_of_a_model_changes_the_schema_only_when_asked():
    client = create_client(project := make_project([parse_markup("Has [gout].", labels={"Gout": "Y"})]))
    schema = client.get(API + "schema/").json()
    url = import_records(client, [MODEL_OUTPUT], layer="llm")
    assert client.get(API + "schema/").json() == schema
    assert load_stored_document(project, layer="llm").spans[0].label == "symptom"
    remarks = {group["kind"]: group["places"] for group in client.get(url).json()["report"]["remarks"]}
    assert remarks[UNKNOWN_LABELS_REMARK] == ["symptom", "Other", "Gout = maybe"]
    import_records(client, [MODEL_OUTPUT], layer="other", extend_schema=True)
    project.refresh_from_db()
    assert project.schema.span_labels == ["problem", "symptom"]


@pytest.mark.parametrize("layer", ["gold", "annotator"])
def test_the_imported_work_of_people_extends_the_schema(layer):
    project = make_project([parse_markup("Has [rash].", "first")])
    add_member(project, "annotator")
    import_records(create_client(project), [MODEL_OUTPUT], layer=layer)
    project.refresh_from_db()
    assert project.schema.span_labels == ["problem", "symptom"]


@pytest.mark.parametrize(
    ("format_name", "expected"), [("notes-csv", "maybe"), ("jsonl", "symptom"), ("bioc-xml", "symptom")]
)
def test_a_layer_is_exported_with_the_labels_that_the_schema_lacks(tmp_path, format_name, expected):
    project = make_project([parse_markup("Has [gout].")])
    import_records(create_client(project), [MODEL_OUTPUT], layer="llm")
    export_layer(Access.for_system(project), tmp_path / "export", format_name, "llm")
    assert expected in (tmp_path / "export").read_text()


def test_undo_requires_confirmation_of_its_consequences():
    client = create_client(project := make_project())
    url = import_records(client, [{"name": name, "text": f"Note {name} has gout."} for name in "abc"])
    note_ids = list(Note.objects.order_by("name").values_list("pk", flat=True))
    NoteSet.objects.create(project=project, name="test", locked=True).notes.set(note_ids[1:])
    annotator = add_member(project, "annotator")
    for note_id in note_ids:
        Assignment.objects.create(project=project, note_id=note_id, user=annotator.user, place=note_id)
    edit_note(annotator, note_ids[2], "annotator", [SetDone(tasks=("concepts",))])
    client.post(API + "exports/", {})
    finish_jobs()

    consequences = [
        "1 export will be deleted from the server.",
        "2 assignments will be removed.",
        "The locked test split “test” will lose 1 of its 2 notes.",
    ]
    preview = client.get(f"{url}undo/").json()
    assert (preview["notes"], sorted(preview["consequences"])) == (2, consequences)
    refusal = client.post(f"{url}undo/")
    assert (refusal.status_code, consequences[2] in refusal.json()["detail"]) == (409, True)
    assert client.post(f"{url}undo/", {"confirm": True}).status_code == 202
    finish_jobs()
    assert (Note.objects.get().name, Assignment.objects.count(), Export.objects.count()) == ("c", 1, 0)
    assert sorted(AuditEvent.objects.filter(action="deleted").values_list("note", flat=True)) == ["a", "b"]


def test_an_undo_that_deletes_no_note_keeps_the_exports():
    client = create_client(make_project())
    url = import_records(client, [MODEL_OUTPUT])
    for path, body in [("versions/", {"name": "v1"}), ("exports/", {})]:
        client.post(API + path, body)
        finish_jobs()
    assert client.post(f"{url}undo/").status_code == 202
    finish_jobs()
    assert (Note.objects.count(), Export.objects.count()) == (1, 1)


def test_an_import_can_be_undone_after_its_label_is_renamed():
    client = create_client(make_project())
    url = import_records(client, [MODEL_OUTPUT])
    for path, body in [
        (API + "schema/rename/", {"kind": "spans", "name": "symptom", "to": "sign"}),
        (f"{url}undo/", {}),
    ]:
        assert client.post(path, body).status_code == 202
        finish_jobs()
    assert Note.objects.count() == 0


def test_preview_shows_conflicts_under_the_chosen_mappings():
    client = create_client(make_project([parse_markup("Has [gout].", "n")]))
    url = f"{API}imports/{upload_files(client, {'n.ann': 'T1\tDisease 4 8\tgout'}).json()['id']}/preview/"
    (conflicts,) = client.post(url, {}).json()["report"]["losses"]
    assert (conflicts["kind"], conflicts["count"]) == ("Conflicts", 1)
    assert client.post(url, {"options": {"span_labels": {"Disease": "problem"}}}).json()["report"]["losses"] == []


def test_merged_label_can_be_undone_after_it_is_renamed():
    client = create_client(project := make_project([note := parse_markup("Has [gout].")]))
    url = import_records(client, [{"name": "note", "labels": {"Gout": "Y"}}])
    assert client.post(API + "schema/rename/", {"kind": "labels", "name": "Gout", "to": "Podagra"}).status_code == 202
    finish_jobs()
    assert load_stored_document(project).labels == {"Podagra": "Y"}
    client.post(f"{url}undo/", {})
    finish_jobs()
    restored = load_stored_document(project)
    assert (restored.spans, restored.labels, restored.done) == (note.spans, {}, note.done)
