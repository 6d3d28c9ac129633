from nlp_engine.encoder.weighting import select_weight, split_validation_notes
from tests.support.markup import parse_markup


def test_weight_leaves_the_default_only_for_a_clear_gain():
    assert select_weight({0: 0.80, 0.5: 0.83, 1: 0.835}) == 0.5
    assert select_weight({0: 0.80, 0.5: 0.83, 1: 0.87}) == 1
    assert select_weight({0: 0.80, 0.5: 0.70, 1: 0.10}) == 0


def test_a_tenth_is_held_out_with_each_patient_on_one_side():
    notes = [
        parse_markup(f"Visit {number}. " + "[gout] " * 6, str(number), meta={"patient": str(number // 2)})
        for number in range(40)
    ]
    training, validation = split_validation_notes(notes, lambda note: {span.key for span in note.spans}, seed=0)
    assert (len(training), len(validation)) == (36, 4)
    assert {note.meta["patient"] for note in training}.isdisjoint(note.meta["patient"] for note in validation)
