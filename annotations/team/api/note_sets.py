"""API views for note sets."""

from django.db.models import Count

from annotations.corpus.note_sets import get_note_sets
from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.team.note_sets import NoteSetRequest, create_note_set, delete_note_set, set_note_set_lock
from annotations.team.schemas import NoteSetEntry, NoteSetLock
from clinreview.web.api import endpoint


class SetsApi(ProjectApi):
    @endpoint()
    def get(self) -> list[NoteSetEntry]:
        """List the project's note sets."""
        sets = get_note_sets(self.access).annotate(size=Count("notes")).order_by("pk")
        return [NoteSetEntry(*row) for row in sets.values_list("name", "origin", "locked", "size")]

    @endpoint(201)
    def post(self, body: NoteSetRequest) -> NoteSetEntry:
        """Draw a seeded random or stratified sample, or save a search."""
        note_set = create_note_set(self.access, body)
        return NoteSetEntry(note_set.name, note_set.origin, note_set.locked, note_set.notes.count())


class SetApi(ProjectApi):
    write_permission = Permission.MANAGE

    @endpoint()
    def patch(self, name: str, body: NoteSetLock) -> None:
        """Lock a set as a test split, which is excluded from training, or unlock it."""
        set_note_set_lock(self.access, name, locked=body.locked)

    @endpoint()
    def delete(self, name: str) -> None:
        """Delete a set, but not its notes."""
        delete_note_set(self.access, name)
