"""Checks that entries would take effect, by analyzing their forms with a temporary lexicon."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import Entry, fold_form
from nlp_engine.lexical.lexicon import Lexicon
from nlp_engine.text.tokens import Tokens, tokenize_all


def is_real_word(lexicon: Lexicon, form: str) -> bool:
    """Return whether `form` is in a dictionary or gazetteer of `lexicon`, or an entry accepts it."""
    info = lexicon.get_word_info(form)
    if info.status not in ("word", "term"):
        return False
    records = filter(None, (part.get_word_record(fold_form(form)) for part in lexicon.parts))
    return bool(info.gazetteers) or any(entry.kind == "word" for record in records for entry in record.entries)


def check_entries_apply(lexicon: Lexicon, entries: Sequence[Entry], siblings: Sequence[Entry] = ()) -> None:
    """Raise `UserError` if `lexicon`, extended with `entries` and `siblings`, would not apply one of `entries`."""
    with TemporaryDirectory() as directory:
        extended = lexicon.with_records([*entries, *siblings], Path(directory))
        for entry, tokens in zip(entries, tokenize_all([entry.form for entry in entries]), strict=True):
            if cause := _find_inapplicability_cause(extended, entry, tokens):
                raise UserError(f"The entry for {entry.form!r} would never apply: {cause}.")


def _find_inapplicability_cause(lexicon: Lexicon, entry: Entry, tokens: Tokens) -> str:
    """Return why `entry` does not apply to `tokens`, which are those of its form, or "" if it does."""
    info = lexicon.get_word_info(entry.form)
    if entry.kind == "gazetteer":
        if info.status == "misspelling":
            return f"it is corrected to {info.reading!r}. Remove that entry first"
        is_matched = any((match.first, match.past) == (0, len(tokens)) for match in lexicon.match(tokens))
        if is_matched or entry.value in info.gazetteers:
            return ""
        return "a term must lie within one sentence"
    if entry.kind == "abbreviation" and not entry.weight:
        return ""
    if entry.kind == "abbreviation" and entry.value.lower() not in (sense.value.lower() for sense in info.senses):
        return "it is an ordinary word or a single letter. Set its letter case to “Only as written” or “Any case”"
    if entry.kind != "abbreviation" and info.status == "abbreviation":
        return f"it is short for {info.reading!r}. Remove that entry first"
    statuses = {reading.status for reading in lexicon.verify(tokens)}
    is_read = "unknown" not in statuses if entry.kind == "word" else statuses == {entry.kind}
    return "" if is_read else f"its {len(tokens)} tokens are not read as one unit"
