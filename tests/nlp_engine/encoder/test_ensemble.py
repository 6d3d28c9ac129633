"""What the encoder models of all tasks have in common."""

import json
import subprocess
import sys

import msgspec
import pytest

from nlp_engine.bundle import load_bundle, save_bundle
from nlp_engine.document import TASKS
from nlp_engine.editing.label_mapping import LabelMapping
from nlp_engine.encoder import export_encoder
from nlp_engine.encoder.concepts import EncoderTagger
from nlp_engine.errors import NotEnoughData, NotTrained, UserError
from nlp_engine.estimator import ModelSummary
from nlp_engine.methods import build_estimator
from nlp_engine.pipeline import Pipeline
from nlp_engine.recognizer_settings import Recognizers
from nlp_engine.schema import SpanType
from tests.nlp_engine.test_methods import GOLD, UNSEEN, get_annotations, keep_inputs
from tests.support.markup import parse_markup
from tests.support.shared import ROOT

ENCODER_TASKS = ["concepts", "attributes", "relations"]
RENAMES = LabelMapping(spans={"problem": "finding"}, relations={"TrAP": "treats"})


@pytest.fixture(scope="module")
def pipeline(build_settings):
    return Pipeline(dict.fromkeys(ENCODER_TASKS, build_settings(encoder_weight=1))).fit(GOLD, tasks=ENCODER_TASKS)


@pytest.fixture(scope="module")
def directory(pipeline, tmp_path_factory):
    pipeline.save(directory := tmp_path_factory.mktemp("pipeline"))
    return directory


@pytest.mark.parametrize("task", ENCODER_TASKS)
def test_encoder_alone_predicts_unseen_and_blank_notes(pipeline, task):
    model = pipeline.models[task]
    predicted = model.predict(keep_inputs(task, UNSEEN))
    assert get_annotations(task, predicted) == get_annotations(task, UNSEEN)
    assert all(task in note.done for note in predicted)
    assert model.predict([]) == []
    assert [note.spans for note in model.predict([parse_markup(""), parse_markup(" \r\n")])] == [(), ()]


@pytest.mark.parametrize("task", ENCODER_TASKS)
def test_weight_zero_gives_the_linear_model_and_others_change_the_scores(pipeline, task):
    model, inputs = pipeline.models[task], keep_inputs(task, UNSEEN)
    expected = model.linear_model.predict(inputs)
    assert model.replace_weight(0).predict(inputs) == expected
    assert model.replace_weight(0.5).predict(inputs) != expected


@pytest.mark.parametrize("task", ["attributes", "relations"])
def test_averaged_probabilities_sum_to_one(pipeline, task):
    distributions = pipeline.models[task].replace_weight(0.5).probabilities(UNSEEN)[0].values()
    assert [sum(item.values()) for item in distributions] == pytest.approx([1] * max(len(distributions), 1))


def test_loaded_pipeline_has_the_same_predictions_and_summary(pipeline, directory):
    loaded = Pipeline.load(directory)
    assert loaded.predict(UNSEEN) == pipeline.predict(UNSEEN)
    assert loaded.summary() == pipeline.summary()
    for summary in loaded.summary().values():
        assert msgspec.convert(summary, ModelSummary) == summary
        assert (summary["method"], summary["encoder"]["weight"], summary["encoder"]["epochs"]) == ("transformer", 1, 20)


def test_bundle_applies_renames_and_the_recognizers_of_a_later_label(directory, tmp_path):
    loaded = Pipeline.load(directory)
    loaded.apply_label_mapping(RENAMES)
    day = SpanType("day", recognizers=Recognizers(terms=("Day",)))
    loaded.schema = msgspec.structs.replace(loaded.schema, spans=(*loaded.schema.spans, day))
    save_bundle(loaded, tmp_path, {}, [])
    [note] = load_bundle(tmp_path).predict([UNSEEN[0].text])
    assert [span.label for span in note.spans] == ["day", "treatment", "finding", "finding"]
    assert [(item.head, item.label, item.tail) for item in note.relations] == [("T2", "treats", "T3")]


