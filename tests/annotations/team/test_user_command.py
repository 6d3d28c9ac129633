"""Tests role changes through the `user` command."""

import pytest
from django.core.management import CommandError, call_command

from annotations.corpus.models import Membership
from annotations.team.models import Assignment
from nlp_engine.document import Document
from tests.support.projects import create_client, finish_jobs, make_project


@pytest.mark.parametrize(("role", "expected_count"), [("annotator", 1), ("viewer", 0)])
def test_leaving_the_annotator_role_withdraws_assignments(db, role, expected_count):
    project = make_project([Document(name="note", text="Has a cough.")])
    create_client(project, "annotator", "ann")
    create_client(project).post("/api/projects/ward/assignments/", {"annotators": ["ann"], "overlap": 0})
    finish_jobs()
    assert Assignment.objects.count() == 1
    call_command("user", "ann", project="ward", role=role)
    assert Membership.objects.get(user__username="ann").role == role
    assert Assignment.objects.count() == expected_count


def test_the_last_manager_cannot_be_demoted(db):
    create_client(make_project())
    with pytest.raises(CommandError, match="needs a manager"):
        call_command("user", "manager", project="ward", role="viewer")
    assert Membership.objects.get().role == "manager"
