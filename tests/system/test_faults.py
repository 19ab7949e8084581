"""Tests hosts that die, reboot or are cut off. Each host is a network namespace of its own."""
import os
import signal
import time
from pathlib import Path

import pytest

import test_mpi as mpi
from harness import process_state, wait_until

program = mpi.program

LEASE_S = 2
TICK_S = 0.02


@pytest.fixture
def site(network, make_cluster):
    """Makes a controller's host and its nodes."""
    def make(*names, config=f"SlurmdTimeout={LEASE_S}\n"):
        head = make_cluster(config, host=network.add_host("head")).listen()
        return head, *(head.join(name, "--cpus=1", host=network.add_host(name)) for name in names)
    return make


def ticker(head, name):
    """Returns a script that logs its attempt's number again and again, to a file that all attempts share."""
    return (f"echo $$ > {name}.pid; until [ -e gate ] || [ ! -d {head.work} ]; do "
            f"echo ${{SLURM_RESTART_COUNT:-0}} >> {name}; sleep {TICK_S}; done")


def ticks(head, name):
    return head.wait_text(name).split()


def wait_ticks(head, name, more):
    count = len(ticks(head, name))
    wait_until(lambda: len(ticks(head, name)) >= count + more, f"{name} to make progress")


def test_the_jobs_of_lost_nodes_move_or_fail_and_never_run_twice(site):
    head, cut, dead = site("cut", "dead")
    mover = head.submit("-x", "dead", "--wrap", ticker(head, "mover"))
    doomed = head.submit("--no-requeue", "--wrap", ticker(head, "doomed"))
    ticks(head, "mover"), ticks(head, "doomed")
    first_copy = int(head.wait_text("mover.pid"))
    head.join("spare", host=head.host)
    cut.host.cut_off()
    dead.host.crash()

    wait_until(lambda: "1" in ticks(head, "mover"))
    head.wait_state(doomed, "NODE_FAIL")
    assert head.run("sinfo", "-hn", "cut,dead", "-o", "%D %T %E") == "2 down* Not responding"
    assert process_state(first_copy), "it should be frozen, in case it is still wanted"

    # A refused connection renews a lease, but must not revive a lease that has expired.
    head.kill("controller")
    cut.host.heal()
    wait_until(lambda: "Connection refused" in cut.log("agent-cut"))
    head.up()
    wait_until(lambda: not process_state(first_copy))
    dead.up()
    head.wait_node("cut", "idle")
    head.wait_node("dead", "idle")
    head.open_gate()
    head.wait_state(mover, "COMPLETED")
    assert ticks(head, "mover") == sorted(ticks(head, "mover"))


def test_a_controller_that_is_down_for_longer_than_a_lease_costs_nothing(site):
    head, steady, restarted = site("steady", "restarted")
    jobs = [head.submit("-w", name, "--wrap", ticker(head, name)) for name in ("steady", "restarted")]
    ticks(head, "steady"), ticks(head, "restarted")
    head.kill("controller")
    lapsed = time.monotonic() + 1.25 * LEASE_S
    restarted.kill("agent-restarted")
    assert "keeps trying" in restarted.attempt("rota", "up").stderr
    assert "cannot be reached" in steady.refusal("rota", "status")
    wait_until(lambda: time.monotonic() > lapsed)
    wait_ticks(head, "steady", 3)
    wait_ticks(head, "restarted", 3)
    head.up().open_gate()
    for job in jobs:
        head.wait_state(job, "COMPLETED")
    assert set(ticks(head, "steady") + ticks(head, "restarted")) == {"0"}


def test_a_job_that_froze_goes_on_if_it_was_not_given_up(site):
    head, node = site("far")
    job = head.submit("--wrap", ticker(head, "far"))
    ticks(head, "far")
    os.kill(head.pid("controller"), signal.SIGSTOP)
    try:
        wait_until(lambda: "lost the controller" in node.log("agent-far")
                   and time.time() - (head.work / "far").stat().st_mtime > 25 * TICK_S, "the job to freeze")
    finally:
        os.kill(head.pid("controller"), signal.SIGCONT)
    wait_ticks(head, "far", 3)
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    assert set(ticks(head, "far")) == {"0"}


def test_a_rebooted_node_gives_its_job_back_without_waiting_for_the_lease(site):
    head, node = site("far", config="SlurmdTimeout=3600\n")
    job = head.submit("--wrap", ticker(head, "far"))
    ticks(head, "far")
    node.host.reboot(head.root)
    node.up()
    wait_until(lambda: "1" in ticks(head, "far"))
    assert [state.split()[0] for state in head.accounted(job, "State", "-XD")] == ["NODE_FAIL", "RUNNING"]


