import pytest

from memweb.api.auth import BATCH_BYTES, BODY_BYTES
from tests.api_support import furnish, ok, refusal
from tests.support import active_texts


def save(api, content, **fields):
    return ok(api.post("/save", json={"content": content, **fields}))


def contents(document):
    return [memory["content"] for memory in document["memories"]]


def test_save_says_added_merged_or_conflict(api):
    first = save(api, "The studio rent is 900.", memoryType="fact")
    assert (first["outcome"], first["conflictId"]) == ("added", None)
    again = save(api, "The studio  rent is 900.")
    assert (again["outcome"], again["id"]) == ("merged", first["id"])
    other = save(api, "The studio rent is 950.")
    assert (other["outcome"], other["conflict"]["path"]) == ("conflict", first["path"])
    (conflict,) = ok(api.get("/conflicts"))["conflicts"]
    assert (conflict["id"], conflict["incoming"]["id"]) == (other["conflictId"], other["id"])
    hits = ok(api.post("/query", json={"query": "studio rent"}))["memories"]
    assert [hit["disputedBy"] for hit in hits] == [[first["path"]], [other["path"]]]


def test_another_item_of_a_list_is_added_and_is_no_conflict(api):
    save(api, "Tavi is allergic to sesame.")
    saved = save(api, "Tavi is allergic to latex.")
    assert (saved["outcome"], saved["conflictId"]) == ("added", None)


def test_a_near_duplicate_is_reported_and_kept(api, embedder):
    first = save(api, "Ana reports to Ben.")
    saved = save(api, "Ben reports to Ana.")
    assert saved["outcome"] == "added"
    assert [(near["path"], near["diverges"]) for near in saved["nearDuplicates"]] == [
        (first["path"], ["order"])
    ]


def test_save_says_when_it_could_not_look_for_near_duplicates(api):
    saved = save(api, "Kilns cool slowly.")
    assert (saved["nearDuplicates"], saved["nearDuplicatesDegraded"]) == (None, True)
    assert "MEMWEB_EMBED" in saved["notes"][0]


def test_an_update_keeps_the_past_answerable(api):
    old = save(api, "Mira works at Harbour Books.", validFrom="2025-02-01", tags=["work"])
    change = {"content": "Mira works at Quay Press.", "valid_from": "2026-03-01", "memoryType": "episode"}
    new = ok(api.post(f"/{old['id']}/update", json=change))
    assert contents(ok(api.post("/query", json={"query": "Mira"}))) == ["Mira works at Quay Press."]
    then = ok(api.post("/query", json={"query": "Mira", "asOf": "2025-06-01"}))
    assert [(hit["id"], hit["supersededBy"]) for hit in then["memories"]] == [(old["id"], new["path"])]
    versions = ok(api.get(f"/{new['path']}/history"))["versions"]
    assert [(v["id"], v["type"], v["tags"]) for v in versions] == [
        (old["id"], "semantic", ["work"]),
        (new["id"], "episodic", ["work"]),
    ]
    assert "no longer active" in refusal(api.post(f"/{old['id']}/update", json=change), 409)


def test_updated_and_merged_text_is_found_by_meaning_at_once(api, embedder):
    ok(api.post(f"/{save(api, 'Draft.')['id']}/update", json={"content": "Our puppy sleeps all day."}))
    save(api, "The studio rent is 900.")
    conflict = save(api, "The studio rent is 950.")["conflictId"]
    ok(api.post(f"/conflicts/{conflict}/resolve", json={"action": "merge", "content": "The lease went up."}))
    found = ok(api.post("/query", json={"query": "dog"}))
    assert (contents(found), found["degraded"]) == (["Our puppy sleeps all day."], False)


def test_archiving_can_be_undone(api):
    saved = save(api, "Kilns cool slowly.")
    archived = ok(api.post(f"/{saved['id']}/archive", json={"reason": "Sold."}))
    assert contents(ok(api.get("/list"))) == []
    assert ok(api.get(f"/{saved['id']}"))["reason"] == "Sold."
    assert ok(api.post(f"/undo/{archived['batchId']}"))["restored"] == 1
    assert ok(api.get("/read", params={"path": saved["path"]}))["status"] == "active"


