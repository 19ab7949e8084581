"""Tests the fork server of a node's relays, and what a job's later nodes learn from their folded launches."""
import os
import signal

from harness import BIN, process_state, wait_until
from test_tree import all_answer, children_of, start_step, wait_gone


def stop_server(cluster, node):
    [server] = children_of(cluster.pid(f"agent-{node}"), "rota-forker")
    os.kill(server, signal.SIGSTOP)
    wait_until(lambda: process_state(server) == "T", "the server to stop")
    return server


def test_a_stopped_fork_server_neither_holds_up_steps_nor_outlives_the_cluster(lab):
    lab.run("srun", "-N2", "true")
    stop_server(lab, "n1")
    assert lab.run("srun", "-N2", "echo", "again").split() == ["again"] * 2
    server = stop_server(lab, "n1")
    lab.run("rota", "down", "--cancel")
    wait_gone(server)


def test_a_killed_agent_takes_its_fork_server_but_not_its_relays(lab):
    srun, _ = start_step(lab, 2, "-N2")
    with srun:
        server = stop_server(lab, "n1")
        lab.kill("agent-n1")
        wait_gone(server)
        lab.up()
        assert all_answer(srun, 2, "still")
    assert srun.returncode == 0


def test_later_nodes_know_a_job_with_odd_names_and_unequal_shares(make_cluster):
    nodes = {"a08": 1, "a9": 3, "a10": 2, "b-0": 2, "c": 1}
    cluster = make_cluster("".join(f"NodeName={name} CPUs={cpus} RealMemory=1000\n"
                                   for name, cpus in nodes.items())).up()
    show = "echo $SLURM_JOB_NODELIST $SLURM_JOB_CPUS_PER_NODE $SLURM_JOB_NUM_NODES"
    job = cluster.submit("-N5", "-n9", f"--wrap={show}; srun -N5 -n5 sh -c '{show}'")
    first, *later = cluster.output_of(job).splitlines()
    assert later == [first] * len(nodes)
    assert sorted(cluster.run("scontrol", "show", "hostnames", first.split()[0]).split()) == sorted(nodes)


def test_every_task_sees_the_size_that_its_job_has_now(lab):
    show = "srun sh -c 'echo $SLURM_JOB_NODELIST $SLURM_JOB_NUM_NODES'"
    job = lab.submit("-N2", "--wrap", f"""eval "$(rota grow --nodes 1)"; {show}
                                          eval "$(rota shrink --nodes 1)"; {show}""")
    assert lab.output_of(job).splitlines() == ["n[1-3] 3"] * 3 + ["n1 1"]


def test_a_job_reaches_more_agents_than_one_pass_serves(make_cluster):
    nodes = 300
    cluster = make_cluster("NodeName=unused CPUs=1\n").listen()
    token = cluster.run("rota", "token")
    with cluster.start(BIN.parent / "bench/rota-load", "nodes", nodes, token) as agents:
        try:
            assert agents.stdout.readline() == "connected\n"
            job = cluster.submit("--wait", "-N", nodes, "--wrap=true")
            cluster.wait_done(job)
            assert cluster.accounted(job, "State,NNodes", "-DX") == [f"COMPLETED|{nodes}"]
        finally:
            agents.kill()
