"""Authenticates requests by session or by API token."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from clinreview.accounts.credentials import authenticate_token
from clinreview.database import fetch_instances


class PasswordBackend(ModelBackend):
    """Authenticates by password. Each stored session holds this class's import path."""

    def get_user(self, user_id: Any) -> User | None:
        for user in fetch_instances(User, "SELECT {columns} FROM auth_user t WHERE id = %s", [user_id]):
            if self.user_can_authenticate(user):
                return user
        return None


class TokenAuthentication(authentication.TokenAuthentication):
    """Checks the header `Authorization: Token KEY` against the stored token hashes."""

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := authenticate_token(key):
            return user, None
        raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
