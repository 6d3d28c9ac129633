"""The estimator for the task `links`. It predicts without `fit`, and better with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, batched, chain
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from nlp_engine.document import Document, Evidence, FrozenStruct, Link, Span, Task, merge_tasks
from nlp_engine.errors import UserError
from nlp_engine.estimator import ModelSummary
from nlp_engine.lexical import Lexicon
from nlp_engine.linking.catalog import TerminologyCatalog, get_expected_groups
from nlp_engine.linking.matcher import NO_CONCEPT, GoldPhrase, Matcher
from nlp_engine.linking.ranker import Ranker
from nlp_engine.linking.readings import PhraseReading, list_readings
from nlp_engine.linking.results import CodingDecision, Ranking
from nlp_engine.linking.settings import LinkSettings
from nlp_engine.linking.terminology import Terminology
from nlp_engine.ml.feature_cache import FeatureCache
from nlp_engine.progress import Progress, ignore_progress
from nlp_engine.schema import NO_TERMINOLOGY, Schema
from nlp_engine.text.tokens import Tokens

TASK: Task = "links"
EVIDENCE_KEY = "links"  # in `Span.evidence`
FILE_NAME = "links.json"
FORMAT = 1
TOKENIZER_BATCH_SIZE = 200
MIN_CONTEXT_SCORE = 0.85  # for a mention's concept to count as its note's context


class _StoredLinker(FrozenStruct, frozen=True):
    format: int
    settings: LinkSettings
    gold_phrases: dict[str, list[GoldPhrase]]


class ConceptLinker:
    """Links spans to the concepts of each label's terminology. `decisions` override it, and are not saved with it."""

    pool: FeatureCache | None = None

    def __init__(
        self,
        settings: LinkSettings | None = None,
        *,
        schema: Schema | None = None,
        lexicon: Lexicon | None = None,
        decisions: Sequence[CodingDecision] = (),
    ) -> None:
        settings = settings or LinkSettings()
        terminologies = (schema.terminologies if schema else {}) | settings.terminologies
        self.settings, self.schema = replace(settings, terminologies=terminologies), schema
        self.lexicon = lexicon or Lexicon.builtin()
        self.catalog = TerminologyCatalog(self.lexicon)
        self._decisions = tuple(decisions)
        self._gold_phrases: dict[str, list[GoldPhrase]] = {}  # by label
        self._rankers: dict[str, Ranker | None] = {}  # by label

    def set_decisions(self, decisions: Sequence[CodingDecision]) -> None:
        """Replace the curators' decisions. Of two decisions on one phrase and terminology, the later one holds."""
        self._decisions, self._rankers = tuple(decisions), {}

    def fit(self, documents: Sequence[Document], progress: Progress = ignore_progress) -> Self:
        """Count each phrase's first links in the documents that are done for links. There may be none."""
        gold = [document for document in documents if TASK in document.done]
        counts: dict[str, Counter[tuple[str, Link]]] = defaultdict(Counter)
        for index, (document, span_readings) in enumerate(self._read_documents(gold)):
            progress(index / len(gold), "Reading the gold's links")
            for span, readings in zip(document.spans, span_readings, strict=True):
                texts = dict.fromkeys([readings[-1].text, *(item.text for item in readings if item.factor == 1)])
                counts[span.label].update((text, span.links[0] if span.links else NO_CONCEPT) for text in texts)
        self._gold_phrases, self._rankers = {}, {}
        for label, label_counts in counts.items():
            if any(link != NO_CONCEPT for _, link in label_counts):
                self._gold_phrases[label] = [GoldPhrase(*key, count) for key, count in label_counts.items()]
        return self

    def predict(self, documents: Sequence[Document], *, tokens: list[Tokens] | None = None) -> list[Document]:
        """Return `documents` with each span's links replaced by its best link or none, and the reason as evidence."""
        return [
            replace(
                document,
                spans=tuple(map(_apply_ranking, document.spans, rankings, strict=True)),
                done=merge_tasks(document.done, TASK),
            )
            for document, rankings in zip(documents, self.rank_spans(documents, 1, tokens), strict=True)
        ]

    def rank_spans(
        self, documents: Sequence[Document], limit: int = 5, tokens: list[Tokens] | None = None
    ) -> list[list[Ranking | None]]:
        """Return a ranking for each span of each document, or None for a span whose label has no terminology."""
        return [self._rank_note(*item, limit) for item in self._read_documents(documents, tokens)]

    def rank_phrases(self, phrases: Sequence[str], label: str, limit: int = 5) -> list[Ranking]:
        """Return a ranking of at most `limit` candidates for each of `phrases`, read without a note."""
        if not (ranker := self._get_ranker(label)):
            return [Ranking(None, f"Label {label!r} has no terminology")] * len(phrases)
        # Most phrases have one reading. One pass over them all finds the rest, which must be read apart.
        readings_by_phrase: dict[str, list[PhraseReading]] = {}
        plain_phrases = (phrase for phrase in dict.fromkeys(phrases) if phrase[1:].islower())
        for batch in batched(plain_phrases, TOKENIZER_BATCH_SIZE, strict=False):
            ((_, span_readings),) = self._read_documents([_join_phrases(batch)])
            readings_by_phrase |= {
                phrase: readings for phrase, readings in zip(batch, span_readings, strict=True) if len(readings) == 1
            }
        documents = [_join_phrases([phrase]) for phrase in dict.fromkeys(phrases) if phrase not in readings_by_phrase]
        readings_by_phrase |= {document.text: readings for document, (readings,) in self._read_documents(documents)}
        return [ranker.rank_concepts(readings_by_phrase[phrase], limit) for phrase in phrases]

    def get_terminology(self, label: str) -> Terminology | None:
        link_counts = Counter[Link]()
        for phrase in self._gold_phrases.get(label, ()):
            link_counts[phrase.link] += phrase.mention_count
        del link_counts[NO_CONCEPT]
        return self.catalog.choose_terminology(label, self.settings.terminologies.get(label, ""), link_counts)

    def summary(self) -> ModelSummary:
        labels = dict.fromkeys([*(self.schema.span_labels if self.schema else ()), *self._gold_phrases])
        titles = {label: terminology.title for label in labels if (terminology := self.get_terminology(label))}
        messages = [
            f"The gold links of {label!r} are in no terminology of the lexicon, so only the gold's codes are predicted."
            for label in self._gold_phrases
            if label not in titles and label not in self.settings.terminologies
        ]
        messages += [f"{label!r} is linked to {title}." for label, title in titles.items()]
        phrase_count = sum(map(len, self._gold_phrases.values()))
        return {"method": self.settings.method, "weights": phrase_count, "messages": messages}

    def save(self, directory: Path) -> None:
        """Names that the terminology supplies are left out, since it may be licensed."""
        gold_phrases = {}
        for label, phrases in self._gold_phrases.items():
            has_terminology = self.get_terminology(label) is not None
            gold_phrases[label] = [
                phrase._replace(link=replace(phrase.link, name="")) if has_terminology else phrase for phrase in phrases
            ]
        (directory / FILE_NAME).write_bytes(msgspec.json.encode(_StoredLinker(FORMAT, self.settings, gold_phrases)))

    @classmethod
    def load(cls, directory: Path, *, lexicon: Lexicon | None = None) -> Self:
        stored = msgspec.json.decode((directory / FILE_NAME).read_bytes(), type=_StoredLinker)
        if stored.format != FORMAT:
            raise UserError(
                f"{directory / FILE_NAME} has format {stored.format}, but this release reads format {FORMAT}."
            )
        linker = cls(stored.settings, lexicon=lexicon)
        linker._gold_phrases = stored.gold_phrases
        return linker

    def _read_documents(
        self, documents: Sequence[Document], tokens: list[Tokens] | None = None
    ) -> Iterator[tuple[Document, list[list[PhraseReading]]]]:
        """Yield each of `documents` with its spans' readings. `tokens` are theirs, if they are already tokenized."""
        texts = (document.text if document.spans else "" for document in documents)
        token_batches = map(self.lexicon.tokenize_all, batched(texts, TOKENIZER_BATCH_SIZE, strict=False))
        for document, note_tokens in zip(documents, tokens or chain.from_iterable(token_batches), strict=True):
            if "readings" in self.settings.features and document.spans:
                yield document, list_readings(note_tokens, [span.ranges for span in document.spans], self.lexicon)
            else:
                yield document, [[PhraseReading(span.quote(document.text))] for span in document.spans]

    def _rank_note(
        self, document: Document, span_readings: list[list[PhraseReading]], limit: int
    ) -> list[Ranking | None]:
        """Rank each distinct mention alone. Then rank the uncertain ones again, favoring the others' concepts."""
        mentions = [(span.label, tuple(readings)) for span, readings in zip(document.spans, span_readings, strict=True)]
        rankers = {mention: ranker for mention in mentions if (ranker := self._get_ranker(mention[0]))}
        rankings = {mention: ranker.rank_concepts(mention[1], limit) for mention, ranker in rankers.items()}
        if "context" in self.settings.features:
            confident_codes = {
                mention: ranking.link.id
                for mention, ranking in rankings.items()
                if ranking.link and ranking.candidates[0].score >= MIN_CONTEXT_SCORE and not _is_short_form(mention[1])
            }
            context_codes = set(confident_codes.values())
            for mention in rankings.keys() - confident_codes.keys() if context_codes else ():
                rankings[mention] = rankers[mention].rank_concepts(mention[1], limit, context_codes)
        return list(map(rankings.get, mentions))

    def _get_ranker(self, label: str) -> Ranker | None:
        if label not in self._rankers:
            self._rankers[label] = self._build_ranker(label)
        return self._rankers[label]

    def _build_ranker(self, label: str) -> Ranker | None:
        terminology, phrases = self.get_terminology(label), self._gold_phrases.get(label, [])
        if self.settings.terminologies.get(label) == NO_TERMINOLOGY or not (terminology or phrases):
            return None
        sources: dict[str, str] = {}
        if terminology:
            phrases, sources = _resolve_gold(phrases, terminology)
        phrases = phrases if "gold" in self.settings.features else []
        matcher = Matcher(terminology, phrases, get_expected_groups(label), self.lexicon)
        return Ranker(matcher, self._decisions, sources, self.settings, self.lexicon)


