"""A whole service as real processes, driven as its users drive it."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import pexpect
import psutil
import redis

from decide.client import Client, Decision
from support import in_process
from support.processes import eventually

DECIDE = str(Path(sys.executable).with_name("decide"))
AGENT = "gastown/crew/db_lead"


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


class Stack:
    def __init__(self, folder, program=DECIDE):
        self.folder, self.program, self.home = folder, program, folder / "home"
        self.env = {**os.environ, "DECIDE_HOME": str(self.home), "TERM": "xterm"}
        self.env["PATH"] = f"{Path(program).parent}:{self.env['PATH']}"
        self.process, self._cleanup = None, contextlib.ExitStack()

    def settings(self, name="decisions.json", **content):
        (self.home / "settings").mkdir(parents=True, exist_ok=True)
        draft = self.home / "settings" / "draft"
        draft.write_text(json.dumps(content))
        draft.replace(self.home / "settings" / name)
        return self

    def unpack(self, data_folder):
        """Takes a data folder that an earlier release wrote."""
        self.home.mkdir(exist_ok=True)
        subprocess.run(["tar", "xzf", data_folder, "-C", self.home], check=True)
        return self

    @property
    def passing_the_token(self):
        """The environment in which a command with no terminal may approve as the owner."""
        return {"DECIDE_TOKEN": self.stored["person_token"]}

    def up(self):
        first = self.process is None
        with (self.folder / "up.log").open("w") as log:
            self.process = self.spawn(
                "up", *(["--port", "0"] if first else []), stdout=log, stderr=log
            )
        eventually(
            lambda: self.log,
            90,
            until=lambda log: "Ctrl-C" in log or self.process.poll() is not None,
        )
        assert self.process.poll() is None, self.log
        self.stored = json.loads((self.home / "service.json").read_text())
        self.url = self.stored["url"]
        self.person, self.agent = self.client(self.stored["person_token"]), self.as_agent(AGENT)
        return self

    @property
    def redis(self):
        made = redis.Redis.from_url(self.stored["redis_url"], decode_responses=True, protocol=2)
        return self._cleanup.enter_context(made)

    @property
    def log(self):
        return (self.folder / "up.log").read_text()

    def client(self, token, actor=None):
        return self._cleanup.enter_context(Client(self.url, token, actor=actor))

    def as_agent(self, address):
        return self.client(self.stored["agent_token"], address)

    def token(self, name, role, **more):
        return self.person.call("POST", "/v1/tokens", {"name": name, "role": role, **more})["token"]

    def colleague(self, name, role="human"):
        return self.client(self.token(name, role))

    def http(self, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        made = httpx.Client(base_url=self.url, headers=headers, timeout=30, **options)
        return self._cleanup.enter_context(contextlib.closing(made))

    def ask(self, question=None, options=("JWT", "Sessions"), **fields):
        return self.agent.request(question or unique("Which one"), options, **fields)

    def post(self, **body):
        """Asks with any of a request's fields, even those that `Client.request` fills in itself."""
        return Decision.from_json(self.agent.call("POST", "/v1/decisions", body))

    def events(self, decision_id):
        return [each["type"] for each in self.person.history(decision_id)]

    def _environment(self, agent, env):
        actor = {"DECIDE_ACTOR": AGENT if agent is True else agent} if agent else {}
        return self.env | actor | (env or {})

    def spawn(self, *args, agent=None, env=None, **streams):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE) | {"stdin": subprocess.DEVNULL}
        process = subprocess.Popen(
            [self.program, *map(str, args)],
            env=self._environment(agent, env),
            cwd=self.folder,
            text=True,
            **pipes | streams,
        )
        self._cleanup.callback(_end, process)
        return process

    def run(self, *args, code=0, input="", agent=None, env=None, own_process=False):
        """Runs a command to its end: in this process if it can, unless `own_process` is set."""
        words = list(map(str, args))
        environment = self._environment(agent, env)
        if not own_process and self.program == DECIDE and in_process.can_run(words, environment):
            exited_with, out, err = in_process.run(words, environment, self.folder, input)
        else:
            process = self.spawn(*args, stdin=subprocess.PIPE, agent=agent, env=env)
            out, err = process.communicate(input, timeout=120)
            exited_with = process.returncode
        assert exited_with == code, f"exit {exited_with}: {out}{err}"
        assert "Traceback" not in err
        return subprocess.CompletedProcess(args, code, out, err)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def terminal(self, *args, agent=None, program=None):
        child = pexpect.spawn(
            program or self.program,
            list(args),
            env=self._environment(agent, {"PROMPT_TOOLKIT_NO_CPR": "1"}),
            cwd=self.folder,
            encoding="utf-8",
            timeout=30,
            dimensions=(50, 160),
        )
        self._cleanup.callback(child.close)
        return child

    def worker(self, role):
        """The process that runs only this worker. If the workers share one, that is ended."""
        for shared in set(self.children("beads")) & set(self.children("archive")):
            shared.terminate()
            eventually(partial(running, shared), equals=False)
            eventually(self._workers_apart, until=lambda pids: len(pids) >= 4)
        [process] = self.children(role)
        return process

    def _workers_apart(self):
        workers = self.person.call("GET", "/v1/status")["workers"]
        return {each["name"].split(":")[1] for each in workers if each["role"] != "chat"}

    def children(self, word=""):
        found = []
        for child in psutil.Process(self.process.pid).children():
            with contextlib.suppress(psutil.Error):
                if not word or word in " ".join(child.cmdline()).split():
                    found.append(child)
        return found

    def kill_everything(self):
        self.process.send_signal(signal.SIGSTOP)  # So that it starts no other child meanwhile.
        children = self.children()
        self.process.kill()
        self.process.wait()
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.kill()
        eventually(lambda: list(filter(running, children)), equals=[])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()


def running(process):
    """Linux shows a zombie once the main thread ends. Its other threads still hold its ports."""
    try:
        has_ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        return process.is_running() and not has_ended
    except psutil.Error:
        return False


def exit_code(terminal):
    terminal.expect(pexpect.EOF)
    terminal.close()
    return terminal.exitstatus


def _end(process):
    with process:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children() if process.poll() is None else ():
                child.resume()
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
