"""Writes the examples that the adapter is fitted on: labelled pairs, and the neighbours that look most like them.

    python -m bench.fitting.examples --data FOLDER --clones FOLDER --seed 1 [--ask 12000] > examples.jsonl

With --ask, that many neighbours are put to the present judge, and those that it gets most wrong are taken.
"""

import argparse
import json
import random
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.fitting import choices
from bench.fitting import corpus as corpora
from bench.fitting.corpus import Corpus, sentence_of, written
from bench.quality.labelled_stores import read_stores
from bench.quality.real_projects import read_projects, rows_of
from memories.rules.context import in_context
from reconcile.detection import scoring
from reconcile.detection.model.judge import load_judge
from reconcile.detection.rules.stances import Stance
from reconcile.detection.statements import Sentence, plain
from reconcile.detection.vectors import SentenceVectors

# A premise, a hypothesis, and `clash`, `fits`, `same` or `none` (anything but a clash).
Example = tuple[str, str, str]
LONGEST_PAIR = 480
# Lower than the detector asks for, which gives more negatives to choose from.
LEAST_PROMISE = 0.01
TO_DO = """Next Steps|TODO|What's left to build|Planned|Remaining work|Upcoming|Roadmap|Pending|Backlog|
Current Tasks|Not started|Future enhancements|Still to do|Next priority|Short term goals|Outstanding|In progress|
Queued|Open"""
DONE = """Done|Completed|What works|Recent changes|Completed Tasks|Implemented|✅ Finished|Shipped|Current status|
Accomplishments|Progress|What was done|Changelog|
Completed features|Summary|This session|History|2025-06-14"""
BROKEN = (
    "Known issues|Remaining Issues|Bugs|Open problems|Blockers|Current problems|Technical debt|Needs fixing"
)
FIXED = "Fixed|Resolved|Recent changes|Fixed ✅|Completed|Bug fixes|Final status|Changes made|2025-09-02"
ADVICE = "Troubleshooting|Notes|Tips|Debugging|Common pitfalls|Details"
GENERAL = (
    "Architecture|Notes|Key files|Overview|Tech stack|Conventions|Guidelines|Rules|Workflow|Setup|Testing|"
)
GONE = "What was removed|Recent changes|Cleanup|Decisions|Migration|Notes|"
FORBIDDEN = """Don't|Never|Never do these|Avoid|Don'ts ❌|What not to do|Forbidden|Anti-patterns|DO NOT|<never>|
Things to avoid"""
ALLOWED = "Do|Always|Do's ✅|Rules|Guidelines|Best practices|Conventions|Workflow|"
ORDERS = re.compile(
    r"(?:Use|Run|Add|Keep|Write|Commit|Put|Create|Call|Edit|Include|Update|Push|Return|Log|Test|Mock) \S"
)
NAMES = [
    "Abel",
    "Bianca",
    "Chidi",
    "Dorit",
    "Elias",
    "Freya",
    "Goran",
    "Hana",
    "Imran",
    "Jolene",
    "Kenji",
    "Liv",
    "Mateo",
    "Nkem",
    "Oona",
]

NUMBER = re.compile(r"(?<= )\d{1,4}(?=[ %+,.]|$)")
SUBJECTS = [
    "Staging/Production",
    "Ana/Ben",
    "Frontend/Backend",
    "Linux/Windows",
    "Before/After",
    "Free/Pro",
    "v1/v2",
]
COMMANDS = [
    {
        "npm": "npm install|npm run lint|npm test|npm run build|npm ci",
        "pnpm": "pnpm install|pnpm lint|pnpm test|pnpm run dev",
        "yarn": "yarn install|yarn test|yarn build|yarn add",
        "bun": "bun install|bun run verify|bun test",
    },
    {
        "pip": "pip install -e .|pip install -r requirements.txt",
        "uv": "uv sync|uv run pytest|uv add",
        "Poetry": "poetry install|poetry run pytest",
    },
    {"Gradle": "./gradlew build|gradle test", "Maven": "mvn verify|mvn test"},
    {"Docker": "docker compose up|docker build .", "Podman": "podman build .|podman run"},
]
TOOL_RULES = [
    "Always use {}",
    "Use {}",
    "Only use {}",
    "We use {}",
    "This project uses {}",
    "Use {} for everything",
    "{} only",
]
TOOL_ORDERS = [
    "Run {} before committing",
    "Run {} first",
    "{}",
    "Start with {}",
    "Always run {}",
    "To verify, run {}",
]


