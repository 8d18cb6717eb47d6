"""A write-back does not change the meaning of what it leaves in a file."""

import pytest

from tests.reconcile.sources.support import correct, from_files, holding, overrule, save

LOST = "The host is Fell."
LEFT = {
    f"- Ada rows.\n- {LOST}\n  - Log in first.\n": "- Ada rows.\n-\n  - Log in first.\n",
    f"1. Ada rows.\r\n2. [ ] {LOST}\r\n    - Log in first.\r\n": "1. Ada rows.\r\n2.\r\n    - Log in first.\r\n",
    f"- {LOST}\n  - Log in first.\n- Ada rows.\n": "  - Log in first.\n- Ada rows.\n",
    f"## Ada\n- Rows.\n## {LOST}\n- Log in first.\n": "## Ada\n- Rows.\n##\n- Log in first.\n",
    f"{LOST}\n\n## Never\n- Log in first.\n": "\n## Never\n- Log in first.\n",
}


@pytest.mark.parametrize("before", LEFT)
def test_lines_under_a_removed_one_come_under_no_other(cli, tmp_path, before):
    notes = save(tmp_path / "n.md", before)
    cli("sync", notes)
    context, texts = holding("Log in").context, from_files()
    overrule(LOST)
    change = cli("sync", "--write").data["change_id"]
    assert notes.read_bytes() == LEFT[before].encode()
    assert set(holding("Log in").context) <= set(context)
    assert (len(from_files()), cli("sync", "--diff").out) == (len(texts) - 1, "")
    cli("undo", change)
    assert (notes.read_bytes(), holding("Log in").context) == (before.encode(), context)


def test_a_parent_goes_whole_with_its_children(cli, tmp_path):
    notes = save(tmp_path / "n.md", f"- Ada rows.\n- {LOST}\n  - Log in first.\n")
    cli("sync", notes)
    overrule(LOST), overrule("Log in first.")
    cli("sync", "--write")
    assert notes.read_text() == "- Ada rows.\n"


@pytest.mark.parametrize(
    ("text", "lost", "line"),
    [
        ("- You must never do the following.\n  - Push to main.\n", "You must never do the following.", 1),
        ("- Never do the following. <!-- Bo -->\n  - Push to main.\n", "Never do the following.", 1),
        (f"Never:\n- Push to main.\n\n{LOST}\n\n- Run the tests.\n", LOST, 4),
    ],
)
def test_a_line_that_begins_or_ends_a_prohibition_is_left_and_named(cli, tmp_path, text, lost, line):
    notes = save(tmp_path / "n.md", text)
    cli("sync", notes)
    overrule(lost)
    [skipped] = cli("sync", "--write").data["skipped"]
    assert (notes.read_text(), skipped["line"]) == (text, line)


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_description_of_an_emptied_memory_file_brings_nothing_back(cli, tmp_path, by_hand):
    head = "---\nname: host\ndescription: We host at Fell\ntype: project\n---\n"
    notes = save(tmp_path / "host.md", f"{head}{LOST}\n")
    save(tmp_path / "crew.md", "---\nname: crew\ndescription: Ada rows\ntype: project\n---\n")
    cli("sync", tmp_path)
    answer = overrule(LOST)
    save(notes, head) if by_hand else cli("sync", "--write")
    save(tmp_path / "crew.md", "---\nname: crew\ndescription: Ada rows daily\ntype: project\n---\n")
    cli("sync")
    assert (notes.read_text(), from_files()) == (head, ["Ada rows daily"])
    if not by_hand:
        cli("undo", answer)
        assert (notes.read_text(), from_files()) == (f"{head}{LOST}\n", ["Ada rows daily", LOST])


@pytest.mark.parametrize(("old", "new", "named"), [("9090", "8080", True), ("Ada", "Bo", False)])
def test_summaries_that_still_have_the_old_words_are_named(cli, tmp_path, old, new, named):
    head = "---\nname: port\ndescription: The staging port is 9090\ntype: project\n---\n"
    notes = save(tmp_path / "port.md", f"{head}The staging port is 9090. Ada chose it.\n")
    index = save(tmp_path / "MEMORY.md", "# Index\n\n- [Staging port](port.md) — it is 9090\n")
    cli("sync", tmp_path)
    correct(old, new)
    skipped = [(each["file"], each["line"]) for each in cli("sync", "--write").data["skipped"]]
    assert skipped == ([(str(notes), 3), (str(index), 3)] if named else [])
    assert new in notes.read_text()


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("## Never\n\n- Push to main.\n- Drop logs.\n", None),
        ("Never do the following:\n\n- Push to main.\n", None),
        (
            "Tea is at five.\n\n## Never\n\n```sh\nrm -r build\n```\n",
            "Tea is at six.\n\n## Never\n\n```sh\nrm -r build\n```\n",
        ),
    ],
)
def test_a_new_claim_lifts_no_prohibition_of_a_memory_file(cli, tmp_path, text, after):
    head = "---\nname: rules\ntype: feedback\n---\n"
    notes = save(tmp_path / "rules.md", head + text)
    cli("sync", tmp_path)
    cli("correct", holding("Never").id, "--claim", "Tea is at six.")
    skipped = cli("sync", "--write").data["skipped"]
    assert (notes.read_text(), len(skipped)) == (head + (after or text), 0 if after else 1)
