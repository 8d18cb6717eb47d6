import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memories.columns
import memories.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("memories", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Item",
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
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("conflict", "Conflict"),
                            ("possible", "Possible"),
                            ("restatement", "Restatement"),
                            ("entity", "Entity"),
                        ]
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[("open", "Open"), ("resolved", "Resolved"), ("withdrawn", "Withdrawn")],
                        default="open",
                    ),
                ),
                (
                    "moot",
                    models.BooleanField(
                        default=False, help_text="Derived: fewer than two of its sides are left."
                    ),
                ),
                (
                    "slot",
                    memories.columns.Digest(
                        blank=True, help_text="Set when the sides are the values of one frame.", null=True
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("confidence", models.FloatField(default=1.0)),
                ("model", models.TextField(blank=True, help_text="The rule or model that raised it.")),
                ("raised_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resolution", models.TextField(blank=True)),
                (
                    "kept",
                    models.UUIDField(
                        blank=True, help_text="The memory or entity that the answer left.", null=True
                    ),
                ),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                (
                    "decided_by",
                    models.TextField(blank=True, help_text="The model that answered; empty for a person."),
                ),
                ("rationale", models.TextField(blank=True)),
                (
                    "entity",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entity",
                    ),
                ),
                (
                    "into",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entity",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="NameBlocks",
            fields=[
                (
                    "entity",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="blocks",
                        serialize=False,
                        to="memories.entity",
                    ),
                ),
                ("own", models.BinaryField()),
                ("parts", models.BinaryField()),
            ],
            options={
                "verbose_name_plural": "name blocks",
            },
        ),
        migrations.CreateModel(
            name="Recheck",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="recheck",
                        serialize=False,
                        to="memories.memory",
                    ),
                ),
                (
                    "tried_at",
                    models.DateTimeField(
                        help_text="Orders the queue, so that a belief that fails blocks no other."
                    ),
                ),
                ("checked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "judged",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(),
                        blank=True,
                        default=list,
                        help_text="A pair is listed under one of its sides.",
                        size=None,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Doubt",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="doubt",
                        serialize=False,
                        to="reconcile.item",
                    ),
                ),
                ("shown", memories.columns.Digest(help_text="Of the model's name and the prompt.")),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="NamePair",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("rank", models.FloatField(help_text="1 if certain.")),
                ("reason", models.TextField()),
                (
                    "entity",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entity",
                    ),
                ),
                (
                    "into",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.entity",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pair",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("cosine", models.FloatField(blank=True, null=True)),
                (
                    "relation",
                    models.TextField(
                        choices=[
                            ("compatible", "compatible"),
                            ("contradiction", "contradiction"),
                            ("likely_restatement", "likely_restatement"),
                            ("restatement", "restatement"),
                        ]
                    ),
                ),
                ("confidence", models.FloatField()),
                ("older_sentence", models.IntegerField()),
                ("newer_sentence", models.IntegerField()),
                (
                    "model",
                    models.TextField(
                        blank=True, help_text="The model that judged it; empty if only the rules have."
                    ),
                ),
                ("waiting", models.BooleanField(help_text="Whether the model has yet to see it.")),
                (
                    "newer",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
                (
                    "older",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Preferences",
            fields=[
                (
                    "id",
                    models.SmallIntegerField(default=1, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "passes",
                    models.JSONField(
                        default=dict, help_text="The passes that were switched from their default."
                    ),
                ),
                ("budget_usd", models.FloatField(blank=True, null=True)),
                ("startup_catch_up", models.BooleanField(default=True)),
                ("last_answer_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name_plural": "preferences",
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="preferences_are_one_row")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("mode", models.TextField(choices=[("dry_run", "Dry Run"), ("apply", "Apply")])),
                (
                    "trigger",
                    models.TextField(
                        choices=[("manual", "Manual"), ("idle", "Idle"), ("startup", "Startup")],
                        default="manual",
                    ),
                ),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("success", "Success"),
                            ("error", "Error"),
                            ("aborted", "Aborted"),
                        ],
                        default="queued",
                    ),
                ),
                (
                    "passes",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None),
                ),
                ("uncapped", models.BooleanField(default=False)),
                ("budget_usd", models.FloatField(blank=True, null=True)),
                ("stop_requested", models.BooleanField(default=False)),
                (
                    "backoff",
                    models.SmallIntegerField(
                        default=0, help_text="How many unanswered runs came just before."
                    ),
                ),
                ("current_pass", models.TextField(blank=True)),
                ("checked", models.IntegerField(default=0, help_text="Progress of the current pass.")),
                ("total", models.IntegerField(default=0)),
                ("scanned", models.IntegerField(default=0)),
                ("retired", models.IntegerField(default=0)),
                ("folded", models.IntegerField(default=0)),
                ("questions", models.IntegerField(default=0)),
                ("conflicts_raised", models.IntegerField(default=0)),
                ("possible", models.IntegerField(default=0)),
                ("alarms", models.IntegerField(default=0)),
                ("decided", models.IntegerField(default=0, help_text="Inbox items that a model settled.")),
                ("llm_calls", models.IntegerField(default=0)),
                ("spent_usd", models.FloatField(default=0)),
                ("spent_input_tokens", models.BigIntegerField(default=0)),
                ("spent_output_tokens", models.BigIntegerField(default=0)),
                ("held_back", models.JSONField(default=dict)),
                ("estimate", models.JSONField(blank=True, null=True)),
                (
                    "notes",
                    models.JSONField(
                        default=dict, help_text="By pass: what was not checked, and why. No memory text."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("reverted_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("trigger", "manual"),
                            models.Q(
                                (
                                    "passes__contained_by",
                                    ["invariants", "entities", "rewordings", "contradictions"],
                                ),
                                ("uncapped", False),
                            ),
                            _connector="OR",
                        ),
                        name="automatic_runs_are_free_and_capped",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=memories.ids.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("workspace", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("retire", "Retire"),
                            ("fold", "Fold"),
                            ("question", "Question"),
                            ("conflict", "Conflict"),
                            ("possible", "Possible"),
                            ("alarm", "Alarm"),
                        ]
                    ),
                ),
                (
                    "category",
                    models.TextField(
                        choices=[
                            ("duplicate", "Duplicate"),
                            ("still_active", "Still Active"),
                            ("restatement", "Restatement"),
                            ("entity", "Entity"),
                            ("two_values", "Two Values"),
                            ("contradiction", "Contradiction"),
                            ("no_cause", "No Cause"),
                            ("broken_entity", "Broken Entity"),
                            ("model_conflict", "Model Conflict"),
                            ("model_entity", "Model Entity"),
                        ]
                    ),
                ),
                (
                    "subjects",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), size=None),
                ),
                (
                    "quotes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("reason", models.TextField()),
                ("confidence", models.FloatField(default=1.0)),
                ("model", models.TextField(blank=True)),
                ("surfaced", models.BooleanField(default=False)),
                ("applied", models.BooleanField(default=False)),
                ("held_because", models.TextField(blank=True)),
                (
                    "item",
                    models.UUIDField(
                        blank=True, help_text="The inbox item that it raised or settled.", null=True
                    ),
                ),
                (
                    "step",
                    models.UUIDField(
                        blank=True, db_index=True, help_text="The journal step that applied it.", null=True
                    ),
                ),
                (
                    "decision",
                    models.TextField(
                        blank=True,
                        choices=[("approved", "Approved"), ("rejected", "Rejected"), ("undone", "Undone")],
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="reconcile.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.SmallIntegerField(default=1, editable=False, primary_key=True, serialize=False),
                ),
                ("first_started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_served_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_tick_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="schedule_is_one_row")
                ],
            },
        ),
        migrations.CreateModel(
            name="Side",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "quote",
                    models.TextField(blank=True, help_text="The sentence at issue; empty means the claim."),
                ),
                (
                    "value",
                    memories.columns.Digest(
                        blank=True, help_text="In a slot, the same for sides that agree.", null=True
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sides",
                        to="reconcile.item",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sides",
                        to="memories.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "stage",
                    models.SmallIntegerField(
                        choices=[
                            (0, "New"),
                            (1, "Nearest Few"),
                            (2, "Without Vector"),
                            (3, "Not English"),
                            (4, "Retired"),
                        ]
                    ),
                ),
                (
                    "memory",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparison",
                        to="memories.memory",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["stage", "id"], name="comparison_by_stage")],
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                models.F("kind"),
                models.OrderBy(models.F("confidence"), descending=True),
                models.F("id"),
                condition=models.Q(("moot", False), ("status", "open")),
                name="item_pending",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("status", "resolved")), fields=["decided_at"], name="item_resolved"
            ),
        ),
        migrations.AddIndex(
            model_name="pair",
            index=models.Index(condition=models.Q(("waiting", True)), fields=["id"], name="pair_waiting"),
        ),
        migrations.AddIndex(
            model_name="pair",
            index=models.Index(
                condition=models.Q(("relation", "compatible"), _negated=True),
                fields=["relation"],
                name="pair_with_finding",
            ),
        ),
        migrations.AddConstraint(
            model_name="pair",
            constraint=models.UniqueConstraint(fields=("older", "newer"), name="pair_is_unique"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("decision", ""), _negated=True), fields=["kind"], name="finding_decided"
            ),
        ),
        migrations.AddConstraint(
            model_name="side",
            constraint=models.UniqueConstraint(fields=("item", "memory"), name="side_is_unique"),
        ),
    ]
