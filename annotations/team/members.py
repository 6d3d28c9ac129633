"""Grants, changes and ends the roles of a project's members."""

from django.contrib.auth.models import User
from django.utils import timezone

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Layer, Membership, Project
from annotations.corpus.permissions import Role
from annotations.corpus.projects import grant_role
from annotations.team.assignments import withdraw_assignments
from annotations.team.models import PendingInvitation
from clinreview.accounts.models import ManagedAccount, SignInLink
from nlp_engine.errors import UserError


def set_role(access: Access, user: User, role: Role) -> None:
    """Give `user` the `role`. A former annotator's unfinished assignments are withdrawn."""
    with project_transaction(access.project.pk):
        validate_layer_ownership(access.project, user.username, role)
        membership = Membership.objects.filter(project=access.project, user=user).first()
        if membership and membership.role == role:
            return
        grant_role(access.project, user, role)
        if membership:
            _end_role(membership)
        previous_role = f" (was {membership.role})" if membership else ""
        audit.record_event(access, "granted", detail=f"{user.username}: {role}{previous_role}")


def remove_member(access: Access, name: str) -> None:
    """End the membership of `name`, or cancel their pending invitation. Their annotations stay."""
    with project_transaction(access.project.pk):
        if PendingInvitation.objects.filter(project=access.project, user__username=name).delete()[0]:
            audit.record_event(access, "removed", detail=f"{name}: invitation cancelled")
            return
        membership = Membership.objects.get(project=access.project, user__username=name)
        membership.delete()
        ManagedAccount.objects.filter(project=access.project, user=membership.user).delete()
        _end_role(membership)
        audit.record_event(access, "removed", detail=f"{name}: was {membership.role}")


def validate_layer_ownership(project: Project, name: str, role: Role) -> None:
    """Raise `UserError` if an annotator called `name` would work in a model's or an imported layer."""
    layers = Access.for_system(project).get_layers().filter(name=name).exclude(kind=Layer.Kind.ANNOTATOR)
    if role == Role.ANNOTATOR and layers.exists():
        raise UserError(f"The layer {name!r} is not an annotator's, and someone of that name would work in it.")


def _end_role(previous: Membership) -> None:
    """Withdraw the assignments and revoke the links that depended on the role in `previous`."""
    project, user = previous.project, previous.user
    if previous.role == Role.ANNOTATOR:
        withdraw_assignments(project, user)
    if previous.role == Role.MANAGER:
        if not Membership.objects.filter(project=project, role=Role.MANAGER).exists():
            raise UserError("A project needs a manager. Make someone else one first.")
        SignInLink.objects.filter(managed_account__project=project, issued_by=user).delete()
        PendingInvitation.objects.filter(project=project, issued_by=user).update(expires=timezone.now())
