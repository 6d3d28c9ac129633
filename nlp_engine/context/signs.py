"""Interprets minus signs as negation (`+cough -fever`), and distinguishes them from hyphens and bullets."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nlp_engine.context.clauses import VERBS, WORD_CLASSES
from nlp_engine.document import Range
from nlp_engine.text.tokens import Tokens

MAX_ITEM_TOKENS = 6
MAX_MINUS_LINE_TOKENS = 4  # of a line such as `-chest pain.` that is read as negated without other signs
MAX_NEIGHBOUR_LINES = 8  # on each side, that are searched for a plus sign
_BOXES = {"☐": False, "□": False, "☑": True, "☒": True, "✓": True, "✔": True, "✗": False, "✘": False}
_SIGN_TOKENS = frozenset(("+", "-", "]", *_BOXES))
_LOOSE_MINUS = re.compile(r"-(?:(?<![^\W_]-)|(?![^\W_]))")  # any but a hyphen inside a word
_ITEM_ENDS = frozenset(",;:.|")
_CHECKLIST_SECTIONS = ("review_of_systems", "examination")
_BULLETED_SECTIONS = ("assessment", "plan", "diagnosis", "past_history", "family_history", "medications", "findings")


class Sign(NamedTuple):
    """A plus sign, minus sign or tick box, and its position relative to the adjacent words."""

    token_start: int
    token_end: int
    is_positive: bool
    is_bare: bool  # a plus or minus without brackets
    position: Literal["prefix", "suffix", "between"]


def has_signs(tokens: Tokens) -> bool:
    """Return whether `tokens` may contain a negative sign. This is a fast filter for `find_negated_items`."""
    text = tokens.folded_text
    return not text.isascii() or "]" in text or bool(_LOOSE_MINUS.search(text))


def find_negated_items(tokens: Tokens, sentence_index: int) -> Iterator[tuple[Range, Range]]:
    """Yield the token range of each negative sign in `sentence_index`, and that of the item that it negates.

    A bracketed sign or an empty box before its item is matched as a cue instead.
    """
    token_start, token_end = tokens.sentences[sentence_index : sentence_index + 2].tolist()
    signs = _find_signs(tokens, token_start, token_end)
    if all(sign.is_positive for sign in signs):
        return
    words, default_position = tokens.lowered, "suffix" if signs[-1].position == "suffix" else "prefix"
    has_bare_negation = _has_plus(signs) or _has_only_minuses(tokens, signs) or _has_plus_nearby(tokens, sentence_index)
    has_bare_negation = has_bare_negation or _is_negated_line(tokens, sentence_index)
    for index, sign in enumerate(signs):
        if sign.is_positive or (sign.is_bare and not has_bare_negation):
            continue
        if (default_position if sign.position == "between" else sign.position) == "suffix":
            start, limit = (
                sign.token_start,
                max(signs[index - 1].token_end if index else token_start, sign.token_start - MAX_ITEM_TOKENS),
            )
            start -= words[start - 1] == ":"
            while start > limit and words[start - 1] not in _ITEM_ENDS:
                start -= 1
            yield sign[:2], (start, sign.token_start)
        elif sign.is_bare and not (index == 0 and sign.position == "between"):
            end, limit = sign.token_end, signs[index + 1].token_start if index + 1 < len(signs) else token_end
            while end < limit and words[end] not in _ITEM_ENDS:
                end += 1
            is_bullet = sign.token_start == token_start and (
                default_position == "suffix" or words[end : end + 1] == [":"]
            )
            if end - sign.token_end <= MAX_ITEM_TOKENS and not is_bullet:
                yield sign[:2], (sign.token_end, end)


def _find_signs(tokens: Tokens, token_start: int, token_end: int) -> list[Sign]:
    words = tokens.lowered
    if _SIGN_TOKENS.isdisjoint(words[token_start:token_end]):
        return []
    signs = (
        _parse_sign(tokens, index, token_start, token_end)
        for index in range(token_start, token_end)
        if words[index] in _SIGN_TOKENS
    )
    return [sign for sign in signs if sign]


def _parse_sign(tokens: Tokens, index: int, token_start: int, token_end: int) -> Sign | None:
    """Return the sign at token `index`, or None if that token is a hyphen or part of a number."""

    def get_word(other_index: int) -> str:
        return tokens.lowered[other_index] if token_start <= other_index < token_end else " "

    word, start, end = get_word(index), index, index + 1
    is_positive = _BOXES.get(word, word == "+")
    if word == "]":
        is_positive = get_word(index - 1) == "x"
        start -= 1 + is_positive
        if get_word(start) != "[":
            return None
    elif get_word(index - 1) in "([" and get_word(index + 1) in ")]":
        start, end = start - 1, end + 1
    is_bare = end - start == 1 and word not in _BOXES
    before, after = get_word(start - 1), get_word(end)
    follows_word, precedes_word = before[0].isalpha(), after[0].isalpha()
    if is_bare:
        is_numeric = before[0].isdecimal() or after.lstrip(".")[:1].isdecimal()
        is_plus_minus = before == "/" and get_word(start - 2) in "+-"
        if is_numeric or is_plus_minus or after in ("ve", ">", "/") or (word == "-" and "-" in (before, after)):
            return None
        has_gap_before, has_gap_after = bool(tokens.get_gap(start)), bool(tokens.get_gap(end))
        if precedes_word and not (has_gap_before or has_gap_after) and (follows_word or before in ")%"):
            return None  # a hyphen
        if follows_word and precedes_word and has_gap_before != has_gap_after:
            follows_word, precedes_word = has_gap_after, has_gap_before
    if precedes_word:
        return Sign(start, end, is_positive, is_bare, "between" if follows_word else "prefix")
    return Sign(start, end, is_positive, is_bare, "suffix") if follows_word or before == ":" else None


def _has_plus(signs: list[Sign]) -> bool:
    return any(sign.is_positive and sign.is_bare and sign.position != "between" for sign in signs)


def _has_only_minuses(tokens: Tokens, signs: list[Sign]) -> bool:
    """Return whether `signs` are negations although none is a plus, as in `ROS: -fever -chills`."""
    bare_signs = [sign for sign in signs if sign.is_bare and sign.position != "between"]
    inline_signs = [sign for sign in bare_signs if sign.token_start and "\n" not in tokens.get_gap(sign.token_start)]
    words = tokens.lowered
    if not inline_signs or any(
        words[sign.token_end : sign.token_end + 1] in (["no"], ["denies"]) for sign in bare_signs
    ):
        return False
    token_start, token_end = inline_signs[0][:2]
    section = tokens.get_section(token_start)
    kind = section.kind if section else ""
    follows_label = words[token_start - 1] == ":" and bool(tokens.get_gap(token_start))
    if follows_label and inline_signs[0].position == "suffix":
        return kind not in _BULLETED_SECTIONS  # "Fever: -"
    if kind in _CHECKLIST_SECTIONS or (follows_label and words[token_start - 2] in WORD_CLASSES["patient_labels"]):
        return len(signs) > 1 or not tokens.get_gap(token_end)
    is_suspended = any(
        sign.position == "suffix" and "".join(words[sign.token_end : sign.token_end + 1]).isalpha()
        for sign in inline_signs
    )
    has_one_style = len({sign.position for sign in bare_signs}) == 1 and not is_suspended  # "ST- segment"
    return len(bare_signs) > 1 and has_one_style and kind not in _BULLETED_SECTIONS


def _is_negated_line(tokens: Tokens, sentence_index: int) -> bool:
    """Return whether `sentence_index` is a short line such as `-fever` whose minus cannot be a bullet.

    Outside a review of systems, it is a bullet if it follows a heading or an unfinished line, or is beside another.
    """
    token_start, token_end = tokens.sentences[sentence_index : sentence_index + 2].tolist()
    if not 1 < token_end - token_start <= MAX_MINUS_LINE_TOKENS:
        return False
    words = tokens.lowered
    sign, *item = words[token_start:token_end]
    is_bare_finding = VERBS.isdisjoint(item) and WORD_CLASSES["bullet_words"].isdisjoint(item)
    if sign != "-" or tokens.get_gap(token_start + 1) or not is_bare_finding:
        return False
    section = tokens.get_section(token_start)
    kind = section.kind if section else ""
    if kind == "review_of_systems":
        return True
    if kind in _BULLETED_SECTIONS or words[token_end : token_end + 1] == ["-"]:
        return False
    if not sentence_index:
        return True
    previous_start = tokens.sentences.item(sentence_index - 1)
    return words[token_start - 1] == "." and words[previous_start][0].isalpha()


def _has_plus_nearby(tokens: Tokens, sentence_index: int) -> bool:
    """Return whether `sentence_index` is among short lines that each start or end with a sign, one with a plus."""
    for step in (-1, 1):
        for other_index in range(sentence_index, sentence_index + step * MAX_NEIGHBOUR_LINES, step):
            if not 0 <= other_index < len(tokens.sentences) - 1:
                break
            token_start, token_end = tokens.sentences[other_index : other_index + 2].tolist()
            edges = {tokens.lowered[token_start], tokens.lowered[token_end - 1]}
            if token_end - token_start > MAX_ITEM_TOKENS or edges.isdisjoint("+-"):
                break
            if "+" in edges and _has_plus(_find_signs(tokens, token_start, token_end)):
                return True
    return False
