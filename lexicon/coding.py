"""What the linker needs from a project: each label's terminology, and the coding decisions in its lexicon."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import ceil
from uuid import UUID

from annotations.corpus.models import GOLD, Layer, NoteLayer, Project
from annotations.corpus.models.notes import decode_annotations
from lexicon.access import find_site_lexicon, get_project_lexicon
from lexicon.snapshots import get_project_snapshot
from nlp_engine import lexical
from nlp_engine.document import Link
from nlp_engine.errors import UserError
from nlp_engine.lexical.entries import parse_code_value
from nlp_engine.linking import CodingDecision, ConceptLinker, LinkSettings, TerminologyCatalog
from nlp_engine.schema import NO_TERMINOLOGY

MAX_SAMPLED_NOTES = 500  # whose gold links identify a label's terminology


def load_coding_decisions(project: Project) -> list[CodingDecision]:
    """Return the code entries of the site lexicon, and then those of the project's lexicon, which override them."""
    lexicon, site = get_project_lexicon(project), find_site_lexicon()
    querysets = [site.entries.filter(change__gt=lexicon.site_cutoff)] if site else []
    return [
        CodingDecision(form, *parse_code_value(value))
        for rows in (*querysets, lexicon.entries.all())
        for form, value in rows.filter(kind="code").order_by("pk").values_list("form", "value")
    ]


def resolve_terminologies(project: Project, labels: Iterable[str] | None = None) -> dict[str, str]:
    """Return the title of the terminology of each of `labels`, by default the schema's span labels.

    A label is omitted if it has none, or if the lexicon lacks the one that the schema names or the gold uses.
    """
    schema, catalog = project.schema, TerminologyCatalog(get_project_snapshot(project))
    link_counts = _sample_gold_links(project)
    titles = {}
    for label in schema.span_labels if labels is None else labels:
        configured_title = schema.terminologies.get(label, "")
        if configured_title in ("", *catalog.titles) and (
            terminology := catalog.choose_terminology(label, configured_title, link_counts.get(label))
        ):
            titles[label] = terminology.title
    return titles


def is_coding_project(project: Project) -> bool:
    """Return whether `project` names or has imported a terminology, or has a coding decision or a gold link."""
    return bool(
        set(project.schema.terminologies.values()) - {NO_TERMINOLOGY}
        or TerminologyCatalog(get_project_snapshot(project)).imported_titles
        or load_coding_decisions(project)
        or any(_sample_gold_links(project).values())
    )


def build_project_linker(project: Project, labels: Sequence[str]) -> ConceptLinker:
    """Return an untrained linker for `labels`, with the terminologies, lexicon and coding decisions of `project`."""
    settings = LinkSettings(
        terminologies=dict.fromkeys(labels, NO_TERMINOLOGY) | resolve_terminologies(project, labels)
    )
    return ConceptLinker(settings, lexicon=get_project_snapshot(project), decisions=load_coding_decisions(project))


def validate_code_entries(snapshot: lexical.Lexicon, entries: Sequence[lexical.Entry]) -> None:
    """Raise `UserError` unless the terminology of each of `entries` is in `snapshot`, and has its code in use."""
    if not entries:
        return
    catalog = TerminologyCatalog(snapshot)
    for title, code in {parse_code_value(entry.value) for entry in entries}:
        terminology = catalog.get_terminology(title)
        if code and not terminology.get_concept(code):
            raise UserError(f"{title} has no code {code!r}.")
        if terminology.is_retired(code):
            raise UserError(f"Code {code!r} of {title} is retired.")


def _sample_gold_links(project: Project) -> dict[str, Counter[Link]]:
    gold_state = Layer.objects.filter(project=project, name=GOLD, published=True).values_list("pk", "revision").first()
    return _count_gold_links(project.key, *gold_state) if gold_state else {}


@lru_cache(maxsize=16)
def _count_gold_links(project_key: UUID, layer_id: int, revision: int) -> dict[str, Counter[Link]]:
    """Count by label the first links in evenly spaced rows of `layer_id`. The other parameters only key the cache."""
    rows = NoteLayer.objects.filter(layer=layer_id)
    note_ids = sorted(rows.values_list("note", flat=True))
    sample_ids = note_ids[:: ceil(len(note_ids) / MAX_SAMPLED_NOTES) or 1]
    link_counts: dict[str, Counter[Link]] = defaultdict(Counter)
    for content in map(bytes, rows.filter(note__in=sample_ids).values_list("content", flat=True)):
        if b'"links":[' in content:
            for span in decode_annotations(content).spans:
                link_counts[span.label].update(span.links[:1])
    return dict(link_counts)
