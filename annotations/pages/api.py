"""API views for the note list and the project overview."""

from annotations.corpus.permissions import Permission
from annotations.corpus.views import ProjectApi
from annotations.pages.note_list import find_neighbours, list_notes
from annotations.pages.overview import build_project_overview
from annotations.pages.schemas import Neighbours, NoteQuery, NoteRow, ProjectOverview
from clinreview.web.api import endpoint
from clinreview.web.pagination import PaginatedResponse


class NotesApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, query: NoteQuery) -> PaginatedResponse[NoteRow]:
        """List a page of notes. `q` is any substring of their text, or a note's whole name.

        `q` may have alternatives (`a OR b`) and trailing wildcards (`smok*`). `sort=meta:FIELD` sorts by a metadata
        field, and `sort=-meta:FIELD` in descending order.

        `sort=disagreement` lists the notes that the layer `against` has, those farthest from gold first.
        """
        return list_notes(self.access, query)


class NeighboursApi(ProjectApi):
    read_permission = Permission.MEMBER

    @endpoint()
    def get(self, note: int, query: NoteQuery) -> Neighbours:
        """Return the notes before and after `note` in the note list, under the same filters."""
        return find_neighbours(self.access, note, query)


class OverviewApi(ProjectApi):
    @endpoint()
    def get(self) -> ProjectOverview:
        """Count the project's notes, open findings and annotations."""
        return build_project_overview(self.access)
