"""Runs, what they found, and the settings that steer them."""

from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.ids import new_id
from reconcile.catalogue import FREE_PASS_NAMES


class Run(models.Model):
    class Mode(models.TextChoices):
        DRY_RUN = "dry_run"
        APPLY = "apply"

    class Trigger(models.TextChoices):
        MANUAL = "manual"
        IDLE = "idle"
        STARTUP = "startup"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUCCESS = "success"
        ERROR = "error"
        ABORTED = "aborted"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    mode = models.TextField(choices=Mode)
    trigger = models.TextField(choices=Trigger, default=Trigger.MANUAL.value)
    status = models.TextField(choices=Status, default=Status.QUEUED.value)
    actor = models.TextField(blank=True, help_text="Who started it. Empty if that was not recorded.")
    passes = ArrayField(models.TextField())
    uncapped = models.BooleanField(default=False)
    budget_usd = models.FloatField(null=True, blank=True)
    stop_requested = models.BooleanField(default=False)
    backoff = models.SmallIntegerField(default=0, help_text="How many unanswered runs came just before.")

    current_pass = models.TextField(blank=True)
    checked = models.IntegerField(default=0, help_text="Progress of the current pass.")
    total = models.IntegerField(default=0)

    scanned = models.IntegerField(default=0)
    retired = models.IntegerField(default=0)
    folded = models.IntegerField(default=0)
    questions = models.IntegerField(default=0)
    conflicts_raised = models.IntegerField(default=0)
    possible = models.IntegerField(default=0)
    alarms = models.IntegerField(default=0)
    decided = models.IntegerField(default=0, help_text="Inbox items that a model settled.")
    llm_calls = models.IntegerField(default=0)
    spent_usd = models.FloatField(default=0)
    unconfirmed_usd = models.FloatField(default=0, help_text="The most that calls without a bill can cost.")
    spent_input_tokens = models.BigIntegerField(default=0)
    spent_output_tokens = models.BigIntegerField(default=0)
    held_back = models.JSONField(default=dict)
    estimate = models.JSONField(null=True, blank=True)
    notes = models.JSONField(
        default=dict, help_text="By pass: what was not checked, and why. No memory text."
    )
    error = models.TextField(blank=True)

    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    reverted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(trigger="manual") | Q(passes__contained_by=list(FREE_PASS_NAMES), uncapped=False),
                name="automatic_runs_are_free_and_capped",
            )
        ]

    def __str__(self) -> str:
        return f"run {self.id}"

    @property
    def is_preview(self) -> bool:
        return self.mode == Run.Mode.DRY_RUN

    @property
    def is_live(self) -> bool:
        return self.status in (Run.Status.QUEUED, Run.Status.RUNNING)


class Finding(models.Model):
    """Something that a pass proposes. A pass builds it unsaved; the run caps, applies and saves it.

    `subjects` are memory ids, or entity ids for the categories in ABOUT_ENTITIES:

    retire    the memory to retire, then the one that stays
    fold      the entity to absorb, then the one that stays
    question  two entities as for a fold, or every memory of a group of likely restatements
    conflict  every side, newest first
    possible  the newer memory, then the older, with `quotes` in the same order
    alarm     the broken record
    """

    class Kind(models.TextChoices):
        RETIRE = "retire"
        FOLD = "fold"
        QUESTION = "question"
        CONFLICT = "conflict"
        POSSIBLE = "possible"
        ALARM = "alarm"

    class Category(models.TextChoices):
        DUPLICATE = "duplicate"
        STILL_ACTIVE = "still_active"
        RESTATEMENT = "restatement"
        ENTITY = "entity"
        TWO_VALUES = "two_values"
        CONTRADICTION = "contradiction"
        NO_CAUSE = "no_cause"
        BROKEN_ENTITY = "broken_entity"
        MODEL_CONFLICT = "model_conflict"
        MODEL_ENTITY = "model_entity"

    class Decision(models.TextChoices):
        APPROVED = "approved"
        REJECTED = "rejected"
        UNDONE = "undone"

    BY_MODEL = (Category.MODEL_CONFLICT, Category.MODEL_ENTITY)
    ABOUT_ENTITIES = (Category.ENTITY, Category.BROKEN_ENTITY, Category.MODEL_ENTITY)

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    run = models.ForeignKey(
        Run, null=True, blank=True, on_delete=models.CASCADE, related_name="findings", db_constraint=False
    )
    workspace = models.TextField()
    kind = models.TextField(choices=Kind)
    category = models.TextField(choices=Category)
    subjects = ArrayField(models.UUIDField())
    quotes = ArrayField(models.TextField(), default=list, blank=True)
    reason = models.TextField()
    confidence = models.FloatField(default=1.0)
    model = models.TextField(blank=True)
    surfaced = models.BooleanField(default=False)
    applied = models.BooleanField(default=False)
    held_because = models.TextField(blank=True)
    item = models.UUIDField(null=True, blank=True, help_text="The inbox item that it raised or settled.")
    step = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The journal step that applied it."
    )
    decision = models.TextField(choices=Decision, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["kind"], condition=~Q(decision=""), name="finding_decided")]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def is_about_entities(self) -> bool:
        return self.category in self.ABOUT_ENTITIES

    @classmethod
    def remember_unfolded(cls, kind: str, category: str, workspace: str, subjects: list[UUID | None]) -> None:
        """Record that a person took a fold back, so that no run makes it again."""
        cls.objects.create(
            kind=kind,
            category=category,
            workspace=workspace,
            subjects=subjects,
            reason="A person took this fold back.",
            decision=cls.Decision.UNDONE,
        )


class Preferences(models.Model):
    """The one row of run settings."""

    id = models.SmallIntegerField(primary_key=True, default=1, editable=False)
    passes = models.JSONField(default=dict, help_text="The passes that were switched from their default.")
    budget_usd = models.FloatField(null=True, blank=True)
    enabled = models.BooleanField(default=True, help_text="The kill switch: off refuses every applying run.")
    startup_catch_up = models.BooleanField(default=True)
    last_answer_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "preferences"
        constraints = [models.CheckConstraint(condition=Q(id=1), name="preferences_are_one_row")]

    @classmethod
    def load(cls) -> "Preferences":
        return cls.objects.first() or cls()

    @classmethod
    def set(cls, **values: object) -> None:
        Preferences.objects.bulk_create(
            [Preferences(**values)], update_conflicts=True, unique_fields=["id"], update_fields=list(values)
        )
