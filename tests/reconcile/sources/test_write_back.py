"""`sync --diff`, `sync --write`, and undoing them."""

import subprocess
import textwrap

import pytest

from memories.errors import Forbidden
from memories.models import Change, Memory
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Item
from reconcile.service import answering, undoing
from reconcile.service.access import Access
from reconcile.service.files import writing_back
from tests.reconcile.sources.support import ask, correct, from_files, holding, overrule, save
from tests.support import reconcile, write

LOST = "Use npm."
REMOVALS = {
    "- Ada rows.\n- Use npm.\n- Bo sails.": "- Ada rows.\n- Bo sails.",
    "- Ada rows.\n- Use npm.": "- Ada rows.\n",
    "1. [ ] Buy rope.\n2. Use npm. Ada   rows.  \n": "1. [ ] Buy rope.\n2. Ada   rows.  \n",
    "* Ada **rows**. Use **npm**.\n": "* Ada **rows**.\n",
    "- **Use npm.** Ada rows.\n": "- Ada rows.\n",
    "- **Ada rows. Use npm.** Bo sails.\n": "- **Ada rows.** Bo sails.\n",
    "- Bo sails. **Use npm. Ada rows.**\n": "- Bo sails. **Ada rows.**\n",
    "- Bo sails.\n- Use npm.\nAda rows.\n": "- Bo sails.\nAda rows.\n",
    "- Use npm.\n  Ada rows.\n": "- Ada rows.\n",
    "> Ada rows.  \n> Use npm.\n>   Bo sails.\n": "> Ada rows.  \n>   Bo sails.\n",
    "Ada rows. Use\nnpm. Bo sails.\n": "Ada rows. Bo sails.\n",
    "Ada rows. Use npm.\nBo sails.\n": "Ada rows.\nBo sails.\n",
    "|Tool|Rule|\n|-|-|\n| a | Use npm. Ada rows. |\n": "|Tool|Rule|\n|-|-|\n| a | Ada rows. |\n",
    "<rule>Use npm.</rule>\n\nAda rows.\n": "\nAda rows.\n",
    "| Tool | Rule |\n|---|---|\n| a | Fast. Use npm. |\n": "| Tool | Rule |\n|---|---|\n| a | Fast. |\n",
    "---\nname: t\ntype: user\n---\nAda rows.\n\nUse npm.\n\nBo sails.\n": (
        "---\nname: t\ntype: user\n---\nAda rows.\n\nBo sails.\n"
    ),
    "---\nname: t\ntype: user\n---\n## Never\n- Push to main.\n\n## Tools\n- Use npm.\n- Ada rows.\n": (
        "---\nname: t\ntype: user\n---\n## Never\n- Push to main.\n\n## Tools\n- Ada rows.\n"
    ),
}
CORRECTIONS = [
    ("- Ada rows.\n", "rows", "**never** rows", "- Ada **never** rows.\n"),
    ("- **Port:** the  server uses **8080**.\n", "8080", "9090", "- **Port:** the  server uses **9090**.\n"),
    ("- [ ] Buy rope\n", "rope", "chain", "- [ ] Buy chain\n"),
    ("  - Ada rows.\r\n", "rows.", "rows.\n\nBo sails.", "  - Ada rows.\r\n    Bo sails.\r\n"),
    (
        "|Job|When|\n|-|-|\n|**Backup**|  weekly |\n",
        "weekly",
        "a|b",
        "|Job|When|\n|-|-|\n|**Backup**|  a\\|b |\n",
    ),
    (
        "To test it, you run:\n\n```sh\nnpm test\n```\n",
        "npm",
        "pnpm",
        "To test it, you run:\n\n```sh\npnpm test\n```\n",
    ),
    ("# Hi\n\n    npm test\n    ls\n", "npm", "pnpm", "# Hi\n\n    pnpm test\n    ls\n"),
]


def applied_by_git(cli, folder):
    """What each file holds after `git apply`. They are then restored."""
    patch = cli("sync", "--diff").out.encode()
    subprocess.run(["git", "apply"], input=patch, cwd=folder, check=True, capture_output=True)
    files = {path: path.read_bytes() for path in folder.rglob("*.md")}
    subprocess.run(["git", "apply", "--reverse"], input=patch, cwd=folder, check=True, capture_output=True)
    return files


