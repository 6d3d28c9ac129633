"""Follows attributes and links through the API: schema, edits, adjudication, findings, training and scores."""

import json

import pytest
from django.core.management import call_command
from msgspec import to_builtins
from msgspec.structs import replace

from annotations.corpus.models import Layer
from annotations.experiments.models import Experiment
from annotations.training.models import TrainedModel
from nlp_engine.document import Document
from nlp_engine.schema import Schema, SpanType, get_preset
from nlp_engine.validation import steps
from nlp_engine.validation.study import Study
from tests.support.attributed_notes import SCHEMA, build_note, build_severity_notes
from tests.support.markup import parse_markup
from tests.support.projects import create_client, finish_jobs, get_note_id, load_stored_document, make_project

API = "/api/projects/ward/"
ADD_GOUT = {"op": "add_span", "start": 0, "end": 4, "label": "problem"}
ADD_ASPIRIN = {"op": "add_span", "start": 6, "end": 13, "label": "drug"}
DONE = {"op": "set_done"}
ALL_DONE = ("concepts", "attributes", "links")


@pytest.fixture
def project(db):
    return make_project([Document(name="note", text="Gout, aspirin")], schema=SCHEMA)


def post_edits(project, *edits):
    path = f"{API}notes/{get_note_id(project)}/layers/gold/edits/"
    return create_client(project).post(path, {"version": None, "edits": edits})


def set_attribute(name, value, span_id="T1"):
    return {"op": "set_attribute", "id": span_id, "name": name, "value": value}


def undo_edits(project, response):
    assert create_client(project).post(f"{API}batches/{response.json()['batch']}/undo/").status_code == 200


def list_attributes(project, name="note", layer="gold"):
    return [span.attributes for span in load_stored_document(project, name, layer).spans]


def put_attributes(project, attributes):
    schema = to_builtins(SCHEMA)
    schema["spans"][0]["attributes"] = attributes
    return create_client(project).put(f"{API}schema/", schema)


def test_completion_stores_defaults_and_undo_keeps_a_later_choice(project):
    addition = post_edits(project, ADD_GOUT, ADD_ASPIRIN)
    completion = post_edits(project, DONE)
    assert load_stored_document(project).done == ("concepts", "attributes")
    assert list_attributes(project) == [{"temporality": "current"}, {"status": "taking"}]
    choice = post_edits(project, set_attribute("status", "held", "T2"))
    undo_edits(project, completion)
    assert list_attributes(project) == [{}, {"status": "held"}]
    post_edits(project, set_attribute("status", "taking", "T2"), DONE)
    assert choice.status_code == 200
    undo_edits(project, addition)
    assert list_attributes(project) == []


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (set_attribute("severity", "fatal"), "'fatal' is not a known value of severity"),
        (set_attribute("severity", True), "True is not a known value of severity"),
        (set_attribute("status", "held"), "'status' is not an attribute of problem"),
        (ADD_ASPIRIN | {"attributes": {"status": "mild"}}, "'mild' is not a known value of status"),
    ],
)
def test_edit_outside_the_schema_is_refused(project, edit, message):
    response = post_edits(project, ADD_GOUT, edit)
    assert (response.status_code, list_attributes(project)) == (400, [])
    assert message in response.json()["detail"]


def test_relabelled_span_exchanges_its_attributes_for_the_new_defaults(project):
    post_edits(project, ADD_GOUT | {"attributes": {"severity": "mild"}}, DONE)
    relabelling = post_edits(project, {"op": "relabel_span", "id": "T1", "label": "drug"})
    assert list_attributes(project) == [{"status": "taking"}]
    undo_edits(project, relabelling)
    assert list_attributes(project) == [{"severity": "mild", "temporality": "current"}]


