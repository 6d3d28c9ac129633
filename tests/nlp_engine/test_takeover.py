"""A trained model replaces the rules label by label, and the schema's current rules predict the other labels."""

import json

import pytest
from msgspec.structs import replace

from nlp_engine.concepts import ConceptSettings, ConceptTagger
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.pipeline import Pipeline
from nlp_engine.recognizer_settings import Recognizers
from nlp_engine.relations import RelationClassifier
from nlp_engine.schema import RelationType, Schema, SpanType
from nlp_engine.schema_templates import get_template
from tests.support.markup import parse_markup
from tests.support.recognizers import build_medication_notes, list_relations, list_spans

GOLD = build_medication_notes()
SCHEMA = get_template("medications").schema
TEXT = "Visit 90. Takes atenolol 25 mg daily."
EXPECTED_SPANS = [("atenolol", "drug"), ("25", "dose"), ("daily", "frequency")]
TASKS = ["concepts", "relations"]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("model")
    Pipeline(schema=SCHEMA).fit(GOLD, tasks=TASKS).save(directory)
    return directory


def predict_note(pipeline, text=TEXT):
    return pipeline.predict([text], tasks=TASKS)[0]


def test_model_takes_over_where_it_is_better_and_rules_keep_labels_without_gold(directory):
    pipeline = Pipeline.load(directory)
    note = predict_note(pipeline)
    assert list_spans(note) == EXPECTED_SPANS
    assert note.spans[2].evidence["span"].reason == "Found by the built-in recognizer frequency."
    assert [span.score is None for span in note.spans[1:]] == [False, True]
    assert list_relations(note) == [("atenolol", "has_dose", "25"), ("atenolol", "has_frequency", "daily")]
    assert pipeline.summary()["concepts"]["takeover"]["dose"] == {"uses_model": True, "model_f1": 1, "rules_f1": 0}
    assert pipeline.models["relations"].predict(pipeline.models["concepts"].predict([note])) == [note]


def test_recognizers_keep_a_label_that_the_model_predicts_worse():
    tagger = ConceptTagger(ConceptSettings(features=()), schema=SCHEMA).fit(GOLD)
    assert "drug" not in tagger.summary()["model_labels"]
    assert ("atenolol", "drug") in list_spans(tagger.predict([parse_markup(TEXT)])[0])


def test_one_note_is_too_few_to_take_over():
    assert ("25 mg", "dose") in list_spans(predict_note(Pipeline(schema=SCHEMA).fit(GOLD[:1], tasks=TASKS)))


@pytest.mark.parametrize(("false_match_count", "expected_spans"), [(4, EXPECTED_SPANS), (5, EXPECTED_SPANS[:2])])
def test_recognizer_is_turned_off_once_enough_matches_are_false(false_match_count, expected_spans):
    gold = [replace(note, text=note.text.replace("mg.", "mg daily.")) for note in GOLD[:false_match_count]]
    pipeline = Pipeline(schema=SCHEMA).fit(gold + GOLD[false_match_count:], tasks=["concepts"])
    assert list_spans(predict_note(pipeline)) == expected_spans


def test_recognizers_are_features_that_generalize_to_unseen_words():
    words = [f"zor{letter}" for letter in "bcdfghjk"]
    schema = Schema(spans=(SpanType("X", recognizers=Recognizers(terms=(*words, "quux"))),))
    gold = [parse_markup(f"Saw [{word}|X] now. Saw {word}x now.", word) for word in words]
    tagger = ConceptTagger(ConceptSettings("crf", ("recognizers",)), schema=schema).fit(gold)
    [note] = tagger.predict([parse_markup("Saw quux now. Saw other now.")])
    assert (list_spans(note), tagger.summary()["model_labels"]) == ([("quux", "X")], ["X"])


def test_renamed_edited_and_added_labels_need_no_retraining(directory):
    pipeline = Pipeline.load(directory)
    pipeline.apply_label_mapping(LabelMapping(spans={"dose": "Amount", "frequency": "Timing"}))
    added = SpanType("dose", recognizers=Recognizers(terms=("visit",)))
    pipeline.schema = replace(pipeline.schema, spans=(*pipeline.schema.spans, added))
    note = predict_note(pipeline)
    assert list_spans(note) == [("Visit", "dose"), ("atenolol", "drug"), ("25", "Amount"), ("daily", "Timing")]
    assert len(note.relations) == 2


def test_model_saved_before_recognizers_is_joined_only_by_stated_ones(tmp_path):
    schema = Schema(spans=tuple(map(SpanType, ("drug", "dose", "frequency"))))
    Pipeline({"concepts": {"method": "crf", "features": ["words"]}}, schema=schema).fit(GOLD, tasks=["concepts"]).save(
        tmp_path
    )
    path = tmp_path / "concepts" / "concepts.json"
    state = json.loads(path.read_text())
    del state["recognizers"], state["takeover"]
    path.write_text(json.dumps(state))
    pipeline = Pipeline.load(tmp_path)
    assert ("daily", "frequency") not in list_spans(predict_note(pipeline))
    pipeline.schema = SCHEMA
    assert ("daily", "frequency") in list_spans(predict_note(pipeline))


def test_relation_joins_only_the_labels_that_gold_joins():
    schema = Schema(spans=(SpanType("drug"), SpanType("dose")), relations=(RelationType("has_dose"),))
    model = RelationClassifier(schema=schema).fit(GOLD)
    [note] = model.predict([parse_markup("Takes [Keppra|drug] [lamotrigine|drug] mg. Takes [Lasix|drug] [5|dose] mg.")])
    assert list_relations(note) == [("Lasix", "has_dose", "5")]


def test_nearest_rule_is_a_feature_of_the_relation_model():
    def count_weights(features):
        pipeline = Pipeline({"relations": {"features": features}}, schema=SCHEMA).fit(gold, tasks=["relations"])
        return pipeline.summary()["relations"]["weights"]

    source = "[A|drug] [1|dose] and [B|drug] [2|dose]"
    gold = [parse_markup(source, relations=[("T1", "has_dose", "T2"), ("T3", "has_dose", "T4")])]
    assert count_weights(["types", "nearest"]) > count_weights(["types"])
