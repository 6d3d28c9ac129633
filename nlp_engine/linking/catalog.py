"""The terminologies that a lexicon offers, and which of them a label uses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from nlp_engine.document import Link
from nlp_engine.errors import UserError
from nlp_engine.lexical import Lexicon
from nlp_engine.lexical.parts.part import Part
from nlp_engine.linking import icd10cm
from nlp_engine.linking.builtin import BUILTIN_TITLES, DRUGBANK, load_builtin_terminology
from nlp_engine.linking.terminology import CodedConcept, Terminology
from nlp_engine.schema import NO_TERMINOLOGY

MAX_SAMPLED_LINKS = 200  # distinct gold links that are looked up to identify their terminology
MIN_RESOLVED_FRACTION = 0.5
_LABEL_PATTERNS = {
    "problem": re.compile(
        r"(?i)problem|disease|disorder|diagnos[ie]s|condition|symptom|finding|adverse|\b(?:dx|ade)\b"
    ),
    "drug": re.compile(r"(?i)drug|medic(?:ation|ine)|chemical|treatment|\b(?:meds?|brand)\b"),
}
_BUILTIN_TITLE_OF_KIND = {"problem": icd10cm.TITLE, "drug": DRUGBANK}
_GROUPS_OF_KIND = {"problem": ("disorder", "finding"), "drug": ("drug", "substance", "procedure")}


class TerminologyCatalog:
    """`titles` lists the imported terminologies, newest first, and then the built-in ones."""

    def __init__(self, lexicon: Lexicon) -> None:
        parts_by_title: dict[str, list[Part]] = defaultdict(list)
        for part in lexicon.parts:
            if part.info.terms and part.info.title not in ("", "built-in"):
                parts_by_title[part.info.title].append(part)
        self._imported = {title: Terminology(parts) for title, parts in parts_by_title.items()}
        self.titles = tuple(dict.fromkeys([*self._imported, *BUILTIN_TITLES]))
        self.imported_titles = tuple(self._imported)

    def get_terminology(self, title: str) -> Terminology:
        """Raise `UserError` if there is no terminology `title`."""
        if title not in self.titles:
            raise UserError(f"Terminology {title!r} is not in the lexicon. Available: {', '.join(self.titles)}.")
        return self._imported.get(title) or load_builtin_terminology(title)

    def resolve_link(self, link: Link) -> CodedConcept | None:
        """Return the concept of `link` in the terminology that its source names, or else in any that has its code."""
        concepts = (terminology.resolve_link(link) for terminology in self._list_possible_terminologies(link.source))
        return next(filter(None, concepts), None)

    def choose_terminology(
        self, label: str, configured_title: str = "", gold_links: Mapping[Link, int] | None = None
    ) -> Terminology | None:
        """Return the terminology of span label `label`. `gold_links` counts the first links of its gold spans.

        The order is `configured_title`, the gold's terminology, the newest imported one, and the built-in one for
        the kind of label. The result is None if there is none, or if the gold uses one that is not available.
        """
        if configured_title:
            return None if configured_title == NO_TERMINOLOGY else self.get_terminology(configured_title)
        if gold_links:
            return self._identify_terminology(Counter(gold_links))
        title = next(iter(self._imported), None) or _BUILTIN_TITLE_OF_KIND.get(_get_label_kind(label))
        return self.get_terminology(title) if title else None

    def _identify_terminology(self, link_counts: Counter[Link]) -> Terminology | None:
        """Codes decide, since files spell sources in many ways. The source's name only breaks a tie."""
        sample = link_counts.most_common(MAX_SAMPLED_LINKS)
        source = sample[0][0].source
        best_terminology, best_count = None, 0
        for terminology in self._list_terminologies_by_source(source):
            count = sum(link_count for link, link_count in sample if terminology.resolve_link(link))
            if count > best_count:
                best_terminology, best_count = terminology, count
            if best_count >= MIN_RESOLVED_FRACTION * sum(link_count for _, link_count in sample):
                break
        return best_terminology or next(map(self.get_terminology, self._match_titles(source)), None)

    def _list_possible_terminologies(self, source: str) -> Iterator[Terminology]:
        return map(self.get_terminology, self._match_titles(source) or self.titles)

    def _list_terminologies_by_source(self, source: str) -> Iterator[Terminology]:
        return map(self.get_terminology, dict.fromkeys([*self._match_titles(source), *self.titles]))

    def _match_titles(self, source: str) -> list[str]:
        return [title for title in self.titles if _normalize_title(title) == _normalize_title(source)]


def get_expected_groups(label: str) -> tuple[str, ...]:
    """Return the concept groups that the name `label` suggests, or () if it suggests none."""
    return _GROUPS_OF_KIND.get(_get_label_kind(label), ())


def _get_label_kind(label: str) -> str:
    return next((kind for kind, pattern in _LABEL_PATTERNS.items() if pattern.search(label.replace("_", " "))), "")


def _normalize_title(title: str) -> str:
    return "".join(filter(str.isalnum, title.lower()))
