import pytest
from django.core.management import CommandError, call_command

from clinreview.jobs.execution import execute_job
from clinreview.jobs.models import Job, Queue
from nlp_engine.validation import steps
from tests.support.encoders import write_tiny_encoder
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, make_project

NOTES = [parse_markup(f"{name} has [a cough].", name) for name in ("Ann", "Bob", "Cyd")]


@pytest.fixture
def encoder(db, tmp_path):
    return write_tiny_encoder(tmp_path / "tiny", [note.text for note in NOTES])


@pytest.fixture
def encoded_note_names(monkeypatch):
    """For each list that validation builds, the names of the notes that have spans from the encoder."""
    names, combine = [], steps.combine

    def record_and_combine(study, *arguments):
        names.append(sorted(name for name, spans in study.encoder_spans.items() if spans))
        return combine(study, *arguments)

    monkeypatch.setattr(steps, "combine", record_and_combine)
    return names


def test_the_api_runs_only_an_allowed_encoder_and_on_its_own_queue(encoder, encoded_note_names, create_inbox, settings):
    inbox, settings.ENCODERS = create_inbox(make_project(NOTES)), [encoder]
    assert "CLINREVIEW_ENCODERS" in inbox.post("validate/", encoder="other").json()["detail"]
    assert inbox.get("validate/")["expected_time"].startswith("Expected time: about 1 minute")
    job_id = inbox.post("validate/", encoder=encoder, quick=True).json()["id"]
    while job := Job.objects.filter(status="queued", queue=Queue.DEFAULT).first():
        execute_job(job.pk)
    assert (encoded_note_names, Job.objects.filter(status="queued", queue=Queue.ENCODER).count()) == ([[]], 3)
    finish_jobs()
    assert Job.objects.get(pk=job_id).status == "done"
    assert encoded_note_names == [[], ["Ann", "Bob", "Cyd"]]


def test_the_command_states_the_time_first_and_needs_spans(encoder, encoded_note_names, capsys):
    make_project([parse_markup("Is well.")], name="well")
    with pytest.raises(CommandError, match="An encoder checks only spans"):
        call_command("validate", project="well", encoder=encoder)
    assert "Expected time" in capsys.readouterr().err
    make_project([note.strip_annotations() for note in NOTES[:2]], llm=NOTES[:2])
    call_command("validate", project="ward", layer="llm", encoder=encoder, quick=True)
    assert encoded_note_names == [["Ann", "Bob"]]
