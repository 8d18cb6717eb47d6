"""HTML comments reach no memory, and write-back leaves them in the file."""

import pytest

from memories.importers.formats import read_named
from memories.rules.context import in_context
from tests.reconcile.sources.support import correct, holding, overrule, save
from tests.reconcile.sources.test_write_back import written_and_undone

WHOLE = "---\nname: t\ntype: user\n---\n"
TABLE = "|Tool|Rule|\n|-|-|\n"


def shown(text):
    records = read_named([("n.md", text.encode())]).records
    return [in_context(each.fields.get("context", []), each.fields["body"]) for each in records]


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("- **Database**: Postgres 15 <!-- private -->", ["Database: Postgres 15"]),
        ("Use <!-- a --> npm<!-- b --> now. <!-- c --> <!-- d -->", ["Use npm now."]),
        (
            "## Tools <!-- a -->\nUse npm. <!-- b\nc\n--> Ada rows.",
            ["Tools › Use npm.", "Tools › Ada rows."],
        ),
        ("Never: <!-- a -->\n- <!-- b -->\n- [ ] <!-- c -->\n- Use npm.", ["Never › Use npm."]),
        ("- Use npm. <!-- old:\n- Use yarn.\n\n-->\n- Ada rows.", ["Use npm.", "Ada rows."]),
        ("- <!-- a -->\n  Use npm.", ["Use npm."]),
        ("<!-- a\n```\n--> Use npm. <!-- `b -->\nRun `ls`.", ["Use npm.\nRun `ls`."]),
        (f"{TABLE}| npm <!-- a|b --> | Yes | <!-- c -->", ["Tool: npm; Rule: Yes"]),
        ("- A ` tick. <!-- a -->\n- Run `ls`.", ["A ` tick.", "Run `ls`."]),
        ("Run `make\nall` <!-- a --> or `ls`.", ["Run `make\nall` or `ls`."]),
        ("Write <!-- to open.\n\nUse npm. <!-- a -->", ["Write <!-- to open.", "Use npm."]),
        (f"{WHOLE}<!-- a -->\nUse npm. <!-- b -->", ["Use npm."]),
    ],
)
def test_a_comment_is_left_out_wherever_it_stands(text, statements):
    assert shown(text) == statements
    assert any(
        "an HTML comment was left out" in each for each in read_named([("n.md", text.encode())]).warnings
    )


@pytest.mark.parametrize(
    "text",
    [
        "Put `<!-- skip -->` or ``a ` <!-- b -->`` first.",
        "Put \\<!-- skip --> first.",
        "```html\n<p> <!-- a -->\n<!-- b -->\n```",
        "A comment opens with <!-- like so:\n```\nA --> B\n```",
    ],
)
def test_its_marks_are_text_in_code(text):
    assert shown(text) == [text]


def test_a_stray_mark_hides_nothing_beyond_its_paragraph():
    text = "## Always\n- Open with <!-- there.\n\n## Never\n- Edit a --> b.\n"
    assert shown(text) == ["Always › Open with <!-- there.", "Never › Edit a --> b."]


@pytest.mark.parametrize(
    ("before", "removed"),
    [
        ("Rules:\n- Use npm. <!-- npm -->\n- Ada rows.\n", "Rules:\n- <!-- npm -->\n- Ada rows.\n"),
        ("- Use npm. <!--\r\n  private\r\n-->\r\n", "- <!--\r\n  private\r\n-->\r\n"),
        ("<!-- Use\nnpm --> Use npm.\n", "<!-- Use\nnpm -->\n"),
        ("- <!-- Use npm. --> Use npm. Ada rows.\n", "- <!-- Use npm. --> Ada rows.\n"),
        ("- Use<!-- a --> npm.\n- Ada rows.\n", "- <!-- a -->\n- Ada rows.\n"),
        ("- Use npm. <!-- ** -->\n  Write `<!--`.\n", "- <!-- ** -->\n  Write `<!--`.\n"),
        (f"{TABLE}| a | Use npm. <!-- b|c --> |\n| d | e |\n", f"{TABLE}| | <!-- b|c --> |\n| d | e |\n"),
        (
            f"{WHOLE}Use npm. <!-- a -->\n<!-- b -->\nAda rows.\n",
            f"{WHOLE}<!-- a -->\n<!-- b -->\nAda rows.\n",
        ),
    ],
)
@pytest.mark.parametrize("goes", [False, True])
def test_write_back_keeps_it(cli, tmp_path, before, removed, goes):
    notes = save(tmp_path / "n.md", before)
    cli("sync", tmp_path)
    if goes:
        overrule("Use npm.", holding("npm"))
    else:
        correct("npm", "yarn")
    written_and_undone(cli, notes, (removed if goes else "yarn.".join(before.rsplit("npm.", 1))).encode())