def test_a_conflict_is_answered_once_and_only_with_its_own_candidates(api):
    own, other = furnish("lantern"), furnish("quarry")
    sides = {c["id"]: c["candidates"][0]["id"] for c in ok(api.get("/conflicts"))["conflicts"]}
    resolve = f"/conflicts/{own.conflict}/resolve"
    refusal(api.post(resolve, json={"action": "keep_existing", "candidateId": sides[other.conflict]}), 400)
    assert ok(api.post(resolve, json={"action": "keep_existing", "candidateId": sides[own.conflict]}))["ok"]
    assert "already answered" in refusal(api.post(resolve, json={"action": "keep_new"}), 409)
    assert [text for text in active_texts() if "lantern rent" in text] == ["The lantern rent is 10."]
    assert ok(api.get("/conflicts/resolved"))["conflicts"][0]["resolution"] == "keep_existing"
    assert ok(api.post(f"/conflicts/{own.conflict}/revert"))["ok"]
    assert {c["id"] for c in ok(api.get("/conflicts"))["conflicts"]} == sides.keys()


def test_a_possible_contradiction_becomes_a_conflict_or_goes_away(api):
    real, false = furnish("lantern").possible, furnish("quarry").possible
    approved = ok(api.post(f"/reconcile/possible/{real}/answer", json={"decision": "approved"}))
    rejected = ok(api.post(f"/reconcile/possible/{false}/answer", json={"decision": "rejected"}))
    assert (rejected["conflictId"], rejected["decision"]) == (None, "rejected")
    assert approved["conflictId"] in [c["id"] for c in ok(api.get("/conflicts"))["conflicts"]]
    assert ok(api.get("/reconcile/possible"))["possible"] == []
    refusal(api.post(f"/reconcile/possible/{real}/answer", json={"decision": "rejected"}), 409)


def test_questions_about_restatements_and_entities_can_be_answered(api):
    own = furnish("lantern")
    ok(api.post(f"/questions/{own.restatement}/answer", json={"decision": "different"}))
    ok(api.post(f"/questions/{own.entity_question}/answer", json={"decision": "same"}))
    assert (
        ok(api.get("/restatements"))["restatements"] == ok(api.get("/entities/conflicts"))["conflicts"] == []
    )
    assert {"Deploy lantern early.", "Ship lantern early."} <= set(active_texts())
    assert {e["name"]: e["aliases"] for e in ok(api.get("/entities"))["entities"]}["lantern-d"] == [
        "lantern-c"
    ]


def test_a_merge_of_entities_is_listed_and_can_be_reverted(api):
    absorbed, keeper = furnish("lantern").entities
    assert ok(api.post(f"/entities/{absorbed}/merge", json={"into": keeper}))["ok"]
    assert absorbed not in [entity["id"] for entity in ok(api.get("/entities"))["entities"]]
    assert absorbed in [merge["id"] for merge in ok(api.get("/entities/merges"))["merges"]]
    assert ok(api.post(f"/entities/merges/{absorbed}/revert"))["unfolded"] == 1
    assert absorbed in [entity["id"] for entity in ok(api.get("/entities"))["entities"]]


def test_apply_gives_the_commands_result_in_camel_case(api):
    ops = [{"body": f"The studio rent is {value}.", "memory_type": "fact"} for value in (900, 950)]
    report = ok(api.post("/apply", json={"ops": ops, "detectConflicts": True, "consolidate": "last-wins"}))
    assert report["summary"] == {
        "total": 2,
        "written": 1,
        "deduped": 0,
        "failed": 0,
        "skipped": 0,
        "consolidated": 1,
    }
    assert (report["results"][1]["consolidatedInto"], report["results"][1]["conflict"]["batchIndex"]) == (
        0,
        0,
    )
    assert ok(api.post(f"/undo/{report['batchId']}"))["removed"] == 2
    assert active_texts() == []


def test_a_batch_that_wrote_nothing_is_not_a_success(api):
    body = '{"ops": [{"body": "Fine."}, {"body": "Half \\ud800 a pair."}, 7]%s}'
    response = api.post("/apply", content=body % "")
    assert refusal(response, 400).startswith("op 1: body:")
    assert [result["skipped"] for result in response.json()["results"]] == [True, False, False]
    assert active_texts() == []
    assert ok(api.post("/apply", content=body % ', "continue_on_error": true'))["summary"]["failed"] == 2
    assert active_texts() == ["Fine."]


