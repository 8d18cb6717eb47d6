"""Numbers as people write them."""

import re

SMALL = {
    word: n
    for n, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen""".split()
    )
}
TENS = {w: 10 * n for n, w in enumerate("twenty thirty forty fifty sixty seventy eighty ninety".split(), 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
ORDINALS = {
    word: n
    for n, word in enumerate(
        """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split(),
        1,
    )
}

_UNDER_100 = rf"(?:(?:{'|'.join(TENS)})(?:[ -](?:{'|'.join(list(SMALL)[1:10])})\b)?|{'|'.join(SMALL)})\b"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_SPELT = re.compile(
    rf"(?<![\w.,-])(?:(?:{_UNDER_100}|a|\d{{1,9}}(?:\.\d{{1,9}})?)(?: {_SCALE}){{1,2}}"
    rf"(?:(?: and)? {_UNDER_100}(?: {_SCALE}){{0,2}}){{0,3}}|{_UNDER_100})",
    re.IGNORECASE,
)
# Many times quicker than _SPELT at finding that a text has none.
_NUMBER_WORD = re.compile("|".join([*SMALL, *TENS, *SCALES]))
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3}){1,6}(?![\d,]\d|\d)")


def in_digits(text: str) -> str:
    """`text` with "twenty-five", "a dozen" and "1,500" written as 25, 12 and 1500."""
    text = _GROUPED.sub(lambda found: found[0].replace(",", ""), text)
    return _SPELT.sub(_spelt_values, text) if _NUMBER_WORD.search(text.casefold()) else text


def _spelt_values(found: re.Match[str]) -> str:
    """There is one in "two hundred and five", and there are two in "two hundred and five hundred"."""
    first, *others = (part.split() for part in found[0].casefold().replace("-", " ").split(" and "))
    numbers = [first]
    for words in others:
        if _begins_another_number(words, numbers[-1]):
            numbers.append(words)
        else:
            numbers[-1] += words
    return " and ".join(map(_value, numbers))


def _begins_another_number(words: list[str], before: list[str]) -> bool:
    """Within one number no scale follows itself, and millions come before thousands."""
    scales = [SCALES[word] for word in words if word in SCALES]
    earlier = [SCALES[word] for word in before if word in SCALES]
    if not scales:
        return False
    return scales[:1] == earlier[-1:] or any(1000 <= scale <= max(scales) for scale in earlier)


def _value(words: list[str]) -> str:
    total = part = 0.0
    for word in words:
        if word in SCALES:
            part = (part or 1) * SCALES[word]
            if SCALES[word] >= 1000:
                total, part = total + part, 0
        else:
            part += float(word) if word[0].isdigit() else SMALL.get(word) or TENS.get(word, 0)
    return f"{total + part:.15g}"
