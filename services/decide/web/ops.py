"""The Ops page: the service's status, and dead letters (queue entries that no worker could use)."""

from fastapi import Response

from decide.domain.errors import NotFound
from decide.domain.text import counted
from decide.domain.views.room import room_lines
from decide.store.operations import status
from decide.store.queues import dead_letters
from decide.web.pages import page_router
from decide.web.sessions import Visitor, full_page, redirect_with

router = page_router()

_LETTERS_SHOWN = 20


@router.get("/ops")
async def ops(call: Visitor, cursor: str | None = None) -> Response:
    admin = call.actor.role == "admin"
    letters = await dead_letters.page(call.redis, _LETTERS_SHOWN, cursor) if admin else None
    report = await status.report(call.redis, call.settings, call.visibility)
    return await full_page(
        call,
        "ops.html",
        report=report,
        room=room_lines(report),
        letters=letters,
        can_retry=any("--retry" in each["next_step"] for each in report["problem_details"]),
    )


@router.post("/ops/retry")
async def retry_deliveries(call: Visitor) -> Response:
    call.actor.must_be_admin("retry deliveries")
    failed = counted(await status.retry(call.redis), "failed notice")
    done = f"Trying again: {failed}, and all that wait for a retry."
    return await redirect_with(call, "/ops", lines=[done])


@router.post("/ops/dead-letters/{letter_id}/{verb}")
async def handle_dead_letter(call: Visitor, letter_id: str, verb: str) -> Response:
    call.actor.must_be_admin("manage dead letters")
    if verb not in ("retry", "discard"):
        raise NotFound("There is no such action.")
    await dead_letters.remove(call.redis, letter_id, retry=verb == "retry")
    done = "It is queued again." if verb == "retry" else "It is discarded."
    return await redirect_with(call, "/ops", lines=[done])
