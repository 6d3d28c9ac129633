"""Describes the outcome of a run, for its page and for the `predict` command."""

from collections import Counter

from annotations.corpus.models import Note, NoteLayer
from annotations.llm.models import Run
from annotations.llm.schemas import FailedNote, RunEntry
from nlp_engine.llm.chat import Failure
from nlp_engine.llm.server import CONCURRENCY_VARIABLE, TIMEOUT_VARIABLE

MAX_LISTED_FAILURES = 100
OMISSION_TITLES = {
    "quotes": "Invented quotes, which are not in the note",
    "labels": "Invented labels and values, which are not in the schema",
    "relations": "Relations between spans that are missing or that their type does not allow",
}
FAILURE_ADVICE = {
    Failure.CUT_OFF: "Lower the length of a part, or raise the length of a reply, in the prompt's settings.",
    Failure.TOO_LONG: "Shorten the guidelines, or give the server a larger context.",
    Failure.TIMEOUT: f"An administrator can raise {TIMEOUT_VARIABLE}.",
    Failure.RATE_LIMITED: f"An administrator can lower {CONCURRENCY_VARIABLE}.",
}


def serialize_run(run: Run) -> RunEntry:
    listed_causes = dict(run.failures[:MAX_LISTED_FAILURES])
    names = Note.objects.filter(pk__in=listed_causes).order_by("pk").values_list("pk", "name")
    return RunEntry(
        layer=run.layer.name,
        host=run.host,
        model=run.model,
        prompt=run.prompt_number,
        note_set=run.note_set,
        created=run.created,
        notes=NoteLayer.objects.filter(layer=run.layer).count(),
        failed=len(run.failures),
        failures=[FailedNote(note_id, name, listed_causes[note_id]) for note_id, name in names],
        omissions=run.omissions,
        examples=len(run.example_ids),
        remarks=_build_remarks(run),
    )


def describe_run(entry: RunEntry) -> list[str]:
    """Return the lines that a command prints for `entry`."""
    summary = f"Annotated {entry.notes:,} of {entry.notes + entry.failed:,} notes with {entry.model} at {entry.host}."
    failure_lines = [f"  {failure.name}: {failure.cause}" for failure in entry.failures]
    if entry.failed > len(failure_lines):
        failure_lines.append("  ...")
    return [summary, *entry.remarks, *(["Notes that are not done:", *failure_lines] if entry.failed else [])]


def _build_remarks(run: Run) -> list[str]:
    remarks = [
        f"{title}: {run.omissions[kind]:,} left out."
        for kind, title in OMISSION_TITLES.items()
        if kind in run.omissions
    ]
    if run.example_ids:
        remarks.append(
            f"Gold notes used as examples, and so not scored: {len(run.example_ids):,}. "
            "The notes of a locked test split are never examples."
        )
    for cause, count in Counter(cause for _, cause in run.failures).most_common():
        remarks.append(f"Not done because {cause}: {count:,}. {FAILURE_ADVICE.get(cause, '')}".strip())
    return remarks
