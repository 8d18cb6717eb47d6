"""Runs many paid calls at once. Stop, budget and retries are decided in the calling thread."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from decimal import Decimal
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from reconcile.paid.budget import Budget, most_cost
from reconcile.paid.prompts import Prompt
from reconcile.paid.wire import Next, Reply, Server

Item = TypeVar("Item")

MOST_TRIES = 3
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 60
MOST_FAILURES_IN_A_ROW = 16
_POLL_SECONDS = 0.2


class Spend(NamedTuple):
    """What one call cost."""

    usd: Decimal
    input_tokens: int
    output_tokens: int


@dataclass(eq=False)
class _Call:
    item: Any
    prompt: Prompt
    tries: int = 0
    reserved: Decimal = Decimal(0)


class Caller:
    """One for a whole run, so that its passes share a budget and a reason to give up."""

    def __init__(
        self,
        server: Server,
        budget: Budget,
        should_stop: Callable[[], bool],
        on_spend: Callable[[Spend], None],
    ) -> None:
        self.server = server
        self.budget = budget
        self.should_stop = should_stop
        self.on_spend = on_spend
        self.halted = ""
        self._has_seen_bill = False
        self._failures_in_a_row = 0
        self._resume_at = 0.0
        self.start_pass()

    def start_pass(self) -> None:
        self.out_of_money = False
        self.failures: Counter[str] = Counter()
        self.answered = 0
        self.unbilled = 0

    def answers(self, questions: Iterable[tuple[Item, Prompt]]) -> Generator[tuple[Item, Any], None, None]:
        """Each item that was asked about, with its answer, or None if the call failed.

        After a stop no call starts, and those under way are awaited, since they are paid for.
        """
        fresh = (_Call(item, prompt) for item, prompt in questions)
        waiting: deque[_Call] = deque()
        flying: set[_Call] = set()
        landed: SimpleQueue[tuple[_Call, Reply]] = SimpleQueue()
        is_open = True
        try:
            while True:
                while is_open and landed.empty() and len(flying) < self._width():
                    if not waiting and (call := next(fresh, None)):
                        waiting.append(call)
                    if waiting and (self.halted or self.should_stop()):
                        is_open = False
                    elif not waiting or time.monotonic() < self._resume_at:
                        break
                    elif self._reserve(waiting[0]):
                        call = waiting.popleft()
                        flying.add(call)
                        threading.Thread(target=self._send, args=(call, landed), daemon=True).start()
                    else:
                        # Calls under way may yet return part of their reservations.
                        self.out_of_money = not flying
                        is_open = not self.out_of_money
                        break
                if not flying and not (is_open and waiting):
                    return
                try:
                    call, reply = landed.get(timeout=_POLL_SECONDS)
                except Empty:
                    continue
                flying.remove(call)
                self._settle(call, reply)
                if reply.next is Next.RETRY and is_open and self._may_retry(call, reply):
                    waiting.appendleft(call)
                else:
                    yield call.item, self._answer(call, reply)
        finally:
            for call in flying:
                self._settle(call, Reply())

    def _width(self) -> int:
        """Under a budget the first call goes alone, to see whether the bills match the rates."""
        is_probing = self.budget.limit is not None and not self._has_seen_bill
        return 1 if is_probing else self.server.provider.concurrency

    def _reserve(self, call: _Call) -> bool:
        provider = self.server.provider
        most = Decimal(0)
        if provider.rates:
            most = most_cost(provider.rates, call.prompt.size, provider.most_output_tokens)
        reserved = self.budget.reserve(most)
        call.reserved = reserved or Decimal(0)
        return reserved is not None

    def _send(self, call: _Call, landed: SimpleQueue[tuple[_Call, Reply]]) -> None:
        call.tries += 1
        try:
            reply = self.server.ask(call.prompt, cap_price=self.budget.limit is not None)
        except Exception as error:
            # The calling thread waits for every call, so each must land.
            reply = Reply(failure=f"The call failed with {type(error).__name__}.", next=Next.HALT)
        landed.put((call, reply))

    def _settle(self, call: _Call, reply: Reply) -> None:
        billed, rates = reply.cost, self.server.provider.rates
        if billed is None and rates and reply.input_tokens:
            billed = rates.price(reply.input_tokens, reply.output_tokens)
        self.budget.settle(call.reserved, billed)
        if not reply.refused:
            self._has_seen_bill = True
            self.unbilled += billed is None
        presumed = Decimal(0) if reply.refused else call.reserved
        self.on_spend(Spend(presumed if billed is None else billed, reply.input_tokens, reply.output_tokens))

    def _may_retry(self, call: _Call, reply: Reply) -> bool:
        """Hold back every call for as long as the server asks, since its limit is on all of them."""
        delay = (
            FIRST_RETRY_SECONDS * 2 ** (call.tries - 1) if reply.retry_after is None else reply.retry_after
        )
        if delay > LONGEST_RETRY_SECONDS:
            self.halted = f"{reply.failure} (The server asks to wait {delay:.0f} s.)"
            return False
        if call.tries < MOST_TRIES or reply.retry_after is not None:
            self._resume_at = max(self._resume_at, time.monotonic() + delay)
        return call.tries < MOST_TRIES

    def _answer(self, call: _Call, reply: Reply) -> Any:
        answer = None if reply.failure else call.prompt.read(reply.content)
        if answer is not None:
            self.answered += 1
            self._failures_in_a_row = 0
            return answer
        cause = reply.failure or "The reply was not the JSON that was asked for."
        self.failures[cause] += 1
        self._failures_in_a_row += 1
        if reply.next is Next.HALT:
            self.halted = cause
        elif self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            self.halted = self.halted or f"{MOST_FAILURES_IN_A_ROW} calls in a row failed. {cause}"
        return None
