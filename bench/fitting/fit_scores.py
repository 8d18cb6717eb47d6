"""Fits reconcile/detection/weights.json.

A promise (is a pair worth a model call?) is fitted on all the text that is not held out. A final score is fitted
only on text that the adapter never saw: bench/quality/stores/calibrate, and the development projects.

    python -m bench.fitting.fit_scores --data FOLDER --clones FOLDER [--only SCORE ...]
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.fitting import corpus as corpora
from bench.fitting.corpus import Corpus
from bench.quality.labelled_stores import read_stores
from reconcile.detection import detector, scoring, sweep
from reconcile.detection.model.judge import DEFAULT_MODEL, Judge
from reconcile.detection.vectors import SentenceVectors

# What the final scores see. There are too few labelled pairs to weigh more.
FOR_FACTS = (
    "bias cosine subject_names_differ both_past exception amounts_differ shared_words strongest weakest"
)
FOR_DOCUMENTS = """bias cosine strongest weakest amounts_differ other_measure one_block contexts_apart other_status
    same_status later_sentence rival_tools negation_differs overlap"""

# Written lines far outnumber real clashes, and are easier to find.
WEIGHT_OF_WRITTEN = 0.2

# Features, a label and a weight.
Row = tuple[scoring.Features, bool, float]


def logistic(rows: Sequence[Row], penalty: float, names: Sequence[str] = ()) -> dict[str, float]:
    """Ridge logistic regression by Newton's method."""
    names = names or list(rows[0][0])
    x = np.array([[features[name] for name in names] for features, *_ in rows], float)
    y, counts = np.array([row[1:] for row in rows], float).T
    ridge = np.diag([1e-6 if name == "bias" else penalty for name in names])
    weights = np.zeros(len(names))
    for _ in range(30):
        p = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ (counts * (p - y)) + ridge @ weights
        weights -= np.linalg.solve((x.T * counts * p * (1 - p)) @ x + ridge, slope)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def promise_rows(among: list[Corpus], vectors: SentenceVectors, in_document: bool) -> Iterator[Row]:
    for corpus in among:
        for prospect in corpus.prospects(vectors):
            label = corpus.label(prospect.own, prospect.other)
            is_wanted = label in ("clash", "same")
            if label == "unsure" or prospect.own.statement.is_in_document != in_document:
                continue
            # In documents, questions about restatements should not crowd out those about clashes.
            counts_less = corpus.added or (in_document and label == "same")
            if is_wanted or not corpus.added:
                yield prospect.features, is_wanted, WEIGHT_OF_WRITTEN if counts_less else 1


def clash_rows(among: list[Corpus], vectors: SentenceVectors, judge: Judge) -> Iterator[Row]:
    for corpus in among:
        questions = [
            question
            for question in sweep.questions_among(corpus.statements, vectors)
            if question.needs_model and question.a.number >= 0
            if corpus.label(question.a, question.b)
            not in (("unsure", "none") if corpus.added else ("unsure",))
        ]
        for (a, b, cosine, *_), answers in zip(questions, detector.ask(judge, questions), strict=True):
            weight = WEIGHT_OF_WRITTEN if corpus.added else 1
            yield scoring.final_features(a, b, cosine, answers), corpus.label(a, b) == "clash", weight


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=list(scoring.weights()))
    args, vectors = parser.parse_args(), corpora.set_up()

    def stores(split: str) -> list[Corpus]:
        return [corpora.of_store(store, vectors) for store in read_stores(split)]

    def projects(part: str) -> list[Corpus]:
        chosen = [each for each in corpora.all_projects(args.data, args.clones) if each.part == part]
        # Lines in a neighbour's place were written for pairs that already had a high promise.
        return corpora.of_projects(chosen, args.data, vectors, in_place=False)

    def final(among: list[Corpus], judge: Judge, names: str) -> dict[str, float]:
        return logistic(list(clash_rows(among, vectors, judge)), 0.5, names.split())

    fitters = {
        "facts promise": lambda: logistic(
            list(promise_rows(stores("train") + stores("calibrate"), vectors, False)), 0.3
        ),
        "documents promise": lambda: logistic(
            list(promise_rows(projects("unread") + projects("development"), vectors, True)), 1.0
        ),
        "facts clash": lambda: final(stores("calibrate"), Judge(DEFAULT_MODEL), FOR_FACTS),
        "documents clash": lambda: final(projects("development"), Judge(DEFAULT_MODEL), FOR_DOCUMENTS),
        "unadapted clash": lambda: final(stores("calibrate"), Judge(DEFAULT_MODEL, adapter=None), FOR_FACTS),
    }
    for name in args.only or fitters:
        weights = scoring.weights()
        weights[name] = fitters[name]()
        scoring.WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")
        print(name, weights[name])


if __name__ == "__main__":
    main()
