"""Compares the converted 8-bit judge with the same weights in `transformers`. Needs torch and transformers.

python -m bench.check_judge
"""

import time

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from bench.labelled_stores import read_stores
from reconcile.detection.judge import ADAPTER, DEFAULT_MODEL, Judge


@torch.no_grad()
def main() -> None:
    pairs = [(pair.older, pair.newer) for store in read_stores("calibrate") for pair in store.pairs[::3]]
    judge = Judge(DEFAULT_MODEL)
    started = time.process_time()
    ours = np.array([found[:2] for found in judge.infer(pairs)])
    print(f"{len(pairs) / (time.process_time() - started):.0f} pairs a CPU-second")
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    adapter = {name: torch.tensor(value).float() for name, value in np.load(ADAPTER).items()}
    for name, module in model.named_modules():
        if f"{name}.up" in adapter:
            module.weight += adapter[f"{name}.up"] @ adapter[f"{name}.down"]
    given = tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    gaps = np.abs(model(**given).logits.softmax(1)[:, [0, 2]].numpy() - ours).max(axis=1)
    print(
        f"{len(pairs)} pairs: probabilities differ by {gaps.mean():.4f} on average and {gaps.max():.4f} at most"
    )
    raise SystemExit(int(gaps.mean() > 0.05))


if __name__ == "__main__":
    main()
