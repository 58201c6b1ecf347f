"""The real Claude Code and Codex, each with a private home and a scripted model."""

import contextlib
import json
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support import ROOT
from support.processes import eventually, program
from support.scripted_model import ScriptedModel
from support.stack import running, unique

_INSTALLED = ROOT / "tests/agents/programs/node_modules"
_NO_KEY = "the-scripted-model-needs-no-key"


class RealAgent:
    """An agent in a new git repository. Its terminal is a window of a private tmux server.

    With `repository`, it is in a new worktree of that, on a branch with its folder's name.
    """

    runtime = installed_at = transcripts = ""

    def __init__(self, service, folder, repository=None):
        found = next(_INSTALLED.glob(self.installed_at), None)
        self.program = found or pytest.skip(f"{self.runtime} is not installed: make agents")
        self.service, self.project = service, unique("shop")
        self.home, self.folder = folder / "agent-home", folder / self.project
        self._cleanup = contextlib.ExitStack()
        self.model = self._cleanup.enter_context(ScriptedModel())
        # A socket's path has to be short.
        self._tmux_socket = self._cleanup.enter_context(tempfile.TemporaryDirectory()) + "/tmux"
        self._cleanup.callback(self.quit)
        self.env = service.env | {"HOME": str(self.home), "TERM": "xterm-256color"}
        self.env |= {"HTTPS_PROXY": self.model.url, "HTTP_PROXY": self.model.url}
        self.env |= {"NO_PROXY": "127.0.0.1", "SHELL": program("bash")}
        self.env["PATH"] = f"{self.program.parent}:{self.env['PATH']}"
        self.repository = repository or self.folder
        self.home.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.repository], check=True)
        if repository:
            git = ["git", "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.com"]
            subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
            subprocess.run([*git, "worktree", "add", "-qb", folder.name, self.folder], check=True)

    def decide(self, *args):
        """Runs a command of decide's as the person, in the agent's folder, and gives its output."""
        return self.run(self.service.program, *args)

    def setup(self, *flags):
        return self.decide("setup", self.runtime, *flags)

    def run(self, *command, env=None):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _tmux(self, *args):
        return self.run(program("tmux"), "-S", self._tmux_socket, *args)

    def start(self, *flags, prompt="Go"):
        """Opens the agent's terminal, and gives it its first instruction."""
        command = shlex.join([str(self.program), *flags, prompt])
        self._tmux("new", "-d", "-x", "200", "-y", "60", f"exec {command}")
        self.process = psutil.Process(int(self._tmux("display", "-p", "#{pane_pid}")))

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J")

    def shows(self, text):
        __tracebackhide__ = True
        return eventually(lambda: self.screen, contains=text)

    def rests_after(self, text):
        """Waits for the end of the turn that shows this text. Until then, commands are refused."""
        __tracebackhide__ = True
        eventually(lambda: self.screen, until=lambda _: self._has_rested(text))

    def _has_rested(self, text):
        return re.search(r"[A-Z]\w+ for <?\d+[ms]", self.screen.partition(text)[2])

    def press(self, key, until, within=1.5):
        """Presses a key until it has its effect. A dialog ignores keys just after it opens."""

        def pressed():
            self._tmux("send-keys", key)
            return eventually(until, within)

        eventually(pressed, 30)

    def paste(self, text):
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")

    def enter(self, text):
        """Types an instruction or a slash command, and sends it."""

        def typed():
            prompts = [each for each in self.screen.splitlines() if re.match("[❯›]", each)]
            return text in "".join(prompts[-1:])

        self._tmux("send-keys", "-l", text)
        eventually(lambda: text in self.screen)
        self.press("Enter", until=lambda: not typed())

    @contextlib.contextmanager
    def in_background(self, function, *args):
        with ThreadPoolExecutor() as pool:
            yield (result := pool.submit(function, *args))
        result.result()

    def stand_in(self, name):
        """Replaces a program by one that logs its arguments, and gives the log's path."""
        script, log = self.home / "bin" / name, self.home / f"{name}.log"
        script.parent.mkdir()
        script.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\n')
        script.chmod(0o755)
        self.env["PATH"] = f"{script.parent}:{self.env['PATH']}"
        return log

    def transcript(self):
        """The file in which the agent last wrote its conversation."""
        return max(self.home.glob(self.transcripts), key=lambda each: each.stat().st_mtime)

    def hook_processes(self):
        """The hooks that are running now, but for the one that waits to wake it."""
        found = []
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "hook" in child.cmdline() and "--wake" not in child.cmdline():
                    found.append(child)
        return found

    def questions(self, status="pending"):
        return self.service.person.list(project=self.project, status=status, limit=0)

    def session(self):
        """Its session as the service lists it, if it does."""
        sessions = self.service.person.list_sessions()
        return next((each for each in sessions if each["project"] == self.project), None)

    def asks(self):
        """The one question of this agent's that is pending, once there is one."""
        __tracebackhide__ = True
        [asked] = eventually(self.questions)
        return asked

    def quit(self):
        if process := getattr(self, "process", None):
            family = [process, *process.children(recursive=True)] if running(process) else []
            for each in family:
                with contextlib.suppress(psutil.Error):
                    each.kill()
            self.gone(family)

    def gone(self, processes):
        eventually(lambda: list(filter(running, processes)), equals=[])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()


class ClaudeCode(RealAgent):
    runtime, installed_at = "claude-code", "@anthropic-ai/claude-code-*/claude"
    transcripts = ".claude/projects/*/*.jsonl"

    def __init__(self, *args):
        super().__init__(*args)
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": _NO_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        first_run_dialogs = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_NO_KEY[-20:]]},
            "projects": {str(self.repository): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(first_run_dialogs))
        (self.folder / ".claude").mkdir()
        self.local_settings = self.folder / ".claude/settings.local.json"
        self.local_settings.write_text('{"enabledMcpjsonServers": ["decide"]}')

    def start(self, *flags, mode="default", prompt="Go"):
        super().start(*flags, f"--permission-mode={mode}", prompt=prompt)

    def headless(self, *args, env=None):
        """Runs `claude -p` to its end, and gives its result."""
        return json.loads(self.run(self.program, "-p", *args, "--output-format=json", env=env))


class Codex(RealAgent):
    runtime, installed_at = "codex", "@openai/codex-*/vendor/*/bin/codex"
    transcripts = ".codex/sessions/*/*/*/*.jsonl"

    def __init__(self, *args):
        super().__init__(*args)
        self.config = self.home / ".codex/config.toml"
        self.config.parent.mkdir()
        self.config.write_text(
            f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
wire_api = "responses"

[projects."{self.repository}"]
trust_level = "trusted"
"""
        )

    def start(self, prompt="Go"):
        """Opens the terminal, and trusts the hooks as a person would."""
        # Its background server would outlive the test, and copies the whole program.
        flags = ("--no-daemon", "--ask-for-approval=on-request", "--sandbox=read-only")
        super().start(*flags, prompt=prompt)
        self.shows("Hooks need review")
        self.press("Down", until=lambda: "› 2. Trust all" in self.screen)
        self.press("Enter", until=lambda: "Trust all" not in self.screen)

    def headless(self, *args):
        """Runs `codex exec` to its end, and gives its last message."""
        return self.run(self.program, "exec", *args)
