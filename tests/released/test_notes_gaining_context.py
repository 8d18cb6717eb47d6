"""Release 0.1.0 read notes without their headings, so it took Ana's lines and Ben's for one subject's."""

import pytest

from memories.inputs.corrections import Correction
from memories.models import Memory
from reconcile.detection.verdicts import Relation
from reconcile.models import Item, Pair
from reconcile.service import correcting
from tests.invariants import assert_sound
from tests.reconcile.inbox.test_what_an_item_holds import disputes
from tests.reconcile.sources.support import ask, holding, save
from tests.reconcile.sources.test_earlier_imports import imported_earlier
from tests.support import reconcile

ONE, TWO, THREE = (f"The phone number is 555-{number}000." for number in (1, 2, 3))


def notes(**under):
    sections = (f"## {name}\n" + "".join(f"- {line}\n" for line in lines) for name, lines in under.items())
    return "# Home\n" + "".join(sections)


def stored():
    return sorted((" ".join(each.context), each.body) for each in Memory.objects.active())


@pytest.fixture
def home(cli, tmp_path):
    return tmp_path / "home.md"


def test_a_conflict_closes_once_its_sides_turn_out_to_be_about_two_people(cli, home):
    imported_earlier("home.md", {3: ONE, 5: TWO})
    conflict = Item.objects.pending().get()
    cli("import", save(home, notes(Ana=[ONE], Ben=[TWO])))
    assert disputes() == []
    reconcile()
    assert disputes() == []
    assert cli("conflicts", "resolve", conflict.id, "keep_new").document["code"] == "ERR_WRONG_STATE"
    assert stored() == [("Home Ana", ONE), ("Home Ben", TWO)]


def test_what_is_still_disputed_about_one_of_them_is_asked_by_itself(cli, home):
    imported_earlier("home.md", {3: ONE, 5: TWO, 6: THREE})
    cli("import", save(home, notes(Ana=[ONE], Ben=[TWO, THREE])))
    assert disputes() == [[TWO, THREE]]
    assert_sound()


def test_a_conflict_about_one_person_stays_as_it_is(cli, home):
    imported_earlier("home.md", {3: ONE, 4: TWO})
    conflict = Item.objects.pending().get()
    cli("import", save(home, notes(Ana=[ONE, TWO])))
    assert Item.objects.pending().get() == conflict


def test_undoing_an_answer_to_a_false_conflict_does_not_ask_it_again(cli, home):
    imported_earlier("home.md", {3: ONE, 5: TWO})
    answer = cli("conflicts", "resolve", Item.objects.get().id, "keep_new").data
    cli("import", save(home, notes(Ana=[ONE], Ben=[TWO])))
    assert cli("undo", answer["decision_id"]).data["restored"] == 1
    assert (disputes(), stored()) == ([], [("Home Ana", ONE), ("Home Ben", TWO)])


@pytest.mark.parametrize(
    ("relation", "name"),
    [(Relation.CONTRADICTION, "contradictions"), (Relation.LIKELY_RESTATEMENT, "rewordings")],
)
def test_a_verdict_that_was_reached_without_the_headings_lapses(cli, home, relation, name):
    imported_earlier("home.md", {3: "Rows daily.", 5: "Sails weekly."})
    sides = {"older": holding("Rows"), "newer": holding("Sails"), "older_sentence": 0, "newer_sentence": 0}
    Pair.objects.create(**sides, relation=relation, confidence=0.9, waiting=False)
    reconcile(name)
    assert len(disputes()) == 1
    cli("import", save(home, notes(Ana=["Rows daily."], Ben=["Sails weekly."])))
    reconcile(name)
    assert disputes() == []


@pytest.mark.parametrize("before", ["- {0}\n- {1}\n", "- {1}\n## Ana\n- {0}\n"], ids=["both", "one"])
@pytest.mark.parametrize("lines", [(ONE, TWO), ("Eats no meat.", "Has steak on Fridays.")])
def test_moving_lines_under_two_names_closes_their_item_until_it_is_undone(cli, home, before, lines):
    cli("import", save(home, "# Home\n" + before.format(*lines)))
    if not disputes():
        ask(holding(lines[0]), lines[0], holding(lines[1]))
    item = Item.objects.pending().get()
    moved = cli("import", save(home, notes(Ana=lines[:1], Ben=lines[1:]))).data
    assert disputes() == []
    cli("undo", moved["import_id"])
    assert Item.objects.pending().get() == item


def test_an_item_that_was_raised_across_two_headings_outlasts_a_further_label(cli, home):
    cli("import", save(home, notes(Hawaii=["WeasyPrint renders receipts."], Ledger=["Typst renders them."])))
    item = ask(holding("Weasy"), "WeasyPrint renders receipts.", holding("Typst"))
    correcting.correct(str(holding("Typst").id), Correction(context=["Home", "Ledger", "Notes"]))
    assert Item.objects.pending().get().id == item


@pytest.mark.parametrize("lead_in", ["", "Likes:"])
@pytest.mark.parametrize("order", ["run answer import", "run import answer", "import run answer"])
def test_a_folded_line_comes_back_once_in_any_order_of_the_upgrade(cli, home, order, lead_in):
    folded_earlier(f"{lead_in} Tea.".strip())
    save(home, f"## Ana\n{lead_in}\n- Tea.\n## Ben\n{lead_in}\n- Tea.\n")
    for step in order.split():
        if step == "run":
            reconcile()
        elif step == "import":
            cli("import", home)
            assert disputes() == []
        else:
            for item in Item.objects.filter(model=Item.EARLIER_FOLD):
                cli("questions", "different", item.id)
    reconcile()
    assert sorted(each.context[:1] for each in Memory.objects.active()) == [["Ana"], ["Ben"]]
    assert disputes() == []
    assert_sound()


def folded_earlier(text):
    imported_earlier("home.md", {3: text, 6: text})
    assert reconcile("invariants").run.retired == 1
    Memory.objects.active().update(title="Ana")
    Memory.objects.exclude(title="Ana").update(title="Ben")


def test_undoing_the_import_that_restored_a_folded_line_brings_the_question_back(cli, home):
    folded_earlier("Likes tea.")
    reconcile()
    question = Item.objects.pending().get()
    restored = cli("import", save(home, notes(Ana=["Likes tea."], Ben=["Likes tea."]))).data
    assert disputes() == []
    assert cli("undo", restored["import_id"]).data["skipped"] == 0
    assert Item.objects.pending().get() == question
