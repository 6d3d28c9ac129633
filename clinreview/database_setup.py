"""Creates the tables of a new database, and migrates an existing one."""

import pkgutil
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils.module_loading import import_string
from filelock import FileLock


def apply_pending_migrations() -> None:
    """Create or migrate the tables if needed, under a lock that excludes other processes."""
    with FileLock(settings.HOME / "setup.lock"):
        migration_keys = _list_migration_keys()
        applied_keys = MigrationRecorder(connection).applied_migrations().keys()
        if migration_keys <= applied_keys:
            return
        if not applied_keys:
            _create_tables(migration_keys)
        call_command("migrate", verbosity=0, skip_checks=True)  # sends `post_migrate` even if nothing is pending


def _list_migration_keys() -> set[tuple[str, str]]:
    """Return the app label and name of each installed migration, without importing it."""
    return {
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in pkgutil.iter_modules([str(Path(app.path, "migrations"))])
        if not module.ispkg and not module.name.startswith(("_", "~"))
    }


def _create_tables(migration_keys: set[tuple[str, str]]) -> None:
    """Create the models' tables and record `migration_keys` as applied, in one transaction.

    Running the migrations gives the same schema, but takes several seconds to render their intermediate models.
    """
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as schema_editor:
        for model in apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                schema_editor.create_model(model)
        for function_path in settings.RAW_SCHEMA_FUNCTIONS:
            import_string(function_path)(apps, schema_editor)
        for app_label, name in sorted(migration_keys):
            recorder.record_applied(app_label, name)
