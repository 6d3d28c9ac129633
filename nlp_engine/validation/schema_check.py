"""Finds relations that the schema forbids. A frequent violation is reported as a fault of the schema."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from nlp_engine.document import Document, Relation, Span
from nlp_engine.schema import RelationType, Schema
from nlp_engine.validation.finding import MAX_PLACES, Finding, Occurrence, compute_digest
from nlp_engine.validation.value_fixes import build_relation_finding

MIN_SCHEMA_VIOLATIONS = 50  # violations of one relation type, from which they are one finding about the schema
VIOLATION_SCORE = 0.9


class SchemaCheck:
    def __init__(self, schema: Schema) -> None:
        self._types = {relation_type.name: relation_type for relation_type in schema.relations if relation_type.pairs}
        self._pairs: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._findings_by_type: dict[str, list[Finding]] = defaultdict(list)

    def read(self, note: Document) -> None:
        spans = {span.id: span for span in note.spans} if note.relations else {}
        for relation in note.relations:
            relation_type, head, tail = self._types.get(relation.label), spans[relation.head], spans[relation.tail]
            if relation_type and not relation_type.allows(head.label, tail.label):
                self._pairs[relation_type.name][head.label, tail.label] += 1
                if len(self._findings_by_type[relation_type.name]) < MIN_SCHEMA_VIOLATIONS:
                    self._findings_by_type[relation_type.name].append(
                        _build_violation_finding(note, relation, head, tail, relation_type)
                    )

    def get_findings(self) -> Iterator[Finding]:
        for name, findings in self._findings_by_type.items():
            yield from (
                findings
                if len(findings) < MIN_SCHEMA_VIOLATIONS
                else [_build_schema_finding(name, self._pairs[name], findings)]
            )


def _build_violation_finding(
    note: Document, relation: Relation, head: Span, tail: Span, relation_type: RelationType
) -> Finding:
    title = f"{relation_type.name} from {head.label} to {tail.label}"
    reason = f"The schema does not allow {title}."
    if relation_type.allows(tail.label, head.label):
        finding = build_relation_finding(note, tail, head, relation, relation_type.name, VIOLATION_SCORE, reason)
    else:
        finding = build_relation_finding(note, head, tail, relation, None, VIOLATION_SCORE, reason)
    return replace(finding, kind="contradiction", pattern=compute_digest(title), title=title)


def _build_schema_finding(name: str, pairs: Counter[tuple[str, str]], examples: list[Finding]) -> Finding:
    most_frequent = ", ".join(f"{head} to {tail} ({count:,})" for (head, tail), count in pairs.most_common(3))
    return replace(
        examples[0],
        kind="schema",
        reason=f"{pairs.total():,} {name} relations join labels that the schema forbids, most often {most_frequent}. "
        "So many suggest that the schema is too narrow.",
        edits=(),
        action=f"Allow {name} between {len(pairs)} more pair{'s' * (len(pairs) > 1)} of labels",
        pattern=compute_digest("schema", name),
        title=f"The schema is narrower than the use of {name}",
        places=tuple(
            Occurrence(example.note, example.start or 0, example.end or 0, name) for example in examples[:MAX_PLACES]
        ),
        allow=RelationType(name, tuple(sorted(pairs))),
    )
