import subprocess
import sys

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.corpus.access import Access
from annotations.corpus.editing import edit_notes
from annotations.corpus.jobs import rename_label
from annotations.corpus.models import NoteSet
from annotations.labels.settings import load_label_settings
from annotations.training.jobs import predict_layer, train_models
from annotations.training.model_store import get_active_models
from lexicon.snapshots import get_project_snapshot
from nlp_engine.editing.edits import SetLabel
from nlp_engine.errors import NotEnoughData, UserError
from nlp_engine.labels.preprocessing import get_preprocessor
from nlp_engine.schema import get_preset
from nlp_engine.schema_templates import get_template
from tests.support.labelled_notes import build_labelled_corpus, build_labelled_note
from tests.support.projects import create_client, finish_jobs, load_stored_document, make_project
from tests.support.shared import ROOT

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/labels/"
VALUE_BY_SENTENCE = {"Has gout.": "Y", "Hot toe again.": "Y", "Feels well.": "N", "Gouty look.": "N"}


@pytest.fixture
def project():
    return make_project(build_labelled_corpus("Gout", VALUE_BY_SENTENCE, each=8))


def post_preview(client, *terms, topic="Gout", **options):
    return client.post(API + "triggers/preview/", {"topic": topic, "triggers": {"terms": terms}, **options})


def put_triggers(client, *terms, version=0):
    return client.put(API + "triggers/", {"topic": "Gout", "triggers": {"terms": terms}, "version": version})


def test_a_preview_shows_the_notes_that_change_and_the_score_and_saves_nothing(project):
    result = post_preview(create_client(project, "viewer"), "gout", "hot toe").json()
    assert (result["before"]["Gout"]["f1"], result["after"]["Gout"]["f1"]) == (0.5, 1)
    assert (result["show"], result["counts"]) == ("changed", {"changed": 16, "wrong": 0, "found": 16})
    row = result["results"][0]
    (start, end), offset = row["quote"]["places"][0], row["quote"]["offset"]
    assert (row["before"], row["after"], row["quote"]["text"][start - offset : end - offset]) == ("N", "Y", "Hot toe")
    assert result["terms"][1] == {"term": "hot toe", "notes": 8, "right": 8, "wrong": 0}
    assert load_label_settings(project).triggers == {}


@pytest.mark.parametrize(
    ("topic", "terms"), [("Smoking=never", ["no tobacco"]), ("Smoking=current", []), ("Smoking=former", ["smoker"])]
)
def test_the_preview_of_one_value_gives_the_labels_that_saving_gives(topic, terms):
    texts = ["He has no tobacco use.", "Former smoker.", "A smoker.", "Smokes daily, but quit once.", "Well."]
    notes = [build_labelled_note(text, f"n{index}", Smoking="never") for index, text in enumerate(texts)]
    project = make_project(notes, schema=get_template("smoking").schema)
    client = create_client(project)
    rows = post_preview(client, *terms, topic=topic, show="wrong").json()["results"]
    previewed = {note.name: "never" for note in notes} | {row["name"]: row["after"] for row in rows}
    client.put(API + "triggers/", {"topic": topic, "triggers": {"terms": terms}, "version": 0})
    train_models.run_inline(project, None, task="labels", method="rules")
    predict_layer.run_inline(project, None)
    assert {
        name: load_stored_document(project, name, "predicted").labels.get("Smoking") for name in previewed
    } == previewed
    assert previewed["n0"] == "never" and len(set(previewed.values())) > 1


def test_automatic_triggers_follow_the_gold_labels():
    project = make_project(build_labelled_corpus("Zorb", {"Hot toe.": "Y", "Feels well.": "N"}, each=20))
    client, access = create_client(project), Access.for_system(project)

    def get_terms():
        return set(client.get(API + "triggers/?topic=Zorb").json()["triggers"]["terms"])

    terms = get_terms()
    assert terms & {"hot", "toe"} and get_terms() == terms
    edit_notes(access, {note.pk: [[SetLabel("Zorb", "N")]] for note in access.get_notes()}, "Correct")
    assert not get_terms() & {"hot", "toe"}


def test_the_preview_counts_a_note_once_for_labels_that_share_a_topic():
    project = make_project([build_labelled_note("Hot toe.")], schema=get_template("obesity").schema)
    assert post_preview(create_client(project), "hot toe").json()["counts"] == {"changed": 1, "wrong": 0, "found": 1}


def test_the_settings_of_a_label_are_inferred_from_its_values(project):
    label = {"name": "Alcohol", "values": ["former", "never", "social", "unknown"]}
    assert create_client(project, "viewer").post(API + "defaults/", label).json() == {
        "is_status": False,
        "unmentioned": "unknown",
        "negated": "never",
        "precedence": ["social", "former", "never", "unknown"],
    }


def test_terms_are_suggested_from_the_notes_but_never_from_a_locked_test_set(project):
    client, draft = create_client(project), {"topic": "Gout", "triggers": {"terms": ["gout"]}}

    def get_mined_terms():
        return [term for term in client.post(API + "triggers/suggestions/", draft).json() if term["origin"] == "notes"]

    (best,) = get_mined_terms()
    assert best["term"] in "hot toe again" and (best["gained"], best["lost"]) == (8, 0)
    NoteSet.objects.create(project=project, name="test", locked=True).notes.set(
        Access.for_system(project).get_notes().filter(text__contains="toe")
    )
    assert get_mined_terms() == []
    assert post_preview(client, "hot toe").json()["terms"][0]["notes"] == 0


