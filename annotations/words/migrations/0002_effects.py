from django.db import migrations, models

QUEUES = [("unknown", "Unknown"), ("acronyms", "Acronyms"), ("phrases", "Phrases")]


class Migration(migrations.Migration):
    dependencies = [("words", "0001_initial"), ("lexicon", "0003_split_shared_lexicon")]

    operations = [
        migrations.AlterField("word", "queue", models.CharField(choices=QUEUES, max_length=10)),
        migrations.AddField("word", "proposed_action", models.CharField(default="", max_length=10)),
        migrations.AddField("word", "proposed_value", models.CharField(default="", max_length=500)),
        migrations.AddField("word", "effect", models.IntegerField(default=0)),
        migrations.AddField("sighting", "context_ranges", models.JSONField(default=list)),
        migrations.CreateModel(
            "DecisionEffect",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project", models.ForeignKey("corpus.project", models.CASCADE, related_name="+")),
                ("change", models.OneToOneField("lexicon.change", models.CASCADE, related_name="+")),
                ("prediction_count", models.IntegerField()),
            ],
        ),
    ]
