"""Gives each project that used the default lexicon a copy of it, and reduces the original to the site lexicon.

The site lexicon retains only what `lexicon import` stored without `--project`. Existing lexicons ignore that content
through `site_cutoff`, so each existing project reads words as before.
"""

import re
from collections.abc import Iterable
from itertools import batched
from typing import Any

from django.db import migrations

IMPORT_JOB = "lexicon.importing.import_files"
BATCH_SIZE = 500


def split_shared_lexicon(apps: Any, schema_editor: Any) -> None:
    lexicons = apps.get_model("lexicon", "Lexicon").objects
    choices = apps.get_model("lexicon", "Choice").objects
    projects = apps.get_model("corpus", "Project").objects.order_by("pk")
    import_jobs = apps.get_model("jobs", "Job").objects.filter(kind=IMPORT_JOB)
    _split_hints(apps)
    for lexicon in lexicons.filter(is_site=False):
        _assign_to_projects(apps, lexicon, list(projects.filter(lexicon_choice__lexicon=lexicon)))

    shared = lexicons.filter(is_site=True).first()
    default_projects = list(projects.filter(lexicon_choice=None))
    for project in default_projects:
        lexicon = _copy_lexicon(apps, shared, project) if shared else lexicons.create(owner=project, name=project.name)
        choices.create(project=project, lexicon=lexicon)
    if shared:
        results = import_jobs.filter(project=None).values_list("result", flat=True)
        site_change_ids = [result["change"] for result in results if result and result.get("change")]
        is_inherited = default_projects or not shared.changes.exclude(pk__in=site_change_ids).exists()
        if not is_inherited and (oldest_project := projects.first()):
            _copy_lexicon(apps, shared, oldest_project, name=shared.name)  # unused, but its managers can select it
        _reduce_to_site(apps, shared, site_change_ids)
        lexicons.filter(is_site=False).update(site_cutoff=max(site_change_ids, default=0))
        if shared.cues is not None:
            lexicons.filter(is_site=False).update(base_cues=shared.cues)

    for job in import_jobs:  # a job now imports into the lexicon of its project
        job.request.pop("lexicon", None)
        job.parameters.pop("lexicon", None)
        job.save(update_fields=["request", "parameters"])


def _assign_to_projects(apps: Any, lexicon: Any, projects: list[Any]) -> None:
    """Set the owner of `lexicon`, and the project of its changes and terminologies."""
    if not projects:
        return
    lexicon.owner = projects[0]
    lexicon.save(update_fields=["owner"])
    memberships = apps.get_model("corpus", "Membership").objects
    for project in projects:
        usernames = memberships.filter(project=project).values("user__username")
        lexicon.changes.filter(project=None, user__in=usernames).update(project=project)
    lexicon.changes.filter(project=None).update(project=lexicon.owner)
    for terminology in list(lexicon.terminologies.order_by("pk")):
        # Each project that read a licensed terminology gets a row. Reinserting every row preserves their order.
        readers = projects if terminology.licensed else [terminology.change.project]
        terminology.delete()
        for project in readers:
            terminology.pk, terminology.project = None, project
            terminology.save()


def _copy_lexicon(apps: Any, original: Any, project: Any, name: str = "") -> Any:
    """Return a copy of `original`, with its history, that `project` owns."""
    lexicon = type(original).objects.get(pk=original.pk)
    lexicon.pk, lexicon.is_site, lexicon.owner, lexicon.name = None, False, project, name or project.name
    lexicon.save()
    change_ids = {}
    for change in original.changes.order_by("pk"):
        original_id, created = change.pk, change.created
        change.pk, change.lexicon, change.project = None, lexicon, project
        change.save()
        lexicon.changes.filter(pk=change.pk).update(created=created)
        change_ids[original_id] = change.pk
    items = apps.get_model("lexicon", "ChangeItem").objects.filter(change__lexicon=original)
    _copy_rows(items, change_ids)
    _copy_rows(original.entries.all(), change_ids, lexicon_id=lexicon.pk)
    _copy_rows(original.terminologies.all(), change_ids, lexicon_id=lexicon.pk, project_id=project.pk)
    return lexicon


def _copy_rows(rows: Any, change_ids: dict[int, int], **fields: int) -> None:
    for batch in batched(list(rows.order_by("pk").values_list("pk", flat=True)), BATCH_SIZE, strict=False):
        originals = rows.model.objects.filter(pk__in=batch).order_by("pk").values()
        rows.model.objects.bulk_create(
            rows.model(**row | fields | {"id": None, "change_id": change_ids[row["change_id"]]}) for row in originals
        )


def _reduce_to_site(apps: Any, shared: Any, site_change_ids: list[int]) -> None:
    """Delete everything from `shared` that a project contributed, including what the site's imports replaced."""
    shared.changes.exclude(pk__in=site_change_ids).delete()
    items = apps.get_model("lexicon", "ChangeItem").objects.filter(change__lexicon=shared)
    items.update(before=None)
    if shared.cues not in items.filter(slot="cues").values_list("after", flat=True):
        shared.cues = None
    shared.name, shared.compiled = "Site", {}
    shared.save()


def _split_hints(apps: Any) -> None:
    """Split the hints that were stored with commas, in the entries and in the history that undo compares them with."""
    entries = apps.get_model("lexicon", "Entry").objects.filter(kind="abbreviation").exclude(hints=[])
    for entry in entries:
        if (hints := _split_at_commas(entry.hints)) != entry.hints:
            entries.filter(pk=entry.pk).update(hints=hints)
            items = apps.get_model("lexicon", "ChangeItem").objects
            for item in items.filter(change=entry.change_id, slot=entry.slot):
                items.filter(pk=item.pk).update(after=item.after | {"hints": hints})
            apps.get_model("lexicon", "Lexicon").objects.filter(pk=entry.lexicon_id).update(compiled={})


def _split_at_commas(hints: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(part for hint in hints for part in re.split("[,;]", hint) if part))


class Migration(migrations.Migration):
    dependencies = [("lexicon", "0002_project_lexicons"), ("jobs", "0001_initial")]

    # Restoring an old backup migrates an empty database backwards.
    operations = [migrations.RunPython(split_shared_lexicon, migrations.RunPython.noop)]
