"""Dumps and loads database tables as MessagePack files that are portable between SQLite and PostgreSQL."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, models

from clinreview.database import insert_rows

ROW_BATCH_SIZE = 500
# These models are recreated by migrations, unused, or specific to one installation.
_EXCLUDED_LABELS = ("auth.group", "auth.permission", "auth.user_", "axes.", "contenttypes.", "jobs.runner", "sessions.")


def list_backup_models(apps: Apps) -> list[type[models.Model]]:
    """Return the models of `apps` whose tables a backup contains."""
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.label_lower.startswith(_EXCLUDED_LABELS)
    ]


def dump_table(model: type[models.Model], output_directory: Path) -> None:
    """Write the table of `model` as length-prefixed frames: the field names, then batches of rows."""
    field_names = [field.attname for field in model._meta.concrete_fields]
    key_index = field_names.index(model._meta.pk.attname)
    rows = model._base_manager.order_by("pk").values_list(*field_names)
    with (output_directory / model._meta.label_lower).open("wb") as file:
        file.write(_encode_frame(field_names))
        row_batch = list(rows[:ROW_BATCH_SIZE])
        while row_batch:
            file.write(_encode_frame(row_batch))
            row_batch = list(rows.filter(pk__gt=row_batch[-1][key_index])[:ROW_BATCH_SIZE])


def load_table(model: type[models.Model], input_directory: Path) -> None:
    """Insert the rows that `dump_table` wrote for `model`, if any, and reset the table's ID sequence."""
    path = input_directory / model._meta.label_lower
    if not path.exists():
        return
    frames = _read_frames(path)
    fields_by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields: list[Any] = [fields_by_name[name] for name in next(frames)]
    for row_batch in frames:
        rows = [
            [field.get_db_prep_save(value, connection) for field, value in zip(fields, row, strict=True)]
            for row in row_batch
        ]
        insert_rows(model, [field.column for field in fields], rows)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def _encode_frame(value: object) -> bytes:
    payload = msgspec.msgpack.encode(value)
    return len(payload).to_bytes(8) + payload


def _read_frames(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while length_prefix := file.read(8):
            yield msgspec.msgpack.decode(file.read(int.from_bytes(length_prefix)))
