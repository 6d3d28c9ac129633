import numpy as np
import pytest

from nlp_engine.lexical.grammar import CHUNKS, TAGS, assign_tags_and_chunks, get_lemma_and_tag


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        ("arteries", "artery"),
        ("admitted", "admit"),
        ("denied", "deny"),
        ("underwent", "undergo"),
        ("stenosis", "stenosis"),
    ],
)
def test_inflected_word_is_lemmatized(word, lemma):
    assert get_lemma_and_tag(word)[0] == lemma


def test_tags_and_chunks_depend_on_context():
    words = ["she", "has", "an", "enlarged", "pretibial", "node", "in", "the", "leg", "pain"]
    tags, chunks = assign_tags_and_chunks(
        np.array([get_lemma_and_tag(word)[1] for word in words]), np.array([0, 9, 10])
    )
    assert " ".join(TAGS[tag] for tag in tags) == "PRP VBZ DT JJ JJ NN IN DT NN NN"
    assert " ".join(CHUNKS[chunk] for chunk in chunks) == "B-NP B-VP B-NP I-NP I-NP I-NP B-PP B-NP I-NP B-NP"