class Examples:
    def __init__(self, data: Path, clones: Path, vectors: SentenceVectors, seed: int) -> None:
        self.data, self.vectors, self.rng = data, vectors, random.Random(seed)
        unread = [each for each in corpora.all_projects(data, clones) if each.part == "unread"]
        self.projects = corpora.of_projects(unread, data, vectors, seed)
        self.stores = [corpora.of_store(store, vectors) for store in read_stores("train")]
        real = (each for corpus in self.projects if not corpus.added for each in corpus.statements)
        self.sentences = [each for statement in real for each in statement.sentences if not each.is_code]

    def under(self, headings: str, text: str) -> str:
        heading = self.rng.choice(headings.split("|")).strip()
        return in_context([heading] if heading else [], plain(text))

    def some(self, examples: Iterable[Example], most: int = 100_000) -> list[Example]:
        """Each pair once, and either way round."""
        unique = {frozenset(each[:2]): each for each in examples if len(each[0] + each[1]) <= LONGEST_PAIR}
        chosen = self.rng.sample(list(unique.values()), min(most, len(unique)))
        return [(b, a, label) if self.rng.random() < 0.5 else (a, b, label) for a, b, label in chosen]

    def labelled(self, among: list[Corpus]) -> Iterator[Example]:
        for corpus in among:
            for pair, label in corpus.labels.items():
                if label != "unsure":
                    yield _example(*sorted(pair, key=lambda each: each.text), label)

    def about_someone_else(self) -> Iterator[Example]:
        """A clash with its subject's name changed on one side, which makes it compatible."""
        for a, b, label in self.labelled(self.stores):
            name = a.split()[0].removesuffix("'s")
            is_name = (
                name.lower() in sentence_of(a).parsed.names and name.istitle() and not name.endswith("s")
            )
            if label != "fits" and is_name and b.startswith(name):
                yield a, b.replace(name, self.rng.choice(NAMES)), "fits"

    def edits(self) -> Iterator[Example]:
        allowed = {project.name for project in read_projects(self.data) if project.part != "held-out"}
        for row in rows_of(self.data, "real_edits"):
            if row["project"] in allowed:
                heading = " ".join(plain("".join(row["headings"][-1:])).replace("|", "").split()[:8])
                label = {"contradiction": "clash", "same": "same"}.get(row["label"], "none")
                yield (
                    self.under(heading, row["old"].strip()),
                    self.under(f"{heading}|{GENERAL}", row["new"].strip()),
                    label,
                )

    def pairs(self) -> Iterator[Example]:
        for label, (a, b) in written("pairs.txt"):
            yield plain(a), plain(b), label

    def statuses(self) -> Iterator[Example]:
        under, choice = self.under, self.rng.choice
        for kind, (first, second, related) in written("work.txt"):
            if kind == "work":
                for _ in range(2):
                    to_do = choice(
                        [
                            under(TO_DO, first),
                            under(TO_DO, first),
                            under(f"{TO_DO}|||||||", f"To do: {first}"),
                        ]
                    )
                    done, marked = (
                        under(f"{DONE}|||", second),
                        under(DONE, choice(["", "Done: ", "✅ "]) + first),
                    )
                    yield to_do, choice([done, done, marked]), "clash"
                    yield choice(
                        [
                            (to_do, under(f"{DONE}|||", related), "fits"),
                            (to_do, under(f"{DONE}|||", related), "fits"),
                            (under(DONE, f"Done: {first}"), done, "none"),
                            (to_do, under(TO_DO, first), "none"),
                        ]
                    )
            elif kind == "problem":
                yield under(BROKEN, first), under(FIXED, second), "clash"
                yield under(BROKEN, first), under(ADVICE, related), "fits"
                yield (
                    under(choice(["Problem", "Issue", "Symptom", "Fixed", "Before"]), first),
                    under(FIXED, second),
                    "none",
                )
            else:
                yield under(GENERAL, first), under(GONE, second), "clash"
                yield under(GENERAL, first), under(GONE, related), "fits"

    def prohibitions(self) -> Iterator[Example]:
        """Real orders, put under headings that forbid or allow them."""
        orders = {
            each.text: None
            for each in self.sentences
            if ORDERS.match(each.text) and len(each.text) < 60 and not each.parsed.negations
            if each.statement.stance == Stance.PLAIN
        }
        for order in orders:
            denial = self.rng.choice(["Never ", "Do not ", "Don't "]) + order[0].lower() + order[1:]
            forbidden = self.under(FORBIDDEN, order)
            yield self.rng.choice(
                [
                    (forbidden, self.under(ALLOWED, order), "clash"),
                    (forbidden, self.under(ALLOWED, order), "clash"),
                    (forbidden, self.under(ALLOWED, denial), "same"),
                    (forbidden, self.under(ALLOWED, denial), "same"),
                    (self.under(FORBIDDEN, denial), self.under(ALLOWED, order), "clash"),
                    (self.under(FORBIDDEN, denial), self.under(ALLOWED, denial), "same"),
                ]
            )

    def changed_numbers(self) -> Iterator[Example]:
        """Real sentences beside themselves, with a number changed or not, under general headings or two subjects."""
        for sentence in self.sentences:
            text, number = sentence.text, NUMBER.search(sentence.text)
            if number and len(text) < 90:
                other = int(number[0]) + self.rng.choice([1, 2, 4, 10, int(number[0]) + 1])
                changed = text[: number.start()] + str(other) + text[number.end() :]
                first, second = self.rng.sample(GENERAL.split("|"), 2)
                yield self.under(first, text), self.under(second, changed), "clash"
                if self.rng.random() < 0.3:
                    first, second = self.rng.choice(SUBJECTS).split("/")
                    yield self.under(first, text), self.under(second, changed), "fits"

    def copies(self) -> Iterator[Example]:
        for sentence in self.sentences:
            if 25 < len(sentence.text) < 100 and sentence.stance == Stance.PLAIN:
                copy = self.under(GENERAL, sentence.text.rstrip(".").replace(" - ", ": "))
                yield sentence.passage(sentence), copy, "same"

    def tools(self) -> Iterator[Example]:
        """A rule that names one tool, beside a command of that tool, of a rival, or of one with another job."""
        choice = self.rng.choice
        for _ in range(1000):
            job, other_job = self.rng.sample(COMMANDS, 2)
            tool, rival = self.rng.sample(sorted(job), 2)
            command, label = choice(
                [(job[rival], "clash")] * 3
                + [(job[tool], "fits"), (choice(sorted(other_job.values())), "fits")]
            )
            rule = choice(TOOL_RULES).format(tool)
            order = choice(TOOL_ORDERS).format(choice(command.split("|")))
            yield self.under(f"{GENERAL}||||||", rule), self.under(f"{GENERAL}||||||", order), label

    def choices(self) -> Iterator[Example]:
        for a, b, label in islice(choices.pairs(self.rng), 900):
            yield self.under(GENERAL, a), self.under(GENERAL, b), label

    def neighbours(self, among: Iterable[Corpus]) -> Iterator[Example]:
        """The unlabelled pairs that the detector might put to the judge."""
        for corpus in among:
            for a, b, cosine, features in corpus.prospects(self.vectors):
                kind = "documents" if a.statement.is_in_document else "facts"
                # An added line too often contradicts more than the line that it was written for.
                is_risky = corpus.added and cosine > 0.55
                if (
                    corpus.label(a, b) != "none"
                    or is_risky
                    or not (a.parsed.is_english and b.parsed.is_english)
                ):
                    continue
                if scoring.score(f"{kind} promise", features) >= LEAST_PROMISE and a.text != b.text:
                    yield _example(a, b, "none" if cosine > 0.6 else "fits")