def test_pages_cover_a_listing_exactly_once(api):
    ok(api.post("/apply", json={"ops": [{"body": f"Note {number}."} for number in range(7)]}))
    pages, offset = [], 0
    while offset is not None:
        page = ok(api.get("/list", params={"limit": 3, "offset": offset}))
        pages.append(contents(page))
        offset = page["nextOffset"]
    assert [len(page) for page in pages] == [3, 3, 1]
    assert [text for page in pages for text in page] == contents(ok(api.get("/list?limit=0")))
    assert ok(api.get("/list?limit=7"))["nextOffset"] is None


@pytest.mark.parametrize("query", ["memoryType=task", "memory_type=task", "tag=a&tag=b", "entity=Oslo"])
def test_filters_take_either_spelling(api, query):
    save(api, "Book the van.", type="task", tags=["a", "b"], entities="Oslo")
    save(api, "Kilns cool slowly.", tags="a")
    assert contents(ok(api.get(f"/list?{query}"))) == ["Book the van."]


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "cause"),
    [
        ("GET", "/nothing", {}, 404, "no route"),
        ("POST", "/nothing/else", {}, 404, "no route"),
        ("DELETE", "/list", {}, 405, "takes GET"),
        ("GET", "/list", {"headers": {"Host": "elsewhere.invalid"}}, 400, "Host"),
        ("GET", "/list?workspce=a", {}, 400, "workspce: is not a known field"),
        ("GET", "/list?asOf=soon", {}, 400, "asOf"),
        ("GET", "/list?limit=-1", {}, 400, "limit"),
        ("GET", "/a%00b/history", {}, 400, "NUL"),
        ("POST", "/save", {}, 400, "request body"),
        ("POST", "/save", {"content": "{"}, 400, "not JSON"),
        ("POST", "/save", {"content": b'{"content": "\xff"}'}, 400, "UTF-8"),
        ("POST", "/save", {"json": {"content": "Hi.", "importance": 99}}, 400, "importance"),
        ("POST", "/save", {"json": {"content": "a\0b"}}, 400, "content: contains a NUL"),
        ("POST", "/save", {"content": "[" * 100_000}, 413, "nested"),
        ("POST", "/save", {"content": b" " * (BODY_BYTES + 1)}, 413, "limit"),
        ("POST", "/apply", {"headers": {"Content-Length": str(BATCH_BYTES + 1)}}, 413, "limit"),
        ("POST", "/apply", {"json": {"ops": [0] * 200_001}}, 413, "200,000 ops"),
        ("POST", "/query", {"json": {"query": "kiln " * 20_001}}, 413, "query"),
        ("POST", "/reconcile", {"json": {"mode": "dryrun"}}, 400, "mode"),
        ("POST", "/reconcile/stream", {"json": {"passes": ["tidy"]}}, 400, "passes"),
    ],
)
def test_every_failure_is_json_that_names_its_cause(api, method, path, options, status, cause):
    assert cause in refusal(api.request(method, path, **options), status)


def test_apply_takes_more_than_the_other_routes(api):
    ops = [{"body": f"Note {number}. {'x' * 60_000}"} for number in range(60)]
    assert ok(api.post("/apply", json={"ops": ops}))["summary"]["written"] == 60


@pytest.mark.parametrize("spelling", ["withLater", "with_later"])
def test_undo_takes_with_later_in_either_spelling(api, spelling):
    first = save(api, "The studio rent is 900.")
    ok(api.post(f"/{first['id']}/update", json={"content": "The studio rent is 950."}))
    assert ok(api.post(f"/undo/{first['batchId']}", params={spelling: True}))["state"] == "undone"
    assert not active_texts()


def test_an_unknown_query_parameter_is_refused_before_anything_changes(api):
    batch = save(api, "The kiln is hot.")["batchId"]
    assert "withLatr" in refusal(api.post(f"/undo/{batch}?withLatr=true"), 400)
    assert "workspace" in refusal(api.post("/save?workspace=ana", json={"content": "Clay keeps."}), 400)
    assert "workspace" in refusal(api.get("/status?workspace=ana"), 400)
    assert list(active_texts()) == ["The kiln is hot."]


@pytest.mark.parametrize("key", ["articleHtml", "article_html"])
@pytest.mark.parametrize("text", [{}, {"content": "The kiln is blue."}])
def test_save_says_where_markup_goes(api, key, text):
    markup = {key: "<p><mark>The kiln is blue.</mark></p>"}
    refused = api.post("/save", json=markup | text)
    assert refused.status_code == 400
    assert refused.json()["error"].endswith(
        "as an op to /apply, since /save takes only plain text in content"
    )
    assert api.post("/apply", json={"ops": [markup]}).status_code == 200
