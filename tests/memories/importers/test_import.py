import json
import shutil
from datetime import UTC, datetime

import pytest

from memories.models import Memory
from tests.support import ROOT, active_texts, found, reconcile, write

FIXTURES = ROOT / "tests" / "fixtures" / "imports"
EVERY_FORMAT = sorted(path.name for path in FIXTURES.iterdir())


def at(day):
    return datetime.fromisoformat(day).replace(tzinfo=UTC)


@pytest.fixture
def dump(tmp_path):
    def save(*records):
        path = tmp_path / "mem0.json"
        path.write_text("[\n" + ",\n".join(map(json.dumps, records)) + "\n]")
        return path

    return save


@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_an_import_adds_nothing_the_second_time_and_can_be_undone_and_made_again(cli, name, tmp_path):
    # Outside this repository, where the folder of an AGENTS.md would be part of what it says.
    path = shutil.copytree(FIXTURES, tmp_path / "first") / name
    preview = cli("import", path, "--dry-run").data
    assert not Memory.objects.exists()
    first = cli("import", path).data
    assert first["summary"] == preview["summary"]
    assert first["summary"]["imported"] == Memory.objects.count() > 0
    texts = active_texts()

    moved = shutil.copytree(FIXTURES, tmp_path / "moved") / name
    second = cli("import", moved).data
    assert (second["import_id"], second["summary"]["already_present"]) == (None, first["summary"]["imported"])

    assert cli("undo", first["import_id"]).data["skipped"] == 0
    assert not Memory.objects.kept().exists()
    assert cli("import", path).data["summary"] == first["summary"]
    assert active_texts() == texts
    assert reconcile("invariants").actions == []


def test_a_memhtml_store_keeps_its_chains_windows_paths_and_fields(cli):
    cli("import", FIXTURES / "memhtml")
    versions = cli("history", "projects/ferry/fare.html").data["versions"]
    assert [(v["claim"][-8:], v["valid_from"][:10], (v["valid_until"] or "")[:10]) for v in versions] == [
        ("4 euros.", "2024-01-10", "2025-02-01"),
        ("5 euros.", "2025-02-01", "2025-09-01"),
        ("6 euros.", "2025-09-01", ""),
    ]
    current = versions[-1]
    assert (current["path"], current["workspace"]) == ("projects/ferry/fare.html", "ferry")
    assert (current["tags"], current["entities"], current["importance"]) == (
        ["money", "tickets"],
        ["company:Nordkai"],
        8,
    )
    assert "script" not in current["article_html"]
    assert found("fare", as_of=at("2025-02-01")) == ["The ferry fare is 5 euros."]
    assert (found("pier"), found("pier", as_of=at("2025-03-15"))) == ([], ["The east pier is closed."])


def test_a_memhtml_correction_filed_in_its_inbox_stays_in_the_project(cli, tmp_path):
    store = shutil.copytree(FIXTURES / "memhtml", tmp_path / "store")
    (store / "areas/inbox").mkdir(parents=True)
    (store / "projects/ferry/fare.html").rename(store / "areas/inbox/fare.html")
    cli("import", store)
    assert [v["workspace"] for v in cli("history", "areas/inbox/fare.html").data["versions"]] == ["ferry"] * 3


def test_memloom_versions_become_one_history(cli):
    cli("import", FIXTURES / "memloom.json")
    assert found("harbour", as_of=at("2025-06-14")) == ["The harbour office opens at eight."]
    assert found("harbour", as_of=at("2025-06-15")) == ["The harbour office opens at nine."]


def test_each_mem0_user_keeps_a_workspace_even_under_the_flag(cli):
    report = cli("import", FIXTURES / "mem0.json", "--workspace", "all").data
    assert report["workspaces"] == ["noor", "teo"]
    assert "--workspace" in report["warnings"][0]
    assert found("lives", workspace="noor", as_of=at("2024-06-01")) == ["Lives in Porto"]
    assert (found("ferry"), found("ferry", as_of=at("2024-06-01"))) == ([], ["Has a ferry pass"])
    assert cli("import", FIXTURES / "table.csv", "--workspace", "quay").data["workspaces"] == ["quay"]


