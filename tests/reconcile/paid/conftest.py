import pytest

from reconcile.paid import calls
from tests.fake_openrouter import FakeOpenRouter


@pytest.fixture
def fake(store, settings, monkeypatch):
    """The paid model of this process and its children."""
    monkeypatch.setattr(calls, "FIRST_RETRY_SECONDS", 0)
    monkeypatch.setattr(calls, "_POLL_SECONDS", 0.01)
    with FakeOpenRouter() as server:
        for name, value in server.env.items():
            setattr(settings, name, value)
            monkeypatch.setenv(name, value)
        yield server
