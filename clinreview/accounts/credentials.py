"""Creates users, and issues and verifies their passwords, tokens and sign-in links."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.db import transaction
from django.utils import timezone

from clinreview.accounts.models import ApiToken, ManagedAccount, SignInLink
from clinreview.accounts.signals import credentials_changed
from clinreview.accounts.usernames import validate_new_username

LINK_LIFETIME = timedelta(days=3)


def ensure_user(name: str) -> tuple[User, bool]:
    """Return the user named exactly `name`, and whether this call created it. A new user has no password."""
    if user := User.objects.filter(username=name).first():
        return user, False
    validate_new_username(name)
    return User.objects.get_or_create(username=name, defaults={"password": make_password(None)})


def is_unclaimed(user: User) -> bool:
    """Return whether `user` has never signed in, and has no password, token or valid sign-in link."""
    return not (
        user.last_login
        or user.has_usable_password()
        or ApiToken.objects.filter(user=user).exists()
        or SignInLink.objects.filter(user=user, expires__gt=timezone.now()).exists()
    )


def needs_old_password(user: User, session: SessionBase) -> bool:
    """Return whether `user` must confirm the current password. A `session` opened by a link can reset it without."""
    return user.has_usable_password() and not session.get("by_link")


@transaction.atomic
def set_password(user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    revoke_sign_in_links(user)
    credentials_changed.send(None, account=user, actor=user, action="password set", detail=user.username)


@transaction.atomic
def issue_token(user: User, name: str, actor: User | None = None) -> str:
    """Create an API token for `user` and return its key. `actor` is None for a command."""
    key = secrets.token_hex(24)
    token = ApiToken.objects.create(user=user, name=name, digest=hash_key(key))
    if actor == user:  # otherwise the token would outlive a new link, which is meant to transfer the account
        ManagedAccount.objects.filter(user=user).delete()
    _send_token_event(token, actor, "token created")
    return key


@transaction.atomic
def revoke_token(user: User, token_id: int) -> None:
    token = ApiToken.objects.get(user=user, pk=token_id)
    _send_token_event(token, user, "token revoked")
    token.delete()


def authenticate_token(key: str) -> User | None:
    """Return the active user who owns the API token `key`, or None. Record the date of use."""
    digest = hash_key(key)
    today = timezone.localdate()
    statement = """SELECT u.*, t.last_used = %s AS is_token_used_today
                   FROM auth_user u JOIN accounts_apitoken t ON t.user_id = u.id WHERE t.digest = %s AND u.is_active"""
    user: Any = next(iter(User.objects.raw(statement, [today, digest])), None)
    if user and not user.is_token_used_today:
        ApiToken.objects.filter(digest=digest).update(last_used=today)
    return user


def issue_sign_in_link(
    user: User, site: str = "", *, managed_account: ManagedAccount | None = None, issued_by: User | None = None
) -> str:
    """Create a one-time sign-in link for `user`, and return its URL under `site` or `settings.SITE_URL`."""
    key = secrets.token_urlsafe(32)
    now = timezone.now()
    SignInLink.objects.filter(expires__lt=now).delete()
    SignInLink.objects.create(
        user=user,
        managed_account=managed_account,
        issued_by=issued_by,
        digest=hash_key(key),
        expires=now + LINK_LIFETIME,
    )
    return f"{site or settings.SITE_URL}/sign-in/{key}/"


def replace_managed_link(account: ManagedAccount, issued_by: User | None, site: str) -> str:
    """Issue a link for `account`. Its earlier links and sessions end, so only the new link's holder has the account."""
    account.links.all().delete()
    _end_passwordless_sessions(account.user)
    return issue_sign_in_link(account.user, site, managed_account=account, issued_by=issued_by)


def find_sign_in_link(key: str) -> SignInLink | None:
    links = SignInLink.objects.filter(digest=hash_key(key), expires__gt=timezone.now(), user__is_active=True)
    return links.select_related("user").first()


@transaction.atomic
def consume_sign_in_link(key: str) -> User | None:
    """Delete the sign-in link `key` and return its user. Return None if the link is not valid."""
    link = find_sign_in_link(key)
    if link is None or not link.delete()[0]:
        return None
    if link.managed_account_id is None:
        revoke_manager_access(link.user)
    return link.user


def revoke_manager_access(user: User) -> None:
    """Delete the `ManagedAccount` of `user`, if any, with the links and sessions that its managers may hold."""
    if ManagedAccount.objects.filter(user=user).delete()[0]:
        _end_passwordless_sessions(user)


def revoke_sign_in_links(user: User) -> None:
    """Delete every link of `user`. From then on only a command can issue one."""
    ManagedAccount.objects.filter(user=user).delete()
    SignInLink.objects.filter(user=user).delete()


def hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _end_passwordless_sessions(user: User) -> None:
    """End the sessions of a passwordless `user` by randomizing the password field, whose hash each session stores."""
    passwordless = User.objects.filter(pk=user.pk, password__startswith=UNUSABLE_PASSWORD_PREFIX)
    passwordless.update(password=make_password(None))
    user.refresh_from_db(fields=["password"])


def _send_token_event(token: ApiToken, actor: User | None, action: str) -> None:
    """Send `credentials_changed` without the name of `token`, which may describe another project."""
    detail = f"{token.user.username}: token {token.pk}"
    credentials_changed.send(None, account=token.user, actor=actor, action=action, detail=detail)
