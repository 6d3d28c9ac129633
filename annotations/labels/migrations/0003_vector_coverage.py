from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("labels", "0002_trigger_merge")]

    operations = [migrations.AddField(model_name="vectorfile", name="coverage", field=models.JSONField(null=True))]
