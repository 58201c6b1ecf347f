"""The main job from end to end, for every way of installing and running the service."""

import re

import psutil

from support.processes import eventually
from support.stack import AGENT

AUTH_REQUEST = [
    *("request", "--question", "Which auth approach?"),
    *("--context", "Building REST API with SPA frontend..."),
    *("--option", "JWT tokens: Stateless, scalable", "--option", "Sessions: Simpler, traditional"),
    *("--option", "API keys: Service-to-service", "--recommend", "1"),
    *("--blocker", "gt-work-xyz", "--urgency", "medium"),
]


def auth_example(stack, smtp, killed=False):
    contacts = {"human": {"email": smtp.url()}}
    stack.settings(notify_on_request=["mail:human", "email:human"], contacts=contacts).up()

    said = stack.run(*AUTH_REQUEST, agent=True).stdout
    decision_id = re.search(r"hq-dec-\w+", said)[0]
    assert said.startswith(
        f"📋 Decision requested: {decision_id}\n"
        "   Question: Which auth approach?\n"
        "   Options: JWT tokens, Sessions, API keys\n"
        "   Blocking: gt-work-xyz\n\n"
        "→ Mailed human (overseer)\n"
    )
    waiter = stack.spawn("wait", decision_id, agent=True)
    assert [(row["id"], row["blocked_by"]) for row in stack.json("blocked")] == [
        ("gt-work-xyz", [decision_id])
    ]
    assert stack.json("ready") == []
    assert "1. JWT tokens (Recommended)" in smtp.wait_for("Which auth approach?").get_content()

    if killed:
        eventually(lambda: connected(waiter))
        stack.kill_everything()
        stack.up()

    assert stack.run("resolve", decision_id, "--choice", "1", "--rationale", "Scales").stdout == (
        f"✓ Resolved {decision_id}: JWT tokens\n  Rationale: Scales\n\n"
        f"→ Unblocked: gt-work-xyz\n→ Mailed {AGENT}\n"
    )
    assert (waiter.communicate(timeout=30)[0], waiter.returncode) == ("JWT tokens\n", 0)
    [ready] = stack.json("ready")
    assert (ready["id"], ready["answers"][0]["answer"]) == ("gt-work-xyz", "JWT tokens")
    assert [each["event"] for each in stack.json("mail", agent=True)] == ["requested", "resolved"]


def connected(process):
    return psutil.Process(process.pid).net_connections()
