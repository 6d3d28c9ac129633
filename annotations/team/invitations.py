"""Invites people to a project. A link that one project's manager holds never opens another project.

- A new account gets its role and a sign-in link. The project manages it: see `ManagedAccount`.
- An account that another project manages gets a `PendingInvitation`, because that project's managers can sign in to it.
- Any other existing account gets its role and no link.
"""

import secrets
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Max
from django.urls import reverse
from django.utils import timezone
from msgspec import Struct

from annotations.corpus import audit
from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import Membership
from annotations.corpus.permissions import Role
from annotations.team.members import set_role, validate_layer_ownership
from annotations.team.models import PendingInvitation
from clinreview.accounts.credentials import LINK_LIFETIME, ensure_user, hash_key, is_unclaimed, replace_managed_link
from clinreview.accounts.models import ManagedAccount
from nlp_engine.errors import StaleEdit, UserError


class ConfirmationRequired(StaleEdit):
    """The invitation names an existing account. The API answers 409."""


class InvitationResult(Struct):
    """If `pending`, `sign_in_link` grants the role to the signed-in account, and does not sign in."""

    name: str
    role: str
    sign_in_link: str | None = None
    pending: bool = False


class OpenInvitation(Struct):
    """A person for whom the project's managers can issue a link. `link_expires` is null without a valid link."""

    name: str
    role: str
    pending: bool
    link_expires: datetime | None


def invite_user(access: Access, name: str, role: Role, site_url: str, *, confirm: bool = False) -> InvitationResult:
    """Invite `name`, or change their role. Without `confirm`, an existing account raises `ConfirmationRequired`."""
    with project_transaction(access.project.pk):
        validate_layer_ownership(access.project, name, role)
        user = _lock_user(ensure_user(name)[0])
        if Membership.objects.filter(project=access.project, user=user).exists():
            set_role(access, user, role)
            return InvitationResult(name, role)
        if _is_available(user):
            set_role(access, user, role)
            account, _ = ManagedAccount.objects.get_or_create(user=user, project=access.project)
            return InvitationResult(name, role, replace_managed_link(account, access.user, site_url))
        is_managed_elsewhere = ManagedAccount.objects.filter(user=user).exists()
        if not confirm:
            raise ConfirmationRequired(_describe_existing_account(user, role, is_managed_elsewhere))
        if is_managed_elsewhere:
            return _create_pending_invitation(access, user, role, site_url)
        set_role(access, user, role)
        return InvitationResult(name, role)


def reissue_link(access: Access, name: str, site_url: str) -> InvitationResult:
    """Replace the link of `name`, who must be in `list_open_invitations`."""
    with project_transaction(access.project.pk):
        if invitation := PendingInvitation.objects.filter(project=access.project, user__username=name).first():
            if _is_available(invitation.user):
                return invite_user(access, name, Role(invitation.role), site_url)
            return _create_pending_invitation(access, invitation.user, Role(invitation.role), site_url)
        membership = Membership.objects.get(project=access.project, user__username=name)
        account = ManagedAccount.objects.filter(project=access.project, user=_lock_user(membership.user)).first()
        if account is None:
            raise UserError(
                "A manager can issue a link only for an account that this project created, until it has a credential "
                f"or another project. On the server, `clinreview user {name}` prints one."
            )
        audit.record_event(access, "link issued", detail=name)
        return InvitationResult(name, membership.role, replace_managed_link(account, access.user, site_url))


def list_open_invitations(access: Access) -> list[OpenInvitation]:
    """Return the project's managed accounts and pending invitations, ordered by name."""
    roles = Membership.objects.filter(project=access.project).values_list("user__username", "role")
    accounts = ManagedAccount.objects.filter(project=access.project).values_list("user__username")
    pending_rows = PendingInvitation.objects.filter(project=access.project).values_list(
        "user__username", "role", "expires"
    )
    expiry_by_name = dict(accounts.annotate(Max("links__expires")))
    rows = [(name, role, False, expiry_by_name[name]) for name, role in roles if name in expiry_by_name]
    rows += [(name, role, True, expires) for name, role, expires in pending_rows]
    now = timezone.now()
    return [
        OpenInvitation(name, role, is_pending, expires if expires and expires > now else None)
        for name, role, is_pending, expires in sorted(rows)
    ]


def find_pending_invitation(key: str) -> PendingInvitation | None:
    """Return the unexpired invitation whose link has `key`, or None."""
    return PendingInvitation.objects.filter(digest=hash_key(key), expires__gt=timezone.now()).first()


def accept_invitation(invitation: PendingInvitation) -> None:
    """Grant the role in `invitation`. Creating the membership deletes `invitation`."""
    set_role(Access(invitation.project, invitation.user, Role.MANAGER), invitation.user, Role(invitation.role))


def _create_pending_invitation(access: Access, user: User, role: Role, site_url: str) -> InvitationResult:
    key = secrets.token_urlsafe(32)
    fields = {
        "role": role,
        "issued_by": access.user,
        "digest": hash_key(key),
        "expires": timezone.now() + LINK_LIFETIME,
    }
    PendingInvitation.objects.update_or_create(project=access.project, user=user, defaults=fields)
    audit.record_event(access, "invited", detail=f"{user.username}: {role}")
    return InvitationResult(user.username, role, site_url + reverse("invitation", args=[key]), pending=True)


def _is_available(user: User) -> bool:
    """Return whether `user` is equivalent to a new account: no one can sign in to it, and it is in no project."""
    return is_unclaimed(user) and not Membership.objects.filter(user=user).exists()


def _lock_user(user: User) -> User:
    """Serialize concurrent invitations of `user` from different projects, and return the current row."""
    return User.objects.select_for_update(no_key=True).get(pk=user.pk)


def _describe_existing_account(user: User, role: Role, is_managed_elsewhere: bool) -> str:
    """Return the text that asks a manager to confirm giving `role` to the existing `user`."""
    last_use = (
        f"was last signed in to on {user.last_login:%Y-%m-%d}" if user.last_login else "has never been signed in to"
    )
    if is_managed_elsewhere:
        effect = f"It has no password yet, so it becomes {role} only when its holder accepts a link that you send."
    else:
        effect = f"Whoever holds it becomes {role} and can read this project's notes at once."
    return (
        f"The account {user.username!r} exists already. It was created on {user.date_joined:%Y-%m-%d} and {last_use}. "
        f"{effect} Confirm only if it belongs to the person that you mean; otherwise choose another name."
    )
