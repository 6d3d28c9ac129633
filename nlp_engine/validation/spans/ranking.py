"""The steps of a validation run, for spans."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from nlp_engine.concepts.flattening import group_labels
from nlp_engine.context.cue_matching import compile_cues
from nlp_engine.context.scopes import Scopes
from nlp_engine.document import ASSERTION, Span
from nlp_engine.lexical import Lexicon
from nlp_engine.ml.crf.span_crf import TagScores
from nlp_engine.progress import Progress, scale_progress
from nlp_engine.validation.finding import MIN_FINDING_SCORE, Alternative, Finding, quote_text
from nlp_engine.validation.span_fixes import SpanIndex, build_span_finding
from nlp_engine.validation.spans.candidates import Candidates
from nlp_engine.validation.spans.corpus import NONE, Corpus, LabelGroup, select_disjoint
from nlp_engine.validation.spans.corrections import Corrections
from nlp_engine.validation.spans.error_model import estimate_probabilities
from nlp_engine.validation.spans.evidence import EvidenceSources, find_enclosing_names
from nlp_engine.validation.spans.explanations import Explainer, Explanation
from nlp_engine.validation.spans.tagging import EncodedScores, average_scores, build_token_matrix, cross_validate
from nlp_engine.validation.study import Study

MAX_ALTERNATIVES = 3
MIN_ALTERNATIVE_RATIO = 0.02  # of a runner-up's probability to that of the best correction


class SpanRanker:
    def __init__(self, study: Study) -> None:
        self._study = study

    def train(self, repeat: int, progress: Progress) -> list[EncodedScores]:
        """Return the out-of-fold scores of one cross-validation, for each label group."""
        count = len(self._groups)
        return [
            cross_validate(
                group, self._token_matrix, repeat, scale_progress(progress, index / count, (index + 1) / count)
            )
            for index, group in enumerate(self._groups)
        ]

    def find_errors(self, repeats: Sequence[list[EncodedScores]], progress: Progress) -> Iterator[Finding]:
        for index, (group, *scores) in enumerate(zip(self._groups, *repeats, strict=True)):
            progress(index / len(self._groups), "Ranking spans")
            yield from _FindingBuilder(self._study, group, average_scores(group, scores)).build_findings()

    @cached_property
    def _groups(self) -> list[LabelGroup]:
        notes = self._study.get_done_documents("concepts")
        if not (groups := group_labels(notes)):
            return []
        corpus = Corpus(notes, self._study.lexicon or Lexicon.builtin())
        return [group for labels in groups if len((group := LabelGroup(corpus, labels)).spans.token_starts)]

    @cached_property
    def _token_matrix(self) -> Any:
        return build_token_matrix(self._groups[0].corpus)


class _FindingBuilder:
    """Builds one finding for each site: its most probable correction, with the runners-up as alternatives."""

    def __init__(self, study: Study, group: LabelGroup, tag_scores: TagScores) -> None:
        self._study, self._group, self._corpus = study, group, group.corpus
        sources = EvidenceSources(group, study)
        self._corrections = corrections = Corrections.propose(Candidates(group, sources, tag_scores))
        self._names = find_enclosing_names(group, sources.terms)
        has_name = (self._names.token_ends > 0).take(corrections.removed_starts, mode="clip")
        self._is_fragment = ~corrections.adds & has_name
        # Findings are built in text order, so only the current note's helpers are needed.
        self._get_span_index = lru_cache(1)(lambda note: SpanIndex(self._corpus.documents[note].spans))
        cues = compile_cues(self._corpus.lookups.lexicon.cues)
        self._get_scopes = lru_cache(1)(lambda note: Scopes(self._corpus.batch.notes[note], cues))

    def build_findings(self) -> Iterator[Finding]:
        corrections, explainer = self._corrections, Explainer(self._corrections)
        probabilities = estimate_probabilities(corrections, self._is_fragment)
        site_scores = np.bincount(corrections.sites, probabilities)
        order = np.lexsort((-probabilities, corrections.sites))
        offsets = corrections.sites[order].searchsorted(np.arange(len(site_scores) + 1))
        best = order[offsets[:-1]]
        sites = np.flatnonzero((site_scores >= MIN_FINDING_SCORE) & ~self._is_reviewed(best))
        sites = sites[
            select_disjoint(corrections.starts[best[sites]], corrections.ends[best[sites]], site_scores[sites])
        ]
        for site in sites.tolist():
            index, *others = order[offsets[site] : offsets[site + 1]][: MAX_ALTERNATIVES + 1].tolist()
            explanation = self._explain_fragment(index) if self._is_fragment[index] else explainer.explain(index)
            runners_up = [
                self._build_finding(runner_up, probabilities[runner_up], Explanation(""))
                for runner_up in others
                if probabilities[runner_up] >= MIN_ALTERNATIVE_RATIO * probabilities[index]
            ]
            alternatives = tuple(
                Alternative(runner_up.edits, runner_up.action, runner_up.score) for runner_up in runners_up
            )
            yield replace(self._build_finding(index, site_scores[site], explanation), alternatives=alternatives)

    def _is_reviewed(self, indices: np.ndarray) -> np.ndarray:
        """Return whether all tokens of each correction lie in ranges that a reviewer has decided."""
        notes = {note.name: index for index, note in enumerate(self._corpus.documents)}
        ranges = [(notes[item.note], item.start, item.end) for item in self._study.reviewed if item.note in notes]
        counts = self._corpus.count_covered_tokens(ranges)
        starts, ends = self._corrections.starts[indices], self._corrections.ends[indices]
        return counts[ends] - counts[starts] == ends - starts

    def _explain_fragment(self, index: int) -> Explanation:
        span = self._corrections.removed_starts[index]
        name = quote_text(self._corpus.get_text(self._names.token_starts[span], self._names.token_ends[span]))
        return Explanation(f"It is only a piece of {name}, which names something else and is not labelled.")

    def _build_finding(self, index: int, score: float, explanation: Explanation) -> Finding:
        corrections, note_index = self._corrections, int(self._corrections.notes[index])
        old = self._group.source_spans[corrections.removed_starts[index] : corrections.removed_ends[index]]
        added = [candidate for candidate in corrections.added[index].tolist() if candidate != NONE]
        new = [self._build_span(note_index, candidate, is_addition=not old) for candidate in added]
        note, span_index = self._corpus.documents[note_index], self._get_span_index(note_index)
        return build_span_finding(note, old, new, float(score), *explanation, span_index=span_index)

    def _build_span(self, note_index: int, candidate: int, *, is_addition: bool) -> Span:
        """An added span gets the cues' assertion, if its note is done for assertions and its label takes one."""
        start, end, label_index = (int(values[candidate]) for values in self._corrections.candidates.spans[:3])
        place = self._corpus.get_place(start, end, self._group.labels[label_index])
        span, done_tasks = Span("", place.start, place.end, place.label), self._corpus.documents[note_index].done
        if is_addition and "assertions" in done_tasks and span.label in self._study.schema.asserted_labels:
            offset = int(self._corpus.batch.document_offsets[note_index])
            [judgment] = self._get_scopes(note_index).classify_spans([(start - offset, end - offset)])
            return replace(span, attributes={ASSERTION: judgment.label})
        return span
