"""Extracts the features of the words around and between two lists of spans, which all their pairs have in common."""

from collections.abc import Iterable, Sequence
from sys import intern

from nlp_engine.relations.outline import LIST_PLACEHOLDER, Outline

NEAR_WORD_COUNT, FAR_WORD_COUNT = 5, 12
LINKING_TAGS = ("VB", "MD", "IN", "TO", "CC", "WD", "WR", LIST_PLACEHOLDER)
LINKING_WORDS = frozenset(("not", "no", ",", ";", ":"))


def extract_context_features(outline: Outline, left: int, right: int, feature_sets: frozenset[str]) -> list[str]:
    """Return the features of the lists at the indices `left` and `right` of `outline`. Repeats add weight."""
    words = outline.words
    before = ["^", *words[:left]]
    between = words[left + 1 : right]
    after = [*words[right + 1 :], "$"]
    if left == right and "lists" in feature_sets:
        leading_bigrams = _build_ngrams([*before[-4:], LIST_PLACEHOLDER], 2)
        return ["same list"] * 3 + prefix_features("list in", words) + prefix_features("list after", leading_bigrams)
    features = []
    if "between" in feature_sets:
        features += prefix_features("between", between)
    if "lists" in feature_sets:
        list_counts = (
            min(before.count(LIST_PLACEHOLDER), 2),
            min(between.count(LIST_PLACEHOLDER), 3),
            min(after.count(LIST_PLACEHOLDER), 2),
        )
        values = [f"between {list_counts[1]}", str(list_counts), f"apart {len(between).bit_length()}"]
        features += prefix_features("lists", values) * 2
    if "phrases" in feature_sets:
        features += prefix_features("far before", before[-FAR_WORD_COUNT:])
        features += prefix_features("far after", after[:FAR_WORD_COUNT])
        features += prefix_features("anywhere", [word for word in words if len(word) > 3])
        features += prefix_features("run", _build_ngrams(["@1", *between, "@2"], 2, 3))
        features += prefix_features("lead", _build_ngrams([*before[-NEAR_WORD_COUNT:], "@1"], 2, 3))
        features += prefix_features("trail", _build_ngrams(["@2", *after[:NEAR_WORD_COUNT]], 2, 3))
    if "grammar" in feature_sets:
        inner_words = between or ["@"]
        features += _extract_path_features(
            outline, left, right, (before[-1], inner_words[0], inner_words[-1], after[0])
        )
    return features


def prefix_features(prefix: str, values: Iterable[str]) -> list[str]:
    """Return each distinct item of `values` after `prefix`. The strings are interned to save memory across rows."""
    return [intern(f"{prefix} {value}") for value in dict.fromkeys(values)]


def _extract_path_features(outline: Outline, left: int, right: int, neighbours: tuple[str, str, str, str]) -> list[str]:
    """Approximate the dependency path from index `left` to `right`. `neighbours` are the four words beside them."""
    tagged = list(zip(outline.words, outline.tags, strict=True))
    segments = tagged[:left], tagged[left + 1 : right], tagged[right + 1 :]
    links = [
        [word for word, tag in segment if tag.startswith(LINKING_TAGS) or word in LINKING_WORDS] for segment in segments
    ]
    verbs = [[word for word, tag in segment if tag.startswith("VB")] for segment in segments]
    previous, first, last, following = neighbours
    edges = [f"{previous} @1 {last} @2", f"@1 {first} {last} @2", f"{last} @2 {following}"]
    return [
        *prefix_features("path", _build_ngrams([*links[0][-2:], "@1", *links[1], "@2", *links[2][:2]], 3, 4)),
        *prefix_features("verbs", [str([min(len(segment_verbs), 3) for segment_verbs in verbs])]),
        *prefix_features("edges", edges),
        *prefix_features("verb to", [f"{verb} {last} @2" for verb in verbs[1][-2:]]),
        *prefix_features("verb then", [f"{last} @2 {verb}" for verb in verbs[2][:2]]),
    ]


def _build_ngrams(words: Sequence[str], *lengths: int) -> list[str]:
    return [" ".join(words[start : start + length]) for length in lengths for start in range(len(words) - length + 1)]