def written_and_undone(cli, notes, expected):
    before, texts = notes.read_bytes(), from_files()
    assert applied_by_git(cli, notes.parent)[notes] == expected
    change = cli("sync", "--write").data["change_id"]
    assert notes.read_bytes() == expected
    assert (cli("sync").data["sources"][0]["import_id"], cli("sync", "--diff").out) == (None, "")
    assert cli("undo", change).data["files"] == [str(notes)]
    assert (notes.read_bytes(), from_files()) == (before, texts)


@pytest.mark.parametrize("before", REMOVALS)
def test_only_the_sentence_that_lost_is_removed(cli, tmp_path, before):
    notes = save(tmp_path / "n.md", before)
    cli("sync", tmp_path)
    overrule(LOST, holding("npm"))
    written_and_undone(cli, notes, REMOVALS[before].encode())


@pytest.mark.parametrize(("before", "old", "new", "after"), CORRECTIONS)
def test_only_the_corrected_words_are_rewritten(cli, tmp_path, before, old, new, after):
    notes = save(tmp_path / "n.md", before)
    cli("sync", tmp_path)
    correct(old, new)
    written_and_undone(cli, notes, after.encode())


@pytest.mark.parametrize(
    ("encoding", "mark", "end"),
    [("utf-8", "\ufeff", "\r\n"), ("utf-8", "", "\r"), ("utf-16-be", "\ufeff", "\r\n"), ("cp1252", "", "\n")],
)
def test_encoding_line_endings_and_mode_stay(cli, tmp_path, encoding, mark, end):
    notes = save(tmp_path / 'a "b" é.md', f"{mark}- {LOST}{end}- Zoë’s café opens.{end}".encode(encoding))
    cli("sync", tmp_path)
    overrule(LOST)
    written_and_undone(cli, notes, f"{mark}- Zoë’s café opens.{end}".encode(encoding))
    notes.chmod(0o751)
    cli("sync", "--write")
    assert (notes.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o751, [notes])


