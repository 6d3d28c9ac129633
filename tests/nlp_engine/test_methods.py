"""The contract that the model of every row in the method table meets."""

import msgspec
import pytest
from msgspec.structs import replace

from nlp_engine.document import TASKS, Link
from nlp_engine.errors import NotEnoughData, NotTrained, UserError
from nlp_engine.estimator import Annotator, Estimator, ModelSummary
from nlp_engine.methods import METHODS, get_method, get_methods, merge_settings, parse_settings
from nlp_engine.pipeline import Pipeline
from nlp_engine.schema import RelationType, Schema, SpanType
from nlp_engine.tasks import TASK_SPECS, keep_given_annotations
from tests.support.markup import parse_markup
from tests.support.toy_models import TOY_ANNOTATOR, TOY_ESTIMATOR, add_toy_methods

ALL_METHODS = [*METHODS, TOY_ESTIMATOR, TOY_ANNOTATOR]
# Importing TensorFlow or PyTorch is slow, and `llm` needs a server. These methods have their own tests.
SLOW_METHODS = {("labels", "cnn"), *((row.task, row.name) for row in METHODS if row.name in ("transformer", "llm"))}
FAST_METHODS = [method for method in ALL_METHODS if (method.task, method.name) not in SLOW_METHODS]
# The linker also predicts without gold.
LEARNING_METHODS = [row for row in FAST_METHODS if row.learns_from_gold and row.name not in ("auto", "lexical")]
RELATION_RULE_SCHEMA = Schema(
    spans=(SpanType("treatment"), SpanType("problem")),
    relations=(RelationType("TrAP", (("treatment", "problem"),), nearest="head"),),
)


def format_id(method):
    return f"{method.task}-{method.name}"


def build_note(number, *, done=TASKS):
    note = parse_note(number, done)
    return replace(note, spans=tuple(add_negation_and_link(span, note.text) for span in note.spans))


def add_negation_and_link(span, text):
    if span.label != "problem":
        return span
    negation = "negated" if span.assertion == "absent" else "affirmed"
    return replace(span.replace_attribute("negation", negation), links=(Link("local", f"{span.quote(text)}-1"),))


