import json

import pytest

from memories.models import Entity, Memory
from reconcile.models import Side
from tests.fake_openrouter import FakeOpenRouter, clash_with, nothing_to_report
from tests.memweb.mcp.support import in_process
from tests.support import reconcile, write

TOKEN = "ghp_" + "q7Lm2Zx9Rt4Vb8Nc1Kd6Hs3Wf5Yg0Jp7Ua2E"


@pytest.mark.parametrize(
    ("op", "value", "field"),
    [
        ({"body": "Set DB_PASSWORD=plum4river on staging."}, "plum4river", "body"),
        ({"body": f"Use {TOKEN} to deploy."}, TOKEN, "body"),
        ({"body": "The wifi password is Sunflower.", "title": "Wifi: Sunflower"}, "Sunflower", "body"),
        ({"body": "For the deploys.", "title": f"Key {TOKEN}"}, TOKEN, "title"),
        ({"body": f"Use {TOKEN} to deploy.", "path": f"keys/{TOKEN}"}, TOKEN, "body"),
        ({"body": f"At pg://app:plum4river{'7z' * 60}@db/app"}, "plum4river", "body"),
        ({"body": "plum4river", "context": "The production database password:"}, "plum4river", "body"),
        (
            {"body": "plum4river", "context": ["Staging", "Password"], "title": "Staging"},
            "plum4river",
            "body",
        ),
        ({"body": "48151623", "context": "Door PIN"}, "48151623", "body"),
    ],
)
def test_a_secret_is_reported_and_stored_but_enters_no_path(cli, op, value, field):
    done = cli("apply", ops=[op])
    [result] = done.data["results"]
    assert [each["field"] for each in result["secrets"]] == [field]
    assert value[-8:].lower() not in done.out.lower()
    assert Memory.objects.get().body == op["body"]
    assert "looks like a secret" in cli("apply", "--text", ops=[op]).out


def test_a_secret_becomes_no_entity(store):
    write(f"Ask Jenkins with {TOKEN} first. The Grafana password is Tr0ub4dor.")
    write({"body": "Xy7Plum4River", "context": "Password"})
    assert sorted(Entity.objects.values_list("name", flat=True)) == ["Grafana", "Jenkins"]


def test_a_correction_keeps_a_secret_out_of_its_path(cli):
    [first] = write("The staging login is shared.").results
    assert not first.secrets
    corrected = cli("correct", first.path, "--body", "Log in with DB_PASSWORD=plum4river").data
    assert [each["kind"] for each in corrected["secrets"]] == ["password"]
    assert not Memory.objects.filter(path__contains="plum4river")


def test_http_mcp_and_import_report_it_too(cli, api, tmp_path):
    text = f"Use {TOKEN} to deploy."
    listed = [{"kind": "GitHub token", "field": "body", "start": 4, "end": 44}]
    assert api.post("/save", json={"content": text}).json()["secrets"] == listed
    assert in_process()("memory_write", body=text, workspace="agent")["secrets"] == listed
    (tmp_path / "notes.md").write_text(f"# Deploys\n\n- {text}\n")
    assert "looks like a secret" in str(cli("import", tmp_path, "--workspace", "files").data["warnings"])
    assert Memory.objects.count() == 3 and not Memory.objects.filter(path__icontains=TOKEN[4:12])


def test_a_value_that_only_its_label_gives_away_stays_out_of_paths_recall_and_prompts(
    cli, settings, tmp_path
):
    values = ["Plum4river", "Pear5brook"]
    for number, value in enumerate(values):
        text = f"# Staging\n\nThe database password:\n\n- {value} as set by Ana on the host\n"
        (tmp_path / f"{number}.md").write_text(text)
    assert "looks like a secret" in str(cli("import", tmp_path).data["warnings"])
    with FakeOpenRouter(nothing_to_report) as fake:
        for name, value in fake.env.items():
            setattr(settings, name, value)
        reconcile("llm_recheck")
    for shown in (json.dumps([call.body for call in fake.calls]), cli("recall", "database password").out):
        assert "as set by Ana" in shown and not any(value.lower() in shown.lower() for value in values)


def test_no_paid_prompt_holds_a_secret_and_a_masked_quote_still_verifies(store, settings):
    texts = [f"Deploys use {TOKEN} from now on.", "Deploys log in with DB_PASSWORD=plum4river and no token."]
    write(*texts)
    for word in ("Marigold", "Marigolds"):
        write({"body": f"The wifi password is {word}.", "source": TOKEN, "entity": word})
    reconcile("entities")

    def answer(call):
        if call.kind != "clashes" or not call.data["belief"].startswith("Deploys"):
            return nothing_to_report(call)
        others = call.data["others"].items()
        return {"clashes": [clash_with(call, n) for n, text in others if text.startswith("Deploys")]}

    with FakeOpenRouter(answer) as fake:
        for name, value in fake.env.items():
            setattr(settings, name, value)
        reconcile("llm_entities", "llm_conflicts", "llm_recheck")
    assert {call.kind for call in fake.calls} == {"clashes", "conflict_decision", "entity_decision"}
    sent = json.dumps([call.body for call in fake.calls])
    assert "[secret 2]" in sent and not any(value in sent for value in (TOKEN, "plum4river", "Marigold"))
    assert sorted(Side.objects.filter(item__kind="possible").values_list("quote", flat=True)) == sorted(texts)
