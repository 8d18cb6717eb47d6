"""Which files are read, and in which encodings."""

import json
from pathlib import Path

import pytest

from memories.errors import InvalidInput
from memories.importers.choosing.choice import NoFiles, choose_files
from memories.importers.formats import read_named, read_path
from memories.rules.encodings import decode, encode_like
from tests.support import active_texts, write

AGENT_FILES = """AGENTS.md AGENTS.override.md CLAUDE.local.md GEMINI.md MEMORY.md SOUL.md api/CLAUDE.md .cursorrules
.windsurfrules .clinerules .claude/CLAUDE.md .claude/rules/go/style.md .claude/agent-memory/tester/MEMORY.md
web/.cursor/rules/a.mdc .github/copilot-instructions.md .github/instructions/a.instructions.md .windsurf/rules/a.md
.serena/memories/a.md memory-bank/progress.md memory/2024-03-10.md""".split()  # noqa: SIM905
OTHER_NOTES = ["README.md", "docs/agents.md", "src/memory/design.md"]
TEMPLATE = ".github/pull_request_template.md"
NEVER_READ = """LICENSE.txt requirements.txt venv/AGENTS.md node_modules/a/CLAUDE.md env3/AGENTS.md env3/pyvenv.cfg
.env package.json""".split()  # noqa: SIM905


@pytest.fixture
def make(tmp_path):
    def call(*names, text="- Use tabs.\n"):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return call


def chosen(folder, **options):
    return sorted(str(path.relative_to(folder)) for path in choose_files(folder, **options).files)


def test_a_repository_gives_its_agent_files_even_if_git_ignores_them(make, tmp_path):
    make(*AGENT_FILES, *OTHER_NOTES, *NEVER_READ, TEMPLATE, ".git/HEAD", "secrets.txt", "build/AGENTS.md")
    make(".claude/worktrees/a/.git", ".claude/worktrees/a/AGENTS.md")
    make(".gitignore", text="secrets.txt\nbuild/\n*.local.md\n.serena/\n")
    assert chosen(tmp_path) == sorted(AGENT_FILES)
    assert len(read_path(tmp_path).records) == len(AGENT_FILES)
    assert chosen(tmp_path, format_name="markdown") == sorted([*AGENT_FILES, *OTHER_NOTES, TEMPLATE])


def test_a_plain_folder_gives_all_its_notes_and_the_agent_files_of_a_repository_inside(make, tmp_path):
    make(*AGENT_FILES, *OTHER_NOTES, *NEVER_READ, TEMPLATE, "app/.git/HEAD", "app/AGENTS.md", "app/README.md")
    assert chosen(tmp_path) == sorted([*AGENT_FILES, *OTHER_NOTES, "app/AGENTS.md"])


def test_what_is_named_in_a_repository_is_read(make, tmp_path):
    make(".git/HEAD", "docs/a.md", "docs/secrets.txt", "private/b.md")
    make(".gitignore", text="secrets.txt\nprivate/\n")
    assert (chosen(tmp_path / "docs"), chosen(tmp_path / "private")) == (["a.md"], ["b.md"])
    assert read_path(tmp_path / "docs/secrets.txt").records
    with pytest.raises(NoFiles, match="no agent files"):
        read_path(tmp_path)


@pytest.mark.parametrize("pattern", ["old", "old/", "old/*.md", "b.md", "./notes/old", "**/b.*"])
def test_exclude_takes_patterns_from_the_folder_or_from_here(make, tmp_path, monkeypatch, pattern):
    make("notes/a.md", "notes/old/b.md")
    monkeypatch.chdir(tmp_path)
    assert chosen(Path("notes"), exclude=[pattern]) == ["a.md"]


def test_imports_are_followed_once_and_only_inside_the_folder(make, tmp_path):
    make("outside.md", "repo/.git/HEAD", "repo/AGENTS.md", "repo/.env", "repo/quoted.md")
    make("repo/CLAUDE.md", text="@AGENTS.md\n\n@../outside.md\n\n@.env\n")
    make("repo/api/CLAUDE.md", text="See @style.md, not `@../quoted.md`.\n")
    make("repo/api/style.md", text="@CLAUDE.md\n\nUse spaces.\n")
    reading = read_path(tmp_path / "repo")
    assert chosen(tmp_path / "repo") == ["AGENTS.md", "CLAUDE.md", "api/CLAUDE.md", "api/style.md"]
    assert reading.records[-1].fields == {"body": "Use spaces.", "context": ["Applies to: api/**"]}
    assert "CLAUDE.md:3" in reading.warnings[0] and "CLAUDE.md:1" not in reading.warnings[0]
    assert [each.fields["body"] for each in read_path(tmp_path / "repo/CLAUDE.md").records] == ["Use tabs."]


