from itertools import pairwise

import pytest

from memories.models import Memory
from memories.read import browsing
from memories.read.history import history
from memories.rules.times.moments import parse_moment
from reconcile.models import Item
from reconcile.service.undoing import undo
from tests.support import active_texts, found, write

pytestmark = pytest.mark.usefixtures("store")


def last_wins(*ops, **options):
    return write(*ops, consolidate="last-wins", **options)


def desk(value, since=None):
    return {"title": "Desk", "body": f"The desk of Ira is {value}.", "valid_from": since}


def values(texts):
    return "".join(text[-2] for text in texts)


def as_of(date):
    return values(found("desk", as_of=parse_moment(date)))


def everything():
    """All but the time of the last assertion, which every repeat moves."""
    return [row | {"asserted_at": None} for row in Memory.objects.order_by("id").values()]


def test_a_slot_that_changes_back_and_forth_has_adjoining_versions():
    for value in "ABABC":
        result = last_wins(desk(value)).results[0]
        assert values(active_texts()) == value
    versions = history(result.path)
    assert values(version.content for version in versions) == "ABABC"
    assert all(a.valid_from < a.valid_until == b.valid_from for a, b in pairwise(versions))


def test_ops_of_one_slot_give_one_memory_at_the_first_index():
    old = write(desk("Z")).results[0]
    report = last_wins(desk("A"), "Unrelated.", desk("B"), desk("A"), desk("B"))
    first, _, *later = report.results
    assert (report.summary.written, report.summary.consolidated, report.summary.failed) == (2, 3, 0)
    assert (first.superseded_path, first.consolidated_into) == (old.path, None)
    assert [result.consolidated_into for result in later] == [0, 0, 0]
    assert values(version.content for version in history(first.path)) == "ZABAB"
    assert browsing.read(old.path).superseded_by == first.path
    assert not Item.objects.exists()


@pytest.mark.parametrize(
    "ops",
    [
        [desk("A"), desk("B"), desk("A"), desk("C")],
        [desk("A", "2020-01-01"), desk("C", "2024-01-01"), desk("B", "2022-01-01")],
        [desk("A"), desk("B", "2020-01-01")],
        [desk("A", "2020-01-01"), desk("B", "2021-01-01"), desk("A", "2022-01-01")],
        [desk("A") | {"path": "a"}, desk("B") | {"path": "b"}],
        [desk("A", "2095-01-01"), desk("A", "2005-01-01"), desk("B")],
    ],
)
def test_running_the_same_batch_again_changes_nothing(ops):
    last_wins(*ops)
    before = everything()
    assert last_wins(*ops).summary.deduped == 1
    assert everything() == before


def test_a_rerun_does_not_bring_back_a_past_period_of_the_active_value():
    last_wins(desk("A"))
    ops = [desk("B", "2005-01-01") | {"valid_until": "2007-01-01"}, desk("B")]
    last_wins(*ops)
    before = everything()
    assert last_wins(*ops).summary.written == 0
    assert everything() == before and values(active_texts()) == "B"


def test_every_active_value_is_superseded():
    stored = write(desk("A"), desk("B"), desk("C")).results
    result = last_wins(desk("D")).results[0]
    assert (values(active_texts()), result.superseded_path) == ("D", stored[2].path)
    assert not Item.objects.pending().exists()


def test_a_list_is_no_conflict_and_last_wins_on_it_can_be_undone_exactly():
    write("Tavi is allergic to sesame", "Tavi is allergic to latex")
    assert (len(active_texts()), Item.objects.count()) == (2, 0)
    before = everything()
    report = last_wins("Tavi is allergic to wool")
    assert len(history(report.results[0].path)) == 3
    undo(report.batch_id)
    assert everything()[:2] == before and len(active_texts()) == 2


