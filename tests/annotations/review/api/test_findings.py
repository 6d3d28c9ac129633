import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.models import AuditEvent
from annotations.corpus.signals import deleting_notes, notes_imported
from annotations.review.jobs import count_phrases
from annotations.review.listings import LayerCheckpoint, add_findings, publish_listing
from annotations.review.models import DecidedPlace, Listing, Phrase, StoredFinding
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Status
from nlp_engine.document import Document
from tests.support.findings import FINDINGS, LINKED, NOTES, build_missing_finding, fill_inbox
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, load_stored_document, make_project

TRUNCATED_SPAN_NOTE = parse_markup("Takes [warfari|treatment]n daily.", "clipped")


def test_finding_has_context_preview_pattern_and_supporting_occurrences(inbox):
    finding = inbox.list_findings(context=5)[0]
    context, (proposed,) = finding["context"], finding["after"]["spans"]
    assert context["text"][proposed["start"] - context["offset"] : proposed["end"] - context["offset"]] == "heparin"
    assert context["offset"] > 0
    assert (finding["before"]["spans"], finding["alike"]) == ([], 3)
    (occurrence,) = inbox.get(f"findings/{finding['id']}/places/")["results"]
    assert (occurrence["note"], occurrence["context"]["spans"][0]["label"]) == ("labelled", "treatment")
    assert AuditEvent.objects.filter(action="viewed", note="day-1", detail="inbox").exists()


def test_filters_restrict_the_list_and_the_other_filters_counts(inbox):
    assert inbox.list_note_names(kind="spurious") == ["linked"]
    assert inbox.list_note_names(label="problem") == []
    assert inbox.list_note_names(offset=1, limit=2) == ["day-2", "linked"]
    summary = inbox.get("findings/summary/", kind="missing")
    assert (summary["open"], summary["kinds"], summary["labels"]) == (
        3,
        {"missing": 3, "spurious": 1},
        {"treatment": 3},
    )


def test_query_count_is_independent_of_page_size(create_inbox):
    notes = [parse_markup(f"{n}: on heparin, [well|treatment]", f"n{n}") for n in range(30)]
    inbox = create_inbox(
        fill_inbox(make_project(notes), [build_missing_finding(note, "heparin", "treatment", 0.5) for note in notes])
    )
    inbox.list_findings()
    counts = []
    for limit in (30, 2):
        with CaptureQueriesContext(connection) as queries:
            assert len(inbox.list_findings(limit=limit)) == limit
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_run_is_hidden_until_complete_and_old_runs_are_deleted(inbox):
    job = Job.objects.create(project=inbox.project, status=Status.RUNNING)
    with publish_listing(
        job, LayerCheckpoint.from_layer(Access.for_system(inbox.project).get_layer("gold")), "quick"
    ) as listing:
        add_findings(listing, FINDINGS[3:])
        assert len(inbox.list_findings()) == 4
    assert inbox.list_note_names() == ["linked"]
    fill_inbox(inbox.project)
    assert Listing.objects.count() == 2


def test_workers_publish_a_first_list_before_the_folds_and_the_last_step_refines_it(create_inbox):
    inbox = create_inbox(make_project([*NOTES, TRUNCATED_SPAN_NOTE]))
    job = Job.objects.get(pk=inbox.post("validate/").json()["id"])
    execute_job(job.pk)
    first, *folds = job.parts.order_by("pk")
    execute_job(first.pk)
    assert len(folds) > 1
    assert inbox.get("findings/summary/")["run"]["stage"] == "quick"
    assert "clipped" in inbox.list_note_names()
    finish_jobs()
    summary = inbox.get("findings/summary/")
    assert (summary["run"]["stage"], summary["job"]) == ("full", None)
    assert "clipped" in inbox.list_note_names()


