"""Times the commands, routes and pages for tool calls in a large company, with memory capped."""

import asyncio
import json
import resource
import subprocess
import time

from throughput import committed, drained, publish, wires

from support.processes import eventually

PEOPLE, POLICIES, RULES, SESSIONS, ALLOWED, PENDING = 500, 200, 1000, 500, 30_000, 3000
MEMORY_CAP = 2**30


def tool_call(number, command):
    project = f"p{number % 10}"
    return {
        "requested_by": f"{project}/agent{number % 50}",
        "action": {"tool": "Bash", "args": {"command": command}},
        "project": project,
        "session": f"s{number % SESSIONS}",
        **dict.fromkeys(("folder", "root"), f"/src/{project}"),
    }


async def fill(stack):
    _, person = wires(stack)
    for number in range(PEOPLE):
        await person.call("PUT", f"/v1/people/person{number}", {"role": "human"})
    groups = {f"team{n}": [f"person{m}" for m in range(n, PEOPLE, 20)] for n in range(20)}
    ask = {"then": "ask", "when": "args.amount > 5"}
    policies = [
        {"name": f"pay {n}", "tool": f"pay{n}", "assignees": [f"team{n % 20}"], **ask}
        for n in range(POLICIES)
    ]
    stack.settings(groups=groups, policies=policies, max_pending_per_agent=PENDING)
    eventually(lambda: len(stack.person.list_policies()), 60, equals=POLICIES)
    for number in range(RULES):
        rule = {"tool": "Bash", "project": f"p{number % 10}", "prefix": f"npm run task{number}"}
        await person.call("POST", "/v1/rules", rule)
    for number in range(SESSIONS):
        agent, _ = wires(stack, f"p{number % 10}/agent{number % 50}")
        report = {"session": f"s{number}", "state": "working", "project": f"p{number % 10}"}
        await agent.call("POST", "/v1/sessions", report)
        agent.close()
    publish(stack, (tool_call(n, f"npm run task{n % RULES} -- {n}") for n in range(ALLOWED)))
    publish(stack, (tool_call(n, f"./scripts/job{n % 300}.sh {n}") for n in range(PENDING)))
    committed(stack)
    person.close()  # It has idled for so long that it must connect again.
    for record in stack.person.list(limit=PENDING // 3):
        await person.call("POST", f"/v1/decisions/{record.id}/resolve", {"choice": 1})
    drained(stack)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def jobs(stack):
    browser = stack.http(follow_redirects=True)
    link = stack.person.call("POST", "/v1/sign-ins")["path"]
    browser.post(link, headers={"Origin": stack.url}).raise_for_status()
    pending = stack.person.list(limit=1)[0].id
    session = stack.person.get_session("s499")["key"]
    settings = stack.home / "settings" / "decisions.json"
    pages = ["/", f"/d/{pending}", "/agents", f"/agents/{session}", "/rules", "/people", "/ops"]
    pages += ["/person?name=person7", "/history", "/history.csv", "/history.zip"]
    commands = [
        *("agents", "agents show s499", "agents tell s499 Hurry", "agents stop s498"),
        *("rules list", "rules list --policies", "rules suggest", f"show {pending}"),
        f"rules test --tool pay199 --args {json.dumps({'amount': 9}, separators=',:')}",
        "rules test --since 7d --prefix ./scripts/job7.sh --project p7",
        f"rules test --since 7d --settings {settings}",
        "rules add --preset build --all-projects",
        f"resolve {pending} --choice Approve --offer all",
        *("people list", "people log", "people add person7 --role viewer", "people remove person8"),
        *("dashboard", "status", "list", "doctor", "doctor --verify-history"),
        *("export --format csv", f"backup {stack.folder / 'backup'}"),
    ]

    def open_page(path):
        reply = browser.get(path).raise_for_status()
        assert "signin" not in reply.url.path

    def run(command):
        env = stack.env | stack.passing_the_token
        words = [stack.program, *command.split()]
        done = subprocess.run(words, env=env, capture_output=True, preexec_fn=cap_memory)
        assert done.returncode == 0, (command, done.stderr)

    yield from ((f"The page {path}", open_page, path) for path in pages)
    yield from ((f"`decide {command}`", run, command) for command in commands)


async def slowest(stack, _seconds):
    for child in stack.children("decide"):
        child.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    await fill(stack)
    took = {}
    for name, job, argument in jobs(stack):
        started = time.monotonic()
        await asyncio.to_thread(job, argument)
        took[name] = time.monotonic() - started
    ranked = sorted(took, key=took.get, reverse=True)
    return [(name, f"{took[name] * 1000:,.0f} ms") for name in ranked]
