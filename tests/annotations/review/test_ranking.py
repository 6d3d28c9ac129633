"""Tests paging, grouping, stopping advice and background retraining."""

from datetime import timedelta

import pytest
from django.db.models import F
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.review import retraining
from annotations.review.jobs import validate_layer
from annotations.review.listings import get_likely_findings
from annotations.review.studies import build_project_study
from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Status
from tests.support.findings import FINDINGS, build_missing_finding, fill_inbox
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, make_project


def test_pages_cover_a_long_reranked_list_once_and_in_order(create_inbox):
    words = [f"w{index:04}" for index in range(1500)]
    note = parse_markup(" ".join(words) + " [end|treatment] [end|problem]")
    labels = ["problem"] * 1000 + ["treatment"] * 500
    findings = [
        build_missing_finding(note, word, labels[index], 0.6 - index / 10_000) for index, word in enumerate(words)
    ]
    inbox = create_inbox(fill_inbox(make_project([note]), findings))
    inbox.decide("dismissed", *inbox.list_findings(limit=30))
    pages = [inbox.get("findings/", offset=offset, limit=490, context=0) for offset in (0, 490, 980)]
    results = [finding for page in pages for finding in page["results"]]
    assert [(page["count"], page["more"]) for page in pages] == [(1470, True), (1470, True), (1470, False)]
    assert [finding["phrase"] for finding in results] == words[1000:] + words[30:1000]


def test_a_pattern_counts_as_one_row(inbox):
    assert inbox.list_note_names(per_pattern=1) == ["day-1", "linked"]
    assert inbox.list_note_names(per_pattern=2, limit=1) == ["day-1", "day-2"]
    page = inbox.get("findings/", per_pattern=2, offset=1)
    assert ([finding["note"] for finding in page["results"]], page["count"], page["more"]) == (["linked"], 2, False)


def test_cosmetic_fixes_are_listed_and_counted_apart(inbox):
    fill_inbox(inbox.project, [*FINDINGS[:3], replace(FINDINGS[3], cosmetic=True)])
    assert inbox.list_note_names(cosmetic="true") == ["linked"]
    assert inbox.list_note_names(cosmetic="false") == ["day-1", "day-2", "day-3"]
    summary = inbox.get("findings/summary/", cosmetic="false")
    assert [summary[field] for field in ("open", "substantive", "cosmetic", "kinds")] == [3, 3, 1, {"missing": 3}]


def test_the_advice_and_other_pages_stop_at_unlikely_findings(inbox):
    fill_inbox(inbox.project, [*FINDINGS[:2], replace(FINDINGS[3], score=0.04)])
    expected = {"min_score": 0.1, "likely_count": 2, "likely_errors": 1.6, "remaining_errors": 0.04}
    assert inbox.get("findings/summary/")["advice"] == pytest.approx(expected)
    assert inbox.list_note_names(min_score=0.1) == ["day-1", "day-2"]
    assert get_likely_findings(Access.for_system(inbox.project)).count() == 2
    assert inbox.get("findings/summary/", cosmetic="true")["likely"] == 2


def test_an_inbox_whose_findings_are_all_decided_has_empty_pages(inbox):
    inbox.decide("dismissed", *inbox.list_findings())
    for path in ("findings/", "patterns/"):
        assert inbox.get(path, per_pattern=1) == {"results": [], "more": False, "count": 0}


def test_enough_decisions_start_one_background_run_that_publishes_only_its_final_list(inbox, monkeypatch):
    monkeypatch.setattr(retraining, "MIN_DECISION_ITEMS", 2)
    last_run = Job.objects.create(project=inbox.project, kind=validate_layer.name, status=Status.DONE)
    Job.objects.filter(pk=last_run.pk).update(finished=F("created"))
    first_listing = inbox.get("findings/summary/")["run"]["id"]
    inbox.decide("accepted", inbox.get_finding("day-1"))
    assert inbox.get("findings/summary/")["retraining"] is None
    inbox.decide("dismissed", inbox.get_finding("linked"))
    inbox.decide("accepted", inbox.get_finding("day-2"))
    [job] = Job.objects.filter(status=Status.QUEUED)
    reviewed = build_project_study(Access.for_system(inbox.project)).reviewed
    assert [(entry.note, entry.accepted) for entry in reviewed] == [("day-1", True), ("day-2", True)]

    execute_job(job.pk)
    execute_job(job.parts.order_by("pk").first().pk)
    summary = inbox.get("findings/summary/")
    assert (summary["retraining"]["id"], summary["job"], summary["run"]["id"]) == (job.pk, None, first_listing)
    finish_jobs()
    summary = inbox.get("findings/summary/")
    assert summary["retraining"] is None
    assert summary["run"]["id"] > first_listing


def test_retraining_pauses_for_as_long_as_the_last_run_took(inbox, monkeypatch):
    monkeypatch.setattr(retraining, "MIN_DECISION_ITEMS", 1)
    last_run = Job.objects.create(project=inbox.project, kind=validate_layer.name, status=Status.DONE)
    for note, minutes_ago, expected_count in (("day-1", 5, 0), ("day-2", 15, 1)):
        finished = last_run.created - timedelta(minutes=minutes_ago)
        Job.objects.filter(pk=last_run.pk).update(created=finished - timedelta(minutes=10), finished=finished)
        inbox.decide("accepted", inbox.get_finding(note))
        assert Job.objects.filter(status=Status.QUEUED).count() == expected_count
