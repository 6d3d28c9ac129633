"""Decides what a user may read and change. Every read of notes and annotations starts here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, QuerySet
from django.http import Http404

from annotations.corpus.models import GOLD, PREDICTED, Layer, Membership, Note, NoteLayer, Project
from annotations.corpus.permissions import Permission, Role
from annotations.corpus.streaming import stream_documents
from clinreview.database import fetch_instances
from nlp_engine.document import Document
from nlp_engine.errors import UserError


@dataclass(frozen=True)
class Access:
    """The permissions that `user` has in `project` through `role`, and the data that they make visible."""

    project: Project
    user: User | None  # None for a command or a job that no user started
    role: str

    @classmethod
    def for_system(cls, project: Project) -> Access:
        """Return a manager's access to `project` with no user, for commands and for work that no role restricts."""
        return cls(project, None, Role.MANAGER)

    def has_permission(self, permission: Permission) -> bool:
        return self.role in permission.value

    @property
    def can_read_all(self) -> bool:
        return self.has_permission(Permission.READ_ALL)

    @property
    def can_review(self) -> bool:
        return self.has_permission(Permission.REVIEW)

    @property
    def can_manage(self) -> bool:
        return self.has_permission(Permission.MANAGE)

    @property
    def username(self) -> str:
        return self.user.username if self.user else ""

    @property
    def home_layer(self) -> str:
        """Return the name of the layer that the user edits or views by default."""
        return GOLD if self.can_read_all else self.username

    def get_layers(self) -> QuerySet[Layer]:
        """Return the visible layers: all published ones, except that an annotator sees only their own."""
        return Layer.objects.filter(**self._get_layer_conditions())

    def load_layers(self) -> list[Layer]:
        """Like `get_layers` in ID order, with plain SQL."""
        conditions = self._get_layer_conditions()
        statement = f"SELECT {{columns}} FROM corpus_layer t WHERE {_format_conditions('t', conditions)} ORDER BY id"
        return fetch_instances(Layer, statement, list(conditions.values()))

    def get_layer(self, name: str) -> Layer:
        """Return the visible layer `name`. Raise `UserError` if there is none."""
        if layer := self.get_layers().filter(name=name).first():
            return layer
        layer_names = ", ".join(self.get_layers().order_by("pk").values_list("name", flat=True)) or "none"
        raise UserError(f"{self.project} has no layer {name!r}. Its layers: {layer_names}.")

    def get_notes(self) -> QuerySet[Note]:
        """Return the visible notes, which exclude those of an unfinished import."""
        notes = Note.objects.filter(project=self.project)
        return notes.exclude(batch=self.project.importing) if self.project.importing else notes

    def get_annotation_rows(self) -> QuerySet[NoteLayer]:
        """Return the annotation rows of the visible notes in the visible layers."""
        rows = NoteLayer.objects.filter(layer__in=self.get_layers())
        return rows.exclude(note__batch=self.project.importing) if self.project.importing else rows

    def get_note(self, note_id: int) -> Note:
        """Return the visible note `note_id`. Raise `Note.DoesNotExist` if there is none."""
        if self._is_note_readable(note_id):
            statement = "SELECT {columns} FROM corpus_note t WHERE id = %s AND project_id = %s"
            for note in fetch_instances(Note, statement, [note_id, self.project.pk]):
                return note
        raise Note.DoesNotExist

    def load_note_rows(self, note_id: int, *, defers_content: bool = False) -> list[NoteLayer]:
        """Return the visible annotation rows of `note_id`, in layer order. Each `layer` has only a name and kind."""
        if not self._is_note_readable(note_id):
            return []
        conditions = self._get_layer_conditions()
        statement = f"""SELECT {{columns}}, l.name AS layer_name, l.kind AS layer_kind
                        FROM corpus_notelayer t CROSS JOIN corpus_layer l WHERE l.id = t.layer_id AND t.note_id = %s
                        AND {_format_conditions("l", conditions)} ORDER BY t.layer_id"""
        rows: list[Any] = fetch_instances(
            NoteLayer, statement, [note_id, *conditions.values()], "content" if defers_content else ""
        )
        for row in rows:
            row.layer = Layer(pk=row.layer_id, name=row.layer_name, kind=row.layer_kind)
        return rows

    def iterate_documents(
        self, layer: str = GOLD, notes: QuerySet[Note] | None = None
    ) -> Iterator[tuple[int, Document]]:
        """Yield (note ID, document) for `notes`, or for all visible notes, in ID order and with constant memory.

        Each document has its annotations from `layer`, or none if the layer has no row for it.
        """
        selected_notes = self.get_notes() if notes is None else notes.filter(project=self.project)
        return stream_documents(selected_notes, NoteLayer.objects.filter(layer=self.get_layer(layer)))

    def can_edit(self, name: str, kind: str | None = None) -> bool:
        """Return whether the user may edit the layer with `name` and `kind`.

        Users edit their own layer. Reviewers also edit gold and imported layers. Nobody edits predictions.
        """
        if name == self.username:
            return self.has_permission(Permission.ANNOTATE)
        return self.can_review and name != PREDICTED and kind not in (Layer.Kind.ANNOTATOR, Layer.Kind.MODEL)

    def _get_layer_conditions(self) -> dict[str, Any]:
        """Return the column values that make a layer visible. Both the querysets and the plain SQL filter by them."""
        conditions = {"project_id": self.project.pk, "published": True}
        return conditions if self.can_read_all else conditions | {"name": self.username}

    def _is_note_readable(self, note_id: int) -> bool:
        """Return whether `note_id` is a valid ID that no running import hides. The caller checks its project."""
        if self.project.importing:
            return self.get_notes().filter(pk=note_id).exists()
        return abs(note_id) <= BigIntegerField.MAX_BIGINT


def _format_conditions(table_alias: str, columns: Iterable[str]) -> str:
    return " AND ".join(f"{table_alias}.{column} = %s" for column in columns)


def get_member_access(user: User, project_name: str) -> Access:
    """Return the access of `user` to `project_name`. Raise `Http404` for a non-member, to hide that it exists."""
    statement = """SELECT {columns}, m.role FROM corpus_project t JOIN corpus_membership m ON m.project_id = t.id
                   WHERE m.user_id = %s AND t.name = %s"""
    project: Any
    for project in fetch_instances(Project, statement, [user.pk, project_name]):
        return Access(project, user, project.role)
    raise Http404("There is no such project, or you are not one of its members.")


def get_current_access(project: Project, user: User | None) -> Access:
    """Return the access that `user`, who started a job, has to `project` now. None gives the system's access."""
    if user is None:
        return Access.for_system(project)
    if membership := Membership.objects.filter(project=project, user=user).first():
        return Access(project, user, membership.role)
    raise UserError(f"{user} is no longer a member of {project}.")


def require_project_access(user: User, project_name: str, permission: Permission) -> Access:
    """Return the access of `user` to `project_name`. Raise `PermissionDenied` if it lacks `permission`."""
    access = get_member_access(user, project_name)
    if not access.has_permission(permission):
        *roles, last_role = permission.value
        raise PermissionDenied(f"This needs the role {', '.join(roles) + ' or ' if roles else ''}{last_role}.")
    return access
