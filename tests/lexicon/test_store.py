import pytest

from lexicon.snapshots import get_project_snapshot
from nlp_engine.lexical import Lexicon
from tests.support.projects import create_client, make_project

pytestmark = pytest.mark.django_db
API = "/api/projects/ward/lexicon/"
MISSPELLING = {"kind": "misspelling", "form": "medcial", "value": "medical"}


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def manager(project):
    return create_client(project, "manager", "kim")


def add_entries(client, *entries, api=API, **fields):
    return client.post(f"{api}entries/", {"add": entries, **fields})


def list_entries(client, **query):
    return client.get(f"{API}entries/", query).json()["results"]


def test_change_creates_a_new_snapshot_and_undo_restores_the_old_one(project, manager):
    before = get_project_snapshot(project)
    assert before.name == Lexicon.builtin().name
    change = add_entries(manager, MISSPELLING).json()["change"]
    assert get_project_snapshot(project).get_word_info("medcial").reading == "medical"
    assert before.get_word_info("medcial").status == "unknown"
    undone = manager.post(f"{API}history/{change}/undo/").json()
    assert get_project_snapshot(project).name == before.name
    assert manager.post(f"{API}history/{change}/undo/").status_code == 409
    manager.post(f"{API}history/{undone['change']}/undo/")
    assert [entry["form"] for entry in list_entries(manager)] == ["medcial"]


def test_undo_skips_later_changes_and_history_records_their_user(project, manager):
    change = add_entries(manager, MISSPELLING, {"kind": "word", "form": "zorbofix"}).json()["change"]
    add_entries(create_client(project, "reviewer", "lee"), MISSPELLING | {"value": "medial"})
    assert manager.post(f"{API}history/{change}/undo/").json()["skipped"] == 1
    assert [(entry["value"], entry["user"]) for entry in list_entries(manager)] == [("medial", "lee")]
    latest, earliest = manager.get(f"{API}history/", {"form": "Medcial"}).json()["results"]
    assert (latest["user"], earliest["user"]) == ("lee", "kim")
    assert [(item["before"]["value"], item["after"]["value"]) for item in latest["items"]] == [("medical", "medial")]


def test_entries_are_searched_and_bulk_edited_and_a_stale_edit_is_rejected(manager):
    add_entries(manager, *({"kind": "gazetteer", "form": form, "value": "drug"} for form in ("Azorb", "Zorb", "Quux")))
    matches = list_entries(manager, q="zorb")
    assert [entry["form"] for entry in matches] == ["Zorb", "Azorb"]
    edit = {"ids": [entry["id"] for entry in matches], "value": "implant"}
    assert manager.patch(f"{API}entries/", edit).status_code == 200
    assert [entry["value"] for entry in list_entries(manager)] == ["implant", "drug", "implant"]
    assert manager.patch(f"{API}entries/", edit).status_code == 409


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "misspelling", "form": "hydroxyzine", "value": "hydralazine"}, "is a real word"),
        ({"kind": "misspelling", "form": "zorb", "value": "Zorb"}, "to itself"),
        ({"kind": "abbreviation", "form": "ZQ"}, "needs an expansion"),
        ({"kind": "nonword", "form": "zq", "value": "colour"}, "not a class"),
        ({"kind": "word", "form": "z" * 201}, "1 to 200"),
        ({"kind": "abbreviation", "form": "can", "value": "cancer"}, "would never apply"),
        ({"kind": "abbreviation", "form": "a/b/c/d/e/f/g", "value": "alphabet"}, "would never match"),
        ({"kind": "gazetteer", "form": "zorb " * 13, "value": "drug"}, "would never match"),
        (MISSPELLING | {"value": "medial"}, "replace each other"),
    ],
)
def test_invalid_entry_rejects_the_whole_change(manager, entry, message):
    assert message in add_entries(manager, MISSPELLING, entry).json()["detail"]
    assert list_entries(manager) == []


