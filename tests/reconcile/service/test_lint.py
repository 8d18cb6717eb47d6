"""`audit` as a linter."""

import json
from pathlib import Path

import pytest

from memories.importers.formats import read_named
from reconcile.service.auditing import AuditReport, Group, Quote
from reconcile.service.linting import cache
from tests.support import write

MOOR, FELL = "- The capital of Arden is Moor.\n", "- The capital of Arden is Fell.\n"
TOKEN = "ghp_" + "k3Jd9Qw2" * 4


@pytest.fixture
def repository(tmp_path, monkeypatch):
    def put(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    put(".git/HEAD", "ref: refs/heads/main\n")
    put("AGENTS.md", f"## Facts\n{MOOR}")
    put(".cursorrules", f"## Notes\n\n{FELL}")
    put("docs/guide.md", "- The capital of Arden is Wren.\n")
    monkeypatch.chdir(tmp_path)
    return put


def places(groups):
    return [sorted(statement["source"] for statement in group["statements"]) for group in groups]


def test_with_no_path_it_audits_the_agent_files_of_the_repository(cli, repository, monkeypatch):
    monkeypatch.chdir("docs")
    done = cli("audit", "--check")
    assert (done.status, done.data["read"]) == (1, ["../.cursorrules", "../AGENTS.md"])
    assert places(done.data["contradictions"]) == [["../.cursorrules:3", "../AGENTS.md:2"]]
    text = cli("audit", "--text").out
    assert all(part in text for part in ("Facts ›", "Notes ›", "Read:\n  ../.cursorrules\n  ../AGENTS.md"))


def test_several_paths_are_read_once_each_without_what_is_excluded(cli, repository):
    done = cli("audit", ".", "docs", "AGENTS.md", ".cursorrules", "--exclude", ".cursorrules")
    assert done.data["read"] == ["AGENTS.md", "docs/guide.md"]
    assert places(done.data["contradictions"]) == [["AGENTS.md:2", "docs/guide.md:1"]]
    assert cli("audit", "--check", "--exclude", "*").status == 0


@pytest.mark.parametrize(
    ("text", "line", "value"),
    [
        (f"- The deploy token is {TOKEN}.\n- The deploy token is none.\n", 1, TOKEN),
        (f"## Use {TOKEN}\n- Ada rows.\n- Ada rows.\n", 1, TOKEN),
        (f"Ada rows.\n\n<!-- {TOKEN} -->\n", 3, TOKEN),
        (
            "| Host | Password |\n|-|-|\n| gull | Tr0ub4dor |\n\n- Try Tr0ub4dor.\n- Try Tr0ub4dor.\n",
            3,
            "Tr0ub4dor",
        ),
        ("**Password**\n- Tr0ub4dor\n", 2, "Tr0ub4dor"),
        (
            "Ada rows.\n\n-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG\n-----END PRIVATE KEY-----\n",
            3,
            "MIIEv",
        ),
    ],
)
def test_a_secret_is_a_finding_and_is_in_no_output(cli, repository, text, line, value):
    repository("a.md", text)
    done = cli("audit", "a.md", "--check", "--all", "--sarif", "a.sarif")
    assert (done.status, places(done.data["secrets"])) == (1, [[f"a.md:{line}"]])
    shown = cli("audit", "a.md", "--text").out
    assert cli("audit", "a.md", "--baseline", "a.json", "--update-baseline", "--check").status == 0
    outputs = [done.out, shown, Path("a.sarif").read_text(), Path("a.json").read_text()]
    assert "[secret 1]" in shown and not any(value in output for output in outputs)


def test_two_passwords_are_not_taken_for_copies(cli, repository):
    repository("a.md", "- The admin password is Tr0ub4dor.\n- The admin password is Corr3ctHorse.\n")
    report = cli("audit", "a.md").data
    assert [len(report[name]) for name in ("secrets", "contradictions", "restatements")] == [2, 1, 0]
    assert report["contradictions"][0]["reason"] == "They give different secrets."


def test_secrets_are_masked_in_an_export_and_in_an_error(cli, repository):
    write(f"The capital of Arden is {TOKEN}.", "The capital of Arden is Fell.")
    cli("export", "--file", "e.jsonl")
    done = cli("audit", "e.jsonl", "--sarif", "a.sarif")
    assert done.data["secrets"] and done.data["contradictions"] and TOKEN not in done.out
    repository("a.md", f"---\ndate: {TOKEN}\n---\nAda rows.")
    done = cli("audit", "a.md")
    assert done.status == 2 and TOKEN not in done.out


def test_a_baseline_survives_moved_lines_and_lets_new_findings_through(cli, repository):
    def audit(*flags):
        return cli("audit", "--check", "--baseline", "known.json", *flags)

    assert audit().status == 2
    repository("GEMINI.md", f"- Sign in with {TOKEN}\n")
    assert audit("--update-baseline").status == 0
    assert "Arden" not in Path("known.json").read_text()
    repository("AGENTS.md", "- Ada rows.\n")
    repository("CLAUDE.md", f"# Notes\n\nBo sails.\n\n{MOOR}")
    assert (audit().status, audit().data["accepted"]) == (0, 2)
    repository("GEMINI.md", f"- Sign in with {TOKEN}x\n- The capital of Arden is Wren.\n")
    done = audit()
    assert (done.status, len(done.data["secrets"]), len(done.data["contradictions"])) == (1, 1, 1)


def test_updating_a_baseline_twice_or_from_a_part_loses_nothing(cli, repository):
    cli("audit", "--baseline", "known.json", "--update-baseline")
    before = Path("known.json").read_text()
    for paths in ([], ["docs"]):
        cli("audit", *paths, "--baseline", "known.json", "--update-baseline")
        assert Path("known.json").read_text() == before


@pytest.mark.parametrize("flags", [["--sarif"], ["--update-baseline", "--baseline"]])
def test_a_note_is_never_overwritten_by_an_output(cli, repository, flags):
    assert cli("audit", *flags, "AGENTS.md").status == 2
    assert MOOR in Path("AGENTS.md").read_text()


def test_sarif_gives_places_from_the_top_of_the_repository(cli, repository, monkeypatch):
    repository("docs/my notes.md", f"\n{FELL}")
    monkeypatch.chdir("docs")
    cli("audit", "../AGENTS.md", "my notes.md", "--sarif", "a.sarif")
    [run] = json.loads(Path("a.sarif").read_text())["runs"]
    [result] = run["results"]
    spots = [each["physicalLocation"] for each in result["locations"] + result["relatedLocations"]]
    assert [(each["artifactLocation"]["uri"], each["region"]["startLine"]) for each in spots] == [
        ("docs/my%20notes.md", 2),
        ("AGENTS.md", 2),
    ]
    assert (result["ruleId"], result["level"]) == ("contradiction", "error")
    assert "Facts › The capital" in result["message"]["text"]


def test_doubtful_findings_are_listed_on_request_and_fail_nothing(cli, repository, monkeypatch):
    doubt = Group("possible", "default", "Perhaps.", 0.2, [Quote("AGENTS.md:2", "A.", "A.")] * 2)
    monkeypatch.setattr(
        "memweb.management.commands.audit._audit",
        lambda *_: AuditReport("markdown", 2, 2, [], [], ["No models."], [], [], [doubt]),
    )
    assert "--all also lists 1 doubtful finding" in cli("audit", "--text").out
    done = cli("audit", "--all", "--check")
    assert (done.status, len(done.data["doubtful"]), cli("audit").data["doubtful"]) == (0, 1, [])


def test_the_cache_is_unreadable_and_follows_the_text_and_the_models(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    found = Group("conflict", "default", "They differ.", 1.0, [Quote("a.md:1", MOOR, MOOR, ["Facts"])])
    report, computed = AuditReport("markdown", 1, 1, [found], [], [], [], []), []

    def is_computed(text):
        computed.clear()
        reading = read_named([("a.md", text.encode())])
        assert cache.cached(reading, lambda: computed.append(1) or report) == report
        return bool(computed)

    assert [is_computed(text) for text in (MOOR, MOOR, FELL, f"\n{MOOR}")] == [True, False, True, True]
    for entry in tmp_path.iterdir():
        assert b"Arden" not in entry.read_bytes() and entry.stat().st_mode & 0o077 == 0
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [is_computed(MOOR), is_computed(MOOR)] == [True, False]
    settings.MEMWEB_JUDGE_MODEL, settings.MEMWEB_JUDGE = "/no/such/folder", True
    report.unchecked = ["No models."]
    assert [is_computed(MOOR), is_computed(MOOR)] == [True, True]
