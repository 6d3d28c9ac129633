"""API views for members, their assignments and their queues."""

from typing import Any

import msgspec
from django.conf import settings
from django.contrib.auth.models import User

from annotations.corpus.models import Membership
from annotations.corpus.permissions import Permission, Role
from annotations.corpus.views import ProjectApi
from annotations.team import members
from annotations.team.active_learning import set_active_learning
from annotations.team.adjudication import get_notes_to_adjudicate
from annotations.team.assignments import (
    AssignmentRequest,
    get_user_queue,
    validate_assignment_request,
    withdraw_assignments,
)
from annotations.team.invitations import (
    InvitationResult,
    OpenInvitation,
    invite_user,
    list_open_invitations,
    reissue_link,
)
from annotations.team.jobs import assign_notes, reorder_queues
from annotations.team.models import ActiveLearning, Assignment
from annotations.team.progress import MemberProgress, compute_member_progress
from annotations.team.schemas import (
    ActiveLearningSetting,
    ActiveLearningState,
    InvitationRequest,
    QueuedNote,
    UserQueue,
)
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import endpoint
from clinreview.web.pagination import PageQuery, paginate_queryset


class ManagerWriteApi(ProjectApi):
    write_permission = Permission.MANAGE

    def get_site_url(self) -> str:
        """Return the base URL for links. CLINREVIEW_URL takes precedence, since a proxy may replace the Host header."""
        return settings.PUBLIC_URL or self.request.build_absolute_uri("/").rstrip("/")


class MembersApi(ManagerWriteApi):
    @endpoint()
    def get(self) -> list[MemberProgress]:
        """List the members, with their progress and time per note."""
        return compute_member_progress(self.access.project)

    @endpoint()
    def post(self, body: InvitationRequest) -> InvitationResult:
        """Invite someone, or change their role. A new account comes with a one-time sign-in link.

        An existing account that is not a member gives 409 unless `confirm` is true.
        """
        return invite_user(self.access, body.name, Role(body.role), self.get_site_url(), confirm=body.confirm)


class InvitationsApi(ManagerWriteApi):
    read_permission = Permission.MANAGE

    @endpoint()
    def get(self) -> list[OpenInvitation]:
        """List the people for whom you can issue a link: members with no credential yet, and pending invitations."""
        return list_open_invitations(self.access)


class LinkApi(ManagerWriteApi):
    @endpoint()
    def post(self, member: str) -> InvitationResult:
        """Replace the link of someone in `invitations/`. A new sign-in link also ends the account's sessions."""
        return reissue_link(self.access, member, self.get_site_url())


class MemberApi(ManagerWriteApi):
    @endpoint()
    def delete(self, member: str) -> None:
        """End a membership, or cancel a pending invitation. The member's annotations stay."""
        members.remove_member(self.access, member)


class AssignApi(ManagerWriteApi):
    @endpoint(202)
    def post(self, body: AssignmentRequest) -> JobStatus:
        """Assign the notes that no one has yet, and replace annotators whose assignments were withdrawn."""
        validate_assignment_request(self.access, body)
        return serialize_job(assign_notes.enqueue(self.access.project, self.user, handout=msgspec.to_builtins(body)))


class WithdrawApi(ManagerWriteApi):
    @endpoint()
    def post(self, member: str) -> dict[str, int]:
        """Withdraw the assignments that `member` has not finished."""
        user: User = Membership.objects.get(project=self.access.project, user__username=member).user
        return {"withdrawn": withdraw_assignments(self.access.project, user)}


class ActiveLearningApi(ManagerWriteApi):
    @endpoint()
    def get(self) -> ActiveLearningState:
        """Return whether the queues are ordered by model uncertainty, and the size of the last training set."""
        state = ActiveLearning.objects.filter(project=self.access.project).first()
        return ActiveLearningState(bool(state), state.learned_from if state else 0)

    @endpoint()
    def put(self, body: ActiveLearningSetting) -> None:
        """Switch active learning on or off."""
        if set_active_learning(self.access.project, enabled=body.on):
            reorder_queues.enqueue(self.access.project, None)


class QueueApi(ProjectApi):
    read_permission = Permission.ANNOTATE

    @endpoint()
    def get(self, query: PageQuery) -> UserQueue:
        """List your queue: an annotator's assignments, or for a reviewer the notes to adjudicate."""

        def build_entries(rows: list[Any]) -> list[QueuedNote]:
            return [QueuedNote(*row) for row in rows]

        if self.access.can_review:
            notes = get_notes_to_adjudicate(self.access).values_list("pk", "name")
            return UserQueue("adjudicate", 0, paginate_queryset(notes, query, build_entries))
        assignments = get_user_queue(self.access).values_list("note", "note__name", "seeded_from")
        assigned_count = Assignment.objects.filter(project=self.access.project, user=self.user).count()
        unfinished_count = assignments.count()
        page = paginate_queryset(assignments, query, build_entries, unfinished_count)
        return UserQueue("annotate", assigned_count - unfinished_count, page)
