"""Builds Slack's JSON: a message as Block Kit, the dialog for typing, and the app's manifest."""

import html
import re
from typing import Any

from decide.chat.bot import Button, Card
from decide.domain.text import shorten
from decide.domain.views.letters import Block, Passage, Remark

Json = dict[str, Any]

WRITE = "write"
"""The ID of the button that opens the dialog for typing, and of the dialog's one field."""

MANIFEST: Json = {
    "display_information": {"name": "decide", "description": "Your agents ask, and you answer."},
    "features": {
        "bot_user": {"display_name": "decide"},
        "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
    },
    "oauth_config": {"scopes": {"bot": ["chat:write", "files:write", "im:history"]}},
    "settings": {
        "socket_mode_enabled": True,
        "interactivity": {"is_enabled": True},
        "event_subscriptions": {"bot_events": ["message.im"]},
    },
}

_BUTTONS_IN_A_BLOCK = 25
_PREVIEW_CHARS = 300
_DIALOG_CHARS = 3000


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _text(text: str, *, bold: bool = False) -> Json:
    """In rich text, a mention, an emoji or a link is an element of its own. Text is only text."""
    return {"type": "text", "text": text} | ({"style": {"bold": True}} if bold else {})


def _rich(*elements: Json, kind: str = "rich_text_section") -> Json:
    return {"type": "rich_text", "elements": [{"type": kind, "elements": list(elements)}]}


def _block(block: Block) -> Json:
    if isinstance(block, Remark):
        link = [{"type": "link", "url": block.url}] if block.url else []
        return _rich(_text(f"{block.text} "), *link)
    if block.style == "code":
        return _rich(_text(block.text), kind="rich_text_preformatted")
    caption = [_text(f"{block.caption}:\n", bold=True)] if block.caption else []
    return _rich(*caption, _text(block.text, bold=block.style == "question"))


def _button(button: Button) -> Json:
    return {"type": "button", "text": _plain(button.label), "action_id": button.data}


def _notification_text(text: str) -> Json:
    """A message's top-level text, which notifications show, with all of Slack's parsing off."""
    return {"text": html.escape(text, quote=False), "parse": "none", "mrkdwn": False}


def note(text: str) -> Json:
    return _notification_text(text) | {"blocks": [_rich(_text(text))]}


def message(card: Card) -> Json:
    buttons = [each for row in card.rows for each in row]
    if card.takes_words:
        buttons.append(Button("Write…", WRITE))
    blocks = [_rich(_text(card.title, bold=True)), *map(_block, card.blocks)]
    for start in range(0, len(buttons), _BUTTONS_IN_A_BLOCK):
        row = buttons[start : start + _BUTTONS_IN_A_BLOCK]
        blocks.append({"type": "actions", "elements": list(map(_button, row))})
    first = next((each.text for each in card.blocks if isinstance(each, Passage)), "")
    return _notification_text(shorten(f"{card.title}: {first}", _PREVIEW_CHARS)) | {
        "blocks": blocks
    }


def write_dialog(conversation: str, message_id: str) -> Json:
    """The dialog that stands in for a reply, since the bot may not read a channel's messages."""
    field = {
        "type": "plain_text_input",
        "action_id": WRITE,
        "multiline": True,
        "max_length": _DIALOG_CHARS,
    }
    label = _plain("Your words for the agent")
    return {
        "type": "modal",
        "title": _plain("Write"),
        "submit": _plain("Done"),
        "private_metadata": f"{conversation} {message_id}",
        "blocks": [{"type": "input", "block_id": WRITE, "label": label, "element": field}],
    }


def as_typed(text: str) -> str:
    """A message as its sender typed it, before Slack wrapped its addresses and escaped it."""
    unwrapped = re.sub(r"<([^<>|]*)(?:\|([^<>]*))?>", _unwrap_link, text)
    return unwrapped.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unwrap_link(link: re.Match[str]) -> str:
    """Turns Slack's `<address|label>` back into the text that was typed."""
    address = link[1]
    label = link[2]
    if not label:
        return address
    is_a_mention = address.startswith(("@", "#", "!"))
    # Slack makes a link of `setup.py` by itself, and shortens the label of a long address.
    if is_a_mention or re.sub(r"^\w+:(//)?", "", address) == label:
        return label
    return address if label == address or "…" in label else f"{label} ({address})"
