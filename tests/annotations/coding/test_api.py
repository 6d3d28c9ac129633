import random
from collections import Counter

import pytest

from annotations.coding import phrases
from annotations.corpus.access import Access
from annotations.corpus.jobs import rename_label
from annotations.corpus.models import AuditEvent, Batch, Note, NoteSet
from annotations.review.jobs import check_imported
from annotations.training.jobs import predict_layer
from lexicon.coding import load_coding_decisions
from lexicon.snapshots import get_snapshot_name
from nlp_engine.linking import CodingDecision
from nlp_engine.schema import PRESETS
from tests.support.coding import OBO_FILES, build_linked_note, list_codes
from tests.support.lexicons import UMLS, upload_files
from tests.support.markup import parse_markup
from tests.support.projects import create_client, get_note_id, load_stored_document, make_project

API = "/api/projects/ward/"
NOTES = [
    parse_markup("Monday: [Hypertension] and a [cough]. Took [an x-ray|test].", "a"),
    parse_markup("[Her hypertension] is stable, as is his [hypertension].", "b"),
    build_linked_note("Eye clinic for [hypertension], then some [wobbles].", "c", "H40.05", None),
]


@pytest.fixture
def project(db):
    return make_project(NOTES)


@pytest.fixture
def client(project):
    return create_client(project, "reviewer")


def get_listing(client, **query):
    return client.get(f"{API}coding/phrases/", query).json()


def list_phrase_counts(client, **query):
    return [(entry["phrase"], entry["count"]) for entry in get_listing(client, **query)["phrases"]["results"]]


def post_decision(client, phrase, code, **options):
    body = {"layer": "gold", "label": "problem", "phrase": phrase, "code": code} | options
    return client.post(f"{API}coding/decisions/", body)


def load_codes(project, layer="gold"):
    documents = Access.for_system(project).iterate_documents(layer)
    return {document.name: list_codes(document) for _, document in documents}


def test_phrases_are_listed_by_frequency_with_their_codes_and_candidates(client):
    listing = get_listing(client)
    hypertension, cough, wobbles = listing["phrases"]["results"]
    assert (hypertension["phrase"], hypertension["count"], listing["terminologies"]) == (
        "hypertension",
        4,
        {"problem": "ICD-10-CM"},
    )
    assert [(item["link"]["id"], item["count"]) for item in hypertension["codes"]] == [("H40.05", 1)]
    assert [candidate["id"] for candidate in hypertension["candidates"][:2]] == ["H40.05", "I10"]
    assert (cough["candidates"][0]["id"], cough["no_concept_reason"]) == ("R05.9", "")
    assert wobbles["no_concept_reason"] == "No name is close enough"
    assert list_phrase_counts(client, q="COU") == [("cough", 1)]


def test_a_decision_codes_every_mention_but_its_exceptions_and_can_be_undone(project, client):
    before, snapshot_name = load_codes(project), get_snapshot_name(project)
    exceptions = [{"note_id": get_note_id(project, "b"), "span": "T2"}]
    result = post_decision(client, "hypertension", "I10", exceptions=exceptions).json()
    assert result["changed_count"] == 3
    assert load_codes(project) == {"a": ["I10", None, None], "b": ["I10", None], "c": ["I10", None]}
    assert load_stored_document(project, "a").done == ("concepts",)
    assert load_coding_decisions(project) == [CodingDecision("hypertension", "ICD-10-CM", "I10")]
    assert get_snapshot_name(project) == snapshot_name
    assert get_listing(client)["coverage"] == {
        "mention_count": 6,
        "decided_count": 4,
        "linked_count": 3,
        "phrase_counts": {"open": 2, "decided": 1, "incomplete": 1},
    }
    assert not AuditEvent.objects.filter(detail__icontains="hypertension").exists()

    assert client.post(f"{API}coding/undo/", result["undo"]).json() == {"skipped_note_count": 0}
    assert (load_codes(project), load_coding_decisions(project)) == (before, [])
    assert get_listing(client)["coverage"]["decided_count"] == 0
    assert client.post(f"{API}coding/undo/", result["undo"]).status_code in (404, 409)


