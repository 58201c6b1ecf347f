import pytest

from support.real_agents import ClaudeCode, Codex


@pytest.fixture
def at_the_keyboard(service):
    """Switches Away off when it is called, and on again after the test."""
    yield lambda: service.run("away", "off")
    service.person.call("PUT", "/v1/away", {"away": True})


@pytest.fixture
def claude(service, tmp_path):
    with ClaudeCode(service, tmp_path) as agent:
        yield agent


@pytest.fixture
def codex(service, tmp_path):
    with Codex(service, tmp_path) as agent:
        yield agent