def test_bulk_edit_that_would_lose_an_entry_is_rejected(manager):
    add_entries(
        manager, *({"kind": "abbreviation", "form": "ZQ", "value": value} for value in ("zone quotient", "zinc quota"))
    )
    add_entries(manager, {"kind": "gazetteer", "form": "medcial", "value": "drug"}, {"kind": "word", "form": "medcial"})
    for query in ({"q": "ZQ"}, {"kind": "gazetteer"}):
        edit = {"ids": [entry["id"] for entry in list_entries(manager, **query)], "kind": "word"}
        assert "2 entries that replace each other" in manager.patch(f"{API}entries/", edit).json()["detail"]
    assert len(list_entries(manager)) == 4


def test_all_matching_entries_are_edited_and_removed_beyond_the_page(manager):
    add_entries(
        manager,
        MISSPELLING,
        *({"kind": "gazetteer", "form": f"zorb{number}", "value": "drug"} for number in range(120)),
    )
    matching = {"q": "zorb", "count": 120}
    assert manager.patch(f"{API}entries/", {"matching": matching, "value": "device"}).status_code == 200
    assert manager.get(f"{API}entries/", {"q": "device"}).json()["count"] == 120
    assert manager.post(f"{API}entries/", {"remove_matching": matching | {"count": 119}}).status_code == 409
    assert manager.post(f"{API}entries/", {"remove_matching": matching}).json()["size"] == 120
    assert [entry["form"] for entry in list_entries(manager)] == ["medcial"]


@pytest.mark.parametrize("form", ["5-ASA", "5FU", "+ve", "vit D", "n/v/d/c"])
def test_multi_token_form_applies(project, manager, form):
    assert (
        add_entries(manager, {"kind": "abbreviation", "form": form, "value": "zone quotient", "weight": 9}).status_code
        == 200
    )
    lexicon = get_project_snapshot(project)
    assert {reading.value for reading in lexicon.verify(lexicon.tokenize(f"Gave {form} today"))[1:-1]} == {
        "zone quotient"
    }


def get_senses(project, form):
    return [sense.value for sense in get_project_snapshot(project).get_word_info(form).senses]


def test_new_sense_is_the_default_only_with_a_higher_weight(project, manager):
    add_entries(
        manager, {"kind": "abbreviation", "form": "CHF", "value": "Swiss franc", "hints": ["Cost,", "paid;y/o"]}
    )
    assert get_senses(project, "CHF") == ["congestive heart failure", "Swiss franc"]
    assert list_entries(manager)[0]["hints"] == ["cost", "paid", "y/o"]
    add_entries(manager, {"kind": "abbreviation", "form": "CHF", "value": "Swiss franc", "weight": 1})
    assert get_senses(project, "CHF") == ["Swiss franc", "congestive heart failure"]


def test_changing_a_built_in_sense_replaces_it(project, manager):
    def change_sense(old_value, new_value):
        entry = {"kind": "abbreviation", "form": "CHF", "value": new_value}
        add_entries(manager, entry, remove_senses=[{"form": "CHF", "value": old_value}])

    change_sense("congestive heart failure", "chronic heart failure")
    assert get_senses(project, "CHF") == ["chronic heart failure"]
    change_sense("chronic heart failure", "cardiac failure")
    assert get_senses(project, "CHF") == ["cardiac failure"]


def test_shadowed_entry_is_rejected(manager):
    add_entries(manager, {"kind": "abbreviation", "form": "zqx", "value": "zone quotient"})
    assert "short for 'zone quotient'" in add_entries(manager, {"kind": "nonword", "form": "zqx"}).json()["detail"]


def test_only_reviewers_and_managers_change_entries(project):
    responses = {
        role: add_entries(create_client(project, role), MISSPELLING)
        for role in ("outsider", "annotator", "viewer", "reviewer")
    }
    assert [response.status_code for response in responses.values()] == [404, 403, 403, 200]


def test_list_query_count_is_independent_of_row_count(manager, django_assert_max_num_queries):
    for number in range(15):
        add_entries(manager, {"kind": "word", "form": f"zorb{number}"})
    for path in ("entries/", "history/"):
        with django_assert_max_num_queries(8):
            assert len(manager.get(API + path).json()["results"]) == 15
