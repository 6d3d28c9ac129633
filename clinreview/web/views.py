"""Defines the site-wide views: the health check and the API documentation."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required, login_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils.decorators import method_decorator
from django.views.decorators.csp import csp_override
from drf_spectacular.views import SpectacularSwaggerSplitView

from clinreview.jobs.runners import list_live_workers


@login_not_required
def check_health(request: HttpRequest) -> JsonResponse:
    """Report the database status and the worker count to load balancers and monitors. Reveals no project data."""
    try:
        return JsonResponse({"database": True, "workers": len(list_live_workers())})
    except DatabaseError:
        return JsonResponse({"database": False, "workers": 0}, status=503)


@method_decorator(login_required, name="dispatch")
@method_decorator(csp_override(settings.SECURE_CSP | {"style-src": ["'self'", "'unsafe-inline'"]}), name="dispatch")
class ApiDocsPage(SpectacularSwaggerSplitView):
    """Serves Swagger UI from local files. It needs inline styles."""

    template_name = "api.html"
