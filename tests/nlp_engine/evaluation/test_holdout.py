import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nlp_engine.document import Document
from nlp_engine.evaluation.folds import assign_folds
from nlp_engine.evaluation.holdout import HoldoutIndex, Signatures


def generate_text(seed, word_count):
    generator = random.Random(seed)
    return " ".join(f"w{generator.randrange(5000)}" for _ in range(word_count))


def build_documents(texts, patients=()):
    metadata = [{"patient": patient} for patient in patients] or [{}] * len(texts)
    return [Document(name=str(index), text=text, meta=metadata[index]) for index, text in enumerate(texts)]


def find_related(documents, index=0):
    mask = np.arange(len(documents)) == index
    return np.flatnonzero(HoldoutIndex(Signatures.from_documents(documents)).find_related(mask)).tolist()


@pytest.mark.parametrize("word_count", [20, 80, 600, 20_000])
def test_a_note_that_was_copied_forward_is_related(word_count):
    text, addition = generate_text(0, word_count), generate_text(1, word_count)
    texts = [text, f"Day 2. {text.upper()}\n{addition}", generate_text(2, word_count)]
    assert find_related(build_documents(texts)) == [0, 1]


@pytest.mark.parametrize(("replaced_count", "expected"), [(60, [0, 1]), (240, [0])])
def test_an_edited_copy_is_related_while_most_of_its_text_remains(replaced_count, expected):
    words = generate_text(0, 300).split()
    edited = [*words[:30], generate_text(1, replaced_count), *words[30 + replaced_count :]]
    assert find_related(build_documents([" ".join(words), " ".join(edited)])) == expected


def test_a_shared_template_relates_nothing_and_hides_no_copy():
    template = generate_text("template", 150)
    texts = [f"{template} {generate_text(seed, 60)}" for seed in range(80)]
    assert find_related(build_documents([*texts, f"{texts[0]} Seen again today."])) == [0, 80]


def test_only_direct_relations_are_held_out_but_folds_keep_chains_together():
    shared = generate_text(0, 100)
    documents = build_documents([shared, f"{shared} Stable.", "Discharged.", "Admitted."], ["a", "b", "b", "c"])
    assert find_related(documents) == [0, 1]
    assert assign_folds(documents, 2) == [0, 0, 0, 1]


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 90), st.sampled_from([None, "a", "b"])), min_size=1, max_size=8
    )
)
def test_the_relation_is_symmetric_and_never_crosses_groups(specifications):
    texts = [generate_text(seed, word_count) for seed, word_count, _ in specifications]
    documents = build_documents(texts, [patient for *_, patient in specifications])
    groups = HoldoutIndex(Signatures.from_documents(documents)).compute_groups()
    pairs = {(first, second) for first in range(len(texts)) for second in find_related(documents, first)}
    assert pairs == {(second, first) for first, second in pairs}
    assert all(groups[first] == groups[second] for first, second in pairs)
