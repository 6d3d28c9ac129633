from django.contrib.auth.models import User

from annotations.corpus.models import Batch, Note
from annotations.pages.project_list import summarize_projects
from annotations.pages.schemas import ProjectSummary
from nlp_engine.document import Document
from tests.support.markup import parse_markup
from tests.support.projects import add_member, make_project

NOTES = [
    parse_markup("[Fever].", "a"),
    parse_markup("[Rash].", "b"),
    Document(name="c", text="Gout."),
    Document(name="d", text="Smokes.", labels={"Smoking": "Y"}, done=("labels",)),
]


def test_each_member_sees_the_size_and_the_progress_of_their_own_layer(db, django_assert_num_queries):
    for name, role in (("one", "manager"), ("two", "annotator"), ("three", "annotator")):
        add_member(make_project(NOTES, name=name, **{"kim": NOTES[:1]} if name != "three" else {}), role, "kim")
    add_member(make_project(NOTES, name="foreign"), "manager", "bob")
    user = User.objects.get(username="kim")
    with django_assert_num_queries(5):
        assert summarize_projects(user) == [
            ProjectSummary("one", "manager", 4, 2),
            ProjectSummary("three", "annotator", 4, 0),
            ProjectSummary("two", "annotator", 4, 1),
        ]


def test_the_notes_of_an_unfinished_import_are_not_counted(db):
    project = make_project(NOTES)
    project.importing = Batch.objects.create(project=project).pk
    project.save()
    Note.objects.filter(name__in=["a", "d"]).update(batch=project.importing)
    assert summarize_projects(add_member(project, "viewer").user) == [ProjectSummary("ward", "viewer", 2, 1)]
