"""Fits reconcile/detection/model/adapter.npz, a low-rank correction to the judge, on a file of examples.

An inference model calls any two different statements a contradiction. The adapter teaches it what is compatible,
and how to read headings. Needs torch and transformers, in an environment of their own.

    python -m bench.fitting.fit_adapter EXAMPLES [--go-on [--keep SHARE]]
"""

import argparse
import json
import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer

JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ADAPTER = Path(__file__).parents[2] / "reconcile" / "detection" / "model" / "adapter.npz"
LABELS = {"same": 0, "fits": 1, "clash": 2}
RANK, GAIN, BATCH, MOST_TOKENS = 16, 2.0, 16, 112
# The layers below this one stay as they are, which spares a third of the backward pass.
FIRST_ADAPTED = 3

# Token ids and a label.
Example = tuple[list[int], int]


class Adapted(torch.nn.Module):
    def __init__(self, base: torch.nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = torch.nn.Parameter(torch.randn(RANK, base.in_features) / (3 * base.in_features) ** 0.5)
        self.up = torch.nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.flatten(0, -2)
        up, down = (self.up * GAIN).bfloat16(), self.down.bfloat16()
        return self.base(rows).addmm_(rows @ down.T, up.T).unflatten(0, x.shape[:-1])


class Judge(torch.nn.Module):
    """The hub's model in bfloat16, with a forward pass for short inputs that is twice as fast as the library's."""

    def __init__(self) -> None:
        super().__init__()
        self.model = AutoModelForSequenceClassification.from_pretrained(JUDGE, dtype=torch.bfloat16)
        self.model.requires_grad_(False).eval()
        self.adapters = {
            name: Adapted(module)
            for name, module in self.model.named_modules()
            if isinstance(module, torch.nn.Linear)
            and ".layer." in name
            and int(name.split(".")[3]) >= FIRST_ADAPTED
        }
        for name, adapter in self.adapters.items():
            self.model.set_submodule(name, adapter)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        encoder, length = self.model.deberta.encoder, ids.shape[1]
        middle = encoder.position_buckets
        distances = encoder.LayerNorm(encoder.rel_embeddings.weight[middle - length : middle + length])
        padding = torch.where(ids == 0, -1e4, 0.0).bfloat16()[:, None, None, :]
        x = self.model.deberta.embeddings.LayerNorm(self.model.deberta.embeddings.word_embeddings(ids))
        for layer in encoder.layer:
            attended = _attention(layer.attention.self, x, distances, padding)
            if layer is encoder.layer[-1]:
                attended, x = attended[:, :1], x[:, :1]
            x = layer.attention.output(attended, x)
            x = layer.output(layer.intermediate(x), x)
        return self.model.classifier(self.model.pooler(x)).float()


def _attention(
    part: torch.nn.Module, x: torch.Tensor, distances: torch.Tensor, padding: torch.Tensor
) -> torch.Tensor:
    def heads(projected: torch.Tensor) -> torch.Tensor:
        return projected.unflatten(-1, (part.num_attention_heads, -1)).transpose(-2, -3).contiguous()

    query, key, value = (heads(each(x)) for each in (part.query_proj, part.key_proj, part.value_proj))
    places = torch.arange(x.shape[1])
    apart = (places[:, None] - places + x.shape[1]).expand(*query.shape[:2], -1, -1)
    by_query = (query @ heads(part.key_proj(distances)).mT).gather(-1, apart)
    by_key = (key @ heads(part.query_proj(distances)).mT).gather(-1, apart.mT).mT
    scores = (query @ key.mT + by_query + by_key) / math.sqrt(3 * query.shape[-1]) + padding
    return (scores.softmax(-1) @ value).transpose(1, 2).flatten(2)


def batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    ordered = sorted(examples, key=lambda example: len(example[0]) + rng.uniform(0, 4))
    groups = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    rng.shuffle(groups)
    return groups


def loss_of(judge: Judge, batch: list[Example]) -> torch.Tensor:
    # Few shapes, since the matrix library compiles its kernels for each.
    length = 4 * math.ceil(max(len(ids) for ids, _ in batch) / 4)
    logits = judge(torch.tensor([ids + [0] * (length - len(ids)) for ids, _ in batch]))
    # A pair that nobody labelled is taken not to clash, but it may well say the same.
    no_clash = logits[:, :2].logsumexp(1) - logits.logsumexp(1)
    labels = torch.tensor([label for _, label in batch])
    labelled = functional.cross_entropy(logits, labels.clamp(min=0), reduction="none", label_smoothing=0.02)
    return torch.where(labels < 0, -no_clash, labelled).mean()


def learn(judge: Judge, steps: list[list[Example]], rate: float) -> None:
    """Two threads take batches in turn, which is faster than two cores sharing each batch."""
    learned = [each for each in judge.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(learned, rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 25, 1 - n / len(steps)))
    updating = threading.Lock()

    def step(batch: list[Example]) -> float:
        loss = loss_of(judge, batch)
        gradients = torch.autograd.grad(loss, learned)
        with updating:
            for parameter, gradient in zip(learned, gradients, strict=True):
                parameter.grad = gradient.contiguous()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimiser.step()
            schedule.step()
        return loss.item()

    torch.set_num_threads(1)
    losses, start = [], time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        for number, loss in enumerate(pool.map(step, steps), 1):
            losses.append(loss)
            if number % 50 == 0:
                seconds = time.monotonic() - start
                print(f"{number} of {len(steps)}, {seconds:.0f} s: {np.mean(losses[-50:]):.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--go-on", action="store_true", help="Start from the adapter that is there.")
    parser.add_argument(
        "--keep", type=float, default=0, help="Blend in this share of that adapter afterwards."
    )
    parser.add_argument("--rate", type=float, default=7e-4)
    parser.add_argument("--adapter", type=Path, default=ADAPTER)
    args = parser.parse_args()
    torch.manual_seed(0)
    tokenizer, judge, rng = AutoTokenizer.from_pretrained(JUDGE), Judge(), random.Random(0)
    saved = (
        {name: value.astype(np.float32) for name, value in np.load(args.adapter).items()}
        if args.go_on
        else {}
    )
    if saved:
        for name, adapter in judge.adapters.items():
            adapter.down.data = torch.tensor(saved[f"{name}.down"])
            adapter.up.data = torch.tensor(saved[f"{name}.up"]) / GAIN
    examples = [
        (tokenizer(a, b, truncation=True, max_length=MOST_TOKENS)["input_ids"], LABELS.get(label, -1))
        for a, b, label in map(json.loads, args.examples.read_text().splitlines())
    ]
    learn(judge, batches(examples, rng), args.rate)
    arrays = {f"{name}.down": adapter.down for name, adapter in judge.adapters.items()}
    arrays |= {f"{name}.up": adapter.up * GAIN for name, adapter in judge.adapters.items()}
    # A blend of two rounds is less sure of its mistakes than either.
    blend = {
        name: (1 - args.keep) * value.detach().numpy() + args.keep * saved.get(name, 0)
        for name, value in arrays.items()
    }
    np.savez_compressed(args.adapter, **{name: value.astype(np.float16) for name, value in blend.items()})


if __name__ == "__main__":
    main()
