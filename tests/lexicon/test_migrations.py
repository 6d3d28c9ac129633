"""Tests the migration from one default lexicon to a lexicon for each project."""

import msgspec
import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from annotations.corpus.models import Project
from clinreview.jobs.models import Job
from lexicon.access import get_project_lexicon
from lexicon.models import ChangeItem, get_parts_directory
from lexicon.snapshots import get_project_snapshot
from lexicon.store import compute_slot
from nlp_engine.lexical import Entry, Term
from nlp_engine.lexical.cues import Cue, load_starter_cues
from nlp_engine.lexical.parts.compile import compile_part
from tests.support.lexicons import run_lexicon_command
from tests.support.projects import create_client, make_project

pytestmark = pytest.mark.django_db(transaction=True)
RELEASE = ("lexicon", "0001_initial")
CUES = [{"phrase": "shuns", "label": "absent"}]


def add_change(apps, lexicon, user, entry):
    change = apps.get_model("lexicon", "Change").objects.create(lexicon=lexicon, user=user, summary=entry.form, size=1)
    keys = {"slot": compute_slot(entry), "key": entry.form.lower()}
    fields = {name: value for name, value in msgspec.to_builtins(entry).items() if name != "contexts"}
    change.items.create(**keys, after=fields)
    lexicon.entries.create(change=change, **keys, **fields)
    return change


def add_licensed_term(lexicon, change, name):
    part = compile_part([Term(name, "C1")], get_parts_directory(), title=name, licensed=True).info.name
    lexicon.terminologies.create(title=name, part=part, licensed=True, entries=0, terms=1, concepts=1, change=change)


@pytest.fixture
def upgraded_projects():
    """Return the projects of a migrated installation, in which `ward` and `clinic` used the default lexicon."""
    projects = {name: make_project(name=name) for name in ("ward", "clinic", "own")}
    executor = MigrationExecutor(connection)
    executor.migrate([RELEASE])
    apps = executor.loader.project_state([RELEASE]).apps
    lexicons = apps.get_model("lexicon", "Lexicon").objects
    lexicons.exclude(name="own").delete()
    shared = lexicons.create(name="Shared", is_default=True, cues=CUES)
    changes = {
        None: add_change(apps, shared, "", Entry("misspelling", "feavr", "fever")),
        projects["ward"]: add_change(apps, shared, "", Entry("word", "quuxed")),
    }
    for (project, change), term in zip(changes.items(), ("site syndrome", "ward syndrome"), strict=True):
        add_licensed_term(shared, change, term)
        parameters = {"request": {"lexicon": shared.pk}, "parameters": {"lexicon": shared.pk}}
        Job.objects.create(
            kind="lexicon.importing.import_files", project=project, result={"change": change.pk}, **parameters
        )
    add_change(apps, shared, "kim", Entry("gazetteer", "Okonjo", "person"))
    add_change(apps, shared, "kim", Entry("abbreviation", "ZQ", "zone quotient", hints=("low,", "high")))
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    return projects


def list_known_forms(project):
    lexicon = get_project_snapshot(project)
    words = [word for word in ("feavr", "quuxed", "Okonjo") if lexicon.get_word_info(word).status != "unknown"]
    return words + [name for name in ("site syndrome", "ward syndrome") if lexicon.find_concepts(name)]


def test_existing_projects_read_as_before_and_later_ones_inherit_only_site_imports(upgraded_projects, tmp_path):
    ward, clinic, independent = upgraded_projects.values()
    new_project = make_project(name="later")
    assert (
        list_known_forms(ward)
        == list_known_forms(clinic)
        == ["feavr", "quuxed", "Okonjo", "site syndrome", "ward syndrome"]
    )
    assert get_project_snapshot(ward).cues == (Cue("shuns", "absent"),)
    assert get_project_snapshot(ward).get_word_info("ZQ").senses[0].hints == ("low", "high")
    assert list_known_forms(independent) == []
    assert list_known_forms(new_project) == list_known_forms(None) == ["feavr", "site syndrome"]
    assert get_project_snapshot(independent).cues == get_project_snapshot(new_project).cues == load_starter_cues()
    assert list(ChangeItem.objects.filter(change__lexicon=get_project_lexicon(None)).values_list("key")) == [("feavr",)]
    assert not Job.objects.filter(request__has_key="lexicon").exists()

    client = create_client(ward)
    history = client.get("/api/projects/ward/lexicon/history/").json()["results"]
    assert [change["user"] for change in history] == ["kim", "kim", "", ""]
    for change in history:
        assert client.post(f"/api/projects/ward/lexicon/history/{change['id']}/undo/").status_code == 200
    assert list_known_forms(ward) == [] and len(list_known_forms(clinic)) == 5

    (path := tmp_path / "typos.csv").write_text("typo,correction\ncoughh,cough\n")
    run_lexicon_command("import", path)
    assert {get_project_snapshot(project).get_word_info("coughh").reading for project in Project.objects.all()} == {
        "cough"
    }
