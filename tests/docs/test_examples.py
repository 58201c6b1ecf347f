import re
import subprocess
import sys

import pytest
import yaml

from decide.client import NotAllowed
from support import ROOT
from support.processes import eventually, program


@pytest.mark.parametrize(
    ("example", "question", "printed"),
    [
        ("gate.sh", "Overwrite last month's CSV", "Going ahead with CSV"),
        ("curl.sh", "Which region?", "Europe"),
        ("xadd.py", "Skip bad rows?", "Skip"),
        ("langgraph_interrupt.py", "Which database?", "SQLite"),
    ],
)
def test_the_example_gets_its_answer(service, example, question, printed):
    program("curl")
    env = service.env | {
        "DECIDE_URL": service.url,
        "DECIDE_TOKEN": service.stored["agent_token"],
        "DECIDE_REDIS_URL": service.stored["redis_url"],
    }
    command = [sys.executable if example.endswith(".py") else "sh", ROOT / "examples" / example]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}

    with subprocess.Popen(command, env=env, text=True, **streams) as process:
        try:
            [asked] = eventually(lambda: service.person.list(search=question, status="pending"))
            service.person.resolve(asked.id, 1)
            assert process.communicate(timeout=30)[0] == f"{printed}\n"
        finally:
            process.kill()


def test_the_typescript_example_runs_with_the_edited_arguments(service, tmp_path):
    compiler = program(str(ROOT / "node_modules/.bin/tsc"))
    flags = [
        "--ignoreConfig",
        "--strict",
        "--target",
        "es2022",
        "--types",
        "",
        "--outDir",
        tmp_path,
    ]
    subprocess.run([compiler, *flags, ROOT / "examples/approve.ts"], check=True)
    script = (tmp_path / "approve.js").rename(tmp_path / "approve.mjs")
    env = service.env | {"DECIDE_URL": service.url, "DECIDE_TOKEN": service.stored["agent_token"]}

    with subprocess.Popen([program("node"), script], env=env, stdout=subprocess.PIPE) as process:
        try:
            [asked] = eventually(lambda: service.person.list(search="TS-17", status="pending"))
            service.person.resolve(asked.id, 1, args=asked.action["args"] | {"amount": 50})
            assert process.communicate(timeout=30)[0] == b"Refunding 50\n"
        finally:
            process.kill()


def test_the_workflow_passes_actionlint_and_its_gate_opens_without_its_starter(stack):
    workflow = ROOT / "examples/github-actions.yml"
    subprocess.run([program("actionlint"), workflow], check=True)
    steps = yaml.safe_load(workflow.read_text())["jobs"]["deploy"]["steps"]
    [gate] = [each["run"] for each in steps if "confirm" in each.get("run", "")]
    stack.settings(groups={"release-team": ["ana", "ben", "cai"]}).up()
    people = [stack.colleague(name) for name in ("ana", "ben", "cai")]
    env = stack.env | {"DECIDE_URL": stack.url, "DECIDE_TOKEN": stack.token("ci", "agent")}
    env |= {"VERSION": "v2", "GITHUB_ACTOR": "Ana", "GITHUB_TRIGGERING_ACTOR": "Ana"}

    with subprocess.Popen(["bash", "-ec", gate], env=env, stdin=subprocess.DEVNULL) as process:
        try:
            [asked] = eventually(stack.person.list)
            with pytest.raises(NotAllowed):
                people[0].vote(asked.id, "Deploy")
            for each in people[1:]:
                each.vote(asked.id, "Deploy")
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_the_page_on_approvals_has_a_unit_test_that_passes():
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/guides/approvals.md").read_text(), re.DOTALL
    )
    [example] = [each for each in blocks if "ScriptedClient" in each]

    exec(example, names := {})

    assert names["client"].asked[0].approved