def test_links_are_completed_only_by_someone_who_codes(db):
    project = make_project([Document(name="note", text="Gout, aspirin")], schema=get_preset("i2b2-2010"))
    post_edits(project, ADD_GOUT | {"links": [{"source": "ICD-10-CM", "id": "M10"}]}, DONE)
    assert load_stored_document(project).done == ("concepts", "assertions")
    recoding = {"op": "set_links", "id": "T1", "links": [{"source": "ICD-10-CM", "id": "M10.9"}], "was": "m10"}
    post_edits(project, recoding)
    assert post_edits(project, recoding).status_code == 409
    post_edits(project, DONE)
    assert load_stored_document(project).done == ("concepts", "assertions", "links")


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ([{"name": "assertion", "values": ["a"]}], 400),
        ([{"name": "side", "values": ["left"], "default": "right"}], 400),
        ([{"name": "side", "values": ["left", "left"]}], 400),
        ([{"name": "side", "values": [" left"]}], 400),
        ([{"name": "side", "values": list(map(str, range(51)))}], 400),
        ([{"name": "side"}, {"name": "side"}], 400),
        ([{"name": "severity", "values": ["severe"]}], 409),
        ([{"name": "severity", "values": ["mild"]}], 200),
        ([], 200),
    ],
)
def test_schema_validates_attributes_and_keeps_values_in_use(project, attributes, status):
    post_edits(project, ADD_GOUT | {"attributes": {"severity": "mild"}})
    assert put_attributes(project, attributes).status_code == status
    assert list_attributes(project) == [{"severity": "mild"}]


def test_inference_separates_closed_values_from_free_text():
    notes = [build_note("[Gout]", {"Negated": True, "comment": f"text {n}"}) for n in range(60)]
    schema = Schema().extend_with(notes[:30]).extend_with(notes[30:]).extend_with(notes[:1])
    assert [(item.name, item.values) for item in schema.spans[0].attributes] == [("Negated", (True,)), ("comment", ())]
    assert Schema(spans=(SpanType("problem"),)).extend_with(notes).spans[0].attributes == ()


def test_bulk_fix_sets_an_attribute_on_each_occurrence(db):
    note = build_note("[Rash], [rash] and [rash|drug]", {"severity": "mild"}, {}, {})
    project = make_project([note], schema=SCHEMA)
    client = create_client(project)
    assert client.get(f"{API}places/?q=rash&attribute=severity&value=fatal").status_code == 400
    results = client.get(f"{API}places/?q=rash&attribute=severity&value=severe").json()["results"]
    places = [{"note": item["note_id"], "edits": item["edits"]} for item in results if item["edits"]]
    assert client.post(f"{API}fixes/", {"title": "Severity", "places": places}).status_code == 201
    assert list_attributes(project) == [{"severity": "severe"}, {"severity": "severe"}, {}]


@pytest.mark.parametrize(
    ("second_values", "done", "expected_done"),
    [
        ({"severity": "mild", "code": "2"}, ALL_DONE, ALL_DONE),
        ({"code": "2"}, ALL_DONE, ()),
        ({"severity": "mild", "code": "3"}, ALL_DONE, ()),
        ({}, ("concepts",), ("concepts",)),
        ({"code": "3"}, ("concepts",), ()),
    ],
)
def test_adjudication_merges_shared_values_and_leaves_a_dispute_open(db, second_values, done, expected_done):
    shared = {"severity": "severe", "code": "1"}
    first = build_note("[Gout], [rash]", shared, {"severity": "mild", "code": "2"}, done=done)
    second = build_note("[Gout], [rash]", shared, second_values, done=done)
    project = make_project([first.strip_annotations()], schema=SCHEMA, ann=[first], bob=[second])
    Layer.objects.exclude(name="gold").update(kind=Layer.Kind.ANNOTATOR)
    assert create_client(project).post(f"{API}accept-agreed/", {}).status_code == 202
    finish_jobs()
    gold = load_stored_document(project)
    assert (gold.done, gold.spans[0]) == (expected_done, first.spans[0])
    assert (gold.spans[1] == first.spans[1]) == (expected_done == ALL_DONE)


