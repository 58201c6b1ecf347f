"""Routes for linking a Slack or Telegram account."""

from fastapi import APIRouter, Response

from decide.api import chat_accounts
from decide.api.context import Caller, reply
from decide.domain.model.chat_accounts import Platform
from decide.domain.views.schemas import ChatCodeJson, ChatJson

router = APIRouter(prefix="/v1/chat", tags=["people"])


@router.get("/{platform}", response_model=ChatJson)
async def show_chat(call: Caller, platform: Platform, person: str = "me") -> Response:
    """Whether the platform's bot is connected, and the person's account linked."""
    return reply(await chat_accounts.state(call, platform, person))


@router.post("/{platform}/codes", response_model=ChatCodeJson)
async def new_chat_code(call: Caller, platform: Platform, person: str = "me") -> Response:
    """Makes a one-time code that links an account. Only an admin may name another person."""
    return reply(await chat_accounts.new_code(call, platform, person))
