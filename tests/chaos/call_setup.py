"""What a run does before its first tool call, and after its last."""

import asyncio
import contextlib
import time

from chaos import call_kinds, mcp_proxy


async def put_in_force(maker):
    """Makes the standing rules, and waits until the policies are in force."""
    with contextlib.closing(maker):
        async with asyncio.timeout(120):
            for rule in call_kinds.RULES:
                code, reply = await maker.call("POST", "/v1/rules", rule)
                assert code in (200, 201), reply
            while not (await maker.call("GET", "/v1/policies"))[1]:  # noqa: ASYNC110
                await asyncio.sleep(0.2)


async def await_withdrawals(person):
    """Gives the service time to withdraw the questions that a killed proxy left behind."""
    give_up = time.monotonic() + 60
    with contextlib.closing(person):
        while time.monotonic() < give_up:
            _, page = await person.call("GET", f"/v1/decisions?requestor={mcp_proxy.AGENT}")
            if not page["items"]:
                return
            await asyncio.sleep(0.2)
