"""The CRF's feature sets. None of them depends on gold.

A set has columns that depend only on the word, blocks that depend on the token's context, or both. The set
`consistency` has neither: consistency.py applies it to the CRF's output.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache, partial

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.clusters import WordClusters
from nlp_engine.concepts.lookups import LexiconLookups, get_lemma_and_tag
from nlp_engine.concepts.orthographic_features import PREFIX_LENGTHS, SUFFIX_LENGTHS, OrthographicFeatures
from nlp_engine.concepts.settings import ConceptSettings
from nlp_engine.lexical import Lexicon, WordInfo, medications
from nlp_engine.lexical.grammar import CHUNKS, TAGS
from nlp_engine.ml.crf import Block, Column, Features
from nlp_engine.ml.crf.features import Hashes, combine_hashes, concatenate_ranges, hash_string, hash_strings
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.text.tokens import Indices

ADJACENT_OFFSETS = (-1, 0, 1)


def extract_features(
    lookups: LexiconLookups,
    settings: ConceptSettings,
    clusters: WordClusters | None,
    pool: FeatureCache | None = None,
    recognized_spans: Mapping[str, TokenSpans] | None = None,
) -> Features:
    """Return the feature sets that `settings` names. With a `pool`, `lookups` must cover its documents.

    `recognized_spans` holds the matches of each label's recognizers in the batch of `lookups`.
    """
    batch = lookups.batch
    columns = extract_word_columns(batch.words, lookups.lexicon, settings, clusters, pool)
    blocks = extract_token_blocks(lookups, settings, recognized_spans or {}, pool)
    return Features(batch.sentence_offsets, [Block(batch.word_ids, columns), *blocks])


def extract_word_columns(
    words: list[str],
    lexicon: Lexicon,
    settings: ConceptSettings,
    clusters: WordClusters | None,
    pool: FeatureCache | None = None,
) -> list[Column]:
    """Return the features that depend only on the word, with a row for each of `words`."""
    extractors = _WordExtractor(words, lexicon, settings.window, clusters).list_extractors()
    return [Column("bias", np.ones(len(words), np.uint64)), *_extract_sets(extractors, "columns", settings, pool)]


def extract_token_blocks(
    lookups: LexiconLookups,
    settings: ConceptSettings,
    recognized_spans: Mapping[str, TokenSpans],
    pool: FeatureCache | None = None,
) -> list[Block]:
    """Return the features that depend on a token's context."""
    return _extract_sets(_TokenExtractor(lookups, recognized_spans).list_extractors(), "blocks", settings, pool)


def _extract_sets[T](
    extractors: Mapping[str, Callable[[], list[T]]], kind: str, settings: ConceptSettings, pool: FeatureCache | None
) -> list[T]:
    """Concatenate the results of those `extractors` that `settings` names. `kind` is part of their key in `pool`."""
    results: list[T] = []
    for name in sorted(extractors.keys() & settings.features):
        extract = extractors[name]
        if pool and name not in ("clusters", "recognizers"):  # these belong to one model, and only need looking up
            key = "concepts", kind, name, settings.window if name == "words" else 0
            extract = partial(pool.get_or_compute, key, extract)
        results += extract()
    return results


