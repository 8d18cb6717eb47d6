"""How dates and amounts are written on every page."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django import template
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memories.models import Memory
from memories.rules import context
from memories.rules.text import shortened
from memories.rules.times.moments import local
from memories.rules.times.windows import end_of
from memories.rules.vocabulary import PERSON, SCHEDULE, WATCHER

LABEL_CHARS = 80
ACTORS = {PERSON: "a person", SCHEDULE: "the schedule", WATCHER: "the file watcher"}

register = template.Library()
register.filter("shortened", shortened)


def day_text(moment: datetime) -> str:
    moment = local(moment)
    return f"{moment.day} {moment:%b} {moment.year}"


def _time(moment: datetime, text: str) -> SafeString:
    exact = f"{day_text(moment)}, {local(moment):%H:%M:%S %Z}"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        exact,
        text,
    )


@register.filter
def day(moment: datetime) -> SafeString:
    return _time(moment, day_text(moment))


@register.filter
def instant(moment: datetime) -> SafeString:
    return _time(moment, f"{day_text(moment)}, {local(moment):%H:%M %Z}")


@register.filter
def ago(moment: datetime) -> SafeString:
    """Relative within two days either way, else the date."""
    seconds = (timezone.now() - moment).total_seconds()
    minutes = round(abs(seconds) / 60)
    if minutes >= 48 * 60:
        return day(moment)
    span = f"{minutes} min" if minutes < 60 else f"{round(minutes / 60)} h"
    return _time(moment, "just now" if not minutes else f"{span} ago" if seconds > 0 else f"in {span}")


@register.filter
def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


@register.filter
def number(count: int) -> str:
    return f"{count:,}"


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def trail(labels: Sequence[str]) -> str:
    """A memory's context. Each label is shortened, so that the innermost ones stay in view."""
    return context.shown([shortened(label, LABEL_CHARS) for label in labels])


@register.filter
def place(source: str) -> SafeString:
    """A source on one line. Of an absolute path, only the end tells one from another."""
    folders, _, name = source.rpartition("/")
    text = (
        f"…/{folders.rpartition('/')[2]}/{name}" if folders.startswith("/") and "/" in folders[1:] else source
    )
    return format_html('<span title="{}">{}</span>', source, shortened(text, LABEL_CHARS))


@register.filter
def standing(memory: Memory) -> str:
    """Why search leaves it out, or else "Current"."""
    if not memory.is_active:
        return (memory.cause or memory.status).capitalize()
    now = timezone.now()
    return "Expired" if end_of(memory) <= now else "Not yet valid" if memory.valid_from > now else "Current"


@register.filter
def actor(name: str) -> str:
    kind, _, which = name.partition(":")
    return ACTORS.get(name) or f"{kind} {which}".strip()


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )
