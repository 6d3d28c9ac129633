import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Scan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("notes", models.IntegerField()),
                ("words", models.BigIntegerField()),
                ("unknown_words", models.BigIntegerField()),
                ("vocabulary", models.JSONField(default=dict)),
                ("lexicon", models.CharField(max_length=32)),
                ("finished", models.DateTimeField()),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Word",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("queue", models.CharField(choices=[("unknown", "Unknown"), ("acronyms", "Acronyms")], max_length=10)),
                ("key", models.CharField(max_length=200)),
                ("written", models.CharField(max_length=200)),
                ("head", models.CharField(max_length=200)),
                ("count", models.IntegerField()),
                ("notes", models.IntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("skipped", "Skipped"), ("name", "Name"), ("settled", "Settled")],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("is_known", models.BooleanField(default=False)),
                ("sent_by", models.CharField(default="", max_length=150)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="corpus.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.IntegerField()),
                ("end", models.IntegerField()),
                ("is_long_form", models.BooleanField(default=False)),
                (
                    "note",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.note"),
                ),
                (
                    "word",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="words.word"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="word",
            constraint=models.UniqueConstraint(fields=("project", "queue", "key"), name="one_row_per_word"),
        ),
    ]
