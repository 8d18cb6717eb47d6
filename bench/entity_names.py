"""How name matching treats labelled pairs of names, and how long it takes on many names."""

import argparse
import random
import time
from collections import Counter
from pathlib import Path
from zlib import crc32

from bench import corpus
from reconcile.entities.matching import CERTAIN, matches, name_of


def outcome(a: str, b: str) -> str:
    found = next(matches([name_of(a), name_of(b)]), None)
    return "apart" if found is None else "folded" if found.rank == CERTAIN else "question"


def report(title: str, rows: list[dict[str, str]]) -> None:
    for label in ("same", "different"):
        counts = Counter(outcome(row["a"], row["b"]) for row in rows if row["label"] == label)
        shares = ", ".join(
            f"{kind} {counts[kind] / counts.total():.1%}" for kind in ("folded", "question", "apart")
        )
        print(f"{title}, {counts.total()} {label} pairs: {shares}")


def time_many(rows: list[dict[str, str]], count: int) -> None:
    words = sorted({word for row in rows for side in "ab" for word in row[side].replace("-", " ").split()})
    chance = random.Random(0)
    names = {" ".join(chance.sample(words, chance.choice((1, 2, 2, 3)))) for _ in range(2 * count)}
    sample = chance.sample(sorted(names), count)
    started = time.process_time()
    found = sum(1 for _ in matches([name_of(name) for name in sample]))
    print(f"{count} names: {found} matches in {time.process_time() - started:.2f} CPU seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds entity_names.jsonl")
    rows = corpus.rows(parser.parse_args().data, "entity_names")
    report("All rows", rows)
    # Only rows with an even checksum were read while the rules were written.
    report("Unseen half", [row for row in rows if crc32(row["a"].encode()) % 2])
    time_many(rows, 20_000)


if __name__ == "__main__":
    main()
