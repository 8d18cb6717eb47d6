import pytest

from memories.rules.prose.sentences import sentences_of

LONG = "Every change to the billing service has to go through"


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG}\nthe ledger.",
        f"{LONG}\n`ledger.post()` first.",
        f"{LONG} review\n(two approvals) before it is merged.",
        f"{LONG} the\nLedger service",
        f"{LONG} Ledger,\nAudit and Billing",
        f"{LONG} a full\nCI run, with all of the slow tests switched on, against\n`main`.",
    ],
)
def test_a_wrapped_sentence_is_one(text):
    assert sentences_of(text) == (text,)


@pytest.mark.parametrize(
    "lines",
    [
        (f"{LONG} review", "Releases are cut on Fridays."),
        (f"{LONG} review", "`make test` runs everything"),
        (f"{LONG} review,", "- `make test` runs everything."),
        (f"{LONG} review", "**Owner**: the payments team."),
        (f"{LONG} review", "[2026-03-01] Moved the ledger."),
        (f"{LONG} review.", "`make test` runs everything."),
        (f"## {LONG} the", "`ledger` module."),
        ("port 8080", "host example.org"),
    ],
)
def test_lines_that_are_notes_of_their_own_stay_apart(lines):
    assert sentences_of("\n".join(lines)) == lines


def test_lines_of_code_are_not_joined_as_prose():
    first, second = "ALLOWED = ['billing.example.org', 'ledger.example.org',", "'audit.example.org']"
    assert sentences_of(f"```py\n{first}\n{second}\n```") == (first, second)
