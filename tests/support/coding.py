"""A small invented terminology, and linked documents, for coding tests."""

from msgspec.structs import replace

from nlp_engine.document import Link
from tests.support.markup import parse_markup

OBO_FILES = {
    "toy.obo": """format-version: 1.2
ontology: toy

[Term]
id: TOY:1
name: Zorb fever
synonym: "zorbosis" EXACT []

[Term]
id: TOY:2
name: Quill rash

[Term]
id: TOY:3
name: Blue quill rash
is_a: TOY:2

[Term]
id: TOY:8
name: obsolete zorb ague
is_obsolete: true
replaced_by: TOY:1

[Term]
id: TOY:9
name: obsolete miasma
is_obsolete: true
"""
}


def build_linked_note(markup, name, *codes, source="ICD-10-CM", **options):
    """Parse `markup`, and link its spans to `codes` in order. None leaves a span without a link."""
    note = parse_markup(markup, name, **options)
    spans = [
        replace(span, links=(Link(source, code),) if code else ()) for span, code in zip(note.spans, codes, strict=True)
    ]
    return replace(note, spans=tuple(spans))


def list_codes(document):
    return [span.links[0].id if span.links else None for span in document.spans]
