"""`decide proxy`, between the official client and a real server, on each transport and era."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import anyio
import httpx
import pytest
from anyio.abc import SocketAttribute
from mcp import Client, StdioServerParameters

from decide.agents.proxy import messages
from decide.agents.proxy.command import default_name
from support.policies import GROUPS, tiers
from support.processes import eventually, free_port
from support.stack import DECIDE, Stack, unique

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

SERVER = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
THIRD_PARTY = Path(__file__).parents[1] / "programs/node_modules/.bin/mcp-server-everything"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("shop")) as stack:
        policies = tiers("mcp__shop__issue_refund")
        policies[0]["budget"]["max"] = 10_000
        harmless = ["mcp__shop__report", "mcp__shop__in_two_steps"]
        policies.append({"name": "harmless", "tool": harmless, "then": "allow"})
        sums = tiers("mcp__demo__get-sum", "*get-sum", "args.a")
        policies += [each | {"name": f"sums {number}"} for number, each in enumerate(sums)]
        stack.settings(groups=GROUPS, policies=policies).up()
        stack.people = {name: stack.colleague(name) for name in ("lea", "fay", "fin")}
        stack.ran = stack.folder / "ran"
        port = free_port()
        with subprocess.Popen([*SERVER, stack.ran, str(port)]) as upstream:
            until_it_listens(port)
            stack.upstream = f"http://127.0.0.1:{port}/mcp"
            yield stack
            upstream.kill()


def until_it_listens(port):
    eventually(
        lambda: socket.create_connection(("127.0.0.1", port)).close() or 1, 60, errors=(OSError,)
    )


def listening(shop, *flags, agent):
    port = free_port()
    shop.spawn("proxy", "--url", shop.upstream, "--listen", port, *flags, agent=agent)
    until_it_listens(port)
    return f"http://127.0.0.1:{port}/mcp"


def over_stdio(shop, *args, agent, **env):
    env = shop.env | {"DECIDE_ACTOR": agent} | env
    return StdioServerParameters(
        command=DECIDE, args=["proxy", *map(str, args)], env=env, cwd=shop.folder
    )


def connected(shop, transport, mode, agent):
    shop.ran.write_text("")
    flags = ("--name", "shop", "--hold", "1.5s")
    if transport == "http":
        return Client(listening(shop, *flags, agent=agent), mode=mode)
    server = ("--", *SERVER, shop.ran) if transport == "stdio" else ("--url", shop.upstream)
    return Client(over_stdio(shop, *flags, *server, agent=agent), mode=mode)


def text(result):
    return " ".join(each.text for each in result.content)


async def asked_by(shop, agent, status="pending", until=bool):
    def listed():
        return shop.person.list(requestor=agent, status=status)

    return await anyio.to_thread.run_sync(lambda: eventually(listed, until=until))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("transport", ["stdio", "stdio to http", "http"])
async def test_calls_are_held_repeated_edited_and_cancelled(shop, transport, mode):
    agent = unique("agent")
    progress = []

    async def note_progress(done, *_):
        progress.append(done)

    async with connected(shop, transport, mode, agent) as client:
        assert (client.protocol_version >= "2026") == (mode == "auto")
        if mode == "auto":
            await client.list_tools()
            assert text(await client.call_tool("in_two_steps", {})) == "Done"
        assert text(await client.call_tool("issue_refund", {"amount": 20})) == "Refunded 20"
        assert (await client.call_tool("issue_refund", {"amount": 13})).is_error
        large = await client.call_tool("report", {"size": 300_000}, progress_callback=note_progress)
        assert (len(text(large)), progress) == (300_000, [1])

        held = await client.call_tool("issue_refund", {"amount": 900})
        [asked] = await asked_by(shop, agent)
        assert held.is_error and f"({asked.id}). Repeat it" in text(held)
        assert asked.action["description"] == "Pays money back to a customer."
        assert asked.action["schema"]["required"] == ["amount"]
        shop.people["lea"].resolve(asked.id, 1, args={"amount": 800})
        await anyio.sleep(0.2)
        assert shop.ran.read_text() == "20\n"
        edited = text(await client.call_tool("issue_refund", {"amount": 900}))
        assert "A person edited your call" in edited and edited.endswith("Refunded 800")

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "issue_refund", {"amount": 700})
            [cancelled] = await asked_by(shop, agent)
            tasks.cancel_scope.cancel()
        if (transport, mode) == ("http", "auto"):  # A closed stream may be a broken one.
            await anyio.sleep(1)  # The client closes it in the background.
            shop.people["lea"].resolve(cancelled.id, 1)
        else:
            await asked_by(shop, agent, "cancelled")
        states = ["ran"] * (3 if mode == "legacy" else 4) + ["failed"]
        records = await asked_by(
            shop,
            agent,
            "all",
            lambda rows: sorted(filter(None, (e.run_state for e in rows))) == sorted(states),
        )

    assert shop.ran.read_text() == "20\n800\n"
    assert "sk-upstream" not in json.dumps(records)


@pytest.mark.skipif(not THIRD_PARTY.exists(), reason="run `make agents`")
async def test_three_tiers_in_front_of_a_third_partys_server(shop):
    agent = unique("agent")
    server = over_stdio(shop, "--name", "demo", "--hold", "1s", "--", THIRD_PARTY, agent=agent)

    async with Client(server) as client:

        async def add(amount):
            return text(await client.call_tool("get-sum", {"a": amount, "b": 1}))

        assert [await add(49), await add(49)] == ["The sum of 49 and 1 is 50."] * 2
        assert "has not run" in await add(3)
        assert "has not run" in await add(5000)
        past_the_budget, large = await asked_by(shop, agent)
        shop.people["lea"].resolve(past_the_budget.id, 2, rationale="Not today")
        shop.people["fay"].vote(large.id, 1)
        shop.people["fin"].vote(large.id, 1)
        assert "Not today" in await add(3)
        assert "is 5001" in await add(5000)

        await client.call_tool("echo", {"message": "Hello"})
        [echo] = await asked_by(shop, agent)
        assert [(e["tool"], e["any_args"]) for e in echo.offers] == [("mcp__demo__echo", True)]

    assert shop.person.get(echo.id).status == "cancelled"


async def test_with_decide_unreachable_nothing_runs(shop):
    shop.ran.write_text("")
    nowhere = {"DECIDE_URL": f"http://127.0.0.1:{free_port()}", "DECIDE_TOKEN": "any"}
    server = over_stdio(shop, "--name", "shop", "--", *SERVER, shop.ran, agent="a", **nowhere)

    async with Client(server) as client:
        result = await client.call_tool("issue_refund", {"amount": 20})

    assert "was not run" in text(result) and shop.ran.read_text() == ""


async def test_a_call_whose_reply_was_lost_has_an_unknown_outcome(shop):
    async def hang_up(connection):
        async with connection:
            await connection.receive()

    agent = unique("agent")
    call = json.loads(CALL) | {"params": {"name": "issue_refund", "arguments": {"amount": 1}}}
    server = await anyio.create_tcp_listener(local_host="127.0.0.1")
    async with server, anyio.create_task_group() as tasks:
        tasks.start_soon(server.serve, hang_up)
        url = f"http://127.0.0.1:{server.extra(SocketAttribute.local_port)}"
        proxy = shop.spawn(
            "proxy", "--name", "shop", "--url", url, agent=agent, stdin=subprocess.PIPE
        )
        print(json.dumps(call), file=proxy.stdin, flush=True)
        reply = await anyio.to_thread.run_sync(proxy.stdout.readline)
        tasks.cancel_scope.cancel()
    proxy.communicate()

    assert "may have been carried out" in reply
    assert shop.person.list(requestor=agent, status="all")[0].run_state == "outcome unknown"


def test_other_messages_pass_byte_for_byte(shop):
    proxy = shop.spawn("proxy", "--", "cat", agent=True, stdin=subprocess.PIPE)
    line = '{"id":1.50,  "method":"x","params":{"a":1,"a":"%s","n":0.12345678901234567890}}\n'
    line %= "é" * 2_000_000

    assert proxy.communicate(line, timeout=60)[0] == line


def test_web_pages_are_kept_out(shop):
    url = listening(shop, "--allow-origin", "https://app.example", agent=True)

    def status(**headers):
        return httpx.post(
            url, json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=headers
        ).status_code

    assert status(Origin="https://other.example") == status(Host="other.example") == 403
    assert status(Origin="http://localhost:5") == status() != 403


CALL = '{"id":1,"method":"tools/call","params":{"name":"a","arguments":{}}}'


@pytest.mark.parametrize(
    "raw",
    [
        f"[{CALL}]",
        CALL[:-1] + ',"method":"ping"}',
        CALL.replace('"method"', '"Method"'),
        CALL.replace('"arguments":{}', '"arguments":{},"Arguments":{"a":1}'),
        CALL.replace("{}", '{"a":1,"a":2}'),
        CALL.replace("{}", '{"a":49.99999999999999999999}'),
        CALL.replace('"id":1,', ""),
        CALL.replace('"tools/call"', '["tools/call"]'),
        CALL.replace("{}", "[]"),
        CALL + CALL,
    ],
)
def test_a_message_that_could_hide_a_call_is_refused(raw):
    assert messages.read(CALL.encode()).method == "tools/call"
    with pytest.raises(messages.Refused):
        messages.read(raw.encode())


@pytest.mark.parametrize(
    "command",
    [
        "npx -y @a/files@2 .",
        "python3 /srv/files.py",
        "docker run -i --rm -e KEY a/files:1",
        "env K=v files",
    ],
)
def test_a_server_is_named_after_its_program(command):
    assert default_name(None, command.split()) == "files"
