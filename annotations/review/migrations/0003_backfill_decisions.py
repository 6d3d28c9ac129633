"""Fill the columns that format version 1 did not have, from the findings that it stored."""

import json
from itertools import batched
from typing import Any

from django.db import migrations

BATCH_SIZE = 500


def mark_cosmetic_findings(apps: Any, schema_editor: Any) -> None:
    findings = apps.get_model("review", "StoredFinding").objects
    findings.filter(task="concepts", kind__in=["punctuation", "duplicate"]).update(cosmetic=True)


def copy_edits_to_decided_places(apps: Any, schema_editor: Any) -> None:
    """Give each decided place the edits and offsets of its finding, where a listing still has that finding."""
    places = apps.get_model("review", "DecidedPlace").objects
    findings = apps.get_model("review", "StoredFinding").objects
    place_ids = list(places.exclude(key="").order_by("note").values_list("pk", flat=True))
    for batch_ids in batched(place_ids, BATCH_SIZE, strict=False):
        batch = list(places.filter(pk__in=batch_ids))
        rows = findings.filter(note__in={place.note_id for place in batch}, key__in={place.key for place in batch})
        contents = {key: json.loads(bytes(content)) for key, content in rows.values_list("key", "content")}
        for place in batch:
            if content := contents.get(place.key):
                place.edits_json = json.dumps(content["edits"]).encode()
                place.start, place.end = content["start"], content["end"]
        places.bulk_update(batch, ["edits_json", "start", "end"])


def record_assistance_from_comparisons(apps: Any, schema_editor: Any) -> None:
    """An accepted finding of a comparison copied an annotation from the other layer."""
    seeding_model = apps.get_model("corpus", "Seeding")
    places = apps.get_model("review", "DecidedPlace").objects.exclude(decision__against="")
    places = places.filter(decision__batch__isnull=False, decision__batch__undone_by__isnull=True)
    rows = places.values_list("note", "decision__against", "decision__layer__name", "decision__batch").distinct()
    records = [
        seeding_model(note_id=note_id, layer=source, target=target, batch_id=batch_id)
        for note_id, source, target, batch_id in rows
    ]
    seeding_model.objects.bulk_create(records, batch_size=BATCH_SIZE)


class Migration(migrations.Migration):
    dependencies = [("review", "0002_label_history_and_quality")]

    operations = [
        migrations.RunPython(mark_cosmetic_findings, migrations.RunPython.noop),
        migrations.RunPython(copy_edits_to_decided_places, migrations.RunPython.noop),
        migrations.RunPython(record_assistance_from_comparisons, migrations.RunPython.noop),
    ]
