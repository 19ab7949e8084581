"""Private clusters of real daemons, driven through the commands as a user would."""
import copy
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("ROTA_TEST_BUILD", ROOT / "build")).resolve() / "bin"
TIMEOUT_S = 60
# Each command then takes twenty times as long to start, so tests run fewer of them.
SANITIZED = b"libasan" in (BIN / "rota").read_bytes()

LAB_CONFIG = """\
ClusterName=lab
DefMemPerCPU=500
NodeName=n[1-3] CPUs=4 RealMemory=4000 Features=small
NodeName=g1 CPUs=8 RealMemory=8000 Features=big,fast Gres=gpu:a100:2
PartitionName=regular Nodes=n[1-3] Default=YES
PartitionName=short Nodes=n[1-3] MaxTime=10:00 MaxNodes=1
PartitionName=gpuq Nodes=g1 MaxTime=2-00:00:00
"""


@contextlib.contextmanager
def paused(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def wait_until(condition, what=None):
    """Polls until the condition gives something true, and returns that."""
    deadline, pause = time.monotonic() + TIMEOUT_S, 0.04 if SANITIZED else 0.002
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or condition}"
        time.sleep(pause)
        pause = min(2 * pause, 0.3 if SANITIZED else 0.1)
    return result


def process_state(pid):
    """The kernel's letter for the process, or None once it has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def hide_gpus(folder):
    """Returns variables under which an agent finds none of this machine's GPUs."""
    folder.mkdir()
    (folder / "libnvidia-ml.so.1").touch()  # The loader gives up at a library that is empty.
    return {"LD_LIBRARY_PATH": str(folder), "ROTA_SYSFS": str(folder)}