def test_other_codes_can_be_kept_and_undo_keeps_a_later_edit(project, client):
    post_decision(client, "hypertension", "I15.9", keep_other_codes=True)
    undo_data = post_decision(client, "Hypertension", "I10", keep_other_codes=True).json()["undo"]
    assert load_codes(project) == {"a": ["I10", None, None], "b": ["I10", "I10"], "c": ["H40.05", None]}
    edit = {"op": "set_links", "id": "T1", "links": [{"source": "ICD-10-CM", "id": "I11.9"}]}
    second_client = create_client(project)
    second_client.post(f"{API}notes/{get_note_id(project, 'a')}/layers/gold/edits/", {"version": None, "edits": [edit]})
    assert client.post(f"{API}coding/undo/", undo_data).json() == {"skipped_note_count": 1}
    assert load_codes(project) == {"a": ["I11.9", None, None], "b": ["I15.9", "I15.9"], "c": ["H40.05", None]}
    assert [decision.code for decision in load_coding_decisions(project)] == ["I15.9"]


@pytest.mark.parametrize(
    ("changes", "status", "message"),
    [
        ({"code": "Z99.999"}, 400, "ICD-10-CM has no code 'Z99.999'."),
        ({"label": "test"}, 400, "Label 'test' has no terminology"),
        ({"phrase": "gout"}, 409, "has no mention of this phrase"),
    ],
)
def test_an_invalid_decision_writes_nothing(project, client, changes, status, message):
    response = post_decision(client, **{"phrase": "cough", "code": "R05.9"} | changes)
    assert (response.status_code, message in response.json()["detail"]) == (status, True)
    assert (load_coding_decisions(project), Batch.objects.count()) == ([], 0)


def test_a_locked_split_is_neither_listed_nor_coded(project, client):
    assert list_phrase_counts(client)[0] == ("hypertension", 4)
    NoteSet.objects.create(project=project, name="test", locked=True).notes.add(get_note_id(project, "b"))
    assert (list_phrase_counts(client)[0], get_listing(client)["held_out_note_count"]) == (("hypertension", 2), 1)
    post_decision(client, "hypertension", "I10")
    assert load_codes(project)["b"] == [None, None]


def test_with_only_predictions_a_decision_changes_that_layer_and_later_predictions(db):
    notes = [parse_markup("She has hypertension and a cough.", "a", done=())]
    project = make_project(notes, schema=PRESETS["i2b2-2010"])
    client = create_client(project, "reviewer")
    predict_layer.run_inline(project, None)
    assert (get_listing(client)["layer"], load_codes(project, "predicted")) == ("predicted", {"a": ["I10", "R05.9"]})
    undo_data = post_decision(client, "hypertension", "I15.9", layer="predicted").json()["undo"]
    assert load_codes(project, "predicted") == {"a": ["I15.9", "R05.9"]}
    client.post(f"{API}coding/undo/", undo_data)
    assert load_codes(project, "predicted") == {"a": ["I10", "R05.9"]}

    post_decision(client, "hypertension", "I15.9", layer="predicted")
    post_decision(client, get_listing(client)["phrases"]["results"][0]["phrase"], "", layer="predicted")
    predict_layer.run_inline(project, None)
    assert (load_codes(project, "predicted"), load_codes(project)) == ({"a": ["I15.9", None]}, {"a": []})


def test_decisions_are_exported_and_imported_without_a_licensed_name(db):
    project = make_project([parse_markup("Has [the zorbs].")])
    client = create_client(project)
    upload_files(client, UMLS)
    post_decision(client, "the zorbs", "C9000001")
    table = b"".join(client.get(f"{API}lexicon/export/").streaming_content).decode()
    assert ("code,the zorbs,UMLS: C9000001" in table, "Zorb syndrome" in table) == (True, False)
    other_project = make_project(name="other")
    upload_files(create_client(other_project), {"lexicon.csv": table}, "other")
    assert load_coding_decisions(other_project) == [CodingDecision("the zorbs", "UMLS", "C9000001")]


