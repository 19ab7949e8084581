"""Tests the Prolog and the Epilog."""
import pytest

from harness import LAB_CONFIG, wait_until

NOTE = 'echo "$SLURM_SCRIPT_CONTEXT $SLURMD_NODENAME $SLURM_JOB_ID $SLURM_JOB_EXIT_CODE2$SECRET" >>notes'


@pytest.fixture
def site(make_cluster):
    """Gives a running cluster with those scripts, which start in the work folder."""
    def make(more="", **scripts):
        cluster = make_cluster(LAB_CONFIG + more)
        for key, body in scripts.items():
            path = cluster.root / key
            path.write_text(f"#!/bin/sh\ncd {cluster.work}\n{body.replace('GATE', cluster.gate)}\n")
            path.chmod(0o755)
            cluster.config.write_text(f"{cluster.config.read_text()}{key}={path}\n")
        return cluster.up()
    return make


def drain_reason(cluster, node):
    return wait_until(lambda: cluster.run("sinfo", "-hR", "-n", node, "-o", "%E"), f"{node} to be drained")


def test_both_run_on_every_node_around_the_tasks_and_without_the_jobs_variables(site):
    lab = site(Prolog=NOTE, Epilog=NOTE)
    job = lab.submit("-N2", "--wrap", "srun sh -c 'echo task $SLURMD_NODENAME >>notes'; exit 3",
                     env={"SECRET": "leaked"})
    lab.wait_done(job)
    notes = (lab.work / "notes").read_text().splitlines()
    for node, status in (("n1", "3:0"), ("n2", "0:0")):
        assert [note for note in notes if node in note] == [
            f"prolog_slurmd {node} {job} ", f"task {node}", f"epilog_slurmd {node} {job} {status}"]


def test_a_job_holds_its_node_until_the_epilog_is_done(site):
    lab = site(Epilog="echo >waiting; GATE")
    job = lab.submit("--wrap", "true")
    lab.wait_text("waiting")
    assert lab.queued(job, "%T") in ("RUNNING", "COMPLETING")
    lab.open_gate()
    lab.wait_state(job, "COMPLETED")


def test_a_failed_prolog_drains_the_node_and_the_job_runs_elsewhere_once_released(site):
    lab = site(Prolog='[ "$SLURMD_NODENAME" != n1 ] || exit 4')
    job = lab.submit("--wrap", "echo $SLURMD_NODENAME")
    wait_until(lambda: lab.queued(job, "%r") == "launch failed requeued held")
    lab.run("scontrol", "release", job)
    assert lab.output_of(job) == "n2\n"
    assert drain_reason(lab, "n1") == f"Prolog error: {lab.root}/Prolog exited with status 4"


def test_an_epilog_that_hangs_is_killed_and_drains_the_node(site):
    lab = site("PrologEpilogTimeout=1\n", Epilog="sleep 600")
    job = lab.submit("-w", "n1", "--wrap", "true")
    lab.wait_state(job, "COMPLETED")
    assert "did not finish within 1 s" in drain_reason(lab, "n1")
