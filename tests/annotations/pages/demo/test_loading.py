import csv

from annotations.corpus.access import Access
from annotations.pages.demo.loading import load_demo, load_medication_study
from annotations.pages.demo.markup import read_demo_notes
from annotations.review.inbox import iter_open_findings
from annotations.review.jobs import check_imported, run_error_injection
from clinreview.accounts.credentials import ensure_user
from tests.support.projects import create_client, finish_jobs, make_project


def is_matching_finding(finding, error):
    if error.start is None or finding.start is None:
        return finding.task == error.task
    return finding.task == error.task and finding.start < error.end and error.start < finding.end


def test_demo_inbox_ranks_the_injected_errors_high(db):
    user, _ = ensure_user("demo")
    project = load_demo(user)
    finish_jobs()
    assert load_demo(user) == project
    access = Access.for_system(project)
    assert access.get_notes().count() >= 44
    assert access.get_layers().filter(name="predicted").exists()

    errors_by_note = {note.document.name: note.injected_errors for note in read_demo_notes()}
    error_count = sum(map(len, errors_by_note.values()))
    top_findings = [finding for _, finding in iter_open_findings(access)][:error_count]
    hits = [
        any(is_matching_finding(finding, error) for error in errors_by_note[finding.note]) for finding in top_findings
    ]
    assert error_count >= 36
    assert sum(hits[:10]) >= 7
    assert sum(hits) >= error_count / 2


def test_medication_study_has_a_coded_table_from_gold_and_predictions(db):
    user, _ = ensure_user("demo")
    project = load_medication_study(user)
    finish_jobs()
    assert load_medication_study(user) == project
    response = create_client(project).get("/api/projects/demo-medications/mentions/export/?label=drug")
    rows = list(csv.DictReader(b"".join(response.streaming_content).decode("utf-8-sig").splitlines()))
    assert all(row["code"] for row in rows)
    apixaban = [
        (row["text"], row["dose_number"], row["status"], row["layer"]) for row in rows if row["code"] == "DB06605"
    ]
    assert {("Eliquis", "5", "taking", "gold"), ("Eliquis", "", "held", "predicted")} <= set(apixaban)


def test_error_injection_detects_errors_without_changing_gold_or_inbox(db):
    project = make_project([note.document for note in read_demo_notes()][:20])
    check_imported.run_inline(project, None)
    access = Access.for_system(project)
    before = list(access.iterate_documents()), list(iter_open_findings(access))
    result = run_error_injection.run_inline(project, None)
    assert 0 < result["found_early"] <= result["found"] <= result["planted"]
    assert (list(access.iterate_documents()), list(iter_open_findings(access))) == before
