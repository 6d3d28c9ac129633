"""Changes a lexicon's cues, and previews their effect on a text."""

import re
from itertools import groupby
from operator import itemgetter

from django.db import transaction
from msgspec import Struct
from msgspec.structs import replace

from lexicon import store
from lexicon.cues.lists import get_cue_key, get_cues, get_inherited_cues
from lexicon.models import Change, Lexicon
from nlp_engine import lexical
from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import Range
from nlp_engine.errors import StaleEdit, UserError
from nlp_engine.lexical.cues import Cue, validate_cues


class ClassifiedRange(Struct):
    start: int
    end: int
    label: str
    reason: str
    places: tuple[Range, ...]
    cue: Cue | None


class CuePreview(Struct):
    text: str  # without its brackets
    spans: list[ClassifiedRange]


@transaction.atomic
def change_cue(lexicon: Lexicon, author: store.Author, old: Cue | None, new: Cue | None) -> Change | None:
    """Add `new`, remove `old`, or replace `old` with `new`."""
    store.lock_lexicon(lexicon)
    cues = list(get_cues(lexicon))
    if old and old not in cues:
        raise StaleEdit("Someone has changed or removed that cue since you loaded it. Reload and try again.")
    index = cues.index(old) if old else 0
    if old:
        del cues[index]
    if new:
        new = replace(new, phrase=" ".join(new.phrase.split()))
        if get_cue_key(new) in map(get_cue_key, cues):
            raise UserError("That cue is in the list already.")
        cues.insert(index, new)
        validate_cues(cues)
    if not (changed_cue := new or old):
        raise UserError("Give a cue to add as `new`, one to remove as `old`, or both.")
    verb = "Changed" if old and new else "Added" if new else "Removed"
    return store.write_change(lexicon, author, f"{verb} the cue “{changed_cue.phrase[:80]}”", cues=cues)


@transaction.atomic
def reset_cues(lexicon: Lexicon, author: store.Author) -> Change | None:
    """Replace the cues of `lexicon` with the inherited ones."""
    store.lock_lexicon(lexicon)
    return store.write_change(lexicon, author, "Restored the starter cues", cues=get_inherited_cues(lexicon))


def preview_cues(snapshot: lexical.Lexicon, marked_text: str) -> CuePreview:
    """Classify each [bracketed] phrase in `marked_text`. Without brackets, return every range in a cue's scope."""
    text, ranges = "", []
    for index, segment in enumerate(re.split(r"\[(?![ xX]?\])([^\[\]]+)\]", marked_text)):  # [x] is a checkbox
        if index % 2:
            ranges.append((len(text), len(text) + len(segment)))
        text += segment
    tokens = snapshot.tokenize(text)
    scopes = Scopes(tokens, compile_cues(snapshot.cues))
    if ranges:
        judgments = scopes.classify_spans([tokens.find_token_range(start, end) for start, end in ranges])
        spans = [
            ClassifiedRange(start, end, *judgment) for (start, end), judgment in zip(ranges, judgments, strict=True)
        ]
        return CuePreview(text, spans)
    spans = []
    for judgment, group in groupby(enumerate(scopes.classify_tokens()), key=itemgetter(1)):
        if judgment.cue and (word_indexes := [index for index, _ in group if tokens.words[index][0].isalnum()]):
            spans.append(
                ClassifiedRange(tokens.starts.item(word_indexes[0]), tokens.ends.item(word_indexes[-1]), *judgment)
            )
    return CuePreview(text, spans)
