from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memories", "0001_initial")]

    operations = [
        migrations.RunSQL("CREATE SEQUENCE memories_vector_serial", "DROP SEQUENCE memories_vector_serial"),
    ]
