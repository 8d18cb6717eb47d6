"""A real Chromium in front of a real `memweb serve`."""

from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from memweb.pages.sign_in import new_link
from tests.fake_openrouter import FakeOpenRouter
from tests.serving import Service
from tests.web_support import find_chromium

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    # Playwright keeps an event loop in this thread, which Django would take for async code.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        with closing(playwright.chromium.launch(executable_path=find_chromium(playwright))) as browser:
            yield browser


@pytest.fixture(scope="package")
def paid_model():
    with FakeOpenRouter() as server:
        yield server


@pytest.fixture(scope="package")
def site(django_db_setup, paid_model):
    """Its worker does nothing unasked, so that each test's inbox holds only what the test put there."""
    quiet = {"MEMWEB_TICK_SECONDS": 3600, "MEMWEB_STARTUP_DELAY_SECONDS": 3600}
    with closing(Service("serve", "--port=0", "--no-browser", **quiet, **paid_model.env)) as service:
        yield service.url.rstrip("/")


@pytest.fixture
def page(browser, site, store):
    """A signed-in tab. A script error or a breach of the Content-Security-Policy fails the test."""
    faults = []
    with closing(browser.new_context(base_url=site)) as profile:
        profile.request.get(new_link(site), max_redirects=0)
        page = profile.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []
