"""Tests real Open MPI and MPICH.

A rank that finds no launcher runs as a world of one rank, so each test checks the world's size.
"""
import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from harness import BIN, TIMEOUT_S, process_state, wait_until

SOURCES = Path(__file__).parent / "mpi"
RECIPES = {
    "openmpi": "mpicc.openmpi {sources}/world.c -o {out}",
    "mpich": "mpicc.mpich {sources}/world.c -o {out}",
    "pmix": "cc {sources}/pmix.c -o {out} $(pkg-config --cflags --libs pmix)",
    "pmi2": "cc {sources}/pmi2.c -o {out} -lpmi2",
}
# The nodes share one machine, so MPI must keep to loopback and shared memory, look up no names, and not spin
# while it waits.
ONE_MACHINE = {
    "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_osc": "pt2pt",
    "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_if_base_do_not_resolve": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "UCX_TLS": "self,sm", "HWLOC_PLUGINS_PATH": "/nonexistent",
}

needs_pmix = pytest.mark.skipif(not (BIN.parent / "libexec/rota-pmix").exists(), reason="built without PMIx")
each_library = pytest.mark.parametrize("library", [pytest.param("openmpi", marks=needs_pmix), "mpich"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")

    @functools.cache
    def build(name):
        subprocess.run(RECIPES[name].format(sources=SOURCES, out=folder / name), shell=True, check=True)
        return folder / name

    return build


@pytest.fixture
def lab(lab):
    lab.env.update(ONE_MACHINE)
    return lab


def world(*on_node):
    """Returns what world.c prints, given how many ranks share each rank's node."""
    size = len(on_node)
    return [f"rank={rank} size={size} sum={sum(range(size))} previous={(rank - 1) % size} on_node={count}"
            for rank, count in enumerate(on_node)]


def lines(output):
    return sorted(line for line in output.splitlines() if line.startswith("rank="))


def processes(cluster, name):
    """Returns the ids of the live processes of that name which have inherited this cluster's ROTA_DIR."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if ((folder / "comm").read_text().strip() == name and process_state(folder.name)
                    and f"ROTA_DIR={cluster.dir}\0".encode() in (folder / "environ").read_bytes()):
                found.append(int(folder.name))
        except OSError:
            continue
    return found


@contextlib.contextmanager
def running(cluster, *arguments):
    """Gives an srun that is killed if it outlasts the `with` block or the tests' timeout."""
    with cluster.start("srun", *arguments) as srun:
        deadline = threading.Timer(TIMEOUT_S, srun.kill)
        deadline.start()
        try:
            yield srun
        finally:
            deadline.cancel()
            srun.kill()


@contextlib.contextmanager
def paused(cluster, path):
    """Starts one rank on n1 and one on n2, which pass MPI_Init and then wait for the gate."""
    with running(cluster, "-w", "n[1-2]", "-n2", path, "pause", cluster.work / "gate") as srun:
        assert [srun.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
        yield srun


@each_library
def test_ranks_form_one_world_with_no_flag(lab, program, library):
    output = lab.run("srun", "-N2", "-n3", "--distribution=cyclic", program(library))
    assert lines(output) == world(2, 1, 2)


@each_library
def test_one_task_is_a_world_of_one(lab, program, library):
    assert lines(lab.run("srun", "sh", "-c", f"{program(library)} && {program(library)}")) == 2 * world(1)
    lab.refusal("srun", program(library), "abort", status=7)


@needs_pmix
def test_the_ranks_of_a_step_share_a_transport_key_that_no_other_step_has(lab):
    name = "OMPI_MCA_orte_precondition_transports"
    first = lab.run("srun", "-N2", "-n3", "printenv", name).split()
    assert first == 3 * first[:1] and re.fullmatch("[0-9a-f]{16}-[0-9a-f]{16}", first[0])
    assert lab.run("srun", "--mpi=pmix", "printenv", name, env={name: first[0]}) != first[0]


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_step_that_is_not_mpi_starts_no_server(lab, tasks):
    with running(lab, "-n", tasks, "sh", "-c", f"echo ready; {lab.gate}") as srun:
        assert [srun.stdout.readline() for _ in range(tasks)] == ["ready\n"] * tasks
        assert processes(lab, "sh") and not processes(lab, "rota-pmix")


@needs_pmix
def test_the_flag_chooses_what_ranks_are_offered(lab):
    def offered(*flags, **options):
        script = "echo ${PMI_FD+pmi} ${PMIX_RANK+pmix}."
        return lab.run("srun", *flags, "sh", "-c", script, **options).split("\n")

    assert offered("-n2") == 2 * ["pmi pmix."]
    assert offered("-n2", "--mpi=pmi2") == 2 * ["pmi ."]
    assert offered("-n2", "--mpi=pmix_v4") == 2 * ["pmix."]
    assert offered("-n2", env={"SLURM_MPI_TYPE": "none"}) == 2 * ["."]
    assert offered("--mpi=pmi2") == ["pmi ."]
    assert offered("--mpi=none") == ["."]
    listed = lab.attempt("srun", "--mpi=list")
    assert (listed.stdout + listed.stderr).split()[-3:] == ["none", "pmi2", "pmix"]
    refused = lab.attempt("srun", "--mpi=lam", "true")
    assert refused.returncode and "choose pmix, pmi2 or none" in refused.stderr


@needs_pmix
def test_pmix_fences_some_ranks_and_fetches_on_demand(lab, program):
    output = lab.run("srun", "--mpi=pmix", "-w", "n[1-2]", "-n4", "--ntasks-per-node=2", program("pmix"))
    assert lines(output) == ["rank=0 size=4 opposite=4 next=1 on=n1", "rank=1 size=4 opposite=9 next=4 on=n2",
                             "rank=2 size=4 opposite=0 next=9 on=n2", "rank=3 size=4 opposite=1 next=0 on=n1"]


def test_pmi2_serves_a_third_partys_library(lab, program):
    output = lab.run("srun", "--mpi=pmi2", "-N2", "-n4", "--ntasks-per-node=2", program("pmi2"))
    assert lines(output) == [
        f"rank={rank} size=4 next=r{(rank + 1) % 4} leader=r{rank - rank % 2} "
        f"ring=r{(rank - 1) % 4},{rank},r{(rank + 1) % 4} (vector,(0,2,2))" for rank in range(4)]


@each_library
@pytest.mark.parametrize("how, status, reason", [
    ("abort", 7, "rank 1 called MPI_Abort with code 7"),
    ("crash", 128 + signal.SIGKILL, "rank 1 was killed by signal 9 before it called MPI_Finalize"),
])
def test_a_rank_that_fails_ends_the_step_everywhere(lab, program, library, how, status, reason):
    assert reason in lab.refusal("srun", "-N2", "-n2", program(library), how, status=status)
    wait_until(lambda: not processes(lab, library))


def test_a_rank_that_never_joins_ends_the_step(lab, program):
    script = f'[ "$SLURM_PROCID" = 0 ] || exit 3; exec {program("mpich")}'
    assert "rank 1 exited with status 3 without calling MPI_Init" in lab.refusal(
        "srun", "-N2", "-n2", "sh", "-c", script, status=3)


@needs_pmix
def test_killed_ranks_leave_no_shared_memory(lab, program):
    script = f'echo "$OMPI_MCA_btl_vader_backing_directory"; exec {program("openmpi")} crash'
    scratch = Path(lab.attempt("srun", "-N1", "-n2", "sh", "-c", script).stdout.split()[0])
    assert scratch.name.startswith("rota-mpi-")
    wait_until(lambda: not scratch.exists() and not processes(lab, "rota-pmix"))


@needs_pmix
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
@pytest.mark.parametrize("tasks", [1, 2])
def test_the_pmix_port_hangs_up_on_other_users(lab, program, tasks):
    script = f'echo "${{PMIX_SERVER_URI4##*:}}"; {lab.gate}; exec {program("openmpi")}'
    with running(lab, "-N1", "-n", tasks, "sh", "-c", script) as srun:
        port = int(srun.stdout.readline())
        lab.run("bash", "-c", f"cat </dev/tcp/127.0.0.1/{port}", user="nobody", cwd="/")
        lab.open_gate()
        assert lines(srun.stdout.read()) == world(*tasks * [tasks])


@needs_pmix
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
@pytest.mark.parametrize("tasks", [1, 2])
def test_the_pmix_librarys_own_port_hangs_up_on_other_users(lab, program, tasks):
    with running(lab, "-N1", "-n", tasks, program("openmpi"), "pause", "gate") as srun:
        assert [srun.stdout.readline() for _ in range(tasks)] == ["ready\n"] * tasks
        sockets = {os.readlink(link) for pid in processes(lab, "rota-pmix")
                   for link in Path(f"/proc/{pid}/fd").iterdir()}
        table = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        ports = [int(row[1][-4:], 16) for row in table if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
        assert len(ports) == 2
        for port in ports:
            lab.run("bash", "-c", f"cat </dev/tcp/127.0.0.1/{port}", user="nobody", cwd="/")
        lab.open_gate()
        assert lines(srun.stdout.read()) == world(*tasks * [tasks])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_without_a_pmix_server_another_users_call_does_not_end_the_step(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=2\n")
    for folder in "bin", "libexec":
        shutil.copytree(BIN.parent / folder, cluster.root / folder, symlinks=True,
                        ignore=shutil.ignore_patterns("rota-pmix"))
    cluster.env["PATH"] = f"{cluster.root}/bin:/usr/bin:/bin"
    script = f'echo "${{PMIX_SERVER_URI4##*:}}"; {cluster.gate}'
    with running(cluster.up(), "-n2", "sh", "-c", script) as srun:
        port = int(srun.stdout.readline())
        cluster.run("bash", "-c", f"cat </dev/tcp/127.0.0.1/{port}", user="nobody", cwd="/")
        cluster.open_gate()
        assert srun.wait() == 0


@each_library
def test_a_rank_that_dies_of_a_cancellation_does_not_end_what_is_saving(lab, program, library):
    (lab.work / "rank").write_text(f"""
        trap 'trap "" TERM; {lab.gate}; echo >saved; exit' TERM
        [ $SLURM_PROCID = 0 ] && exec {program(library)} pause never
        {program(library)} pause never & wait""")
    job = lab.submit("-N2", "--wrap", "srun sh rank")
    wait_until(lambda: lab.wait_text(f"slurm-{job}.out").count("ready") == 2)
    lab.run("scancel", job)
    wait_until(lambda: "task 0: Terminated" in lab.wait_text(f"slurm-{job}.out"))
    lab.open_gate()
    lab.wait_done(job)
    assert (lab.work / "saved").exists()


def test_a_step_may_lock_as_much_memory_as_its_node_allows(make_cluster):
    cluster = make_cluster()
    cluster.run("bash", "-c", "ulimit -S -l 64; rota up")
    soft, hard = cluster.run("bash", "-c", "ulimit -l 64; srun bash -c 'ulimit -Sl; ulimit -Hl'").split()
    assert soft == hard != "64"


@pytest.mark.parametrize("library, launcher", [
    ("openmpi", "mpirun.openmpi --bind-to none"),
    ("mpich", "mpiexec.mpich -localhost 127.0.0.1"),
])
def test_a_librarys_own_launcher_fills_the_allocation(lab, program, library, launcher):
    # mpirun may return before its srun does, and the script's end would cancel the step.
    await_step = 'while squeue -hs -j "$SLURM_JOB_ID" -o %i | grep -q "[.]0$"; do sleep 0.01; done'
    job = lab.submit("-N2", "--ntasks-per-node=1", "--wrap", f"{launcher} {program(library)}; {await_step}")
    assert [line.split(" on_node")[0] for line in lines(lab.output_of(job))] == [
        "rank=0 size=2 sum=1 previous=1", "rank=1 size=2 sum=1 previous=0"]
    assert lab.accounted(job, "JobID,State")[-1] == f"{job}.0|COMPLETED"


@each_library
def test_a_step_outlives_its_agents_and_controller(lab, program, library):
    with paused(lab, program(library)) as srun:
        lab.kill("agent-n1", "agent-n2", "controller")
        lab.up()
        lab.open_gate()
        output, errors = srun.communicate()
    assert (lines(output), srun.returncode) == (world(1, 1), 0), errors
    wait_until(lambda: lab.accounted(1, "State") == ["COMPLETED", "COMPLETED"])


def lose_node(cluster, node):
    """Kills all that the node runs at once, as a power cut would."""
    def parent(pid):
        return int(re.search(r"PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])

    doomed = [cluster.pid(f"agent-{node}")]
    parents = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            parents[int(folder.name)] = parent(folder.name)
        except OSError:
            continue
    for pid in doomed:
        doomed += [child for child in parents if parents[child] == pid]
    for order in signal.SIGSTOP, signal.SIGKILL:
        for pid in doomed:
            os.kill(pid, order)


@pytest.mark.parametrize("lost", ["n1", "n2"])
def test_a_lost_node_ends_the_step_everywhere(lab, program, lost):
    with paused(lab, program("mpich")) as srun:
        lose_node(lab, lost)
        _, errors = srun.communicate()
    assert srun.returncode and lost in errors
    wait_until(lambda: not processes(lab, "mpich"))
    lab.up()


@needs_pmix
@pytest.mark.slow
@pytest.mark.parametrize("on_demand", [False, True])
def test_open_mpi_starts_over_a_tree_of_three_levels(make_cluster, program, on_demand):
    cluster = make_cluster("NodeName=n[1-12] CPUs=1 RealMemory=1000\n").up()
    env = {**ONE_MACHINE, "OMPI_MCA_pmix_base_async_modex": str(int(on_demand)),
           "OMPI_MCA_pmix_base_collect_data": str(int(not on_demand))}
    assert lines(cluster.run("srun", "-N12", program("openmpi"), env=env)) == sorted(world(*12 * [1]))


@needs_pmix
@pytest.mark.slow
def test_a_users_open_mpi_runs_between_hosts_until_one_crashes(network, make_cluster, users, program):
    cluster = make_cluster(host=network.add_host("head")).listen()
    nodes = [cluster.join(name, host=network.add_host(name)) for name in ("n1", "n2")]
    cluster.env.update(ONE_MACHINE,
                       OMPI_MCA_btl_tcp_if_include=f"{cluster.host.address.rpartition('.')[0]}.0/24")
    user, path = cluster.as_user(users[0]), shutil.copy(program("openmpi"), cluster.work)
    assert lines(user.run("srun", "-N2", path)) == world(1, 1)
    with paused(user, path) as srun:
        nodes[1].host.crash()
        assert "n2" in srun.stderr.read() and srun.wait() > 0
    wait_until(lambda: not processes(cluster, "openmpi"))
    nodes[1].run("rota", "up")


@each_library
def test_the_parts_of_a_heterogeneous_job_are_one_world(lab, program, library):
    output = lab.run("srun", "-n2", program(library), ":", "-N2", "-n2", program(library))
    assert [line.split()[:4] for line in lines(output)] == [line.split()[:4] for line in world(2, 2, 1, 1)]
