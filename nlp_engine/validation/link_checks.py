"""Checks links without a model: a phrase that is coded in two ways, and a code that its terminology has retired."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from nlp_engine.document import Document, Link, Span
from nlp_engine.editing.edits import SetLinks, Shape
from nlp_engine.lexical import Lexicon
from nlp_engine.linking import CodedConcept, Terminology, normalize_phrase
from nlp_engine.linking.search import build_title_linker
from nlp_engine.validation.finding import MAX_PLACES, Alternative, Finding, Occurrence, compute_digest, quote_text

RETIRED_SCORE = 0.95
SHORT_FORM_FACTOR = 0.5  # an abbreviation often has another sense in another note
MAX_ALTERNATIVES = 3


class LinkedMention(NamedTuple):
    note_name: str
    span: Span
    words: str


def build_link_finding(mention: LinkedMention, link: Link | None, score: float, reason: str) -> Finding:
    """Return the finding that replaces the first link of `mention` by `link`, or removes it."""
    span, phrase = mention.span, quote_text(mention.words)
    old_code, new_code = span.links[0].id if span.links else "no concept", link.id if link else "no concept"
    title = f"{quote_text(mention.words.lower())} is coded {old_code}, not {new_code}"
    other_links = [other for other in span.links[1:] if not link or other.key != link.key]
    links = (link, *other_links) if link else tuple(other_links)
    return Finding(
        note=mention.note_name,
        start=span.start,
        end=span.end,
        task="links",
        kind="label",
        score=score,
        reason=reason,
        edits=(SetLinks(id=span.id, expect=Shape.from_span(span), links=links, was=span.link_key),),
        action=f"Code {phrase} as {describe_link(link)}" if link else f"Remove {old_code} from {phrase}",
        label=span.label,
        pattern=compute_digest(title),
        title=title,
        phrase=mention.words,
    )


def find_link_differences(reference: Document, candidate: Document, score: float, source: str) -> Iterator[Finding]:
    """Yield a finding for each shared span whose code differs. A missing link counts only in a note done for links."""
    span_by_key = {span.key: span for span in reference.spans}
    for other in candidate.spans:
        span = span_by_key.get(other.key)
        if not span or span.link_key == other.link_key:
            continue
        if (span.links or "links" in reference.done) and (other.links or "links" in candidate.done):
            link = other.links[0] if other.links else None
            reason = f"{source} has {describe_link(link) if link else 'no concept'}."
            yield build_link_finding(
                LinkedMention(reference.name, span, span.quote(reference.text)), link, score, reason
            )


def describe_link(link: Link) -> str:
    return f"{link.id} ({link.name})" if link.name else link.id


class LinkCheck:
    """Reads notes one at a time. Retired codes are looked up in the terminologies that `lexicon` has imported."""

    def __init__(self, lexicon: Lexicon | None) -> None:
        self._linker = build_title_linker(lexicon) if lexicon else None
        self._mentions: dict[tuple[str, str], list[LinkedMention]] = defaultdict(list)  # by label and phrase
        self._find_retired = cache(self._look_up_retired)

    def read(self, note: Document) -> None:
        for span in note.spans:
            if span.links:
                words = span.quote(note.text)
                self._mentions[span.label, normalize_phrase(words)].append(LinkedMention(note.name, span, words))

    def get_findings(self) -> Iterator[Finding]:
        for mentions in self._mentions.values():
            active_mentions = []
            for mention in mentions:
                if retired := self._find_retired(mention.span.links[0]):
                    yield self._build_retired_finding(mention, *retired)
                else:
                    active_mentions.append(mention)
            yield from _find_conflicts(active_mentions)

    def _look_up_retired(self, link: Link) -> tuple[Terminology, CodedConcept] | None:
        if not self._linker or not (catalog := self._linker.catalog).imported_titles:
            return None
        concept = catalog.resolve_link(link)
        # The source of a retired concept is the title of its terminology.
        return (catalog.get_terminology(concept.source), concept) if concept and concept.is_retired else None

    def _build_retired_finding(
        self, mention: LinkedMention, terminology: Terminology, retired: CodedConcept
    ) -> Finding:
        """Propose the code's replacement, or else the linker's concept for the phrase, or else no link."""
        reason = f"{terminology.title} has retired {describe_link(retired.to_link())}"
        if links := _list_replacements(terminology, retired):
            reason += f", and replaces it by {' or '.join(link.id for link in links)}."
        elif self._linker:
            (ranking,) = self._linker.rank_phrases([mention.words], terminology.title, 1)
            links = [ranking.link] if ranking.link else []
            reason += f", with no replacement. {ranking.reason}."
        finding = build_link_finding(mention, links[0] if links else None, RETIRED_SCORE, reason)
        title = f"Retired code {retired.code} becomes {links[0].id if links else 'no concept'}"
        alternatives = tuple(_build_alternative(mention, link, RETIRED_SCORE / len(links)) for link in links[1:])
        return replace(finding, kind="retired", title=title, pattern=compute_digest(title), alternatives=alternatives)


def _list_replacements(terminology: Terminology, retired: CodedConcept) -> list[Link]:
    """Return the active codes that replace `retired`, following replacements that are retired in turn."""
    codes, links = [retired.code], []
    for code in codes:
        if concept := terminology.get_concept(code):
            codes += [replacement for replacement in concept.replacements if replacement not in codes]
            links += [] if concept.is_retired else [concept.to_link()]
    return links[: MAX_ALTERNATIVES + 1]


def _find_conflicts(mentions: Sequence[LinkedMention]) -> Iterator[Finding]:
    """Yield a finding for each of the `mentions` of one phrase that lacks its commonest code."""
    counts = Counter(mention.span.link_key for mention in mentions)
    if len(counts) < 2:
        return
    ((majority_key, majority_count),) = counts.most_common(1)
    majority = [mention for mention in mentions if mention.span.link_key == majority_key]
    link = majority[0].span.links[0]
    occurrences = tuple(
        Occurrence(mention.note_name, mention.span.start, mention.span.end, link.id)
        for mention in majority[:MAX_PLACES]
    )
    for mention in mentions:
        if any(other.key == majority_key for other in mention.span.links):
            continue
        count = counts[mention.span.link_key]
        score = majority_count / (len(mentions) + 0.5) * (SHORT_FORM_FACTOR if _is_short_form(mention.words) else 1)
        reason = (
            f"{quote_text(mention.words)} is coded {describe_link(link)} in {majority_count:,} of its "
            f"{len(mentions):,} coded mentions, and {describe_link(mention.span.links[0])} in {count:,}."
        )
        yield replace(build_link_finding(mention, link, score, reason), kind="conflict", places=occurrences)


def _build_alternative(mention: LinkedMention, link: Link, score: float) -> Alternative:
    finding = build_link_finding(mention, link, score, "")
    return Alternative(finding.edits, finding.action, score)


def _is_short_form(words: str) -> bool:
    return len(words) <= 4 and words.isupper()
