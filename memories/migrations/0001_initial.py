import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memories.columns
import memories.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace", models.TextField(default="default")),
                (
                    "last_change",
                    models.UUIDField(
                        blank=True, help_text="The journal step that last changed it.", null=True
                    ),
                ),
                ("path", models.TextField(db_collation="C")),
                ("title", models.TextField(blank=True)),
                ("claim", models.TextField()),
                ("body", models.TextField()),
                ("article_html", models.TextField(blank=True)),
                ("type", models.TextField(default="semantic")),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "entities",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        blank=True,
                        default=list,
                        help_text="As its writers named them.",
                        size=None,
                    ),
                ),
                ("importance", models.SmallIntegerField(blank=True, null=True)),
                ("confidence", models.FloatField(blank=True, null=True)),
                ("source", models.TextField(blank=True)),
                ("session_id", models.TextField(blank=True)),
                ("prompt_id", models.TextField(blank=True)),
                ("turn_uuid", models.TextField(blank=True)),
                ("task_status", models.TextField(blank=True)),
                ("due", models.DateTimeField(blank=True, null=True)),
                (
                    "origin",
                    models.TextField(
                        blank=True, db_collation="C", help_text="Identifies an imported record."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "dated",
                    models.BooleanField(
                        default=False, help_text="Whether the writer stated when it became true."
                    ),
                ),
                ("valid_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("valid_until", models.DateTimeField(blank=True, null=True)),
                ("status", models.TextField(default="active")),
                ("cause", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
                ("retired_at", models.DateTimeField(blank=True, null=True)),
                (
                    "superseded_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="superseded",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("batch", "Batch"),
                            ("correction", "Correction"),
                            ("archive", "Archive"),
                            ("import", "Import"),
                            ("decision", "Decision"),
                            ("run", "Run"),
                        ]
                    ),
                ),
                (
                    "workspaces",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("summary", models.JSONField(default=dict, help_text="Counts only, never memory text.")),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("undone_at", models.DateTimeField(blank=True, null=True)),
                (
                    "skips",
                    models.JSONField(default=list, help_text="What undo left alone: row ids and reasons."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SlotMark",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace", models.TextField(default="default")),
                (
                    "last_change",
                    models.UUIDField(
                        blank=True, help_text="The journal step that last changed it.", null=True
                    ),
                ),
                ("slot", memories.columns.Digest(db_index=True)),
                ("in_force", models.BooleanField(default=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Entity",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace", models.TextField(default="default")),
                (
                    "last_change",
                    models.UUIDField(
                        blank=True, help_text="The journal step that last changed it.", null=True
                    ),
                ),
                ("type", models.TextField(blank=True, db_collation="C")),
                ("name", models.TextField(db_collation="C")),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="aliases",
                        to="memories.entity",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entities",
            },
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "entity",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memories.entity",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UndoEntry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("step", models.UUIDField(db_index=True)),
                ("model", models.TextField()),
                ("row", models.UUIDField()),
                (
                    "before",
                    models.JSONField(blank=True, help_text="Null if the step created the row.", null=True),
                ),
                ("undone", models.BooleanField(default=False)),
                (
                    "change",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="memories.change",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "undo entries",
            },
        ),
        migrations.CreateModel(
            name="Backlog",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="backlog",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("stage", models.SmallIntegerField(choices=[(0, "Rebuild"), (1, "Vector")])),
            ],
            options={
                "verbose_name_plural": "backlog",
                "indexes": [models.Index(fields=["stage", "memory"], name="backlog_by_stage")],
            },
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="embedding",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("workspace", models.TextField()),
                ("model", models.TextField(db_collation="C")),
                (
                    "serial",
                    models.BigIntegerField(
                        help_text="Rises in the order of commit, so a reader can ask what is new."
                    ),
                ),
                ("vector", memories.columns.VectorField()),
            ],
            options={
                "indexes": [models.Index(fields=["model", "serial"], name="embedding_by_serial")],
            },
        ),
        migrations.CreateModel(
            name="Lookup",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="lookup",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                ("workspace", models.TextField()),
                ("text_key", memories.columns.Digest(db_index=True)),
                ("slot", memories.columns.Digest(db_index=True, null=True)),
                ("terms", memories.columns.TermsField()),
            ],
            options={
                "indexes": [
                    django.contrib.postgres.indexes.GinIndex(
                        fields=["terms"], gin_pending_list_limit=256, name="lookup_by_term"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["created_at", "id"], name="memory_by_age"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["workspace", "status"], name="memory_by_workspace"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("superseded_by__isnull", False)),
                fields=["superseded_by"],
                name="memory_by_successor",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("origin", ""), _negated=True), fields=["origin"], name="memory_by_origin"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cause", "undone"), _negated=True),
                fields=("path",),
                name="memory_path_is_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("valid_until__gte", models.F("valid_from"))), name="window_not_inverted"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["active", "archived"])), name="memory_status_is_known"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("superseded_by", models.F("id")), _negated=True),
                name="memory_succeeds_another",
            ),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(
                condition=models.Q(("merged_into__isnull", False)),
                fields=["merged_into"],
                name="entity_aliases",
            ),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(fields=("name", "type", "workspace"), name="entity_is_unique"),
        ),
        migrations.AddConstraint(
            model_name="mention",
            constraint=models.UniqueConstraint(fields=("memory", "entity"), name="mention_is_unique"),
        ),
    ]
