import subprocess
import sys

import pytest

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
