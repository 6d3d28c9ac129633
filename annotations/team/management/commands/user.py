"""Defines the `user` command."""

from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from annotations.corpus.access import Access
from annotations.corpus.models import Membership
from annotations.corpus.permissions import Role
from annotations.corpus.projects import get_project_by_name
from annotations.team.members import set_role
from clinreview.accounts.credentials import ensure_user, issue_sign_in_link, issue_token, revoke_manager_access
from clinreview.commands import ClinreviewCommand
from nlp_engine.errors import UserError


class Command(ClinreviewCommand):
    help = "Create a user if new, grant a role, and print a one-time sign-in link or a new API token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--project")
        parser.add_argument("--role", choices=Role.values)
        parser.add_argument("--token", action="store_true", help="print a new API token last")

    @transaction.atomic
    def handle(self, *, name: str, project: str | None, role: str | None, token: bool, **options: Any) -> None:
        if bool(project) != bool(role):
            raise UserError("--project and --role go together.")
        access = Access.for_system(get_project_by_name(project)) if project else None
        user, is_new = ensure_user(name)
        if access and role:
            if not Membership.objects.filter(project=access.project, user=user).exists():
                revoke_manager_access(user)
            set_role(access, user, Role(role))
        if is_new:
            self.stdout.write(f"Created {name}.")
        if access:
            self.stdout.write(f"{name} is now {role} in {access.project}.")
        self.stdout.write(issue_token(user, "command line") if token else f"Sign in once: {issue_sign_in_link(user)}")
