"""Estimates how many rule-based predictions new entries would change, from a sample of a word's occurrences."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from nlp_engine.curation.phrases import NounPhrases
from nlp_engine.document import Range
from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.lexical.word_counts import Occurrence

DEFAULT_CONTEXT = 70  # characters on each side of an occurrence that has no `context_ranges`


class Excerpt(NamedTuple):
    """An occurrence at characters `start` to `end` of `text`, which is its section's heading and its sentence."""

    text: str
    start: int
    end: int

    @classmethod
    def from_note(cls, note_text: str, occurrence: Occurrence) -> Self:
        default_range = max(occurrence.start - DEFAULT_CONTEXT, 0), occurrence.end + DEFAULT_CONTEXT
        *headings, (start, end) = occurrence.context_ranges or [default_range]
        prefix = "".join(f"{note_text[slice(*heading)]}\n" for heading in headings)
        shift = len(prefix) - start
        return cls(prefix + note_text[start:end], occurrence.start + shift, occurrence.end + shift)


class WordSample(NamedTuple):
    """A word or phrase that occurs `total` times, with a uniform sample of those occurrences."""

    key: str
    written: str
    total: int
    excerpts: Sequence[Excerpt]


class SampleAnalysis:
    """The term matches and rule predictions that `lexicon` gives for the excerpts of `samples`."""

    def __init__(self, lexicon: Lexicon, samples: Sequence[WordSample]) -> None:
        self.lexicon, self.samples = lexicon, samples
        self._excerpts = [excerpt for sample in samples for excerpt in sample.excerpts]
        self.phrases = NounPhrases(lexicon.tokenize_all([excerpt.text for excerpt in self._excerpts]), lexicon)

    @cached_property
    def token_ranges(self) -> list[list[Range]]:
        """By sample, the token range of each occurrence in the batch of all excerpts."""
        batch, ranges = self.phrases.batch, []
        for excerpt, tokens, note_offset in zip(
            self._excerpts, batch.notes, batch.document_offsets.tolist(), strict=False
        ):
            token_start, token_end = (
                tokens.ends.searchsorted(excerpt.start, "right"),
                tokens.starts.searchsorted(excerpt.end),
            )
            ranges.append((note_offset + int(token_start), note_offset + int(token_end)))
        bounds = accumulate((len(sample.excerpts) for sample in self.samples), initial=0)
        return [ranges[start:stop] for start, stop in pairwise(bounds)]

    def estimate_effects(self, entries: Iterable[Entry], indices: Sequence[int]) -> list[int]:
        """Return, for each sample in `indices`, at how many occurrences `entries` add, remove or alter a prediction."""
        samples = [self.samples[index] for index in indices]
        if not any(sample.excerpts for sample in samples):
            return [0] * len(samples)
        with TemporaryDirectory() as directory:
            new_predictions = SampleAnalysis(self.lexicon.with_records(entries, Path(directory)), samples).predictions
        effects = []
        for index, sample, sample_predictions in zip(indices, samples, new_predictions, strict=True):
            changed_count = sum(
                previous != current
                for previous, current in zip(self.predictions[index], sample_predictions, strict=True)
            )
            effects.append(
                round(changed_count * max(sample.total / len(sample_predictions), 1)) if sample_predictions else 0
            )
        return effects

    @cached_property
    def predictions(self) -> list[list[list[tuple[int, int, int]]]]:
        """By sample and occurrence, the start, end and label of each prediction that overlaps it."""
        spans, batch = self.phrases.predictions, self.phrases.batch
        offsets = (
            batch.starts[spans.token_starts].tolist(),
            batch.ends[spans.token_ends - 1].tolist(),
            spans.labels.tolist(),
        )
        rows = list(zip(*offsets, strict=True))
        return [
            [
                rows[spans.token_ends.searchsorted(token_start, "right") : spans.token_starts.searchsorted(token_end)]
                for token_start, token_end in ranges
            ]
            for ranges in self.token_ranges
        ]
