"""What re-checking 200 beliefs costs and how long it takes, against a loopback server that bills by the token."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import CompiledTokenizer, Tokenizer

from tests.fake_openrouter import Call, FakeOpenRouter, clash_with

# Gemini's tokenizer is not public. GPT-2's vocabulary is smaller than today's, so it errs towards more tokens.
TOKENIZER = "openai-community/gpt2"
REPLY_SECONDS = 1.0
CALLS_PER_FINDING = 10


def memweb(env: dict[str, str], *arguments: str, stdin: str = "") -> dict[str, Any]:
    command = [sys.executable, "-m", "memweb", *arguments]
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)["data"]


def measure(name: str, texts: list[str], tokenizer: CompiledTokenizer) -> None:
    numbers = itertools.count(1)

    def answer(call: Call) -> dict[str, Any]:
        return {"clashes": [] if next(numbers) % CALLS_PER_FINDING else [clash_with(call, 1)]}

    def count_tokens(text: str) -> int:
        return len(tokenizer.encode(text).ids)

    with FakeOpenRouter(answer, REPLY_SECONDS, count_tokens) as fake, tempfile.TemporaryDirectory() as folder:
        env = {key: value for key, value in os.environ.items() if not key.startswith("MEMWEB_")}
        env |= fake.env | {"MEMWEB_HOME": f"{folder}/home"}
        recheck = ("reconcile", "--pass", "llm_recheck")
        try:
            memweb(env, "apply", stdin="\n".join(json.dumps({"body": text}) for text in texts))
            estimate = memweb(env, *recheck, "--dry-run")["estimate"]["usd"]
            started = time.perf_counter()
            run = memweb(env, *recheck)["run"]
            print(
                f"Store {name}, {len(texts)} memories: {run['scanned']} beliefs in "
                f"{time.perf_counter() - started:.1f} s, {run['llm_calls']} calls, {run['possible']} findings, "
                f"{run['spent_input_tokens']} tokens in, {run['spent_output_tokens']} out, ${fake.billed:.4f}"
            )
            fake.delay = 0
            while memweb(env, *recheck)["run"]["scanned"]:
                pass
            repeat = memweb(env, *recheck)["run"]["llm_calls"]
            print(
                f"    whole backlog ${fake.billed:.4f}, estimated ${estimate:.4f}; a repeat made {repeat} calls"
            )
        finally:
            memweb(env, "stop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds quiet_stores.jsonl")
    text = (parser.parse_args().data / "quiet_stores.jsonl").read_text(encoding="utf-8")
    rows = [json.loads(line) for line in text.splitlines()]
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()
    for name, members in itertools.groupby(rows, key=lambda row: row["store"]):
        measure(name, [row["text"] for row in members], tokenizer)
    measure("of all rows", [row["text"] for row in rows], tokenizer)


if __name__ == "__main__":
    main()
