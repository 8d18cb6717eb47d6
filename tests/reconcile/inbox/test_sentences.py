"""An answer or correction takes one sentence, and one period, and leaves the rest."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memories.models import Memory
from memories.read.history import history
from memories.rules.times.moments import parse_moment
from memweb.mcp import calls
from memweb.mcp.caller import Caller
from reconcile.inbox.answers import Action, Answer
from reconcile.models import Finding, Item
from reconcile.runs.applying import file_possible
from reconcile.service.answering import answer_item, answer_many
from reconcile.service.undoing import undo
from tests.api_support import ok
from tests.invariants import assert_sound, visible_state
from tests.support import active_texts, write
from tests.web_support import signed_in

pytestmark = pytest.mark.usefixtures("store")

LOW, HIGH, RULE = "The pool ceiling is 64.", "The pool ceiling is 128.", "Never migrate on Fridays."
NOTE = {"body": f"{LOW} It was set in May. {RULE}", "source": "db.md", "tag": "db", "context": "Notes"}
DANA = {"body": "The pager owner is Dana.", "valid_from": "2026-01-01"}
OMAR = {"body": "The pager owner is Omar.", "valid_from": "2026-08-01", "valid_until": "2026-08-15"}


def said_at(moment=None):
    moment = parse_moment(moment) if isinstance(moment, str) else moment or timezone.now()
    return sorted(Memory.objects.valid_at(moment).values_list("body", flat=True))


def pending():
    return Item.objects.pending().get().id


def keep(body, **options):
    candidate = str(Memory.objects.active().get(body=body).id)
    return answer_item(pending(), Answer(Action.KEEP, candidate, **options))


def clash(*quotes):
    subjects = [Memory.objects.active().get(body__contains=quote).id for quote in quotes]
    file_possible([Finding(kind="possible", workspace="default", subjects=subjects, quotes=list(quotes))])
    return Item.objects.latest("id").id


@pytest.mark.parametrize("door", ["command", "http", "mcp", "page", "bulk", "last-wins"])
def test_only_the_sentence_at_issue_is_superseded(door, cli, api):
    [note] = write(NOTE | {"valid_from": "2020-01-01", "valid_until": "2999-01-01"}).results
    before = Memory.objects.get()
    [winner] = write(HIGH, consolidate="last-wins" if door == "last-wins" else None).results
    seen = [str(note.id), str(winner.id)]
    if door == "command":
        assert f"if it loses, this stays: {RULE}" in cli("conflicts", "--text").out
        done = cli("conflicts", "resolve", pending(), "keep", "--candidate", winner.path).data
        assert [rest["content"] for rest in done["remaining"]] == [RULE]
    elif door == "http":
        assert ok(api.get("/conflicts"))["conflicts"][0]["candidates"][0]["remains"] == RULE
        answer = {"action": "keep", "candidate": seen[1], "seen": seen}
        assert ok(api.post(f"/conflicts/{pending()}/resolve", json=answer))["remaining"][0]["content"] == RULE
    elif door == "mcp":
        answer = {"conflict_id": str(pending()), "action": "keep", "candidate": seen[1], "seen": seen}
        assert not calls.call("resolve_conflict", answer, Caller()).is_error
    elif door == "page":
        assert "If it loses, this stays" in signed_in().get("/conflicts/").text
        signed_in().post(f"/conflicts/{pending()}/answer/", {"choice": "keep_new", "seen": " ".join(seen)})
    elif door == "bulk":
        answer_many({pending(): Answer(Action.KEEP_NEW)})
    assert active_texts() == said_at() == [RULE, HIGH]
    assert said_at("2021-01-01") == [NOTE["body"]]
    rest = Memory.objects.get(body=RULE)
    for kept in ("source", "tags", "context", "valid_from", "valid_until"):
        assert getattr(rest, kept) == getattr(before, kept)
    assert [version.content for version in history(rest.path)] == [NOTE["body"], RULE]
    assert cli("erase", winner.path, "--yes").status == 0 and active_texts() == [RULE]


def test_a_new_claim_is_refused_for_a_block_of_code(cli):
    [old] = write(code := "```sh\nmake build\nmake test\n```").results
    assert "begins with code" in cli("correct", old.path, "--claim", "make all").out
    assert active_texts() == [code]


def test_a_listing_shows_all_that_an_answer_would_remove(cli):
    write(NOTE, HIGH)
    assert "this goes too: It was set in May." in cli("conflicts", "--text").out


def test_whole_retires_all_of_it_and_undo_restores_either():
    write(NOTE, HIGH)
    before = visible_state()
    for whole, left in ((True, [HIGH]), (False, [RULE, HIGH])):
        done = keep(HIGH, whole=whole)
        assert active_texts() == left
        undo(done.decision_id)
        assert visible_state() == before


def test_a_rejected_side_and_an_op_displaced_in_its_batch_keep_their_other_sentences():
    write(HIGH)
    write(NOTE)
    keep(HIGH)
    ops = ["The port number is 80. Use pnpm.", "The port number is 81."]
    for _ in range(2):
        write(*ops, consolidate="last-wins")
        assert said_at() == [RULE, HIGH, "The port number is 81.", "Use pnpm."]


def test_other_items_and_dismissals_follow_the_sentences_that_remain():
    write("Use tabs. Deploy at noon. Squash merges.", "Use spaces.", "Deploy at night.", "Rebase merges.")
    tabs, noon = clash("Use spaces.", "Use tabs."), clash("Deploy at night.", "Deploy at noon.")
    dismissed = clash("Rebase merges.", "Squash merges.")
    answer_item(dismissed, Answer(Action.DISMISS))
    seen = list(Memory.objects.filter(sides__item=noon).values_list("id", flat=True))
    before = visible_state()
    done = answer_many({tabs: Answer(Action.KEEP_NEW), noon: Answer(Action.KEEP_NEW, seen=seen)})
    assert active_texts() == ["Deploy at night.", "Rebase merges.", "Squash merges.", "Use spaces."]
    assert clash("Rebase merges.", "Squash merges.") == dismissed and not Item.objects.pending().exists()
    undo(done.decision_id)
    assert visible_state() == before


def test_an_answer_that_does_not_name_its_side_is_refused_once_another_has_joined(cli):
    old, mine, _ = (write(f"The retry limit is {n}.").results[0] for n in (10, 20, 30))
    for answer in (["keep_existing"], ["keep_new", "--seen", old.path, "--seen", mine.id]):
        assert cli("conflicts", "resolve", pending(), *answer).document["code"] == "ERR_WRONG_STATE"
    assert cli("conflicts", "resolve", pending(), "keep").status == 2 and len(active_texts()) == 3


def test_a_value_that_is_said_again_is_the_newer_and_the_other_keeps_its_period(cli):
    [low] = write(LOW).results
    first = timezone.now()
    write(HIGH)
    second = timezone.now()
    write(LOW)
    assert cli("conflicts").data["conflicts"][0]["incoming"]["content"] == LOW
    assert answer_item(pending(), Answer(Action.KEEP_NEW)).kept == low.id
    assert [said_at(moment) for moment in (first, second, None)] == [[LOW], [HIGH], [LOW]]


def test_the_later_start_is_the_newer_and_the_earlier_becomes_history(cli):
    new, old = "The monthly rent is 1,210.", "The monthly rent is 1,150."
    write({"body": new, "valid_from": "2026-12-01"})
    write({"body": old, "valid_from": "2025-01-01"})
    assert cli("conflicts").data["conflicts"][0]["incoming"]["content"] == new
    keep(new)
    assert (said_at("2026-06-01"), said_at()) == ([old], [new])


@pytest.mark.parametrize("how", [DANA["body"], OMAR["body"], "one batch", "Dana first", "Omar first"])
def test_a_value_for_a_past_fortnight_interrupts_the_lasting_one(how):
    batches = {"one batch": [[DANA, OMAR]], "Dana first": [[DANA], [OMAR]], "Omar first": [[OMAR], [DANA]]}
    if how in batches:
        for ops in batches[how]:
            write(*ops, consolidate="last-wins")
        before = visible_state()[0]
        for ops in batches[how]:
            write(*ops, consolidate="last-wins")
        assert [row["id"] for row in visible_state()[0]] == [row["id"] for row in before]
    else:
        write(DANA, OMAR)
        keep(how)
    owners = [said_at(f"2026-{day}") for day in ("07-31", "08-07", "08-15")]
    assert owners == [[DANA["body"]], [OMAR["body"]], [DANA["body"]]]
    assert active_texts() == [DANA["body"]] and not Item.objects.pending().exists()
    assert_sound()


def test_under_last_wins_a_past_fortnight_leaves_an_undated_value_current():
    write(DANA["body"])
    write(OMAR, consolidate="last-wins")
    assert (said_at("2026-08-07"), said_at()) == ([OMAR["body"]], [DANA["body"]])


def test_during_a_current_interlude_the_other_sentences_hold_and_afterwards_the_value_returns():
    end = timezone.now() + timedelta(days=7)
    ops = [NOTE, {"body": HIGH, "valid_until": end.isoformat()}]
    for _ in range(2):
        write(*ops, consolidate="last-wins")
        assert (said_at(), said_at(end), Memory.objects.count()) == ([RULE, HIGH], [NOTE["body"]], 3)


def test_a_side_that_agrees_is_folded_into_the_winner():
    write(
        {"body": f"{LOW} {RULE}", "tag": "a"}, HIGH, {"body": "The pool ceiling is sixty-four.", "tag": "b"}
    )
    keep(f"{LOW} {RULE}")
    assert list(Memory.objects.order_by("id").values_list("cause", "tags")) == [
        ("", ["a", "b"]),
        ("rejected", []),
        ("restatement", ["b"]),
    ]


def test_a_merge_settles_the_clash_and_carries_sources_and_importance():
    write(NOTE | {"importance": 9}, {"body": f"{HIGH} Use pnpm.", "source": "ops.md", "importance": 3})
    draft = signed_in().get("/conflicts/").context["card"].draft
    merged = Memory.objects.get(id=answer_item(pending(), Answer(Action.MERGE, content=draft)).kept)
    assert active_texts() == [RULE, f"{HIGH} Use pnpm."]
    assert (merged.source, merged.importance) == ("ops.md; db.md", 9)


def test_a_plain_write_clashes_with_each_subject_apart():
    write(
        *({"body": f"The shoe size is {size}.", "context": name} for name, size in (("Ana", 31), ("Ben", 36)))
    )
    assert not Item.objects.exists()
    write("The shoe size is 33.")
    contexts = [sorted(item.sides.values_list("memory__context", flat=True)) for item in Item.objects.all()]
    assert sorted(contexts) == [[[], ["Ana"]], [[], ["Ben"]]]


def test_a_correction_inherits_all_that_it_does_not_change(cli):
    op = NOTE | {"title": "Pool", "valid_until": "2999-01-01", "confidence": 0.5, "session_id": "s"}
    [old] = write(op).results
    before = cli("read", old.path).data
    after = cli("read", cli("correct", old.path, "--claim", HIGH).data["path"]).data
    assert after["content"] == f"{HIGH} It was set in May. {RULE}"
    for kept in ("title", "source", "tags", "context", "valid_until", "confidence", "session_id"):
        assert after[kept] == before[kept]
    lasting = cli("read", cli("correct", after["path"], "--no-end", "--tag", "pool").data["path"]).data
    assert (lasting["content"], lasting["valid_until"], lasting["tags"]) == (after["content"], None, ["pool"])


@pytest.mark.parametrize(
    ("before", "first", "after"),
    [
        ("", "Node 18 is required:", "\n```sh\nnvm install 18\nnpm ci\n```"),
        ("", "Node 18 is required:", "\n\n    nvm install 18\n    npm ci"),
        ("", "Node 18 is required:", "\n1. Install it\n2. Build it"),
        ("", "Node 18 is required:", "\nThe port is 80."),
        ("", "Node 18 is required for every build of the app:", "\nnvm install 18\nnpm ci"),
        ("", "Node 18 is required", "\nUse pnpm\nno tabs"),
        ("", "Node 18 is\nrequired.", " Use pnpm."),
        ("", "Node 18 is required for\nall of the builds", ""),
        ("", "Node 18 is required for\nall of the builds:", "\n```sh\nnpm ci\n```"),
        ("", "node 18 is required", "\nport is 80\nno tabs."),
        ("# Setup\n\n", "Node 18 is required.", " Use pnpm."),
        ("# Setup\n", "Node 18 is required.", " Use pnpm."),
        ("Settings:\n", "The Node version is 18.", ""),
    ],
)
def test_a_new_claim_replaces_only_the_first_sentence(cli, before, first, after):
    [old] = write(before + first + after).results
    claim = " ".join(first.replace("18", "20").split())
    cli("correct", old.path, "--claim", claim)
    assert active_texts() == [before + claim + after]


def test_a_correction_makes_neither_a_copy_nor_a_needless_version(cli):
    twin, target = write(RULE, "Migrate on any day.").results
    assert cli("correct", twin.path, "--body", RULE).data["batch_id"] is None
    done = cli("correct", target.path, "--body", RULE).data
    assert (done["path"], active_texts(), Memory.objects.count()) == (twin.path, [RULE], 2)
    cli("undo", done["batch_id"])
    assert len(active_texts()) == 2
