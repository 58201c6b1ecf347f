"""TLS, the publishers' ACL, and a real failover."""

import contextlib
import json
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from decide.client import Conflict, DecideError
from decide.domain.errors import ArchiveDown
from support import ROOT
from support.processes import RedisServer, certificate, eventually, free_port, program
from support.stack import unique


def test_redis_and_the_api_both_speak_tls(stack, smtp):
    trusted, key = certificate(stack.folder), stack.folder / "privkey.pem"
    ports = free_port(), free_port()
    tls = ["--tls-port", str(ports[0]), "--tls-auth-clients", "no"]
    tls += ["--tls-cert-file", trusted, "--tls-key-file", key]
    with RedisServer(stack.folder / "redis", *tls, binary=program("redis-server")):
        stack.env["DECIDE_REDIS_URL"] = f"rediss://localhost:{ports[0]}?ssl_ca_certs={trusted}"
        asked = stack.settings(contacts={"human": {"email": smtp.url()}}).up().ask()
        stack.spawn("serve", "--port", ports[1], "--certfile", trusted, "--keyfile", key)
        trust = ssl.create_default_context(cafile=trusted)

        smtp.wait_for(asked.question)
        eventually(
            lambda: httpx.get(f"https://localhost:{ports[1]}/readyz", verify=trust).status_code,
            equals=200,
            errors=(httpx.TransportError,),
        )


def test_a_publisher_may_ask_and_read_its_own_mail_and_nothing_else(stack):
    acl = stack.folder / "users.acl"
    acl.write_text(
        "user default on nopass ~* &* +@all\n" + (ROOT / "deploy/publisher.acl").read_text()
    )
    with RedisServer(stack.folder / "redis", "--aclfile", acl) as server:
        stack.env["DECIDE_REDIS_URL"] = server.url
        stack.up()
        shop = redis.Redis("127.0.0.1", server.port, username="shop", password="CHANGE-ME")
        body = {"question": "Q", "options": ["A", "B"], "requested_by": "shop/a"}

        shop.xadd("decide:requests", {"json": json.dumps(body)})

        assert shop.xread({"decide:mail:shop/a": 0}, block=4000)
        for command in (
            ("XADD", "decide:commands", "*", "json", "{}"),
            ("XADD", "decide:mail:shop/a", "*", "json", "{}"),
            ("XRANGE", "decide:mail:human", "-", "+"),
            ("XRANGE", "decide:requests", "-", "+"),
            ("GET", "decide:secret"),
            ("DEL", "decide:requests"),
            ("EVAL", "return 1", 0),
        ):
            with pytest.raises(redis.exceptions.NoPermissionError):
                shop.execute_command(*command)


@pytest.fixture
def cluster(tmp_path):
    """A primary, two replicas and a sentinel."""
    binary, port = program("redis-server"), free_port()
    with contextlib.ExitStack() as running:
        eager = ("--repl-diskless-sync-delay", "0")
        primary = running.enter_context(RedisServer(tmp_path / "0", *eager, binary=binary))
        follow = ("--replicaof", "127.0.0.1", str(primary.port), *eager)
        replicas = [
            running.enter_context(RedisServer(tmp_path / n, *follow, binary=binary)) for n in "12"
        ]
        for each in replicas:
            eventually(lambda each=each: each.client.info()["master_link_status"], equals="up")
        (config := tmp_path / "sentinel.conf").write_text(
            f'port {port}\nbind 127.0.0.1\nlogfile "{tmp_path}/log"\n'
            f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
            "sentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 5000\n"
        )
        sentinel = running.enter_context(subprocess.Popen([binary, config, "--sentinel"]))
        running.callback(sentinel.kill)
        watching = redis.Redis("127.0.0.1", port)
        eventually(
            lambda: len(watching.sentinel_slaves("main")), errors=(redis.RedisError,), equals=2
        )
        yield f"redis+sentinel://127.0.0.1:{port}/main", primary


def test_a_failover_under_load_loses_nothing_acknowledged(stack, cluster, smtp):
    stack.env["DECIDE_REDIS_URL"], primary = cluster
    stack.settings(group_wait="1s", contacts={"human": {"email": smtp.url()}}).up()
    asked, answered, stop = [], {}, threading.Event()

    def work():
        while not stop.is_set():
            with contextlib.suppress(DecideError):
                asked.append(made := stack.ask(key=unique("key")).id)
                answered[made] = stack.person.resolve(made, 1).resolved_at

    with ThreadPoolExecutor(8) as pool:
        try:
            for _ in range(8):
                pool.submit(work)
            eventually(lambda: len(answered), until=lambda count: count > 100)
            # The primary runs ahead of its replicas, and what only it has dies with it.
            # They are locked out, and not paused: a paused replica forgets how far it had got, so
            # Sentinel could promote the one that is behind.
            primary.client.execute_command("ACL", "SETUSER", "default", "-psync", "-sync")
            primary.client.client_kill_filter(_type="replica")
            ahead = primary.client.xlen("decide:events")
            with contextlib.suppress(AssertionError):
                eventually(
                    lambda: primary.client.xlen("decide:events"),
                    1,
                    until=lambda count: count > ahead,
                )
            primary.kill()
            before = len(answered)
            eventually(lambda: len(answered), 90, until=lambda count: count > before + 100)
        finally:
            stop.set()

    # The archive worker may reconnect later than the others, and until then a list is refused.
    rows = eventually(lambda: stack.person.list(status="all", limit=0), errors=(ArchiveDown,))
    stored = {each.id: each.resolved_at for each in rows}
    assert set(asked) <= set(stored)
    assert {name: stored[name] for name in answered} == answered
    with pytest.raises(Conflict):
        stack.person.resolve(next(iter(answered)), 2)
    smtp.wait_for(stack.ask().question, 60)


def test_systemd_accepts_the_units(stack):
    for unit in (ROOT / "deploy").glob("*.service"):
        text = unit.read_text().replace("/opt/decide/bin/decide", stack.program)
        (copy := stack.folder / unit.name.replace("@", "@beads")).write_text(text)
        checked = subprocess.run([program("systemd-analyze"), "verify", copy], capture_output=True)
        assert (checked.returncode, checked.stderr) == (0, b"")