def test_validation_finds_a_wrong_and_a_missing_value():
    notes = build_severity_notes(40)
    for index, value in ((3, "mild"), (4, None)):
        first_span, *other_spans = notes[index].spans
        notes[index] = replace(notes[index], spans=(first_span.replace_attribute("severity", value), *other_spans))
    notes = [replace(note, done=("attributes",)) for note in notes]
    findings = steps.validate(Study(notes, SCHEMA), quick=True)[:2]
    assert {(item.note, item.task, item.edits[0].value, item.edits[0].was) for item in findings} == {
        ("n3", "attributes", "severe", "mild"),
        ("n4", "attributes", "severe", None),
    }


def test_trained_models_follow_a_rename_and_a_new_attribute(db):
    unseen = parse_markup("Has terrible [gout]. Denies [rash].", "unseen")
    project = make_project([*build_severity_notes(12), unseen], schema=SCHEMA)
    call_command("train", project="ward")
    assert set(TrainedModel.objects.values_list("task", flat=True)) == {"concepts", "attributes"}
    attributes = [*to_builtins(SCHEMA.spans[0].attributes), {"name": "Negated", "values": [True]}]
    assert put_attributes(project, attributes).status_code == 200
    create_client(project).post(f"{API}schema/rename/", {"kind": "spans", "name": "problem", "to": "Sign"})
    finish_jobs()
    call_command("predict", project="ward", given=["concepts"])
    first, second = list_attributes(project, "unseen", "predicted")
    assert (first, second["Negated"]) == ({"temporality": "current", "severity": "severe"}, True)
    assert load_stored_document(project, "unseen", "predicted").done == ("concepts", "attributes")


def test_untrained_prediction_links_problems_to_the_built_in_terminology(db):
    project = make_project([parse_markup("Has [hypertension] and a [scan|test].")], schema=get_preset("i2b2-2010"))
    call_command("predict", project="ward", given=["concepts"])
    assert [span.link_key for span in load_stored_document(project, layer="predicted").spans] == ["i10", None]


def test_trained_concept_model_links_only_if_the_project_codes_or_the_spans_are_given(db):
    notes = [parse_markup(f"Day {n}. Has [hypertension].", f"n{n}") for n in range(4)]
    project = make_project(notes, schema=Schema(spans=(SpanType("problem"),)))
    call_command("train", project="ward")

    def predict_codes(**options):
        call_command("predict", project="ward", **options)
        return [span.link_key for span in load_stored_document(project, "n0", "predicted").spans]

    assert (predict_codes(), predict_codes(given=["concepts"])) == ([None], ["i10"])
    schema = Schema(spans=(SpanType("problem", terminology="ICD-10-CM"),))
    assert create_client(project).put(f"{API}schema/", to_builtins(schema)).status_code == 200
    assert predict_codes() == ["i10"]


def test_links_are_trained_borrowed_scored_and_cross_validated(db, capsys):
    def build_notes(numbers):
        sources = {n: f"Day {n}: [zorbitis|Sign] or [quillosis|Sign], {'x' * n}." for n in numbers}
        values = {"code": "Z1", "side": "left"}, {"code": "Q2"}
        return [build_note(source, *values, name=str(n), done=ALL_DONE) for n, source in sources.items()]

    make_project(build_notes(range(6)))
    make_project(build_notes([20]), name="other")
    call_command("train", project="ward")
    call_command("predict", project="other", model_from="ward", given=["concepts"])
    capsys.readouterr()
    call_command("evaluate", project="other", json=True)
    scores = json.loads(capsys.readouterr().out)
    assert (scores["links"]["accuracy"], scores["links"]["support"], scores["attributes"]["f1"]) == (1, 2, 1)
    for task in ("links", "attributes"):
        call_command("experiment", project="ward", task=task, folds=2, baseline=True)
        assert f"{task.capitalize()} by class" in capsys.readouterr().out
    assert Experiment.objects.count() == 2