def test_notes_have_file_and_line_as_their_source_and_only_new_lines_are_added(cli, tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("- Ada rows.\n")
    cli("import", notes)
    notes.write_text("- Bo sails.\n- Ada rows.\n- Cy swims.\n")
    assert cli("import", notes).data["summary"]["imported"] == 2
    assert Memory.objects.get(body="Cy swims.").source == f"{notes}:3"


def test_a_later_dump_carries_its_edits_and_replacements_over_and_undo_takes_them_back(cli, dump):
    home = {"id": "1", "memory": "Lives in Porto", "created_at": "2024-01-01"}
    job = {"id": "2", "memory": "Works as a pilot", "created_at": "2024-01-01"}
    cli("import", dump(home, job))
    later = dump(
        home | {"memory": "Lives in Riga", "updated_at": "2025-01-01"},
        job | {"replaced_by": "3"},
        {"id": "3", "memory": "Works as a cook", "created_at": "2025-01-01"},
    )
    report = cli("import", later).data
    assert (report["summary"]["retired"], active_texts()) == (2, ["Lives in Riga", "Works as a cook"])
    assert found("lives", as_of=at("2024-06-01")) == ["Lives in Porto"]
    assert cli("import", later).data["import_id"] is None
    cli("undo", report["import_id"])
    assert active_texts() == ["Lives in Porto", "Works as a pilot"]


def test_the_same_id_in_an_unrelated_dump_replaces_nothing(cli, dump):
    cli("import", dump({"id": "1", "memory": "Rows"}))
    cli("import", dump({"id": "1", "memory": "Sails"}))
    assert active_texts() == ["Rows", "Sails"]


def test_duplicates_and_clashes_in_the_source_are_kept_for_review(cli, dump):
    texts = ["Ada rows.", "Ada rows.", "The capital of Arden is Fell.", "The capital of Arden is Moor."]
    cli("import", dump(*({"memory": text} for text in texts)))
    assert active_texts() == texts
    assert len(cli("conflicts").data["conflicts"]) == 1
    assert reconcile("invariants").run.retired == 1


def test_a_broken_chain_is_archived_with_a_warning(cli, dump):
    links = {"a": "b", "b": "a", "c": "gone", "d": "d"}
    report = cli(
        "import", dump(*({"id": k, "memory": f"Fact {k}", "replaced_by": v} for k, v in links.items()))
    ).data
    assert (report["summary"]["archived"], len(report["warnings"])) == (4, 2)
    assert len(cli("history", "default/fact-a").data["versions"]) == 2


def test_a_bad_record_stops_the_import_and_every_one_is_named(cli, dump):
    path = dump({"memory": "Fine."}, {"memory": "A \0."}, {"memory": "\ud800"}, {"memory": "x" * 70_000})
    refused = cli("import", path)
    assert refused.status == 2
    assert refused.document["error"] == f"{path}:3: body: contains a NUL character"
    assert [hint.split(": ")[0] for hint in refused.document["suggestions"][:2]] == [f"{path}:4", f"{path}:5"]
    assert not Memory.objects.exists()
    passed_over = cli("import", path, "--continue-on-error")
    assert (passed_over.status, len(passed_over.data["failures"]), active_texts()) == (1, 3, ["Fine."])


def test_a_type_that_memweb_lacks_is_kept_as_a_tag(cli, tmp_path):
    (tmp_path / "t.csv").write_text("text,type\nAda rows.,Gossip\n")
    assert "kept as a tag" in cli("import", tmp_path / "t.csv").data["warnings"][0]
    assert Memory.objects.get().tags == ["gossip"]


def test_a_path_that_is_taken_stays_with_its_holder(cli):
    write({"body": "Mine.", "path": "projects/ferry/fare.html"})
    cli("import", FIXTURES / "memhtml")
    assert cli("read", "projects/ferry/fare.html").data["content"] == "Mine."
    assert "The ferry fare is 6 euros. Bicycles go free." in active_texts()


def test_ops_written_for_memhtml_apply_unchanged(cli):
    ops = [
        {"type": "semantic", "body": "Ada rows.", "importance": "7", "confidence": "0.5", "tags": ["a", ""]},
        {
            "type": "episodic",
            "body": "",
            "article_html": "<p><mark>It rained.</mark></p>",
            "tag": "",
            "workspace": "",
        },
        {"type": "task", "body": "Buy rope.", "status": "doing", "due": "2027-03-01", "path": None},
        {"type": "arc", "body": "Named.", "path": "/areas/x/named.html", "strict_path": True},
    ]
    data = cli("apply", ops=[{"op": "write", "title": "Same title", **op} for op in ops]).data
    assert data["summary"] == {
        "total": 4,
        "written": 4,
        "deduped": 0,
        "failed": 0,
        "skipped": 0,
        "consolidated": 0,
    }
    theirs = (
        "index ok path deduped existing_path code error skipped conflict near_duplicates consolidated_into"
    )
    assert {*theirs.split(), "superseded_path"} <= data["results"][0].keys()


def test_notes_under_one_heading_get_paths_that_tell_them_apart(cli, tmp_path):
    (tmp_path / "notes.md").write_text("# Kiln\n\n- Fire on Mondays.\n- Keep the lid shut.\n")
    cli("import", tmp_path)
    paths = sorted(Memory.objects.values_list("path", flat=True))
    assert paths == ["default/kiln-fire-on-mondays", "default/kiln-keep-the-lid-shut"]
