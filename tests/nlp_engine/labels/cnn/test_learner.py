import numpy as np
import pytest
from msgspec.structs import replace

from nlp_engine.errors import UserError
from nlp_engine.labels import CnnSettings, DocumentClassifier, LabelSettings, Triggers
from nlp_engine.labels.cnn.windows import Channel
from nlp_engine.labels.comparison import Trial, repeat_cnn
from nlp_engine.labels.preprocessing import get_preprocessor
from nlp_engine.labels.topics import Label
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.vectors import Vectors
from tests.support.labelled_notes import build_labelled_corpus

# No note has a trigger phrase, so the word channel is empty: only the drug distinguishes the classes.
DRUGS = {"Takes warfarin.": "Y", "Takes apixaban.": "Y", "Takes cetirizine.": "N", "Takes ibuprofen.": "N"}
CNN = LabelSettings(method="cnn", triggers={"Risk": Triggers(terms=("bleeding risk",))})
SMALL = CnnSettings(filters=16, hidden=8, width=8, epochs=25, learning_rate=0.02)


def compute_accuracy(model, notes, label="Risk"):
    return np.mean(
        [
            gold.labels[label] == predicted.labels[label]
            for gold, predicted in zip(notes, model.predict(notes), strict=True)
        ]
    )


def test_the_published_network_learns_from_the_concept_channel_alone(tmp_path):
    train, unseen = build_labelled_corpus("Risk", DRUGS, each=20), build_labelled_corpus("Risk", DRUGS, each=5, seed=1)
    model = DocumentClassifier(CNN).fit(train)
    words_only = DocumentClassifier(replace(CNN, features=("triggers",))).fit(train)
    assert (compute_accuracy(model, unseen), compute_accuracy(words_only, unseen)) == (1, 0.5)
    (network,) = model.model.learner.networks
    assert sum(values.size for values in network.weights.values()) == 578_434
    model.save(tmp_path)
    assert DocumentClassifier.load(tmp_path).probabilities(unseen) == model.probabilities(unseen)


def test_the_optimized_convolution_and_its_gradient_match_tensorflow():
    from nlp_engine.labels.cnn.network import convolve_and_pool, tf

    random, keys = np.random.default_rng(0), list("abcdefgh")
    vectors = Vectors(keys, random.normal(size=(8, 6)).astype(np.float32))
    filter_sets = [["abcdefgha", "", "ab?", "ab?"], ["hg", "ccccccd", "", "badcafe"]]
    filters, bias = tf.constant(random.normal(size=(2, 6, 5 * 4)), tf.float32), tf.ones((2, 1, 4))

    def convolve_with_tensorflow(index, items):
        rows = [vectors.matrix[keys.index(item)] if item in keys else np.zeros(6) for item in items.ljust(5)]
        kernel = tf.transpose(tf.reshape(filters[index], (6, 5, 4)), (1, 0, 2))
        return tf.reduce_max(tf.nn.conv1d(np.array([rows], np.float32), kernel, 1, "VALID")[0], axis=0) + 1

    with tf.GradientTape(persistent=True) as tape:
        tape.watch(filters)
        actual = convolve_and_pool(Channel(filter_sets, vectors, 5).build_batch(np.arange(4)), filters, bias)
        expected = tf.stack(
            [[convolve_with_tensorflow(index, items) for items in notes] for index, notes in enumerate(filter_sets)]
        )
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    np.testing.assert_allclose(tape.gradient(actual, filters), tape.gradient(expected, filters), atol=1e-4)


@pytest.mark.parametrize(("shared", "network_count"), [(True, 1), (False, 2)])
def test_labels_share_one_network_unless_sharing_is_disabled(shared, network_count):
    notes = build_labelled_corpus("Risk", DRUGS)
    notes = [
        replace(
            note, labels=note.labels | {"Gout": "YN"[index % 3 > 0]}, text=note.text + " Has gout." * (index % 3 == 0)
        )
        for index, note in enumerate(notes)
    ]
    model = DocumentClassifier(replace(CNN, cnn=replace(SMALL, shared=shared))).fit(notes)
    assert len(model.model.learner.networks) == network_count
    assert compute_accuracy(model, notes) == compute_accuracy(model, notes, "Gout") == 1


def test_loaded_vectors_keep_their_dimension(tmp_path):
    (tmp_path / "words.txt").write_text("2 3\nRisk 1 0 0\nunused 0 1 0\n")
    settings = replace(CNN, cnn=replace(SMALL, epochs=1), word_vectors=str(tmp_path / "words.txt"))
    words = DocumentClassifier(settings).fit(build_labelled_corpus("Risk", DRUGS)).model.learner.vectors["triggers"]
    assert (words.keys, words.matrix.tolist()) == (["risk"], [[1, 0, 0]])
    with pytest.raises(UserError, match="concept vectors have none"):
        DocumentClassifier(replace(settings, concept_vectors=settings.word_vectors)).fit(
            build_labelled_corpus("Risk", DRUGS)
        )


def test_training_reports_the_coverage_of_loaded_concept_vectors(tmp_path):
    notes = build_labelled_corpus("Risk", DRUGS)
    concepts = {
        concept
        for note in get_preprocessor(Lexicon.builtin()).preprocess_texts([note.text for note in notes])
        for concept in note.concepts[0]
    }
    (tmp_path / "concepts.csv").write_text(f"{min(concepts)},1,0,0\n")
    settings = replace(CNN, cnn=replace(SMALL, epochs=1), concept_vectors=str(tmp_path / "concepts.csv"))
    (message,) = DocumentClassifier(settings).fit(notes).summary()["messages"]
    assert len(concepts) > 1 and f"cover 1 of the {len(concepts)} concepts" in message


def test_training_reports_progress_and_can_be_cancelled():
    def cancel_in_second_epoch(fraction, step):
        if "epoch 2 of" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        DocumentClassifier(replace(CNN, cnn=SMALL)).fit(build_labelled_corpus("Risk", DRUGS), cancel_in_second_epoch)


def test_repeated_runs_are_tested_against_each_baseline_and_repeat_exactly():
    notes, settings = build_labelled_corpus("Risk", DRUGS), replace(CNN, cnn=replace(SMALL, epochs=1))
    trial = Trial(notes[:32], notes[32:], [Label("Risk", ("Y", "N"))], settings, Lexicon.builtin())
    repeats = repeat_cnn(trial, runs=3)
    test = repeats.tests["micro_f1"]["rules"]
    assert (test.runs, test.baseline, test.mean) == (3, 0.5, pytest.approx(np.mean(repeats.runs["micro_f1"])))
    assert trial.evaluate_method("cnn", run=1) == trial.evaluate_method("cnn", run=1)
