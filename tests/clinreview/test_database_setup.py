"""Tests that a new database, which is created from the models, equals one that the migrations create."""

import re
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import pytest
from django.core.management import call_command

from tests.support.installation import Installation
from tests.support.programs import find_postgres_directory

OIDC_VARIABLES = {  # these install more apps
    "CLINREVIEW_OIDC_ISSUER": "https://127.0.0.1",
    "CLINREVIEW_OIDC_CLIENT_ID": "id",
    "CLINREVIEW_OIDC_CLIENT_SECRET": "secret",
}
# Django generates these names from the names at the time, and finds such an index or constraint by its columns.
GENERATED_NAME = re.compile(r"\w+_([0-9a-f]{8}(_\w*)?|key|check|pkey|not_null)\b")
# SQLite's counter of an empty table, and the width of the IDs in Django's unused tables of groups and permissions.
IRRELEVANT_STATEMENT = re.compile(r"sqlite_sequence|auth_(group_permissions|user_groups|user_user_permissions) id ")


def dump_sqlite(installation):
    with closing(sqlite3.connect(installation.home / "clinreview.sqlite3")) as database:
        return "\n".join(database.iterdump())


def dump_postgresql(installation):
    command = [find_postgres_directory() / "pg_dump", "--inserts", installation.env["DATABASE_URL"]]
    return re.sub(r"(?m)^(--|\\).*", "", subprocess.check_output(command, text=True))


def normalize_dump(dump):
    """Return the statements of `dump` without column order, generated names, and the values of rows."""
    statements = []
    for statement in dump.split(";\n"):
        statement = GENERATED_NAME.sub("", " ".join(statement.split())).partition(" VALUES")[0]
        if match := re.fullmatch(r"(CREATE TABLE \S+) \((.*?)\)( WITH .*)?", statement):
            statements += [f"{match[1]} {column.strip()} {match[3]}" for column in match[2].split(",")]
        else:
            statements.append(statement)
    return Counter(statement for statement in statements if not IRRELEVANT_STATEMENT.search(statement))


@pytest.mark.parametrize("vendor", ["sqlite", "postgresql"])
def test_a_new_database_has_the_schema_and_rows_that_the_migrations_create(vendor, request, tmp_path):
    def create_installation(name):
        database_url = request.getfixturevalue("postgres").create_database() if vendor == "postgresql" else ""
        return Installation(tmp_path / name, DATABASE_URL=database_url, **OIDC_VARIABLES)

    created, migrated = create_installation("created"), create_installation("migrated")
    migrated.run("migrate", "--skip-checks")
    assert "no project" in created.run("evaluate", "--project", "ward", expect=1)
    dump_database = dump_sqlite if vendor == "sqlite" else dump_postgresql
    statements = normalize_dump(dump_database(created))
    assert any("notes_in_import_order" in statement for statement in statements)
    assert statements == normalize_dump(dump_database(migrated))


@pytest.mark.django_db
def test_the_migrations_describe_the_models():
    call_command("makemigrations", check=True, dry_run=True)
