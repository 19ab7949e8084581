"""Runs a private PostgreSQL server, from the system's package."""
import contextlib
import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from harness import free_address, wait_until

BIN = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)
PGBOUNCER = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin")


class Postgres:
    """A server that listens on loopback, or on `host`, which is a host of hosts.Network."""

    def __init__(self, host=None):
        self.root = Path(tempfile.mkdtemp(prefix="rota-postgres-"))
        self.address = f"{host.address}:5432" if host else free_address()
        self.prefix = list(host.enter) if host else []
        if os.geteuid() == 0:  # The server refuses to run as root.
            shutil.chown(self.root, "nobody")
            self.prefix += ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        self.names = (f"cluster{number}" for number in itertools.count())
        self._run("initdb", "--no-sync", "--auth=trust", "--username=rota", "--locale=C", "data")
        listen, port = self.address.split(":")
        with open(self.root / "data/postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = '{listen}'\nport = {port}\nunix_socket_directories = ''\n")
        (self.root / "data/pg_hba.conf").write_text("host all all samenet trust\n")
        self.start()

    def _run(self, program, *arguments, check=True):
        return subprocess.run([*self.prefix, f"{BIN}/{program}", *arguments], cwd=self.root, check=check,
                              stdout=subprocess.PIPE, text=True, timeout=120).stdout

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log")

    def stop(self, mode="fast"):
        """With the mode "immediate", the server stops as it would in a crash."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", mode, check=False)

    def sql(self, url, statement):
        return self._run("psql", "-XAtq", url, "-c", statement).strip()

    def new_database(self):
        """Returns the URL of a new, empty database."""
        name = next(self.names)
        self.sql(f"postgresql://rota@{self.address}/postgres", f"CREATE DATABASE {name}")
        return f"postgresql://rota@{self.address}/{name}"

    def await_replica(self, name):
        """Makes every commit wait for a synchronous replica that never comes. An empty name ends the wait."""
        url = f"postgresql://rota@{self.address}/postgres"
        self.sql(url, f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        self._run("pg_ctl", "reload", "-D", "data")
        wait_until(lambda: self.sql(url, "SHOW synchronous_standby_names") == name)

    @contextlib.contextmanager
    def locked(self, url, table):
        """Holds a lock that makes every query of the table wait."""
        with subprocess.Popen([*self.prefix, f"{BIN}/psql", "-XAtq", url], cwd=self.root, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
            print(f"BEGIN; LOCK {table}; SELECT 'locked';", file=session.stdin, flush=True)
            assert session.stdout.readline() == "locked\n"
            yield

    @contextlib.contextmanager
    def pooler(self, mode):
        """Gives the address of a PgBouncer in front of the server."""
        (host, port), address = self.address.split(":"), free_address()
        (self.root / "users").write_text('"rota" ""\n')
        (self.root / "pooler.ini").write_text(
            f"[databases]\n* = host={host} port={port}\n[pgbouncer]\npool_mode = {mode}\nauth_type = trust\n"
            f"auth_file = users\nunix_socket_dir =\nlisten_addr = {host}\n"
            f"listen_port = {address.split(':')[1]}\n")

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex((host, int(address.split(":")[1]))) == 0

        with subprocess.Popen([*self.prefix, PGBOUNCER, "--quiet", "pooler.ini"], cwd=self.root) as process:
            try:
                wait_until(listens)
                yield address
            finally:
                process.terminate()

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self.root)
