import os
import signal
import tempfile

import fakeredis
import hypothesis
import pytest

from decide.store.archive import access
from decide.store.server.connection import connect
from support.postgresql import PostgresServer
from support.processes import RedisServer
from support.receivers import HttpReceiver, SmtpReceiver
from support.stack import Stack, unique
from support.store import Store
from support.world import World

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

_PASSED_ON = ("PATH", "CI", "TMPDIR", "BEADS_SAMPLE", "PYTEST_")
_SLOW_FIXTURES = {"service", "stack", "browser"}
_SLOW_FOLDERS = {"bridge", "chaos", "deploy"}


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    """No test sees the user's home, settings, proxies or agent marks."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if not name.startswith(_PASSED_ON):
                patch.delenv(name)
        patch.setenv("HOME", home)
        patch.setenv("LANG", "C.UTF-8")
        patch.setenv("DECIDE_HOME", f"{home}/decide")
        # A script's background job ignores Ctrl-C, and what the tests start would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    """Marks the tests that need a service, a browser or `bd`. `make test-fast` leaves them out."""
    for item in items:
        if _SLOW_FIXTURES & {*item.fixturenames} or item.path.parent.name in _SLOW_FOLDERS:
            item.add_marker("slow")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory, own_environment):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--appendfsync", "no") as server:
        yield server


@pytest.fixture(scope="session")
def postgresql(own_environment):
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_archive(request, tmp_path):
    """Gives the URL of an empty archive each time it is called."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql").new_database
    return lambda: f"sqlite:///{tmp_path / unique('archive')}"


@pytest.fixture(scope="session")
def service(tmp_path_factory, own_environment):
    """A running service with default settings, shared by the tests that leave it as it is."""
    with Stack(tmp_path_factory.mktemp("service")) as stack:
        yield stack.up()


@pytest.fixture
def stack(tmp_path):
    """A service of the test's own, not yet started."""
    with Stack(tmp_path) as made:
        yield made


@pytest.fixture
def world():
    """The rules, with no Redis."""
    return World()


@pytest.fixture
def smtp():
    with SmtpReceiver() as receiver:
        yield receiver


@pytest.fixture
def http():
    with HttpReceiver() as receiver:
        yield receiver


@pytest.fixture
def own_archive(tmp_path, monkeypatch):
    """An SQLite archive for code that runs in the test's own process."""
    file = tmp_path / "archive.sqlite"
    monkeypatch.setenv("DECIDE_ARCHIVE_URL", f"sqlite:///{file}")
    yield file
    access.close()


@pytest.fixture(params=["redis", "fakeredis"])
async def store(request, redis_server, own_archive, anyio_backend):
    if request.param == "redis":
        client = connect(redis_server.url)
    else:
        client = fakeredis.FakeAsyncRedis(
            decode_responses=True, encoding_errors="surrogateescape", protocol=2
        )
    async with client:
        yield await Store.empty(client)