def _resolve_gold(phrases: list[GoldPhrase], terminology: Terminology) -> tuple[list[GoldPhrase], dict[str, str]]:
    """Return the `phrases` that are coded in `terminology`, with its codes and names, and gold's source by code."""
    concepts = {link: terminology.resolve_link(link) for link in {phrase.link for phrase in phrases} - {NO_CONCEPT}}
    resolved_phrases, sources, source_counts = [], {}, Counter[str]()
    for phrase in phrases:
        if concept := concepts.get(phrase.link):
            resolved_phrases.append(phrase._replace(link=concept.to_link()))
            sources[concept.code] = phrase.link.source
            source_counts[phrase.link.source] += phrase.mention_count
    if not source_counts:
        return [], {}
    # A code that this release of the terminology lacks is still gold, if its source is the terminology's.
    resolved_phrases += [
        phrase
        for phrase in phrases
        if phrase.link == NO_CONCEPT or (not concepts[phrase.link] and phrase.link.source in source_counts)
    ]
    return resolved_phrases, sources | {"": source_counts.most_common(1)[0][0]}


def _join_phrases(phrases: Sequence[str]) -> Document:
    """Return a document with one paragraph and one span for each of `phrases`."""
    starts = accumulate((len(phrase) + 2 for phrase in phrases), initial=0)
    spans = tuple(Span("", start, start + len(phrase), "") for phrase, start in zip(phrases, starts, strict=False))
    return Document(name="", text="\n\n".join(phrases), spans=spans)


def _is_short_form(readings: Sequence[PhraseReading]) -> bool:
    return readings[0].origin != "the note" and readings[-1].text.isupper()


def _apply_ranking(span: Span, ranking: Ranking | None) -> Span:
    evidence = span.evidence.copy()
    evidence.pop(EVIDENCE_KEY, None)
    if ranking:
        evidence[EVIDENCE_KEY] = Evidence(ranking.candidates[0].score if ranking.link else None, ranking.reason)
    return replace(span, links=(ranking.link,) if ranking and ranking.link else (), evidence=evidence)
