"""Selects and creates a project's lexicon, and removes terminologies."""

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotations.corpus.access import Access
from lexicon import store
from lexicon.access import (
    get_lexicon_projects,
    get_project_lexicon,
    get_readable_terminologies,
    get_selectable_lexicons,
    get_writable_lexicon,
    is_manager_of_all_projects,
)
from lexicon.cues.lists import get_cues
from lexicon.models import Choice, Lexicon, Terminology
from lexicon.snapshots import delete_unused_parts
from nlp_engine.errors import UserError


@transaction.atomic
def select_lexicon(access: Access, lexicon_id: int) -> None:
    """Make the project use lexicon `lexicon_id`. The user must manage every project that uses or owns it."""
    lexicon = get_selectable_lexicons(access).get(pk=lexicon_id)
    if lexicon.owner_id is None:
        Lexicon.objects.filter(pk=lexicon.pk).update(owner=access.project)
        lexicon.terminologies.filter(project=None).update(project=access.project)
    _switch_lexicon(access, lexicon)


@transaction.atomic
def create_lexicon(access: Access, name: str, *, copy: bool) -> None:
    """Give the project a new lexicon, either empty or a copy of its current one."""
    if not (name := " ".join(name.split())) or not name.isprintable():
        raise UserError("Give the lexicon a name.")
    original = get_project_lexicon(access.project)
    lexicon = Lexicon.objects.create(
        name=name, owner=access.project, creator=access.user, site_cutoff=original.site_cutoff if copy else 0
    )
    _switch_lexicon(access, lexicon)
    if copy:
        _copy_content(access, original, lexicon)


def remove_terminology(access: Access, terminology_id: int) -> None:
    """Check the user's permissions, then delete terminology `terminology_id` from the project's lexicon."""
    terminology = get_readable_terminologies(get_writable_lexicon(access), access.project).get(pk=terminology_id)
    check_removal_permission(access, terminology)
    delete_terminology(terminology, access)


def delete_terminology(terminology: Terminology, author: store.Author) -> None:
    """Delete `terminology`, and its files at once if it is licensed and unused. Models keep their own copy."""
    lexicon = terminology.lexicon
    with transaction.atomic():
        store.lock_lexicon(lexicon)
        terminology.delete()
        summary = f"Removed the terminology {terminology.title}"
        if change := store.write_change(lexicon, author, summary, operation="removal", terminology_count=1):
            change.size = 0  # it cannot be undone
            change.save(update_fields=["size"])
    delete_unused_parts(part_names=[terminology.part] if terminology.licensed else [])


def check_removal_permission(access: Access, terminology: Terminology) -> None:
    """Raise `PermissionDenied` unless this project imported `terminology`, or the user manages all that use it."""
    if terminology.project_id != access.project.pk and not is_manager_of_all_projects(access, terminology.lexicon):
        raise PermissionDenied(
            f"{terminology.title} can be removed in the project that imported it, "
            "or by a manager of every project that uses it."
        )


def _copy_content(access: Access, original: Lexicon, copy: Lexicon) -> None:
    """Copy everything but the people and the licensed terminologies that other projects added to `original`."""
    foreign_people = original.entries.filter(kind="gazetteer", value="person", change__project__isnull=False).exclude(
        change__project=access.project
    )
    rows = original.entries.exclude(pk__in=foreign_people.values("pk"))
    terminologies = list(get_readable_terminologies(original, access.project).filter(undone_by=None).order_by("pk"))
    change = store.write_change(
        copy,
        access,
        f"Copied from {original.name}",
        operation="copy",
        entries={row.slot: row.record for row in rows},
        cues=get_cues(original),
        terminology_count=len(terminologies),
    )
    for terminology in terminologies:
        assert change
        terminology.pk = None
        terminology.lexicon, terminology.change, terminology.project = copy, change, access.project
        terminology.save()


def _switch_lexicon(access: Access, lexicon: Lexicon) -> None:
    """Make the project use `lexicon`, and audit the change for the old and the new lexicon."""
    previous = get_project_lexicon(access.project)
    if previous == lexicon:
        return
    Choice.objects.filter(project=access.project).update(lexicon=lexicon)
    for affected in (previous, lexicon):
        project_count = get_lexicon_projects(affected).count()
        store.audit_change(affected, access, f"sharing (projects that use the lexicon: {project_count})")
