import json
import stat
from datetime import UTC, datetime

import pytest

from memories.models import Memory
from reconcile.models import Item
from reconcile.transfer import loading
from reconcile.transfer.exporting import write_export
from reconcile.transfer.format import RECORDS
from tests.conftest import empty_store
from tests.support import ROOT, active_texts, command, found, reconcile, write, write_twice

VERSION_1 = ROOT / "tests" / "fixtures" / "export-v1.jsonl"
QUESTIONS = ("capital of Arden", "mayor of Fell", "ferry", "rows", "Postgres", "pier")


def live_a_little(cli):
    """A store with a history, answers of each kind, a fold, an undone repair and an open conflict."""
    for fare, day in (("4", "2024-01-01"), ("5", "2025-01-01")):
        write({"body": f"The ferry fare is {fare} euros.", "valid_from": day}, consolidate="last-wins")
    pier = '<p><mark>The pier flooded.</mark> <time datetime="2024-11-03">In November</time> &amp; again.</p>'
    write(
        {"article_html": pier, "tags": ["weather"], "importance": 3, "confidence": 0.5, "workspace": "quay"}
    )
    for slot, answer in (
        ("The capital of Arden is", ["keep_new"]),
        ("The mayor of Fell is", ["keep_both", "--several-values"]),
        ("The owner of the inn is", ["keep_both"]),
    ):
        write(f"{slot} Wren.", f"{slot} Moor.")
        assert cli("conflicts", "resolve", Item.objects.pending().get().id, *answer).status == 0
    write({"body": "We store it all.", "entities": ["tool:Postgres", "tool:PG"]})
    assert cli("entities", "merge", "tool:PG", "tool:Postgres").status == 0
    write_twice("Ada rows.")
    cli("undo", reconcile("invariants").run.id)
    cli("undo", write("This was a slip.").batch_id)
    write("The colour of the buoy is red.", "The colour of the buoy is green.")


def answers(cli):
    moments = ([], ["--as-of", "2024-06-01"], ["--as-of", "2025-01-01"], ["--entity", "PG"])
    searches = [cli("search", question, *moment).data["hits"] for question in QUESTIONS for moment in moments]
    listings = (["list", "--include-archived", "--limit", "0"], ["conflicts"], ["entities", "--limit", "0"])
    return searches, [cli(*arguments).data for arguments in listings]


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_export_restores_the_same_answers_and_raises_nothing_settled(cli, tmp_path):
    live_a_little(cli)
    (tmp_path / "notes.md").write_text("- Cy swims.\n")
    cli("sync", tmp_path / "notes.md")
    before = answers(cli)
    cli("export", "--file", tmp_path / "a.jsonl")
    assert {record.get("record") for record in records(tmp_path / "a.jsonl")} >= RECORDS.keys()
    empty_store()

    assert cli("import", tmp_path / "a.jsonl", "--dry-run").data["summary"]["imported"] > 0
    assert not Memory.objects.exists()
    assert cli("import", tmp_path / "a.jsonl").status == 0
    assert answers(cli) == before
    assert reconcile("invariants").actions == []
    cli("export", "--file", tmp_path / "b.jsonl")
    assert records(tmp_path / "b.jsonl")[1:] == records(tmp_path / "a.jsonl")[1:]
    assert cli("import", tmp_path / "a.jsonl").data["import_id"] is None
    write("The mayor of Fell is Tarn.")
    assert Item.objects.pending().count() == 1


def test_version_1_still_opens_and_can_be_undone_and_imported_again(cli):
    for _ in range(3):
        import_id = cli("import", VERSION_1).data["import_id"]
        assert cli("import", VERSION_1).data["import_id"] is None
        assert found("ferry") == ["The ferry fare is 5 euros."]
        assert found("ferry", as_of=datetime(2024, 6, 1, tzinfo=UTC)) == ["The ferry fare is 4 euros."]
        assert found("store", entities=["tool:PG"]) == ["We store it all."]
        assert (Item.objects.pending().count(), Item.objects.answered().count()) == (1, 3)
        assert active_texts().count("Ada rows.") == 2
        assert reconcile("invariants").actions == []
        assert cli("undo", import_id).data["skipped"] == 0
        assert (active_texts(), Item.objects.on_record().count()) == ([], 0)


