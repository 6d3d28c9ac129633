import pytest

from annotations.corpus.access import Access
from annotations.corpus.jobs import rename_label
from annotations.corpus.undo import undo_batch
from annotations.labels.settings import load_saved_triggers
from annotations.labels.topics import get_trigger_version, save_triggers
from nlp_engine.labels.sources import get_configured_triggers
from nlp_engine.labels.terms import Triggers
from nlp_engine.schema import DocumentLabel, Schema
from tests.support.projects import make_project


@pytest.fixture
def project(db):
    labels = tuple(DocumentLabel(name, ("Y", "N")) for name in ("Falls", "Trips", "Gout"))
    project = make_project(schema=Schema(labels=labels))
    set_terms(project, "Falls", "fell", "stumbled")
    set_terms(project, "Trips", "tripped", "stumbled")
    return project


def set_terms(project, topic, *terms):
    save_triggers(project, topic, Triggers(terms), get_trigger_version(project, topic))


def get_terms(project, topic):
    return get_configured_triggers(topic, load_saved_triggers(project))[1].terms


def rename_document_label(project, old, new):
    batch = rename_label.run_inline(project, None, kind="labels", old=old, new=new)["batch"]
    project.refresh_from_db()
    return batch


def test_triggers_follow_a_rename_and_carry_later_edits_through_its_undo(project):
    batch = rename_document_label(project, "Falls", "Accidents")
    assert get_terms(project, "Accidents") == ("fell", "stumbled")
    set_terms(project, "Accidents", "fell", "slipped")
    undo_batch(Access.for_system(project), batch)
    assert get_terms(project, "Falls") == ("fell", "slipped")


def test_built_in_triggers_follow_a_rename(project):
    built_in_terms = get_terms(project, "Gout")
    batch = rename_document_label(project, "Gout", "Topic 3")
    assert "gout" in built_in_terms
    assert get_terms(project, "Topic 3") == built_in_terms
    undo_batch(Access.for_system(project), batch)
    assert get_configured_triggers("Gout", load_saved_triggers(project))[0] == "built-in"


def test_a_merge_joins_the_triggers_and_its_undo_separates_them(project):
    batch = rename_document_label(project, "Trips", "Falls")
    assert get_terms(project, "Falls") == ("fell", "stumbled", "tripped")
    undo = undo_batch(Access.for_system(project), batch)
    assert (get_terms(project, "Falls"), get_terms(project, "Trips")) == (("fell", "stumbled"), ("tripped", "stumbled"))
    undo_batch(Access.for_system(project), undo.batch.pk)
    assert get_terms(project, "Falls") == ("fell", "stumbled", "tripped")
