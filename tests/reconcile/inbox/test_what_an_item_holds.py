"""One item is about one sentence of each side and about one subject, since one answer settles all of it."""

from importlib import import_module

import pytest

from memories.db.sql import fetch
from memories.models import Memory
from reconcile.detection.verdicts import WHOLE, Relation
from reconcile.inbox import listing
from reconcile.models import Item, Pair
from tests.conftest import empty_store
from tests.support import active_texts, reconcile, write
from tests.web_support import signed_in


def disputes():
    items = Item.objects.pending()
    return sorted(sorted(side.quote for side in sides) for sides in listing.sides_of(list(items)).values())


def test_a_run_does_not_bring_two_subjects_into_one_conflict(store):
    ana, ben, plain = (f"The shoe size is {size}." for size in (31, 36, 40))
    write({"body": ana, "context": ["Kids", "Ana"]}, {"body": ben, "context": ["Kids", "Ben"]}, plain)
    assert disputes() == [[ana, plain], [ben, plain]]
    for lost in (Item.objects.all(), Item.objects.filter(sides__memory__body=ben)):
        lost.delete()
        reconcile("invariants")
        assert disputes() == [[ana, plain], [ben, plain]]


def judged_alike(older, newer, older_sentence=0, newer_sentence=0):
    numbers = {"older_sentence": older_sentence, "newer_sentence": newer_sentence}
    verdict = {"relation": Relation.LIKELY_RESTATEMENT, "confidence": 0.9, "waiting": False}
    Pair.objects.update_or_create(older_id=older.id, newer_id=newer.id, **numbers, defaults=verdict)


@pytest.mark.parametrize("in_two_runs", [False, True])
def test_each_restated_sentence_of_a_note_is_its_own_question(cli, in_two_runs):
    texts = "Bins go out on Monday. Tom smokes.", "Monday is bin day.", "Tom is a smoker. Ola is not."
    note, bins, smoker = write(*texts).results
    judged_alike(note, bins)
    judged_alike(note, bins, WHOLE, WHOLE)
    if in_two_runs:
        reconcile("rewordings")
    judged_alike(note, smoker, 1, 0)
    reconcile("rewordings")
    assert disputes() == [
        ["Bins go out on Monday.", "Monday is bin day."],
        ["Tom is a smoker.", "Tom smokes."],
    ]
    for item in list(Item.objects.pending()):
        assert cli("questions", "same", item.id).status == 0
    assert active_texts() == ["Bins go out on Monday. Tom smokes.", "Ola is not."]


@pytest.mark.parametrize("in_two_runs", [False, True])
def test_a_plain_wording_does_not_bring_two_subjects_into_one_question(store, in_two_runs):
    allergies = [{"body": "Allergic to peanuts.", "context": ["Kids", name]} for name in ("Ana", "Ben")]
    ana, ben, plain = write(*allergies, "Has a peanut allergy.").results
    judged_alike(ana, plain)
    if in_two_runs:
        reconcile("rewordings")
    judged_alike(ben, plain)
    reconcile("rewordings")
    assert {len(sides) for sides in disputes()} == {2}


@pytest.mark.parametrize(("tick", "left"), [({}, ["Use tabs."]), ({"whole": "on"}, [])])
def test_the_bulk_page_shows_what_remains_and_can_retire_it_too(store, tick, left):
    write("The cap is 1. Use tabs.", "The cap is 2.")
    client = signed_in()
    page = client.get("/conflicts/bulk/")
    assert "If it loses, this stays: Use tabs." in page.text and 'name="whole"' in page.text
    form = {"rule": "newest", "item": Item.objects.get().id, "shown_at": page.context["shown_at"]}
    client.post("/conflicts/bulk/", form | tick)
    assert active_texts() == ["The cap is 2.", *left]


def conflict_between_events_as_released():
    write("The weight of the cat is 4.", "The weight of the cat is 5.", "The cap is 1.", "The cap is 2.")
    Memory.objects.filter(body__contains="cat").update(type="episodic")
    assert len(disputes()) == 2


def test_an_upgrade_closes_the_conflicts_between_events(store):
    conflict_between_events_as_released()
    migration = import_module("reconcile.migrations.0009_events_do_not_clash").Migration
    fetch(migration.operations[0].sql)
    assert disputes() == [["The cap is 1.", "The cap is 2."]]
    fetch(migration.operations[0].reverse_sql)
    assert len(disputes()) == 2


def test_so_does_importing_an_export_that_holds_one(cli, tmp_path):
    conflict_between_events_as_released()
    cli("export", "--file", tmp_path / "export.jsonl")
    empty_store()
    assert cli("import", tmp_path / "export.jsonl").status == 0
    assert disputes() == [["The cap is 1.", "The cap is 2."]]


def test_a_correction_names_the_items_that_it_raises(cli, api, judge):
    results = write("Tom loves coffee.", "The cap is 1.", "Tom owns a bike.", "The floor is 2.").results
    clashing = cli("correct", results[3].id, "--body", "The cap is 2.").data
    assert clashing["conflict_id"] == str(Item.objects.get().id)
    doubtful = api.post(f"/{results[2].id}/update", json={"content": "Tom hates coffee."})
    assert doubtful.json()["possibleIds"] == [str(Item.objects.get(kind="possible").id)]


def test_the_loser_of_two_loses_whatever_their_headings_name(cli):
    old, new = write(
        {"body": "Receipts are rendered with WeasyPrint.", "context": ["Hawaii"]},
        {"body": "Typst renders every receipt.", "context": ["Ledger"]},
    ).results
    verdict = {"relation": Relation.CONTRADICTION, "confidence": 0.9, "waiting": False}
    Pair.objects.create(older_id=old.id, newer_id=new.id, older_sentence=0, newer_sentence=0, **verdict)
    reconcile("contradictions")
    assert cli("conflicts", "resolve", Item.objects.get().id, "keep_new").status == 0
    assert active_texts() == ["Typst renders every receipt."]
