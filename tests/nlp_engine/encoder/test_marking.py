from nlp_engine.encoder.marking import mark_pair, mark_span
from nlp_engine.text.tokens import tokenize
from tests.support.markup import parse_markup


def mark_indices(source, earlier_index, later_index):
    note = parse_markup(source)
    return mark_pair(tokenize(note.text), note.spans, note.spans[earlier_index], note.spans[later_index])


def test_span_is_marked_within_its_sentence():
    note = parse_markup("Seen today. Denies\t[chest pain|Sign_symptom] now. Goes home.")
    assert mark_span(tokenize(note.text), note.spans[0]) == "Denies @ sign symptom : chest pain @ now."


def test_pair_masks_spans_and_collapses_a_list():
    source = "Seen. [Aspirin|drug] treats [gout], [rash], and [fever], but not [asthma] today. Goes home."
    assert mark_indices(source, 0, 4) == "@ drug @ treats problem, but not # problem # today."


def test_distant_pair_keeps_both_markers_and_a_bounded_context():
    filler = "and so on " * 12
    words = mark_indices(f"{filler}[aspirin|drug] {filler}[gout] {filler}", 0, 1).split()
    assert len(words) == 4 * 14 + 7
    assert (words[14:17], words[-17:-14]) == (["@", "drug", "@"], ["#", "problem", "#"])
