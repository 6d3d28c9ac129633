"""Tests isolation between projects, the site lexicon, sharing, erasure and the audit trail."""

import pytest

from annotations.corpus.models import AuditEvent
from lexicon.access import get_project_lexicon
from lexicon.models import Change, ChangeItem, Entry, Lexicon, Terminology, get_parts_directory
from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical.cues import Cue, load_starter_cues
from tests.support.lexicons import UMLS, run_lexicon_command, upload_files
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, make_project

pytestmark = pytest.mark.django_db
WARD, CLINIC = "/api/projects/ward/", "/api/projects/clinic/"
PERSON = {"kind": "gazetteer", "form": "Ada Okonjo", "value": "person"}
DRUG = {"kind": "gazetteer", "form": "zorbofix", "value": "drug"}
NEGATION_CUE = {"phrase": "shuns", "label": "absent"}


@pytest.fixture
def ward():
    return make_project([parse_markup("Adeyemi visited.")])


@pytest.fixture
def clinic():
    return make_project(name="clinic")


@pytest.fixture
def ward_manager(ward):
    return create_client(ward, "manager", "kim")


@pytest.fixture
def clinic_manager(clinic):
    return create_client(clinic, "manager", "lee")


@pytest.fixture
def shared_lexicon(ward, clinic, ward_manager, clinic_manager):
    create_client(clinic, "manager", "kim")
    assert ward_manager.put(f"{CLINIC}lexicon/", {"lexicon": get_project_lexicon(ward).pk}).status_code == 200


def add_entries(client, *entries, api=WARD):
    response = client.post(f"{api}lexicon/entries/", {"add": entries})
    assert response.status_code == 200, response.json()
    return response.json()["change"]


def dump_stored_text():
    """Return all lexicon rows and compiled files, in lower case."""
    rows = [list(model.objects.values()) for model in (Entry, Change, ChangeItem, AuditEvent)]
    files = [path.read_bytes().decode("latin-1") for path in get_parts_directory().rglob("*") if path.is_file()]
    return f"{rows}{files}".lower()


@pytest.fixture(autouse=True)
def empty_home(settings, tmp_path):
    settings.HOME = tmp_path / "home"


def test_another_project_neither_reads_nor_changes_a_lexicon(ward, clinic, ward_manager, clinic_manager):
    change = add_entries(ward_manager, PERSON)
    for path in ("lexicon/entries/", "lexicon/history/"):
        assert clinic_manager.get(CLINIC + path).json()["results"] == []
    assert clinic_manager.post(f"{CLINIC}lexicon/history/{change}/undo/").status_code == 404
    assert clinic_manager.put(f"{CLINIC}lexicon/", {"lexicon": get_project_lexicon(ward).pk}).status_code == 404
    clinic_manager.post(f"{CLINIC}cues/", {"new": NEGATION_CUE})
    assert get_project_snapshot(ward).cues == load_starter_cues() != get_project_snapshot(clinic).cues


def test_sharing_needs_a_manager_of_every_project_that_uses_the_lexicon(
    ward, clinic, ward_manager, clinic_manager, shared_lexicon
):
    add_entries(ward_manager, DRUG)
    assert get_project_snapshot(clinic).get_word_info("zorbofix").status == "term"
    clinic_manager.post("/api/projects/", {"name": "third"})
    assert (
        clinic_manager.put("/api/projects/third/lexicon/", {"lexicon": get_project_lexicon(ward).pk}).status_code == 404
    )
    create_client(ward, "annotator", "lee")
    assert "not a reviewer" in clinic_manager.post(f"{CLINIC}lexicon/entries/", {"add": [PERSON]}).json()["detail"]


def test_licensed_terms_and_people_stay_in_their_project(ward, clinic, ward_manager, clinic_manager, shared_lexicon):
    upload_files(ward_manager, UMLS)
    change = upload_files(ward_manager, {"open.obo": "[Term]\nid: DOID:1\nname: quux fever\n"})["change"]
    add_entries(ward_manager, PERSON, DRUG)
    assert get_project_snapshot(ward).find_concepts("zorb syndrome") and not get_project_snapshot(clinic).find_concepts(
        "zorb syndrome"
    )
    assert clinic_manager.post(f"{CLINIC}lexicon/history/{change}/undo/").status_code == 403
    overview = clinic_manager.post(f"{CLINIC}lexicon/", {"name": "Copy"}).json()
    assert [terminology["title"] for terminology in overview["terminologies"]] == ["open"]
    assert [entry.form for entry in get_project_lexicon(clinic).entries.all()] == ["zorbofix"]


