import pytest

from memories.rules.prose.excerpts import going_with, holds, not_in, replaced, without

LOST = "The pool ceiling is 64."


@pytest.mark.parametrize(
    ("text", "remains"),
    [
        (LOST, ""),
        (f"{LOST} Never migrate on Fridays.", "Never migrate on Fridays."),
        (f"Use tabs.  {LOST} Use pnpm.", "Use tabs.  Use pnpm."),
        (f"Use tabs. {LOST}\nUse pnpm.", "Use tabs.\nUse pnpm."),
        (f"Use tabs.\n\n{LOST}\n\nUse pnpm.", "Use tabs.\n\nUse pnpm."),
        (f"Rules:\n- {LOST}\n- Use pnpm", "Rules:\n- Use pnpm"),
        (f"Rules:\n- {LOST} Use pnpm.", "Rules:\n- Use pnpm."),
        ("The pool\nceiling is 64. Use pnpm.", "Use pnpm."),
        (f"{LOST} Use tabs. {LOST}", "Use tabs."),
        (f"{LOST} It was raised in May. That is enough. Use pnpm. It is quick.", "Use pnpm. It is quick."),
        (f"{LOST} This ceiling suits us. This avoids waits.", ""),
        (f"{LOST} This repository uses pnpm.", "This repository uses pnpm."),
        (f"{LOST} It is best to rebase.", "It is best to rebase."),
        (f"{LOST} She is allergic to latex.", "She is allergic to latex."),
    ],
)
def test_a_sentence_goes_with_what_only_refers_to_it(text, remains):
    assert without(text, [LOST]) == remains


@pytest.mark.parametrize(
    "sentence",
    [
        "It is not allowed to migrate on Fridays.",
        "It was agreed that Ola signs the invoices.",
        "It is not a good idea to rebase.",
        "It is Priya who approves deploys.",
        "It turns out the cache is unused.",
        "It was raised in May, and backups run nightly.",
        "It is high; never migrate on Fridays.",
        "This Christmas the office is shut.",
        "This postgres cluster has two replicas.",
        "This shared drive holds the contracts.",
    ],
)
def test_a_sentence_that_says_something_of_its_own_stays(sentence):
    assert without(f"{LOST} {sentence}", [LOST]) == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "It was raised to 64 in May.",
        "It was raised in May to avoid waits.",
        "It was set so that jobs never wait.",
        "It is used to size the queue.",
        "It was chosen by Priya, and it is enough.",
        "This matters for the nightly job.",
        "That surprised everyone.",
    ],
)
def test_one_that_does_not_goes(sentence):
    assert without(f"{LOST} {sentence}", [LOST]) == ""


def test_short_lines_in_lower_case_are_sentences_and_a_wrapped_line_is_not():
    assert without("host: db1\nport: 5432\nuse tabs", ["port: 5432"]) == "host: db1\nuse tabs"
    wrapped = "The ceiling of the connection pool on staging\nis 64. Use tabs."
    assert without(wrapped, ["is 64"]) == "Use tabs."


def test_part_of_a_sentence_stands_for_all_of_it():
    assert without("Use tabs. The port is 80 by default.", ["port is 80"]) == "Use tabs."


@pytest.mark.parametrize("code", ["```sh\nmake test\n```", "```js\nit('works', run)\n```"])
def test_code_goes_with_its_lead_in_and_is_shown_as_going(code):
    text = f"Be quick.\nTest with:\n{code}\nUse tabs."
    for quote in ("Test with:", f"Test with:\n{code}"):
        assert without(text, [quote]) == "Be quick.\nUse tabs."
    assert (going_with(text, "Test with:"), going_with(text, "Be quick.")) == (code, "")


def test_a_line_of_code_goes_without_its_fence():
    assert without("```sh\nnpm test\nMake all\n```", ["npm test"]) == "```sh\nMake all\n```"
    assert without("```sh\nnpm test\n```", ["npm test"]) == ""


def test_a_longer_number_is_another_sentence():
    assert holds("The port is 80. Use tabs.", "The port is 80")
    assert not holds("The port is 8080.", "The port is 80") and not holds("It is 3.12", "It is 3")


def test_a_sentence_is_replaced_where_it_stood():
    assert (
        replaced(f"- {LOST} Use pnpm.", LOST, "The pool ceiling is 96")
        == "- The pool ceiling is 96. Use pnpm."
    )
    assert not_in(f"{LOST} Use pnpm. Use tabs.", "- Use pnpm.") == f"{LOST} Use tabs."
