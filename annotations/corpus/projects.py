"""Creates projects and layers, and grants roles."""

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from annotations.corpus.models import GOLD, Layer, Membership, Project
from annotations.corpus.permissions import Role
from annotations.corpus.schema_store import change_schema
from clinreview.database import fetch_instances
from nlp_engine.errors import UserError
from nlp_engine.schema import Schema


def validate_url_name(name: str, entity_type: str, max_length: int = 100) -> str:
    """Return `name` if it can be a URL path segment. Otherwise raise a `UserError` that mentions `entity_type`."""
    if not name.strip(". ") or name != name.strip() or len(name) > max_length or not name.isprintable():
        rule = f"use 1 to {max_length} characters, no spaces at the ends"
        raise UserError(f"{name[:max_length]!r} cannot name a {entity_type}: {rule}.")
    if "/" in name or "\\" in name:
        raise UserError(f"{name!r} cannot name a {entity_type}: it holds a slash.")
    return name


@transaction.atomic
def create_project(name: str, manager: User | None = None, schema: Schema | None = None) -> Project:
    try:
        project = Project.objects.create(name=validate_url_name(name, "project"))
    except IntegrityError as error:
        raise UserError(f"The name {name!r} is taken.") from error
    ensure_layer(project, GOLD)
    if schema:
        change_schema(project, lambda empty_schema: schema)
    if manager:
        grant_role(project, manager, Role.MANAGER)
    return project


def get_project_by_name(name: str) -> Project:
    """Return the project `name` without an access check, for commands. Raise `UserError` if it does not exist."""
    if project := Project.objects.filter(name=name).first():
        return project
    project_names = ", ".join(Project.objects.order_by("name").values_list("name", flat=True)[:20]) or "none"
    raise UserError(f"There is no project named {name!r}. Projects: {project_names}.")


def grant_role(project: Project, user: User, role: str) -> None:
    Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})


def ensure_layer(project: Project, name: str) -> Layer:
    """Return the published layer `name` of `project`, creating it if needed. Its kind is inferred from `name`."""
    statement = "SELECT {columns} FROM corpus_layer t WHERE project_id = %s AND name = %s AND published"
    for layer in fetch_instances(Layer, statement, [project.pk, name]):
        return layer
    validate_url_name(name, "layer", 150)
    if Membership.objects.filter(project=project, user__username=name).exists():
        kind = Layer.Kind.ANNOTATOR
    else:
        kind = Layer.Kind.GOLD if name == GOLD else Layer.Kind.IMPORTED
    return Layer.objects.get_or_create(project=project, name=name, published=True, defaults={"kind": kind})[0]
