"""Stores, validates and removes a project's files of word and concept vectors."""

import uuid

from django.core.files.uploadedfile import UploadedFile

from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Project
from annotations.corpus.sampling import sample_trainable_notes
from annotations.labels.models import VectorFile, get_vector_path
from annotations.labels.settings import load_label_settings
from annotations.labels.signals import vector_file_released
from clinreview.jobs.models import Job
from clinreview.web.files import save_upload
from lexicon.snapshots import get_project_snapshot
from nlp_engine.errors import UserError
from nlp_engine.labels.cnn.learner import select_concepts
from nlp_engine.labels.preprocessing import get_preprocessor
from nlp_engine.ml.word2vec import iterate_vector_entries
from nlp_engine.progress import Progress

MAX_FILE_BYTES = 8 * 2**30
MAX_VECTOR_COUNT = 20_000_000
MAX_COVERAGE_CHARACTERS = 1_000_000


def save_vector_upload(project: Project, upload: UploadedFile) -> str:
    """Save `upload` in the directory of `project`, and return its key."""
    key = uuid.uuid4().hex
    save_upload(upload, get_vector_path(project, key))
    return key


def delete_failed_upload(job: Job) -> None:
    """Delete the upload that `job` failed to load."""
    if job.project and not VectorFile.objects.filter(key=job.parameters["key"]).exists():
        get_vector_path(job.project, job.parameters["key"]).unlink(missing_ok=True)


def activate_vector_file(project: Project, kind: str, key: str, name: str, progress: Progress) -> VectorFile:
    """Validate the whole upload `key`, and only then replace the current file of `kind`. Errors call it `name`."""
    path = get_vector_path(project, key)
    if not path.exists():
        raise UserError(f"{name} was not kept. Upload it again.")
    count = width = 0
    concepts = _collect_concepts(project) if kind == "concepts" else set()
    uncovered_concepts = concepts.copy()
    for count, (vector_key, vector) in enumerate(iterate_vector_entries(path, name), 1):
        width = len(vector)
        uncovered_concepts.discard(vector_key.lower())
        if count > MAX_VECTOR_COUNT:
            raise UserError(f"{name} has more than {MAX_VECTOR_COUNT:,} vectors.")
        if count % 2000 == 0:
            progress(count / (count + 200_000), f"{count:,} vectors read")
    with project_transaction(project.pk):
        remove_vector_file(project, kind, except_key=key)
        fields = {"kind": kind, "key": key, "name": name, "count": count, "width": width}
        coverage = {"concepts": len(concepts), "covered": len(concepts) - len(uncovered_concepts)} if concepts else None
        return VectorFile.objects.get_or_create(project=project, defaults={"coverage": coverage}, **fields)[0]


def _collect_concepts(project: Project) -> set[str]:
    """Return the lower-cased concepts that the CNN would read in a sample of the notes of `project`."""
    documents = sample_trainable_notes(Access.for_system(project), MAX_COVERAGE_CHARACTERS).documents.values()
    notes = get_preprocessor(get_project_snapshot(project)).preprocess_texts([document.text for document in documents])
    settings = load_label_settings(project)
    return {concept.lower() for note in notes for concept in select_concepts(note, settings)}


def remove_vector_file(project: Project, kind: str, except_key: str = "") -> None:
    """Remove the vector file of `kind` from `project`, unless its key is `except_key`."""
    with project_transaction(project.pk):
        for file in VectorFile.objects.filter(project=project, kind=kind):
            if file.key.hex != except_key:
                file.delete()
                vector_file_released.send(None, project=project, key=file.key.hex)
