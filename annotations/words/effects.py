"""Estimates the number of rule predictions that a decision on queued words would change."""

from collections.abc import Sequence

from annotations.corpus.access import Access
from annotations.words.models import Sighting, Word
from nlp_engine.curation.effects import Excerpt, SampleAnalysis, WordSample
from nlp_engine.lexical import Entry, Lexicon
from nlp_engine.lexical.word_counts import Occurrence


class EffectEstimator:
    """Estimates effects at the sampled occurrences of `words`, against the predictions with `lexicon`."""

    def __init__(self, access: Access, words: Sequence[Word], lexicon: Lexicon) -> None:
        occurrence_rows = Sighting.objects.filter(word__in=words, is_long_form=False, note__in=access.get_notes())
        texts = dict(access.get_notes().filter(pk__in=occurrence_rows.values("note")).values_list("pk", "text"))
        excerpts: dict[int, list[Excerpt]] = {word.pk: [] for word in words}
        for row in occurrence_rows.filter(note__in=texts):
            occurrence = Occurrence(row.note_id, row.start, row.end, row.context_ranges)
            excerpts[row.word_id].append(Excerpt.from_note(texts[row.note_id], occurrence))
        self._samples = [WordSample(word.key, word.written, word.count, excerpts[word.pk]) for word in words]
        self._analysis = SampleAnalysis(lexicon, self._samples)

    def estimate_effect(self, entries: Sequence[Entry]) -> int:
        """Return the estimated number of predictions that adding `entries` would change."""
        return sum(self._analysis.estimate_effects(entries, range(len(self._samples))))
