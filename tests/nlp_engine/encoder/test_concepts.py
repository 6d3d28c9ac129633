import pytest
from msgspec.structs import replace

from nlp_engine.document import Span
from nlp_engine.encoder import EncoderSettings, resolve_encoder
from nlp_engine.encoder.concepts import EncoderTagger
from nlp_engine.errors import NotEnoughData, UserError
from tests.nlp_engine.test_methods import GOLD
from tests.support.markup import parse_markup


def list_spans(note):
    return sorted((span.quote(note.text), span.label) for span in note.spans)


def build_nested_note(number):
    site = ("knee", "hip")[number % 2]
    note = parse_markup(f"Day {number}. Has [left {site} {('pain', 'swelling')[number // 2 % 2]}].", str(number))
    start = note.text.index(site)
    return replace(note, spans=(*note.spans, Span("T2", start, start + len(site), "site")))


@pytest.fixture(scope="module")
def tagger(build_settings):
    return EncoderTagger(build_settings(encoder_weight=1, epochs=40)).fit(list(map(build_nested_note, range(16))))


def test_nested_labels_are_both_predicted(tagger):
    [note] = tagger.predict([parse_markup("Day 20. Has left hip pain.")])
    assert list_spans(note) == [("hip", "site"), ("left hip pain", "problem")]


def test_span_probabilities_match_the_predictions_and_ignore_the_gold(tagger):
    note = build_nested_note(21)
    [spans] = tagger.predict_span_probabilities([note], 0.5)
    assert {span.key for span in spans} == {span.key for span in note.spans}
    assert all(0.5 <= span.score <= 1 for span in spans)
    assert tagger.predict_span_probabilities([note.strip_annotations()], 0.5) == [spans]


def test_every_token_of_a_long_or_unusual_note_is_scored(tagger):
    texts = ["has left knee pain " * 300, "x" * 5000, "\ud800 \x00 \u200b 😀 SEP", "\u200b"]
    marginals = tagger.probabilities(list(map(parse_markup, texts))).groups[0].lattice.marginals
    assert marginals.sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert (marginals[:1200, 1:].sum(axis=1) > 1e-8).all()  # a token outside every window would get e^-30


def test_doubted_sentences_are_not_trained_on(build_settings):
    notes = [parse_markup("Has [gout]. Has [rash].", f"right-{number}") for number in range(2)]
    wrong_notes = [parse_markup("Has [gout]. Has rash.", f"wrong-{number}") for number in range(12)]
    doubted = {note.name: [(14, 18)] for note in wrong_notes}
    tagger = EncoderTagger(build_settings(encoder_weight=1, epochs=40))
    assert len(tagger.fit(notes + wrong_notes).predict(notes[:1])[0].spans) == 1
    assert len(tagger.fit(notes + wrong_notes, doubted=doubted).predict(notes[:1])[0].spans) == 2
    with pytest.raises(NotEnoughData):
        tagger.fit(wrong_notes, doubted={note.name: [(0, 18)] for note in wrong_notes})


def test_pretrained_encoder_by_name_finds_words_that_training_never_saw():
    settings = EncoderSettings(epochs=8, encoder_weight=1)
    try:
        resolve_encoder(settings.encoder)
    except UserError as error:
        pytest.skip(str(error))
    [note] = EncoderTagger(settings).fit(GOLD).predict([parse_markup("Day 30. Takes morphine and denies headache.")])
    assert list_spans(note) == [("headache", "problem"), ("morphine", "treatment")]
