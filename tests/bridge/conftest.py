import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.beads import Repository
from support.processes import program
from support.stack import Stack

_HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


@pytest.fixture(scope="module")
def bd_env():
    """The environment in which a real `bd` works."""
    tools = Path(program("bd")).resolve().parents[1]
    if not (tools / "bin/mysqld").exists():
        pytest.skip("bd is installed without the MySQL that stands in for Dolt; see .ci/run")
    command = [
        sys.executable,
        ROOT / "tests/support/bd_sandbox.py",
        tools,
        sys.executable,
        "-c",
        _HOLD,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sandbox:
        author = {"GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test", "EMAIL": "t@example.com"}
        yield json.loads(sandbox.stdout.readline()) | author


@pytest.fixture(scope="module")
def town(bd_env, tmp_path_factory):
    """Two databases, the second behind a route and a redirect, and a `gt` that only records."""
    folder = tmp_path_factory.mktemp("town")
    root, tools = folder / "gt", folder / "bin"
    with Stack(folder) as stack:
        stack.hq = Repository(root, "hq", bd_env)
        stack.rig = Repository(root / "gastown/mayor/rig", "gt", bd_env)
        (root / "gastown/.beads").mkdir()
        (root / "gastown/.beads/redirect").write_text("mayor/rig/.beads\r\n")
        routes = [{"prefix": "hq-", "path": "."}, {"prefix": "gt-", "path": "gastown"}]
        (root / ".beads/routes.jsonl").write_text("".join(json.dumps(e) + "\n" for e in routes))
        tools.mkdir()
        record = "import json, sys; print(json.dumps([*sys.argv[1:], sys.stdin.read()]))"
        scripts = {
            "gt": f"exec {sys.executable} -c '{record}' \"$@\" >> {folder}/gt.log",
            "bd": f'[ -e {folder}/hang ] && exec sleep 60\nexec {program("bd")} "$@"',
        }
        for name, script in scripts.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        path = os.pathsep.join([str(tools), stack.env["PATH"]])
        stack.env = bd_env | stack.env | {"GT_ROOT": str(root), "PATH": path}
        stack.env["DECIDE_SETTINGS"] = str(stack.home / "settings")
        beads = {"survey_every": "1s", "timeout": "4s"}
        yield stack.settings(beads=beads, projects={"payroll": {"members": ["human"]}}).up()
