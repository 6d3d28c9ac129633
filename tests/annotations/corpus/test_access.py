"""Tests that the plain SQL reads of `Access` return what its querysets return."""

import pytest

from annotations.corpus.access import Access
from annotations.corpus.models import Batch, Layer, Note
from annotations.corpus.store import set_importing
from tests.support.markup import parse_markup
from tests.support.projects import add_member, make_project


@pytest.mark.parametrize("is_importing", [False, True])
@pytest.mark.parametrize(
    ("role", "expected_layers"), [("annotator", ["annotator"]), ("viewer", ["gold", "annotator", "llm"])]
)
def test_single_note_reads_apply_the_visibility_rules(db, role, expected_layers, is_importing):
    documents = [parse_markup("Has [gout].", name) for name in ("stored", "imported")]
    make_project(documents, "other")
    project = make_project(documents, annotator=documents, llm=documents, hidden=documents)
    Layer.objects.filter(name="hidden").update(published=False)
    batch = Batch.objects.create(project=project)
    Note.objects.filter(project=project, name="imported").update(batch=batch)
    set_importing(project, batch if is_importing else None)
    access = Access(project, add_member(project, role).user, role)

    visible_ids = set(access.get_notes().values_list("pk", flat=True))
    assert len(visible_ids) == (1 if is_importing else 2)
    for note_id in [*Note.objects.values_list("pk", flat=True), 10**30]:
        rows = access.load_note_rows(note_id)
        if note_id in visible_ids:
            assert access.get_note(note_id).text == "Has gout."
            assert rows == list(access.get_annotation_rows().filter(note=note_id).order_by("layer"))
            assert [row.layer.name for row in rows] == expected_layers
        else:
            assert rows == []
            with pytest.raises(Note.DoesNotExist):
                access.get_note(note_id)
