"""Proposes a decision for each counted word, and estimates the decision's effect, by which the queue is ordered."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from nlp_engine.curation.decisions import Decision, build_entries
from nlp_engine.curation.effects import Excerpt, SampleAnalysis, WordSample
from nlp_engine.curation.gazetteer_classifier import PREDICTED_GAZETTEERS, GazetteerClassifier
from nlp_engine.errors import UserError
from nlp_engine.lexical import Entry
from nlp_engine.lexical.spelling.suggester import Suggester
from nlp_engine.lexical.word_counts import (
    Category,
    CorpusWordCounts,
    Occurrence,
    WordTally,
    group_variants,
    select_most_frequent,
)
from nlp_engine.lexical.word_lists import load_word_list
from nlp_engine.progress import Progress, ignore_progress

MAX_ITEMS: dict[Category, int] = {"unknown": 5000, "acronyms": 5000, "phrases": 800}
MAX_SPELL_CHECKED_WORDS = 1000  # the commonest unknown words, for which a correction may be proposed
MIN_PHRASE_COUNT = 3
MIN_CLINICAL_PROBABILITY = 0.6  # summed over `PREDICTED_GAZETTEERS`
MIN_GAZETTEER_PROBABILITY = 0.5  # below it, filing is proposed without a gazetteer
MIN_TITLED_FRACTION = 0.25
MAX_BACKGROUND_LENGTH = 5000  # characters of each note
MAX_SENSES = 4  # of an acronym, for which an effect is estimated

TextReader = Callable[[set[int]], Iterable[tuple[int, str]]]


@dataclass
class QueueItem:
    """A word, acronym or phrase that needs a curator's decision."""

    category: Category
    key: str
    head: str  # the key of the word that it is decided with
    tally: WordTally
    long_form: Occurrence | None = None
    expansion: str = ""  # the text of `long_form`
    excerpts: list[Excerpt] = field(default_factory=list)
    proposal: Decision | None = None
    effect: int = 0  # of `proposal`; for an acronym, the maximum over its other senses

    @property
    def written(self) -> str:
        return self.key if self.category == "phrases" else self.tally.written


def build_queue(
    census: CorpusWordCounts, read_texts: TextReader, progress: Progress = ignore_progress
) -> list[QueueItem]:
    """Return the items of the queue. `read_texts` yields the ID and text of each given note that still exists."""
    suggester = Suggester(census.lexicon, census.vocabulary)
    items = list(_list_items(census, suggester))
    _attach_excerpts(items, read_texts)
    if not (items := [item for item in items if item.excerpts]):
        return []
    progress(0.3, "Estimating effects")
    samples = [WordSample(item.key, item.written, item.tally.count, item.excerpts) for item in items]
    # Whole notes give the classifier examples of known terms where the excerpts alone have too few.
    background = [Excerpt(text[:MAX_BACKGROUND_LENGTH], 0, 0) for _, text in read_texts(set(census.first_note_ids))]
    analysis = SampleAnalysis(census.lexicon, [*samples, WordSample("", "", 0, background)])
    classifier = GazetteerClassifier(analysis.phrases)
    groups = _group_indices(items)
    rounds: list[dict[int, Decision]] = [{} for _ in range(MAX_SENSES)]  # one decision for a word in each
    for head_index, indices in groups.items():
        head = items[head_index]
        if head.category == "acronyms":
            for decisions, sense in zip(rounds, census.lexicon.get_word_info(head.written).senses[1:], strict=False):
                decisions[head_index] = Decision("prefer", sense.value)
            continue
        if head.category == "unknown" and _is_personal_name(head):
            continue
        token_ranges = [token_range for index in indices for token_range in analysis.token_ranges[index]]
        proposal = (
            _propose_expansion_or_correction(head, suggester)
            if head.category == "unknown" and head_index < MAX_SPELL_CHECKED_WORDS
            else None
        )
        proposal = proposal or _propose_gazetteer(classifier.predict_probabilities(token_ranges))
        for index in indices:
            items[index].proposal = proposal
        if proposal:
            rounds[0][head_index] = proposal._replace(value=proposal.value or PREDICTED_GAZETTEERS[0])
    for number, decisions in enumerate(rounds):
        progress(0.6 + 0.4 * number / len(rounds), "Estimating effects")
        _estimate_round_effects(items, groups, decisions, analysis)
    return [item for item in items if item.category != "phrases" or item.proposal]