def test_a_displaced_op_that_is_invalid_fails_like_any_other():
    ops = [desk("A") | {"importance": 99}, desk("B")]
    assert (last_wins(*ops).summary.failed, active_texts()) == (1, [])
    report = last_wins(*ops, continue_on_error=True)
    assert (report.summary.failed, report.summary.written, values(active_texts())) == (1, 1, "B")


def test_a_back_dated_fact_goes_into_history():
    last_wins(desk("A", "2020-01-01"))
    last_wins(desk("C", "2024-01-01"))
    report = last_wins(desk("B", "2022-01-01"))
    last_wins(desk("Z", "2018-01-01"))
    assert values(active_texts()) == "C"
    assert [as_of(f"{year}-06-01") for year in (2017, 2019, 2021, 2023, 2025)] == ["", "Z", "A", "B", "C"]
    assert values(version.content for version in history(report.results[0].path)) == "ZABC"
    undo(report.batch_id)
    assert as_of("2023-06-01") == "A"


def test_a_return_to_the_stored_value_keeps_the_dated_change_in_between():
    last_wins(desk("A", "2020-01-01"))
    last_wins(desk("B", "2021-01-01"), desk("A", "2022-01-01"))
    assert [as_of(f"{year}-06-01") for year in (2020, 2021, 2022)] == ["A", "B", "A"]


def test_values_displaced_on_the_way_back_to_the_stored_one_stay_in_history():
    stored = write(desk("A")).results[0]
    assert last_wins(desk("B"), desk("A")).results[0].id == stored.id
    assert values(version.content for version in history(stored.path)) == "BA"
    assert values(found("desk")) == "A"


def test_a_future_value_leaves_the_present_one_searchable():
    last_wins(desk("A", "2020-01-01"))
    last_wins(desk("B", "2999-01-01"))
    assert (values(found("desk")), as_of("2999-01-01")) == ("A", "B")


def test_a_value_that_overtakes_a_future_one_also_ends_the_present_one():
    last_wins(desk("A", "2020-01-01"))
    last_wins(desk("B", "2999-01-01"))
    path = last_wins(desk("C")).results[0].path
    assert (as_of("2021-01-01"), values(found("desk")), as_of("2999-01-01")) == ("A", "C", "C")
    assert values(version.content for version in history(path)) == "ABC"


def test_a_future_value_that_is_stated_for_today_ends_the_present_one():
    last_wins(desk("A", "2020-01-01"), desk("B", "2999-01-01"))
    last_wins(desk("B"))
    assert (values(found("desk")), values(active_texts())) == ("B", "B")


@pytest.mark.parametrize("repeat", [None, "2021-01-01"])
def test_a_rerun_adds_no_version_for_an_op_that_only_repeated_another(repeat):
    ops = desk("A", "2020-01-01"), desk("A", repeat), desk("B")
    last_wins(*ops)
    before = everything()
    last_wins(*ops)
    assert everything() == before


PAST = desk("P", "2021-08-01") | {"valid_until": "2021-09-01"}


@pytest.mark.parametrize(
    ("before", "ops", "reported"),
    [
        ([], [desk("A", "2021-06-01"), PAST], "A"),
        ([], [desk("A", "2021-08-01"), PAST], "A"),
        ([], [PAST, desk("A", "2021-06-01")], "A"),
        ([], [desk("Z", "2020-01-01"), desk("A", "2022-01-01"), PAST], "A"),
        ([desk("A", "2021-06-01")], [desk("N", "2023-01-01") | {"valid_until": "2999-01-01"}, PAST], "N"),
    ],
)
def test_a_value_whose_period_is_over_is_not_reported_in_place_of_the_active_one(before, ops, reported):
    for op in before:
        last_wins(op)
    for is_rerun in (False, True):
        first, *later = last_wins(*ops).results
        memory = browsing.read(first.path)
        assert (values([memory.content]), memory.status, first.deduped) == (reported, "active", is_rerun)
        assert {result.id for result in later} == {first.id}
        assert as_of("2021-08-15") == "P"
