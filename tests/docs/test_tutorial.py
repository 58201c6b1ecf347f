"""Runs the README's examples and the tutorial as they are written. `stack.up()` is `make up`."""

import json
import re
import subprocess

import pytest

from support import ROOT
from support.processes import eventually

ID = re.compile(r"hq-dec-\w+")


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def started(stack, *command):
    return subprocess.Popen(
        command, env=stack.env, cwd=stack.folder, stdout=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize(("language", "program"), [("python", "python"), ("sh", "sh")])
def test_the_readmes_examples_wake_with_the_answer(stack, language, program):
    script = next(
        text for kind, text in blocks("README.md") if kind == language and "shop-42" in text
    )

    with started(stack.up(), program, "-c", script) as agent:
        [asked] = eventually(stack.person.list)
        stack.person.resolve(asked.id, "Sessions")
        said = agent.communicate(timeout=30)[0]

    assert (agent.returncode, said.splitlines()[-1].endswith("Sessions")) == (0, True)
    assert [each["id"] for each in stack.person.ready()] == ["shop-42"]


def test_the_readmes_policy_approves_one_call_and_puts_the_other_to_fay(stack):
    [settings] = [text for kind, text in blocks("README.md") if kind == "json"]
    [script] = [text for kind, text in blocks("README.md") if "--tool refund" in text]
    small, large = script.splitlines()
    stack.up().run("people", "add", "fay")
    stack.settings(**json.loads(settings))
    eventually(stack.person.list_policies)

    with started(stack, "sh", "-c", small) as agent:
        assert agent.wait(30) == 0
    with started(stack, "sh", "-c", large) as agent:
        [asked] = eventually(stack.person.list)
        stack.colleague("fay").resolve(asked.id, "Approve")

        assert (asked.assignees, agent.wait(30)) == (["fay"], 0)


def test_each_command_of_the_tutorial_prints_what_the_page_shows(stack):
    steps = blocks("docs/getting-started/tutorial.md")
    [agent_code] = [text for kind, text in steps if kind == "python"]
    commands, outputs = ([text for kind, text in steps if kind == each] for each in ("sh", "text"))
    (stack.folder / "agent.py").write_text(agent_code)

    with started(stack.up(), "python", "agent.py") as agent:
        latest = ID.search(agent.stdout.readline())[0]
        for command, shown in zip(commands, outputs, strict=True):
            with started(stack, "sh", "-ec", ID.sub(latest, command)) as shell:
                said = shell.communicate(timeout=30)[0]
            latest = ID.search(said)[0]

            assert (shell.returncode, said) == (0, ID.sub(latest, shown))
        assert agent.communicate(timeout=30)[0] == "Building the login page with JWT tokens\n"
