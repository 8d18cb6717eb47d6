from memories.models import Change, Entity
from memories.read.entities import list_entities
from memories.vectors.index_queue import reindex
from reconcile.inbox import listing
from reconcile.inbox.answers import Answer
from reconcile.models import NameBlocks
from reconcile.service import answering
from reconcile.service.access import Access
from reconcile.service.merges import list_merges, merge_entities, revert_merge
from reconcile.service.runs import reviewing
from reconcile.service.undoing import undo
from tests.support import reconcile, write


def declare(*labels, workspace="default"):
    """Each label on a memory whose text names nothing."""
    return write(
        *(
            {"body": f"a note {label.encode().hex()}", "entity": label, "workspace": workspace}
            for label in labels
        )
    )


def entities():
    return {entity.name: sorted(entity.aliases) for entity in list_entities(None, 0)}


def questions():
    return [(question.entity.name, question.into.name) for question in listing.entity_questions(None, 0)]


def test_three_spellings_fold_and_the_initial_is_a_question(store):
    declare("Lio Brandt", "lio brandt", "Lio Brandt ⭐", "L. Brandt")
    run = reconcile("entities").run
    assert (run.folded, run.questions) == (2, 1)
    assert entities() == {"Lio Brandt": ["Lio Brandt ⭐", "lio brandt"], "L. Brandt": []}
    assert questions() == [("L. Brandt", "Lio Brandt")]
    assert reconcile("entities").actions == []


def test_disney_and_disney_plus_stay_two_entities(store):
    write("We own shares in Disney.", "The children watch Disney+ at weekends.")
    assert reconcile("entities").actions == []
    assert entities() == {"Disney": [], "Disney+": []}


def test_names_never_fold_across_types_or_workspaces(store):
    declare("person:Jordan", "place:jordan", "Quarry")
    declare("quarry", workspace="other")
    assert reconcile("entities").actions == []


def test_a_name_found_in_text_joins_the_declared_entity(store):
    write("We met Lio Brandt.")
    reconcile("entities")
    declare("person:lio brandt")
    reconcile("entities")
    assert [(entity.type, entity.aliases) for entity in list_entities(None, 0)] == [
        ("person", ["Lio Brandt"])
    ]


def test_a_later_name_is_matched_with_the_earlier_ones(store):
    declare("PostgreSQL", "Lio Brandt", "Quarry")
    reconcile("entities")
    declare("Postgres", "LIO-BRANDT", "Quarry Sync")
    reconcile("entities")
    assert entities()["Lio Brandt"] == ["LIO-BRANDT"]
    assert questions() == [("Postgres", "PostgreSQL"), ("Quarry", "Quarry Sync")]


def test_a_preview_reports_what_the_run_then_does(store):
    declare("Lio Brandt", "lio brandt", "L. Brandt")
    preview = reconcile("entities", preview=True)
    assert len(entities()) == 3 and not questions()
    done = reconcile("entities")
    assert [(a["kind"], a["texts"]) for a in preview.actions] == [
        (a["kind"], a["texts"]) for a in done.actions
    ]


def test_an_undone_fold_returns_with_its_id_and_stays_apart_even_after_reindex(store):
    declare("Lio Brandt", "lio brandt")
    before = list_entities(None, 0)
    assert undo(reconcile("entities").run.id).unfolded == 1
    assert reconcile("entities").actions == []
    reindex()
    assert not NameBlocks.objects.exists()
    assert reconcile("entities").actions == []
    assert list_entities(None, 0) == before


def test_questions_past_the_cap_are_counted_and_asked_later(store):
    declare(*(name for n in range(110) for name in (f"Postgres {n}", f"Postgre {n}")))
    first = reconcile("entities")
    assert (first.run.questions, first.held_back.question) == (3, 107)
    asked = listing.entity_questions(None, 0)
    answering.answer_item(asked[0].id, Answer("keep_both"))
    reviewing.reject(next(action["id"] for action in first.actions if not action["surfaced"]))
    second = reconcile("entities")
    assert (second.run.questions, second.held_back.question) == (3, 103)
    assert reconcile("entities", uncapped=True).run.questions == 103


def test_names_from_an_undone_write_are_left_alone(store):
    declare("Lio Brandt")
    undo(declare("lio brandt", "L. Brandt").batch_id)
    assert reconcile("entities").actions == []
    declare("lio brandt")
    assert reconcile("entities").run.folded == 1


def test_one_merge_can_be_reverted_even_after_its_keeper_was_merged(store):
    declare("Lio Brandt", "lio brandt", "LIO BRANDT", "Treasurer")
    reconcile("entities")
    ids = dict(Entity.objects.values_list("name", "id"))
    assert revert_merge(ids["LIO BRANDT"]).unfolded == 1
    merge_entities("Lio Brandt", "Treasurer")
    assert {(m.name, m.into_name) for m in list_merges(None, 0)} == {
        ("Lio Brandt", "Treasurer"),
        ("lio brandt", "Treasurer"),
    }
    assert revert_merge(ids["lio brandt"]).unfolded == 1
    assert reconcile("entities").run.folded == 0
    assert entities() == {"Treasurer": ["Lio Brandt"], "lio brandt": [], "LIO BRANDT": []}


def test_merging_an_asked_pair_by_hand_ends_back_off(cli):
    declare("Postgres", "PostgreSQL")
    assert reconcile("entities").run.questions == 1
    cli("entities", "merge", "Postgres", "PostgreSQL")
    assert reconcile("entities").run.backoff == 0


def test_a_reverted_merge_records_who_reverted_it(store):
    declare("Postgres", "PostgreSQL")
    merge_entities("Postgres", "PostgreSQL")
    report = revert_merge(Entity.objects.get(name="Postgres").id, Access(actor="token:ci"))
    assert Change.objects.get(id=report.id).undone_by == "token:ci"
