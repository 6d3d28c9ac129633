"""Extracts the features from which a mention's attributes are learned. None of them depends on an attribute."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from nlp_engine.attributes.mentions import Mention
from nlp_engine.attributes.rules import load_rule_file
from nlp_engine.attributes.settings import AttributeSettings

SENTENCE_WINDOW = 25  # tokens on each side that count as the sentence
NEAR_DISTANCE = 4  # tokens
STEM_LENGTH = 6
RULE_WEIGHT = 2  # repeats of a rule's outcome, so that little gold stays close to the rules
NEIGHBOUR_WEIGHT = 3  # repeats of a neighbour's label, which is often the annotated cue
MAX_SENTENCE_SPANS = 60  # a longer run of spans is a list, in which neighbours say nothing


def extract_feature_rows(mentions: Sequence[Mention], settings: AttributeSettings) -> list[list[str]]:
    """Return the features of each of `mentions`, from the feature sets of `settings`."""
    extractors = [_EXTRACTORS[name] for name in settings.features]
    return [[feature for extract in extractors for feature in extract(mention, settings)] for mention in mentions]


def _get_context(mention: Mention, window: int) -> tuple[list[str], list[str]]:
    """Return up to `window` words of the sentence before and after `mention`, each side nearest first."""
    words, (start, end), (sentence_start, sentence_end) = (
        mention.tokens.lowered,
        mention.token_range,
        mention.sentence_range,
    )
    return words[max(sentence_start, start - window) : start][::-1], words[end : min(sentence_end, end + window)]


def _extract_window_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    for side, words in zip("<>", _get_context(mention, settings.window), strict=True):
        yield from (side + word for word in words)
        yield f"{side}1 {' '.join(words[:1])}"
        yield f"{side}2 {' '.join(words[:2])}"


def _extract_span_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    words = mention.tokens.lowered[slice(*mention.token_range)][:SENTENCE_WINDOW]
    yield f"label {mention.span.label}"
    yield f"text {' '.join(words)}"
    yield from (f"={word[:STEM_LENGTH]}" for word in dict.fromkeys(words))


def _extract_sentence_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    before, after = _get_context(mention, SENTENCE_WINDOW)
    for side, words in (("<<", before), (">>", after)):
        yield from dict.fromkeys(side + word[:STEM_LENGTH] for word in words)
    yield f"length {(len(before) + len(after)).bit_length()}"
    start, end = mention.token_range
    if start < end and (section := mention.tokens.get_section(start)):
        yield f"section {section.kind}"
        yield f"heading {section.heading.lower()}"


def _extract_rule_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    for rule, judgment in mention.outcomes.items():
        if judgment.cue:
            yield from [f"{rule} {judgment.label}"] * RULE_WEIGHT
            yield f"{rule} cue {judgment.cue.phrase[:60]}"
            yield f"{rule} quote {mention.tokens.text[slice(*judgment.cue_ranges[0])].lower()}"


def _extract_modifier_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    features = []
    span_words = mention.tokens.lowered[slice(*mention.token_range)][:SENTENCE_WINDOW]
    for side, words in zip("<>=", (*_get_context(mention, SENTENCE_WINDOW), span_words), strict=True):
        for distance, word in enumerate(words):
            for name in _classify_modifier(word):
                features += [f"has {name}", f"has {name} {word[:STEM_LENGTH]}", f"{name} {side}"]
                if distance < NEAR_DISTANCE:
                    features.append(f"{name} near {side}")
    yield from dict.fromkeys(features)


def _extract_neighbour_features(mention: Mention, settings: AttributeSettings) -> Iterator[str]:
    if len(mention.sentence_spans) > MAX_SENTENCE_SPANS:
        return
    features = []
    start, end = mention.token_range
    for (other_start, other_end), label in mention.sentence_spans:
        if ((other_start, other_end), label) != (mention.token_range, mention.span.label):
            side = "<" if other_end <= start else ">" if other_start >= end else "="
            features += [f"with {label}", f"with {label} {side}"]
            if max(start - other_end, other_start - end) < NEAR_DISTANCE:
                features.append(f"with {label} near {side}")
    yield from list(dict.fromkeys(features)) * NEIGHBOUR_WEIGHT


@lru_cache(maxsize=50_000)
def _classify_modifier(word: str) -> tuple[str, ...]:
    """Return the modifier classes that hold `word`."""
    return tuple(name for name, words, stems in _load_modifiers() if word in words or word.startswith(stems))


@cache
def _load_modifiers() -> list[tuple[str, frozenset[str], tuple[str, ...]]]:
    """Return the name, the words and the word beginnings of each modifier class."""
    return [
        (name, frozenset(words.split()), tuple(word[:-1] for word in words.split() if word.endswith("*")))
        for name, words in load_rule_file()["modifiers"].items()
    ]


_EXTRACTORS: dict[str, Callable[[Mention, AttributeSettings], Iterator[str]]] = {
    "words": _extract_window_features,
    "span": _extract_span_features,
    "sentence": _extract_sentence_features,
    "rules": _extract_rule_features,
    "modifiers": _extract_modifier_features,
    "neighbours": _extract_neighbour_features,
}