def test_a_newer_export_brings_an_earlier_restore_up_to_date(cli, tmp_path):
    write("The capital of Arden is Wren.", "The capital of Arden is Moor.")
    cli("export", "--file", tmp_path / "monday.jsonl")
    cli("conflicts", "resolve", Item.objects.get().id, "keep_new")
    cli("export", "--file", tmp_path / "friday.jsonl")
    empty_store()
    for day in ("monday", "friday", "monday"):
        cli("import", tmp_path / f"{day}.jsonl")
    assert (active_texts(), Item.objects.get().resolution) == (["The capital of Arden is Moor."], "keep_new")


def test_an_export_is_one_instant_even_while_others_write(cli):
    write("The capital of Arden is Wren.")
    lines = []

    def keep(line):
        lines.append(line)
        if len(lines) == 2:
            assert command("apply", ops=[{"body": "The capital of Arden is Moor."}]).status == 0

    counts = write_export(keep)
    assert (counts["memory"], counts["item"], Memory.objects.count()) == (1, 0, 2)


def test_only_its_owner_can_read_an_export_and_stdout_has_the_same_records(cli, tmp_path):
    write("Ada rows.", {"body": "Bo sails.", "workspace": "other"})
    path = tmp_path / "out.jsonl"
    path.touch(0o644)
    assert cli("export", "--file", path).data["memories"] == 2
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert cli("export").out.splitlines()[1:] == path.read_text().splitlines()[1:]
    assert "Ada" not in cli("export", "--workspace", "other").out
    assert "cannot be written" in cli("export", "--file", tmp_path / "no" / "such").document["error"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace('"version":1', '"version":99'), "from a newer memweb"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "".join(text.splitlines(True)[:-1]), "cut short"),
        (
            lambda text: "".join(text.splitlines(True)[:-2] + text.splitlines(True)[-1:]),
            "its end line counts",
        ),
        (lambda text: text + text, "after its end line"),
        (lambda text: text.replace('"importance":3', '"importance":99'), "importance"),
        (
            lambda text: text.replace('"superseded_by":"0', '"superseded_by":"f', 1),
            "superseded_by: names no memory",
        ),
    ],
)
def test_a_damaged_or_newer_export_is_refused_whole(cli, tmp_path, damage, cause):
    (tmp_path / "x.jsonl").write_text(damage(VERSION_1.read_text()))
    refused = cli("import", tmp_path / "x.jsonl")
    assert (refused.status, Memory.objects.count()) == (2, 0)
    assert cause in refused.document["error"]


def test_markup_in_an_export_is_sanitised_like_any_other(cli, tmp_path):
    (tmp_path / "x.jsonl").write_text(VERSION_1.read_text().replace("<p>", "<p onclick=steal()>"))
    cli("import", tmp_path / "x.jsonl")
    assert Memory.objects.get(workspace="quay").article_html.startswith("<p><mark>")


def test_every_column_of_a_memory_is_exported():
    assert {field.name for field in Memory._meta.concrete_fields} - {"last_change"} == RECORDS[
        "memory"
    ].model_fields.keys() - {"repeats"}


def test_accents_survive_when_the_encoding_sample_ends_inside_the_first_one(cli, tmp_path, monkeypatch):
    write("The pier is kept by Zoë.")
    path = tmp_path / "store.jsonl"
    cli("export", "--file", path)
    monkeypatch.setattr(loading, "ENCODING_SAMPLE", path.read_bytes().index("ë".encode()) + 1)
    empty_store()
    assert cli("import", path).status == 0
    assert active_texts() == ["The pier is kept by Zoë."]
