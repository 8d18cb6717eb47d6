"""What the store holds: memories, their repeats, entities, and slots that hold several values."""

from collections.abc import Collection
from datetime import datetime
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone
from django.utils.functional import cached_property

from memories.columns import Digest
from memories.models.journal import Journalled, State
from memories.rules.frames import Frame, frame_of
from memories.rules.identity import identity_of
from memories.rules.prose.sentences import claim_of
from memories.rules.secrets import Secret, find_secrets, masked
from memories.rules.text import digest
from memories.rules.titles import title_for
from memories.rules.values import value_key
from memories.rules.vocabulary import DEFAULT_TYPE, EVENT, TASK, Cause, Status

# Facts hold. Events happen and tasks change status, so they neither repeat nor contradict as facts do.
NOT_FACTS = (EVENT, TASK)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def within(self, workspace: str | None) -> Self:
        return self if workspace is None else self.filter(workspace=workspace)

    def active(self) -> Self:
        return self.filter(status=Status.ACTIVE)

    def comparable(self) -> Self:
        """The memories that detection looks at."""
        return self.active().exclude(type__in=NOT_FACTS)

    def kept(self) -> Self:
        """All but those whose writing was undone."""
        return self.exclude(cause=Cause.UNDONE)

    def valid_at(self, moment: datetime) -> Self:
        """What remains of a memory has its whole window, but shows only once that memory has ended."""
        holds = Q(Q(valid_until=None) | Q(valid_until__gt=moment), valid_from__lte=moment)
        whole = Memory.objects.filter(holds, id=OuterRef("continues")).exclude(superseded_by=OuterRef("id"))
        return self.filter(holds, Q(continues=None) | ~Exists(whole))


