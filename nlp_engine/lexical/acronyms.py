"""Chooses an abbreviation's sense from its context: the note's definitions, confirmed contexts, and hints."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

from nlp_engine.lexical.definitions import Definition, find_definitions
from nlp_engine.lexical.entries import Entry
from nlp_engine.lexical.morphology import pluralize_phrase
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.lexical.words import ENGLISH, WordInfoCache
from nlp_engine.text.sections import OTHER
from nlp_engine.text.tokens import Tokens, tokenize

HINT_WINDOW = 12  # tokens on each side
CONTEXT_WINDOW = 6  # tokens on each side that a confirmed context records
NUMBER = "#"  # stands for any number; alone as a hint, for one just before the abbreviation
HEADING = "@heading"
MIN_SHARED_WEIGHT = 3.0  # of the features that an occurrence shares with a confirmed context, to count as similar
MIN_SHARED_FRACTION = 0.7  # the same, as a fraction of a context that has little weight in all

_spelled_out_cache: WeakKeyDictionary[Tokens, tuple[str, dict[str, bool]]] = WeakKeyDictionary()
_expansion_cache: WeakKeyDictionary[Tokens, tuple[WordInfoCache, dict[str, str]]] = WeakKeyDictionary()


def expand_abbreviation(tokens: Tokens, index: int, words: WordInfoCache) -> str:
    """Return the expansion of the abbreviation at token `index`, or "" if it is an ordinary word in uppercase text."""
    word = tokens.words[index]
    info = words[word]
    if defined_expansion := get_defined_expansions(tokens, words).get(word):
        return defined_expansion
    if ENGLISH in info.gazetteers and word.isupper() and _is_in_uppercase_text(tokens, index, words):
        return ""
    return choose_sense(info.senses, tokens, index, words).value


def choose_sense(senses: Sequence[Entry], tokens: Tokens, index: int, words: WordInfoCache | None = None) -> Entry:
    """Return the best of `senses` for the abbreviation at token `index`.

    The score combines a sense's frequency, its hints, whether the note contains its expansion and, if `words` is given,
    its confirmed contexts.
    """
    if len(senses) == 1:
        return senses[0]
    window = tokens.lowered[max(index - HINT_WINDOW, 0) : index + HINT_WINDOW + 1]
    hint_weights = dict.fromkeys(window, 2.0) | dict.fromkeys(tokens.lowered[max(index - 2, 0) : index + 3], 4.0)
    positional = _extract_positional_features(tokens, index)
    hint_weights |= {feature: 2.0 if feature[0] == "@" and feature != HEADING else 5.0 for feature in positional}
    hint_weights[NUMBER] = 2.0 * (index > 0 and _is_number(tokens.words[index - 1]))
    has_contexts = any(sense.contexts for sense in senses)
    features = frozenset(extract_context_features(tokens, index, words) if has_contexts and words is not None else ())

    def compute_score(sense: Entry) -> float:
        score = 3.0 * _is_spelled_out(sense.value, tokens)
        for hint in sense.hints:
            score += hint_weights.get(hint) or (
                0 if hint.isalnum() or hint[0] in "<>@#" else _score_phrase_hint(hint, window)
            )
        similarity = max(map(partial(_compute_similarity, features), sense.contexts)) if sense.contexts else 0.0
        return score + (2 * similarity or math.log(sense.weight))

    return max(senses, key=compute_score)


def extract_context_features(tokens: Tokens, index: int, words: WordInfoCache) -> tuple[str, ...]:
    """Return the context features of token `index`: `<previous` and `>next` words, `@section`, and nearby words.

    The result is stored and exported, so it contains no number, no unknown word and no possible name.
    """
    sentence = tokens.get_sentence_index(index)
    token_start = max(index - CONTEXT_WINDOW, int(tokens.sentences[sentence]))
    token_end = min(index + CONTEXT_WINDOW + 1, int(tokens.sentences[sentence + 1]))
    storable_words = {
        tokens.lowered[other_index]
        for other_index in range(token_start, token_end)
        if _is_storable(tokens.words[other_index], words)
    }
    positional = _extract_positional_features(tokens, index)
    features = {feature for feature in positional if feature[0] == "@" or feature[1:] in storable_words | {NUMBER}}
    features |= {word for word in storable_words if _is_content_word(word)} - {tokens.lowered[index]}
    return tuple(sorted(features))


def get_defined_expansions(tokens: Tokens, words: WordInfoCache) -> dict[str, str]:
    """Return the long form of each short form with two capitals or more that the note defines, singular and plural."""
    cached_words, expansions = _expansion_cache.get(tokens, (None, {}))
    if cached_words is not words:
        expansions = {
            short_form: definition.expansion
            for short_form, definition in find_definitions(tokens).items()
            if sum(map(str.isupper, short_form)) > 1 and not _is_only_adjacent(short_form, definition, words)
        }
        for short_form, expansion in list(expansions.items()):
            if short_form.endswith("s") and short_form[-2].isupper():
                expansions.setdefault(short_form[:-1], expansion.removesuffix("s"))
            elif short_form[-1].isupper():
                expansions.setdefault(f"{short_form}s", pluralize_phrase(expansion))
        _expansion_cache[tokens] = words, expansions
    return expansions


def _is_only_adjacent(short_form: str, definition: Definition, words: WordInfoCache) -> bool:
    """Return whether a known acronym only follows a phrase, as a test follows its finding: `ureteric stone (US)`."""
    senses = words[short_form].senses
    if not senses or definition.short_range < definition.long_range:
        return False
    long_words = definition.expansion.lower().split()
    has_function_word = not load_word_list("function_words.txt").isdisjoint(long_words)
    usual_groups, head = words[senses[0].value.lower().rpartition(" ")[2]].ends, words[long_words[-1]]
    if "test" not in usual_groups or "disorder" in usual_groups or "test" in head.ends:
        return has_function_word and not definition.has_exact_initials
    is_finding = long_words[-1] in ("stone", "stones") or not {"disorder", "finding"}.isdisjoint(head.gazetteers)
    return has_function_word or not definition.has_exact_initials or (len(short_form) < 3 and is_finding)


def _extract_positional_features(tokens: Tokens, index: int) -> list[str]:
    """Return the section kind and the neighbours of token `index`, skipping one mark as in `PT/INR`."""
    sentence = tokens.get_sentence_index(index)
    token_start, token_end = tokens.sentences[sentence : sentence + 2].tolist()
    features = []
    before, after = (
        tokens.lowered[max(index - 2, token_start) : index],
        tokens.lowered[index + 1 : min(index + 3, token_end)],
    )
    for prefix, neighbours in (("<", before[::-1]), (">", after)):
        for word in neighbours:
            features.append(prefix + (NUMBER if _is_number(word) else word))
            if word[-1].isalnum():
                break
    if after[:1] == [":"] and not (before and before[-1].isalnum()):
        features.append(HEADING)
    if (section := tokens.get_section(index)) and section.kind != OTHER:
        features.append(f"@{section.kind}")
    return features


def _compute_similarity(features: frozenset[str], context: tuple[str, ...]) -> float:
    """Return the weight that `features` and `context` share: infinity if they are equal, and 0 if too little."""
    shared = features.intersection(context)
    if len(shared) == len(features) == len(context):
        return math.inf
    weight, total = sum(map(_get_feature_weight, shared)), sum(map(_get_feature_weight, context))
    return weight if weight >= MIN_SHARED_WEIGHT or weight >= max(MIN_SHARED_FRACTION * total, 2) else 0.0


def _get_feature_weight(feature: str) -> float:
    if feature[0] == "@":
        return 3.0 if feature == HEADING else 0.5
    if feature[0] not in "<>":
        return 1.5
    word = feature[1:]
    if _is_content_word(word):
        return 1.5
    return 0.25 if word in (".", ",") else 1.0


def _score_phrase_hint(hint: str, window: list[str]) -> float:
    """Return the score of a multi-token `hint`, such as `y/o`, in the tokens of `window`."""
    return 2.0 * (_tokenize_hint(hint) in f" {' '.join(window)} ")


@lru_cache(maxsize=4096)
def _tokenize_hint(hint: str) -> str:
    return f" {' '.join(tokenize(hint.rstrip(',') or hint).lowered)} "


def _is_spelled_out(expansion: str, tokens: Tokens) -> bool:
    if len(expansion) <= 7:
        return False
    if tokens not in _spelled_out_cache:
        _spelled_out_cache[tokens] = tokens.folded_text.lower().replace(" \n", " ").replace("\n", " "), {}
    text, results = _spelled_out_cache[tokens]
    if expansion not in results:
        results[expansion] = expansion.lower() in text
    return results[expansion]


def _is_storable(word: str, words: WordInfoCache) -> bool:
    info = words[word]
    if info.status == "punctuation":
        return word != "|"
    if "person" in info.gazetteers or "place" in info.gazetteers:
        return False
    is_clinical = info.status in ("term", "abbreviation")
    return is_clinical or (
        info.status == "word" and (word.islower() or word.lower() in load_word_list("function_words.txt"))
    )


def _is_content_word(word: str) -> bool:
    return word == "%" or (word[0].isalpha() and word not in load_word_list("function_words.txt"))


def _is_number(word: str) -> bool:
    return word.lstrip(".")[:1].isdecimal()


def _is_in_uppercase_text(tokens: Tokens, index: int, words: WordInfoCache) -> bool:
    """Return whether token `index` is a heading, or has an ordinary uppercase neighbour, as in `ALL OTHER SYSTEMS`."""
    if len(tokens.words[index]) > 3 and tokens.words[index + 1 : index + 2] == [":"]:
        return True
    neighbours = tokens.words[max(index - 1, 0) : index] + tokens.words[index + 1 : index + 2]
    return any(len(word) > 1 and word.isupper() and _is_ordinary_word(word, words) for word in neighbours)


def _is_ordinary_word(word: str, words: WordInfoCache) -> bool:
    return words[word].status in ("word", "term") or word.lower() in load_word_list("function_words.txt")
