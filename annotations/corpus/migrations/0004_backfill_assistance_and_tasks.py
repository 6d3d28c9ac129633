"""Derive `NoteLayer.done_mask` from the content, and the records of assistance from the edit log."""

import re
from collections import defaultdict
from itertools import batched

import msgspec
from django.apps.registry import Apps
from django.db import migrations

TASKS = ("concepts", "assertions", "relations", "labels")
TAKE_REASON = re.compile(r"Took (?:all|missed|extra|boundary|label|assertion|relation) from (.+)")
ADJUDICATION_REASON = "Accepted what the annotators agree on"


class Status(msgspec.Struct):
    done: list[str] = []


def store_done_masks(apps: Apps, schema_editor: object) -> None:
    rows = apps.get_model("corpus", "NoteLayer").objects
    for row_ids in batched(list(rows.filter(is_done=True).values_list("pk", flat=True)), 500, strict=False):
        ids_by_mask = defaultdict(list)
        for row_id, content in rows.filter(pk__in=row_ids).values_list("pk", "content"):
            done = msgspec.json.decode(content, type=Status).done
            ids_by_mask[sum(1 << index for index, task in enumerate(TASKS) if task in done)].append(row_id)
        for mask, ids in ids_by_mask.items():
            rows.filter(pk__in=ids).update(done_mask=mask)


def store_assistance(apps: Apps, schema_editor: object) -> None:
    batches, changes, rows, seedings = (
        apps.get_model("corpus", name).objects for name in ("Batch", "Change", "NoteLayer", "Seeding")
    )
    for batch in batches.filter(reason__regex=f"^(Copied |Took |{ADJUDICATION_REASON})").order_by("pk"):
        targets = list(changes.filter(batch=batch).values_list("note", "layer__name"))
        for chunk in batched(targets, 500, strict=False):
            note_ids, target_name = [note_id for note_id, _ in chunk], chunk[0][1]
            if batch.reason == ADJUDICATION_REASON:
                finished_rows = rows.filter(note__in=note_ids, layer__kind="annotator", is_done=True)
                sources = list(finished_rows.values_list("note", "layer__name"))
            else:
                names = parse_source_names(batch.reason, target_name)
                seedings.filter(note__in=note_ids, layer__in=names, batch=None).delete()
                sources = [(note_id, name) for note_id in note_ids for name in names]
            # A copy that was undone still counts, as it did before: the log does not show where else it went.
            seedings.bulk_create(
                seedings.model(note_id=note_id, layer=name[:150], target=target_name, batch=batch)
                for note_id, name in sources
            )


def parse_source_names(reason: str, target_name: str) -> list[str]:
    if match := TAKE_REASON.fullmatch(reason):
        return match[1].split(", ")
    match = re.fullmatch(f"Copied (.+) to {re.escape(target_name)}", reason)
    return [match[1]] if match else []


class Migration(migrations.Migration):
    dependencies = [("corpus", "0003_assistance_and_tasks")]
    operations = [
        migrations.RunPython(store_done_masks, migrations.RunPython.noop),
        migrations.RunPython(store_assistance, migrations.RunPython.noop),
    ]
