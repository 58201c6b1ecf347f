"""Beads as `bd` holds and exports them."""

import json
import subprocess

from support.stack import unique


def bead(name, *edges, **fields):
    linked = [
        {"issue_id": f"bd-{name}", "depends_on_id": f"bd-{to}", "type": kind} for to, kind in edges
    ]
    plain = {"id": f"bd-{name}", "title": name, "status": "open", "issue_type": "task"}
    return plain | {"dependencies": linked, **fields}


class Repository:
    def __init__(self, folder, prefix, env):
        self.folder, self.prefix = folder, prefix
        self.env = env | {"BEADS_DIR": str(folder / ".beads")}
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        server = ("--server-host", "127.0.0.1", "--server-port", env["BD_SANDBOX_PORT"])
        quiet = ("-q", "--skip-hooks", "--skip-agents")
        self.run("init", "-p", prefix, "--database", unique("db").replace("-", ""), *server, *quiet)

    def run(self, *args):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(["bd", *map(str, args)], cwd=self.folder, env=self.env, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def json(self, *args):
        return json.loads(self.run(*args, "--json"))

    def add(self, *flags):
        bead_id = unique(self.prefix)
        self.run("create", f"--id={bead_id}", "--title=Work", *flags)
        return bead_id

    def ready(self):
        return {each["id"] for each in self.json("ready", "-n", "0")}

    def bead(self, bead_id):
        return next(iter(self.json("list", "--all", "--id", bead_id)), {})

    def comments(self, bead_id):
        return [each["text"] for each in self.json("comments", bead_id)]
