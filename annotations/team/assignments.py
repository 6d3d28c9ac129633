"""Assigns notes to annotators, and reads their queues."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations, groupby
from operator import itemgetter
from typing import Annotated

from django.contrib.auth.models import User
from django.db.models import Exists, Max, OuterRef, QuerySet
from msgspec import Meta, Struct

from annotations.corpus.access import Access
from annotations.corpus.copying import copy_layer
from annotations.corpus.layer_provenance import get_provenance
from annotations.corpus.models import Layer, Membership, Note, NoteLayer, Project
from annotations.corpus.note_sets import get_notes_in_set
from annotations.corpus.permissions import Role
from annotations.corpus.projects import ensure_layer
from annotations.team.models import Assignment
from nlp_engine.errors import UserError

Fraction = Annotated[float, Meta(ge=0, le=1)]


class AssignmentRequest(Struct):
    """Specifies how to assign the unassigned notes of `note_set`.

    The fraction `overlap` of them gets `copies` annotators each, and the rest get one. A note that lost an annotator
    gets a replacement. With `top_up`, every assigned note is brought up to `copies`.
    """

    annotators: Annotated[list[str], Meta(min_length=1, max_length=500)]
    note_set: str = ""
    copies: Annotated[int, Meta(ge=2, le=20)] = 2
    overlap: Fraction = 1.0
    pre_annotate: str = ""  # a layer to start from
    unassisted: Fraction = 0.2  # the fraction of notes left without it, on which that layer can be scored fairly
    seed: Annotated[int, Meta(ge=0, le=10**9)] = 0
    top_up: bool = False


class PlannedNote(Struct):
    """A note that should have `copies` annotators, and gets `missing_count` more now."""

    note_id: int
    copies: int
    missing_count: int
    is_assisted: bool
    assigned_indexes: tuple[int, ...] = ()  # indexes of the requested annotators who already have it


def validate_assignment_request(access: Access, request: AssignmentRequest) -> list[User]:
    """Return the users that `request` names, ordered by name. Raise `UserError` if `request` is invalid."""
    members = Membership.objects.filter(project=access.project, role=Role.ANNOTATOR).select_related("user")
    users = {member.user.username: member.user for member in members}
    if unknown_names := [name for name in request.annotators if name not in users]:
        raise UserError(
            f"{unknown_names[0]!r} is not an annotator here. Other roles see gold, so they cannot work blind."
        )
    annotators = [users[name] for name in sorted(set(request.annotators))]
    has_unassigned_notes = get_notes_in_set(access, request.note_set).filter(assignments=None).exists()
    if has_unassigned_notes and request.overlap and request.copies > len(annotators):
        raise UserError(f"An overlap needs {request.copies} annotators. Choose more, or set the overlap to 0.")
    if request.pre_annotate:
        source = access.get_layer(request.pre_annotate)
        if source.kind in (Layer.Kind.GOLD, Layer.Kind.ANNOTATOR) or get_provenance(source).given:
            raise UserError(f"{source.name} holds gold or a colleague's work, which annotators may not see.")
    return annotators


def create_assignments(access: Access, request: AssignmentRequest) -> dict[str, int]:
    """Assign notes as `request` specifies, and return the counts. The caller holds the project lock."""
    users = validate_assignment_request(access, request)
    notes = get_notes_in_set(access, request.note_set)
    open_notes = _find_underassigned_notes(notes, request, users)
    open_notes += _plan_unassigned_notes(notes, request, random.Random(request.seed))
    if not open_notes:
        raise UserError("Every one of these notes has been assigned already, or the chosen annotators have it.")
    assignments = _build_assignments(access.project, open_notes, users)
    if request.pre_annotate:
        unassisted_ids = {note.note_id for note in open_notes if not note.is_assisted}
        _pre_annotate_notes(access, assignments, request.pre_annotate, unassisted_ids)
    Assignment.objects.bulk_create(assignments, batch_size=2000)
    pre_annotated_ids = {assignment.note_id for assignment in assignments if assignment.seeded_from}
    return {"notes": len(open_notes), "assignments": len(assignments), "pre_annotated": len(pre_annotated_ids)}


def distribute_notes(
    copies: Sequence[int], annotator_count: int, excluded: Sequence[Collection[int]] = ()
) -> list[list[int]]:
    """Return, for each note `i`, the indexes of `copies[i]` annotators who are not in `excluded[i]`.

    The choice balances the annotators' loads first, and then how many notes each pair shares.
    """
    loads: Counter[int] = Counter()
    pair_counts: Counter[frozenset[int]] = Counter()

    def compute_cost(team: list[int], annotator: int) -> tuple[int, int]:
        return loads[annotator], sum(pair_counts[frozenset((annotator, member))] for member in team)

    teams = []
    for note_index, team_size in enumerate(copies):
        excluded_annotators = excluded[note_index] if excluded else ()
        candidates = [annotator for annotator in range(annotator_count) if annotator not in excluded_annotators]
        team: list[int] = []
        for _ in range(team_size):
            available = (annotator for annotator in candidates if annotator not in team)
            team.append(min(available, key=partial(compute_cost, team)))
        loads.update(team)
        pair_counts.update(map(frozenset, combinations(team, 2)))
        teams.append(team)
    return teams


def get_unfinished_assignments(project: Project) -> QuerySet[Assignment]:
    """Return the assignments in `project` whose annotator has not marked the note done."""
    done_rows = NoteLayer.objects.filter(note=OuterRef("note"), layer__name=OuterRef("user__username"), is_done=True)
    return Assignment.objects.filter(~Exists(done_rows), project=project)


def get_user_queue(access: Access) -> QuerySet[Assignment]:
    """Return the user's unfinished assignments, in queue order."""
    return get_unfinished_assignments(access.project).filter(user=access.user).order_by("place", "pk")


