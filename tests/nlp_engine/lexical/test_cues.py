import pytest

from nlp_engine.errors import UserError
from nlp_engine.lexical.cues import Cue, load_starter_cues, validate_cue, validate_cues


def test_the_starter_cues_are_valid_and_distinct():
    for cue in load_starter_cues():
        validate_cue(cue)
    assert len({(cue.phrase, cue.label, cue.reach) for cue in load_starter_cues()}) == len(load_starter_cues())


@pytest.mark.parametrize("phrase", ["", "{a|}", "{a|b", "a|b", "{}", "a " * 20])
def test_invalid_cue_phrase_is_rejected(phrase):
    with pytest.raises(UserError):
        validate_cue(Cue(phrase, "absent"))


def test_cues_over_the_total_length_limit_are_rejected():
    with pytest.raises(UserError, match="600,000 characters"):
        validate_cues([Cue("a" * 2000, "absent")] * 300)
