from dataclasses import replace
from decimal import Decimal

import pytest

from memories.errors import UsageError
from reconcile.paid import calls
from reconcile.paid.budget import Budget
from reconcile.paid.calls import Caller
from reconcile.paid.prompts import Clashes, Note, recheck_prompt
from reconcile.paid.provider import choose_provider
from reconcile.paid.quotes import verified_clashes, verified_quote
from reconcile.paid.wire import Server
from tests.fake_openrouter import KEY, MODEL, Completion, Refusal

CLEAN = {"clashes": []}


def ask(fake, count=1, budget=None, stop=lambda: False, **options):
    """The caller, its answers and the dollars that it recorded."""
    server = Server(replace(choose_provider(fake.url, KEY, "", model=MODEL), **options))
    server.read_listing()
    caller = Caller(server, Budget(budget and Decimal(budget)), stop, lambda caller: None)
    questions = (
        (n, recheck_prompt(Note(f"Belief number {n}."), [Note("Another belief.")])) for n in range(count)
    )
    answers = [answer for _, answer in caller.answers(questions)]
    server.close()
    return caller, answers, float(caller.budget.billed)


def test_a_request_asks_for_strict_json_no_data_collection_and_the_listed_price(fake):
    _, answers, spent = ask(fake, budget="1")
    (call,) = fake.calls
    assert answers == [Clashes(clashes=[])]
    assert spent == pytest.approx(fake.billed)
    assert call.headers["Authorization"] == f"Bearer {KEY}"
    assert call.body["response_format"]["json_schema"]["strict"] is True
    assert call.body["provider"] == {
        "require_parameters": True,
        "data_collection": "deny",
        "max_price": {"prompt": 0.3, "completion": 2.5},
    }


def test_another_server_gets_no_routing_fields_and_a_list_that_must_end(fake):
    fake.pricing = None
    ask(fake)
    request = fake.calls[0].body
    assert "provider" not in request
    assert "Authorization" not in fake.calls[0].headers
    assert request["response_format"]["json_schema"]["schema"]["properties"]["clashes"]["maxItems"] == 1


def test_the_openrouter_key_is_not_for_other_hosts():
    assert choose_provider("https://llm.example.org/v1", KEY, "", model=MODEL).key == ""
    assert choose_provider("https://llm.example.org/v1", KEY, "own", model=MODEL).key == "own"
    assert KEY not in repr(choose_provider("", KEY, "", model=MODEL))
    assert choose_provider("http://openrouter.ai/api/v1", KEY, "", model=MODEL).key == ""
    assert choose_provider("", KEY, "", model=MODEL).key == KEY
    assert choose_provider("", "", "", model=MODEL) is None
    with pytest.raises(UsageError, match="MEMWEB_LLM_BASE_URL"):
        choose_provider("localhost:8080", "", "", model=MODEL)


@pytest.mark.parametrize(
    "reply",
    [
        Refusal(401, f"No such key: {KEY}"),
        Refusal(402),
        Refusal(403, "Key limit exceeded"),
        Refusal(404),
        Refusal(429, headers={"Retry-After": "3600"}),
    ],
)
def test_a_refusal_of_the_account_ends_all_calls_and_never_shows_the_key(fake, reply):
    fake.answer = lambda call: reply
    caller, answers, spent = ask(fake, 5, concurrency=1)
    assert (len(fake.calls), answers, spent) == (1, [None], 0)
    assert f"HTTP {reply.status}" in caller.halted
    assert KEY not in caller.halted + str(caller.failures)


