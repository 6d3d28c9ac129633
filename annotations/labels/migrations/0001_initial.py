import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="LabelSetup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("method", models.CharField(default="auto", max_length=20)),
                ("forced", models.BooleanField(default=False)),
                ("words_only", models.BooleanField(default=False)),
                ("all_concepts", models.BooleanField(default=False)),
                ("network_per_label", models.BooleanField(default=False)),
                ("comparison", models.JSONField(null=True)),
                ("repeats", models.JSONField(null=True)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TopicTriggers",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("topic", models.TextField()),
                ("terms", models.JSONField(default=list)),
                ("indirect", models.JSONField(default=list)),
                ("exceptions", models.JSONField(default=list)),
                ("version", models.IntegerField(default=1)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "topic"), name="one_row_per_topic")],
            },
        ),
        migrations.CreateModel(
            name="VectorFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=10)),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("name", models.CharField(max_length=255)),
                ("count", models.IntegerField()),
                ("width", models.IntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "kind"), name="one_file_per_kind")],
            },
        ),
    ]
