import json

import pytest
from django.core.management import call_command

from annotations.corpus.models import Seeding
from tests.support.projects import create_client, get_note_id
from tests.support.team import API


def test_agreement_command_matches_api_and_disputes_are_listed(project, capsys):
    call_command("agreement", "--project", "ward", "--layers", "ann", "bob", "--json")
    scores, reviewer = json.loads(capsys.readouterr().out), create_client(project, "reviewer")
    assert (scores["concepts"]["f1"], scores["relations"]["f1"]) == (pytest.approx(0.8), 1)
    assert reviewer.get(API + "agreement/").json()["pairs"][0]["scores"] == scores
    disputes = reviewer.get(API + "agreement/disputes/?task=assertions&label=possible").json()["results"]
    assert [(row["name"], row["says"]) for row in disputes] == [("split", {"ann": "present", "bob": "possible"})]


def test_agreement_reports_unassisted_notes_first(project, capsys):
    Seeding.objects.create(note_id=get_note_id(project, "same"), layer="predicted", target="ann")
    call_command("agreement", "--project", "ward", "--layers", "ann", "bob", "--json")
    scores = json.loads(capsys.readouterr().out)
    assert scores["concepts"]["f1"] == pytest.approx(2 / 3)
    assert scores["including_assisted"]["concepts"]["f1"] == pytest.approx(0.8)
    call_command("agreement", "--project", "ward", "--layers", "ann", "bob")
    assert capsys.readouterr().out.startswith("Unassisted notes:\nann and bob: 1 notes\nconcepts    f1 0.667")