class Cluster:
    """A state folder, and commands that use it. `host` is one from hosts.py, or None for this machine."""

    def __init__(self, config=None, state_dir=None, host=None):
        self.host, self.user, self.nodes = host, None, []
        self.root = Path(tempfile.mkdtemp(prefix="rota-test-")).resolve()
        self.root.chmod(0o755)
        self.dir = Path(state_dir or self.root / "state")
        self.work = self.root / "work"
        self.work.mkdir()
        self.config = self.root / "rota.conf" if config is not None else None
        if self.config:
            self.config.write_text(config)
        # For use inside a job: blocks until open_gate, or until the test is over.
        self.gate = f"until [ -e {self.work}/gate ] || [ ! -d {self.work} ]; do sleep 0.02; done"
        reports = f"log_path={self.root}/sanitizer"
        self.env = {"PATH": f"{BIN}:/usr/bin:/bin", "ROTA_DIR": str(self.dir), "HOME": str(self.work),
                    "TZ": "UTC", "LC_ALL": "C", "ASAN_OPTIONS": reports, "UBSAN_OPTIONS": reports,
                    **hide_gpus(self.root / "no-gpus")}

    def up(self, *options):
        self.run("rota", "up", *(["--config", self.config, "--local-nodes"] if self.config else []), *options)
        return self

    def listen(self, *options):
        """Starts the cluster open to other machines. Only the nodes that join it run jobs."""
        self.address = f"{self.host.address}:7682" if self.host else free_address()
        self.run("rota", "up", "--listen", self.address, *(["--config", self.config] if self.config else []),
                 *options)
        self.run("scontrol", "update", "NodeName=ALL", "State=DRAIN", "Reason=the controller's host")
        return self

    def machine(self, name, host=None):
        """Another machine, yet to join, with its own state and the same work folder."""
        node = copy.copy(self)
        node.name, node.host, node.config = name, host, None
        node.dir = self.root / f"node{len(self.nodes)}" / "state"
        node.dir.parent.mkdir()
        if self.user:
            os.chown(node.dir.parent, self.user.pw_uid, self.user.pw_gid)
        node.env = {**self.env, "ROTA_DIR": str(node.dir)}
        self.nodes.append(node)
        return node

    def join(self, name, *options, host=None, token=None):
        node = self.machine(name, host)
        node.run("rota", "join", token or self.run("rota", "token"), "--name", name, *options)
        return node

    def as_user(self, user, groups=()):
        """The same, for commands of the user with this passwd entry. Needs root."""
        view = copy.copy(self)
        view.user, view.groups = user, groups
        self.work.chmod(0o1777)
        # The build may lie where other users cannot go.
        if not (self.root / "bin").exists():
            for folder in "bin", "libexec":
                shutil.copytree(BIN.parent / folder, self.root / folder, symlinks=True)
        view.env = {**self.env, "PATH": f"{self.root}/bin:/usr/bin:/bin"}
        return view

    def _prefix(self):
        words = list(self.host.enter) if self.host else []
        if self.user:
            words += ["setpriv", f"--reuid={self.user.pw_uid}", f"--regid={self.user.pw_gid}",
                      "--groups=" + ",".join(map(str, [self.user.pw_gid, *self.groups]))]
        return words

    def start(self, *command, env=None, **options):
        options = {"cwd": self.work, "text": True, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, **options}
        command = (*self._prefix(), *command)
        return subprocess.Popen([word if isinstance(word, bytes) else str(word) for word in command],
                                env={**self.env, **(env or {})}, **options)

    def attempt(self, *command, stdin=None, **options):
        """Runs a command to its end, whatever its status."""
        with self.start(*command, stdin=subprocess.PIPE, **options) as child:
            try:
                out, err = child.communicate(stdin, timeout=TIMEOUT_S)
            except subprocess.TimeoutExpired:
                child.kill()
                raise
        return subprocess.CompletedProcess(command, child.returncode, out, err)

    def run(self, *command, **options):
        """The output of a command that must succeed, without its last newline."""
        result = self.attempt(*command, **options)
        assert result.returncode == 0, f"{command} exited {result.returncode}: {result.stderr}"
        return result.stdout.removesuffix("\n" if isinstance(result.stdout, str) else b"\n")

    def refusal(self, *command, status=1, **options):
        """The stderr of a command that must fail with that status."""
        result = self.attempt(*command, **options)
        assert result.returncode == status, f"{command} exited {result.returncode}: {result.stderr}"
        return result.stderr

    def submit(self, *arguments, **options):
        return int(self.run("sbatch", "--parsable", *arguments, **options))

    def queued(self, job, fields):
        """squeue's line for a job, even one that has just ended."""
        return self.run("squeue", "-h", "-t", "all", "-j", job, "-o", fields)

    def accounted(self, job, fields, *arguments):
        return self.run("sacct", "-nP", "-j", job, "-o", fields, *arguments).splitlines()

    def wait_state(self, job, state):
        wait_until(lambda: set(self.queued(job, "%T").split()) == {state}, f"job {job} to be {state}")

    def wait_done(self, *jobs):
        for job in jobs:
            wait_until(lambda: not self.run("squeue", "-h", "-j", job), f"job {job} to end")

    def wait_text(self, name):
        """The content of a file in the work folder, once it has a whole line."""
        path = self.work / name
        wait_until(lambda: path.exists() and "\n" in path.read_text(), path)
        return path.read_text()

    def output_of(self, job):
        self.wait_done(job)
        return (self.work / f"slurm-{job}.out").read_text()

    def open_gate(self):
        (self.work / "gate").touch()

    def pid(self, daemon):
        """`daemon` is "controller" or "agent-NODE"."""
        return int((self.dir / f"{daemon}.pid").read_text())

    def log(self, daemon="controller"):
        return (self.dir / f"{daemon}.log").read_text()

    def wait_node(self, node, state):
        wait_until(lambda: self.run("sinfo", "-h", "-n", node, "-o", "%T") == state, f"{node} to be {state}")

    def kill(self, *daemons):
        pids = [self.pid(daemon) for daemon in daemons]
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not any(os.path.exists(f"/proc/{pid}/fd/0") for pid in pids))

    def dispose(self):
        """Stops the cluster and removes its files. Returns whatever went wrong."""
        self.open_gate()
        results = [machine.attempt("rota", "down", "--cancel") for machine in (*self.nodes, self)]
        problems = [result.stderr for result in results if result.returncode]
        problems += [report.read_text() for report in self.root.glob("sanitizer.*")]
        shutil.rmtree(self.root, ignore_errors=True)
        return problems
