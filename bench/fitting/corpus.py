"""The text that fitting draws on, as the detector's statements. Held-out projects are never part of it."""

import math
import os
import random
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import django

from bench.fitting.more_projects import read_more_projects
from bench.quality.labelled_stores import Store
from bench.quality.real_projects import Place, Project, read_projects, rows_of
from memories.rules.context import SEPARATOR
from reconcile.detection import nearest, shortlist
from reconcile.detection.rules.stances import Stance
from reconcile.detection.statements import Sentence, Statement, plain
from reconcile.detection.vectors import SentenceVectors

WRITTEN = Path(__file__).parent / "written"
# How often a written line is put into the very list of the line that it answers.
BESIDE_ITS_LINE = 0.1
EVERY_NTH_EDIT = 2
# Written lines are added to a project this many at a time, so that they seldom are each other's neighbours.
PLANTED_AT_ONCE = 30


@dataclass
class Corpus:
    """Statements that are compared with each other. A pair with no label is taken not to clash."""

    name: str
    statements: list[Statement]
    labels: dict[frozenset[Sentence], str] = field(default_factory=dict)
    # Pairs of statements that may clash, in sentences other than the labelled ones or arguably.
    unsure: set[frozenset[Statement]] = field(default_factory=set)
    # Those that were not in the project's files. If there are any, only their pairs with the rest count.
    added: set[Statement] = field(default_factory=set)
    at: dict[Place, list[Sentence]] = field(default_factory=dict)

    def named(self, place: str) -> list[Sentence]:
        """PATH:LINE is all the sentences on a line, and PATH:LINE.0 the first of them."""
        path, _, numbers = place.rpartition(":")
        line, _, nth = numbers.partition(".")
        on_line = self.at.get((path, int(line)), [])
        return on_line[int(nth) : int(nth) + 1] if nth else on_line

    def label(self, a: Sentence, b: Sentence) -> str:
        pair = frozenset((a.statement, b.statement))
        is_unsure = pair in self.unsure or (self.added and len(pair & self.added) != 1)
        return self.labels.get(frozenset((a, b)), "unsure" if is_unsure else "none")

    def mark(
        self, ours: list[Sentence], theirs: list[Sentence], label: str, vectors: SentenceVectors
    ) -> None:
        """The label goes to the closest two sentences."""
        if ours and theirs and ours[0].statement is not theirs[0].statement:
            i, j = divmod(int((vectors.of(ours) @ vectors.of(theirs).T).argmax()), len(theirs))
            self.labels[frozenset((ours[i], theirs[j]))] = label
            self.unsure.add(frozenset((ours[i].statement, theirs[j].statement)))

    def prospects(self, vectors: SentenceVectors) -> Iterator[shortlist.Prospect]:
        """Where lines were added, only around them and the lines that they answer."""
        involved = {sentence.statement for pair in self.labels for sentence in pair}
        for own, others in nearest.candidates(self.statements, vectors).items():
            if own in involved or not self.added:
                for near in shortlist.prospects(own, others, vectors):
                    yield from near


class Addition(NamedTuple):
    """A statement to add to a project, and how it stands to one of the sentences there."""

    statement: Statement
    target: list[Sentence]
    label: str
    is_in_place: bool = False


def set_up() -> SentenceVectors:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memweb.settings")
    django.setup()
    from memories.vectors.embedder import load_embedder

    return SentenceVectors(load_embedder())


def of_store(store: Store, vectors: SentenceVectors) -> Corpus:
    statements = {text: Statement(text, arrival=n) for n, text in enumerate(store.texts)}
    corpus = Corpus(store.name, list(statements.values()))
    for pair in store.pairs:
        label = {"contradiction": "clash", "same": "same", "compatible": "fits"}[pair.label]
        corpus.mark(statements[pair.older].sentences, statements[pair.newer].sentences, label, vectors)
    return corpus


def all_projects(data: Path, clones: Path) -> list[Project]:
    return [each for each in read_projects(data) + read_more_projects(clones) if each.part != "held-out"]


def of_projects(
    projects: Iterable[Project], data: Path, vectors: SentenceVectors, seed: int = 0, in_place: bool = True
) -> list[Corpus]:
    """Each project as it is, and then again for each share of the lines that can be added to it.

    Without `in_place`, the lines that were written to stand in a neighbour's place are left out.
    """
    corpora, edits = [], rows_of(data, "real_edits")[::EVERY_NTH_EDIT]
    for project in projects:
        whole = _of_project(project, vectors)
        additions = list(_written_for(whole, vectors, random.Random(f"{project.name} {seed}")))
        additions = [each for each in additions if in_place or not each.is_in_place]
        corpora.append(whole)
        if project.part == "unread":
            additions += _replaced_lines(whole, [row for row in edits if row["project"] == project.name])
        shares = math.ceil(len(additions) / PLANTED_AT_ONCE)
        for share in (additions[start::shares] for start in range(shares)):
            added = [each.statement for each in share]
            corpora.append(Corpus(project.name, whole.statements + added, added=set(added)))
            for statement, target, label, _ in share:
                corpora[-1].mark(target, statement.sentences, label, vectors)
    for corpus in corpora:
        _doubt_the_likes_of_labelled(corpus, vectors)
    return corpora