def test_summary_never_reports_a_finished_job_without_its_list(create_inbox, monkeypatch):
    inbox = create_inbox(make_project([*NOTES, TRUNCATED_SPAN_NOTE]))
    inbox.post("validate/", quick=True)
    refresh_job = Job.refresh_from_db

    def finish_before_refresh(job, **options):
        monkeypatch.undo()
        finish_jobs()
        refresh_job(job, **options)

    monkeypatch.setattr(Job, "refresh_from_db", finish_before_refresh)
    summary = inbox.get("findings/summary/")
    assert summary["job"]["status"] == "done"
    assert summary["run"]["stage"] == "quick"


def test_an_import_adds_the_checks_that_need_no_model_and_keeps_earlier_findings(create_inbox):
    inbox = create_inbox(fill_inbox(make_project([*NOTES, TRUNCATED_SPAN_NOTE])))
    for _ in range(2):
        notes_imported.send(None, project=inbox.project, user=None, layers=["gold"], in_command=True)
    assert sorted(inbox.list_note_names()) == ["clipped", "day-1", "day-2", "day-3", "linked"]


def test_commands_validate_and_list_findings_by_descending_score(db, capsys):
    project = make_project([*NOTES, TRUNCATED_SPAN_NOTE])
    call_command("validate", project="ward", quick=True)
    assert "open finding" in capsys.readouterr().out
    fill_inbox(project)
    call_command("findings", project="ward", format="jsonl")
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [line["note"] for line in lines] == ["day-1", "day-2", "linked", "day-3"]
    assert {"start", "end", "task", "kind", "score", "reason", "edits"} <= lines[0].keys()


def test_validating_without_gold_raises_a_clear_error(db):
    make_project([Document(name="raw", text="Has a cough.")])
    with pytest.raises(CommandError, match="no gold to check"):
        call_command("validate", project="ward")


def test_with_no_gold_two_layers_are_compared_and_one_is_corrected(create_inbox):
    reference, candidate = parse_markup("Has a [cough] and fever."), parse_markup("Has [a cough] and [fever].")
    inbox = create_inbox(make_project([reference.strip_annotations()], ctakes=[reference], llm=[candidate]))
    assert inbox.post("comparisons/", layer="llm", against="llm").status_code == 400
    inbox.post("comparisons/", layer="ctakes", against="llm")
    finish_jobs()
    findings = inbox.list_findings(layer="ctakes", against="llm")
    assert sorted(finding["kind"] for finding in findings) == ["boundary", "missing"]
    inbox.decide("accepted", *findings)
    assert {span.key for span in load_stored_document(inbox.project, layer="ctakes").spans} == {
        span.key for span in candidate.spans
    }
    assert load_stored_document(inbox.project).is_blank
    assert inbox.list_findings() == []


def test_deleting_a_note_removes_everything_that_quotes_it(inbox):
    inbox.decide("dismissed", inbox.get_finding("linked"))
    count_phrases.run_inline(inbox.project, None)
    job = Job.objects.get(pk=inbox.post("validate/").json()["id"])
    execute_job(job.pk)
    assert (job.directory / "study").exists()

    notes = Access.for_system(inbox.project).get_notes().filter(name="linked")
    deleting_notes.send(None, project=inbox.project, user=None, notes=notes)
    notes.delete()
    assert not any(b"Today" in bytes(row.content) for row in StoredFinding.objects.all())
    assert not (DecidedPlace.objects.exists() or Phrase.objects.exists() or job.directory.exists())
    assert inbox.get("decisions/")["results"][0]["size"] == 0


def test_duplicate_merge_is_previewed_as_two_spans_becoming_one_without_losses(create_inbox):
    duplicated = replace(
        LINKED,
        spans=(*LINKED.spans, replace(LINKED.spans[0], id="T3")),
        relations=(*LINKED.relations, replace(LINKED.relations[0], id="R2", head="T3")),
    )
    inbox = create_inbox(make_project([duplicated]))
    notes_imported.send(None, project=inbox.project, user=None, layers=["gold"], in_command=True)
    (finding,) = inbox.list_findings()
    assert (len(finding["before"]["spans"]), len(finding["after"]["spans"]), finding["takes"]) == (2, 1, [])
