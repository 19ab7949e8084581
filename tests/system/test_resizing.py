"""Tests running jobs that give back nodes or CPUs, or ask for more."""
import os

import pytest

from harness import wait_until


def test_scontrol_gives_back_nodes_and_a_waiting_job_gets_them(lab):
    job = lab.submit("-N3", "--exclusive", "--wrap", f"""{lab.gate}
        scontrol update JobId=$SLURM_JOB_ID NumNodes=1 >/dev/null
        . ./slurm_job_${{SLURM_JOB_ID}}_resize.sh
        srun -n1 printenv SLURM_JOB_NUM_NODES; echo $SLURM_JOB_NODELIST
        until [ -s other ]; do sleep 0.02; done""")
    lab.wait_state(job, "RUNNING")
    other = lab.submit("-N2", "-o", "other", "--wrap", "echo $SLURM_JOB_NODELIST")
    assert lab.queued(other, "%T") == "PENDING"
    lab.open_gate()
    assert lab.wait_text("other") == "n[2-3]\n"
    assert lab.output_of(job).splitlines()[-1] == "n1"
    assert lab.accounted(job, "State,NodeList", "-X") == ["COMPLETED|n1"]


def test_growth_waits_its_turn_and_steps_reach_the_new_node(lab):
    blocker = lab.submit("-N2", "-w", "n[2-3]", "--exclusive", "--wrap", lab.gate)
    job = lab.submit("--wrap", 'eval "$(rota grow --nodes 2)"; srun printenv SLURMD_NODENAME | sort')
    wait_until(lambda: lab.run("squeue", "-h", "-n", f"grow-{job}", "-o", "%T %r") == "PENDING Resources")
    lab.open_gate()
    assert lab.output_of(job) == "n1\nn2\nn3\n"
    lab.wait_done(blocker)


def test_a_request_to_grow_goes_with_its_job(lab):
    lab.submit("-N2", "-w", "n[2-3]", "--exclusive", "--wrap", lab.gate)
    job = lab.submit("--wrap", "rota grow --nodes 1")
    wait_until(lambda: lab.run("squeue", "-h", "-n", f"grow-{job}"))
    lab.run("scancel", job)
    wait_until(lambda: not lab.run("squeue", "-h", "-n", f"grow-{job}"))


def test_a_new_size_outlasts_the_controller_and_what_cannot_be_is_refused(lab):
    job = lab.submit("-N2", "--ntasks-per-node=4", "--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    assert "rota grow" in lab.refusal("rota", "shrink", job, "--nodes=3")
    assert "first node" in lab.refusal("rota", "shrink", job, "--nodelist=n2")
    assert "GPUs" in lab.refusal("rota", "grow", job, "--cpus=1", "--gpus=1")
    assert "SLURM_JOB_CPUS_PER_NODE='1(x2)'" in lab.run("rota", "shrink", job, "--cpus=1")
    lab.run("rota", "grow", job, "--cpus=2")
    lab.kill("controller")
    assert lab.up().queued(job, "%T %C") == "RUNNING 4"
    assert "AllocMem=1500" in lab.run("scontrol", "show", "node", "n1")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors")
def test_processes_follow_the_jobs_cpus(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=2\n").up()
    job = cluster.submit("-c2", "--wrap", """all=$(nproc)
        rota shrink --cpus 1 >/dev/null; until [ $(nproc) -lt $all ]; do sleep 0.02; done
        rota grow --cpus 1 >/dev/null; until [ $(nproc) -eq $all ]; do sleep 0.02; done; echo followed""")
    assert cluster.output_of(job) == "followed\n"
