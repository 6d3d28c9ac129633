"""Finds the notes that have a mention of a concept, or of one of its descendants."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, NoteLayer
from annotations.corpus.models.notes import decode_annotations
from annotations.labels.schemas import ConceptChoice, ConceptFilter
from lexicon.snapshots import get_project_snapshot
from nlp_engine.document import Link, Span
from nlp_engine.errors import UserError
from nlp_engine.linking import Terminology, TerminologyCatalog

MAX_CHOICES = 15
ROW_BATCH_SIZE = 500
# The attribute values with which a mention does not say that the patient has the concept.
NON_AFFIRMING_VALUES = {
    "assertion": ("absent", "possible", "hypothetical", "associated_with_someone_else"),
    "negation": ("negated",),
    "temporality": ("hypothetical",),
    "experiencer": ("family", "other"),
}


@dataclass
class _LinkIndex:
    """The first links of one layer's spans. Note IDs are listed by `Link.key`."""

    link_counts: Counter[Link] = field(default_factory=Counter)
    all_notes: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    affirming_notes: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    coded_notes: set[int] = field(default_factory=set)  # those that are done for links


class ConceptIndex:
    """The links in the layers `layer_names`. A note whose gold is done for links is read from gold alone."""

    def __init__(self, access: Access, layer_names: list[str]) -> None:
        layers = access.get_layers().filter(name__in=layer_names)
        self._indexes = {layer.name: _read_link_index(access.project.key, layer.pk, layer.revision) for layer in layers}
        self._link_counts = sum((index.link_counts for index in self._indexes.values()), Counter[Link]())
        counts_by_source: dict[str, dict[Link, int]] = defaultdict(dict)
        for link, count in self._link_counts.most_common():
            counts_by_source[link.source][link] = count
        catalog = TerminologyCatalog(get_project_snapshot(access.project))
        terminologies = (catalog.choose_terminology("", gold_links=counts) for counts in counts_by_source.values())
        self._terminologies: list[Terminology] = list(dict.fromkeys(filter(None, terminologies)))

    def search_concepts(self, query: str) -> list[ConceptChoice]:
        """Return the linked concepts whose code or name has `query`, and then other concepts of their terminologies."""
        query = query.strip().casefold()
        links = [link for link, _ in self._link_counts.most_common() if query in f"{link.id} {link.name}".casefold()]
        names = {link.id: link.name for link in links[: MAX_CHOICES // 2 if query else MAX_CHOICES]}
        for terminology in self._terminologies if query else ():
            names |= {concept.code: concept.name for concept in terminology.search(query)}
        return [ConceptChoice(*entry) for entry in names.items()][:MAX_CHOICES]

    def find_notes(self, code: str, *, descendants: bool, affirmed: bool) -> tuple[ConceptFilter, set[int]]:
        """Return a description of the concept `code`, and the IDs of the notes that mention it.

        `descendants` includes its descendants, and `affirmed` excludes negated, uncertain and other people's mentions.
        """
        description, codes = self._resolve_code(code.strip())
        keys = {Link("", item).key for item in (codes if descendants else [description.id])}
        coded_notes = self._indexes[GOLD].coded_notes if GOLD in self._indexes else set()
        note_ids: set[int] = set()
        for layer_name, index in self._indexes.items():
            notes_by_key = index.affirming_notes if affirmed else index.all_notes
            matching_ids = set[int]().union(*(notes_by_key[key] for key in keys.intersection(notes_by_key)))
            note_ids |= matching_ids if layer_name == GOLD else matching_ids - coded_notes
        return description, note_ids

    def _resolve_code(self, code: str) -> tuple[ConceptFilter, set[str]]:
        """Return a description of the concept `code`, and its code with those of its descendants."""
        for terminology in self._terminologies:
            concepts = (terminology.resolve_link(Link("", spelling)) for spelling in (code, code.upper()))
            if concept := next(filter(None, concepts), None):
                descendants = terminology.find_descendants(concept.code)
                description = ConceptFilter(concept.code, concept.name, len(descendants), terminology.has_hierarchy)
                return description, {concept.code, *descendants}
        for link in self._link_counts:
            if link.key == Link("", code).key:
                return ConceptFilter(link.id, link.name, 0, False), {link.id}
        if not self._link_counts:
            raise UserError("No span in these layers is linked to a concept. Predict or code some first.")
        raise UserError(f"{code!r} is not a code of the terminologies that these notes are linked to.")


def _is_affirmed(span: Span) -> bool:
    return not any(span.attributes.get(name) in values for name, values in NON_AFFIRMING_VALUES.items())


@lru_cache(maxsize=4)
def _read_link_index(project_key: UUID, layer_id: int, revision: int) -> _LinkIndex:
    """Index the links of `layer_id`. `project_key` and `revision` key the cache."""
    index = _LinkIndex()
    rows = NoteLayer.objects.filter(layer=layer_id).values_list("note", "content")
    for note_id, content in rows.iterator(ROW_BATCH_SIZE):
        annotations = decode_annotations(content)
        if "links" in annotations.done:
            index.coded_notes.add(note_id)
        for span in annotations.spans:
            for link in span.links[:1]:
                index.link_counts[link] += 1
                index.all_notes[link.key].add(note_id)
                if _is_affirmed(span):
                    index.affirming_notes[link.key].add(note_id)
    return index