class _WordExtractor:
    def __init__(self, words: list[str], lexicon: Lexicon, window: int, clusters: WordClusters | None) -> None:
        self._words, self._lexicon, self._clusters = words, lexicon, clusters
        self._lowered = list(map(str.lower, words))
        self._hashes = hash_strings(self._lowered)
        self._window_offsets = tuple(range(-(window // 2), (window + 1) // 2))

    def list_extractors(self) -> dict[str, Callable[[], list[Column]]]:
        return {
            "affixes": self._extract_affixes,
            "clusters": self._extract_clusters,
            "expansions": self._extract_expansions,
            "gazetteers": self._extract_gazetteers,
            "grammar": self._extract_lemmas,
            "numbers": self._extract_numbers,
            "words": lambda: [Column("word", self._hashes, self._window_offsets)],
        }

    @cached_property
    def _infos(self) -> list[WordInfo]:
        return list(map(self._lexicon.words.__getitem__, self._words))

    def _extract_affixes(self) -> list[Column]:
        spelling = OrthographicFeatures(self._words, self._lowered)
        shapes = spelling.hash_shapes()
        prefixes = zip(PREFIX_LENGTHS, spelling.hash_prefixes(), strict=True)
        suffixes = zip(SUFFIX_LENGTHS, spelling.hash_suffixes(), strict=True)
        return [
            Column("shape", shapes, ADJACENT_OFFSETS),
            Column("shape and length", combine_hashes(shapes, np.minimum(spelling.lengths, 8))),
            *(Column(f"prefix{size}", hashes) for size, hashes in prefixes),
            *(Column(f"suffix{size}", hashes, ADJACENT_OFFSETS if size == 3 else (0,)) for size, hashes in suffixes),
        ]

    def _extract_numbers(self) -> list[Column]:
        return [Column("number", np.array([word[0].isdecimal() for word in self._words], np.uint8), ADJACENT_OFFSETS)]

    def _extract_lemmas(self) -> list[Column]:
        analyses = map(get_lemma_and_tag, self._lowered, self._infos, strict=True)
        return [Column("lemma", hash_strings([lemma for lemma, _ in analyses]))]

    def _extract_gazetteers(self) -> list[Column]:
        infos = self._infos
        lists = np.array([_hash_values(info.status, info.gazetteers) for info in infos], np.uint64)
        inside = np.array([_hash_values(info.inside, info.ends) for info in infos], np.uint64)
        rarity = np.array([int(info.frequency) + 1 for info in infos], np.intp)
        return [
            Column("lists", lists, ADJACENT_OFFSETS),
            Column("inside", inside, ADJACENT_OFFSETS),
            Column("rarity", rarity),
            Column("inside and rarity", combine_hashes(inside, rarity)),
        ]

    def _extract_expansions(self) -> list[Column]:
        last_words = [info.reading and info.full_form.lower().rpartition(" ")[2] for info in self._infos]
        return [Column("word", hash_strings(last_words))]

    def _extract_clusters(self) -> list[Column]:
        if not self._clusters:
            return []
        coarse, fine = self._clusters.get_cluster_ids(self._hashes).T
        return [Column("coarse", coarse, ADJACENT_OFFSETS), Column("fine", fine)]


class _TokenExtractor:
    def __init__(self, lookups: LexiconLookups, recognized_spans: Mapping[str, TokenSpans]) -> None:
        self._lookups, self._batch, self._recognized_spans = lookups, lookups.batch, recognized_spans

    def list_extractors(self) -> dict[str, Callable[[], list[Block]]]:
        return {
            "grammar": self._extract_grammar,
            "medications": self._extract_medications,
            "recognizers": self._extract_recognizers,
            "sections": self._extract_sections,
            "terminology": self._extract_terminology,
            "words": self._extract_word_pairs,
        }

    def _extract_word_pairs(self) -> list[Block]:
        hashes = self._lookups.word_records["hash"].take(self._batch.word_ids)
        pairs = np.empty_like(hashes)
        pairs[1:] = combine_hashes(hashes[:-1], hashes[1:])
        pairs[self._batch.sentence_offsets[:-1]] = 0
        return [Block(None, [Column("pair", pairs, (0, 1))])]

    def _extract_grammar(self) -> list[Block]:
        tags, chunks = self._lookups.grammar
        return [
            Block.from_codes("tag", tags + 1, ADJACENT_OFFSETS, len(TAGS) + 1),
            Block.from_codes("chunk", chunks + 1, (0, 1), len(CHUNKS) + 1),
        ]

    def _extract_terminology(self) -> list[Block]:
        terms, concepts = self._lookups.terms
        tokens, parts = _locate_span_tokens(terms)
        concept_indices = terms.labels.repeat(terms.token_ends - terms.token_starts)
        groups = tuple(sorted({concept.group for concept in concepts}))
        first_rows = np.array([1 + 4 * groups.index(concept.group) for concept in concepts], np.intp)
        group_rows, concept_rows = np.zeros((2, len(self._batch)), np.intp)
        group_rows[tokens] = first_rows[concept_indices] + parts
        concept_rows[tokens] = 1 + concept_indices
        ids = hash_strings(["", *[concept.id for concept in concepts]])
        types = hash_strings(["", *[" ".join(concept.semantic_types) + concept.source for concept in concepts]])
        return [
            Block(group_rows, [Column("term", _hash_term_tags(groups), ADJACENT_OFFSETS)]),
            Block(concept_rows, [Column("concept", ids), Column("types", types)]),
        ]

    def _extract_medications(self) -> list[Block]:
        codes = np.zeros(len(self._batch), np.intp)
        for field in self._lookups.medications:
            codes[field.token_start : field.token_end] = medications.FIELDS.index(field.name)
        return [Block.from_codes("medication", codes, (0, 1), len(medications.FIELDS))]

    def _extract_recognizers(self) -> list[Block]:
        blocks = []
        for label, spans in self._recognized_spans.items():
            tokens, positions = _locate_span_tokens(spans)
            codes = np.zeros(len(self._batch), np.intp)
            codes[tokens] = 1 + positions
            blocks.append(Block.from_codes(f"recognizer {label}", codes, ADJACENT_OFFSETS))
            blocks.append(Block.from_codes(f"inside recognizer {label}", np.sign(codes)))
        return blocks

    def _extract_sections(self) -> list[Block]:
        kinds, rows = self._lookups.sections
        return [Block(rows, [Column("section", _hash_names(kinds))])]


def _locate_span_tokens(spans: TokenSpans) -> tuple[Indices, Indices]:
    """Return the tokens of `spans`, and the position of each in its span: 0 inside, 1 last, 2 first, 3 both."""
    lengths = spans.token_ends - spans.token_starts
    tokens = concatenate_ranges(spans.token_starts, lengths)
    return tokens, 2 * (tokens == spans.token_starts.repeat(lengths)) + (tokens == spans.token_ends.repeat(lengths) - 1)


@lru_cache(maxsize=20_000)
def _hash_values(*values: object) -> int:
    return hash_string(str(values))


@lru_cache(maxsize=512)
def _hash_term_tags(groups: tuple[str, ...]) -> Hashes:
    return hash_strings(["", *(f"{part}-{group}" for group in groups for part in "IEBS")])


_hash_names = lru_cache(maxsize=1)(hash_strings)
