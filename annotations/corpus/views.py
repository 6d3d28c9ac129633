"""Defines the base classes of the pages and API views under `projects/{project}/`, which check permissions."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from annotations.corpus.access import Access, require_project_access
from annotations.corpus.permissions import Permission
from clinreview.web.api import Api
from clinreview.web.pages import Page


class ProjectApi(Api):
    """An API view that requires `read_permission` or `write_permission` in the URL's project, else 403 or 404."""

    read_permission = Permission.READ_ALL
    write_permission = Permission.REVIEW
    access: Access

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        permission = self.read_permission if request.method in SAFE_METHODS else self.write_permission
        self.access = require_project_access(self.user, kwargs["project"], permission)


class ProjectPage(Page):
    """A page that requires `required_permission` in the URL's project."""

    required_permission = Permission.READ_ALL
    access: Access

    def get(self, request: HttpRequest, **url_arguments: Any) -> HttpResponse:
        access = self.access = require_project_access(self.user, url_arguments.pop("project"), self.required_permission)
        data = {"project": access.project.name, "role": access.role, "schema": access.project.schema}
        return self.render_page(data | self.get_page_data(**url_arguments), access=access)
