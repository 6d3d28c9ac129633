"""Problems, tests and treatments from the lexicon and a few rules, for projects that have no gold yet."""

from functools import lru_cache
from itertools import repeat

import numpy as np

from nlp_engine.concepts.batch import TokenSpans
from nlp_engine.concepts.conventions import LEADING_WORD_SETS, Conventions
from nlp_engine.concepts.lookups import LexiconLookups
from nlp_engine.concepts.rule_phrases import RULE_DATA, WORD_LISTS, Modifiers, PhraseGrammar, contain_any, mark_tokens
from nlp_engine.text.tokens import Flags

LABELS = ("problem", "test", "treatment")
PROBLEM, TEST, TREATMENT = range(3)
NONE = -1
GROUPS, ENDINGS, NOUNS, HEADS = (
    {word: LABELS.index(label) for label, words in RULE_DATA[name].items() for word in words.split()}
    for name in ("groups", "endings", "nouns", "heads")
)
_ENDINGS, _HEAD_LABELS = tuple(ENDINGS), NOUNS | HEADS
I2B2_CONVENTIONS = Conventions(
    taken_in=tuple(sorted(frozenset(("this", "these", "your", "my", "patient's")).union(*LEADING_WORD_SETS)))
)
# Ranks, not probabilities: the higher wins where two rules claim the same words. The last two need a modifier.
MEASURED, LISTED, GUESSED, HEAD, ATTRIBUTE = 0.8, 0.7, 0.5, 0.4, 0.3


def find_concepts(lookups: LexiconLookups) -> TokenSpans:
    """Spans in text order, labelled by their index in LABELS."""
    return _RuleTagger(lookups).find_spans() if len(lookups.batch) else TokenSpans.from_triples([])


