"""The `llm_entities` pass: a paid model answers entity questions, given memories that use each name."""

from typing import Any

from memories.models import Entity, Memory
from memories.rules.secrets import MASK
from memories.write.families import Families
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Finding, Item
from reconcile.paid.prompts import EntityDecision, entity_prompt
from reconcile.paid.settling import Case, settle
from reconcile.runs.run_context import RunContext

EXAMPLES = 3
EXAMPLE_CHARS = 400
ALIASES_SHOWN = 10


def run(context: RunContext) -> None:
    settle(context, Item.Kind.ENTITY, case_of)


def case_of(item: Item) -> Case | None:
    families = Families([item.entity_id, item.into_id])
    if not {item.entity_id, item.into_id} <= families.entities.keys():
        return None
    absorbed, keeper = families.root(item.entity_id), families.root(item.into_id)
    if absorbed.type and keeper.type and absorbed.type != keeper.type:
        return None
    shown = [absorbed.id, keeper.id]

    def verdict(answer: EntityDecision) -> tuple[Answer, Finding] | None:
        if answer.verdict == "unsure":
            return None
        same = answer.verdict == "same"
        finding = Finding(
            kind=Finding.Kind.FOLD if same else Finding.Kind.QUESTION,
            category=Finding.Category.MODEL_ENTITY,
            subjects=shown,
            reason="They are one thing." if same else "They are different things.",
        )
        return Answer(Action.FOLD if same else Action.KEEP_BOTH, seen=shown), finding

    return Case(item, entity_prompt(_evidence(absorbed, families), _evidence(keeper, families)), verdict)


def _evidence(entity: Entity, families: Families) -> dict[str, Any]:
    aliases = families.aliases[entity.id]
    mentioning = Memory.objects.active().filter(
        mentions__entity__any=[each.id for each in (entity, *aliases)]
    )
    examples = mentioning.order_by("-created_at", "-id").only("body", "context")[:EXAMPLES]
    # A password can pass for a name, and on its own it would not be known for a secret.
    secrets = [each.body[start:end] for each in examples for _, start, end in each.secrets]

    def shown(name: str) -> str:
        return MASK if any(name in value for value in secrets) else name

    evidence = {
        "name": shown(entity.name),
        "type": entity.type,
        "aliases": sorted(shown(alias.name) for alias in aliases)[:ALIASES_SHOWN],
        "memories": [_around(entity.name, body) for body in dict.fromkeys(m.masked_body for m in examples)],
    }
    return {name: value for name, value in evidence.items() if value}


def _around(name: str, body: str) -> str:
    start = max(0, body.find(name) - EXAMPLE_CHARS // 2)
    return body[start : start + EXAMPLE_CHARS]
