from django.db import migrations, models


def build_project_key() -> models.ForeignKey:
    return models.ForeignKey("corpus.project", models.SET_NULL, null=True, related_name="+")


class Migration(migrations.Migration):
    dependencies = [("lexicon", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("lexicon", "one_default"),
        migrations.RenameField("lexicon", "is_default", "is_site"),
        migrations.AddConstraint(
            "lexicon",
            models.UniqueConstraint(fields=["is_site"], condition=models.Q(is_site=True), name="one_site_lexicon"),
        ),
        migrations.AddField("lexicon", "owner", build_project_key()),
        migrations.AddField("lexicon", "base_cues", models.JSONField(null=True)),
        migrations.AddField("lexicon", "site_cutoff", models.BigIntegerField(default=0)),
        migrations.AddField("change", "project", build_project_key()),
        migrations.AddField("entry", "contexts", models.JSONField(default=list)),
        migrations.RemoveConstraint("terminology", "one_terminology_per_title"),
        migrations.AddField("terminology", "project", build_project_key()),
        migrations.AddField(
            "terminology",
            "undone_by",
            models.ForeignKey("lexicon.change", models.CASCADE, null=True, related_name="undone_terminologies"),
        ),
    ]
