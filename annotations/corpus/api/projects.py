"""Defines the API views of projects and their layers."""

from django.db import transaction

from annotations.corpus.access import Access
from annotations.corpus.jobs import copy_to_gold
from annotations.corpus.models import Membership
from annotations.corpus.permissions import Permission, Role
from annotations.corpus.projects import create_project
from annotations.corpus.schema_import import import_schema_file
from annotations.corpus.schemas import CopyOptions, Guidelines, NewProject, ProjectDetail, ProjectEntry
from annotations.corpus.serialization import serialize_project
from annotations.corpus.views import ProjectApi
from clinreview.jobs.schemas import JobStatus, serialize_job
from clinreview.web.api import Api, endpoint
from nlp_engine.schema_templates import get_template


class ProjectsApi(Api):
    @endpoint()
    def get(self) -> list[ProjectEntry]:
        """List the projects that you belong to."""
        memberships = Membership.objects.filter(user=self.user).order_by("project__name")
        return [ProjectEntry(*row) for row in memberships.values_list("project__name", "role")]

    @endpoint(201)
    def post(self, body: NewProject) -> ProjectDetail:
        """Create a project, with yourself as its manager. `schema` is a template's name, or a schema file's content."""
        with transaction.atomic():
            project = create_project(body.name, self.user)
            if body.schema:
                import_schema_file(project, get_template(body.schema) if isinstance(body.schema, str) else body.schema)
        return serialize_project(Access(project, self.user, Role.MANAGER))


class ProjectDetailApi(ProjectApi):
    read_permission = Permission.MEMBER
    write_permission = Permission.MANAGE

    @endpoint()
    def get(self) -> ProjectDetail:
        """Get a project's schema, its guidelines and the layers that you can see."""
        return serialize_project(self.access)

    @endpoint()
    def patch(self, body: Guidelines) -> ProjectDetail:
        """Set the guidelines."""
        self.access.project.guidelines = body.guidelines
        self.access.project.save(update_fields=["guidelines"])
        return serialize_project(self.access)


class CopyToGoldApi(ProjectApi):
    @endpoint(202)
    def post(self, layer: str, body: CopyOptions) -> JobStatus:
        """Copy a layer into gold. The job's result names a `batch` to undo."""
        name = self.access.get_layer(layer).name
        options = {"overwrite": body.overwrite, "mark_done": body.mark_done}
        return serialize_job(copy_to_gold.enqueue(self.access.project, self.user, layer=name, **options))
