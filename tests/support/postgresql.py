"""A real PostgreSQL in a folder of its own."""

import contextlib
import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import psycopg

from support.processes import eventually, free_port, program


class PostgresServer:
    def __init__(self, *settings):
        debians = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True))
        self._programs = Path(program(*debians, "initdb")).resolve().parent
        self._user = "nobody" if os.getuid() == 0 else None  # It refuses to run as root.
        self._folder, self._settings = Path(tempfile.mkdtemp()), settings
        self.port = free_port()

    def _spawn(self, name, *args):
        command = [self._programs / name, "-D", self._folder, *args]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, user=self._user, cwd=self._folder, **quiet)

    def url(self, database="postgres"):
        return f"postgresql://decide@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"d{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        self._launch()
        eventually(self._connect, 120, (psycopg.Error,), equals=None)
        return self

    def _launch(self):
        settings = [f"port={self.port}", "unix_socket_directories=", *self._settings]
        self.process = self._spawn("postgres", *(f"--{each}" for each in settings))

    def _connect(self):
        # It exits at once while a child of the killed server lives, or a client holds its port.
        if self.process.poll() is not None:
            self._launch()
        psycopg.connect(self.url(), connect_timeout=5).close()

    def kill(self):
        server = psutil.Process(self.process.pid)
        server.suspend()  # So that it starts no other child meanwhile.
        for each in [*(children := server.children()), server]:
            with contextlib.suppress(psutil.Error):
                each.kill()
        self.process.wait()
        psutil.wait_procs(children, 0.5)

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        options = ("-U", "decide", "-A", "trust", "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
        assert self._spawn("initdb", *options).wait() == 0
        return self.start()

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()
        shutil.rmtree(self._folder)
