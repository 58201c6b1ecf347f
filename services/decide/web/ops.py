"""The Ops page: the service's status, and dead letters (queue entries that no worker could use)."""

from fastapi import Response

from decide.domain.errors import NotFound
from decide.domain.views.room import room_lines
from decide.store.operations import status
from decide.store.queues import dead_letters
from decide.web.pages import page_router, redirect
from decide.web.sessions import Visitor, full_page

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
    )


@router.post("/ops/retry")
async def retry_deliveries(call: Visitor) -> Response:
    call.actor.must_be_admin("retry deliveries")
    await status.retry(call.redis)
    return redirect("/ops")


@router.post("/ops/dead-letters/{letter_id}/{verb}")
async def handle_dead_letter(call: Visitor, letter_id: str, verb: str) -> Response:
    call.actor.must_be_admin("manage dead letters")
    if verb not in ("retry", "discard"):
        raise NotFound("There is no such action.")
    await dead_letters.remove(call.redis, letter_id, retry=verb == "retry")
    return redirect("/ops")
