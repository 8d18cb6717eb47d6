"""What each answer does to an item and to its sides, as one journal step."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from memories.errors import InvalidInput, WrongState
from memories.ids import parse_id
from memories.journal.record import Journal, Step
from memories.models import Memory, SlotMark
from memories.rules.paths import tidy_path
from memories.rules.times.order import oldest_first
from memories.rules.vocabulary import PERSON
from memories.write import drafts
from memories.write.families import Families
from reconcile.inbox import unfolding
from reconcile.inbox.answers import ACTIONS, Action, Answer, closed_message
from reconcile.inbox.new_sides import NewSide, add_sides
from reconcile.inbox.outcomes import Outcome
from reconcile.models import Item, Side


class Decider:
    """Answers items under a journal's lock. One instance of each memory serves all of them."""

    def __init__(self, journal: Journal, item_ids: Collection[UUID]) -> None:
        self.journal = journal
        self.items = {item.id: item for item in Item.objects.filter(id__any=item_ids)}
        self.sides: dict[UUID, list[Side]] = defaultdict(list)
        self.memories: dict[UUID, Memory] = {}
        self.created: list[Memory] = []
        self._continued: set[UUID | None] = set()
        # Given out, but not yet stored.
        self._paths: set[str] = set()
        self._read_sides(item_ids)
        entity_items = [item for item in self.items.values() if item.kind == Item.Kind.ENTITY]
        self.families = Families([each for item in entity_items for each in (item.entity_id, item.into_id)])

    def _read_sides(self, item_ids: Collection[UUID]) -> None:
        for side in Side.objects.filter(item__any=item_ids).select_related("memory").order_by("id"):
            side.memory = self.memories.setdefault(side.memory_id, side.memory)
            self.sides[side.item_id].append(side)

    def _current_sides(self, item: Item) -> list[Side]:
        """The active ones, oldest first."""
        if any(side.memory_id in self._continued for side in self.sides[item.id]):
            # An earlier answer gave one a new version, which joins this item once it is stored.
            self.journal.flush()
            del self.sides[item.id]
            self._read_sides([item.id])
        active = {side.memory: side for side in self.sides[item.id] if side.memory.is_active}
        return [active[memory] for memory in oldest_first(active)]

    def decide(self, item_id: UUID, answer: Answer) -> Step:
        """Raises WrongState or InvalidInput before it changes anything."""
        item = self.items.get(item_id)
        if item is None or item.status != Item.Status.OPEN:
            raise WrongState(closed_message(item))
        if item.kind == Item.Kind.CONFLICT and answer.action in (Action.CONFIRM, Action.DISMISS):
            raise WrongState("It has already been confirmed as a conflict.")
        if answer.action not in ACTIONS[item.kind]:
            raise InvalidInput(f"action: must be one of {', '.join(ACTIONS[item.kind])}")
        if answer.content is not None and answer.action != Action.MERGE:
            raise InvalidInput("content: goes only with merge")
        if answer.several_values and answer.action != Action.KEEP_BOTH:
            raise InvalidInput("several_values: goes only with keep_both")
        if answer.action == Action.KEEP and not answer.candidate:
            raise InvalidInput("candidate: keep needs the id or path of the side to keep")
        if answer.action == Action.MERGE and not (answer.content or "").strip():
            raise InvalidInput("content: merge needs the merged text")
        decide = self._decide_entities if item.kind == Item.Kind.ENTITY else self._decide_memories
        step, kept = decide(item, answer)
        if item.kind == Item.Kind.POSSIBLE and answer.action != Action.DISMISS:
            step.update(item, kind=Item.Kind.CONFLICT.value)
        if answer.action != Action.CONFIRM:
            step.update(item, status=Item.Status.RESOLVED.value, resolution=str(answer.action), kept=kept)
            step.update(
                item, decided_at=self.journal.now, decided_by=self._who(answer), rationale=answer.rationale
            )
        return step

    def _who(self, answer: Answer) -> str:
        """The model, agent or token that answered. Empty for a person."""
        actor = self.journal.change.actor
        return answer.by_model or ("" if actor == PERSON else actor)

    def _decide_entities(self, item: Item, answer: Answer) -> tuple[Step, UUID | None]:
        if item.is_about_a_fold:
            pair = [self.families.entities[each] for each in (item.entity_id, item.into_id)]
            return unfolding.decide_name(self.journal, item, pair, answer)
        absorbed, keeper = self.families.root(item.entity_id), self.families.root(item.into_id)
        if absorbed == keeper:
            raise WrongState(closed_message(item))
        if answer.seen is not None and set(map(parse_id, answer.seen)) != {absorbed.id, keeper.id}:
            raise WrongState("Its entities have changed since it was shown. Look at it again.")
        if answer.candidate and parse_id(answer.candidate) in (absorbed.id, item.entity_id):
            absorbed, keeper = keeper, absorbed
        elif answer.candidate and parse_id(answer.candidate) not in (keeper.id, item.into_id):
            raise InvalidInput("candidate: is neither of the two entities")
        step = self.journal.step()
        if answer.action != Action.FOLD:
            return step, None
        self.families.fold(step, absorbed, keeper)
        return step, keeper.id

    def _decide_memories(self, item: Item, answer: Answer) -> tuple[Step, UUID | None]:
        sides = self._current_sides(item)
        if item.is_about_a_fold and (copy := unfolding.folded_among([s.memory for s in self.sides[item.id]])):
            return unfolding.decide_memory(self.journal, copy, answer)
        if not _disagree(sides):
            raise WrongState(closed_message(item))
        chosen = _chosen(item, answer, sides, self.sides[item.id])
        marked = _shared_slot([side.memory for side in sides]) if answer.several_values else None
        step = self.journal.step()
        outcome = Outcome(step, answer.whole)
        if marked:
            step.create(SlotMark(workspace=item.workspace, slot=marked))
        if answer.action in (Action.KEEP_BOTH, Action.CONFIRM, Action.DISMISS):
            return step, None
        winner = sides[-1] if answer.action == Action.KEEP_NEW else chosen or sides[0]
        kept, undecided = winner.memory, outcome.resumed
        if answer.action == Action.MERGE:
            kept = outcome.merge(str(answer.content).strip(), sides)
        elif item.kind == Item.Kind.RESTATEMENT:
            outcome.fold(winner, sides)
        elif answer.action == Action.KEEP_EXISTING and not chosen and _disagree(sides[:-1]):
            # No existing value was named, so only the new one goes and the others remain to be decided.
            outcome.keep(sides[-2], sides[-2:])
            kept, undecided = sides[-2].memory, [side for side in sides[:-1] if side.memory.is_active]
        else:
            outcome.keep(winner, sides)
        if _disagree(undecided):
            self._ask_again(step, item, undecided)
        drafts.assign_paths(outcome.created, reserved=self._paths)
        self.created += outcome.created
        for memory in outcome.created:
            self.memories[memory.id] = memory
            self._continued.add(memory.continues_id)
            self._paths.add(memory.path)
        return step, kept.id

    def _ask_again(self, step: Step, item: Item, sides: list[Side]) -> None:
        rest = Item(
            kind=item.kind, workspace=item.workspace, slot=item.slot, reason=item.reason, model=item.model
        )
        step.create(rest)
        add_sides(NewSide(rest.id, side.memory_id, side.quote, side.value) for side in sides)


