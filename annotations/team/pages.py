"""The page on which a user accepts a pending invitation."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.views import View

from annotations.team.invitations import accept_invitation, find_pending_invitation
from clinreview.accounts.pages import render_invalid_link
from nlp_engine.errors import UserError


@method_decorator(login_not_required, name="dispatch")
class InvitationPage(View):
    def get(self, request: HttpRequest, key: str, error: str = "") -> HttpResponse:
        invitation = find_pending_invitation(key)
        if invitation is None:
            return render_invalid_link(request)
        return render(request, "accounts/invitation.html", {"invitation": invitation, "error": error})

    def post(self, request: HttpRequest, key: str) -> HttpResponse:
        invitation = find_pending_invitation(key)
        if invitation is None or invitation.user != request.user:
            return self.get(request, key)
        try:
            accept_invitation(invitation)
        except UserError as error:
            return self.get(request, key, str(error))
        return redirect("/" if invitation.user.has_usable_password() else "account")
