"""What the benchmarks share: private clusters, checks of their results, and the printing of figures."""
import argparse
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

CPUS = 16
TIMEOUT_S = 600
CONFIG = f"NodeName=n1 CPUs={CPUS} RealMemory=16000\nPartitionName=regular Nodes=n1\nDefMemPerCPU=100\n"
# Every job leaves its number in one file, which shows afterwards what ran, how often and in what order.
JOB = '#!/bin/sh\necho "${SLURM_ARRAY_TASK_ID:-$1}" >>ran\n'
SBATCH = ("sbatch", "--parsable", "--output=/dev/null")


class Failure(Exception):
    """A command failed, or gave a wrong result."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def with_descendants(pid: int) -> Iterator[int]:
    yield pid
    for child in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split():
        yield from with_descendants(int(child))


def memory_kib(pid: int) -> int:
    """Returns the Pss, which divides each shared page among its users, so processes can be added up."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))


def cpu_s(*pids: int) -> float:
    """Reads the clocks that clock_getcpuclockid would name, which also count the threads that have ended."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        expect(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.05)


class Cluster:
    def __init__(self, commands: Path, work: Path, stack: ExitStack) -> None:
        self.work, self.stack = work, stack
        self.generator = commands.parent / "bench" / "rota-load"
        self.dir = work / "state"
        self.env = {"PATH": f"{commands}:/usr/bin:/bin", "ROTA_DIR": str(self.dir), "HOME": str(work)}
        work.chmod(0o755)
        (work / "job").write_text(JOB)
        (work / "job").chmod(0o755)
        self.stand_ins_pid = 0

    def run(self, *command: object, stdin: str = "") -> str:
        words = [str(word) for word in command]
        result = subprocess.run(words, input=stdin, cwd=self.work, env=self.env, text=True,
                                capture_output=True, timeout=TIMEOUT_S)
        expect(result.returncode == 0, f"{' '.join(words):.200} exited {result.returncode}: {result.stderr}")
        return result.stdout.strip()

    @contextmanager
    def background(self, *command: object) -> Iterator[IO[str]]:
        """Gives the output of a command that runs until the end of the block."""
        with subprocess.Popen([str(word) for word in command], env=self.env, stdout=subprocess.PIPE,
                              text=True, start_new_session=True) as child:
            try:
                assert child.stdout
                yield child.stdout
            finally:
                os.killpg(child.pid, signal.SIGKILL)

    def run_for_each(self, numbers: Iterable[int], width: int, *command: str) -> str:
        """Runs the command with each number in place of {}. xargs keeps Python's cost out of the figure."""
        return self.run("xargs", f"-P{width}", "-I{}", *command, stdin="\n".join(map(str, numbers)))

    def up(self, config: str = CONFIG) -> None:
        (self.work / "rota.conf").write_text(config)
        self.run("rota", "up", "--config", self.work / "rota.conf", "--local-nodes")

    def up_with_stand_ins(self, nodes: int) -> None:
        """Stand-in nodes speak the real protocol over TLS on loopback, and run no processes. Jobs end on them
        at once, except those whose names start with "stay". Half of the jobs named "flaky" fail."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.work / "rota.conf").write_text("NodeName=unused CPUs=1\nMaxArraySize=4000000\n")
        self.run("rota", "up", "--config", self.work / "rota.conf", "--listen", f"127.0.0.1:{port}")
        # The shell prints the id that the stand-ins' process then has.
        self.stand_ins = self.stack.enter_context(self.background(
            "sh", "-c", 'echo $$; exec "$0" "$@"', self.generator, "nodes", nodes, self.run("rota", "token")))
        self.stand_ins_pid = int(self.stand_ins.readline())
        # Once the stand-ins are gone, nothing would answer the cancellations of an orderly stop.
        self.stack.callback(self.discard)
        self.await_stand_ins()

    def await_stand_ins(self) -> None:
        expect(bool(self.stand_ins.readline()), "the stand-in nodes have stopped")

    def discard(self) -> None:
        os.kill(self.controller(), signal.SIGKILL)
        shutil.rmtree(self.dir)

    def serve_web(self) -> Callable[..., bytes]:
        """Starts `rota web`, and returns a function that calls a route. With a body, it posts."""
        output = self.stack.enter_context(self.background("rota", "web", "--listen", "127.0.0.1:0"))
        origin, token = output.readline().strip().split("/?token=")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

        def call(path: str, body: bytes | None = None) -> bytes:
            try:
                return bytes(opener.open(urllib.request.Request(origin + path, body, headers)).read())
            except urllib.error.HTTPError as error:
                raise Failure(f"{path} answered {error.code}: {error.read().decode()}") from error
        return call

    def controller(self) -> int:
        return int((self.dir / "controller.pid").read_text())

    def count(self, state: str) -> int:
        line = next(line for line in self.run("sdiag").splitlines() if line.startswith(f"Jobs {state}:"))
        return int(line.split()[-1])

    def take_ran(self) -> list[int]:
        numbers = [int(word) for word in (self.work / "ran").read_text().split()]
        (self.work / "ran").unlink()
        return numbers

    def controller_kib(self) -> int:
        return memory_kib(self.controller())

    def daemons_kib(self) -> int:
        daemons = [int(path.read_text()) for path in self.dir.glob("*.pid")]
        return sum(map(memory_kib, {pid for daemon in daemons for pid in with_descendants(daemon)}))


@contextmanager
def private_cluster(commands: Path) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="rota-bench-") as work, ExitStack() as stack:
        cluster = Cluster(commands.resolve(), Path(work), stack)
        stack.callback(lambda: cluster.dir.exists() and cluster.run("rota", "down", "--cancel"))
        yield cluster


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1 up")
    return int(text)


def print_row(rounds: tuple[Figure, ...]) -> None:
    values = [figure.value for figure in rounds]
    middle = statistics.median(values)
    cells = [f"{value:>9,.{0 if middle >= 100 else 1}f}" for value in (middle, min(values), max(values))]
    print(f"{rounds[0].name:<56}{''.join(cells)}  {rounds[0].unit}", flush=True)


def commands_folder(text: str) -> Path:
    if not Path(text, "rota").exists():
        raise argparse.ArgumentTypeError(f"there is no {text}/rota; run make first")
    return Path(text)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--bin", type=commands_folder, default=f"{Path(__file__).parents[1]}/build/bin",
                        help="the folder of rota's commands (default: build/bin)")
    return parser


def run_main(main: Callable[[], None]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Exiting stops the children too.
    try:
        main()
    except (Failure, subprocess.TimeoutExpired) as failure:
        sys.exit(f"bench: {failure}")
