import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_schema_changes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="TaskPreference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task", models.CharField(max_length=20)),
                ("is_active", models.BooleanField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="seeding",
            name="one_seeding",
        ),
        migrations.AddField(
            model_name="notelayer",
            name="done_mask",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="seeding",
            name="batch",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="corpus.batch"
            ),
        ),
        migrations.AddField(
            model_name="seeding",
            name="is_undone",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="seeding",
            name="target",
            field=models.CharField(default="gold", max_length=150),
        ),
        migrations.AddIndex(
            model_name="seeding",
            index=models.Index(fields=["note", "layer"], name="seedings_by_note"),
        ),
        migrations.AddField(
            model_name="taskpreference",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.project"
            ),
        ),
        migrations.AddField(
            model_name="taskpreference",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="taskpreference",
            constraint=models.UniqueConstraint(fields=("project", "user", "task"), name="one_preference_per_task"),
        ),
    ]