def _disagree(sides: list[Side]) -> bool:
    return len({side.value or side.memory_id for side in sides}) > 1


def _shared_slot(memories: list[Memory]) -> bytes:
    slot, *others = {memory.slot for memory in memories}
    if slot is None or others:
        raise InvalidInput("several_values: these memories do not share a slot")
    return slot


def _chosen(item: Item, answer: Answer, sides: list[Side], listed: list[Side]) -> Side | None:
    """The side that the answer names. Refuses an answer that was given with other sides in mind."""
    by_name = {name: side for side in listed for name in (str(side.memory_id), side.memory.path)}
    # A later version stands for its forerunner in the sentence at issue, but not in the rest of its text.
    successors = {} if answer.whole else {side.memory.continues_id: side for side in listed}

    def named(ref: UUID | str) -> Side | None:
        side = by_name.get(str(parse_id(ref) or tidy_path(str(ref))))
        for _ in listed:
            if side is None or side.memory.is_active or side.memory_id not in successors:
                break
            side = successors[side.memory_id]
        return side

    now_open = [f"{side.memory.path}: {side.quote or side.memory.claim}" for side in sides[::-1][:10]]
    if answer.seen is not None and set(map(named, answer.seen)) != set(sides):
        raise WrongState("Its sides have changed since it was shown. Look at it again.", now_open)
    if answer.candidate:
        if (side := named(answer.candidate)) not in sides:
            raise InvalidInput("candidate: is not an active side of this item", now_open)
        return side
    has_grown = sides[-1].memory.asserted_at > item.raised_at and _disagree(sides[:-1])
    if answer.action == Action.KEEP_EXISTING and answer.seen is None and has_grown:
        raise WrongState(
            "Another value has joined since this was raised, so it is unclear which to drop. "
            "Name the side to keep: use keep with a candidate.",
            now_open,
        )
    return None
