"""The page behind a link in an e-mail or SMS.

Mail scanners follow every link and run its scripts. So the page has no script, and only a POST
with a choice or a comment changes anything.
"""

import time

from fastapi import Request, Response

from decide.api.context import Service, service_of
from decide.api.routes.attachments import file_response
from decide.domain.errors import BadInput, Conflict, DecideError, NotAllowed
from decide.domain.handlers import permissions, safety
from decide.domain.handlers.comments import AddComment
from decide.domain.masking import masked_json
from decide.domain.model.actors import Actor
from decide.domain.model.bodies import NewComment
from decide.domain.model.decision import Decision
from decide.domain.validation import parse
from decide.store.access import answer_links
from decide.store.decisions import related, short_ids
from decide.use_cases.answering import answer_for
from decide.web import inbox
from decide.web.forms import Draft, parse_number, read_fields
from decide.web.pages import page, page_router, redirect

router = page_router()


async def _verify_link(service: Service, token: str) -> tuple[Decision, Actor]:
    """Checks that a signed link is still valid, and returns its decision and its recipient."""
    link = (await answer_links.answer_links(service.redis)).read(token)
    settings = await service.callers.roster_cache.current()
    team = settings.team
    person = team.person(link.person)
    # A link records the person's generation counters. Raising one revokes their earlier links.
    if not (person and person.may_answer and person.generation == link.generation):
        raise NotAllowed("This link no longer works: its recipient's access was withdrawn.")
    team.must_not_have_lapsed(person.name, time.time())
    is_current = person.link_generation == link.link_generation
    if not (is_current and settings.still_reaches(person.name, link.channel_fingerprint)):
        raise NotAllowed(
            "This link no longer works: an address was changed, or a device was signed out. "
            "Sign in to answer."
        )
    actor = Actor(
        name=person.name,
        role="human",
        credential="link",
        generation=link.generation,
        channel="link",
    )
    actor = team.current(actor, time.time())
    return await short_ids.find(service.redis, team.visibility(actor), link.decision_id), actor


@router.get("/a/{token}/files/{attachment_id}")
async def attachment(request: Request, token: str, attachment_id: str) -> Response:
    decision, _ = await _verify_link(service_of(request), token)
    permissions.must_have_authority(decision, "link")
    return await file_response(decision, attachment_id)


@router.get("/a/{token}")
@router.get("/a/{token}/{_choice}")
@router.get("/a/{token}/{_choice}/{_revision}")
@router.head("/a/{token}")
async def show(request: Request, token: str) -> Response:
    service = service_of(request)
    decision, actor = await _verify_link(service, token)
    if safety.why_a_person(decision, "link"):
        return redirect(f"/d/{decision.id}")
    return await _render_page(service, decision, actor, token, Draft())


@router.post("/a/{token}")
async def answer(request: Request, token: str) -> Response:
    given = await read_fields(request)
    comment = given.get("comment", "")
    service = service_of(request)
    if given.get("send") == "nothing":
        decision, actor = await _verify_link(service, token)
        draft = await Draft.posted(request, decision)
        unsent = BadInput("Nothing was sent. Check your answer, and press its button.")
        return await _render_page(service, decision, actor, token, draft, unsent, comment)
    # Only the page's own form has a revision. Without one, a comment is all that was sent.
    if "send" in given or (comment and "revision" not in given):
        return await _submit_comment(request, token, given)
    if refused := await _submit_answer(request, token, None):
        return refused
    if not comment.strip():
        return redirect(f"/a/{token}")
    decision, actor = await _verify_link(service, token)  # A redirect would lose the comment.
    return await _render_page(service, decision, actor, token, Draft(), comment=comment)


async def _submit_comment(request: Request, token: str, given: dict[str, str]) -> Response:
    """Submits the form's comment, and keeps any answer that was entered beside it."""
    service = service_of(request)
    decision, actor = await _verify_link(service, token)
    draft = await Draft.posted(request, decision)
    comment = given.get("comment", "")
    try:
        permissions.must_have_authority(decision, "link")
        command = AddComment(
            decision_id=decision.id, text=parse(NewComment, {"text": comment}).text
        )
        await service.gateway.submit(actor, command, draft.once and f"comment {draft.once}")
    except BadInput as error:
        return await _render_page(service, decision, actor, token, draft, error, comment)
    if not (draft.choices or draft.rationale or draft.answer or draft.has_changes(decision)):
        return redirect(f"/a/{token}#comments")
    # A reload sends the form again, and its `once` makes that harmless.
    decision, actor = await _verify_link(service, token)
    return await _render_page(service, decision, actor, token, draft)


@router.post("/a/{token}/{choice}")
@router.post("/a/{token}/{choice}/{revision}")
async def answer_by_button(
    request: Request, token: str, choice: str, revision: str = "0"
) -> Response:
    """Answers for a button on a push notification."""
    refused = await _submit_answer(
        request, token, Draft((choice,), revision=parse_number(revision))
    )
    return refused or await show(request, token)


async def _submit_answer(request: Request, token: str, by_button: Draft | None) -> Response | None:
    """Submits a button's or the form's answer. Returns None, or the page with the error."""
    service = service_of(request)
    decision, actor = await _verify_link(service, token)
    draft = by_button or await Draft.posted(request, decision)
    # `once` is an idempotency key. A button has no form to supply one, so it gets a fixed key. A
    # vote gets none, or changing it back to an earlier option would be dropped as a repeat.
    once = draft.once or (None if decision.quorum else "by a link's button")
    try:
        reply = draft.reply(decision)
        await answer_for(service.gateway, actor, decision, reply, authority="link", once=once)
    except (BadInput, Conflict, NotAllowed) as error:
        decision, actor = await _verify_link(service, token)
        comment = (await read_fields(request)).get("comment", "")
        return await _render_page(service, decision, actor, token, draft, error, comment)
    return None


async def _render_page(
    service: Service,
    decision: Decision,
    actor: Actor,
    token: str,
    draft: Draft,
    problem: DecideError | None = None,
    comment: str = "",
) -> Response:
    standing = await related.current(service.redis, decision)
    visibility = (await service.callers.roster_cache.current()).team.visibility(actor)
    reversal = await inbox.reversal_values(service.redis, visibility, decision)
    return await page(
        "link.html",
        problem.status if problem else 200,
        # Mail scanners read this page too.
        d=decision.with_credentials_masked(),
        standing=standing.with_credentials_masked(),
        last_reversal=reversal["last_reversal"],
        impact=masked_json(reversal["impact"]),
        reader=actor,
        token=token,
        draft=draft,
        comment=comment,
        problem=str(problem or ""),
    )
