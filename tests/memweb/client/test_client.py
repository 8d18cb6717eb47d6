import re
import socket
import subprocess
import sys
from datetime import UTC, date, datetime
from typing import get_args

import pytest

from memweb import Client, MemwebError, tokens
from memweb.client import shapes


@pytest.fixture
def closed_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def failure(call, *arguments, **options):
    with pytest.raises(MemwebError) as raised:
        call(*arguments, **options)
    return raised.value


def test_an_application_can_do_a_memorys_whole_life_on_a_real_server(served, monkeypatch, closed_address):
    monkeypatch.setenv("MEMWEB_URL", served().url)
    monkeypatch.setenv("MEMWEB_TOKEN", tokens.create(may_erase=True).token)
    monkeypatch.setenv("http_proxy", closed_address)
    monkeypatch.setenv("no_proxy", "")
    with Client() as memory:
        own = {"workspace": "ana", "metadata": {"ticket_id": 7}, "valid_from": date(2025, 1, 1)}
        old = memory.save("The rent is 900.", path="ana/rent #1 at 100%?", **own)
        (hit,) = memory.search("rent", workspace="ana").memories
        assert (hit.id, hit.metadata) == (old.id, {"ticket_id": 7})
        assert hit.valid_from == datetime(2025, 1, 1, tzinfo=UTC)

        new = memory.save("The rent is 950.", workspace="ana")
        (conflict,) = memory.conflicts()
        assert (new.outcome, conflict.id) == ("conflict", new.conflict_id)
        later = memory.save("The rent is 990.", workspace="ana")
        assert conflict.raised_at >= conflict.incoming.asserted_at and conflict.decided_by is None
        assert (later.conflict.batch_index, later.conflict.same_value) == (None, False)
        assert failure(memory.resolve, conflict, "keep", new.id).code == "ERR_WRONG_STATE"
        assert memory.undo(later.batch_id).removed == 1
        assert memory.resolve(conflict, "keep", new.id).kept == new.id

        fixed = memory.update(new.id, "The rent is 955.", reason="Typo.")
        assert (fixed.superseded_path, fixed.conflict_id, fixed.possible_ids) == (new.path, None, [])
        memory.save("The rent is 955.", workspace="ana", session_id="s", metadata={"myKey": 1, "my_key": 2})
        (repeat,) = memory.read(fixed.id).repeats
        assert repeat.stated == {"session_id": "s", "metadata": {"myKey": 1, "my_key": 2}}
        assert [each.id for each in memory.history(old.path)] == [old.id, new.id, fixed.id]
        assert "955" in memory.recall("What is the rent?", workspace="ana")
        memory.archive(fixed.path, "Moved out.")
        assert memory.read(fixed.id).cause == "archived"
        assert memory.erase(fixed.id).erased == 3
        assert failure(memory.read, old.path).code == "ERR_PATH_NOT_FOUND"

        ops = ({"body": f"Shelf {number} holds jugs.", "tags": ["shelf", "jug"]} for number in range(130))
        assert memory.apply(ops, workspace="ben").summary["written"] == 130
        assert len({each.id for each in memory.memories(workspace="ben", tags=["shelf", "jug"])}) == 130
        assert memory.erase_workspace("ben").erased == 130

        assert "importance" in str(failure(memory.save, "Hi.", importance=99))
        assert failure(memory.save, "Hi \ud800.").code == "ERR_INVALID_INPUT"
    with Client(token="memweb_guess") as stranger:
        assert failure(stranger.search, "rent").code == "ERR_UNAUTHENTICATED"


def test_a_missing_token_or_server_is_named(closed_address):
    assert "memweb token" in failure(Client, closed_address, "").suggestions[0]
    with Client(closed_address, "memweb_token") as memory:
        assert "memweb serve" in failure(memory.search, "rent").suggestions[0]


def test_the_client_loads_no_django_and_the_package_no_httpx():
    script = "import sys, memweb; print(*sys.modules); from memweb import Client; print(*sys.modules)"
    before, after = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert "httpx" not in before.split() and "httpx" in after.split() and "django" not in after.split()


SENT_AS = {
    shapes.Saved: "Saved",
    shapes.BatchReport: "BatchReport",
    shapes.Found: "Found",
    shapes.Memory: "MemoryView",
    shapes.Corrected: "CheckedCorrection",
    shapes.Changed: "Archived",
    shapes.Conflict: "ConflictView",
    shapes.Resolved: "Resolved",
    shapes.Undone: "UndoReport",
    shapes.Erased: "Erased",
}


def shapes_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, shapes.Result):
        return [annotation]
    return [shape for each in get_args(annotation) for shape in shapes_in(each)]


def test_every_field_that_the_server_sends_is_an_attribute(api):
    schemas = api.get("/openapi.json").json()["components"]["schemas"]
    waiting = list(SENT_AS.items())
    for shape, name in waiting:
        sent = schemas[name]["properties"]
        fields = {field.alias: field for field in shape.model_fields.values()}
        assert fields.keys() == sent.keys(), name
        for key, field in fields.items():
            for inner in re.findall(r"#/components/schemas/(\w+)", str(sent[key])):
                # The counts of a summary are single words, and stay a dictionary.
                if key != "summary" and "properties" in schemas[inner]:
                    [inner_shape] = shapes_in(field.annotation)
                    waiting.append((inner_shape, inner))