class Memory(Journalled):
    CHANGEABLE = (
        "status",
        "cause",
        "reason",
        "retired_at",
        "valid_from",
        "valid_until",
        "superseded_by_id",
        "tags",
        "entities",
        "metadata",
    )

    path = models.TextField(db_collation="C")
    title = models.TextField(blank=True)
    claim = models.TextField()
    body = models.TextField()
    context = ArrayField(
        models.TextField(), default=list, blank=True, help_text="What it stands under, outermost first."
    )
    structure = models.JSONField(
        default=dict, blank=True, help_text="Its place in the document that it came from."
    )
    metadata = models.JSONField(default=dict, blank=True, help_text="The writer's own, kept and returned.")
    article_html = models.TextField(blank=True)
    type = models.TextField(default=DEFAULT_TYPE)
    tags = ArrayField(models.TextField(), default=list, blank=True)
    entities = ArrayField(
        models.TextField(), default=list, blank=True, help_text="As its writers named them."
    )
    importance = models.SmallIntegerField(null=True, blank=True)
    confidence = models.FloatField(null=True, blank=True)
    source = models.TextField(blank=True)
    session_id = models.TextField(blank=True)
    prompt_id = models.TextField(blank=True)
    turn_uuid = models.TextField(blank=True)
    task_status = models.TextField(blank=True)
    due = models.DateTimeField(null=True, blank=True)
    origin = models.TextField(blank=True, db_collation="C", help_text="Identifies an imported record.")
    created_at = models.DateTimeField(default=timezone.now)
    asserted_at = models.DateTimeField(default=timezone.now, help_text="When a writer last said it.")
    dated = models.BooleanField(default=False, help_text="Whether the writer stated when it became true.")
    valid_from = models.DateTimeField(default=timezone.now)
    valid_until = models.DateTimeField(null=True, blank=True)
    status = models.TextField(default=Status.ACTIVE.value)
    cause = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    retired_at = models.DateTimeField(null=True, blank=True)
    superseded_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.DO_NOTHING, related_name="superseded", db_index=False
    )
    continues = models.ForeignKey(
        "self",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="continued_by",
        db_index=False,
        help_text="The version whose text it carries on: corrected, edited, or less a sentence.",
    )

    objects = MemoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "memories"
        constraints = [
            # Undoing a write frees its path, so that the same file can be applied again.
            models.UniqueConstraint(
                fields=["path"], condition=~Q(cause="undone"), name="memory_path_is_unique"
            ),
            models.CheckConstraint(condition=Q(valid_until__gte=F("valid_from")), name="window_not_inverted"),
            models.CheckConstraint(
                condition=Q(status__in=[each.value for each in Status]), name="memory_status_is_known"
            ),
            models.CheckConstraint(condition=~Q(superseded_by=F("id")), name="memory_succeeds_another"),
        ]
        indexes = [
            models.Index(fields=["created_at", "id"], name="memory_by_age"),
            models.Index(fields=["workspace", "status"], name="memory_by_workspace"),
            models.Index(
                fields=["superseded_by"], condition=Q(superseded_by__isnull=False), name="memory_by_successor"
            ),
            models.Index(
                fields=["continues"], condition=Q(continues__isnull=False), name="memory_by_forerunner"
            ),
            models.Index(fields=["origin"], condition=~Q(origin=""), name="memory_by_origin"),
            models.Index(fields=["valid_from"], condition=Q(dated=True), name="memory_by_stated_start"),
            models.Index(fields=["type"], condition=~Q(type=DEFAULT_TYPE), name="memory_by_type"),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def is_active(self) -> bool:
        return self.status == Status.ACTIVE

    @property
    def arrival(self) -> tuple[datetime, int]:
        """Sorts memories from the first written to the last."""
        return self.created_at, self.id.int

    @property
    def is_fact(self) -> bool:
        return self.type not in NOT_FACTS

    @property
    def has_own_title(self) -> bool:
        return not self.claim.startswith(self.title) and self.title != title_for(self.context, self.claim)

    @cached_property
    def frame(self) -> Frame | None:
        return frame_of(self.claim) if self.is_fact else None

    @cached_property
    def value(self) -> str:
        """What it gives its slot, the same for every spelling. Empty without a slot."""
        return value_key(self.frame.value, self.frame.key) if self.frame else ""

    @cached_property
    def slot(self) -> bytes | None:
        return digest(f"{self.workspace}\n{self.frame.key}") if self.frame else None

    @cached_property
    def text_key(self) -> bytes:
        return digest("\n".join([self.workspace, *self.context, identity_of(self.body)]))

    @cached_property
    def secrets(self) -> list[Secret]:
        """Those of the body."""
        return find_secrets(self.body, self.context[-1] if self.context else "")

    @property
    def masked_body(self) -> str:
        return masked(self.body, secrets=self.secrets)

    def reword(self, body: str) -> None:
        """For a draft. Nothing that was read from its former text stays."""
        has_own_title = self.has_own_title
        self.body, self.claim = body, claim_of(body)
        if not has_own_title:
            self.title = title_for(self.context, self.claim)
        for reading in ("frame", "value", "slot", "text_key", "secrets"):
            self.__dict__.pop(reading, None)

    @classmethod
    def withdrawn(cls, state: State) -> State:
        return state | {
            "status": Status.ARCHIVED,
            "cause": Cause.UNDONE,
            "reason": "",
            "retired_at": timezone.now(),
            "valid_until": state["valid_from"],
            "superseded_by_id": None,
        }

    @classmethod
    def undo_outcome(cls, state: State, restored: State) -> str | None:
        if restored["cause"] == Cause.UNDONE:
            return "removed"
        return "restored" if restored["status"] != state["status"] else None


class AssertionQuerySet(models.QuerySet["Assertion"]):
    def naming(self, paths: Collection[str]) -> Self:
        """Those that give a memory one of these as a further path. The conditions are those of the index."""
        return self.filter(in_force=True, path__any=paths).exclude(path="") if paths else self.none()


class Assertion(Journalled):
    """A stored text was written again, or a copy was folded into it. The first write needs no such row."""

    CHANGEABLE = ("in_force",)

    memory = models.ForeignKey(
        Memory, on_delete=models.CASCADE, related_name="assertions", db_constraint=False
    )
    copy = models.ForeignKey(
        Memory, null=True, blank=True, on_delete=models.CASCADE, related_name="+", db_constraint=False
    )
    asserted_at = models.DateTimeField()
    source = models.TextField(blank=True)
    path = models.TextField(blank=True, db_collation="C", help_text="A further name for the memory.")
    start = models.DateTimeField(null=True, blank=True, help_text="How far back it carries the window.")
    stated = models.JSONField(default=dict, blank=True, help_text="The other fields that its writer gave.")
    displaced = models.JSONField(default=dict, blank=True, help_text="What it changed on the memory.")
    replaces = models.BooleanField(default=False, help_text="Whether it was written under last-wins.")
    in_force = models.BooleanField(default=True)

    objects = AssertionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["path"], condition=Q(in_force=True) & ~Q(path=""), name="further_path_is_unique"
            )
        ]

    @classmethod
    def withdrawn(cls, state: State) -> State:
        return {"in_force": False}


class Entity(Journalled):
    """A name. A folded entity stays, with its own links, as an alias of the one that it points to."""

    CHANGEABLE = ("merged_into_id",)

    type = models.TextField(blank=True, db_collation="C")
    name = models.TextField(db_collation="C")
    merged_into = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="aliases", db_index=False
    )

    class Meta:
        verbose_name_plural = "entities"
        constraints = [models.UniqueConstraint(fields=["name", "type", "workspace"], name="entity_is_unique")]
        indexes = [
            models.Index(
                fields=["merged_into"], condition=Q(merged_into__isnull=False), name="entity_aliases"
            )
        ]

    def __str__(self) -> str:
        return f"{self.type}:{self.name}" if self.type else self.name

    @classmethod
    def undo_outcome(cls, state: State, restored: State) -> str | None:
        return "unfolded" if restored["merged_into_id"] is None else None


class SlotMark(Journalled):
    """A person's word that a slot holds several values."""

    CHANGEABLE = ("in_force",)

    slot = Digest(db_index=True)
    in_force = models.BooleanField(default=True)

    @classmethod
    def withdrawn(cls, state: State) -> State:
        return {"in_force": False}
