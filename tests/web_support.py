"""Stores and clients for the tests of the pages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from django.test import Client

from memories.models import Memory
from memweb.pages.sign_in import new_link
from reconcile.models import Finding, Item
from reconcile.runs.applying import file_possible
from tests.support import reconcile, write


def find_chromium(playwright):
    names = [os.environ.get("MEMWEB_TEST_CHROMIUM", "chromium"), "google-chrome"]
    if installed := next(filter(None, map(shutil.which, names)), None):
        return installed
    if not Path(playwright.chromium.executable_path).exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    return playwright.chromium.executable_path


def visitor(**options):
    return Client(headers={"host": "127.0.0.1"}, **options)


def signed_in(**options):
    client = visitor(**options)
    assert client.get(new_link("")).status_code == 302
    return client


def timeout_of(name, seconds):
    return f"The timeout of the {name} service is {seconds} seconds."


def conflicts(*names, values=(10, 20), **fields):
    """One conflict for each name, in the order of the queue."""
    write(*({"body": timeout_of(name, value), **fields} for name in names for value in values))
    newest = [timeout_of(name, values[-1]) for name in names]
    items = dict(Item.objects.filter(sides__memory__body__in=newest).values_list("sides__memory__body", "id"))
    return [items[text] for text in newest]


def possible(older, newer, quotes=()):
    """Filed as the worker files what the judge finds."""
    old, new = (result.id for result in write(older, newer).results)
    finding = Finding(
        workspace="default",
        kind=Finding.Kind.POSSIBLE,
        category=Finding.Category.CONTRADICTION,
        subjects=[new, old],
        quotes=list(quotes),
        reason="One denies the other.",
        confidence=0.83,
    )
    assert file_possible([finding]) == 1
    return finding.item


def entity_question():
    write(
        {"body": "Orders live in one schema.", "entity": "PostgreSQL"},
        {"body": "Slow queries are logged.", "entity": "Postgres"},
    )
    reconcile("entities")
    return Item.objects.get(kind=Item.Kind.ENTITY).id


def memory_saying(words):
    return Memory.objects.get(body__contains=words)


def open_items():
    return set(Item.objects.pending().values_list("id", flat=True))
