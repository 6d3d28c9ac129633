"""Determines which lexicon a project uses, and who may read and change it."""

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from annotations.corpus.access import Access
from annotations.corpus.models import Membership, Project
from annotations.corpus.permissions import Permission
from lexicon.models import Choice, Lexicon, Terminology


def find_site_lexicon() -> Lexicon | None:
    """Return the site lexicon, or None if no command has created it."""
    return Lexicon.objects.filter(is_site=True).first()


def get_project_lexicon(project: Project | None) -> Lexicon:
    """Return the lexicon that `project` uses, or the site lexicon if `project` is None."""
    if project is None:
        return Lexicon.objects.get_or_create(is_site=True, defaults={"name": "Site"})[0]
    return Lexicon.objects.get(choice__project=project)


def get_writable_lexicon(access: Access) -> Lexicon:
    """Return the lexicon of `access.project`. Raise `PermissionDenied` if the user may not change it."""
    lexicon = get_project_lexicon(access.project)
    if reason := get_read_only_reason(access, lexicon):
        raise PermissionDenied(reason)
    return lexicon


def get_read_only_reason(access: Access, lexicon: Lexicon) -> str:
    """Return why the user may not change `lexicon`, or "". The user's lowest role in its projects applies."""
    if not access.can_review:
        return "Only reviewers and managers change the lexicon."
    if access.user and _get_memberships(access, lexicon).exclude(role__in=Permission.REVIEW.value).exists():
        return (
            "This lexicon also serves a project in which you are not a reviewer, so you cannot change it. "
            "A manager can give this project a lexicon of its own."
        )
    return ""


def get_readable_terminologies(lexicon: Lexicon, project: Project | None) -> QuerySet[Terminology]:
    """Return the terminologies of `lexicon`, undone ones included, except the licensed ones of other projects."""
    return lexicon.terminologies.filter(Q(licensed=False) | Q(project=None) | Q(project=project))


def is_manager_of_all_projects(access: Access, lexicon: Lexicon) -> bool:
    """Return whether the user manages every project that uses `lexicon`."""
    return not access.user or not get_lexicon_projects(lexicon).exclude(pk__in=_get_managed_projects(access)).exists()


def get_lexicon_projects(lexicon: Lexicon) -> QuerySet[Project]:
    """Return the projects that use `lexicon`. Every project uses the site lexicon."""
    return Project.objects.all() if lexicon.is_site else Project.objects.filter(lexicon_choice__lexicon=lexicon)


def list_user_project_names(access: Access, lexicon: Lexicon) -> list[str]:
    """Return the sorted names of the user's projects that use `lexicon`."""
    return list(_get_memberships(access, lexicon).order_by("project__name").values_list("project__name", flat=True))


def get_selectable_lexicons(access: Access) -> QuerySet[Lexicon]:
    """Return the project's current lexicon, and each one whose owner and users the user all manages."""
    managed = _get_managed_projects(access)
    used_by_unmanaged = Choice.objects.exclude(project__in=managed).values("lexicon")
    is_managed = Q(owner__in=managed) | Q(owner=None, creator=access.user, is_site=False)
    is_current = Q(pk__in=Choice.objects.filter(project=access.project).values("lexicon"))
    return Lexicon.objects.filter(is_current | (is_managed & ~Q(pk__in=used_by_unmanaged))).order_by("name", "pk")


def _get_managed_projects(access: Access) -> QuerySet:
    return Membership.objects.filter(user=access.user, role__in=Permission.MANAGE.value).values("project")


def _get_memberships(access: Access, lexicon: Lexicon) -> QuerySet[Membership]:
    return Membership.objects.filter(user=access.user, project__in=get_lexicon_projects(lexicon))
