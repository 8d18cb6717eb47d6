import django.utils.timezone
from django.db import migrations, models

import memories.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_hash", models.TextField(editable=False, unique=True)),
                ("base_url", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "digest",
                    models.BinaryField(
                        help_text="The SHA-256 of the token, which is itself never stored.", unique=True
                    ),
                ),
                ("name", models.TextField(blank=True)),
                (
                    "workspace",
                    models.TextField(
                        blank=True, help_text="The one workspace that it reaches; empty for all."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
    ]
