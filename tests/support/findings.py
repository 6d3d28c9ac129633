"""Fills an inbox with fixed findings, so that inbox tests do not depend on a model's output."""

from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.review.listings import LayerCheckpoint, add_findings, publish_listing
from clinreview.jobs.models import Job, Status
from nlp_engine.document import Span
from nlp_engine.validation.finding import Alternative, Occurrence, rank_findings
from nlp_engine.validation.span_fixes import build_span_finding
from tests.support.markup import parse_markup

LABELLED = parse_markup("Given [heparin|treatment] overnight.", "labelled")
MISSED = [
    parse_markup(f"Day {day} 🙂 <b>still</b> on heparin with no [bleeding|problem].", f"day-{day}") for day in (1, 2, 3)
]
LINKED = parse_markup("[Today|treatment] helped [her pain|problem].", "linked", relations=[("T1", "TrIP", "T2")])
NOTES = [LABELLED, *MISSED, LINKED]


def build_missing_finding(note, words, label, score):
    start = note.text.index(words)
    span = Span("", start, start + len(words), label)
    supporting_occurrences = (Occurrence("labelled", 6, 13, label),)
    return build_span_finding(
        note, [], [span], score, f"Labelled {label} in 1 of 3 other places.", supporting_occurrences
    )


def build_spurious_finding(note, index, score):
    return build_span_finding(note, [note.spans[index]], [], score, "Labelled nowhere else.")


def build_relabel_finding(note, index, label, score):
    return build_span_finding(
        note, [note.spans[index]], [replace(note.spans[index], label=label)], score, "Usually so."
    )


def add_alternatives(finding, *other_findings):
    return replace(
        finding, alternatives=tuple(Alternative(other.edits, other.action, other.score) for other in other_findings)
    )


FINDINGS = [
    *(
        build_missing_finding(note, "heparin", "treatment", score)
        for note, score in zip(MISSED, (0.9, 0.7, 0.5), strict=True)
    ),
    build_spurious_finding(LINKED, 0, 0.6),
]


def fill_inbox(project, findings=FINDINGS, moment=None):
    job = Job.objects.create(project=project, status=Status.DONE)
    with publish_listing(
        job, moment or LayerCheckpoint.from_layer(Access.for_system(project).get_layer("gold")), "full"
    ) as listing:
        add_findings(listing, rank_findings(findings))
    return project