def test_the_site_lexicon_underlies_every_project_and_only_commands_change_it(ward, ward_manager, tmp_path):
    ward_manager.post(f"{WARD}cues/", {"new": NEGATION_CUE})
    (path := tmp_path / "site.csv").write_text("kind,form,value\nmisspelling,feavr,fever\ncue,spurns,absent\n")
    run_lexicon_command("import", path)
    new_project = make_project(name="later")
    assert (
        get_project_snapshot(new_project).get_word_info("feavr").reading
        == get_project_snapshot(ward).get_word_info("feavr").reading
        == "fever"
    )
    assert set(get_project_snapshot(ward).cues) - set(load_starter_cues()) == {
        Cue("shuns", "absent"),
        Cue("spurns", "absent"),
    }

    change = run_lexicon_command("history").split()[0]
    assert ward_manager.post(f"{WARD}lexicon/history/{change}/undo/").status_code == 404
    assert ward_manager.put(f"{WARD}lexicon/", {"lexicon": get_project_lexicon(None).pk}).status_code == 404
    add_entries(ward_manager, {"kind": "word", "form": "feavr"})
    assert [get_project_snapshot(project).get_word_info("feavr").status for project in (ward, new_project)] == [
        "word",
        "misspelling",
    ]
    run_lexicon_command("export", "--out", path)
    assert "spurns" in path.read_text() and "shuns" not in path.read_text()

    run_lexicon_command("undo", change)
    assert get_project_snapshot(new_project).get_word_info("feavr").status == "unknown"
    assert set(get_project_snapshot(ward).cues) - set(load_starter_cues()) == {Cue("shuns", "absent")}


def test_a_command_removes_a_site_terminology_with_its_files(ward, tmp_path):
    (directory := tmp_path / "umls").mkdir()
    for name, text in UMLS.items():
        (directory / name).write_text(text)
    run_lexicon_command("import", directory)
    assert get_project_snapshot(ward).find_concepts("zorb syndrome")
    run_lexicon_command("remove", "UMLS")
    assert not get_project_snapshot(ward).find_concepts("zorb syndrome") and "zorb syndrome" not in dump_stored_text()


def test_a_name_is_erased_from_entries_history_and_files(ward, ward_manager, django_capture_on_commit_callbacks):
    sense = {"kind": "abbreviation", "form": "ZQ", "value": "zone quotient", "hints": ["adeyemi", "low"]}
    ward_manager.post(f"{WARD}lexicon/history/{add_entries(ward_manager, {'kind': 'word', 'form': 'Adeyemi'})}/undo/")
    change = add_entries(ward_manager, PERSON, DRUG, sense)
    get_project_snapshot(ward)
    assert ward_manager.post(f"{WARD}words/erase/", {"word": "Adeyemi"}).status_code == 400
    ward_manager.post(f"{WARD}words/send/", {"note": get_note_id(ward), "start": 0, "end": 7, "is_name": True})
    for word in ("Adeyemi", "ada okonjo"):
        assert word.lower() in dump_stored_text()
        with django_capture_on_commit_callbacks(execute=True):
            assert ward_manager.post(f"{WARD}words/erase/", {"word": word}).json()["history_items"] > 0
        assert word.lower() not in dump_stored_text()
    assert get_project_snapshot(ward).get_word_info("ZQ").senses[0].hints == ("low",)
    assert ward_manager.post(f"{WARD}lexicon/history/{change}/undo/").json() | {"change": 0} == {
        "change": 0,
        "undone": 2,
        "skipped": 0,
    }


@pytest.mark.parametrize("is_shared", [False, True])
def test_names_and_licensed_terms_are_deleted_with_their_project(
    ward, clinic, ward_manager, is_shared, request, django_capture_on_commit_callbacks
):
    if is_shared:
        request.getfixturevalue("shared_lexicon")
    add_entries(ward_manager, PERSON, DRUG)
    upload_files(ward_manager, UMLS)
    get_project_snapshot(ward)
    with django_capture_on_commit_callbacks(execute=True):
        ward.delete()
    assert "okonjo" not in dump_stored_text() and "zorb syndrome" not in dump_stored_text()
    assert not Terminology.objects.exists() and not Lexicon.objects.exclude(owner=clinic).exists()
    assert get_project_snapshot(clinic).get_word_info("zorbofix").status == ("term" if is_shared else "unknown")


def test_changes_are_audited_in_every_project_without_their_words(ward, clinic, ward_manager, shared_lexicon):
    ward_manager.post(f"{WARD}lexicon/history/{add_entries(ward_manager, PERSON, DRUG)}/undo/")
    ward_manager.post(f"{WARD}cues/", {"new": NEGATION_CUE})
    for project in (ward, clinic):
        events = AuditEvent.objects.filter(project=project, action="lexicon changed", user="kim").order_by("pk")
        assert list(events.values_list("detail", flat=True)) == [
            "sharing (projects that use the lexicon: 2)",
            "edit (entries added: 2)",
            "undo (entries removed: 2)",
            "edit (cues added: 1)",
        ]
