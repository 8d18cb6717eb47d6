"""What the detector can conclude about two memories."""

from enum import StrEnum
from typing import NamedTuple


class Relation(StrEnum):
    COMPATIBLE = "compatible"
    CONTRADICTION = "contradiction"
    LIKELY_RESTATEMENT = "likely_restatement"
    RESTATEMENT = "restatement"


class Verdict(NamedTuple):
    """The two numbers say which sentence of each memory is at issue."""

    relation: Relation
    confidence: float = 0.0
    older_sentence: int = 0
    newer_sentence: int = 0


COMPATIBLE = Verdict(Relation.COMPATIBLE)


class Inference(NamedTuple):
    """The model's probabilities for one premise and hypothesis, and whether it read and knew every word."""

    follows: float
    clashes: float
    is_understood: bool