def parse_note(number, done):
    problem, drug = ("gout", "asthma", "anemia")[number % 3], ("aspirin", "insulin")[number // 2 % 2]
    if number % 2:
        source = (
            f"Day {number}. [{drug}|treatment] was given for [{problem}|problem|present]. Has [gout|problem|present]."
        )
        return parse_markup(source, str(number), relations=[("T1", "TrAP", "T2")], labels={"Gout": "Y"}, done=done)
    source = f"Day {number}. Takes [{drug}|treatment] and denies [nausea|problem|absent]."
    return parse_markup(source, str(number), labels={"Gout": "N"}, done=done)


GOLD = [build_note(number) for number in range(24)]
UNSEEN = [build_note(number) for number in (31, 32)]


def get_annotations(task, documents):
    extract = {
        "concepts": lambda note: [span.key for span in note.spans],
        "assertions": lambda note: [span.assertion for span in note.spans],
        "attributes": lambda note: [span.attributes.get("negation") for span in note.spans],
        "links": lambda note: [span.link_key for span in note.spans if span.label == "problem"],
        "relations": lambda note: [(relation.head, relation.label, relation.tail) for relation in note.relations],
        "labels": lambda note: note.labels,
    }[task]
    return list(map(extract, documents))


def keep_inputs(task, documents):
    return [keep_given_annotations(document, TASK_SPECS[task].inputs) for document in documents]


def build_model(method):
    schema = RELATION_RULE_SCHEMA if (method.task, method.name) == ("relations", "rules") else None
    return method.import_annotator_class()(method.import_settings_class()(method=method.name), schema=schema)


def assert_predicts_gold(method, predicted):
    if (method.task, method.name) == ("relations", "rules"):  # the rule relates every problem to its nearest treatment
        assert get_annotations("relations", predicted) == [[("T1", "TrAP", "T2")]] * 2
    else:
        assert get_annotations(method.task, predicted) == get_annotations(method.task, UNSEEN)


@pytest.fixture(scope="module", params=FAST_METHODS, ids=format_id)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    return build_model(method).fit(GOLD) if method.is_trainable else build_model(method)


@pytest.mark.parametrize("row", ALL_METHODS, ids=format_id)
def test_row_matches_its_class_and_settings(row, monkeypatch):
    add_toy_methods(monkeypatch)
    assert get_method(row.task, row.name) is row
    model = build_model(row)
    assert (isinstance(model, Annotator), isinstance(model, Estimator)) == (True, row.is_trainable)
    assert parse_settings(row.task, model.settings) == model.settings
    assert model.settings.seed == 0


def test_every_task_has_a_spec_with_valid_methods_that_follows_its_inputs():
    assert TASK_SPECS.keys() == set(TASKS)
    for index, (task, spec) in enumerate(TASK_SPECS.items()):
        assert {spec.default_method, spec.fallback_method} - {None} <= get_methods(task).keys()
        assert parse_settings(task, spec.baseline).method == spec.baseline["method"]
        assert set(spec.inputs) <= set(list(TASK_SPECS)[:index])


def test_model_predicts_unseen_notes_and_marks_its_task_done(method, model):
    predicted = model.predict(keep_inputs(method.task, UNSEEN))
    assert_predicts_gold(method, predicted)
    assert [(note.name, note.text) for note in predicted] == [(note.name, note.text) for note in UNSEEN]
    assert all(method.task in note.done for note in predicted)


def test_existing_annotations_do_not_affect_predictions(method, model):
    wrong = [parse_markup(UNSEEN[0].text.replace("gout", "[gout|problem|absent]"), labels={"Gout": "N"}, done=TASKS)]
    expected = get_annotations(method.task, model.predict(keep_inputs(method.task, wrong)))
    assert get_annotations(method.task, model.predict(wrong)) == expected


def test_model_accepts_no_notes_and_blank_notes(model):
    assert model.predict([]) == []
    assert [note.spans for note in model.predict([parse_markup(""), parse_markup(" \r\n")])] == [(), ()]


def test_summary_has_the_declared_fields_and_names_a_method(method, model, monkeypatch):
    add_toy_methods(monkeypatch)
    summary = msgspec.json.decode(msgspec.json.encode(model.summary()))
    assert msgspec.convert(summary, ModelSummary) == summary
    assert summary["method"] in get_methods(method.task).keys() - {"auto"}


def test_loaded_model_gives_the_same_predictions(method, model, tmp_path):
    if not method.is_trainable:
        pytest.skip("an annotator is not saved")
    model.save(tmp_path)
    loaded = type(model).load(tmp_path)
    assert loaded.predict(UNSEEN) == model.predict(UNSEEN)
    for name in ("features", "seed"):
        assert getattr(loaded.settings, name, None) == getattr(model.settings, name, None)
    assert msgspec.json.encode(loaded.summary(), order="sorted") == msgspec.json.encode(model.summary(), order="sorted")


def test_refitting_resets_the_model_and_ignores_unfinished_notes(method, model):
    if not method.is_trainable:
        pytest.skip("an annotator is not fitted")
    other = [
        parse_markup("[Flu|x|possible] or [cold|x|absent]", "x", relations=[("T1", "OR", "T2")], labels={"Flu": "Y"})
    ]
    unfinished = keep_inputs(method.task, [build_note(number, done=()) for number in range(41, 61, 2)])
    refitted = build_model(method).fit(other + GOLD).fit(GOLD)
    assert refitted.predict(UNSEEN) == model.predict(UNSEEN)
    predicted = refitted.fit(GOLD + unfinished).predict(UNSEEN)
    assert_predicts_gold(method, predicted)


@pytest.mark.parametrize("row", LEARNING_METHODS, ids=format_id)
def test_estimator_raises_when_untrained_or_without_gold(row):
    with pytest.raises(NotTrained):
        build_model(row).predict(UNSEEN)
    for documents in ([], [parse_markup(" ", done=TASKS)]):
        with pytest.raises(NotEnoughData):
            build_model(row).fit(documents)


@pytest.mark.parametrize("task", [task for task in TASKS if len(get_methods(task)) > 1])
def test_entry_point_rejects_a_method_that_it_does_not_implement(task):
    model = build_model(get_method(task))
    model.settings = replace(model.settings, method="memory")
    with pytest.raises(UserError, match="no method named 'memory'"):
        model.fit(GOLD)


def test_one_row_adds_an_estimator_to_the_pipeline(monkeypatch, tmp_path):
    settings = {"concepts": {"method": "memory"}}
    with pytest.raises(UserError, match="no method named 'memory'"):
        Pipeline(settings)
    add_toy_methods(monkeypatch)
    Pipeline(settings).fit(GOLD, tasks=["concepts"]).save(tmp_path)
    loaded = Pipeline.load(tmp_path)
    assert loaded.summary() == {"concepts": {"method": "memory", "weights": 6, "messages": []}}
    assert get_annotations("assertions", loaded.predict(UNSEEN)) == get_annotations("assertions", UNSEEN)


def test_one_row_adds_an_annotator_that_predicts_without_training(monkeypatch):
    add_toy_methods(monkeypatch)
    pipeline = Pipeline({"concepts": {"method": "word-list"}})
    [note] = pipeline.predict(["Headache and gout."])
    assert [span.quote(note.text) for span in note.spans] == ["gout"]
    with pytest.raises(UserError, match="cannot be trained"):
        pipeline.fit(GOLD, tasks=["concepts"])


def test_settings_are_kept_only_for_a_method_with_the_same_settings_class(monkeypatch):
    add_toy_methods(monkeypatch)
    assert merge_settings("concepts", {"window": 3}, {"method": "crf"}) == {"window": 3, "method": "crf"}
    assert merge_settings("concepts", {"window": 3}, {"method": "memory"}) == {"method": "memory"}