def test_the_patch_applies_from_the_current_folder_of_a_repository(cli, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    plain = save(tmp_path / "docs/notes/n.md", "- Ada rows.\n- Bo sails.\n")
    wide = save(tmp_path / "docs/notes/w.md", "- Cy swims.\n- Di dives.\n".encode("utf-16"))
    monkeypatch.chdir(tmp_path / "docs")
    cli("sync", "notes")
    overrule("Ada rows."), overrule("Cy swims.")
    by_git = applied_by_git(cli, tmp_path / "docs")
    assert by_git == {plain: b"- Bo sails.\n", wide: "- Di dives.\n".encode("utf-16")}


def test_undoing_an_answer_puts_its_text_back_among_later_edits(cli, tmp_path):
    notes = save(tmp_path / "n.md", "- One goes.\n- Two goes.\n- Three stays. Four goes.\n")
    cli("sync", notes)
    answers = []
    for sentence in ("One goes.", "Two goes.", "Four goes."):
        answers.append(overrule(sentence))
        cli("sync", "--write")
    save(notes, notes.read_text() + "- Five is new.\n")
    for answer in answers:
        assert cli("undo", answer).data["files"] == [str(notes)]
    assert notes.read_text() == "- One goes.\n- Two goes.\n- Three stays. Four goes.\n- Five is new.\n"
    assert (len(from_files()), cli("sync", "--diff").out) == (4, "")


@pytest.mark.parametrize("then", ["- Ada rows.\n", "- The port is 90.\n- Ada rows.\n"])
def test_a_line_that_git_brought_back_has_one_memory_after_the_answer_is_undone(cli, tmp_path, then):
    text = "- The port is 80.\n- Ada rows.\n"
    notes = save(tmp_path / "n.md", text)
    cli("sync", notes)
    write("The port is 90.")
    answer = cli("conflicts", "resolve", Item.objects.pending().get().id, "keep_new").data["decision_id"]
    cli("sync", "--write")
    save(notes, text)
    cli("sync")
    assert "n.md:1 was written again since" in cli("undo", answer).data["notes"][0]
    assert (from_files(), Item.objects.pending().count()) == (["Ada rows.", "The port is 80."], 1)
    save(notes, then)
    assert (cli("sync").data["pending"], cli("sync", "--diff").out) == (0, "")
    assert "The port is 80." not in from_files()


def test_a_visit_to_an_older_branch_does_not_keep_an_undo_from_restoring_a_line(cli, tmp_path):
    old, new = "- Use npm.\n- Ada rows.\n", "- Ada rows.\n"
    cli("sync", notes := save(tmp_path / "n.md", old))
    answer = overrule(LOST)
    cli("sync", "--write")
    for text in (old, new):
        cli("sync", save(notes, text))
    cli("undo", answer)
    assert (notes.read_text(), from_files()) == (old, ["Ada rows.", LOST])


def test_a_correction_in_bold_adds_no_marks_to_a_line_in_bold(cli, tmp_path):
    cli("sync", notes := save(tmp_path / "n.md", "- **Package manager**: pnpm\n"))
    cli("correct", holding("pnpm").id, "--claim", "**Package manager**: bun")
    written_and_undone(cli, notes, b"- **Package manager**: bun\n")


def test_a_line_that_lost_twice_comes_back_once(cli, tmp_path):
    text = "- Use npm.\n- Ada rows.\n"
    notes, answers = save(tmp_path / "n.md", text), []
    for _ in range(2):
        cli("sync", save(notes, text))
        answers.append(overrule(LOST))
        cli("sync", "--write")
    for answer in answers:
        cli("undo", answer)
    assert (notes.read_text(), from_files()) == (text, ["Ada rows.", LOST])


@pytest.mark.parametrize("side", [0, 1])
def test_a_merged_line_that_is_deleted_and_restored_stays_merged(cli, tmp_path, side):
    files = [save(tmp_path / f"{port}.md", f"- The port is {port}.\n- Ada is {port}.\n") for port in (80, 90)]
    cli("sync", tmp_path)
    item = Item.objects.pending().get(sides__memory=holding("port is 80"))
    answering.answer_item(item.id, Answer(Action.MERGE, content="The port is 85."))
    cli("sync", "--write")
    merged = files[side].read_text()
    for text in (merged.partition("\n")[2], merged):
        save(files[side], text)
        assert cli("sync").data["pending"] == 0


def test_no_token_or_agent_writes_a_file_even_by_undo(cli, api, tmp_path):
    notes = save(tmp_path / "n.md", "- Ada rows.\n- Use npm. Bo sails.\n")
    cli("sync", notes)
    answers = [overrule("Ada rows."), overrule(LOST)]
    with pytest.raises(Forbidden):
        writing_back.write_back(access=Access(actor="agent:x"))
    change = cli("sync", "--write").data["change_id"]
    assert api.post(f"/undo/{change}").status_code == 403
    assert api.post(f"/undo/{answers[0]}").status_code == 200
    assert "No file was changed" in undoing.undo(answers[1], Access(actor="agent:x")).notes[0]
    assert (notes.read_text(), cli("sync").data["sources"][0]["pending"]) == ("- Bo sails.\n", 2)
    assert from_files() == ["Ada rows.", "Use npm. Bo sails."]
    written_and_undone(cli, notes, b"- Ada rows.\n- Use npm. Bo sails.\n")
    assert cli("sync").data["sources"][0]["pending"] == 2


def test_a_line_that_was_edited_meanwhile_is_skipped_and_named(cli, tmp_path):
    notes = save(tmp_path / "n.md", "- Use npm.\n- Ada rows.\n")
    cli("sync", notes)
    overrule(LOST), overrule("Ada rows.")
    save(notes, "- New on top.\n- Use npm 11.\n- Ada rows.\n")
    assert f"Skipped {notes}:1: it was edited" in cli("sync", "--write", "--text").out
    assert notes.read_text() == "- New on top.\n- Use npm 11.\n"


def test_undo_names_a_line_that_was_edited_after_the_write(cli, tmp_path):
    notes = save(tmp_path / "n.md", "- Use npm. Ada rows.\n")
    cli("sync", notes)
    overrule(LOST)
    change = cli("sync", "--write").data["change_id"]
    save(notes, "- Ada rows daily.\n")
    report = cli("undo", change).data
    assert (report["state"], report["skips"][0]["path"]) == ("not undone", f"{notes}:1")
    assert notes.read_text() == "- Ada rows daily.\n"


def test_logs_tables_links_and_unregistered_files_are_never_written(cli, tmp_path):
    texts = {
        "in/2026-03-10.md": "- Ada rows.\n",
        "in/diary.md": "## 2026-03-11\n- Bo sails.\n",
        "in/linked.md": "- Cy swims.\n",
        "in/fixed.md": "- Di dives.\n",
        "out/imported.md": "- Ed skis.\n",
        "t.csv": "text\nFi runs.\n",
    }
    files = {save(tmp_path / name, text): text for name, text in texts.items()}
    cli("sync", tmp_path / "in"), cli("import", tmp_path / "out"), cli("sync", tmp_path / "t.csv")
    for sentence in from_files():
        overrule(sentence)
    (tmp_path / "in/fixed.md").chmod(0o444)
    (tmp_path / "in/linked.md").rename(tmp_path / "out/target.md")
    (tmp_path / "in/linked.md").symlink_to(tmp_path / "out/target.md")
    report = cli("sync", "--write").data
    assert (report["change_id"], report["in_logs"], len(report["skipped"])) == (None, 2, 3)
    assert {path: path.read_text() for path in files} == files
    assert not Change.objects.filter(kind="write-back").exists()


def test_a_fold_by_a_run_deletes_nothing_but_both_copies_share_an_answer(cli, tmp_path):
    files = [save(tmp_path / name, "- Use npm. Ada rows.\n") for name in ("a.md", "b.md")]
    cli("sync", tmp_path)
    assert (reconcile("invariants").run.retired, cli("sync", "--diff").out) == (1, "")
    overrule(LOST)
    cli("sync", "--write")
    assert [path.read_text() for path in files] == ["- Ada rows.\n"] * 2
    assert (cli("sync").data["sources"][0]["pending"], from_files()) == (0, ["Ada rows."])


def test_a_merge_is_said_once_in_each_file(cli, tmp_path):
    one = save(tmp_path / "a.md", "- Tea is at four.\n- Ada rows.\n- Tea is at five.\n")
    two = save(tmp_path / "b.md", "- Lunch is at one.\n")
    three = save(tmp_path / "c.md", "- Lunch is at two. Bo sails.\n")
    cli("sync", tmp_path)
    for old, new, text in (("four", "five", "Tea is at six."), ("one", "two", "Lunch is at noon.")):
        item = Item.objects.pending().filter(sides__memory=holding(old)).values_list("id", flat=True).first()
        item = item or ask(holding(old), holding(old).claim, holding(new))
        answering.answer_item(item, Answer(Action.MERGE, content=text))
    cli("sync", "--write")
    assert one.read_text() == "- Ada rows.\n- Tea is at six.\n"
    assert (two.read_text(), three.read_text()) == (
        "- Lunch is at noon.\n",
        "- Lunch is at noon. Bo sails.\n",
    )
    assert (cli("sync", "--diff").out, len(from_files())) == ("", 3)


@pytest.mark.parametrize("names", [("a.md", "b.md"), ("b.md", "a.md")])
def test_a_merged_text_is_not_put_under_a_prohibition(cli, tmp_path, names):
    rules = save(tmp_path / names[0], "## Rules\n\n- Always squash commits.\n")
    never = save(tmp_path / names[1], "## Never\n\n- Squash commits.\n- Commit keys.\n")
    cli("sync", tmp_path)
    older, newer = sorted([holding("Always"), holding("Squash")], key=lambda memory: memory.arrival)
    answering.answer_item(ask(older, older.claim, newer), Answer(Action.MERGE, content="Squash on branches."))
    cli("sync", "--write")
    assert rules.read_text() == "## Rules\n\n- Squash on branches.\n"
    assert never.read_text() == "## Never\n\n- Commit keys.\n"
    assert holding("on branches").context == ["Rules"]


def test_a_merged_text_keeps_the_wider_scope(cli, tmp_path):
    (tmp_path / ".git").mkdir()
    save(tmp_path / ".git" / "HEAD", "ref: refs/heads/main\n")
    save(tmp_path / "AGENTS.md", "- The timeout is 30.\n")
    cli("sync", tmp_path)
    save(tmp_path / "api" / "AGENTS.md", "- The timeout is 60.\n")
    cli("sync")
    wide, narrow = holding("30"), holding("60")
    assert narrow.context == ["Applies to: api/**"]
    item = Item.objects.pending().values_list("id", flat=True).first() or ask(wide, wide.claim, narrow)
    answering.answer_item(item, Answer(Action.MERGE, content="The timeout is 45."))
    assert holding("45").context == []


@pytest.mark.parametrize("names", [("a.md", "b.md"), ("b.md", "a.md")])
@pytest.mark.parametrize(("narrow", "wide"), [("src/**", "src/**, tests/**"), ("**/tests/**", "")])
def test_scopes_are_compared_by_their_paths(cli, tmp_path, names, narrow, wide):
    save(tmp_path / names[0], f'---\npaths: "{narrow}"\n---\nThe timeout is 30.\n')
    save(tmp_path / names[1], f'---\npaths: "{wide}"\n---\nThe timeout is 60.\n')
    cli("sync", tmp_path)
    answering.answer_item(Item.objects.pending().get().id, Answer(Action.MERGE, content="The timeout is 45."))
    assert holding("45").context == ([f"Applies to: {wide}"] if wide else [])


def test_a_file_in_two_sources_counts_once_among_what_waits(cli, tmp_path):
    notes = save(tmp_path / "inner" / "n.md", "- Ada rows.\n")
    cli("sync", notes.parent)
    cli("sync", tmp_path)
    assert "1 statement to" in cli("archive", holding("Ada").id, "--reason", "Wrong", "--text").out
    assert "1 statement to" in cli("sync", "--text").out


def test_a_line_stays_while_it_still_holds_and_goes_when_archived(cli, tmp_path):
    notes = save(tmp_path / "n.md", "- The rent is 900.\n- Ada rows.\n")
    cli("sync", notes)
    cli("correct", holding("rent").id, "--claim", "The rent is 950.", "--valid-from", "2099-01-01")
    cli("archive", Memory.objects.get(body="Ada rows.").id, "--reason", "Wrong")
    cli("sync", "--write")
    assert notes.read_text() == "- The rent is 900.\n"


def test_a_correction_into_the_text_of_another_file_rewrites_the_line(cli, tmp_path):
    notes = save(tmp_path / "a.md", "- Use npm.\n")
    save(tmp_path / "b.md", "- Use yarn.\n")
    cli("sync", tmp_path)
    correct("npm", "yarn")
    written_and_undone(cli, notes, b"- Use yarn.\n")


def test_commands_say_when_they_leave_a_patch_waiting(cli, tmp_path):
    cli("sync", save(tmp_path / "n.md", "- The port is 80.\n- Ada rows.\n- Bo sails.\n"))
    write("The port is 90.", "Cy swims.")
    item = Item.objects.pending().get()
    assert "1 statement to write back" in cli("conflicts", "resolve", item.id, "keep_new", "--text").out
    assert "2 statements to" in cli("correct", holding("Ada").id, "--claim", "Ada skis.", "--text").out
    assert "3 statements to" in cli("archive", holding("Bo").id, "--reason", "Wrong", "--text").out
    assert "write back" not in cli("archive", holding("Cy").id, "--reason", "Wrong", "--text").out


@pytest.mark.parametrize(("marker", "indent"), [("", ""), ("- ", "  ")])
def test_code_outlasts_a_new_claim_and_goes_when_its_lead_in_loses(cli, tmp_path, marker, indent):
    code = textwrap.indent("```sh\nnvm install 18\nnpm ci\n```\n", indent)
    notes = save(tmp_path / "n.md", f"{marker}Node 18 is required:\n\n{code}")
    cli("sync", notes)
    cli("correct", holding("Node").id, "--claim", "Node 20 is required:")
    cli("sync", "--write")
    assert notes.read_text() == f"{marker}Node 20 is required:\n\n{code}"
    overrule("Node 20 is required:")
    written_and_undone(cli, notes, b"")


def test_a_line_of_code_goes_without_its_fences_and_no_correction_leaves_one_open(cli, tmp_path):
    notes = save(tmp_path / "n.md", "```sh\nnpm test\nMake all\n```\n")
    cli("sync", notes)
    overrule("npm test")
    cli("sync", "--write")
    correct("all\n```", "all")
    assert "fence open" in cli("sync", "--write").data["skipped"][0]["reason"]
    assert notes.read_text() == "```sh\nMake all\n```\n"


def test_the_patch_of_one_source_does_not_touch_anothers_file_of_that_name(cli, tmp_path, monkeypatch):
    for name in ("shop", "blog"):
        cli("sync", save(tmp_path / name / "n.md", "- Ada rows.\n- Use npm.\n").parent, "--workspace", name)
    overrule(LOST, holding("npm", workspace="blog")), overrule("Ada rows.", holding("Ada", workspace="shop"))
    monkeypatch.chdir(shop := tmp_path / "shop")
    assert applied_by_git(cli, shop) == {shop / "n.md": b"- Use npm.\n"}
    assert cli("sync", "--diff", "--json").data["elsewhere"] == [str(tmp_path / "blog")]
