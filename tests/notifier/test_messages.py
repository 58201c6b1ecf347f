from decide.domain.model.deliveries import Delivery
from decide.notifier import messages
from decide.notifier.channels import Medium
from decide.notifier.links import Links
from decide.notifier.pacing import Notice
from support.refunds import REFUND


def composed(decision, medium):
    about = {"decision_id": decision.id, "number": 1, "channel": "any", "to": "human"}
    notice = Notice(Delivery(**about, event="requested", owed_at=0, at=0), decision)
    return messages.compose([notice], medium, Links("https://decide.example.com"))


def test_an_sms_for_an_input_lists_no_options(world):
    asked = world.input({"type": "string"})

    body = composed(asked, Medium("sms", 160)).body

    assert body == f"Which version? https://decide.example.com/d/{asked.id}"


def test_a_notice_of_an_action_shows_the_call_and_leads_to_sign_in(world):
    message = composed(world.action(REFUND), Medium("chat", 2900, has_buttons=True))

    assert "Call: refund\n  order: A-17\n  amount: 5000" in message.body
    assert "Sign in to answer" in message.body
    assert message.ntfy_actions == ""
