import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("corpus", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CountedChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("note_set", models.CharField(max_length=100)),
                ("unassisted", models.BooleanField()),
                ("number", models.BigIntegerField()),
                ("state", models.CharField(max_length=32)),
                ("tally", models.BinaryField()),
                (
                    "layer",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.layer"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("layer", "note_set", "unassisted", "number"), name="one_count_per_chunk"
                    )
                ],
            },
        ),
    ]
