"""A run folds only what rules prove to be the same, whatever a model or an earlier release made of it."""

import pytest

from memories.models import Entity, Memory
from reconcile.entities.matching import CERTAIN
from reconcile.models import Item, NamePair, Pair
from tests.reconcile.detection.test_sameness import DIFFERENT
from tests.support import active_texts, reconcile, write


def judged_certain(*ops):
    older, newer = (result.id for result in write(*ops).results)
    verdict = {"relation": "restatement", "confidence": 1.0, "older_sentence": 0, "newer_sentence": 0}
    Pair.objects.create(older_id=older, newer_id=newer, waiting=False, **verdict)


def test_no_run_takes_a_side_of_a_pair_that_only_looks_alike(store, judge):
    write(*({"body": text, "workspace": f"pair-{n}"} for n, pair in enumerate(DIFFERENT) for text in pair))
    assert reconcile(uncapped=True).run.retired == 0
    assert Memory.objects.active().count() == 2 * len(DIFFERENT)


IN_ONE_SLOT = [
    ("The field is userId.", "The field is userID."),
    ("The backup cron is 0 3 * * *", "The backup cron is 0 * 3 * *"),
    ("The first command is cd ..", "The first command is cd ."),
    ("The ignore pattern is *.log", "The ignore pattern is !*.log"),
    ("The CSV delimiter is ,", "The CSV delimiter is ;"),
    ("The env var is api_key.", "The env var is API_KEY."),
    ("Our entry point is main.py.", "Our entry point is Main.py."),
    ("The offset is +5.", "The offset is -5."),
]


@pytest.mark.parametrize("pair", [*DIFFERENT[:2], *DIFFERENT[7:11], *IN_ONE_SLOT])
def test_where_two_such_texts_fill_one_slot_they_are_a_conflict(store, pair):
    write(*pair)
    assert Item.objects.pending().get().kind == "conflict"


def test_a_stored_verdict_of_certain_is_only_a_question(store):
    judged_certain("Tom smokes.", "Tom smoked.")
    reconcile("rewordings")
    assert active_texts() == ["Tom smoked.", "Tom smokes."]
    assert Item.objects.pending().get().kind == "restatement"


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ({}, {}, 1),
        ({"context": "Ana"}, {"context": "Ben"}, 2),
        ({"context": "Ana"}, {}, 2),
        ({"type": "episodic"}, {"type": "episodic"}, 2),
        ({"type": "task"}, {"type": "task"}, 2),
    ],
)
def test_only_facts_in_one_context_are_folded(store, first, second, left):
    judged_certain({"body": "Take two pills.", **first}, {"body": "take 2 pills", **second})
    reconcile("rewordings")
    assert len(active_texts()) == left


@pytest.mark.parametrize(("label", "left"), [("Wifi password", 2), ("Wifi name", 1)])
def test_what_its_label_makes_a_secret_counts_letter_for_letter(store, label, left):
    judged_certain({"body": "plum4river.", "context": label}, {"body": "plum4river", "context": label})
    reconcile("rewordings")
    assert len(active_texts()) == left


def test_names_that_only_look_alike_are_asked_about(store):
    names = ["US", "us", "env:PATH", "env:path", "Team 🐶", "Team 🐱", "An Na", "Anna"]
    write({"body": "a note", "entities": names})
    run = reconcile("entities", uncapped=True).run
    assert (run.folded, run.questions) == (0, 4)


def test_a_stored_match_of_certain_is_only_a_question(store):
    write({"body": "a note", "entities": ["US", "us"]})
    reconcile("entities", preview=True)
    assert NamePair.objects.update(rank=CERTAIN, reason="They differ only in case.") == 1
    assert reconcile("entities").run.questions == 1
    assert not Entity.objects.filter(merged_into__isnull=False)