@pytest.mark.parametrize(
    "reply",
    [
        Refusal(400),
        Refusal(413),
        Refusal(422),
        Refusal(403, metadata={"reasons": ["violence"]}),
        Completion(""),
        Completion("not contradictory"),
        Completion({"clashes": "none"}),
        Completion(CLEAN, finish_reason="length"),
        Completion(CLEAN, extra={"error": {"code": 400, "message": "Bad"}}),
        Completion(CLEAN, extra={"choices": [{"error": {"message": "Bad"}, "message": {"content": "{}"}}]}),
    ],
)
def test_a_failure_of_one_item_is_paid_for_not_retried_and_spares_the_rest(fake, reply):
    fake.answer = lambda call: reply if len(fake.calls) == 1 else CLEAN
    caller, answers, spent = ask(fake, 2, concurrency=1)
    assert (len(fake.calls), answers, caller.failures.total()) == (2, [None, Clashes(clashes=[])], 1)
    assert spent == pytest.approx(fake.billed)


@pytest.mark.parametrize("status", [402, 408, 429, 500, 503])
def test_a_passing_failure_is_retried_after_the_wait_that_the_server_asks_for(fake, status):
    fake.answer = lambda call: (
        Refusal(status, headers={"Retry-After": "0.1"}) if len(fake.calls) == 1 else CLEAN
    )
    _, answers, _ = ask(fake)
    assert answers == [Clashes(clashes=[])]
    assert fake.calls[1].at - fake.calls[0].at >= 0.1


def test_a_server_that_keeps_failing_is_given_up_on(fake):
    fake.answer = lambda call: Refusal(502)
    caller, _, _ = ask(fake, 200, concurrency=1)
    assert len(fake.calls) == calls.MOST_TRIES * calls.MOST_FAILURES_IN_A_ROW
    assert "HTTP 502" in caller.halted


def test_a_stop_also_prevents_retries(fake):
    fake.answer = lambda call: Refusal(500)
    ask(fake, 5, stop=fake.called.is_set, concurrency=1)
    assert len(fake.calls) == 1


def test_a_null_cost_is_priced_from_the_tokens(fake):
    fake.answer = lambda call: Completion(CLEAN, usage={"cost": None})
    assert ask(fake)[2] == pytest.approx(fake.billed)
    assert fake.billed > 0


def test_the_upstream_cost_of_an_own_key_is_added(fake):
    usage = {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}
    fake.answer = lambda call: Completion(CLEAN, usage=usage)
    assert ask(fake)[2] == pytest.approx(0.021)


def test_a_call_that_times_out_counts_at_the_most_it_can_have_cost(fake):
    fake.delay = 0.3
    caller, answers, spent = ask(fake, timeout=0.1)
    assert answers == [None]
    assert "timed out" in next(iter(caller.failures))
    assert spent == 0
    assert caller.budget.unconfirmed > 1024 * 2.5e-6


@pytest.mark.parametrize("usage", [{"completion_tokens": 1024}, {"completion_tokens": 1024, "cost": None}])
def test_parallel_calls_stay_within_the_budget_even_at_their_dearest(fake, usage):
    fake.answer, fake.delay = lambda call: Completion(CLEAN, usage=usage), 0.05
    caller, _, _ = ask(fake, 200, budget="0.05")
    assert caller.out_of_money
    assert 0.04 < fake.billed <= 0.05
    assert fake.most_at_once > 1


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("the LAUNCH is deferred", "The launch\n is deferred"),
        ("no pets", "No pets"),
        ("deferred", None),
        ("The launch is scheduled", None),
        (" ", None),
    ],
)
def test_a_quote_must_occur_and_be_long_or_a_whole_sentence(quote, found):
    assert verified_quote(quote, Note("The launch\n is deferred until spring. No pets.")) == found


def test_a_reply_cannot_point_outside_what_it_was_shown():
    belief, other = "The launch is deferred.", "The launch is scheduled."
    clash = {"belief_quote": belief, "other_quote": other, "reason": "a\0\x1b[2Jb", "confidence": 7}
    answer = Clashes(clashes=[clash | {"other": n, "verdict": "contradictory"} for n in (0, -1, 2, 1, 1)])
    assert list(verified_clashes(answer, Note(belief), [Note(other)])) == [None] * 3 + [
        (0, belief, other, "a [2Jb", 1)
    ]
