import base64
import json

import pytest

from tests.support.files import count_losses, read_files
from tests.support.format_samples import build_pdf


def test_bundle_gives_its_readable_notes_and_reports_the_rest(tmp_path):
    def build_entry(status="current", **attachment):
        return {
            "resource": {"resourceType": "DocumentReference", "status": status, "content": [{"attachment": attachment}]}
        }

    data = base64.b64encode("Ménière".encode("latin-1")).decode()
    entries = [
        build_entry(contentType="text/plain; charset=ISO-8859-1", data=data),
        build_entry(contentType="application/pdf", data=data),
        build_entry(url="Binary/1"),
        build_entry("entered-in-error", data="eA=="),
        {"resource": {"resourceType": "Patient"}},
    ]
    for bundle in ({"resourceType": "Bundle", "entry": entries}, {"entry": entries, "resourceType": "Bundle"}):
        corpus = read_files(tmp_path, {"b.json": json.dumps(bundle, indent=2)})
        assert ([note.text for note in corpus.documents()], count_losses(corpus.report)) == (
            ["Ménière"],
            {"Records not read": 2},
        )


def build_attachment(content, content_type="text/plain"):
    data = base64.b64encode(content if isinstance(content, bytes) else content.encode()).decode()
    return {"contentType": content_type, "data": data}


def build_document(name, *attachments, **fields):
    content = [{"attachment": attachment} for attachment in attachments or [build_attachment(name)]]
    return {"resourceType": "DocumentReference", "id": name, "content": content} | fields


def read_bundle(directory, *resources):
    entries = [{"fullUrl": f"urn:uuid:{index}", "resource": resource} for index, resource in enumerate(resources)]
    corpus = read_files(directory, {"b.json": json.dumps({"resourceType": "Bundle", "entry": entries})})
    assert count_losses(corpus.report) == {}
    return {note.name: note for note in corpus.documents()}


def test_erroneous_document_is_skipped_and_r5_context_is_read(tmp_path):
    current = build_document("a", context=[{"reference": "Encounter/7"}])
    notes = read_bundle(tmp_path, current, build_document("b", docStatus="entered-in-error"))
    assert {name: note.meta for name, note in notes.items()} == {"a": {"encounter": "Encounter/7"}}


@pytest.mark.parametrize("url", ["Binary/b", "https://example.org/fhir/Binary/b/_history/2", "urn:uuid:1", "#b"])
def test_binary_in_the_same_import_is_resolved(tmp_path, url):
    binary = {"resourceType": "Binary", "id": "b"} | build_attachment("Has gout.")
    assert read_bundle(tmp_path, build_document("a", {"url": url}, contained=[binary]), binary)["a"].text == "Has gout."


def test_every_spelling_of_a_subject_is_the_same_patient(tmp_path):
    identifier = {"system": "mrn", "value": "5"}
    references = [
        "Patient/p",
        "Patient/p/_history/3",
        "https://example.org/Patient/p",
        "urn:uuid:6",
        "Patient?identifier=mrn|5",
    ]
    subjects = [{"identifier": identifier}, *({"reference": reference} for reference in references)]
    documents = [build_document(f"n{index}", subject=subject) for index, subject in enumerate(subjects)]
    notes = read_bundle(tmp_path, *documents, {"resourceType": "Patient", "id": "p", "identifier": [identifier]})
    assert [note.meta["patient"] for note in notes.values()] == ["Patient/p"] * 6


def test_two_resource_types_with_one_id_are_two_notes(tmp_path):
    report = {"resourceType": "DiagnosticReport", "id": "1", "presentedForm": [build_attachment("Report")]}
    notes = read_bundle(tmp_path, report, build_document("1"))
    assert {name: note.text for name, note in notes.items()} == {"1": "1", "DiagnosticReport/1": "Report"}


def test_each_distinct_attachment_is_a_note(tmp_path):
    attachments = [
        build_attachment("<p>Has gout.</p>", "text/html"),
        build_attachment("Has gout."),
        build_attachment(build_pdf("Addendum"), "application/pdf"),
    ]
    notes = read_bundle(tmp_path, build_document("a", *attachments))
    assert {name: note.text for name, note in notes.items()} == {"a": "Has gout.", "a#2": "Addendum"}
