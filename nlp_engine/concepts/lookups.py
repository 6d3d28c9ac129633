"""Looks up a batch of notes in the lexicon. Each result is computed on first use and cached."""

from functools import cache, cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary
from zlib import adler32

import numpy as np
from numpy.typing import NDArray

from nlp_engine.concepts.batch import NO_SPANS, TokenBatch, TokenSpans
from nlp_engine.lexical import Lexicon, WordInfo, grammar
from nlp_engine.lexical.definitions import find_definitions
from nlp_engine.lexical.medications import Field, classify_word, find_fields
from nlp_engine.lexical.parts.part import Concept
from nlp_engine.ml.crf.features import concatenate_ranges, hash_string
from nlp_engine.ml.row_cache import RowCache
from nlp_engine.text.sections import OTHER, list_section_kinds
from nlp_engine.text.tokens import Flags, Indices

CURATED_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB"}
# The hash of the word in lower case; a hash that ignores only an initial capital; its part of speech without context;
# and its class in the medication patterns.
WORD_RECORD = np.dtype([("hash", "u8"), ("phrase_key", "u8"), ("tag", "i8"), ("medication_class", "u1")], align=True)

_word_record_caches: WeakKeyDictionary[Lexicon, RowCache] = WeakKeyDictionary()


class Grammar(NamedTuple):
    """Each token's index in `grammar.TAGS` and in `grammar.CHUNKS`."""

    tags: Indices
    chunks: Indices


def get_lemma_and_tag(lowered_word: str, info: WordInfo) -> tuple[str, int]:
    """Return a word's lemma and tag index, without context. A curator's entry in `info` overrules the tagger."""
    lemma, tag = grammar.get_lemma_and_tag(lowered_word)
    return info.lemma or lemma, grammar.TAG_NUMBERS.get(CURATED_TAGS.get(info.pos, ""), tag) if info.pos else tag


class LexiconLookups:
    def __init__(self, batch: TokenBatch, lexicon: Lexicon) -> None:
        self.batch, self.lexicon = batch, lexicon

    @cached_property
    def word_infos(self) -> list[WordInfo]:
        """The lexicon's information on each distinct word."""
        return list(map(self.lexicon.words.__getitem__, self.batch.words))

    @cached_property
    def word_records(self) -> NDArray[np.void]:
        """The `WORD_RECORD` of each distinct word."""
        if (records := _word_record_caches.get(self.lexicon)) is None:
            records = _word_record_caches[self.lexicon] = RowCache(WORD_RECORD)
        return records.get_rows(
            self.batch.words, lambda words: np.array(list(map(self._build_word_record, words)), WORD_RECORD)
        )

    def _build_word_record(self, word: str) -> tuple[int, int, int, int]:
        lowered = word.lower()
        phrase_form = lowered if word.istitle() else word
        phrase_key = adler32(phrase_form.encode("utf-8", "surrogatepass")) << 32 | hash_string(phrase_form)
        _, tag = get_lemma_and_tag(lowered, self.lexicon.words[word])
        return hash_string(lowered), phrase_key, tag, ord(classify_word(lowered))

    @cached_property
    def grammar(self) -> Grammar:
        tags = self.word_records["tag"].take(self.batch.word_ids)
        return Grammar(*grammar.assign_tags_and_chunks(tags, self.batch.sentence_offsets))

    @property
    def medication_classes(self) -> NDArray[np.uint8]:
        """The character code of each token's class in the medication patterns."""
        return self.word_records["medication_class"].take(self.batch.word_ids)

    @cached_property
    def terms(self) -> tuple[TokenSpans, list[Concept]]:
        """The terminology matches, labelled by their index in the list of concepts, and that list."""
        batch = self.batch
        starts, ends, concept_indices, concepts = self.lexicon.locate_terms(
            batch.words, batch.word_ids, batch.sentence_offsets, batch.notes
        )
        return TokenSpans(starts, ends, concept_indices, np.ones(len(starts))), concepts

    @cached_property
    def medications(self) -> list[Field]:
        terms, concepts = self.terms
        is_drug = [concept.group == "drug" for concept in concepts]
        if not any(is_drug):
            return []
        drugs = terms.take(np.array(is_drug)[terms.labels])
        drug_tokens = concatenate_ranges(drugs.token_starts, drugs.token_ends - drugs.token_starts)
        return list(find_fields(self.medication_classes, self.batch.sentence_offsets, drug_tokens))

    @cached_property
    def sections(self) -> tuple[tuple[str, ...], Indices]:
        """Kinds of section, and each token's index among them. Known headings are "heading"; no section is ""."""
        kinds, _, token_counts = self._section_segments
        index_by_kind = _index_section_kinds()
        return tuple(index_by_kind), np.array([index_by_kind[kind] for kind in kinds]).repeat(token_counts)

    @cached_property
    def in_heading(self) -> Flags:
        """Whether each token is part of a section's heading, known or not."""
        _, is_heading, token_counts = self._section_segments
        return np.array(is_heading).repeat(token_counts)

    @cached_property
    def _section_segments(self) -> tuple[list[str], list[bool], Indices]:
        """For each run of tokens in one heading or body: its kind, whether it is a heading, and its token count."""
        kinds, is_heading, starts = [""], [False], [0]
        for note, offset in zip(self.batch.notes, self.batch.document_offsets.tolist(), strict=False):
            kinds.append("")
            is_heading += [False, *(True, False) * len(note.sections)]
            character_offsets = [0]
            for section in note.sections:
                kinds += (OTHER if section.kind == OTHER else "heading", section.kind)
                character_offsets += (section.start, section.body)
            starts += (note.starts.searchsorted(character_offsets) + offset).tolist()
        bounds = np.array([*starts, len(self.batch)])
        return kinds, is_heading, bounds[1:] - bounds[:-1]

    @cached_property
    def acronyms(self) -> TokenSpans:
        """The short forms that notes define, where they stand in `long form (LF)`."""
        triples = [
            (offset + definition.short_range[0], offset + definition.short_range[1], 0)
            for note, offset in zip(self.batch.notes, self.batch.document_offsets.tolist(), strict=False)
            for definition in find_definitions(note).values()
            if definition.short_range[0] == definition.long_range[1] + 1
        ]
        return TokenSpans.from_triples(triples) if triples else NO_SPANS


@cache
def _index_section_kinds() -> dict[str, int]:
    return {kind: index for index, kind in enumerate(("", "heading", *list_section_kinds()))}
