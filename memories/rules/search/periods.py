"""The days that a text names in English or in digits: "10 March", "2026-03", "yesterday", "last week"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Literal, NamedTuple

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_DAYS_AWAY = {
    "day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "day after tomorrow": 2,
}
_STEPS = {"last": -1, "past": -1, "this": 0, "next": 1}
# Every form holds one of these words, and most texts hold none.
_CUES = frozenset(
    [
        *MONTHS,
        *(name[:3] for name in MONTHS),
        *WEEKDAYS,
        *(name.split()[-1] for name in _DAYS_AWAY),
        *"sept day days week weeks weekend month months year years".split(),
        *map(str, range(1900, 2100)),
    ]
)
_WORD = re.compile("[a-z0-9]+")
# A date without a year is taken to lie ahead if it is at most this far off.
DAYS_AHEAD = 90


class Period(NamedTuple):
    """Both days are included."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def days_from(self, other: "Period") -> int:
        """0 if they overlap."""
        return max((self.first - other.last).days, (other.first - self.last).days, 0)

    def years_earlier(self, years: int) -> "Period":
        first, last = (_months_on(day, -12 * years) for day in self)
        return Period(first, last)

    def __str__(self) -> str:
        return str(self.first) if self.days == 1 else f"{self.first} to {self.last}"


# "relative" depends on the day on which it was said. "weekday" is a bare one, which may mean any week.
Kind = Literal["exact", "yearless", "relative", "weekday"]


class Named(NamedTuple):
    words: str
    period: Period
    kind: Kind


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    first = date(year, month + 1, 1)
    return min(first + timedelta(day.day - 1), _around(first, "month").last)


def _moved(day: date, count: int, unit: str) -> date:
    if unit in ("month", "year"):
        return _months_on(day, count * (12 if unit == "year" else 1))
    return day + timedelta(count * (1 if unit == "day" else 7))


def _around(day: date, unit: str = "day") -> Period:
    """The day, week, weekend, month or year of `day`. A week begins on Monday."""
    if unit == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    if unit == "month":
        first = day.replace(day=1)
        return Period(first, (first + timedelta(31)).replace(day=1) - timedelta(1))
    if unit == "day":
        return Period(day, day)
    monday = day - timedelta(day.weekday())
    return Period(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _count(word: str) -> int:
    """With "a", "an" or no word at all, it is 1."""
    if word.isdigit():
        return int(word)
    return _COUNTS.index(word) if word in _COUNTS else 1


Readings = Iterator[tuple[Period, Kind]]
Parts = dict[str, str]


def _calendar_date(parts: Parts, today: date) -> Readings:
    name = parts["month"]
    month = int(name) if name.isdigit() else [each[:3] for each in MONTHS].index(name[:3]) + 1
    day, unit = (int(parts["day"]), "day") if "day" in parts else (1, "month")
    if "year" in parts:
        yield _around(date(int(parts["year"]), month, day), unit), "exact"
        return
    # Back to the last leap year, for 29 February.
    for year in range(today.year + 1, today.year - 5, -1):
        with suppress(ValueError):
            if (found := date(year, month, day)) <= today + timedelta(DAYS_AHEAD):
                yield _around(found, unit), "yearless"
                return


def _either_order(parts: Parts, today: date) -> Readings:
    for day, month in {(parts["a"], parts["b"]), (parts["b"], parts["a"])}:
        with suppress(ValueError):
            yield _around(date(int(parts["year"]), int(month), int(day))), "exact"


def _year(parts: Parts, today: date) -> Readings:
    yield _around(date(int(parts["year"]), 1, 1), "year"), "exact"


def _near_day(parts: Parts, today: date) -> Readings:
    yield _around(today + timedelta(_DAYS_AWAY[parts["name"]])), "relative"


def _counted(parts: Parts, today: date) -> Readings:
    count = _count(parts["count"]) * (-1 if "ago" in parts else 1)
    yield _around(_moved(today, count, parts["unit"]), parts["unit"]), "relative"


def _span(parts: Parts, today: date) -> Readings:
    end = _moved(today, _STEPS[parts["step"]] * _count(parts.get("count", "")), parts["unit"])
    yield Period(min(today, end), max(today, end)), "relative"


def _stepped(parts: Parts, today: date) -> Readings:
    yield _around(_moved(today, _STEPS[parts["step"]], parts["unit"]), parts["unit"]), "relative"


def _weekday(parts: Parts, today: date) -> Readings:
    step, ahead = parts.get("step", "on"), WEEKDAYS.index(parts["name"]) - today.weekday()
    if step != "this":
        ahead = (ahead % 7 or 7) if step == "next" else ahead % 7 - 7
    yield _around(today + timedelta(ahead)), "weekday" if step == "on" else "relative"


@cache
def _forms() -> list[tuple[re.Pattern[str], Callable[[Parts, date], Readings]]]:
    """The fuller forms first: a form takes only words that no earlier one took."""
    month = f"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)"
    day, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
    count = rf"(?P<count>\d{{1,3}}|an?|{'|'.join(_COUNTS)})"
    unit = "(?P<unit>day|week|month|year)s?"
    forms = [
        (rf"{year}[-/_.](?P<month>\d\d?)[-/_.](?P<day>\d\d?)(?:t[\d:]+z?)?", _calendar_date),
        (rf"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.]{year}", _either_order),
        (rf"{year}-(?P<month>\d\d)(?!-)", _calendar_date),
        (rf"{day} (?:of )?{month}(?:\.?,? {year}|(?<!may)|(?! [a-z]))", _calendar_date),
        (rf"{month}\.? (?:the )?{day}(?:,? {year})?", _calendar_date),
        (rf"{month}\.?,? (?:of )?{year}", _calendar_date),
        (rf"(?:in|during|last|this|early|late|mid|(?:end|start|beginning) of) {month}", _calendar_date),
        (rf"(?:(?<=since )|(?<=from )){month}(?! (?-i:[A-Z]))", _calendar_date),
        (rf"(?:in|during) {year}", _year),
        (f"(?P<name>{'|'.join(_DAYS_AWAY)})", _near_day),
        (f"{count} {unit} (?P<ago>ago)", _counted),
        (f"in {count} {unit}", _counted),
        (f"(?P<step>last|past|next) {count} {unit}", _span),
        ("(?:(?<=in the )|(?<=over the )|(?=past))(?P<step>last|past) (?P<unit>week|month|year)", _span),
        ("(?<!the )(?P<step>last|this|next) (?P<unit>weekend|week|month|year)", _stepped),
        (f"(?<!the )(?P<step>last|this|next|on) (?P<name>{'|'.join(WEEKDAYS)})", _weekday),
        (f"(?:(?<=since )|(?<=from ))(?P<name>{'|'.join(WEEKDAYS)})", _weekday),
    ]
    return [(re.compile(rf"\b{form}\b", re.IGNORECASE | re.ASCII), read) for form, read in forms]


def may_name_a_period(text: str) -> bool:
    return not _CUES.isdisjoint(_WORD.findall(text.lower()))


def periods_in(text: str, today: date) -> list[Named]:
    """What `text` names if it is said on `today`. "03/04/2026" names two days, since it could be either."""
    named: list[Named] = []
    if not may_name_a_period(text):
        return named
    for pattern, read in _forms():

        def take(match: re.Match[str], read: Callable[[Parts, date], Readings] = read) -> str:
            parts = {name: part.lower() for name, part in match.groupdict().items() if part}
            try:
                named.extend(Named(match[0], *reading) for reading in read(parts, today))
            except (ValueError, OverflowError):
                return match[0]
            return "|"

        text = pattern.sub(take, text)
    return named
