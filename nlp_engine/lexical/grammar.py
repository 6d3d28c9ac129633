"""Computes lemmas, part-of-speech tags and chunks.

Each word starts with its most frequent tag in Brill's word list, which comes with TextBlob, or else the tag for its
suffix. A few rules then correct tags by the previous tag, and runs of tags form chunks.
"""

import tomllib
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from nlp_engine.text.tokens import Flags, Indices

_RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ENDINGS = [(tag, tuple(endings.split())) for tag, endings in _RULES["endings"]]
_INFLECTIONS = _RULES["inflections"]
_IRREGULAR = {form: lemma for lemma, forms in _RULES["irregular"].items() for form in forms.split()}

# Tags and chunks are encoded as indices into these lists. Saved models depend on their order.
TAGS = (
    "SYM", "NN", "NNS", "NNP", "JJ", "JJR", "JJS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD", "RB", "DT", "PRP",
    "PRP$", "POS", "IN", "TO", "CC", "CD", "WDT", "WP", "WRB", "EX", "FW", "HYPH", ",", ".", ":", "(", ")",
)  # fmt: skip
CHUNKS = ("O", *(f"{part}-{kind}" for kind in _RULES["chunks"] for part in "BI"))
TAG_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}


def _build_tag_mask(tags: str) -> Flags:
    return np.isin(TAGS, tags.split())


_CHUNK_BY_TAG = np.sum([(2 * n + 1) * _build_tag_mask(tags) for n, tags in enumerate(_RULES["chunks"].values())], 0)
_CORRECTED_TAGS = np.tile(np.arange(len(TAGS)), (len(TAGS), 1))  # by previous tag and current tag
for _old, _new, _after in _RULES["corrections"]:
    _CORRECTED_TAGS[_build_tag_mask(_after), TAG_NUMBERS[_old]] = TAG_NUMBERS[_new]
_MAY_CONTINUE_CHUNK = (_CHUNK_BY_TAG > 0) & ~_build_tag_mask("DT PRP$ PRP")


@lru_cache(maxsize=200_000)
def get_lemma_and_tag(word: str) -> tuple[str, int]:
    """Return the lemma and the tag index of the lower-case `word`, without context."""
    tag = "CD" if word[0].isdecimal() else _load_word_tags().get(word, "")
    if tag not in TAG_NUMBERS:
        tag = _guess_tag_from_suffix(word) if word[0].isalpha() else "SYM"
    lemma = _IRREGULAR.get(word) or (_lemmatize_word(word, tag) if tag in _INFLECTIONS else word)
    return lemma, TAG_NUMBERS[tag]


def assign_tags_and_chunks(tags: Indices, sentence_bounds: Indices) -> tuple[Indices, Indices]:
    """Return `tags` corrected by context, and each token's chunk index, for sentences with `sentence_bounds`."""
    previous_tags = np.empty_like(tags)
    previous_tags[1:] = tags[:-1]
    previous_tags[sentence_bounds[:-1]] = TAG_NUMBERS["."]
    tags = _CORRECTED_TAGS.take(previous_tags * len(TAGS) + tags)
    chunks = _CHUNK_BY_TAG.take(tags)
    continues_chunk = _MAY_CONTINUE_CHUNK.take(tags)
    continues_chunk[1:] &= chunks[1:] == chunks[:-1]
    continues_chunk[sentence_bounds[:-1]] = False
    return tags, chunks + continues_chunk


def _guess_tag_from_suffix(word: str) -> str:
    for tag, endings in _ENDINGS:
        if word.endswith(endings):
            return tag
    return "NN"


def _lemmatize_word(word: str, tag: str) -> str:
    known_words, fallback = _load_word_tags(), ""
    for ending, replacement in _INFLECTIONS[tag] if len(word) > 3 else ():
        if word.endswith(ending):
            if (stem := word[: -len(ending)] + replacement) in known_words:
                return stem
            if stem[-2:] == stem[-1:] * 2 and stem[:-1] in known_words:  # admitted, stopping
                return stem[:-1]
            fallback = fallback or stem
    return fallback or word


@cache
def _load_word_tags() -> dict[str, str]:
    text = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt"))).read_text("utf-8")
    fields = text[text.rindex("\n;;;") :].split()[1:]
    tags = dict(zip(fields[::2], fields[1::2], strict=True))
    tags.update((word, tag) for tag, words in _RULES["tags"].items() for word in words.split())
    return tags
