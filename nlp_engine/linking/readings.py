"""The texts that a mention may stand for, given the lexicon's corrections and senses and its note's definitions."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from nlp_engine.document import Range
from nlp_engine.lexical import Lexicon
from nlp_engine.linking.stems import get_stem
from nlp_engine.text.tokens import Tokens

SENSE_FACTOR = 0.99
UNEXPANDED_FACTOR = 0.93  # for an abbreviation as written, if the lexicon has a sense for it
OVERRIDDEN_FACTOR = 0.7  # the same, if the note defines it
_SHORT_FORM = re.compile(r"(?=(?:.*[A-Z]){2})[\w-]{2,10}")
_WORD = re.compile(r"[^\W_]+")
_OPENING_BRACKET = re.compile(r"\s{0,3}[(\[]\s{0,3}")


class PhraseReading(NamedTuple):
    """`factor` scales the scores of the matches for `text`. `origin` says where a changed text comes from."""

    text: str
    factor: float = 1
    origin: str = ""


def list_readings(tokens: Tokens, mentions: Sequence[Sequence[Range]], lexicon: Lexicon) -> list[list[PhraseReading]]:
    """Return the readings of each of a note's `mentions`, likeliest first. The last is the mention as written."""
    token_readings = lexicon.verify(tokens)
    texts = [" ".join(" ".join(tokens.text[start:end] for start, end in ranges).split()) for ranges in mentions]
    long_forms = _find_long_forms(tokens.text, mentions, texts, lexicon) if len(mentions) > 1 else {}

    def rewrite(ranges: Sequence[Range], *, expands_senses: bool) -> tuple[str, str]:
        words, origin = [], ""
        for start, end in ranges:
            for reading, group in groupby(range(*tokens.find_token_range(start, end)), token_readings.__getitem__):
                indexes = list(group)
                first, last = int(tokens.starts[indexes[0]]), int(tokens.ends[indexes[-1]])
                is_defined = reading.status == "abbreviation" and not reading.senses
                is_replaced = reading.status == "misspelling" or (reading.status == "abbreviation" and expands_senses)
                if (is_defined or is_replaced) and start <= first and last <= end:
                    words.append(reading.value)
                    origin = "the note" if is_defined else origin or "the lexicon"
                else:
                    words.append(tokens.text[max(first, start) : min(last, end)])
        return " ".join(words), origin

    mention_readings = []
    for ranges, text in zip(mentions, texts, strict=True):
        statuses = {
            reading.status
            for start, end in ranges
            for reading in token_readings[slice(*tokens.find_token_range(start, end))]
        }
        if "abbreviation" not in statuses and "misspelling" not in statuses and text not in long_forms:
            mention_readings.append([PhraseReading(text)])
            continue
        corrected_text, origin = rewrite(ranges, expands_senses=False)
        expanded_text, expansion_origin = rewrite(ranges, expands_senses=True)
        if origin != "the note" and text in long_forms:
            corrected_text, origin = long_forms[text], "the note"
        readings, factor = [], 1.0
        if origin:
            # A long form may contain another short form.
            corrected_text = " ".join(long_forms.get(word, word) for word in corrected_text.split())
            readings.append(PhraseReading(corrected_text, 1, origin))
            factor = OVERRIDDEN_FACTOR
        if expansion_origin and expanded_text.split() != corrected_text.split():
            sense_factor = OVERRIDDEN_FACTOR if origin == "the note" != expansion_origin else SENSE_FACTOR
            readings.append(PhraseReading(expanded_text, sense_factor, expansion_origin))
            factor = min(factor, UNEXPANDED_FACTOR)
        mention_readings.append([*readings, PhraseReading(text, factor)])
    return mention_readings


def _find_long_forms(
    note_text: str, mentions: Sequence[Sequence[Range]], texts: Sequence[str], lexicon: Lexicon
) -> dict[str, str]:
    """Return the mention that each short mention abbreviates: the one before its brackets, or one with its initials."""
    short_forms = set(filter(_SHORT_FORM.fullmatch, texts))
    if not short_forms:
        return {}
    long_forms: dict[str, str] = {}
    ordered_mentions = sorted(zip(map(tuple, mentions), texts, strict=True))
    for (long_ranges, long_text), (short_ranges, short_text) in pairwise(ordered_mentions):
        is_bracketed = _OPENING_BRACKET.fullmatch(note_text, long_ranges[-1][1], short_ranges[0][0])
        if is_bracketed and short_text in short_forms and long_text not in short_forms:
            initials = _get_initials(long_text)
            if 2 * sum(letter in initials for letter in short_text.lower()) > len(short_text):
                long_forms.setdefault(short_text, long_text)
    texts_by_initials = {_get_initials(text): text for text in reversed(texts) if text not in short_forms}
    for short_text in short_forms - long_forms.keys():
        letters, has_senses = short_text.lower().replace("-", ""), bool(lexicon.get_word_info(short_text).senses)
        if letters in texts_by_initials and (len(letters) > 2 or not has_senses):
            long_forms[short_text] = texts_by_initials[letters]
    return long_forms


def _get_initials(text: str) -> str:
    return "".join(word[0] for word in _WORD.findall(text.lower()) if get_stem(word))
