"""Finds where a section's cue stops applying, if the note changes its subject without a new heading."""

import re
from collections.abc import Callable

from nlp_engine.context.clauses import VERBS, WORD_CLASSES
from nlp_engine.text.sections import Section
from nlp_engine.text.tokens import Tokens

MAX_BARE_ITEM_TOKENS = 5
_HORIZONTAL_RULE = re.compile(r"[-_=*~]{4,}")


def find_scope_end(tokens: Tokens, section: Section, *, names_relative: Callable[[int, int], bool] | None) -> int:
    """Return the offset at which the cue of `section` ends: at a horizontal rule, or a paragraph on another subject.

    `names_relative` tests a token range for a relative. If it is given, the section is about other people, and a
    sentence about the patient also ends the scope.
    """
    body_start, token_end = tokens.find_token_range(section.body, section.end)
    if body_start == token_end:
        return section.end
    is_inline = "\n" not in tokens.folded_text[section.start : section.body]  # its content is no spaced list
    has_content = has_named_relative = False
    for sentence in range(tokens.get_sentence_index(body_start), tokens.get_sentence_index(token_end - 1) + 1):
        start, end = tokens.sentences[sentence : sentence + 2].tolist()
        start = max(start, body_start)
        words = tokens.lowered[start:end]
        if _HORIZONTAL_RULE.match(tokens.folded_text, tokens.starts[start]):
            if has_content:
                return int(tokens.starts[start])
            continue  # the heading is underlined
        if names_relative and names_relative(start, end):
            has_named_relative = True
        elif has_content and (
            (tokens.get_gap(start).count("\n") > 1 and _opens_new_subject(words, is_inline=is_inline))
            or (names_relative and _is_about_patient(words, has_named_relative=has_named_relative))
        ):
            return int(tokens.starts[start])
        has_content = True
    return section.end


def _opens_new_subject(words: list[str], *, is_inline: bool) -> bool:
    """Return whether a paragraph that starts with `words` is prose, and not the next item of a spaced list."""
    if not words[0][0].isalpha() or words[0] in WORD_CLASSES["history_continuations"]:
        return False
    return is_inline or len(words) > MAX_BARE_ITEM_TOKENS or not VERBS.isdisjoint(words)


def _is_about_patient(words: list[str], *, has_named_relative: bool) -> bool:
    """Return whether the sentence `words` is about the patient. After a relative is named, a pronoun is ambiguous."""
    words = [word for word in words[:8] if word not in WORD_CLASSES["sentence_fillers"] and not word.isdecimal()]
    if not words:
        return False
    label = words[: words.index(":")] if ":" in words else words
    if 0 < len(label) < 5 and not WORD_CLASSES["heading_words"].isdisjoint((label[0], label[-1])):
        return True
    if words[0] in ("he", "she", "his", "her"):
        return not has_named_relative or not {"himself", "herself", "presents", "presented"}.isdisjoint(words)
    if words[0] in WORD_CLASSES["patient_labels"]:
        return ":" in words[:4] or not VERBS.isdisjoint(words[1:4])
    return words[0] in WORD_CLASSES["patient_subjects"]
