import pytest

from annotations.corpus.access import Access
from annotations.corpus.models import GoldVersion
from annotations.review.models import QualitySample, SampledPassage
from annotations.review.quality.reports import describe_version_quality
from annotations.versions.jobs import name_version
from nlp_engine.errors import NotEnoughData
from tests.support.findings import NOTES, build_missing_finding, fill_inbox
from tests.support.markup import parse_markup
from tests.support.projects import finish_jobs, make_project


@pytest.fixture
def manager(create_inbox):
    return create_inbox(fill_inbox(make_project(NOTES)), "manager")


def draw_passages(inbox, size=10, **query):
    assert inbox.post("quality/", size=size, **query).status_code == 202
    finish_jobs()
    return [inbox.get(f"quality/passages/{entry['id']}/") for entry in inbox.get("quality/", **query)["passages"]]


def check_passage(inbox, passage, **errors):
    body = {"version": passage["version"], **errors}
    return inbox.client.put(f"/api/projects/ward/quality/passages/{passage['id']}/", body)


def check_all_passages(inbox, passages):
    """Record a missing treatment in each daily note, and a wrong one in `linked`."""
    for passage in passages:
        errors = (
            {"wrong": ["T1"]}
            if passage["note"] == "linked"
            else {"missing": {"treatment": int("day" in passage["note"])}}
        )
        assert check_passage(inbox, passage, **errors).status_code == 200


def get_estimates(inbox, **query):
    return {row["label"]: row["estimate"] for row in inbox.get("quality/", **query)["report"]["labels"]}


def describe_version(project, name):
    if not GoldVersion.objects.filter(name=name).exists():
        name_version.run_inline(project, None, name=name)
    return " ".join(" ".join(describe_version_quality(GoldVersion.objects.get(name=name))).split())


def test_the_estimate_appears_once_every_passage_is_checked(manager):
    *passages, last = draw_passages(manager)
    check_all_passages(manager, passages)
    assert manager.get("quality/")["report"] is None
    check_all_passages(manager, [last])
    quality = manager.get("quality/")
    expected_total = {"label": "", "annotations": 6, "observed": 4, "estimate": 4, "lower": 4, "upper": 4}
    assert (quality["report"]["total"], quality["outdated"]) == (expected_total, False)
    assert get_estimates(manager) == {"treatment": 4, "problem": 0}


def test_suspect_passages_are_oversampled_and_weighted_down(create_inbox):
    notes = [parse_markup(f"Visit {index}: heparin, [aspirin|treatment].", f"n{index}") for index in range(120)]
    findings = [build_missing_finding(note, "heparin", "treatment", 0.9) for note in notes[:12]]
    inbox = create_inbox(fill_inbox(make_project(notes), findings))
    passages = draw_passages(inbox, size=40)
    is_suspect = [int(passage["note"][1:]) < 12 for passage in passages]
    assert sum(is_suspect) >= 8  # a uniform sample would have 4
    for passage in passages:
        check_passage(inbox, passage, wrong=["T1"])
    total = inbox.get("quality/")["report"]["total"]
    assert (total["observed"], total["estimate"]) == (40, 120)


def test_a_passage_is_shown_as_drawn_and_later_edits_mark_the_estimate_outdated(manager):
    passages = draw_passages(manager)
    manager.edit_gold("linked", {"op": "remove_span", "id": "T1"})
    assert [manager.get(f"quality/passages/{passage['id']}/") for passage in passages] == passages
    check_all_passages(manager, passages)
    assert manager.get("quality/")["outdated"]
    assert "The estimate describes the earlier state." in describe_version(manager.project, "v1")


def test_a_version_states_only_an_estimate_of_its_own_gold_under_its_own_names(manager):
    assert "error rate is unknown" in describe_version(manager.project, "before")
    manager.edit_gold("labelled", {"op": "add_span", "start": 14, "end": 23, "label": "problem"})
    check_all_passages(manager, draw_passages(manager))
    description = describe_version(manager.project, "after")
    assert "an estimated 4 errors (90% interval: 4 to 4) for 7 annotations" in description
    assert "| treatment | 2 | 4 | 4 | 4–4 |" in description
    assert "earlier state" not in description
    assert "error rate is unknown" in describe_version(manager.project, "before")

    manager.change_label("treatment", "drug")
    assert get_estimates(manager) == {"drug": 4, "problem": 0}
    assert describe_version(manager.project, "after") == description


def test_check_with_a_stale_version_is_rejected(manager, create_inbox):
    passage = draw_passages(manager)[0]
    check_passage(manager, passage, missing={"problem": 2})
    response = check_passage(create_inbox(manager.project), passage)
    assert (response.status_code, response.json()["detail"][:19]) == (409, "manager has checked")
    assert manager.get("quality/")["passages"][0]["errors"] == 2


@pytest.mark.parametrize("errors", [{"wrong": ["T9"]}, {"missing": {"other": 1}}, {"missing": {"problem": -1}}])
def test_an_invalid_check_is_refused(manager, errors):
    assert check_passage(manager, draw_passages(manager)[0], **errors).status_code == 400
    assert not SampledPassage.objects.exclude(checked=None).exists()


def test_a_new_sample_replaces_an_unfinished_one_and_keeps_the_last_estimate(manager):
    check_all_passages(manager, draw_passages(manager))
    for _ in range(2):
        draw_passages(manager)
    assert QualitySample.objects.count() == 2
    assert get_estimates(manager)["treatment"] == 4


@pytest.mark.parametrize(
    ("task", "expected_item"),
    [("labels", ("Pain", "Y")), ("assertions", ("problem", "absent")), ("relations", ("TrIP", "“Iron” → “pain”"))],
)
def test_every_task_of_any_layer_can_be_sampled(create_inbox, task, expected_item):
    note = parse_markup(
        "[Iron|treatment]: no [pain|problem|absent].", relations=[("T1", "TrIP", "T2")], labels={"Pain": "Y"}
    )
    inbox = create_inbox(make_project([note.strip_annotations()], other=[note]))
    [passage] = draw_passages(inbox, task=task, layer="other")
    [item] = passage["items"]
    assert (item["label"], item["value"]) == expected_item
    check_passage(inbox, passage, wrong=[item["id"]])
    assert get_estimates(inbox, task=task, layer="other") == {expected_item[0]: 1}


def test_task_without_done_notes_raises_not_enough_data(manager):
    with pytest.raises(NotEnoughData, match="marked done for labels"):
        draw_passages(manager, task="labels")


def test_a_passage_is_private_to_its_project_and_is_deleted_with_its_note(manager, create_inbox):
    passage = draw_passages(manager)[0]
    other_client = create_inbox(make_project(NOTES, name="other"), "manager").client
    assert other_client.get(f"/api/projects/other/quality/passages/{passage['id']}/").status_code == 404
    Access.for_system(manager.project).get_notes().filter(pk=passage["note_id"]).delete()
    assert len(manager.get("quality/")["passages"]) == 4