class _RuleTagger:
    def __init__(self, lookups: LexiconLookups) -> None:
        self._lookups, self._batch = lookups, lookups.batch
        terms, concepts = lookups.terms
        self._concept_groups, self._term_concepts = [concept.group for concept in concepts], terms.labels
        labels = np.array([GROUPS.get(concept.group, NONE) for concept in concepts], np.intp)[terms.labels]
        self._terms = TokenSpans(terms.token_starts, terms.token_ends, labels, np.full(len(labels), LISTED))
        self._grammar = PhraseGrammar(lookups, terms.take(self._flag_terms("anatomy")))
        self._is_drug = self._mark(self._terms.take(self._flag_terms("drug")))
        # A word stands for the last word of its only expansion, so "IVP" is read as "pyelogram".
        self._head_words = [
            info.reading.lower().rpartition(" ")[2]
            if info.full_form and len(info.senses) < 2 and len(word) > 2
            else word
            for word, info in zip(self._batch.lowered, lookups.word_infos, strict=True)
        ]
        head_labels = np.fromiter(map(_HEAD_LABELS.get, self._batch.lowered, repeat(NONE)), np.int8)
        self._head_labels = np.append(head_labels.take(self._batch.word_ids), np.int8(NONE))

    def find_spans(self) -> TokenSpans:
        spans = self._add_modifiers(self._merge_adjacent(self._find_seeds()))
        spans = self._add_complements(spans)
        return self._drop_non_concepts(self._relabel(spans.take(spans.scores != HEAD)))

    def _find_seeds(self) -> TokenSpans:
        """Return the terms and the single words that a concept can end with."""
        grammar, rows = self._grammar, self._batch.word_ids
        labels = np.append(np.fromiter(map(_classify_word, self._head_words), np.int8).take(rows), np.int8(NONE))
        ranks = np.full(len(labels), GUESSED)
        ends_phrase = ~grammar.precedes(grammar.is_noun | grammar.is_joiner)
        is_predicate = ~grammar.precedes(
            grammar.is_modifier | grammar.is_noun | grammar.is_joiner | grammar.is_conjunction
        )
        is_unknown_drug = self._find_unknown_drugs()
        self._is_drug |= is_unknown_drug
        for is_seed, label, rank in (
            (is_unknown_drug, TREATMENT, GUESSED),
            (grammar.is_in("measured") & self._precedes_value(), TEST, GUESSED),
            (grammar.is_in("problem_adjectives") & is_predicate, PROBLEM, GUESSED),
            ((self._head_labels != NONE) & ends_phrase, self._head_labels, HEAD),
            (grammar.is_in("complement_heads"), np.maximum(self._head_labels, PROBLEM), HEAD),
            ((grammar.is_in("attributes") | grammar.is_anatomy) & ends_phrase, PROBLEM, ATTRIBUTE),
        ):
            is_new = is_seed & (labels == NONE)
            np.copyto(labels, label, where=is_new)
            ranks[is_new] = rank
        is_substance = self._flag_terms("drug", "substance", "test")
        is_measure = grammar.is_in("measures") & ~grammar.opens
        measured = self._terms.take(is_substance & is_measure[self._terms.token_ends])
        count = len(measured.token_starts)
        measured = TokenSpans(
            measured.token_starts, measured.token_ends + 1, np.full(count, TEST), np.full(count, MEASURED)
        )
        terms = TokenSpans.concatenate([measured, self._terms.take(self._terms.labels != NONE)]).remove_overlaps()
        is_inside_anatomy = grammar.is_anatomy & (ranks != ATTRIBUTE)
        words = np.flatnonzero((labels != NONE) & ~self._mark(terms) & ~is_inside_anatomy)
        seeds = TokenSpans.concatenate(
            [terms, TokenSpans(words, words + 1, labels[words].astype(np.intp), ranks[words])]
        )
        return seeds.take(np.argsort(seeds.token_starts))

    def _find_unknown_drugs(self) -> Flags:
        """Flag unknown words before a dose, and capitalized ones in a list of medications."""
        grammar = self._grammar
        is_unknown = grammar.spread_words([info.status == "unknown" for info in self._lookups.word_infos])
        is_listed = self._is_in_section("medications") & grammar.is_title
        return is_unknown & (self._precedes_dose() | is_listed)

    def _precedes_dose(self) -> Flags:
        grammar = self._grammar
        is_unit = grammar.is_in("dose_units") & ~grammar.precedes(grammar.is_in("slash"))
        is_dose = grammar.is_number & grammar.precedes(is_unit)
        is_dose |= grammar.is_number & grammar.precedes(grammar.is_joiner & grammar.precedes(is_dose))  # 10/40 mg
        return grammar.precedes(is_dose)

    def _precedes_value(self) -> Flags:
        grammar = self._grammar
        return grammar.precedes(
            grammar.is_number | (grammar.is_in("before_value") & grammar.precedes(grammar.is_number))
        )

    def _merge_adjacent(self, seeds: TokenSpans) -> TokenSpans:
        """Join a seed to the next one where that is its head (`hernia repair`) or a hyphen links them."""
        grammar, (starts, token_ends, labels, ranks) = self._grammar, seeds
        is_adjacent = (token_ends[:-1] == starts[1:]) & ~grammar.opens[starts[1:]]
        is_head = (self._head_labels[token_ends[1:] - 1] != NONE) & (ranks[1:] > ATTRIBUTE)
        is_for_problem = (labels[:-1] == PROBLEM) & (labels[1:] == TREATMENT) & ~self._is_drug[starts[1:]]
        is_hyphen = grammar.is_joiner & grammar.is_in("hyphen")
        is_linked = is_hyphen[token_ends[:-1]] & (starts[1:] - token_ends[:-1] <= 2) & (ranks[1:] > ATTRIBUTE)
        is_linked &= (starts[1:] - token_ends[:-1] == 1) | grammar.is_word[starts[1:] - 1]  # "steroid-dependent asthma"
        continues = np.append(False, (is_adjacent & (is_head | is_for_problem)) | is_linked)[: len(starts)]
        is_last = np.append(~continues[1:], True)[: len(starts)]
        ranks = np.where(continues, np.maximum(ranks, GUESSED), ranks)
        return TokenSpans(starts[~continues], token_ends[is_last], labels[is_last], ranks[is_last])

    def _add_modifiers(self, seeds: TokenSpans) -> TokenSpans:
        """Extend each seed to its left. An attribute that is not abnormal is dropped, and a head keeps its rank."""
        grammar = self._grammar
        kinds = np.where(seeds.labels == TEST, Modifiers.WORDS, Modifiers.WORDS_AND_NUMBERS)
        kinds[self._is_drug[seeds.token_ends - 1]] = Modifiers.DRUG
        kinds[grammar.is_in("problem_adjectives")[seeds.token_starts] & (seeds.scores == GUESSED)] = Modifiers.ADVERBS
        starts = grammar.extend_left(seeds.token_starts, kinds, self._mark(seeds.take(seeds.scores > ATTRIBUTE)))
        is_qualified = (starts < seeds.token_starts) & (self._head_labels[seeds.token_ends - 1] != NONE)
        ranks = np.where((seeds.scores == HEAD) & is_qualified, GUESSED, seeds.scores)
        spans = TokenSpans(starts, seeds.token_ends, seeds.labels, ranks)
        is_abnormal = contain_any(spans._replace(token_ends=seeds.token_starts), self._flag_abnormal())
        spans = spans.take((ranks > ATTRIBUTE) | is_abnormal)
        return spans.take(spans.token_ends <= np.append(spans.token_starts[1:], len(self._batch)))

    def _flag_abnormal(self) -> Flags:
        """`low` is abnormal, but not in `low-dose CT` or `low back`."""
        grammar = self._grammar
        is_level = grammar.is_in("drug_modifiers")
        is_qualifier = grammar.is_joiner | is_level | grammar.is_anatomy
        return grammar.is_in("abnormal") & ~(is_level & grammar.precedes(is_qualifier))

    def _add_complements(self, spans: TokenSpans) -> TokenSpans:
        """Take in one prepositional phrase that names a body part, or that completes a head such as `loss`."""
        grammar, (starts, token_ends, labels, ranks) = self._grammar, spans
        is_taken = self._mark(spans)
        needs_complement = grammar.is_in("complement_heads")[token_ends - 1]
        has_preposition = grammar.is_in("of")[token_ends] | (grammar.is_in("in")[token_ends] & (labels == PROBLEM))
        has_preposition &= ~grammar.opens[token_ends] & ~self._is_drug[token_ends - 1]
        ends = grammar.find_complement_ends(np.minimum(token_ends + 1, len(self._batch)), is_taken)
        is_attached = has_preposition & (ends > 0) & (grammar.is_anatomy[ends - 1] | needs_complement)
        is_activity = (
            needs_complement & (labels == PROBLEM) & (grammar.is_gerund & ~grammar.opens & ~is_taken)[token_ends]
        )
        extended = np.where(is_attached, ends, token_ends + is_activity)
        return TokenSpans(starts, extended, labels, np.where((extended > token_ends) & (ranks == HEAD), GUESSED, ranks))

    def _relabel(self, spans: TokenSpans) -> TokenSpans:
        """Apply the context: abnormal results, supplements, vaccines and allergies."""
        grammar, (starts, token_ends, labels, _) = self._grammar, spans
        labels = labels.copy()
        labels[(labels == TEST) & contain_any(spans, self._flag_abnormal())] = PROBLEM
        is_taken = self._is_in_section("medications") | self._precedes_dose()
        labels[(grammar.is_in("supplements") & is_taken)[token_ends - 1]] = TREATMENT
        is_vaccination = self._is_in_section("immunizations")[starts] | grammar.is_in("hash")[token_ends]
        is_vaccination |= grammar.follows(grammar.is_in("before_vaccine"))[starts]
        labels[(labels == PROBLEM) & is_vaccination & contain_any(spans, grammar.is_in("vaccines"))] = TREATMENT
        is_drug = (labels == TREATMENT) & contain_any(spans, self._is_drug)
        follows_allergic = grammar.follows(grammar.is_in("to") & grammar.follows(grammar.is_in("allergic")))
        labels[is_drug & (self._is_in_section("allergies") | follows_allergic)[starts]] = PROBLEM
        return spans._replace(labels=labels)

    def _drop_non_concepts(self, spans: TokenSpans) -> TokenSpans:
        """Drop headings, mere modifiers of another noun, and problems that are said to be normal."""
        grammar, (starts, token_ends, labels, _) = self._grammar, spans
        is_normal = grammar.is_in("normal")
        is_called_normal = grammar.precedes(grammar.is_in("copulas") & grammar.precedes(is_normal))[token_ends - 1]
        is_dropped = (labels == PROBLEM) & (is_called_normal | grammar.follows(is_normal)[starts])
        is_dropped |= grammar.precedes(grammar.is_in("non_concept_heads"))[token_ends - 1]
        is_dropped |= (grammar.is_in("heading_terms") & grammar.precedes(grammar.is_in("colon")))[token_ends - 1]
        is_field = self._precedes_value()[token_ends - 1] & (labels == TEST)  # "PULSE: 80"
        is_dropped |= self._lookups.in_heading[starts] & ~is_field
        return spans.take(~is_dropped)

    def _is_in_section(self, kind: str) -> Flags:
        kinds, section_indices = self._lookups.sections
        return np.append(section_indices == (kinds.index(kind) if kind in kinds else NONE), False)

    def _flag_terms(self, *groups: str) -> Flags:
        """Return whether each term's concept is in one of `groups`."""
        return np.fromiter(map(groups.__contains__, self._concept_groups), np.bool_).take(self._term_concepts)

    def _mark(self, spans: TokenSpans) -> Flags:
        return mark_tokens(spans, len(self._batch))


@lru_cache(maxsize=100_000)
def _classify_word(word: str) -> int:
    """Return the label that `word` has by itself, as a listed noun or by its ending."""
    if word in NOUNS or not word.endswith(_ENDINGS) or word in WORD_LISTS["not_by_ending"]:
        return NOUNS.get(word, NONE)
    return next((label for ending, label in ENDINGS.items() if word[3:].endswith(ending)), NONE)
