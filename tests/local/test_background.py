"""`decide up --at-login` and `decide down`. A script stands in for `systemctl`."""

import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from decide.client import Client
from decide.local import log_files, service_managers
from decide.settings import extras
from support import ROOT
from support.processes import eventually
from support.stack import DECIDE

# As systemd does, it runs the unit's command with no variables but the unit's own.
SYSTEMCTL = f"""#!{sys.executable}
import os, pathlib, shlex, subprocess, sys
if "enable" in sys.argv:
    unit = pathlib.Path(os.environ["XDG_CONFIG_HOME"], "systemd/user", sys.argv[-1]).read_text()
    keys = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)
    program, *arguments = shlex.split(keys["ExecStart"])
    variables = dict([shlex.split(keys["Environment"])[0].split("=", 1)])
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen([program.lstrip(":"), *arguments], env=variables, **quiet)
"""


@pytest.fixture
def laptop(stack):
    programs = stack.folder / "bin"
    programs.mkdir()
    (programs / "systemctl").write_text(SYSTEMCTL)
    (programs / "systemctl").chmod(0o700)
    stack.program = shutil.copy(DECIDE, programs)
    stack.env["PATH"] = f"{programs}:{stack.env['PATH']}"
    stack.env["XDG_CONFIG_HOME"] = str(stack.folder / "config")
    yield stack
    stack.run("down")


def units(laptop):
    return list(laptop.folder.glob("config/systemd/user/*"))


def test_it_runs_in_the_background_restarts_after_an_upgrade_and_stops(laptop, monkeypatch):
    laptop.settings(callbacks={"ci": {"url": "http://127.0.0.1:9/", "secret": "${SIGNING}"}})
    laptop.env |= {"SIGNING": "whsec_" + "s3cret00" * 4, "LANGSMITH_API_KEY": "other"}
    monkeypatch.setenv("DECIDE_HOME", str(laptop.home))
    log = laptop.home / "decide.log"

    said = laptop.run("up", "--at-login", "--port", "0").stdout

    assert str(log) in said and "Nobody has a contact" in said
    [unit] = units(laptop)
    assert "s3cret" not in unit.read_text()
    assert "LANGSMITH" not in (laptop.home / "at-login.json").read_text()
    with Client(actor="shop/backend") as agent:
        asked = agent.request("Which one?", ["A", "B"])
        shutil.copy(DECIDE, laptop.program)
        eventually(lambda: log.read_text().count("decide is up"), equals=2)
        assert agent.get(asked.id).status == "pending"
    assert "sign-in" not in log.read_text()

    assert "at your next login" in laptop.run("down").stdout
    assert str(log) in laptop.run("list", code=6).stderr
    assert "does not start at login" in laptop.run("down", "--forever").stdout
    assert not (units(laptop) or (laptop.home / "at-login.json").exists())


def test_a_service_that_cannot_start_says_why_and_is_not_left_installed(laptop):
    laptop.env["DECIDE_ARCHIVE_URL"] = "none"

    said = laptop.run("up", "--at-login", "--port", "0", code=1).stderr

    assert "It did not start" in said and "DECIDE_ARCHIVE_URL" in said
    assert units(laptop) == []


def test_a_running_service_is_not_stopped_for_one_that_could_not_start(laptop):
    asked = laptop.up().ask()
    (laptop.folder / "bin/systemctl").write_text("#!/bin/sh\necho No bus >&2; exit 1")

    assert "No bus" in laptop.run("up", "--at-login", code=2).stderr
    laptop.settings(misspelt=1)
    shutil.copy(DECIDE, laptop.program)

    eventually(lambda: "would not start" in laptop.log)
    assert laptop.agent.get(asked.id).status == "pending"


def test_a_newer_redis_that_never_started_does_not_lock_the_older_one_out(laptop):
    asked = laptop.up().ask()
    newer = laptop.folder / "bin/redis-server"
    newer.write_text("#!/bin/sh\necho Redis server v=99.0.0")
    newer.chmod(0o700)
    (laptop.folder / "bin/systemctl").write_text("#!/bin/sh\necho No bus >&2; exit 1")
    assert "No bus" in laptop.run("up", "--at-login", code=2).stderr

    newer.unlink()
    laptop.run("down")

    assert laptop.up().agent.get(asked.id).status == "pending"


def test_down_stops_a_service_in_the_foreground(stack):
    assert "has stopped" in stack.up().run("down").stdout
    assert stack.process.wait(5) == 0
    assert "was not running" in stack.run("down").stdout


def test_systemd_and_launchd_get_any_path_as_it_is(tmp_path, monkeypatch):
    odd = tmp_path / "100%n $HOME"
    odd.mkdir()
    command = [shutil.copy(DECIDE, odd), "up"]
    monkeypatch.setenv("DECIDE_HOME", str(odd))
    unit = tmp_path / "decide.service"
    unit.write_text(service_managers.Systemd().definition(command))

    verify = ["systemd-analyze", "--user", "--recursive-errors=no", "verify", unit]
    subprocess.run(verify, env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)}, check=True)
    agent = plistlib.loads(service_managers.Launchd().definition(command).encode())
    assert agent["ProgramArguments"] == command
    assert agent["EnvironmentVariables"] == {"DECIDE_HOME": str(odd)}


def test_a_long_log_is_set_aside_while_its_writer_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("DECIDE_HOME", str(tmp_path))
    with log_files.path().open("ab", buffering=0) as writer:
        for letter in b"ab":
            writer.write(bytes([letter]) * 6 * 2**20)
            log_files.rotate()
        writer.write(b"new")
        log_files.rotate()

    assert log_files.read() == "new"
    assert (tmp_path / "decide.log.1").read_bytes() == b"b" * 6 * 2**20


@pytest.mark.parametrize(
    ("receipt", "installer"),
    [("pipx_metadata.json", "pipx install --force"), ("uv-receipt.toml", "uv tool install")],
)
def test_the_advice_for_a_missing_part_keeps_the_installer_source_and_other_parts(
    tmp_path, monkeypatch, receipt, installer
):
    (tmp_path / receipt).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))

    advice = extras.install_command("langchain")

    assert advice == f"{installer} '{ROOT}[embedded,langchain,otel,policies,postgres,readers]'"
