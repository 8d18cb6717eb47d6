"""The local inference model: does one sentence follow from another, clash with it, or neither?"""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from memories.errors import ModelUnavailable
from memories.rules.text import digest
from memories.vectors.onnx.model_files import (
    LoadedOnce,
    cores,
    derived_graph,
    equal_length_jobs,
    files_on_disk,
    model_file,
    open_session,
    open_tokenizer,
    session_options,
)
from reconcile.detection.verdicts import Inference

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ADAPTER = Path(__file__).with_name("adapter.npz")
WEIGHTS = ("model.safetensors",)
GRAPHS = ("onnx/model.onnx", "model.onnx")
MOST_TOKENS = 128
MOST_CHARACTERS = 8 * MOST_TOKENS
TOKENS_PER_RUN = 160
ANSWERS_KEPT = 20_000


class _Job(NamedTuple):
    rows: list[int]
    ids: list[list[int]]
    segments: list[list[int]]


class Judge:
    def __init__(self, name: str, adapter: Path | None = ADAPTER) -> None:
        self.name = name
        config = json.loads(model_file(name, ["config.json"]).read_bytes())
        labels = {label.lower(): int(number) for number, label in config.get("id2label", {}).items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ValueError("its config.json has no labels for entailment and contradiction")
        self._columns = [labels["entailment"], labels["contradiction"]]
        self._tokenizer = open_tokenizer(name, MOST_TOKENS)
        source = model_file(name, WEIGHTS + GRAPHS if config.get("model_type") == "deberta-v2" else GRAPHS)
        graph = source if source.suffix == ".onnx" else _converted(source, config, adapter)
        self._session = open_session(graph, session_options())
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.is_adapted = "adapted" in self._session.get_modelmeta().custom_metadata_map
        self._answered: dict[bytes, Inference] = {}

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each premise and hypothesis, the probabilities of entailment and contradiction."""
        if len(self._answered) > ANSWERS_KEPT:
            self._answered = {}
        # Logs repeat their lines. The key is a hash, so that no text outlives its memory here.
        answered, keys = self._answered, [digest(repr(pair)) for pair in pairs]
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in answered}
        answered.update(zip(new, self._inferred(list(new.values())), strict=True))
        return [answered[key] for key in keys]

    def _inferred(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        results: dict[int, Inference] = {}
        try:
            jobs = self._jobs(pairs)
            with ThreadPoolExecutor(cores()) as pool:
                for job, found in zip(jobs, pool.map(self._run, jobs), strict=True):
                    results.update(zip(job.rows, found, strict=True))
        except Exception as error:  # onnxruntime raises bare Exception subclasses
            raise _judges.unavailable(self.name, type(error).__name__) from error
        return [results[row] for row in range(len(pairs))]

    def _jobs(self, pairs: Sequence[tuple[str, str]]) -> list[_Job]:
        cut = ((premise[:MOST_CHARACTERS], hypothesis[:MOST_CHARACTERS]) for premise, hypothesis in pairs)
        encoded = [self._tokenizer.encode(texts, encode_special_tokens=True) for texts in cut]
        return [
            _Job(rows, [encoded[row].ids for row in rows], [encoded[row].type_ids for row in rows])
            for rows in equal_length_jobs([len(each) for each in encoded], TOKENS_PER_RUN)
        ]

    def _run(self, job: _Job) -> list[Inference]:
        import numpy as np

        ids = np.array(job.ids, np.int64)
        given = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array(job.segments, np.int64),
        }
        logits = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        shares = (odds / odds.sum(axis=1, keepdims=True))[:, self._columns]
        return [Inference(follows, clashes) for follows, clashes in shares.tolist()]


def _converted(weights: Path, config: dict[str, Any], adapter: Path | None) -> Path:
    def make(target: Path) -> None:
        from reconcile.detection.model.conversion import convert

        convert(weights, config, adapter, target, MOST_TOKENS)

    recipe = [*filter(None, [adapter]), Path(__file__).with_name("conversion.py")]
    return derived_graph("judge", weights, recipe, make)


_judges = LoadedOnce(Judge, "contradiction model", "MEMWEB_JUDGE")


def judge_name() -> str | None:
    """The model that the settings choose, without loading it. None if it is switched off."""
    return (settings.MEMWEB_JUDGE_MODEL or DEFAULT_MODEL) if settings.MEMWEB_JUDGE else None


def load_judge() -> Judge:
    name = judge_name()
    if name is None:
        raise ModelUnavailable("The contradiction model is off (MEMWEB_JUDGE=off).", ["Set MEMWEB_JUDGE=on."])
    return _judges.get(name)


def start_loading_judge() -> None:
    """Load it on another core. A download, and the report of any failure, are left to `load_judge`."""

    def load() -> None:
        with suppress(ModelUnavailable):
            load_judge()

    name = judge_name()
    if name and any(file.name in WEIGHTS + GRAPHS for file in files_on_disk(name)):
        # No daemon: onnxruntime aborts the process if Python exits while it is loading.
        threading.Thread(target=load).start()
