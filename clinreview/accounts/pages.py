"""Defines the sign-in, sign-out and account pages."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth_views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import View

from clinreview.accounts.credentials import consume_sign_in_link, find_sign_in_link, needs_old_password
from clinreview.accounts.usernames import find_user
from clinreview.web.pages import Page


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        """Return the stored spelling, so that django-axes counts failures for all case variants together."""
        name = self.cleaned_data["username"]
        user = find_user(name)
        return user.username if user else name


class SignInView(auth_views.LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"


@method_decorator(login_not_required, name="dispatch")
class SignInLinkView(View):
    """Signs in by link. Only POST consumes it: chat previews and mail scanners send GET, and some run scripts."""

    def get(self, request: HttpRequest, key: str) -> HttpResponse:
        link = find_sign_in_link(key)
        if link is None:
            return render_invalid_link(request)
        # `demo` adds ?auto to the link that it prints. It never replaces another user's session without a click.
        auto_submit = "auto" in request.GET and (request.user.is_anonymous or request.user == link.user)
        return render(request, "accounts/link.html", {"username": link.user.username, "auto_submit": auto_submit})

    def post(self, request: HttpRequest, key: str) -> HttpResponse:
        user = consume_sign_in_link(key)
        if user is None:
            return render_invalid_link(request)
        login(request, user, backend="clinreview.accounts.backends.PasswordBackend")
        request.session["by_link"] = True
        next_url = request.GET.get("next", "")
        if next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, allowed_hosts=None):
            return redirect(next_url)
        return redirect("/" if user.has_usable_password() else "account")


@method_decorator(login_not_required, name="dispatch")
class SignOutView(auth_views.LogoutView):
    """Signs out on POST, even after the session has expired. GET shows the form."""

    http_method_names = ["get", "head", "post", "options"]
    template_name = "accounts/sign_out.html"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().get(request, *args, **kwargs) if request.user.is_authenticated else redirect("login")


class AccountPage(Page):
    title = "Account"
    script = "js/accounts/page.js"

    def get_page_data(self, **url_arguments: Any) -> dict[str, Any]:
        return {
            "has_password": self.user.has_usable_password(),
            "needs_old_password": needs_old_password(self.user, self.request.session),
        }


def render_invalid_link(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/spent_link.html", status=403)


def render_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Offer a new copy of the form. Every URL that accepts a form also serves it."""
    return render(request, "accounts/expired_form.html", status=403)
