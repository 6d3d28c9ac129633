from collections import Counter

import pytest

from nlp_engine.document import Document
from nlp_engine.errors import NotEnoughData
from nlp_engine.evaluation.folds import assign_folds, split_folds

NOTES = [Document(name=f"n{n}", text=f"Note {n}.") for n in range(30)]


def test_folds_are_even_and_depend_on_the_seed_but_not_on_the_order():
    folds = assign_folds(NOTES, 3)
    assert Counter(folds) == {0: 10, 1: 10, 2: 10}
    assert assign_folds(NOTES[::-1], 3) == folds[::-1]
    assert assign_folds(NOTES, 3, seed=1) != folds


@pytest.mark.parametrize("seed", range(5))
def test_a_patients_notes_and_their_copies_share_a_fold(seed):
    linked = [
        Document(name="a", text="First visit.", meta={"Patient ID": 7}),
        Document(name="b", text="Second visit.", meta={"patient_id": "7"}),
        Document(name="c", text="second  visit.\n"),
    ]
    assert len(set(assign_folds(linked + NOTES, 10, seed)[:3])) == 1


def test_each_note_is_held_out_once():
    splits = list(split_folds(NOTES[:4], 10))
    assert sorted(note.name for _, held_out in splits for note in held_out) == ["n0", "n1", "n2", "n3"]
    assert all(len(training) == 3 and held_out[0] not in training for training, held_out in splits)


def test_one_note_cannot_be_split():
    with pytest.raises(NotEnoughData, match="two different notes"):
        assign_folds(NOTES[:1], 3)
