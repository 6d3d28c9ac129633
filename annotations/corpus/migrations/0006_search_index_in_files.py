"""Drop the databases' own text indexes, which `search_index` replaces, and tune PostgreSQL's storage of long values."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        "DROP TRIGGER IF EXISTS index_note",
        "DROP TRIGGER IF EXISTS unindex_note",
        "DROP TABLE IF EXISTS corpus_noteindex",
    ],
    "postgresql": [
        "DROP INDEX IF EXISTS corpus_note_trigrams",
        "DROP FUNCTION IF EXISTS corpus_upper(text)",
        # A search reads up to a thousand texts, which is fastest where they are in their rows and uncompressed.
        "ALTER TABLE corpus_note SET (toast_tuple_target = 8160)",
        "ALTER TABLE corpus_note ALTER project_id SET STATISTICS 20",  # an import then samples 6,000 rows, not 30,000
        # LZ4 is about ten times as fast as the default, but a server can be built without it.
        """DO $$ BEGIN
               ALTER TABLE corpus_note ALTER text SET COMPRESSION lz4;
               ALTER TABLE corpus_notelayer ALTER content SET COMPRESSION lz4;
           EXCEPTION WHEN feature_not_supported THEN NULL;
           END $$""",
    ],
}


def execute_statements(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("corpus", "0005_default_assertions")]

    operations = [
        migrations.DeleteModel("NoteIndex"),
        migrations.RunPython(execute_statements, migrations.RunPython.noop),
        migrations.AddIndex("note", models.Index(fields=["project", "id"], name="notes_in_import_order")),
    ]
