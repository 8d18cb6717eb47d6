"""Asks about the automatic folds in a store that today's rules would not make.

No cap applies: each of them may be hiding a true memory, and each is asked about only once.
"""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db.models import F, Q

from memories.db import bulk
from memories.journal.record import recording
from memories.models import NOT_FACTS, Change, Entity, Memory, UndoEntry
from memories.rules.vocabulary import FOLDS, Cause
from reconcile.entities.same_name import proves_same_name
from reconcile.entities.spelling import spelling_of
from reconcile.inbox.new_sides import NewSide, add_sides
from reconcile.models import Finding, Item, Side
from reconcile.passes.proof import are_proved_same
from reconcile.runs.run_context import RunContext

# The reasons that release 0.1.0 gave for the folds that it made by itself.
FOLDED_TEXT = "An older memory says the same."
FOLDED_COPY = "An older memory has the same text."
FOLDED_NAME = "They differ only in case, spacing, hyphens or decoration."

ASKED = 'An earlier run folded these without proof that they are the same. "Different" brings the folded one back.'


def ask_about_memories(context: RunContext) -> None:
    folded = Memory.objects.filter(superseded_by__isnull=False, cause__in=FOLDS)
    may_differ = (
        Q(type__in=NOT_FACTS) | ~Q(body=F("superseded_by__body")) | ~Q(title=F("superseded_by__title"))
    )
    folded = folded.filter(Q(cause=Cause.RESTATEMENT, reason=FOLDED_TEXT) | Q(may_differ, reason=FOLDED_COPY))
    if copies := list(folded.select_related("superseded_by").order_by("id")):
        _ask(context, list(_memory_questions(copies)))


def _memory_questions(copies: list[Memory]) -> Iterator[Finding]:
    asked = Side.objects.filter(item__in=Item.objects.on_record().filter(model=Item.EARLIER_FOLD))
    items_of: dict[UUID, set[UUID]] = defaultdict(set)
    for memory, item in asked.values_list("memory", "item"):
        items_of[memory].add(item)
    by_a_person = Finding.objects.filter(kind=Finding.Kind.RETIRE, decision=Finding.Decision.APPROVED)
    approved = set(map(tuple, by_a_person.values_list("subjects", flat=True)))
    for copy in copies:
        keeper = copy.superseded_by
        assert keeper
        if items_of[copy.id] & items_of[keeper.id] or (copy.id, keeper.id) in approved:
            continue
        if _headings_differ(copy, keeper):
            reason = f"{ASKED} They stood under “{copy.title}” and “{keeper.title}”."
        elif not (are_proved_same(copy, keeper) or _are_copies(copy, keeper)):
            reason = ASKED
        else:
            continue
        yield _question(Finding.Category.RESTATEMENT, copy, keeper, reason)


def _are_copies(a: Memory, b: Memory) -> bool:
    return a.is_fact and b.is_fact and a.text_key == b.text_key


def _headings_differ(a: Memory, b: Memory) -> bool:
    """Before memories had a context, an import kept a line's heading as its title."""
    headings = {each.title if each.origin and each.has_own_title else "" for each in (a, b)}
    return len(headings - {""}) > 1 and not (a.structure or b.structure)


def ask_about_names(context: RunContext) -> None:
    made = Finding.objects.filter(kind=Finding.Kind.FOLD, reason=FOLDED_NAME, applied=True, decision="")
    pairs = {(alias, keeper) for alias, keeper in made.values_list("subjects", flat=True)}
    # An export does not say who made a fold, but only names with one key were ever folded unasked.
    imports = UndoEntry.objects.filter(change__kind=Change.Kind.IMPORT).values("step")
    imported = Entity.objects.filter(merged_into__isnull=False).filter(
        Q(last_change__in=imports) | Q(last_change=None)
    )
    for alias, keeper, *names in imported.values_list("id", "merged_into", "name", "merged_into__name"):
        if len({spelling_of(name).key for name in names}) == 1:
            pairs.add((alias, keeper))
    if not pairs:
        return
    asked = (
        Item.objects.on_record()
        .filter(entity__isnull=False)
        .filter(Q(model=Item.EARLIER_FOLD) | ~Q(resolution=""))
    )
    settled = set(map(frozenset, asked.values_list("entity", "into")))
    entities = {
        each.id: each for each in Entity.objects.filter(id__any={one for pair in pairs for one in pair})
    }
    questions = []
    for pair in sorted(pairs):
        if frozenset(pair) in settled or not entities.keys() >= set(pair):
            continue
        a, b = (entities[each] for each in pair)
        is_in_force = a.merged_into_id == (b.merged_into_id or b.id)
        if is_in_force and not proves_same_name(a.name, a.type, b.name, b.type):
            questions.append(_question(Finding.Category.ENTITY, a, b, ASKED))
    _ask(context, questions)


def _question(category: str, folded: Memory | Entity, keeper: Memory | Entity, reason: str) -> Finding:
    return Finding(
        kind=Finding.Kind.QUESTION,
        category=category,
        workspace=folded.workspace,
        subjects=[folded.id, keeper.id],
        reason=reason,
        model=Item.EARLIER_FOLD,
        surfaced=True,
    )


def _ask(context: RunContext, questions: list[Finding]) -> None:
    if not questions:
        return
    if context.run.is_preview:
        context.note(f"A run would ask about {len(questions):,} earlier folds that were made without proof.")
        return
    context.check_stop()
    with recording(context.change, {each.workspace for each in questions}) as journal:
        ids = {subject for each in questions for subject in each.subjects}
        # Read again under the lock, since one may have been erased meanwhile.
        memories = {each.id: each for each in Memory.objects.filter(id__any=ids).only("body")}
        stored = memories.keys() | set(Entity.objects.filter(id__any=ids).values_list("id", flat=True))
        questions = [each for each in questions if stored.issuperset(each.subjects)]
        sides = []
        for finding in questions:
            step = journal.step()
            item = step.create(Item(workspace=finding.workspace, reason=finding.reason, model=finding.model))
            if finding.is_about_entities:
                item.kind = Item.Kind.ENTITY.value
                item.entity_id, item.into_id = finding.subjects
            else:
                item.kind = Item.Kind.RESTATEMENT.value
                sides += [NewSide(item.id, each, memories[each].body) for each in finding.subjects]
            finding.run_id, finding.item, finding.step = context.run.id, item.id, step.id
            finding.applied = True
        add_sides(sides)
        bulk.insert(questions)
        context.run.questions += len(questions)
        context.save()
