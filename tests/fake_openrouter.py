"""A loopback server that replies and bills as OpenRouter documents."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "google/gemini-3.5-flash-lite"
KEY = "sk-or-test-not-a-real-key"
INPUT_RATE, OUTPUT_RATE = 0.30e-6, 2.50e-6


@dataclass
class Call:
    body: dict
    headers: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def kind(self):
        """clashes, conflict_decision or entity_decision."""
        return self.body["response_format"]["json_schema"]["name"]

    @property
    def most_tokens(self):
        return self.body.get("max_tokens") or self.body["max_completion_tokens"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])


@dataclass
class Completion:
    """HTTP 200. `usage` overrides what is reported; a number in its `cost` is also what is billed."""

    content: object
    finish_reason: str = "stop"
    usage: dict = field(default_factory=dict)
    extra: dict = field(default_factory=dict)


@dataclass
class Refusal:
    status: int
    message: str = "Refused"
    headers: dict = field(default_factory=dict)
    metadata: dict | None = None


@dataclass
class Verbatim:
    """A reply in another provider's shape, which is sent as it is."""

    document: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def nothing_to_report(call):
    return {
        "clashes": {"clashes": []},
        "conflict_decision": {"reason": "Nothing settles it.", "action": "unsure", "candidate": 0},
        "entity_decision": {"reason": "Nothing settles it.", "verdict": "unsure"},
    }[call.kind]


def clash_with(call, number, **changes):
    return {
        "other": int(number),
        "belief_quote": call.data["belief"],
        "other_quote": call.data["others"][str(number)],
        "reason": "The two statements give different current values for the same subject.",
        "verdict": "contradictory",
        "confidence": 0.9,
    } | changes


class FakeOpenRouter(ThreadingHTTPServer):
    """Use as a context manager. Set `answer` to a function from a Call to JSON, a Completion or a Refusal."""

    request_queue_size = 128

    def __init__(self, answer=nothing_to_report, delay=0.0, count_tokens=lambda text: len(text) // 4 + 1):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.delay, self.count_tokens = answer, delay, count_tokens
        self.pricing = {"prompt": f"{INPUT_RATE:.8f}", "completion": f"{OUTPUT_RATE:.8f}"}
        self.models = [MODEL]
        self.calls, self.billed, self.most_at_once = [], 0.0, 0
        self.called = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1"
        self.env = {"MEMWEB_LLM_BASE_URL": self.url, "OPENROUTER_API_KEY": KEY}
        self._at_once, self._lock = 0, threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def complete(self, call):
        with self._lock:
            self.calls.append(call)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        self.called.set()
        time.sleep(self.delay)
        reply = self.answer(call)
        with self._lock:
            self._at_once -= 1
        if isinstance(reply, Verbatim):
            return reply.status, reply.document, reply.headers
        if isinstance(reply, Refusal):
            error = {"code": reply.status, "message": reply.message, "metadata": reply.metadata}
            return reply.status, {"error": error}, reply.headers
        return 200, self._bill(call, reply if isinstance(reply, Completion) else Completion(reply)), {}

    def _bill(self, call, reply):
        content = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
        prompt = "\n".join(message["content"] for message in call.body["messages"])
        usage = {
            "prompt_tokens": self.count_tokens(prompt + json.dumps(call.body["response_format"])),
            "completion_tokens": min(self.count_tokens(content), call.most_tokens),
        } | reply.usage
        cost = usage["prompt_tokens"] * INPUT_RATE + usage["completion_tokens"] * OUTPUT_RATE
        usage.setdefault("cost", cost)
        usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
        with self._lock:
            self.billed += cost if usage["cost"] is None else usage["cost"]
        choice = {"message": {"role": "assistant", "content": content}, "finish_reason": reply.finish_reason}
        return {
            "object": "chat.completion",
            "model": MODEL,
            "choices": [choice],
            "usage": usage,
        } | reply.extra


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(
            200, {"data": [{"id": name, "pricing": self.server.pricing} for name in self.server.models]}, {}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(*self.server.complete(Call(body, dict(self.headers))))

    def _send(self, status, document, headers):
        payload = json.dumps(document).encode()
        try:
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(payload),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *arguments):
        pass
