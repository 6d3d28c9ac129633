"""Defines the API views for a user's own password and tokens."""

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from rest_framework.authentication import SessionAuthentication

from clinreview.accounts.credentials import issue_token, needs_old_password, revoke_token, set_password
from clinreview.accounts.models import ApiToken
from clinreview.accounts.schemas import NewPassword, NewToken, TokenInfo
from clinreview.web.api import Api, endpoint
from nlp_engine.errors import UserError


class PasswordApi(Api):
    @endpoint()
    def post(self, body: NewPassword) -> None:
        """Set your password. This requires a browser session, not an API token."""
        if not isinstance(self.request.successful_authenticator, SessionAuthentication):
            raise UserError("Sign in with a browser to set a password.")
        if needs_old_password(self.user, self.request.session) and not self.user.check_password(body.old):
            raise UserError("The current password is wrong.")
        try:
            validate_password(body.new, self.user)
        except ValidationError as error:
            raise UserError(" ".join(error.messages)) from error
        set_password(self.user, body.new)
        update_session_auth_hash(self.request, self.user)
        self.request.session.pop("by_link", None)


class TokensApi(Api):
    @endpoint()
    def get(self) -> list[TokenInfo]:
        """List your API tokens."""
        rows = ApiToken.objects.filter(user=self.user).order_by("pk").values_list(*TokenInfo.__struct_fields__)
        return [TokenInfo(*row) for row in rows]

    @endpoint(201)
    def post(self, body: NewToken) -> dict[str, str]:
        """Create an API token. Its `key` is returned only in this response."""
        return {"key": issue_token(self.user, body.name, actor=self.user)}


class TokenApi(Api):
    @endpoint()
    def delete(self, token: int) -> None:
        """Revoke a token."""
        revoke_token(self.user, token)
