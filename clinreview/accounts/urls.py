"""Routes the sign-in pages and the account API."""

from django.conf import settings
from django.urls import URLPattern, URLResolver, path

from clinreview.accounts import api, pages

urlpatterns: list[URLPattern | URLResolver] = [
    path("sign-in/", pages.SignInView.as_view(), name="login"),
    path("sign-in/<str:key>/", pages.SignInLinkView.as_view()),
    path("sign-out/", pages.SignOutView.as_view(), name="logout"),
    path("account/", pages.AccountPage.as_view(), name="account"),
]
if settings.OIDC_ISSUER:
    from allauth.socialaccount.providers.openid_connect import views as oidc

    urlpatterns += [
        path("oidc/<str:provider_id>/login/", oidc.login, name="openid_connect_login"),
        path("oidc/<str:provider_id>/callback/", oidc.callback, name="openid_connect_callback"),
    ]

api_urlpatterns = [
    path("account/password/", api.PasswordApi.as_view()),
    path("account/tokens/", api.TokensApi.as_view()),
    path("account/tokens/<int:token>/", api.TokenApi.as_view()),
]