def test_a_retired_code_is_refused_and_reported_in_the_inbox(db):
    project = make_project([build_linked_note("Has [the ague].", "note", "TOY:8", source="TOY")])
    client = create_client(project)
    upload_files(client, OBO_FILES)
    assert "is retired" in post_decision(client, "the ague", "TOY:9").json()["detail"]
    check_imported.run_inline(project, None)
    (finding,) = client.get(f"{API}findings/").json()["results"]
    assert (finding["task"], finding["kind"], finding["after"]["spans"][0]["links"][0]["id"]) == (
        "links",
        "retired",
        "TOY:1",
    )


def test_the_index_is_built_in_steps_and_matches_a_recount_after_random_changes(db, monkeypatch):
    generator, words = random.Random(0), ["cough", "Cough", "fever", "chest pain", "chest  pain"]
    notes = [
        parse_markup(f"Day {day}: " + ", ".join(f"[{word}]" for word in generator.choices(words, k=5)), f"n{day}")
        for day in range(9)
    ]
    project = make_project(notes)
    client = create_client(project)
    monkeypatch.setattr(phrases, "MAX_NOTES_PER_REQUEST", 4)
    assert [get_listing(client)["pending_note_count"] for _ in range(3)] == [5, 1, 0]
    for note in generator.sample(notes, 6):
        note_id = get_note_id(project, note.name)
        if generator.random() < 0.4:
            Note.objects.filter(pk=note_id).delete()
        else:
            edits = [{"op": "remove_span", "id": generator.choice(note.spans).id}]
            client.post(f"{API}notes/{note_id}/layers/gold/edits/", {"version": None, "edits": edits})
        mentions = [
            (" ".join(span.quote(document.text).lower().split()), document.name, span.id)
            for _, document in Access.for_system(project).iterate_documents()
            for span in document.spans
        ]
        expected_counts = Counter(phrase for phrase, _, _ in mentions)
        assert {phrase.lower(): count for phrase, count in list_phrase_counts(client)} == expected_counts
    query = {"layer": "gold", "label": "problem", "phrase": "cough", "page_size": 3}
    pages = [client.get(f"{API}coding/mentions/", query | {"page": page}).json() for page in range(1, 12)]
    listed = [("cough", mention["note"], mention["span"]) for page in pages for mention in page["results"]]
    assert listed == [mention for mention in mentions if mention[0] == "cough"]


def test_a_span_has_candidates_from_its_note_and_search_finds_a_code(db):
    project = make_project([parse_markup("Neck pain (NP) for a year. The [NP] is worse.")])
    client, (span,) = create_client(project, "annotator"), load_stored_document(project).spans
    url, query = f"{API}notes/{get_note_id(project)}/candidates/", {"start": span.start, "end": span.end}
    best = client.get(url, query | {"label": "problem"}).json()[0]
    assert (best["id"], "from the note" in best["reason"]) == ("M54.2", True)
    assert client.get(url, {"label": "problem", "q": "e119"}).json()[0]["id"] == "E11.9"
    assert client.get(url, {"label": "problem", "start": 5, "end": 500}).status_code == 400
    for text, expected_code in {"E11.9": "E11.9", "hypertension": "I10", "HTN": "I10", "arthritis": "M19.90"}.items():
        assert client.get(f"{API}lexicon/concepts/", {"q": text}).json()[0]["id"] == expected_code
    assert client.get(f"{API}lexicon/terminologies/").json() == {
        "titles": ["ICD-10-CM", "DrugBank"],
        "labels": {"problem": "ICD-10-CM"},
    }


def test_coding_follows_a_label_rename_and_a_decision_can_be_undone_after_it(project, client):
    undo_data = post_decision(client, "cough", "R05.9").json()["undo"]
    rename_label.run_inline(project, None, kind="spans", old="problem", new="symptom")
    assert [entry["label"] for entry in get_listing(client, state="decided")["phrases"]["results"]] == ["symptom"]
    assert client.post(f"{API}coding/undo/", undo_data).json() == {"skipped_note_count": 0}
    assert load_codes(project)["a"] == [None, None, None]