def _list_items(census: CorpusWordCounts, suggester: Suggester) -> Iterator[QueueItem]:
    for category, all_tallies in census.tallies.items():
        min_count = MIN_PHRASE_COUNT if category == "phrases" else 1
        tallies = select_most_frequent(
            {key: tally for key, tally in all_tallies.items() if tally.count >= min_count}, MAX_ITEMS[category]
        )
        is_unknown = category == "unknown"
        heads = {} if category == "acronyms" else group_variants(list(tallies), suggester if is_unknown else None)
        for key, tally in tallies.items():
            yield QueueItem(
                category, key, heads.get(key, key), tally, census.long_forms.get(key) if is_unknown else None
            )


def _attach_excerpts(items: Sequence[QueueItem], read_texts: TextReader) -> None:
    """Fill in `excerpts` and `expansion`, and remove the occurrences in notes that no longer exist."""
    by_note: dict[int, list[tuple[QueueItem, Occurrence]]] = {}
    for item in items:
        for occurrence in filter(None, (*item.tally.sample, item.long_form)):
            by_note.setdefault(occurrence.note, []).append((item, occurrence))
    for note, text in read_texts(set(by_note)):
        for item, occurrence in by_note.pop(note):
            if occurrence is item.long_form:
                item.expansion = " ".join(text[occurrence.start : occurrence.end].split())
            else:
                item.excerpts.append(Excerpt.from_note(text, occurrence))
    for item in items:
        item.tally.sample = [occurrence for occurrence in item.tally.sample if occurrence.note not in by_note]
        item.long_form = item.long_form if item.expansion else None


def _group_indices(items: Sequence[QueueItem]) -> dict[int, list[int]]:
    """Map the index of each group's head to the indices of its members, the head first."""
    indices = {(item.category, item.key): index for index, item in enumerate(items)}
    groups: dict[int, list[int]] = {}
    for index, item in enumerate(items):
        head_index = indices.get((item.category, item.head), index)
        members = groups.setdefault(head_index, [head_index])
        if index != head_index:
            members.append(index)
    return groups


def _is_personal_name(item: QueueItem) -> bool:
    """Return whether `item` often follows a title, as in `Dr. XYZ`."""
    preceding_words = (excerpt.text[: excerpt.start].replace(".", " ").split()[-1:] for excerpt in item.excerpts)
    titled_count = sum(not load_word_list("titles.txt").isdisjoint(words) for words in preceding_words)
    return titled_count >= MIN_TITLED_FRACTION * len(item.excerpts)


def _propose_expansion_or_correction(item: QueueItem, suggester: Suggester) -> Decision | None:
    if item.expansion:
        return Decision("expand", item.expansion)
    correction = suggester.find_likely_correction(item.written, item.excerpts)
    return Decision("correct", correction) if correction else None


def _propose_gazetteer(probabilities: Mapping[str, float]) -> Decision | None:
    if sum(map(probabilities.__getitem__, PREDICTED_GAZETTEERS)) < MIN_CLINICAL_PROBABILITY:
        return None
    gazetteer = max(PREDICTED_GAZETTEERS, key=probabilities.__getitem__)
    return Decision("file", gazetteer if probabilities[gazetteer] >= MIN_GAZETTEER_PROBABILITY else "")


def _estimate_round_effects(
    items: Sequence[QueueItem], groups: dict[int, list[int]], decisions: dict[int, Decision], analysis: SampleAnalysis
) -> None:
    """Apply all `decisions`, keyed by head index, together, and raise each item's `effect` to its estimate."""
    entries: list[Entry] = []
    indices: list[int] = []
    for head_index, decision in decisions.items():
        with suppress(UserError):  # an invalid decision has no effect
            entries += build_entries(analysis.lexicon, [items[index] for index in groups[head_index]], decision)
            indices += groups[head_index]
    for index, effect in zip(indices, analysis.estimate_effects(entries, indices), strict=True):
        items[index].effect = max(items[index].effect, effect)
