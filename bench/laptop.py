"""What decide costs on a developer's machine: while it idles, and around each tool call."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from support.processes import eventually

IDLE_SECONDS, CALLS = 60, 60


async def idle(stack, _seconds):
    """Measured after some use, since a process loads parts of itself only when they are needed."""
    for _ in range(20):
        stack.person.resolve(stack.ask().id, 1)
    time.sleep(5)
    processes = [psutil.Process(stack.process.pid), *stack.children()]

    def processor_seconds():
        return sum(each.cpu_times().user + each.cpu_times().system for each in processes)

    before = processor_seconds()
    time.sleep(IDLE_SECONDS)
    share = (processor_seconds() - before) / IDLE_SECONDS
    memory = sum(each.memory_full_info().pss for each in processes) / 2**20
    return [
        ("Memory when idle, as PSS", f"{memory:.0f} MB in {len(processes)} processes"),
        ("Processor time when idle", f"{share:.2%} of a core"),
    ]


async def hooks(stack, _seconds):
    """Claude Code's two hooks around a call that the preset `build` covers, in a git project."""
    project = stack.folder / "shop"
    subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], project], check=True)
    stack.run("rules", "add", "--preset", "build", "--all-projects", env=stack.passing_the_token)
    env = stack.env | {"CLAUDECODE": "1", "CLAUDE_PID": str(os.getpid())}

    def timed(*command, input=""):
        started = time.monotonic()
        run = subprocess.run(command, env=env, input=input, text=True, capture_output=True)
        assert (run.returncode, run.stderr) == (0, "")
        return time.monotonic() - started, run.stdout

    def hook(name, **fields):
        event = {"hook_event_name": name, "session_id": "bench", "cwd": str(project), **fields}
        return timed(stack.program, "hook", "claude-code", "--permissions", input=json.dumps(event))

    def one_call(number):
        call = {"tool_name": "Bash", "tool_input": {"command": f"pytest tests/test_{number}.py"}}
        before, output = hook("PermissionRequest", **call)
        assert '"allow"' in output, output
        after, _ = hook("PostToolUse", **call)
        return before, after, timed(sys.executable, "-c", "import http.client, json")[0]

    hook("UserPromptSubmit", prompt="Run the tests")
    eventually(stack.person.list_sessions)
    times = [one_call(number) for number in range(CALLS)]
    hook("SessionEnd")
    before, after, bare = (statistics.median(each) * 1000 for each in zip(*times, strict=True))
    ratio = (before + after) / bare
    said = f"{before:.0f} ms before and {after:.0f} after, {ratio:.1f}× {bare:.0f} ms"
    return [("The hooks around one covered call", said)]
