from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Subquery

LINK_LIFETIME = timedelta(days=3)
TOLERANCE = timedelta(seconds=10)  # an invitation wrote its user, audit event and link in one transaction


def fill_copies(apps: Any, schema_editor: Any) -> None:
    assignments = apps.get_model("team", "Assignment").objects
    counts = assignments.filter(note=OuterRef("note")).values("note").annotate(count=Count("pk")).values("count")
    assignments.update(copies=Subquery(counts))


def restrict_invitation_links(apps: Any, schema_editor: Any) -> None:
    """Bind each link that a manager holds to that manager's project, or delete it if it would open another."""
    grants = apps.get_model("corpus", "AuditEvent").objects.filter(action="granted").exclude(user="")
    memberships = apps.get_model("corpus", "Membership").objects
    tokens = apps.get_model("accounts", "ApiToken").objects
    links = apps.get_model("accounts", "SignInLink").objects
    users = {user.username: user for user in apps.get_model("auth", "User").objects.all()}
    first_grants = {grant.detail.partition(": ")[0]: grant for grant in grants.order_by("-pk")}
    for username, grant in first_grants.items():
        user = users.get(username)
        if user is None or grant.created - user.date_joined > TOLERANCE:
            continue
        expiry = grant.created + LINK_LIFETIME
        invitation_links = links.filter(user=user, expires__range=(expiry - TOLERANCE, expiry + TOLERANCE))
        project_ids = list(memberships.filter(user=user).values_list("project", flat=True))
        if user.last_login or project_ids != [grant.project_id] or tokens.filter(user=user).exists():
            invitation_links.delete()
        else:
            account = apps.get_model("accounts", "ManagedAccount").objects.create(user=user, project_id=project_ids[0])
            invitation_links.update(managed_account=account, issued_by=users.get(grant.user))


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_managed_accounts"), ("team", "0002_invitations_and_copies")]

    operations = [
        migrations.RunPython(fill_copies, migrations.RunPython.noop),
        migrations.RunPython(restrict_invitation_links, migrations.RunPython.noop),
    ]