def test_saved_triggers_reach_prediction_survive_a_rename_and_can_be_reset(project):
    client = create_client(project, "reviewer")
    assert put_triggers(client, " hot  toe ", "", "hot toe").json()["triggers"] == {"terms": ["hot toe"]}
    assert put_triggers(client, "toe").status_code == 409
    predict_layer.run_inline(project, None)
    assert [load_stored_document(project, name, "predicted").labels["Gout"] for name in ("n0-0", "n0-1")] == ["N", "Y"]
    rename_label.run_inline(project, None, kind="labels", old="Gout", new="Podagra")
    assert load_label_settings(project).triggers["Podagra"].terms == ("hot toe",)
    assert client.delete(API + "triggers/?topic=Podagra").json()["topic"]["source"] == "automatic"


def test_textual_and_intuitive_labels_share_one_topic():
    topics = create_client(make_project(schema=get_preset("obesity"))).get(API + "topics/").json()
    assert len(topics) == 16
    assert topics[0] == {
        "name": "Asthma",
        "labels": ["Asthma.textual", "Asthma.intuitive"],
        "source": "built-in",
        "has_intuitive": True,
    }


def test_invalid_input_returns_an_error(project):
    client = create_client(project)
    assert "BMI >= 30" in put_triggers(client, "BMI > high").json()["detail"]
    assert put_triggers(client, *(f"term {number}" for number in range(2001))).status_code == 400
    assert post_preview(client, "gout", topic="Rash").status_code == 404
    assert client.patch(API + "setup/", {"method": "magic"}).status_code == 400
    assert client.post(API + "vectors/?kind=words", {}, format="multipart").status_code == 400


@pytest.mark.parametrize(
    ("role", "read_status", "write_status"), [("viewer", 200, 403), ("annotator", 403, 403), ("outsider", 404, 404)]
)
def test_only_reviewers_write_and_annotators_cannot_read_gold(project, role, read_status, write_status):
    client = create_client(project, role)
    reads = [client.get(path) for path in (API + "setup/", "/api/projects/ward/cohort/", "/projects/ward/triggers/")]
    assert {response.status_code for response in (*reads, post_preview(client, "gout"))} == {read_status}
    writes = put_triggers(client, "gout"), client.patch(API + "setup/", {}), client.post(API + "compare/")
    assert {response.status_code for response in writes} == {write_status}


def test_the_method_is_chosen_once_and_kept_until_reset_to_auto(project):
    client = create_client(project)

    def train_labels(**options):
        train_models.run_inline(project, None, task="labels", **options)
        summary = get_active_models(project).get().summary
        return summary["method"], summary["comparison"] is not None

    best_method, compared = train_labels()
    assert compared and best_method != "rules"
    assert [train_labels(), train_labels(method="rules"), train_labels()] == [
        (best_method, False),
        ("rules", False),
        (best_method, False),
    ]
    assert client.patch(API + "setup/", {"method": "wide"}).json()["forced"]
    assert train_labels() == ("wide", False)
    client.patch(API + "setup/", {"method": "auto"})
    assert train_labels() == (best_method, True)


def test_comparing_with_too_little_gold_raises():
    create_client(make_project([build_labelled_note("Has gout.", Gout="Y")])).post(API + "repeat-cnn/")
    with pytest.raises(NotEnoughData, match="nothing to compare"):
        finish_jobs()


def test_an_invalid_vector_file_does_not_replace_the_current_one(project, django_capture_on_commit_callbacks):
    client = create_client(project)

    def upload_vectors(name, content):
        client.post(API + "vectors/?kind=words", {"file": SimpleUploadedFile(name, content)}, format="multipart")
        with django_capture_on_commit_callbacks(execute=True):
            finish_jobs()

    upload_vectors("good.txt", b"gout 1 2\n")
    with pytest.raises(UserError, match=r"bad\.txt, line 2"):
        upload_vectors("bad.txt", b"gout 1 2\ntoe 1\n")
    assert client.get(API + "setup/").json()["vectors"] == {"words": {"name": "good.txt", "count": 1, "width": 2}}
    assert [str(path) for path in (project.directory / "vectors").iterdir()] == [
        load_label_settings(project).word_vectors
    ]
    with django_capture_on_commit_callbacks(execute=True):
        client.delete(API + "vectors/?kind=words")
    assert not any((project.directory / "vectors").iterdir())


def test_the_web_process_never_imports_tensorflow(tmp_path):
    script = """
import os, sys
os.environ.pop("DATABASE_URL", None)
os.environ["CLINREVIEW_HOME"] = sys.argv[1]
import clinreview.wsgi, clinreview.urls
from nlp_engine.labels import DocumentClassifier, LabelSettings
from tests.support.labelled_notes import build_labelled_corpus
notes = build_labelled_corpus("Rash", {"Red spots.": "Y", "Well.": "N"})
DocumentClassifier(LabelSettings(method="rules")).fit(notes).predict(notes)
assert "annotations.labels.trigger_preview" in sys.modules
print(sorted({"tensorflow", "keras"} & sys.modules.keys()))
"""
    process = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert process.stdout.strip() == "[]", process.stderr


def test_loading_concept_vectors_reports_the_fraction_of_concepts_that_they_cover():
    text = "Has asthma and gout."
    project = make_project([build_labelled_note(text, Gout="Y")])
    concepts = get_preprocessor(get_project_snapshot(project)).preprocess_texts([text])[0].concepts[0]
    client, upload = create_client(project), SimpleUploadedFile("cui.txt", f"{concepts[0]} 1 2\nC0 1 2\n".encode())
    client.post(API + "vectors/?kind=concepts", {"file": upload}, format="multipart")
    finish_jobs()
    assert client.get(API + "setup/").json()["vectors"]["concepts"]["coverage"] == {"concepts": 2, "covered": 1}
