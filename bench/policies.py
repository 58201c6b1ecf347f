"""What policies and the proxy add, each against its baseline in the same run."""

import json
import statistics
import subprocess
import sys
import time

from throughput import wires

from support.processes import eventually, free_port
from support.wire import Wire

POLICIES, CALLS = 200, 2000
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"padding": "x" * 1000}}
ECHO_OVER_HTTP = """
import sys
from aiohttp import web
async def echo(request):
    return web.Response(body=await request.read(), content_type="application/json")
app = web.Application()
app.router.add_post("/mcp", echo)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), print=None)
"""


async def medians_in_turn(*calls):
    """Runs the calls alternately, so that a busy moment slows each alike. In milliseconds."""
    took = [[] for _ in calls]
    for _ in range(CALLS):
        for times, call in zip(took, calls, strict=True):
            started = time.perf_counter()
            await call()
            times.append((time.perf_counter() - started) * 1000)
    return [statistics.median(times) for times in took]


async def allowed_calls(stack, _seconds):
    """Every policy is for the one tool, has a condition, and only the last matches."""
    budget = {"sum": "args.amount", "max": 10**9, "per": "1d"}
    allow = {"tool": "pay", "then": "allow", "budget": budget}
    policies = [
        {"name": f"p{number}", "when": f"args.shop == {number} && args.amount < 50", **allow}
        for number in range(POLICIES)
    ]
    stack.settings(policies=policies)
    eventually(lambda: len(stack.person.list_policies()), 60, equals=POLICIES)
    agent, person = wires(stack)
    await person.call("POST", "/v1/rules", {"tool": "ship", "project": "shop", "any_args": True})

    def asking(tool, authority):
        action = {"tool": tool, "args": {"shop": POLICIES - 1, "amount": 20}}

        async def ask():
            _, record = await agent.call(
                "POST", "/v1/decisions", {"action": action, "project": "shop"}
            )
            assert record["authority"] == authority

        return ask

    by_rule, by_policy = await medians_in_turn(asking("ship", "rule"), asking("pay", "policy"))
    figures = f"{by_policy:.2f} ms, {by_policy / by_rule:.2f}× a rule's {by_rule:.2f} ms"
    return [(f"A call that the last of {POLICIES} policies allows", figures)]


async def proxy(stack, _seconds):
    """A round trip of 1 KB to a server that only echoes, so the difference is the proxy's."""
    server_port, proxy_port = free_port(), free_port()
    url = f"http://127.0.0.1:{server_port}/mcp"
    line = json.dumps(PING) + "\n"

    def over_pipes(process):
        async def round_trip():
            process.stdin.write(line)
            process.stdin.flush()
            assert "ping" in process.stdout.readline()

        return round_trip

    def over_http(port):
        wire = Wire(port, "none")
        return lambda: wire.call("POST", "/mcp", PING)

    def proxying(*args):
        return stack.spawn("proxy", *args, agent=True, stdin=subprocess.PIPE)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(["cat"], **pipes) as cat,
        subprocess.Popen([sys.executable, "-c", ECHO_OVER_HTTP, str(server_port)]) as server,
    ):
        try:
            proxying("--url", url, "--listen", proxy_port).stderr.readline()
            time.sleep(1)
            stdio, via_stdio, http, via_http = await medians_in_turn(
                over_pipes(cat),
                over_pipes(proxying("--", "cat")),
                over_http(server_port),
                over_http(proxy_port),
            )
        finally:
            server.kill()
    return [
        ("The proxy adds to a round trip over stdio", f"{via_stdio - stdio:.2f} ms"),
        ("The proxy adds to a round trip over HTTP", f"{via_http - http:.2f} ms"),
    ]