def withdraw_assignments(project: Project, user: User) -> int:
    """Delete the unfinished assignments of `user` in `project`, and return their number."""
    return get_unfinished_assignments(project).filter(user=user).delete()[0]


def _plan_unassigned_notes(
    notes: QuerySet[Note], request: AssignmentRequest, generator: random.Random
) -> list[PlannedNote]:
    """Shuffle the unassigned `notes` with `generator`, and sample the overlapping and the unassisted ones."""
    note_ids = list(notes.filter(assignments=None).order_by("name").values_list("pk", flat=True))
    generator.shuffle(note_ids)
    overlap_ids = set(generator.sample(note_ids, round(request.overlap * len(note_ids))))
    unassisted_ids = set(generator.sample(note_ids, round(request.unassisted * len(note_ids))))
    open_notes = []
    for note_id in note_ids:
        copies = request.copies if note_id in overlap_ids else 1
        open_notes.append(PlannedNote(note_id, copies, missing_count=copies, is_assisted=note_id not in unassisted_ids))
    return open_notes


def _find_underassigned_notes(
    notes: QuerySet[Note], request: AssignmentRequest, users: Sequence[User]
) -> list[PlannedNote]:
    """Return the notes that have fewer annotators than planned, and that one of `users` does not have yet."""
    index_by_user_id = {user.pk: index for index, user in enumerate(users)}
    assignments = Assignment.objects.filter(note__in=notes).order_by("note")
    rows = assignments.values_list("note", "user", "copies", "seeded_from").iterator(2000)
    open_notes = []
    for note_id, note_rows in groupby(rows, key=itemgetter(0)):
        _, user_ids, planned_copies, seed_layers = zip(*note_rows, strict=True)
        copies = max(*planned_copies, request.copies if request.top_up else 1)
        assigned_indexes = tuple(index_by_user_id[user_id] for user_id in user_ids if user_id in index_by_user_id)
        missing_count = min(copies - len(user_ids), len(users) - len(assigned_indexes))
        if missing_count > 0:
            # A note that its other annotators began empty stays unassisted, so that scores on it remain fair.
            open_notes.append(
                PlannedNote(note_id, copies, missing_count, request.pre_annotate in seed_layers, assigned_indexes)
            )
    return open_notes


def _build_assignments(project: Project, open_notes: Sequence[PlannedNote], users: Sequence[User]) -> list[Assignment]:
    """Return unsaved assignments of `open_notes` to `users`, positioned after the existing ones."""
    teams = distribute_notes(
        [note.missing_count for note in open_notes], len(users), [note.assigned_indexes for note in open_notes]
    )
    last_position = Assignment.objects.filter(project=project).aggregate(last=Max("place", default=0))["last"]
    return [
        Assignment(project=project, note_id=note.note_id, user=users[user_index], place=position, copies=note.copies)
        for position, (note, team) in enumerate(zip(open_notes, teams, strict=True), last_position + 1)
        for user_index in team
    ]


def _pre_annotate_notes(
    access: Access, assignments: Sequence[Assignment], layer_name: str, unassisted_ids: set[int]
) -> None:
    """Copy layer `layer_name` into each annotator's layer, except for the notes in `unassisted_ids`.

    Notes that the layer's model was trained on also start empty, because its predictions would leak the gold.
    """
    source = access.get_layer(layer_name)
    rows = NoteLayer.objects.filter(layer=source).values_list("note", "trained_on")
    eligible_ids = {note_id for note_id, trained_on in rows if not trained_on} - unassisted_ids
    assignments_by_user: dict[str, dict[int, Assignment]] = defaultdict(dict)
    for assignment in assignments:
        if assignment.note_id in eligible_ids:
            assignments_by_user[assignment.user.username][assignment.note_id] = assignment
    for username, assignments_by_note in assignments_by_user.items():
        for note_id in copy_layer(
            access, source, ensure_layer(access.project, username), assignments_by_note
        ).changed_ids:
            assignments_by_note[note_id].seeded_from = layer_name
