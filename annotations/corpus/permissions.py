"""Defines the roles in a project and their permissions."""

from enum import Enum

from django.db import models


class Role(models.TextChoices):
    VIEWER = "viewer"
    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    MANAGER = "manager"


class Permission(Enum):
    """A permission, whose value lists the roles that have it. Annotators work blind, so they lack `READ_ALL`."""

    MEMBER = (Role.VIEWER, Role.ANNOTATOR, Role.REVIEWER, Role.MANAGER)
    ANNOTATE = (Role.ANNOTATOR, Role.REVIEWER, Role.MANAGER)
    READ_ALL = (Role.VIEWER, Role.REVIEWER, Role.MANAGER)
    REVIEW = (Role.REVIEWER, Role.MANAGER)
    MANAGE = (Role.MANAGER,)
