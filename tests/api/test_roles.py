"""Every route against every role, and schemathesis against the API's own description."""

import re
import subprocess
import sys
from pathlib import Path

from support.stack import unique

RANKS = [None, "viewer", "agent", "human", "admin"]
D = "/v1/decisions/{decision_id}"
S = "/v1/sessions/{session_id}"
LEAST_ROLE = {
    None: ["GET /healthz", "GET /readyz"],
    "viewer": [
        *(
            f"GET {D}{each}"
            for each in ("", "/history", "/deliveries", "/blocks", "/impact", "/chain")
        ),
        *(f"GET /v1/{each}" for each in ("decisions", "dashboard", "events", "blocked", "ready")),
        *(
            f"GET /v1/{each}"
            for each in ("templates", "policy", "agenda", "away", "whoami", "status", "reach")
        ),
        *("GET /v1/rules", "GET /v1/rules/{rule_id}", "GET /v1/rule-suggestions"),
        *("POST /v1/rule-tests/call", "GET /v1/policies"),
        *("GET /v1/export", f"GET {D}/attachments/{{attachment_id}}"),
        *("GET /v1/sessions", f"GET {S}", f"GET {S}/timeline"),
        *("GET /metrics", "GET /v1/work/{work_id}", "GET /v1/commands/{command_id}"),
    ],
    "agent": [
        *(f"POST /v1/{each}" for each in ("decisions", "reports", "track", "tracked")),
        *("GET /v1/mail", f"POST {D}/cancel", f"POST {D}/comments"),
        *(f"POST {D}/use", f"POST {D}/outcome", "POST /v1/attachments"),
    ],
    "human": [
        *(
            f"POST {D}/{each}"
            for each in ("resolve", "release", "votes", "assign", "reverse", "mark")
        ),
        *("POST /v1/answers", "POST /v1/graph", "PUT /v1/away", "POST /v1/login"),
        *(f"POST {S}/tell", f"POST {S}/stop"),
        *("GET /v1/chat/{platform}", "POST /v1/chat/{platform}/codes"),
        *("POST /v1/rules", "DELETE /v1/rules/{rule_id}", "POST /v1/rule-tests/rule"),
        *("POST /v1/rule-suggestions/{suggestion_id}/accept", "POST /v1/rule-tests/settings"),
        "DELETE /v1/rule-suggestions/{suggestion_id}",
    ],
    "admin": [
        *(
            f"POST {D}/break-tie",
            f"POST {D}/redact",
            "POST /v1/outbox/retry",
            "POST /v1/invitations",
        ),
        *("GET /v1/people", "GET /v1/access-log", "DELETE /v1/private-projects/{name}"),
        # A person may set their own address and cover, but these name someone else.
        *(f"{v} /v1/people/{{name}}{e}" for v in ("PUT", "DELETE") for e in ("", "/cover")),
        *("POST /v1/tokens", "GET /v1/tokens", "DELETE /v1/tokens/{name}", "GET /v1/dead-letters"),
        *(f"{each} /v1/dead-letters/{{letter_id}}" for each in ("GET", "DELETE")),
        "POST /v1/dead-letters/{letter_id}/retry",
    ],
}
ALLOWED = {
    route: RANKS[RANKS.index(role) :] for role, routes in LEAST_ROLE.items() for route in routes
}
ALLOWED |= {"POST /v1/sign-ins": ["viewer", "human", "admin"], f"POST {D}/report": ["agent"]}
ALLOWED |= {f"POST {each}": ["agent"] for each in (f"{D}/keep", "/v1/sessions", f"{S}/heartbeat")}
QUESTION = {"question": "Q", "options": ["A", "B"], "recommend": 1}
BODIES = {
    **{name: {"choice": 1} for name in ("resolve", "votes", "reverse", "break-tie", "report")},
    "decisions": QUESTION,
    "answers": {"ids": ["absent"], "choice": 1},
    "reports": {"question": QUESTION | {"low_risk": True}},
    "track": {"transcript": "User: Hi"},
    "tracked": {"decisions": [], "source": "x"},
    "comments": {"text": "Hi"},
    "tell": {"text": "Hi"},
    "sessions": {"session": "s"},
    "assign": {"assignees": ["x"]},
    "mark": {"state": "current"},
    "graph": {"beads": []},
    "rules": {"tool": "t", "project": "p", "args": {}},
    "call": {"tool": "t"},
    "rule": {"rule": {"preset": "read", "project": "p"}},
    "settings": {"settings": '{"policies": []}'},
    "outcome": {"ok": True},
    "cover": {"by": "x", "until": "1d"},
    "away": {"away": True},
    "tokens": {"name": "x", "role": "viewer"},
    "invitations": {"name": "y"},
}


def test_every_route_admits_exactly_its_roles(stack):
    stack.up()
    tokens = {role: stack.token(f"the-{role}", role) for role in RANKS[1:]}
    paths = stack.http().get("/openapi.json").json()["paths"]
    assert {f"{verb.upper()} {path}" for path in paths for verb in paths[path]} == set(ALLOWED)
    clients, asker = (
        {role: stack.http(tokens.get(role)) for role in RANKS},
        stack.client(tokens["agent"]),
    )

    def is_admitted(route, role):
        verb, path = route.split()
        if "{decision_id}" in path:
            path = path.replace("{decision_id}", asker.request(unique("Q"), ["A", "B"]).id)
        path = path.replace("{platform}", "slack")
        path = re.sub(r"{\w+}", "0" * 32 if "command" in path else "1-1", path)
        query = {"name": "a.txt"} if path == "/v1/attachments" else None
        body = None if verb == "GET" else BODIES.get(path.rpartition("/")[2], {})
        with clients[role].stream(verb, path, params=query, json=body) as response:
            assert response.status_code < 500
            return response.status_code not in (401, 403)

    assert {route: [r for r in RANKS if is_admitted(route, r)] for route in ALLOWED} == ALLOWED


def test_schemathesis_finds_no_crash_and_no_undescribed_reply(stack):
    stack.up().ask()
    (stack.folder / "schemathesis.toml").write_text("parameters.wait = 0")
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance,ignored_auth"
    command = [Path(sys.executable).with_name("st"), "run", f"{stack.url}/openapi.json"]
    command += ["--checks", checks, "--max-examples", "6", "--seed", "1", "--phases", "fuzzing"]
    command += ["-H", f"Authorization: Bearer {stack.stored['person_token']}"]
    command += ["--exclude-path", "/v1/events", "--suppress-health-check", "all"]

    result = subprocess.run(command, cwd=stack.folder, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout[-6000:]
