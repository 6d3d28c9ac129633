"""Creates a backup of a running installation, and restores one into an empty installation."""

import gzip
import os
import shutil
import tarfile
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from clinreview.backups.signals import backup_restored
from clinreview.backups.tables import dump_table, list_backup_models, load_table
from clinreview.database import read_snapshot
from clinreview.database_setup import apply_pending_migrations
from nlp_engine.errors import UserError
from nlp_engine.progress import Progress

FORMAT_VERSION = 1
_EXCLUDED_DIRECTORY_PREFIXES = (".", "cache")


class Manifest(msgspec.Struct):
    format: int
    migrations: list[tuple[str, str]]  # the latest migration of each app


def create_backup(path: Path, progress: Progress) -> None:
    """Write a backup to `path` atomically, with all rows from one database snapshot.

    A file is always written before the row that refers to it, so files are archived after the rows.
    """
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"{path} cannot be written: name a file in a directory that exists.")
    temp_path = path.with_name(f".{path.name}.partial")
    try:
        with TemporaryDirectory() as temp_directory:
            table_directory = Path(temp_directory)
            models = list_backup_models(apps)
            manifest = Manifest(FORMAT_VERSION, MigrationExecutor(connection).loader.graph.leaf_nodes())
            (table_directory / "manifest.json").write_bytes(msgspec.json.encode(manifest))
            with read_snapshot():
                for index, model in enumerate(models):
                    progress(0.5 * index / len(models), "Reading the database")
                    dump_table(model, table_directory)
            progress(0.5, "Packing")
            with tarfile.open(temp_path, "w:gz", compresslevel=1) as archive:
                archive.add(table_directory, "tables")
                _add_files(archive)
        with temp_path.open("rb") as file:
            os.fsync(file.fileno())  # before it replaces an earlier backup
        temp_path.replace(path)
    finally:
        temp_path.unlink(missing_ok=True)


def restore_backup(path: Path, progress: Progress) -> None:
    """Restore the backup at `path`. Its rows are loaded into the tables of its release, which are then migrated."""
    if any(model._base_manager.exists() for model in list_backup_models(apps)):
        raise UserError("This installation is not empty. Restore into a new CLINREVIEW_HOME and a new database.")
    with TemporaryDirectory() as temp_directory:
        progress(0, "Unpacking")
        manifest = _extract_archive(path, Path(temp_directory))
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        if manifest.format > FORMAT_VERSION or not all(node in graph.nodes for node in manifest.migrations):
            raise UserError(
                f"{path} was made by a later release of clinreview, or with OIDC sign-in set up. Match that first."
            )
        executor.migrate(list(manifest.migrations))
        models = list_backup_models(executor.loader.project_state(manifest.migrations).apps)
        with transaction.atomic():
            for index, model in enumerate(models):
                progress(0.3 + 0.7 * index / len(models), "Filling the database")
                load_table(model, Path(temp_directory, "tables"))
            for directory in Path(temp_directory).glob("files/*"):
                shutil.rmtree(settings.HOME / directory.name, ignore_errors=True)
                shutil.move(directory, settings.HOME / directory.name)
    apply_pending_migrations()
    backup_restored.send(None)


def _add_files(archive: tarfile.TarFile) -> None:
    for directory in settings.HOME.iterdir():
        if directory.is_dir() and not directory.name.startswith(_EXCLUDED_DIRECTORY_PREFIXES):
            for file in directory.rglob("*"):
                with suppress(FileNotFoundError):  # deleted concurrently by a job's cleanup
                    archive.add(file, f"files/{file.relative_to(settings.HOME)}", recursive=False)


def _extract_archive(path: Path, directory: Path) -> Manifest:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream) as archive:
            archive.extractall(directory, filter="data")
            stream.read()  # gzip verifies the checksum at the end of the stream
        return msgspec.json.decode((directory / "tables" / "manifest.json").read_bytes(), type=Manifest)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, FileNotFoundError, msgspec.DecodeError) as error:
        raise UserError(f"{path} is not a whole clinreview backup. Nothing was restored.") from error
