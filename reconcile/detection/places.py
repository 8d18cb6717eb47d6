"""What the places of two statements settle before their words are weighed."""

from memories.rules.subjects import are_apart, scopes_are_apart
from memories.rules.vocabulary import TASK
from reconcile.detection.rules import alignment, rival_tools
from reconcile.detection.rules.stances import Stance
from reconcile.detection.statements import Sentence, Statement, plain, terms_of

# Sentences that share this much of their words are one form, filled in twice.
PARALLEL = 0.5
# Longer ones must also have their words in the same places.
WORDS_OF_A_FIELD = 4
SELF_CONTAINED = 3


def may_compare(a: Statement, b: Statement) -> bool:
    if Stance.EXAMPLE in (a.stance, b.stance) or not _roles_may_clash(a, b) or not _roles_may_clash(b, a):
        return False
    if not (a.is_in_document and b.is_in_document):
        return True
    are_rows = a.structure.get("form") == b.structure.get("form") == "row"
    if are_rows and (in_one_block(a, b) or _key(a) != _key(b)):
        return False
    return not (scopes_are_apart(a.context, b.context) or _is_parent(a, b) or _is_parent(b, a))


def _roles_may_clash(a: Statement, b: Statement) -> bool:
    """An event can overtake a fact or a task, but not another event, nor what was written after it."""
    if a.is_event:
        is_earlier = a.date and b.date and a.date.date() < b.date.date()
        return not (b.is_event or is_earlier or (b.is_task and not b.is_open_task))
    if a.is_task and b.is_task:
        # Tasks recur, so only two lists of a document can disagree about one.
        is_listed = all(each.is_in_document and not each.structure.get("log") for each in (a, b))
        return is_listed and a.is_open_task != b.is_open_task and not in_one_block(a, b)
    if a.is_task and not a.is_in_document:
        # A task asks for a change, so only the news that it was made can clash with it.
        return a.is_open_task and (b.is_event or b.stance == Stance.DONE or reports_the_past(b))
    return True


def reports_the_past(statement: Statement) -> bool:
    return any(sentence.parsed.is_past for sentence in statement.sentences)


def in_one_file(a: Statement, b: Statement) -> bool:
    return a.structure.get("file", 0) == b.structure.get("file", 1)


def in_one_block(a: Statement, b: Statement) -> bool:
    """In one list or table."""
    return a.structure.get("block", 0) == b.structure.get("block", 1) and in_one_file(a, b)


def _key(row: Statement) -> frozenset[str]:
    return terms_of(row.structure.get("key", ""))


def _is_parent(a: Statement, b: Statement) -> bool:
    return bool(b.context) and in_one_file(a, b) and plain(b.context[-1]) == plain(a.body).rstrip(":")


def may_clash(a: Sentence, b: Sentence) -> bool:
    if Stance.EXAMPLE in (a.stance, b.stance) or (a.is_event and b.is_event):
        return False
    if a.is_code or b.is_code:
        return use_rival_tools(a, b)
    return not (_one_form_for_two_subjects(a, b) or _is_other_work(a, b) or _is_other_work(b, a))


def _is_other_work(task: Sentence, report: Sentence) -> bool:
    """Whether an open item shares only its verb with a report: "Order shelves" and "Ordered paint"."""
    if task.stance != Stance.OPEN or not report.parsed.is_past or len(task.terms) < 2:
        return False
    shared = task.parsed.content & report.parsed.content
    return shared == set(task.parsed.terms[:1]) and task.text.split()[0].isalpha()


def _one_form_for_two_subjects(a: Sentence, b: Sentence) -> bool:
    """ "Port: 8080" under Staging and "Port: 443" under Production, unless the sentences name their own subject."""
    fewer, more = sorted((len(a.terms), len(b.terms)))
    if len(a.terms & b.terms) < PARALLEL * fewer or more > 2 * fewer + 1:
        return False
    if more > WORDS_OF_A_FIELD and alignment.share_in_line(a.parsed, b.parsed) < PARALLEL:
        return False
    if not are_apart(a.context, b.context) or differ_in_status(a, b):
        return False
    return not (a.parsed.labels & b.parsed.labels & a.parsed.names) - {a.parsed.terms[0]}


def wording_decides(a: Sentence, b: Sentence) -> bool:
    """Whether rules may go by the words alone: no heading turns them round, and they name their subject."""
    ours, theirs = a.statement, b.statement
    if a.is_code or b.is_code or a.stance != b.stance or a.stance == Stance.FORBIDDEN:
        return False
    if ours.is_event or theirs.is_event or ours.is_task or theirs.is_task:
        return False
    stand_alone = a.stands_alone and b.stands_alone and not (a.number and b.number)
    return stand_alone or ours.sentences[0].text == theirs.sentences[0].text


def use_rival_tools(a: Sentence, b: Sentence) -> bool:
    """ "Always use pnpm" and "Run `npm test`", which the model takes for two unrelated orders."""
    if (
        not (a.tools and b.tools)
        or not a.stance == b.stance == Stance.PLAIN
        or are_apart(a.context, b.context)
    ):
        return False
    return any(
        not (rule.is_code or order.parsed.negations or order.statement.is_event)
        and rival_tools.breaks_the_choice(rule.quote, order.quote)
        for rule, order in ((a, b), (b, a))
    )


def may_restate(a: Statement, b: Statement) -> bool:
    """Only facts repeat each other. A few words, such as "Status: accepted", say little without their context."""
    if any(each.is_event or each.type == TASK or each.stance == Stance.EXAMPLE for each in (a, b)):
        return False
    if not (a.sentences and b.sentences) or are_apart(a.context, b.context):
        return False
    if (
        not (a.context and b.context)
        or a.context[-1] == b.context[-1]
        or Stance.FORBIDDEN in (a.stance, b.stance)
    ):
        return True
    return min(len(a.content), len(b.content)) >= SELF_CONTAINED


def differ_in_status(a: Sentence, b: Sentence) -> bool:
    return {a.stance, b.stance} == {Stance.OPEN, Stance.DONE}
