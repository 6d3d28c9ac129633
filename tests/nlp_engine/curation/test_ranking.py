from hypothesis import given, settings
from hypothesis import strategies as st

from nlp_engine.curation.decisions import Decision
from nlp_engine.curation.phrases import find_candidate_phrases
from nlp_engine.curation.ranking import build_queue
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.word_counts import CorpusWordCounts


def build_items(*texts):
    census = CorpusWordCounts(Lexicon.builtin(), find_candidate_phrases)
    census.add_notes(list(enumerate(texts)))
    return {item.written: item for item in build_queue(census, lambda ids: ((index, texts[index]) for index in ids))}


def test_gazetteer_is_proposed_from_terms_in_similar_contexts():
    drugs, findings = "aspirin warfarin metformin insulin zorbofix", "nausea fever cough dyspnea quuxness"
    items = build_items(
        *(f"We prescribed {drug} nightly. " * 4 for drug in drugs.split()),
        *(f"She complains of {finding} today. " * 4 for finding in findings.split()),
        "We called Dr. XYZ. " * 4,
    )
    assert {form: (item.proposal, item.effect) for form, item in items.items()} == {
        "zorbofix": (Decision("file", "drug"), 4),
        "quuxness": (Decision("file", "finding"), 4),
        "XYZ": (None, 0),
    }


def test_an_effect_is_scaled_from_the_sample_to_all_occurrences():
    item = build_items(*["Has pnuemonia. " * 10] * 9)["pnuemonia"]
    assert (len(item.excerpts), item.effect) == (20, 90)


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(["PLAN:", "\n", " ", ". ", "🙂", "zorbofix", "RA", "scalpel"])), max_size=3))
def test_each_excerpt_contains_its_word_at_its_offsets(pieces):
    for form, item in build_items(*map("".join, pieces)).items():
        assert {excerpt.text[excerpt.start : excerpt.end].lower() for excerpt in item.excerpts} == {form.lower()}
        assert 0 <= item.effect <= item.tally.count
