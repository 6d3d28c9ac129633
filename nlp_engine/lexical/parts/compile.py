"""Compiles a stream of entries and terms into a part."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import marisa_trie
import msgspec
import numpy as np

from nlp_engine.lexical.entries import Entry, Term, fold_form
from nlp_engine.lexical.parts.arrays import BytesWriter
from nlp_engine.lexical.parts.directories import create_staging_directory, publish_directory
from nlp_engine.lexical.parts.part import FORMAT, Part, PartInfo, WordRecord
from nlp_engine.lexical.parts.term_table import TermTable
from nlp_engine.lexical.properties import ConceptProperty, save_properties
from nlp_engine.lexical.spelling.index import SpellingIndex

CURATED_PRIOR, IMPORTED_PRIOR = 3.5, 0.0  # of a word as a spelling suggestion, on the Zipf scale


def compile_part(
    records: Iterable[Entry | Term],
    parent_directory: Path,
    *,
    title: str = "",
    licensed: bool = False,
    properties: Iterable[ConceptProperty] = (),
    frequencies: Mapping[str, float] | None = None,
    dictionary: Collection[str] = (),
    priors: Mapping[str, float] | None = None,
) -> Part:
    """Compile `records` into a subdirectory of `parent_directory` that is named by its content hash.

    The words of `frequencies` count as known, and those of `dictionary` as ordinary English. `priors` holds the prior
    of each word that spelling may suggest; by default it is computed from `records`. `properties` is iterated after
    `records`.
    """
    entries, terms = _collect_records(records)
    frequencies = frequencies or {}
    words = marisa_trie.Trie(sorted({*entries, *terms.vocabulary, *frequencies}))
    term_counts, (containing_groups, ending_groups, single_word_groups) = (
        terms.count_piece_uses(),
        terms.list_piece_groups(),
    )
    word_records, encode = BytesWriter(), msgspec.msgpack.Encoder().encode
    for key in map(words.restore_key, range(len(words))):
        piece = terms.vocabulary.get(key, -1)
        groups = (
            tuple(containing_groups.get(piece, ())),
            tuple(ending_groups.get(piece, ())),
            tuple(single_word_groups.get(piece, ())),
        )
        counts = (
            term_counts[piece] if piece >= 0 and (len(key) not in (2, 3) or piece in single_word_groups) else 0,
            frequencies.get(key, 0.0),
        )
        word_entries = tuple(entries.get(key, ()))
        word_records.append(encode(WordRecord(word_entries, *groups, *counts, key in dictionary)))

    with create_staging_directory(parent_directory) as staging_directory:
        words.save(str(staging_directory / "words.marisa"))
        word_records.save(staging_directory, "word_records")
        terms.save(staging_directory, np.fromiter(map(words.key_id, terms.vocabulary), np.int32), len(words))
        SpellingIndex.from_priors(
            priors or _compute_priors(entries, terms, CURATED_PRIOR if not title else IMPORTED_PRIOR)
        ).save(staging_directory)
        save_properties(properties, staging_directory)
        name = _hash_directory(staging_directory, f"{FORMAT} {title} {licensed}")
        info = PartInfo(FORMAT, name, title, licensed, sum(map(len, entries.values())), len(terms), len(terms.concepts))
        (staging_directory / "part.json").write_bytes(msgspec.json.encode(info))
        publish_directory(staging_directory, parent_directory / name)
    return Part(parent_directory / name)


def _collect_records(records: Iterable[Entry | Term]) -> tuple[dict[str, list[Entry]], TermTable]:
    entries: dict[str, list[Entry]] = defaultdict(list)
    terms = TermTable()
    for record in records:
        if isinstance(record, Term):
            terms.add_term(record)
            continue
        entries[fold_form(record.form)].append(record)
        if record.kind == "gazetteer":
            concept = f"{record.value}:{record.form.lower()}"
            terms.add_term(Term(record.form, concept, "lexicon", preferred=True, group=record.value))
    return entries, terms


def _compute_priors(entries: dict[str, list[Entry]], terms: TermTable, base_prior: float) -> dict[str, float]:
    """Return the spelling prior of each word. Corrected misspellings are included, so that similar ones are found."""
    priors = {
        piece: base_prior + 0.5 * math.log10(term_count)
        for piece, term_count in zip(terms.vocabulary, terms.count_piece_uses(), strict=True)
    }
    for key, key_entries in entries.items():
        for entry in key_entries:
            if entry.kind == "misspelling":
                priors[key], priors[entry.value.lower()] = base_prior - 1, base_prior + 1
            elif entry.kind == "word":
                priors.setdefault(key, base_prior)
    return priors


def _hash_directory(directory: Path, prefix: str) -> str:
    digest = hashlib.sha256(prefix.encode())
    for path in sorted(directory.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
