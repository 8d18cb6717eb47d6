"""From a validated op to an unsaved Memory, and the steps that finish it under the writers' lock."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from memories.errors import InvalidInput
from memories.models import Assertion, Memory
from memories.results import FoundSecret
from memories.rules import paths
from memories.rules.prose.sentences import claim_of
from memories.rules.secrets import find_secrets
from memories.rules.times import windows
from memories.rules.titles import title_for
from memories.rules.vocabulary import DEFAULT_TYPE, DEFAULT_WORKSPACE

if TYPE_CHECKING:
    from memories.inputs.ops import Op, OpDefaults


def draft(op: "Op", defaults: "OpDefaults") -> Memory:
    """The memory that `op` asks for. `stamp` and `assign_paths` finish it."""
    start, html, body = op.valid_from, "", op.body or ""
    if op.article_html is None:
        claim = claim_of(body)
    else:
        from memories.inputs.article_html import read_article

        try:
            article = read_article(op.article_html)
        except ValueError as error:
            raise InvalidInput(f"article_html: {error}") from None
        start, html, body, claim = start or article.time, article.html, article.text, article.claim
    if start and op.valid_until and op.valid_until < start:
        raise InvalidInput("valid_until: is before the memory's start")
    return Memory(
        workspace=op.workspace or defaults.workspace or DEFAULT_WORKSPACE,
        path=op.path or "",
        title=op.title or title_for(op.context or [], claim),
        claim=claim,
        body=body,
        context=op.context or [],
        article_html=html,
        type=op.type or DEFAULT_TYPE,
        tags=_merged(op.tag, op.tags),
        entities=_merged(op.entity, op.entities),
        importance=op.importance,
        confidence=op.confidence,
        source=op.source or "",
        session_id=op.session_id or defaults.session_id or "",
        prompt_id=op.prompt_id or defaults.prompt_id or "",
        turn_uuid=op.turn_uuid or defaults.turn_uuid or "",
        task_status=op.status or "",
        due=op.due,
        metadata=op.metadata or {},
        dated=start is not None,
        valid_from=start or windows.FOREVER,
        valid_until=op.valid_until,
        created_at=windows.FOREVER,
        asserted_at=windows.FOREVER,
    )


def _merged(first: list[str] | None, second: list[str] | None) -> list[str]:
    return list(dict.fromkeys([*(first or ()), *(second or ())])) if first or second else []


def secrets_in(memory: Memory) -> list[FoundSecret]:
    texts = {}
    if memory.has_own_title:
        texts["title"] = memory.title
    if memory.context or memory.source or memory.tags or memory.entities or memory.metadata:
        texts |= {"source": memory.source, "metadata": json.dumps(memory.metadata, ensure_ascii=False)}
        texts |= {name: "\n".join(getattr(memory, name)) for name in ("context", "tags", "entities")}
    found = [FoundSecret(kind, "body", start, end) for kind, start, end in memory.secrets]
    for name, text in texts.items():
        found += (FoundSecret(kind, name, start, end) for kind, start, end in find_secrets(text))
    return found


def stamp(memory: Memory, written_at: datetime) -> None:
    """A memory that states no start is valid from its creation; if it ended before that, never."""
    memory.created_at = memory.asserted_at = written_at
    if not memory.dated:
        memory.valid_from = min(written_at, memory.valid_until or written_at)


def assign_paths(memories: Sequence[Memory], reserved: Collection[str] = ()) -> None:
    """Give each a free path: the one that it names, else one made from its title."""
    if not memories:
        return
    named_first = sorted(memories, key=lambda memory: not memory.path)
    wanted = [memory.path or _suggested_path(memory) for memory in named_first]
    taken = set(Memory.objects.kept().filter(path__any=wanted).values_list("path", flat=True))
    taken.update(Assertion.objects.naming(wanted).values_list("path", flat=True))
    taken.update(path for path in wanted if path in reserved)
    for memory, path in zip(named_first, wanted, strict=True):
        memory.path = paths.free_path(path, taken, memory.id)
        taken.add(memory.path)


def _suggested_path(memory: Memory) -> str:
    # A heading is the title of all that stands under it, so only the claim tells them apart.
    is_heading = memory.title in memory.context and memory.title != memory.claim
    title = title_for([memory.title], memory.claim) if is_heading else memory.title
    return paths.suggested_path(memory.workspace, title, memory.body, memory.secrets)
