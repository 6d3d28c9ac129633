from nlp_engine.lexical.matching import PhraseMatcher
from nlp_engine.text.tokens import tokenize


def test_phrases_match_whole_tokens_within_a_sentence():
    matcher = PhraseMatcher([("no", 1), ("no change", 2), ("change in", 3), ("ALL", 4)], keep_capitals=True)
    tokens = tokenize("No  change in all nodes. I said no. Change ALL.")
    assert [(tokens.text[m.start : m.end], m.values) for m in matcher.find_longest_matches(tokens)] == [
        *(("No  change", (2,)), ("no", (1,)), ("ALL", (4,)))
    ]
    assert [match.values for match in matcher.find_all_matches(tokens)][:3] == [(1,), (2,), (3,)]
