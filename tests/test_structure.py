"""Promises about the code that import-linter cannot hold."""

import ast
import subprocess
import sys

import pytest
import redis.asyncio

from decide.store.server.client import Pipeline, Redis
from support import ROOT


def commands_of(protocol):
    return {name for name in vars(protocol) if not name.startswith("_")}


def test_the_redis_types_name_only_commands_that_redis_py_has():
    assert commands_of(Redis) - set(dir(redis.asyncio.Redis)) == set()
    assert commands_of(Pipeline) - set(dir(redis.asyncio.client.Pipeline)) == set()


def test_only_the_store_issues_redis_commands():
    found = []
    for path in ROOT.glob("*/decide/**/*.py"):
        if "store" in path.parts or "decide/client" in str(path) or "decide/agents" in str(path):
            continue  # In the last two, `client` is the HTTP client.
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Attribute) and node.attr in commands_of(Redis):
                name = ast.unparse(node.value).rpartition(".")[2].lstrip("_")
                if name in ("redis", "client", "pipe"):
                    found.append(f"{path.name}: {ast.unparse(node)}")

    assert found == []


@pytest.mark.slow
def test_mypy_refuses_an_unknown_command_field_or_event(tmp_path):
    slips = tmp_path / "slips.py"
    slips.write_text(
        "from decide.client import Client, Conflict\n"
        "from decide.domain.model import events\n"
        "from decide.store.server.connection import connect\n"
        "connect('').no_such_command()\n"
        "Client().get('x').no_such_field\n"
        "(Conflict('').decision or Client().get('x')).no_such_key\n"
        "events.Reminded(reminder=1).no_such_data\n"
        "events.Reminded(reminder=1).but(remnder=2)\n"
        "events.Reminded(reminder=1).but(reminder='2')\n"
        "print(Client().get('x').options[0]['label'].upper())\n"
    )
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", slips]

    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout

    assert [line.split(":")[1] for line in said.splitlines() if "error:" in line] == list("456789")


def test_the_everyday_commands_start_without_the_heavy_libraries():
    script = (
        "import sys, decide.cli.main as main;"
        "[main.cli.commands[name] for name in ('request', 'wait', 'resolve', 'list')];"
        "print(sorted({'pydantic', 'redis', 'httpx', 'asyncio'} & sys.modules.keys()))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
