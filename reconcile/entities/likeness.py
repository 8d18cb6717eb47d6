"""Why two differently spelled names may be one thing, and how likely that is."""

from typing import NamedTuple

from rapidfuzz.distance import OSA

from reconcile.entities.spelling import Spelling

SMALL_WORDS = frozenset(("of", "the", "and", "for", "de", "la", "in", "on", "a"))
TITLES = frozenset(("dr", "mr", "mrs", "ms", "mx", "prof", "sir", "the"))
SHORTEST_STEM = 3
LONGEST_ENDING = 4
SHORTEST_TYPO = 5


class Likeness(NamedTuple):
    rank: float
    reason: str


def likeness(a: Spelling, b: Spelling) -> Likeness | None:
    if a.marks != b.marks or not a.letters or not b.letters:
        return None
    short, long = (a, b) if len(a.letters) <= len(b.letters) else (b, a)
    if short.letters == long.letters:
        return Likeness(0.95, "The same letters, with other punctuation or accents.")
    if long.letters in (short.letters + "s", short.letters + "es") and len(short.letters) >= SHORTEST_STEM:
        return Likeness(0.8, "One is the plural of the other.")
    if sorted(content_words(short)) == sorted(content_words(long)):
        return Likeness(0.85, "The same main words.")
    if _shortens(short.words, long.words):
        return Likeness(0.9, "One shortens a word of the other.")
    if short.letters in acronyms(long):
        return Likeness(0.75 if len(short.letters) > 2 else 0.45, "One is the initials of the other.")
    if short.letters in phrases(long):
        return Likeness(0.4 + 0.3 * len(short.letters) / len(long.letters), "One is contained in the other.")
    if short.letters in stems(long):
        return Likeness(min(0.8, 0.2 + 0.07 * len(short.letters)), "One begins the other.")
    if _is_typo(short, long):
        return Likeness(min(0.8, 0.3 + 0.04 * len(long.letters)), "The spellings differ by one letter.")
    return None


def content_words(name: Spelling) -> list[str]:
    words = name.words[1:] if name.words[0] in TITLES else name.words
    return [word for word in words if word not in SMALL_WORDS] or list(name.words)


def acronyms(name: Spelling) -> set[str]:
    if len(name.words) < 2:
        return set()
    forms = {"".join(word[0] for word in words) for words in (name.words, content_words(name))}
    return {form for form in forms if len(form) > 1}


def phrases(name: Spelling) -> set[str]:
    """The letters of each run of words that leaves out one or two, or just the middle names."""
    words, count = name.words, len(name.words)
    runs = {
        "".join(words[start : start + length])
        for length in range(max(1, count - 2), count)
        for start in range(count - length + 1)
    }
    if count == 3:
        runs.add(words[0] + words[2])
    return {run for run in runs if len(run) > 1 and run not in SMALL_WORDS and run not in TITLES}


def stems(name: Spelling) -> set[str]:
    """The name less a short ending, as "postgres" is of "postgresql"."""
    letters = name.letters
    shortest = max(SHORTEST_STEM, len(letters) - LONGEST_ENDING, (len(letters) + 1) // 2)
    return {letters[:length] for length in range(shortest, len(letters))}


def _shortens(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """Word for word, as in "L. Brandt", with a whole word in common or no bare initials."""
    if len(short) != len(long) or len(short) < 2:
        return False
    pairs = list(zip(short, long, strict=True))
    if not all(whole.startswith(part) for part, whole in pairs):
        return False
    return any(len(part) > 2 for part, _ in pairs)


def _is_typo(short: Spelling, long: Spelling) -> bool:
    if len(long.letters) < SHORTEST_TYPO or OSA.distance(short.letters, long.letters, score_cutoff=1) > 1:
        return False
    # "Plan A" and "Plan B" are labels, not slips.
    return all(len(word) > 2 for word in set(short.words) ^ set(long.words))
