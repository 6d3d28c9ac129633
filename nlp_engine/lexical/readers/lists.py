"""Reads lists without a header: one word per line, Moby's parts of speech, and pairs such as `short = long`."""

import re
from collections.abc import Iterator
from statistics import median

from nlp_engine.io.files import File, InputError
from nlp_engine.io.report import quote_value
from nlp_engine.lexical.entries import Entry
from nlp_engine.lexical.readers.umls import DEFAULT_SENSE_WEIGHT
from nlp_engine.lexical.readers.vocabulary import Vocabulary, VocabularyReadContext, read_nonblank_lines

MOBY_ENCODING = "mac_roman"
MOBY_CODES = {"N": "noun", "p": "noun", "h": "noun", "V": "verb", "t": "verb", "i": "verb", "A": "adjective"}
MOBY_CODES |= {"v": "adverb"}
MOBY_LINE = re.compile(r"(?P<form>[^\\\t]+)\\(?P<codes>[A-Za-z!]+)")
MAX_SENSE_WEIGHT = 0.5  # the weight of a list's only sense, below a curator's default of 1
PAIR_STYLES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<form>[^\t]+)\t[^\t]+:\d+\t(?P<value>[^\t]+?):\d+:[\d.]+(?:\|[^\t]*)?\t[\d.]+\t\d+",  # ADAM
        r'"(?P<form>[^"]+)"\s*[:,;\t]\s*"(?P<value>.+)",?',
        r'(?P<form>[^\t]+)\t"?(?P<value>[^\t]+?)"?(?:\t(?P<share>[\d.]+(?:[Ee]-\d+)?))?',
        r"(?P<form>.+?)\s(?:=|->)\s?(?P<value>.+)",
        r'(?P<form>[^,;=|]{1,30})(?:[,;=|]|->)\s*"?(?P<value>.+?)"?',
        r"(?P<form>(?=\S*[A-Z]\S*[A-Z])\S+) +(?P<value>.+)",
    )
]
AFTER_FIRST_SPACE = re.compile(r"(?P<form>\S+) +(?P<value>.+)")


def read_list(file: File, context: VocabularyReadContext) -> Vocabulary:
    """Detect the line format of `file` from its first lines, and return its entries."""
    sample = [line for line in map(str.strip, file.read_head().splitlines()) if line and not line.startswith("#")]
    if not sample:
        raise InputError(file.name, "it is empty")
    if context.kind == "gazetteer" or context.gazetteer:
        name = context.gazetteer or file.stem
        return Vocabulary(
            entry
            for location, line in _read_located_lines(file)
            for entry in context.validate_row(location, Entry("gazetteer", line, name))
        )
    if _matches_most_lines(MOBY_LINE, sample):
        file.encoding = MOBY_ENCODING
        return Vocabulary(_read_moby_words(file, context), title=file.stem)
    styles = [*PAIR_STYLES, AFTER_FIRST_SPACE] if context.kind else PAIR_STYLES
    style = (
        next((style for style in styles if _matches_most_lines(style, sample)), None)
        if context.kind != "word"
        else None
    )
    if style:
        style = AFTER_FIRST_SPACE if style is PAIR_STYLES[-1] else style
        return Vocabulary(_read_pairs(file, style, context.kind or _infer_entry_kind(file, style, sample), context))
    if context.kind not in ("", "word"):
        raise InputError(file.name, f"a list of {context.kind}s has two columns, but this has one")
    if any(mark in line for line in sample[:5] for mark in '\t{}<>|";\0'):
        raise InputError(file.name, "it is no table with a known header, list of pairs, or list of words")
    return Vocabulary(
        (
            entry
            for location, line in _read_located_lines(file)
            for entry in context.validate_row(location, Entry("word", line))
        ),
        file.stem,
    )


def _matches_most_lines(style: re.Pattern[str], sample: list[str]) -> bool:
    """Return whether `style` matches over 60% of `sample`, which tolerates a title or a malformed line."""
    return sum(len(line) < 5000 and bool(style.fullmatch(line)) for line in sample) > 0.6 * len(sample)


def _infer_entry_kind(file: File, style: re.Pattern[str], sample: list[str]) -> str:
    pairs = filter(None, map(style.fullmatch, sample))
    if median(len(pair["value"]) / len(pair["form"]) for pair in pairs) > 1.8:
        return "abbreviation"
    raise InputError(file.name, "it holds pairs with no header. Say which kind they are: misspelling or abbreviation")


def _read_located_lines(file: File) -> Iterator[tuple[str, str]]:
    """Yield the location and text of each line of `file`, except for blank lines and comments."""
    return (
        (f"{file.name} line {line_number}", line.strip())
        for line_number, line in read_nonblank_lines(file)
        if not line.startswith("#")
    )


def _read_pairs(file: File, style: re.Pattern[str], kind: str, context: VocabularyReadContext) -> Iterator[Entry]:
    for location, line in _read_located_lines(file):
        if len(line) >= 5000 or not (pair := style.fullmatch(line)):
            context.reject_row(location, "it is not a pair like the other lines")
            continue
        weight = parse_sense_weight(pair.groupdict().get("share") or "", location, context)
        entry = Entry(kind, pair["form"], pair["value"], weight=weight, source=file.stem)  # type: ignore[arg-type]
        yield from context.validate_row(location, entry)


def parse_sense_weight(frequency: str, location: str, context: VocabularyReadContext) -> float:
    """Return the weight for `frequency`, a sense's fraction of the form's uses. Report an invalid one at `location`."""
    if match := re.fullmatch(r"([0-9]*[.,]?[0-9]+(?:[Ee]-[0-9]+)?) ?(%?)", frequency):
        fraction = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
        if fraction <= 1:
            return round(max(fraction * MAX_SENSE_WEIGHT, 0.001), 4)
    if frequency:
        context.report.add_loss(
            "Frequencies not read", location, f"{quote_value(frequency)} is not a share from 0 to 1"
        )
    return DEFAULT_SENSE_WEIGHT


def _read_moby_words(file: File, context: VocabularyReadContext) -> Iterator[Entry]:
    for location, line in _read_located_lines(file):
        if match := MOBY_LINE.fullmatch(line):
            pos = MOBY_CODES.get(match["codes"][0], "other")
            yield from context.validate_row(location, Entry("word", match["form"], pos=pos))
        else:
            context.reject_row(location, "it is not a word, a backslash and part-of-speech codes")
