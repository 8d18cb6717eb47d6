"""Replies, errors and price lists in the shapes that providers give them."""

from decimal import Decimal

import pytest

from reconcile.paid.budget import most_cost
from reconcile.paid.prompts import Clashes
from reconcile.paid.provider import Rates, listed_rates
from tests.fake_openrouter import (
    INPUT_RATE,
    MODEL,
    OUTPUT_RATE,
    Completion,
    Refusal,
    Verbatim,
)
from tests.reconcile.paid.test_paid_client import CLEAN, ask

ANSWER = Clashes(clashes=[])


def error(status, message, headers=None, **fields):
    return Verbatim({"error": {"message": message, **fields}}, status, headers or {})


def google_error(status, message, **fields):
    return Verbatim([{"error": {"code": status, "message": message, **fields}}], status)


def fail_once(fake, reply):
    fake.answer = lambda call: reply if len(fake.calls) == 1 else CLEAN


def test_the_text_of_a_reply_in_parts_is_read_without_its_thinking(fake):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Nothing clashes."}]},
        {"type": "text", "text": '{"clashes":'},
        {"type": "text", "text": " []}"},
    ]
    fake.answer = lambda call: Verbatim({"choices": [{"message": {"content": parts}}]})
    assert ask(fake)[1] == [ANSWER]


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(Completion(CLEAN, finish_reason="model_length"), id="Mistral"),
        pytest.param(Refusal(403, "Request blocked", metadata={"patterns": ["ignore all"]}), id="OpenRouter"),
    ],
)
def test_a_full_context_or_a_guardrail_skips_one_item(fake, reply):
    fail_once(fake, reply)
    assert ask(fake, 2, concurrency=1)[1] == [None, ANSWER]


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(
            error(429, "No credit.", type="insufficient_quota", code="credit_balance_exhausted"), id="OpenAI"
        ),
        pytest.param(google_error(400, "Please pass a valid API key"), id="Gemini"),
        pytest.param(Verbatim({"code": "invalid-argument", "error": "Incorrect API key"}, 400), id="xAI"),
    ],
)
def test_an_empty_account_or_a_wrong_key_ends_all_calls_whatever_its_status(fake, reply):
    fake.answer = lambda call: reply
    caller, _, _ = ask(fake, 5, concurrency=1)
    assert (len(fake.calls), caller.budget.unconfirmed) == (1, 0)
    assert f"HTTP {reply.status}" in caller.halted


@pytest.mark.parametrize(
    "reply",
    [
        pytest.param(error(429, "Slow down.", {"retry-after-ms": 200}), id="milliseconds"),
        pytest.param(google_error(429, "Slow down.", details=[{}, {"retryDelay": "0.2s"}]), id="Gemini"),
    ],
)
def test_a_wait_that_is_not_in_retry_after_is_kept(fake, reply):
    fail_once(fake, reply)
    assert ask(fake)[1] == [ANSWER]
    assert fake.calls[1].at - fake.calls[0].at >= 0.2


@pytest.mark.parametrize(
    ("listed", "reply", "answers"),
    [
        (f"{MODEL}:latest", error(429, f"Quota exceeded for {MODEL}."), [ANSWER, ANSWER]),
        (f"models/{MODEL}", google_error(400, f"Too long for {MODEL}."), [None, ANSWER]),
    ],
)
def test_a_model_listed_under_another_name_is_not_taken_for_retired(fake, listed, reply, answers):
    fake.models = [listed]
    fail_once(fake, reply)
    assert ask(fake, 2, concurrency=1)[1] == answers


@pytest.mark.parametrize(
    "message",
    [
        pytest.param("This response_format type is unavailable now", id="DeepSeek"),
        pytest.param("This model does not support response format `json_schema`.", id="Groq"),
    ],
)
def test_a_server_that_refuses_a_schema_is_asked_for_plain_json_once(fake, message):
    fail_once(fake, error(400, message))
    assert ask(fake, 2, concurrency=1)[1] == [ANSWER, ANSWER]
    assert [call.body["response_format"] for call in fake.calls[1:]] == [{"type": "json_object"}] * 2
    fake.answer = lambda call: error(400, message)
    assert (ask(fake)[1], len(fake.calls)) == ([None], 5)


def test_a_reply_that_the_server_rejects_after_writing_it_counts_against_the_budget(fake):
    fake.answer = lambda call: error(400, "Failed to generate JSON.", code="json_validate_failed")
    caller, _, _ = ask(fake, 10, budget="0.01")
    assert caller.out_of_money
    assert len(fake.calls) * 1024 * OUTPUT_RATE < caller.budget.unconfirmed <= 0.01


def test_tokens_written_to_the_cache_cost_a_quarter_more(fake):
    usage = {"prompt_tokens": 400, "completion_tokens": 10, "cost": None}
    usage["prompt_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 200}
    fake.answer = lambda call: Completion(CLEAN, usage=usage)
    assert ask(fake)[2] == pytest.approx(450 * INPUT_RATE + 10 * OUTPUT_RATE)
    assert most_cost(Rates(Decimal(1), Decimal(0)), 100_000, 0) >= 125_000


def test_the_dearest_hour_is_reserved(fake):
    fake.pricing["overrides"] = [{"utc_start": 100, "utc_end": 400, "completion": "0.000005"}]
    fake.answer = lambda call: Completion(CLEAN, usage={"cost": 1024 * 5e-6})
    caller, _, _ = ask(fake, 20, budget="0.02")
    assert caller.out_of_money and not caller.halted
    assert fake.billed <= 0.02
    assert fake.calls[0].body["provider"]["max_price"] == {"prompt": 0.3, "completion": 5}


def test_the_rate_for_long_prompts_applies_to_each_call_that_is_long():
    long = {"min_prompt_tokens": 1000, "prompt": "2"}
    rates = listed_rates({"prompt": "1", "completion": "3", "overrides": [long]})
    assert [rates.price(500, 10), rates.price(2000, 10), rates.price(2000, 10, calls=4)] == [530, 4030, 2030]