def test_an_agent_file_that_is_a_link_is_read_once_under_its_real_name(make, tmp_path):
    make(".git/HEAD", "ai/rules.md", "ai/cursor/a.mdc", ".cursor/mcp.json")
    for link, target in {
        "CLAUDE.md": "ai/rules.md",
        "AGENTS.md": "CLAUDE.md",
        ".cursor/rules": "../ai/cursor",
    }.items():
        (tmp_path / link).symlink_to(target)
    (tmp_path / ".cursor/loop").symlink_to(".")
    (tmp_path / "GEMINI.md").symlink_to("GEMINI.md")
    assert chosen(tmp_path) == ["ai/cursor/a.mdc", "ai/rules.md"]


def test_only_the_files_that_are_wanted_are_read(make, tmp_path):
    make("MEMORY.md", text="- [A](a.md)\n- Use tabs.\n")
    make("a.md", text="\0")
    reading = read_path(tmp_path, only=lambda path: path.name == "MEMORY.md")
    assert ([each.fields["body"] for each in reading.records], reading.bad) == (["Use tabs."], [])


def test_uploads_are_read_without_touching_the_disk(make, tmp_path):
    make("AGENTS.md")
    reading = read_named(
        [(f"{tmp_path}/CLAUDE.md", b"@AGENTS.md"), ("..\\t.csv", b"text\nAda rows."), ("a.pdf", b"x")]
    )
    assert [each.place for each in reading.records] == ["t.csv:2"]
    assert [each.place for each in reading.bad] == ["a.pdf"]
    with pytest.raises(InvalidInput, match="two files are named"):
        read_named([("a.md", b"A."), ("a.md", b"B.")])


TEXT = "Zoë’s café costs 5 €."
SAVED = {
    "utf-8": str.encode,
    "with a mark": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_text_is_read_in_each_encoding_and_can_be_written_back_in_it(save):
    data = save(f"text\r\n{TEXT}\r\n")
    assert read_named([("t.csv", data)]).records[0].fields["body"] == TEXT
    assert encode_like(decode(data)[0], data) == data


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_ops_and_exports_are_read_in_each_encoding(cli, tmp_path, encoding):
    (tmp_path / "ops.jsonl").write_text(json.dumps({"body": TEXT}, ensure_ascii=False), encoding)
    applied = cli("apply", tmp_path / "ops.jsonl").data
    assert active_texts() == [TEXT]
    cli("export", "--file", export := tmp_path / "export.jsonl")
    cli("undo", applied["batch_id"])
    export.write_text(export.read_text("utf-8"), encoding)
    imported = cli("import", export).data
    assert active_texts() == [TEXT]
    for said in (applied["notes"], imported["warnings"]):
        assert ("read as Windows-1252" in str(said)) == (encoding == "cp1252")


@pytest.mark.parametrize("wrapping", ["```json\n{lines}\n```", "[{items}]"])
def test_an_export_that_was_wrapped_is_named_as_one(cli, tmp_path, wrapping):
    write(TEXT)
    cli("export", "--file", export := tmp_path / "export.json")
    lines = export.read_text().splitlines()
    export.write_text(wrapping.format(lines="\n".join(lines), items=",".join(lines)))
    with pytest.raises(InvalidInput, match="is a memweb export"):
        read_path(export)


@pytest.mark.parametrize(
    ("name", "text"), [("m.json", '[\n{"memory": "Ada rows."}]'), ("t.csv", "text\nAda rows.")]
)
def test_data_that_a_model_saved_in_a_fence_is_read(name, text):
    [record] = read_named([(name, f"```json\n{text}\n```\n".encode())]).records
    assert (record.place, record.fields["body"]) == (f"{name}:3", "Ada rows.")


def test_a_stray_byte_in_utf8_is_named_and_garbles_nothing(cli, tmp_path):
    ops = '{"body": "Zoë rows to the café."}\n'.encode() + b'{"body": "It\x92s late."}\n'
    for command, name in (("apply", "ops.jsonl"), ("import", "n.md")):
        (tmp_path / name).write_bytes(ops)
        done = cli(command, tmp_path / name)
        assert done.status != 0
        assert "line 2" in done.out or f"{name}:2" in done.out
    assert active_texts() == []


@pytest.mark.parametrize(
    ("name", "form"), [("m.json", '[{"memory": "%s"}]'), ("t.csv", "text\n%s"), ("n.md", "%s")]
)
def test_no_break_spaces_become_plain_ones(name, form):
    [record] = read_named([(name, (form % "Ada\N{NO-BREAK SPACE}rows.").encode())]).records
    assert record.fields["body"] == "Ada rows."