def _replaced_lines(corpus: Corpus, edits: list[dict]) -> Iterator[Addition]:
    """What a line said before its authors replaced it, as if two files had drifted apart."""
    by_text = {each.texts: each for each in corpus.statements if len(each.sentences) == 1}
    for row in edits:
        context = tuple(row["headings"])
        old, new = (Statement(plain(row[side].strip()), context, {"file": side}) for side in ("old", "new"))
        label = {"contradiction": "clash", "same": "same"}.get(row["label"])
        if label and len(old.sentences) == 1 and new.texts in by_text:
            yield Addition(old, by_text[new.texts].sentences, label)


def _of_project(project: Project, vectors: SentenceVectors) -> Corpus:
    from memories.importers.formats import read_path
    from memories.write.imports import unstored

    with tempfile.TemporaryDirectory() as folder:
        project.write(Path(folder))
        memories = unstored(read_path(Path(folder))) if project.files else []
    corpus = Corpus(project.name, list(map(Statement.of, memories)))
    at = corpus.at
    for memory, statement in zip(memories, corpus.statements, strict=True):
        path, _, line = memory.source.removeprefix(f"{folder}/").rpartition(":")
        for sentence in statement.sentences if line.isdecimal() else ():
            first = int(line) + statement.lines_down(sentence.quote)
            for number in range(first, first + sentence.quote.count("\n") + 1):
                at.setdefault((path, number), []).append(sentence)
    pairs = [(plant.place, target, "contradiction") for plant in project.plants for target in plant.targets]
    for a, b, label in pairs + project.labels:
        corpus.mark(at.get(a, []), at.get(b, []), "clash" if label == "contradiction" else "unsure", vectors)
    return corpus


def _written_for(corpus: Corpus, vectors: SentenceVectors, rng: random.Random) -> Iterator[Addition]:
    """The lines that were written for a project. Labels of its own pairs go straight into `corpus`."""
    for place, label, text in _replies(corpus.name):
        target, other = corpus.named(place), []
        if text.startswith("@"):
            other_place, _, text = text[1:].partition(" ")
            other = corpus.named(other_place)
        if not text:
            corpus.mark(target, other, label, vectors)
        elif target and other:
            yield Addition(_in_place_of(other[0].statement, text), target, label, is_in_place=True)
        elif target:
            yield Addition(_placed(text, target[0].statement, corpus.statements, rng), target, label)


def _in_place_of(host: Statement, text: str) -> Statement:
    return replace(host, body=text, structure={**host.structure, "form": "item"})


def _replies(project: str) -> Iterator[tuple[str, str, str]]:
    """A place, a label, and a line that was written to clash with, fit or restate it.

    With `@PLACE` before it, the line stands in that place. `@PLACE` alone labels what is really there.
    """
    file, path = WRITTEN / "replies" / f"{project.replace('/', '+')}.txt", ""
    for line in file.read_text(encoding="utf-8").splitlines() if file.exists() else ():
        if line.startswith("# "):
            path = line.removeprefix("# ")
        else:
            number, label, text = line.split(" ", 2)
            yield f"{path}:{number}", label, text


def _placed(text: str, target: Statement, statements: list[Statement], rng: random.Random) -> Statement:
    """As one more item, under its own heading or some other heading of the project."""
    *headings, text = text.split(SEPARATOR)
    hosts = [
        each
        for each in statements
        if each.stance == Stance.PLAIN
        and each.structure.get("form") == "item"
        and each.structure["labels"][-1:] == ["heading"]
        and ("scope" not in each.structure["labels"] or each.context[:1] == target.context[:1])
    ]
    is_beside = target.stance == Stance.PLAIN and target.structure.get("form") == "item"
    host = target if not hosts or (is_beside and rng.random() < BESIDE_ITS_LINE) else rng.choice(hosts)
    context, structure = host.context, {**host.structure, "form": "item", "log": False}
    if headings:
        context = tuple(headings)
        structure |= {"labels": ["heading"] * len(headings), "block": -1}
    kind, arrival = "task" if text.startswith("[ ] ") else "", rng.choice(statements).arrival + 1
    return Statement(text.removeprefix("[ ] "), context, structure, kind, "todo", arrival=arrival)


def _doubt_the_likes_of_labelled(corpus: Corpus, vectors: SentenceVectors) -> None:
    """What clashes with one line probably clashes with another wording of it, which nobody labelled."""
    sentences = [sentence for statement in corpus.statements for sentence in statement.sentences]
    clashes = [tuple(pair) for pair, label in corpus.labels.items() if label == "clash"]
    matrix = vectors.of(sentences) if clashes else None
    for a, b in clashes + [pair[::-1] for pair in clashes]:
        [ours, theirs], shared = vectors.of([a, b]), a.terms & b.terms
        for other, cosine, across in zip(sentences, matrix @ ours, matrix @ theirs, strict=True):
            if cosine >= 0.62 or (
                cosine >= 0.4 and across >= 0.4 and len(shared) > 1 and shared <= other.terms
            ):
                corpus.unsure.add(frozenset((other.statement, b.statement)))


def written(name: str) -> Iterator[tuple[str, list[str]]]:
    """The parts of each line of a file, with the first word of the heading above it."""
    heading = ""
    for line in (WRITTEN / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            heading = line.split()[1].rstrip(":")
        else:
            yield heading, line.split(" | ")


def sentence_of(text: str) -> Sentence:
    """From "Heading › text"."""
    *context, body = text.split(SEPARATOR)
    return Statement(body, tuple(context), {"form": "item"}).sentence(-1)
