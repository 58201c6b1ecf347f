import asyncio

import mcp
import pytest
from mcp.types import ElicitResult

from decide.agents.mcp.server import LONGEST_WAIT
from support.processes import eventually
from support.refunds import REFUND, SCHEMA, SMALLER
from support.stack import unique

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("mode", ["auto", "legacy"])]


def connected(service, mode, **options):
    server = mcp.StdioServerParameters(
        command=service.program, args=["mcp"], env=service.env, cwd=service.folder
    )
    return mcp.Client(server, mode=mode, **options)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def asking(**fields):
    return {"question": unique("Q"), "options": ["A: one", {"label": "B"}], **fields}


async def test_an_agent_asks_waits_lists_and_records(service, mode, tmp_path):
    (log := tmp_path / "build.log").write_text("It failed")
    async with connected(service, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        ids = [(await call(client, "attach_file", path=str(log)))["id"]]
        asked = await call(client, "request_decision", **asking(recommend=2, attachments=ids))
        early = await call(client, "await_decision", id=asked["id"], timeout=0.2)
        listed = await call(client, "list_decisions", search=asked["question"])
        noted = await call(client, "record_decision", question=asked["question"], answer="A")
        still = service.person.get(asked["id"])
        service.person.resolve(asked["id"], 2, rationale="Simpler")
        done = await call(client, "await_decision", id=asked["id"])
        refused = await client.call_tool("request_decision", asking(options=["A"]))

    assert service.person.download(still.attachments[0]) == b"It failed"
    assert "destructive" in tools["request_decision"].description
    assert {"question", "options", "action"} <= {
        *tools["request_decision"].input_schema["properties"]
    }
    assert (early["status"], early["id"], LONGEST_WAIT < 50) == ("pending", asked["id"], True)
    assert [each["id"] for each in listed["decisions"]] == [asked["id"]]
    assert (noted["authority"], still.status, still.requested_by) == (
        "reported",
        "pending",
        "local/mcp",
    )
    assert (done["answer"], done["rationale"]) == ("B", "Simpler")
    assert (refused.is_error, "at least 2 options" in refused.content[0].text) == (True, True)


async def test_only_an_accepted_prompt_answers_and_only_as_a_report(service, mode, at_the_keyboard):
    at_the_keyboard()
    actions, shown = iter(["accept", "decline", "cancel"]), []

    async def prompt(_context, params):
        shown.append(params.message)
        return ElicitResult(action=next(actions), content={"choice": "B"})

    async with connected(service, mode, elicitation_callback=prompt) as client:
        kinds = ["configuration"] * 3 + ["destructive"]
        results = [await call(client, "request_decision", **asking(kind=each)) for each in kinds]

    assert [each["status"] for each in results] == ["resolved", "pending", "pending", "pending"]
    assert (results[0]["answer"], results[0]["authority"], len(shown)) == ("B", "reported", 3)


@pytest.mark.parametrize("away", [True, False])
async def test_it_waits_as_asked_and_shows_no_prompt_while_away(
    service, mode, at_the_keyboard, away
):
    fields, shown = asking(wait_seconds=40), []
    if not away:
        at_the_keyboard()

    async def declined(_context, params):
        shown.append(params.message)
        return ElicitResult(action="decline")

    def answer_once_it_waits():
        [record] = eventually(lambda: service.person.list(search=fields["question"]))
        eventually(lambda: shown or away)
        eventually(lambda: service.redis.exists(f"decide:attention:{record.id}"))
        service.person.resolve(record.id, 1)

    async with connected(service, mode, elicitation_callback=declined) as client:
        result, _ = await asyncio.gather(
            call(client, "request_decision", **fields), asyncio.to_thread(answer_once_it_waits)
        )

    assert (result["answer"], len(shown)) == ("A", 0 if away else 1)


async def test_an_answer_given_elsewhere_wins_over_an_open_prompt(service, mode, at_the_keyboard):
    at_the_keyboard()
    fields = asking()

    async def prompt(_context, _params):
        [record] = service.person.list(search=fields["question"])
        service.person.resolve(record.id, 1)
        return ElicitResult(action="accept", content={"choice": "B"})

    async with connected(service, mode, elicitation_callback=prompt) as client:
        result = await call(client, "request_decision", **fields)

    assert (result["answer"], result["authority"]) == ("A", "person")
    assert len(service.person.list(search=fields["question"])) == 1


async def test_a_deadline_needs_the_mark_and_a_refusal_says_not_to_go_ahead(service, mode):
    timed = {"recommend": 1, "deadline": "1h"}
    async with connected(service, mode) as client:
        unmarked = await client.call_tool("request_decision", asking(**timed))
        fields = asking(options=["Yes", "No"], low_risk=True, **timed)
        asked = await call(client, "request_decision", **fields)
        service.person.resolve(asked["id"], "No")
        done = await call(client, "await_decision", id=asked["id"])

    assert "cheap to undo" in unmarked.content[0].text
    assert (done["approved"], "Do not go ahead" in done["next"]) == (False, True)


async def test_an_agent_has_a_call_approved_and_asks_for_a_value(service, mode):
    async def never_offered(*_):
        raise AssertionError("Only the service can take these answers.")

    action = {"tool": unique("refund"), "args": REFUND, "schema": SCHEMA}
    async with connected(service, mode, elicitation_callback=never_offered) as client:
        asked = await call(client, "request_decision", action=action)
        wanted = await call(
            client, "request_decision", question=unique("Q"), input={"type": "number"}
        )
        service.person.resolve(asked["id"], "Approve", args=SMALLER)
        service.person.resolve(wanted["id"], value=3)
        approved, given = [
            await call(client, "await_decision", id=e["id"]) for e in (asked, wanted)
        ]

    assert (approved["args"], given["value"]) == (SMALLER, 3)
    assert "exactly these args" in approved["next"]
    assert service.person.get(asked["id"]).action == action
