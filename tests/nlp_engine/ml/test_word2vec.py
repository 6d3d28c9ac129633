import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.errors import UserError
from nlp_engine.ml.vectors import fit_vectors
from nlp_engine.ml.word2vec import iterate_vector_entries, read_vectors
from tests.support.shared import require_shared_path


def read_entries(directory, content):
    (directory / "vectors").write_bytes(content)
    return [(word, vector.tolist()) for word, vector in iterate_vector_entries(directory / "vectors")]


def encode_binary_vectors(pairs, end=b"\n"):
    rows = (word.encode() + b" " + np.array(values, "<f4").tobytes() + end for word, values in pairs)
    return f"{len(pairs)} {len(pairs[0][1])}\n".encode() + b"".join(rows)


def test_the_text_and_binary_samples_hold_the_same_vectors():
    requested_keys = ["gout", "ménière", "C9000001", "absent"]
    text_vectors, binary_vectors = (
        read_vectors(require_shared_path(f"formats/word2vec/invented.{kind}"), requested_keys)
        for kind in ("txt", "bin")
    )
    assert text_vectors.keys == binary_vectors.keys == requested_keys[:3]
    np.testing.assert_allclose(text_vectors.matrix, binary_vectors.matrix, atol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\ngout 1 2 \nC1 3 4 \n",
        b"\xef\xbb\xbf2 2\r\ngout 1 2\r\n\r\nC1 3 4",
        b"gout 1 2\nC1 3 4\n",
        b'"","V1","V2"\n"gout",1,2\n"C1",3,4\n',
        b"gout\t1\t2\nC1\t3\t4\n",
        gzip.compress(encode_binary_vectors([("gout", [1, 2]), ("C1", [3, 4])])),
    ],
)
def test_all_file_variants_give_the_same_vectors(tmp_path, content):
    assert read_entries(tmp_path, content) == [("gout", [1, 2]), ("C1", [3, 4])]


@given(
    pairs=st.lists(
        st.tuples(st.text("aé1_", min_size=1), st.lists(st.floats(-9, 9, width=32), min_size=3, max_size=3)), min_size=1
    ),
    end=st.sampled_from([b"", b"\n"]),
)
def test_any_binary_file_reads_back(tmp_path, pairs, end):
    assert read_entries(tmp_path, encode_binary_vectors(pairs, end)) == pairs


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: the file holds no vectors"),
        (b"2 2\ngout 1 2\nrash 1\n", "line 3: expected a word and then 2 numbers"),
        (b"1 2\ngout 1 nan\n", "line 2"),
        (b"3 2\ngout 1 2\n", "promises 3 vectors, but the file has 1"),
        (b"1 99999999\n", "width 1 to 4,096"),
        (b"Dear doctor\n", "line 1: expected a word"),
        (encode_binary_vectors([("gout", [1, 2]), ("rash", [3, 4])])[:-4], "vector 2 of 2: the file is cut short"),
        (gzip.compress(b"gout 1 2\n")[:-9], "damaged"),
        (pickle.dumps({}), "pickle"),
    ],
)
def test_an_invalid_file_is_rejected_with_its_location_and_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=f"^vectors.*{message}"):
        read_entries(tmp_path, content)


def test_fitted_vectors_are_similar_for_words_with_similar_contexts():
    sentences = ["takes aspirin each morning", "takes warfarin each morning", "the left knee hurts"] * 5
    vectors = fit_vectors(map(str.split, sentences), ["aspirin", "warfarin", "knee", "unseen"], 50)
    aspirin, knee, unseen, warfarin = vectors.matrix
    assert aspirin @ warfarin > 0.8 > 0.4 > max(aspirin @ knee, aspirin @ unseen)
