"""Authorizes sign-ins through the organisation's OpenID Connect provider."""

from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.http import HttpRequest
from django.shortcuts import render

from clinreview.accounts.credentials import revoke_sign_in_links
from clinreview.accounts.usernames import find_user


class InvitationAdapter(DefaultSocialAccountAdapter):
    """Links the provider's `preferred_username` to the account of that name, if nobody has signed in to it yet.

    From then on the provider's `sub` identifies the user, so a rename at the provider cannot take over an account.
    """

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing and sociallogin.user.is_active:
            return
        name = _get_preferred_username(sociallogin)
        if not name:
            raise _build_forbidden_error(
                request, "Your organisation's sign-in did not send the claim preferred_username."
            )
        user = find_user(name)
        if user is None or user.last_login or not user.is_active:
            message = f"No invitation is waiting for the name “{name}”. Ask a project's manager for one."
            raise _build_forbidden_error(request, message)
        revoke_sign_in_links(user)
        sociallogin.user = user
        sociallogin.save(request, connect=True)

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        raise _build_forbidden_error(request, "Your organisation's sign-in did not succeed.")


def _get_preferred_username(sociallogin: SocialLogin) -> str:
    """Return the `preferred_username` claim of `sociallogin`, or an empty string.

    allauth reads only the UserInfo response, but Microsoft Entra ID sends the claim only in the ID token.
    """
    for source in ("userinfo", "id_token"):
        claims = sociallogin.account.extra_data.get(source, {})
        if claims.get("preferred_username") and str(claims.get("sub")) == sociallogin.account.uid:
            return str(claims["preferred_username"])
    return ""


def _build_forbidden_error(request: HttpRequest, message: str) -> ImmediateHttpResponse:
    return ImmediateHttpResponse(render(request, "accounts/refused.html", {"why": message}, status=403))
