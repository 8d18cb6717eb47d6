"""Small logistic scores over cheap features. `bench/fit_scores.py` fits their weights.

Every feature depends on the two texts alone, so a pair scores the same in any store and any order of work.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from reconcile.detection import alignment
from reconcile.detection import vocabulary as english
from reconcile.detection.reading import Reading
from reconcile.detection.verdicts import Inference

WEIGHTS = Path(__file__).with_name("weights.json")

Features = dict[str, float]


def pair_features(a: Reading, b: Reading, cosine: float) -> Features:
    shared = len(a.content & b.content)
    words = {*a.words, *b.words}
    kinds_a = {amount.kind for term, amount in a.amounts.items() if term not in b.amounts}
    kinds_b = {amount.kind for term, amount in b.amounts.items() if term not in a.amounts}
    subjects = [r.content.intersection(r.terms[: r.verb_at]) for r in (a, b)]
    return {
        "bias": 1,
        "cosine": cosine,
        "overlap": shared / max(1, min(len(a.content), len(b.content))),
        "shared_words": min(shared, 3) / 3,
        "shared_name": bool(a.names & b.names),
        "same_subject": bool(subjects[0]) and subjects[0] == subjects[1],
        "subject_names_differ": alignment.subject_names_differ(a, b),
        "amounts_differ": bool(kinds_a & kinds_b),
        "one_has_amount": bool(a.amounts) != bool(b.amounts),
        "both_dated": bool(a.dates - b.dates and b.dates - a.dates),
        "both_past": a.is_past and b.is_past,
        "negation_differs": bool(a.negations) != bool(b.negations),
        "change": not english.CHANGES.isdisjoint(words),
        "exception": not english.EXCEPTIONS.isdisjoint(words),
        "sweeping": not english.SWEEPING.isdisjoint(words),
    }


def model_features(pair: Features, answers: Sequence[Inference]) -> Features:
    """What the final score sees: the model's answers in both directions, and what it tends to miss."""
    kept = (
        "bias",
        "cosine",
        "subject_names_differ",
        "both_past",
        "exception",
        "amounts_differ",
        "shared_words",
    )
    return {name: pair[name] for name in kept} | {
        "strongest": _log_odds(max(answer.clashes for answer in answers)) / 4,
        "weakest": _log_odds(min(answer.clashes for answer in answers)) / 4,
    }


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-3) / (1 - probability + 1e-3))


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_bytes())


def score(name: str, features: Mapping[str, float]) -> float:
    """`promise`: is the pair worth a model call? `adapted` and `plain`: is it a contradiction?"""
    return 1 / (1 + math.exp(-sum(weight * features[each] for each, weight in _weights()[name].items())))