def test_exported_directories_run_in_transformers_pipelines(directory, tmp_path):
    import transformers

    for task in ENCODER_TASKS:
        export_encoder(task, directory / task, tmp_path / task, RENAMES)
    tagger = transformers.pipeline("token-classification", str(tmp_path / "concepts"), aggregation_strategy="first")
    entities = tagger("Day 4. Takes aspirin and denies nausea.")
    assert [(item["word"], item["entity_group"]) for item in entities] == [
        ("aspirin", "treatment"),
        ("nausea", "finding"),
    ]
    classifier = transformers.pipeline("text-classification", str(tmp_path / "attributes"))
    assert classifier("Takes aspirin and denies @ problem : nausea @ .")[0]["label"] == "negation=negated"
    config = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "relations").config
    assert config.id2label == {0: "no_relation", 1: "treats>"}


def test_deleted_label_is_exported_as_the_negative_class(directory, tmp_path):
    export_encoder("concepts", directory / "concepts", tmp_path, LabelMapping(spans={"problem": None}))
    config = json.loads((tmp_path / "config.json").read_text())
    assert list(config["id2label"].values()) == ["O", "O", "O", "B-treatment", "I-treatment"]
    assert config["label2id"]["O"] == 0


def test_only_training_and_prediction_need_the_extra(directory, tmp_path):
    program = f"""
import sys
from pathlib import Path
sys.modules["torch"] = sys.modules["transformers"] = None
from nlp_engine.encoder import EncoderSettings, estimate_cpu_seconds, export_encoder
from nlp_engine.pipeline import Pipeline
pipeline = Pipeline.load({str(directory)!r})
pipeline.summary()
pipeline.save("copy")
export_encoder("concepts", Path("copy/concepts"), Path("export"))
estimate_cpu_seconds("concepts", EncoderSettings(), character_count=1000)
pipeline.predict(["Has gout."])
"""
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{program}"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "UserError" in process.stderr
    assert "pip install 'clinreview[transformer]'" in process.stderr
    assert (tmp_path / "export/model.safetensors").is_file()


@pytest.mark.parametrize("task", ENCODER_TASKS)
def test_untrained_model_and_missing_gold_raise(task, build_settings):
    model = build_estimator(task, build_settings(), None, None)
    with pytest.raises(NotTrained):
        model.predict(UNSEEN)
    for documents in ([], [parse_markup(" ", done=TASKS)], [msgspec.structs.replace(GOLD[1], done=())]):
        with pytest.raises(NotEnoughData):
            model.fit(documents)


def test_validation_rejects_an_encoder_that_learned_nothing(build_settings):
    notes = [parse_markup(f"Visit {number}. " + "Has [gout] and [rash]. " * 6, str(number)) for number in range(20)]
    model = EncoderTagger(build_settings(epochs=1, learning_rate=1e-9)).fit(notes)
    summary = model.summary()["encoder"]
    assert summary["validation_notes"] == 2
    assert summary["validation_f1"]["1"] < summary["validation_f1"][f"{summary['weight']:g}"] == 1
    assert "F1 on 2 held-out training notes: 100.0" in model.summary()["messages"][0]


def test_seed_determines_the_model_and_little_gold_gets_the_default_weight(build_settings):
    models = [EncoderTagger(build_settings(epochs=2, seed=seed)).fit(GOLD[:6]) for seed in (1, 1, 2)]
    first, second, third = (model.replace_weight(1).predict_span_probabilities(UNSEEN, 0.01) for model in models)
    assert first == second != third
    assert models[0].encoder_weight == 0.5
    assert "too little gold" in models[0].summary()["messages"][0]


def test_progress_rises_and_can_cancel_fine_tuning(build_settings):
    fractions = []

    def cancel_halfway(fraction, step):
        fractions.append(fraction)
        if "epoch 3" in step:
            raise InterruptedError

    model = EncoderTagger(build_settings(epochs=4))
    with pytest.raises(InterruptedError):
        model.fit(GOLD, cancel_halfway)
    assert fractions == sorted(fractions)
    assert 0.4 < fractions[-1] < 0.6
    with pytest.raises(NotTrained):
        model.predict(UNSEEN)


def test_invalid_weight_is_refused(pipeline):
    with pytest.raises(UserError, match=r"between 0 and 1, not 1\.5"):
        pipeline.models["concepts"].replace_weight(1.5)