def test_three_hosts_become_a_cluster_as_the_manual_says(network, make_cluster, users):
    head = make_cluster(host=network.add_host("head")).up("--listen", ":7682")
    token = head.run("rota", "token")
    for name in "n1", "n2":
        head.machine(name, network.add_host(name)).run("rota", "join", token)
    user = head.nodes[1].as_user(users[0])
    assert sorted(user.run("srun", "-N3", "hostname").split()) == ["head", "n1", "n2"]


def test_a_step_between_hosts_outlives_its_agents(site, network):
    head, a, b = site("a", "b", config="")
    login = head.join("door", "--login", host=network.add_host("door"))
    srun = login.start("srun", "-N2", "-l", "sh", "-c", f"hostname; {head.gate}; echo done")
    assert {srun.stdout.readline(), srun.stdout.readline()} == {"0: a\n", "1: b\n"}
    for node in a, b, login:
        node.kill(f"agent-{node.name}")
        node.up()
    head.open_gate()
    assert sorted(srun.communicate()[0].splitlines()) == ["0: done", "1: done"]
    assert srun.returncode == 0


def test_a_command_outlasts_a_failed_dial_from_its_login_node(site, network):
    head, _ = site("a", config="")
    login = head.join("door", "--login", host=network.add_host("door"))
    before = login.host.unrouted_packets()
    login.host.ip(f"rule add to {head.host.address} unreachable")
    sbatch = login.start("sbatch", "--parsable", "--hold", "--wrap=true")
    wait_until(lambda: login.host.unrouted_packets() > before, "a dial to fail")
    login.host.ip(f"rule del to {head.host.address} unreachable")
    output, errors = sbatch.communicate()
    assert sbatch.returncode == 0, errors
    assert head.run("squeue", "-h", "-o%i") == output.strip()


@mpi.needs_pmix
@pytest.mark.slow
def test_an_mpi_step_between_hosts_outlives_its_agents(site, program):
    head, *nodes = site("n1", "n2", config="")
    head.env.update(mpi.ONE_MACHINE, OMPI_MCA_btl_tcp_if_include="eth0")
    with mpi.paused(head, program("openmpi")) as srun:
        for node in nodes:
            node.kill(f"agent-{node.name}")
            node.up()
        head.open_gate()
        output, errors = srun.communicate()
    assert (mpi.lines(output), srun.returncode) == (mpi.world(1, 1), 0), errors


@pytest.fixture
def deep_freeze():
    """Gives a v1 freezer cgroup, in which not even SIGKILL acts, as for a process on a dead file system."""
    groups = Path("/proc/self/cgroup").read_text().splitlines()
    own = [line.split(":")[2] for line in groups if ":freezer:" in line]
    if not own or not os.access(f"/sys/fs/cgroup/freezer{own[0]}", os.W_OK):
        pytest.skip("making a process unkillable needs the freezer of cgroup v1")
    group = Path(f"/sys/fs/cgroup/freezer{own[0]}/rota-test-{os.getpid()}")
    group.mkdir()
    yield group
    (group / "freezer.state").write_text("THAWED")
    for pid in (group / "cgroup.procs").read_text().split():
        (group.parent / "cgroup.procs").write_text(pid)
    group.rmdir()


def test_an_unkillable_process_holds_back_only_its_own_job(make_cluster, deep_freeze):
    head = make_cluster("KillWait=0\n").listen()
    head.join("far", "--cpus=2")
    stuck = head.submit("--wrap", "sleep 600 & echo $!; wait")
    (deep_freeze / "cgroup.procs").write_text(head.wait_text(f"slurm-{stuck}.out"))
    (deep_freeze / "freezer.state").write_text("FROZEN")
    wait_until(lambda: (deep_freeze / "freezer.state").read_text() == "FROZEN\n")
    head.run("scancel", stuck)
    whole = head.submit("-c2", "--nice=100", "--wrap", "true")
    assert head.output_of(head.submit("--wrap", "echo beside it")) == "beside it\n"
    assert (head.queued(stuck, "%T"), head.queued(whole, "%T")) == ("COMPLETING", "PENDING")
    (deep_freeze / "freezer.state").write_text("THAWED")
    head.wait_state(whole, "COMPLETED")