def hardest(examples: list[Example], most: int) -> list[Example]:
    """Those in which the present judge sees most of a clash."""
    answers = load_judge().infer([example[:2] for example in examples])
    ranked = sorted(zip(answers, examples, strict=True), key=lambda each: -each[0].clashes)
    return [example for _, example in ranked[:most]]


def _example(a: Sentence, b: Sentence, label: str) -> Example:
    return a.passage(b), b.passage(a), label


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ask", type=int, default=0)
    args = parser.parse_args()
    source = Examples(args.data, args.clones, corpora.set_up(), args.seed)
    real = [corpus for corpus in source.projects if not corpus.added]
    planted = [corpus for corpus in source.projects if corpus.added]
    neighbours, in_stores = (source.some(source.neighbours(each)) for each in (real, source.stores))
    labelled = source.some([*source.labelled(real + source.stores), *source.pairs()])
    made_up = [
        *source.some(source.about_someone_else(), 100),
        *source.statuses(),
        *source.choices(),
        *source.some(source.changed_numbers(), 200),
        *source.some(source.copies(), 150),
        *source.some(source.tools(), 150),
    ]
    chosen = [
        *labelled,
        *source.some(made_up, 1200),
        *source.some(source.prohibitions(), 400),
        *source.some(source.labelled(planted)),
        *source.some(source.edits(), 250),
        *source.some(source.neighbours(source.rng.sample(planted, 60)), 1500),
        *neighbours[:3000],
        *in_stores[:700],
    ]
    if args.ask:
        chosen += hardest(neighbours[3000:][: args.ask], args.ask // 8)
        chosen += hardest(in_stores[700:][: args.ask // 8], args.ask // 50)
    for example in chosen:
        print(json.dumps(example, ensure_ascii=False))


if __name__ == "__main__":
    main()
