"""Defines the `import` command."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from annotations.corpus.access import Access
from annotations.corpus.models import GOLD, Project
from annotations.corpus.projects import create_project
from annotations.corpus.schema_import import import_schema_file, merge_schema_file
from annotations.corpus.schema_store import change_schema
from annotations.transfer.importing import import_path
from clinreview.commands import ClinreviewCommand
from nlp_engine.errors import UserError
from nlp_engine.formats import FORMATS, READABLE, Columns, Options
from nlp_engine.schema_files import SchemaFile
from nlp_engine.schema_templates import TEMPLATES, load_schema_argument

PARTIAL_IMPORT_STATUS = 3


class Command(ClinreviewCommand):
    help = "Import a file, folder or archive. Exits 3 if it kept the good records and reported others."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="a file, folder or archive")
        parser.add_argument("--project", required=True, help="created if new")
        parser.add_argument("--format", help=f"recognised if not given: {', '.join(READABLE)}")
        parser.add_argument("--layer", default=GOLD, help="default: gold")
        parser.add_argument("--schema", help=f"inferred if not given: {', '.join(TEMPLATES)}, or FILE.json")
        parser.add_argument(
            "--extend-schema", action="store_true", help="also add the labels of a model's layer to the schema"
        )
        parser.add_argument("--encoding", default="", help="default: detected for each file (UTF-8, UTF-16 or cp1252)")
        parser.add_argument("--text-column", help="of a table; given this, no column is recognised")
        parser.add_argument("--name-column", help="the column with each note's id")
        parser.add_argument("--label-column", action="append", default=[], help="a document label; may be repeated")
        parser.add_argument("--rename", action="append", default=[], metavar="OLD=NEW", help="OLD= leaves a label out")

    def handle(self, *, path: Path, project: str, schema: str | None, **arguments: Any) -> None:
        options, schema_file = _build_options(arguments), load_schema_argument(schema) if schema else SchemaFile()
        existing_project = Project.objects.filter(name=project).first()
        target = existing_project or create_project(project)
        previous_schema = target.schema
        try:
            if schema:
                change_schema(target, lambda stored: merge_schema_file(stored, schema_file))
            with self.show_progress() as progress:
                record, report = import_path(Access.for_system(target), path, arguments["format"], options, progress)
        except BaseException:
            if not existing_project and not Access.for_system(target).get_notes().exists():
                shutil.rmtree(target.directory, ignore_errors=True)
                target.delete()
            elif schema:
                change_schema(
                    target,
                    lambda stored: (
                        previous_schema if stored == merge_schema_file(previous_schema, schema_file) else stored
                    ),
                )
            raise
        if schema:
            import_schema_file(target, schema_file)  # for its guidelines and triggers
        self.stdout.write(f"Imported into {target} from {FORMATS[record.format].title}: {report}")
        if not existing_project:
            grant_command = f"clinreview user NAME --project {shlex.quote(target.name)} --role manager"
            self.stderr.write(f"To open this new project in the browser: {grant_command}", style_func=str)
        if loss_count := sum(group.count for group in report.losses.values()):
            self.stdout.flush()
            raise CommandError(
                f"Not everything came in: see the {loss_count} reported.", returncode=PARTIAL_IMPORT_STATUS
            )


def _build_options(arguments: dict[str, Any]) -> Options:
    if not all("=" in pair for pair in arguments["rename"]):
        raise UserError("--rename takes OLD=NEW.")
    names = {old.strip(): new.strip() for old, new in (pair.split("=", 1) for pair in arguments["rename"])}
    columns = Columns(arguments["name_column"], arguments["text_column"], tuple(arguments["label_column"]))
    return Options(
        layer=arguments["layer"],
        encoding=arguments["encoding"],
        columns=None if columns == Columns() else columns,
        span_labels=names,
        relation_labels=names,
        document_labels=names,
        extend_schema=arguments["extend_schema"],
    )
