"""Finds the clause boundaries that limit the scope of a negation or uncertainty cue."""

import tomllib
from itertools import takewhile
from pathlib import Path

Words = list[str]

WORD_CLASSES = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).items()
}
CONNECTORS, ALTERNATIVES, VERBS = WORD_CLASSES["joints"], WORD_CLASSES["alternatives"], WORD_CLASSES["verbs"]
_OPENING, _CLOSING = frozenset("(["), frozenset(")]")
_BOUNDARY_WORDS = CONNECTORS | VERBS | _OPENING | _CLOSING | {";", ":"}


def find_clause_end(words: Words, cue_index: int, token_start: int, token_end: int, *, negation: bool) -> int:
    """Return the index at which the scope of the cue at `cue_index` ends, from `token_start` to `token_end`.

    The scope covers a list, and ends with its clause. `negation` says whether the cue negates.
    """
    connector_indices: list[int] = []
    depth = 0
    for index in range(token_start, token_end):
        if (word := words[index]) not in _BOUNDARY_WORDS:
            continue
        depth += (word in _OPENING) - (word in _CLOSING)
        if depth < 0 or word == ";":
            return index
        if depth or word in _CLOSING:
            continue
        if word in CONNECTORS:
            if index > token_start and _starts_new_clause(words, cue_index, index, token_end, negation=negation):
                return index
            connector_indices.append(index)
        elif word == ":":
            if index > token_start + 2 and words[index - 1] not in ("following", "including", "of", "for", "as"):
                return connector_indices[-1] if connector_indices else index
        elif connector_indices:
            is_same_clause = _shares_verb(words, cue_index, connector_indices[-1], index)
            return index if is_same_clause else _find_clause_connector(words, connector_indices)
        elif negation and index > token_start and not _continues_after_verb(words, index):
            return index
    return token_end


def find_clause_start(words: Words, token_start: int, cue_index: int) -> int:
    """Return the index, from `token_start` on, at which the scope of the backward cue at `cue_index` starts."""
    while cue_index > token_start and words[cue_index - 1] in VERBS:
        cue_index -= 1
    conjunction_indices: list[int] = []  # in descending order
    depth = 0
    for index in range(cue_index - 1, token_start - 1, -1):
        if words[index] == "with" and words[cue_index] in ("ruled", "excluded") and not depth:
            return index + 1  # "chest pain with MI ruled out"
        if (word := words[index]) not in _BOUNDARY_WORDS:
            continue
        depth += (word in _CLOSING) - (word in _OPENING)
        if depth > 0 or (word in _OPENING and depth == 0) or index == cue_index - 1:
            depth = max(depth, 0)
        elif depth < 0 or word in ";:" or (word == "," and not conjunction_indices):
            return index + 1
        elif word in VERBS:
            return _find_clause_connector(words, conjunction_indices[::-1]) + 1 if conjunction_indices else index + 1
        elif word == "and" and (conjunction_indices or words[cue_index] in WORD_CLASSES["singular_verbs"]):
            return index + 1
        elif word != ",":
            conjunction_indices.append(index)
    return token_start


def is_incidental_mention(words: Words, token_start: int, span_start: int, problem_ends: set[int]) -> bool:
    """Return whether the span at `span_start` is outside the focus of the scope that starts at `token_start`.

    It is if, since the last connector, an adverbial phrase has started or the cue has applied to another problem.
    `problem_ends` holds the end tokens of the sentence's problems.
    """
    is_linked = False
    for index in range(span_start - 1, token_start, -1):
        word = words[index]
        if word in CONNECTORS or (word == "following" and words[index + 1] == "-"):
            break
        if word in ("of", "for") and not WORD_CLASSES["carriers"].isdisjoint(words[token_start : token_start + 2]):
            break
        if (
            word in WORD_CLASSES["asides"]
            or (word in WORD_CLASSES["asides_before_article"] and words[index + 1] in WORD_CLASSES["articles"])
            or (word == "with" and words[index - 1] not in WORD_CLASSES["take_with"])
        ):
            return True
        is_linked = is_linked or word in WORD_CLASSES["links"]
        if index in problem_ends and not is_linked and span_start - index > 1:
            return True
    return False


def is_backward_cue(words: Words, cue_end: int, token_end: int) -> bool:
    """Return whether no phrase follows the cue that ends at `cue_end`, so that it modifies the preceding phrase."""
    word = words[cue_end] if cue_end < token_end else "."
    return (
        not word[0].isalpha() or word in WORD_CLASSES["closers"] or (word.endswith("ly") and not word.endswith("aly"))
    )


def _starts_new_clause(words: Words, cue_index: int, connector_index: int, token_end: int, *, negation: bool) -> bool:
    """Return whether the connector at `connector_index` starts a new clause, and not the next item of a list."""
    next_word = words[connector_index + 1] if connector_index + 1 < token_end else ""
    if next_word in WORD_CLASSES["subjects"]:
        return True
    if words[connector_index] in ALTERNATIVES or next_word in CONNECTORS:
        return False
    remaining_words = words[connector_index + 1 : token_end]
    if not negation:
        is_list = (
            any(word in CONNECTORS and word != "," for word in remaining_words)
            and not words[connector_index - 1].isdecimal()
        )
        if words[cue_index] in WORD_CLASSES["hedging_adjectives"]:
            is_list = is_list and not ALTERNATIVES.isdisjoint(remaining_words)
        return next_word == "with" or (words[connector_index] == "," and not is_list)
    if next_word == "small" and not WORD_CLASSES["small_things"].isdisjoint(remaining_words[1:2]):
        return False
    affirms_after_no = next_word in WORD_CLASSES["affirming_after_no"] or next_word[:1].isdigit()
    if next_word in WORD_CLASSES["affirming"] or (
        affirms_after_no and words[cue_index] in WORD_CLASSES["bare_negations"]
    ):
        item = takewhile(lambda word: word not in ("no", "without", "not") and word not in VERBS, remaining_words)
        return next_word in ("with", "+", "positive", "normal") or ALTERNATIVES.isdisjoint(item)
    return False


def _continues_after_verb(words: Words, verb_index: int) -> bool:
    """Return whether the negated phrase follows the verb at `verb_index`, as in "no evidence was found of"."""
    if words[verb_index - 1] in WORD_CLASSES["subjects"] or words[verb_index - 1] in WORD_CLASSES["before_verbs"]:
        return True
    return words[verb_index - 1] in WORD_CLASSES["carriers"] and not {"of", "for"}.isdisjoint(
        words[verb_index + 2 : verb_index + 3]
    )


def _shares_verb(words: Words, cue_index: int, connector_index: int, verb_index: int) -> bool:
    """Return whether the item after `connector_index` belongs to the cue's list, and is not a new clause's subject."""
    if words[connector_index] in ALTERNATIVES:
        return True
    is_subject = words[cue_index] in ("no", "neither") and VERBS.isdisjoint(words[max(cue_index - 2, 0) : cue_index])
    return is_subject and not WORD_CLASSES["sought"].isdisjoint(words[verb_index + 1 : verb_index + 3])


def _find_clause_connector(words: Words, connector_indices: list[int]) -> int:
    """Return the one of `connector_indices`, which lie between two verbs, that separates their clauses."""
    for index in reversed(connector_indices):
        if words[index] == "and" and words[index - 1] == ",":
            return index
    return connector_indices[-1]
