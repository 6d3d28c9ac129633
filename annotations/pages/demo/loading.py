"""Creates the demo's two projects from invented, model-labelled notes: a gold with errors, and a medication study."""

from django.contrib.auth.models import User
from django.db import transaction
from msgspec.structs import replace

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, PREDICTED, Membership, NoteSet, Project
from annotations.corpus.projects import create_project
from annotations.corpus.store import add_notes, write_rows
from annotations.pages.demo.markup import DOCUMENT_LABELS, read_demo_notes
from annotations.pages.demo.medications import read_medication_notes
from annotations.pages.jobs import train_and_predict
from annotations.review.jobs import validate_layer
from annotations.review.listings import get_current_listing
from annotations.training.jobs import predict_layer
from annotations.training.predictions import build_prediction_parameters
from nlp_engine.document import Document
from nlp_engine.schema import DocumentLabel, Schema, get_preset
from nlp_engine.schema_templates import get_template

PROJECT_NAME = "demo"
STUDY_NAME = "demo-medications"
# Notes without injected errors. They are excluded from training, so that the models' scores are unbiased.
TEST_SPLIT = (
    "clinic-03", "clinic-08", "emergency-05", "nursing-01", "operative-01", "progress-03",
    "radiology-01", "telephone-03",
)  # fmt: skip
GUIDELINES = """\
These notes are invented, and their gold is model-labelled, with a few dozen errors left in on purpose.

Mark the whole phrase for a problem, test or treatment. Keep articles, possessives and modifiers ("her chronic back \
pain"). Leave out words that negate or hedge ("possible sepsis"), doses and the punctuation after the phrase.

Every problem takes one assertion. A relation joins two concepts in one sentence.

CHF, Diabetes and Hypertension are Y when the note says that the patient has the disease, and otherwise N.
"""
STUDY_GUIDELINES = """\
Which anticoagulant does each patient with atrial fibrillation take, and at what dose? The mention table has the \
answer, with a code for each drug. These notes are invented, and their gold is model-labelled.
"""


def load_demo(user: User) -> Project:
    """Return the demo project of `user`, with its inbox filled and training queued. An existing one is reused."""
    project = _find_project(user, PROJECT_NAME) or _create_demo_project(user)
    if get_current_listing(Access.for_system(project)) is None:
        validate_layer.run_inline(project, user)
    if not _has_predictions(project):
        train_and_predict.enqueue(project, user)
    return project


def load_medication_study(user: User) -> Project:
    """Return the medication study of `user`. Its queued prediction annotates the notes without gold, and codes all."""
    project = _find_project(user, STUDY_NAME) or _create_medication_study(user)
    if not _has_predictions(project):
        predict_layer.enqueue(project, user, **build_prediction_parameters(project))
    return project


def _find_project(user: User, name: str) -> Project | None:
    membership = Membership.objects.filter(project__name=name, user=user).first()
    return membership.project if membership else None


def _has_predictions(project: Project) -> bool:
    return Access.for_system(project).get_layers().filter(name=PREDICTED).exists()


@transaction.atomic
def _create_demo_project(user: User) -> Project:
    labels = tuple(DocumentLabel(name, ("Y", "N")) for name in DOCUMENT_LABELS)
    schema, documents = replace(get_preset("i2b2-2010"), labels=labels), [note.document for note in read_demo_notes()]
    project = _create_filled_project(PROJECT_NAME, user, schema, GUIDELINES, documents)
    split = NoteSet.objects.create(project=project, name="test", origin="Chosen for the demo", locked=True)
    split.notes.set(Access.for_system(project).get_notes().filter(name__in=TEST_SPLIT))
    return project


@transaction.atomic
def _create_medication_study(user: User) -> Project:
    template = get_template("medications")
    guidelines = f"{STUDY_GUIDELINES}\n{template.guidelines}"
    return _create_filled_project(STUDY_NAME, user, template.schema, guidelines, list(read_medication_notes()))


def _create_filled_project(
    name: str, user: User, schema: Schema, guidelines: str, documents: list[Document]
) -> Project:
    """Create the project `name` with the notes `documents`. Those that are done are its gold."""
    project = create_project(name, user, schema)
    project.guidelines = guidelines
    project.save(update_fields=["guidelines"])
    notes = zip(add_notes(project, documents), documents, strict=True)
    write_rows(
        Access.for_system(project).get_layer(GOLD), {note_id: document for note_id, document in notes if document.done}
    )
    return project
