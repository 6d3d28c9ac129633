"""The `lexicon` command and its subcommands."""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

from django.core.management import CommandError, CommandParser

from annotations.corpus.models import Project
from annotations.corpus.projects import get_project_by_name
from annotations.words.jobs import scan_notes
from annotations.words.queues import build_suggester, compute_coverage
from clinreview.commands import ClinreviewCommand
from lexicon.access import get_project_lexicon, get_readable_terminologies
from lexicon.erasure import erase_names
from lexicon.exporting import export_lexicon, get_licensed_titles
from lexicon.history import revert_change
from lexicon.jobs import import_files
from lexicon.project_lexicons import delete_terminology
from lexicon.snapshots import get_project_snapshot
from nlp_engine.io.report import escape_unprintable
from nlp_engine.lexical.entries import fold_form


class CommandAuthor(NamedTuple):
    project: Project | None
    user: None = None


class Command(ClinreviewCommand):
    help = "Import, export and undo in a lexicon, suggest spellings, or scan a project for unknown words."

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="action", required=True)
        import_parser = subparsers.add_parser(
            "import", help="add entries or a terminology from a file, folder or archive"
        )
        import_parser.add_argument("path", type=Path)
        kinds = ("misspelling", "abbreviation", "word", "gazetteer")
        import_parser.add_argument("--kind", choices=kinds, default="", help="what a list with no header holds")
        import_parser.add_argument("--gazetteer", default="", help="file the list's names in this gazetteer")
        import_parser.add_argument("--encoding", default="", help="by default, each file's encoding is detected")
        export_parser = subparsers.add_parser("export", help="write the lexicon as one table: .csv, .tsv or .xlsx")
        export_parser.add_argument("--out", type=Path, required=True)
        suggest_parser = subparsers.add_parser(
            "suggest", help="read a word a line, and print suggestions as JSON lines"
        )
        history_parser = subparsers.add_parser("history", help="list the changes, each with its number")
        undo_parser = subparsers.add_parser("undo", help="undo a change")
        undo_parser.add_argument("change", type=int)
        remove_parser = subparsers.add_parser("remove", help="delete a terminology and its files")
        remove_parser.add_argument("title")
        erase_parser = subparsers.add_parser("erase", help="erase a person's name from the entries and the history")
        erase_parser.add_argument("name")
        for subparser in (
            import_parser,
            export_parser,
            suggest_parser,
            history_parser,
            undo_parser,
            remove_parser,
            erase_parser,
        ):
            subparser.add_argument("--project", help="use this project's lexicon; by default, the site lexicon")
        subparsers.add_parser("scan", help="fill a project's unknown-word queue").add_argument(
            "--project", required=True
        )

    def handle(self, *, action: str, project: str | None, **options: Any) -> None:
        handlers = {
            "import": self._import_files,
            "export": self._export_lexicon,
            "history": self._print_history,
            "undo": self._undo_change,
            "remove": self._remove_terminology,
            "erase": self._erase_name,
            "suggest": self._print_suggestions,
            "scan": self._scan_project,
        }
        handlers[action](get_project_by_name(project) if project else None, options)

    def _import_files(self, project: Project | None, options: dict[str, Any]) -> None:
        parameters = {name: options[name] for name in ("kind", "gazetteer", "encoding")}
        parameters |= {"path": str(options["path"].absolute())}
        with self.show_progress() as progress:
            result = import_files.run_inline(project, None, progress, **parameters)
        self.stdout.write(f"{result['outcome']}\n{result['details']}".strip())
        if result["losses"]:
            raise CommandError("Some records were not imported.", returncode=3)

    def _export_lexicon(self, project: Project | None, options: dict[str, Any]) -> None:
        export_lexicon(project, options["out"])
        self.stdout.write(f"Wrote {options['out']}.")
        for title in get_licensed_titles(project):
            self.stdout.write(f"{title} is left out, because it is licensed.")

    def _print_history(self, project: Project | None, options: dict[str, Any]) -> None:
        for change in get_project_lexicon(project).changes.order_by("pk"):
            suffix = " (undone)" if change.undone else ""
            self.stdout.write(
                f"{change.pk}\t{change.created:%Y-%m-%d %H:%M}\t{escape_unprintable(change.summary)}{suffix}"
            )

    def _undo_change(self, project: Project | None, options: dict[str, Any]) -> None:
        lexicon = get_project_lexicon(project)
        if not lexicon.changes.filter(pk=options["change"]).exists():
            raise CommandError(f"The lexicon has no change {options['change']}. `lexicon history` lists them.")
        result = revert_change(lexicon, CommandAuthor(project), options["change"])
        self.stdout.write(f"Items undone: {result.undone:,}. Items changed since, and kept: {result.skipped:,}.")

    def _remove_terminology(self, project: Project | None, options: dict[str, Any]) -> None:
        terminologies = get_readable_terminologies(get_project_lexicon(project), project)
        if not (terminology := terminologies.filter(title=options["title"]).first()):
            titles = ", ".join(terminologies.values_list("title", flat=True)) or "none"
            raise CommandError(f"The lexicon has no terminology {options['title']!r}. Its terminologies: {titles}.")
        delete_terminology(terminology, CommandAuthor(project))
        self.stdout.write(f"Removed {terminology.title}.")

    def _erase_name(self, project: Project | None, options: dict[str, Any]) -> None:
        if not (name := fold_form(" ".join(options["name"].split()))):
            raise CommandError("The name is empty.")
        item_count = erase_names(get_project_lexicon(project), CommandAuthor(project), [name])
        self.stdout.write(f"History items erased: {item_count:,}.")

    def _print_suggestions(self, project: Project | None, options: dict[str, Any]) -> None:
        suggester = build_suggester(project, get_project_snapshot(project))
        try:
            for line in sys.stdin:
                word = line.strip().removeprefix("\ufeff")
                self.stdout.write(json.dumps({"word": word, "suggestions": suggester.suggest_corrections(word)}))
                self.stdout.flush()
        except UnicodeDecodeError as error:
            raise CommandError(f"The words are not {error.encoding} text.") from error

    def _scan_project(self, project: Project | None, options: dict[str, Any]) -> None:
        assert project
        with self.show_progress() as progress:
            result = scan_notes.run_inline(project, None, progress)
        statistics = compute_coverage(project)
        known_fraction = statistics.known / statistics.words if statistics.words else 1
        self.stdout.write(
            f"{result['unknown']:,} unknown words in {statistics.notes:,} notes; coverage is {known_fraction:.2%}."
        )
