"""Creates snapshots of the gold layer, for named versions and for reproducible experiments."""

from django.contrib.auth.models import User
from django.db import connection

from annotations.corpus.access import Access
from annotations.corpus.locking import project_transaction
from annotations.corpus.models import GOLD, GoldVersion, Project
from annotations.corpus.training_data import get_gold_revision_name

_COPY_GOLD_STATEMENT = """INSERT INTO corpus_versionednote (version_id, note_id, content)
                          SELECT %s, note_id, content FROM corpus_notelayer WHERE layer_id = %s
                          AND note_id NOT IN (SELECT id FROM corpus_note WHERE batch_id = %s)"""


def create_gold_snapshot(project: Project, name: str, user: User | None = None) -> GoldVersion:
    """Copy the gold of `project` into the version `name`, which is not listed until it is published."""
    with project_transaction(project.pk):
        project.refresh_from_db()
        gold = Access.for_system(project).get_layer(GOLD)
        version = GoldVersion.objects.create(
            project=project,
            name=name,
            user=user,
            published=False,
            revision=gold.revision,
            schema_json=project.schema_json,
            schema_revision=project.schema_revision,
            guidelines=project.guidelines,
        )
        with connection.cursor() as cursor:
            cursor.execute(_COPY_GOLD_STATEMENT, [version.pk, gold.pk, project.importing])
        return version


def ensure_gold_snapshot(project: Project) -> str:
    """Return the name of a snapshot of the current gold of `project`, creating the snapshot if there is none."""
    with project_transaction(project.pk):
        name = get_gold_revision_name(project)
        if not GoldVersion.objects.filter(project=project, name=name).exists():
            create_gold_snapshot(project, name)
        return name
