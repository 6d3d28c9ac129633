from itertools import pairwise

import numpy as np
import pycrfsuite
import pytest

from nlp_engine.errors import NotEnoughData
from nlp_engine.ml.crf import Block, Crf, CrfTrainingSettings, Features, Lattice, model, train

NAMES = ["a", "b", "c"]


def generate_sample(seed, sentences=40):
    """Noisy words and tags, as features and in CRFsuite's own form."""
    random = np.random.default_rng(seed)
    bounds = np.append(0, random.integers(1, 9, sentences).cumsum())
    numbers = random.integers(0, 12, bounds[-1])
    tags = (numbers + np.roll(numbers, 1) // 6 + (random.random(len(numbers)) < 0.2)) % 3
    words = [f"w{number}" for number in numbers]
    items = [
        [[f"{step}{words[i + step]}" for step in (-2, 0, 1) if start <= i + step < end] for i in range(start, end)]
        for start, end in pairwise(bounds)
    ]
    return Features(bounds, [Block.from_strings("word", words, (-2, 0, 1))]), tags, items


def test_tags_and_probabilities_are_those_of_crfsuites_own_tagger(tmp_path):
    features, tags, items = generate_sample(0)
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.05, "c2": 0.1, "max_iterations": 60}, verbose=False)
    trainer.set("feature.possible_transitions", True)
    for sentence, (start, end) in zip(items, pairwise(features.sentence_offsets), strict=True):
        trainer.append(sentence, [NAMES[tag] for tag in tags[start:end]])
    trainer.train(str(tmp_path / "oracle"))
    oracle = pycrfsuite.Tagger()
    oracle.open(str(tmp_path / "oracle"))
    train(features, tags, NAMES, CrfTrainingSettings("lbfgs", 60, l1=0.05, l2=0.1)).save(tmp_path / "ours")

    features, tags, items = generate_sample(1)
    lattice = Crf.load(tmp_path / "ours").build_lattice(features)
    best, logs = lattice.decode_viterbi(), lattice.compute_log_probabilities(tags)
    for sentence, (start, end), log in zip(items, pairwise(features.sentence_offsets), logs, strict=True):
        assert [NAMES[tag] for tag in best[start:end]] == oracle.tag(sentence)
        expected = [[oracle.marginal(name, i) for name in NAMES] for i in range(end - start)]
        assert lattice.marginals[start:end] == pytest.approx(np.array(expected), abs=1e-3)
        assert log == pytest.approx(np.log(oracle.probability([NAMES[tag] for tag in tags[start:end]])), abs=1e-2)


def test_sgd_predicts_held_out_tags_as_well_as_crfsuite():
    features, tags, _ = generate_sample(0, sentences=400)
    held_out, expected_tags, _ = generate_sample(1, sentences=400)
    sgd_loss, lbfgs_loss = (
        -train(features, tags, NAMES, settings).build_lattice(held_out).compute_log_probabilities(expected_tags).mean()
        for settings in (CrfTrainingSettings("sgd", 5), CrfTrainingSettings("lbfgs"))
    )
    assert sgd_loss < 1.1 * lbfgs_loss


def test_expected_transitions_are_those_of_all_taggings_by_their_probability():
    random = np.random.default_rng(0)
    emissions, transitions = (random.normal(size=(rows, 3)).astype(np.float32) for rows in (6, 3))
    lattice = Lattice(emissions, transitions, np.array([0, 2, 3, 6]))
    expected = np.zeros((3, 3))
    for tags in np.indices([3] * 6).reshape(6, -1).T:
        np.add.at(expected, (tags[[0, 3, 4]], tags[[1, 4, 5]]), np.exp(lattice.compute_log_probabilities(tags).sum()))
    assert lattice.compute_expected_transitions() == pytest.approx(expected, abs=1e-4)


def test_a_seed_gives_the_same_weights_again():
    features, tags, _ = generate_sample(0)
    runs = [
        train(features, tags, NAMES, CrfTrainingSettings("sgd", 3), seed=seed).transitions.tolist()
        for seed in (1, 2, 1)
    ]
    assert runs[0] == runs[2] != runs[1]


@pytest.mark.parametrize("algorithm", ["lbfgs", "sgd"])
def test_a_tag_that_never_occurs_is_never_predicted(algorithm):
    features, tags, _ = generate_sample(0)
    assert set(
        train(features, tags * 0 + 1, NAMES, CrfTrainingSettings(algorithm)).build_lattice(features).decode_viterbi()
    ) == {1}


@pytest.mark.parametrize("algorithm", ["lbfgs", "sgd"])
def test_progress_can_cancel_training(algorithm):
    shares = []

    def cancel(fraction, step):
        shares.append(fraction)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        train(*generate_sample(0)[:2], NAMES, CrfTrainingSettings(algorithm, 20), progress=cancel)
    assert len(shares) == 1


def test_sgd_without_a_frequent_attribute_learns_only_transitions():
    features, tags, _ = generate_sample(0)
    assert train(features, tags, NAMES, CrfTrainingSettings("sgd", 1, min_count=10_000)).weight_count == len(NAMES) ** 2


def test_training_without_tokens_raises_an_error():
    with pytest.raises(NotEnoughData, match="no words"):
        train(Features(np.array([0]), []), np.array([], int), NAMES)


def test_emissions_do_not_depend_on_the_chunk_size(monkeypatch, tmp_path):
    features, tags, _ = generate_sample(0)
    train(features, tags, NAMES).save(tmp_path / "model")
    expected = Crf.load(tmp_path / "model").build_lattice(features).emissions
    monkeypatch.setattr(model, "CHUNK_CELL_COUNT", 10)
    assert Crf.load(tmp_path / "model").build_lattice(features).emissions == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("scale", [0.1, 3, 30])
def test_marginals_of_a_long_sentence_with_extreme_scores_match_a_log_space_recursion(scale):
    random = np.random.default_rng(0)
    emissions, transitions = (random.uniform(-limit, 0, (rows, 3)) for limit, rows in ((35, 300), (scale, 3)))
    forward, backward = emissions.copy(), np.zeros_like(emissions)
    for step in range(1, 300):
        forward[step] += np.logaddexp.reduce(forward[step - 1, :, None] + transitions, axis=0)
        backward[-step - 1] = np.logaddexp.reduce(transitions + emissions[-step] + backward[-step], axis=1)
    lattice = Lattice(emissions.astype(np.float32), transitions.astype(np.float32), np.array([0, 300]))
    assert lattice.marginals == pytest.approx(np.exp(forward + backward - np.logaddexp.reduce(forward[-1])), abs=1e-4)
