"""Small logistic scores over cheap features. `bench/fitting/fit_scores.py` fits their weights.

Facts that stand alone and statements of documents differ too much for one set, so each has its own.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from memories.rules.subjects import are_apart
from reconcile.detection import places
from reconcile.detection.rules import alignment, english
from reconcile.detection.rules.parsing import Parse
from reconcile.detection.rules.stances import Stance
from reconcile.detection.statements import Sentence
from reconcile.detection.verdicts import Inference

WEIGHTS = Path(__file__).with_name("weights.json")
# The cosine of unrelated texts, which stands in for missing neighbours.
BACKGROUND = 0.2

Features = dict[str, float]


def pair_features(a: Parse, b: Parse, cosine: float) -> Features:
    shared = len(a.content & b.content)
    words = {*a.words, *b.words}
    kinds_a = {amount.kind for term, amount in a.amounts.items() if term not in b.amounts}
    kinds_b = {amount.kind for term, amount in b.amounts.items() if term not in a.amounts}
    in_line = alignment.share_in_line(a, b)
    return {
        "bias": 1,
        "in_line": in_line,
        "same_predicate": in_line >= 0.6 and alignment.gap_between(a, b).start > a.verb_at > 0,
        "both_name_more": bool(a.names - b.content and b.names - a.content),
        "both_have_amounts": bool(a.amounts and b.amounts),
        "length_gap": abs(len(a.words) - len(b.words)) / max(len(a.words), len(b.words), 1),
        "cosine": cosine,
        "overlap": shared / max(1, min(len(a.content), len(b.content))),
        "shared_words": min(shared, 3) / 3,
        "shared_name": bool(a.names & b.names),
        "same_subject": bool(a.subject) and a.subject == b.subject,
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


def document_features(a: Sentence, b: Sentence, cosine: float) -> Features:
    ours, theirs = a.statement, b.statement
    stances = {a.stance, b.stance}
    shorter, longer = sorted((len(a.terms), len(b.terms)))
    other_status = places.differ_in_status(a, b)
    is_copy = a.terms == b.terms and a.stance == b.stance
    return pair_features(a.parsed, b.parsed, cosine) | {
        "cosine_squared": cosine**2,
        "is_copy": is_copy,
        "one_within_other": a.terms <= b.terms or b.terms <= a.terms,
        "shorter": math.log(1 + shorter) / 3,
        "longer": math.log(1 + longer) / 3,
        "fragment": shorter <= 2,
        "other_measure": a.measures_differ(b),
        "rival_tools": bool(a.rivals & b.tools or b.rivals & a.tools),
        "other_status": other_status,
        "other_status_cosine": other_status * cosine,
        "one_open": Stance.OPEN in stances and len(stances) > 1,
        "same_status": stances in ({Stance.OPEN}, {Stance.DONE}),
        "one_forbidden": Stance.FORBIDDEN in stances and len(stances) > 1,
        "one_file": places.in_one_file(ours, theirs),
        "one_block": places.in_one_block(ours, theirs),
        "one_context": a.context == b.context,
        "one_heading": a.context[-1:] == b.context[-1:] and a.context != b.context,
        "contexts_apart": are_apart(a.context, b.context),
        "named_by_context": bool(
            (a.terms - b.terms) & b.context_terms or (b.terms - a.terms) & a.context_terms
        ),
        "later_sentence": (a.number > 0) + (b.number > 0),
        "code": a.is_code or b.is_code,
    }


def gate_features(pair: Features, cosines: Sequence[float]) -> Features:
    """Adds how far the pair stands out among a memory's neighbours, whose `cosines` come best first."""
    crowd = [*cosines[2:5], BACKGROUND, BACKGROUND, BACKGROUND][:3]
    closer = sum(cosine > pair["cosine"] + 1e-4 for cosine in cosines[:5])
    return pair | {"crowd": sum(crowd) / 3, "rank": math.log(1 + closer)}


def final_features(a: Sentence, b: Sentence, cosine: float, answers: Sequence[Inference]) -> Features:
    """The model's answers in both directions, beside what it tends to miss."""
    return document_features(a, b, cosine) | {
        "strongest": _log_odds(max(answer.clashes for answer in answers)) / 4,
        "weakest": _log_odds(min(answer.clashes for answer in answers)) / 4,
    }


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-3) / (1 - probability + 1e-3))


@cache
def weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS.read_bytes())


def score(name: str, features: Mapping[str, float]) -> float:
    """A promise says whether a pair is worth a model call, and a clash whether it is a contradiction."""
    return 1 / (1 + math.exp(-sum(weight * features[each] for each, weight in weights()[name].items())))
