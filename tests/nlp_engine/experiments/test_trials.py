import random

import pytest
from msgspec.structs import replace

from nlp_engine.document import Document
from nlp_engine.experiments.design import (
    Candidate,
)
from nlp_engine.experiments.results import pool_trials
from nlp_engine.experiments.trials import Dataset, run_trial
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.schema import Schema
from tests.support.markup import parse_markup


def generate_word(generator):
    return "".join(generator.choice("bdfgklmnprstvz") + generator.choice("aeiou") for _ in range(4))


def cross_validate(notes, task, **settings):
    dataset, candidate = Dataset(notes, Schema().extend_with(notes)), Candidate("model", {task: settings}, 0)
    *folds, final_trial = (run_trial(dataset, candidate, 4, fold) for fold in (0, 1, 2, 3, None))
    return pool_trials(candidate, folds, final_trial, dataset.schema)


def build_patient_notes(task, *, shuffled):
    """Return two notes and a copy for each patient, with a unique word that reveals the label if folds leak.

    Unless `shuffled`, the label also follows from a word that all the notes use.
    """
    generator, notes = random.Random(1), []
    for patient in range(120):
        word, group = generate_word(generator), patient % 2
        label = generator.randrange(2) if shuffled else group
        for visit, meta in (("Today", {"patient_id": patient}), ("Again", {"patient_id": patient}), ("TODAY", {})):
            span = {
                "concepts": f"{word}|{'AB'[label]}",
                "assertions": f"{word}|problem|{['present', 'absent'][label]}",
            }
            source = f"{visit} [{span.get(task, word + '|A')}] {['worsens', 'improves'][group]} [it|C]."
            relations, labels = [("T1", "RS"[label], "T2")], {"Flag": "YN"[label]}
            notes.append(parse_markup(source, f"{patient} {visit}", relations=relations, labels=labels, meta=meta))
    return notes


@pytest.mark.parametrize(
    ("task", "method"), [("concepts", "crf"), ("assertions", "svm"), ("relations", "svm"), ("labels", "wide")]
)
def test_shuffled_labels_score_at_chance_and_true_ones_are_learned(task, method):
    def compute_accuracy(*, shuffled):
        scores = cross_validate(build_patient_notes(task, shuffled=shuffled), task, method=method).scores[task]
        if task == "concepts":
            return (scores["tp"] - scores["by_class"]["C"]["tp"]) / 360
        return scores.get("accuracy", scores["precision"])

    assert compute_accuracy(shuffled=True) == pytest.approx(0.5, abs=0.13)
    assert compute_accuracy(shuffled=False) > 0.9


@pytest.mark.parametrize("task", ["concepts", "assertions", "relations"])
def test_features_are_extracted_for_the_first_fold_and_then_reused(task, monkeypatch):
    extracted, once = [], FeatureCache.get_or_compute
    monkeypatch.setattr(
        FeatureCache,
        "get_or_compute",
        lambda pool, key, extract: once(pool, key, lambda: extracted.append(key) or extract()),
    )
    notes = build_patient_notes(task, shuffled=False)[:30]
    dataset = Dataset(notes, Schema().extend_with(notes))
    candidate = Candidate("model", {task: {"method": "crf" if task == "concepts" else "svm"}}, 0)
    run_trial(dataset, candidate, 3, 0)
    after_first = len(extracted)
    with_pool = run_trial(dataset, candidate, 3, 1)
    assert 0 < after_first == len(extracted)
    dataset.feature_cache = None
    assert run_trial(dataset, candidate, 3, 1).notes == with_pool.notes


def test_noisy_labels_take_more_bits_to_describe():
    clean, noisy = (cross_validate(build_patient_notes("concepts", shuffled=s)[:90], "concepts") for s in (False, True))
    assert 0 < clean.costs.bits < noisy.costs.bits


def test_an_earlier_gold_is_trained_on_but_not_scored_against():
    notes = build_patient_notes("concepts", shuffled=False)[:60]
    earlier_gold: list[Document] = [replace(note, spans=note.spans[1:], relations=()) for note in notes]
    trial = run_trial(
        Dataset(notes, Schema().extend_with(notes), earlier_gold=earlier_gold),
        Candidate("before", {"concepts": {}}, 0),
        2,
        0,
    )
    assert set(trial.notes["concepts"].values()) == {(1, 0, 1)}
