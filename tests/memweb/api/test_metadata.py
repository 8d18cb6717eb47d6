import json

import pytest

from tests.api_support import ok, refusal
from tests.conftest import empty_store

OWN = {"ticket_id": 7, "camelKey": None, "Straße": [{"deep_key": 0.5}, " ", ""], "metadata": {"a_b": True}}


def test_metadata_comes_back_as_sent_and_outlasts_a_repeat_a_correction_and_an_export(api, cli, tmp_path):
    saved = ok(api.post("/save", json={"content": "The kiln is blue.", "metadata": OWN}))
    assert ok(api.post("/query", json={"query": "kiln"}))["memories"][0]["metadata"] == OWN

    repeat = ok(
        api.post("/save", json={"content": "The kiln is blue.", "metadata": {"ticket_id": 8, "n": 1}})
    )
    assert ok(api.get(f"/{saved['id']}"))["metadata"] == OWN | {"ticket_id": 8, "n": 1}
    ok(api.post(f"/undo/{repeat['batchId']}"))

    corrected = ok(api.post(f"/{saved['id']}/update", json={"content": "The kiln is teal."}))
    cli("export", "--file", tmp_path / "all.jsonl")
    empty_store()
    cli("import", tmp_path / "all.jsonl")
    assert cli("read", corrected["path"]).data["metadata"] == OWN


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ('{"a": "%s"}' % ("x" * 16_384), "16,384 characters"),
        ('{"a": [[[[[[[[1]]]]]]]]}', "8 levels"),
        ('{"a": NaN}', "not finite"),
        ('{"a": 1e300}', "64 bits"),
        ('{"a\\u0000": 1}', "NUL"),
        ('{"a": "\\ud800"}', "UTF-8"),
        ("[1]", "dictionary"),
    ],
    ids=lambda each: each[:20],
)
def test_metadata_that_could_not_be_given_back_is_refused(api, metadata, cause):
    body = json.dumps({"content": "The kiln is blue.", "metadata": "?"}).replace('"?"', metadata)
    error = refusal(api.post("/save", content=body), 400)
    assert error.startswith("metadata:")
    assert cause in error


def test_the_words_that_a_hit_dates_come_back_as_written(api):
    ok(api.post("/save", json={"content": "The kiln is fired next week.", "validFrom": "2025-03-04"}))
    assert list(ok(api.post("/query", json={"query": "kiln"}))["memories"][0]["dates"]) == ["next week"]
