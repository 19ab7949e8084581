"""Tests heterogeneous jobs with real daemons. The unit tests cover how they wait and end."""
import json

import hooks
from harness import wait_until
from web import Server

TWO_PARTS = """#!/bin/sh
#SBATCH -n2 -J pair -t 10 --mem=100
#SBATCH hetjob
#SBATCH -p gpuq --gres=gpu:1 -c2
"""
WHO = ("sh", "-c",
       "echo $SLURM_PROCID/$SLURM_NTASKS $SLURM_NODEID $SLURMD_NODENAME $SLURM_JOB_ID.$SLURM_STEP_ID")


def submit(cluster, body, *options):
    (cluster.work / "job.sh").write_text(TWO_PARTS + body + "\n")
    return cluster.submit(*options, "job.sh")


def test_every_command_knows_the_parts_by_their_offsets(lab):
    job = submit(lab, "echo $SLURM_HET_SIZE $SLURM_JOB_NODELIST_HET_GROUP_1; exit 3", "-H")
    assert sorted(lab.queued(job, "%i %j %l %P %r").splitlines()) == [
        "1+0 pair 10:00 regular JobHeldUser", "1+1 pair 10:00 gpuq JobHeldUser"]
    assert [part["job_id"] for part in json.loads(lab.run("squeue", "--json"))["jobs"]] == [1, 2]
    ids = lab.run("squeue", "-hj", "1+1", "-O", "HetJobID,HetJobOffset,HetJobIDSet")
    assert ids.split() == ["1", "1", "1-2"]
    assert lab.run("scontrol", "show", "job", "1+1").split()[:5] == [
        "JobId=2", "HetJobId=1", "HetJobOffset=1", "JobName=pair", "HetJobIdSet=1-2"]
    assert lab.run("squeue", "-hj", "1+5") == ""
    assert "cancel all of job 1" in lab.refusal("scancel", "1+1")
    why = json.loads(lab.run("rota", "why", "--json", job))
    assert [(part["job"], part["findings"][0]["code"]) for part in why["parts"]] == [
        ("1+0", "held"), ("1+1", "other_parts")]
    lab.run("scontrol", "release", job)
    lab.refusal("rota", "wait", job, status=3)
    assert lab.run("rota", "logs", job) == "2 g1"
    assert [line.split()[0] for line in lab.run("rota", "usage", job).splitlines()] == ["PART", "1+0", "1+1"]
    assert lab.accounted(job, "jobid,exitcode", "-X") == ["1+0|3:0", "1+1|3:0"]
    assert lab.accounted("1+0", "jobid") == ["1+0", "1+0.batch"]
    assert lab.accounted(2, "jobid", "-X", "--whole-hetjob") == ["1+0", "1+1"]
    assert lab.accounted(job, "jobid", "-X", "--whole-hetjob=no") == ["1+0"]

    again = int(lab.run("rota", "rerun", "--parsable", "1+1", "--mem=200"))
    assert lab.output_of(again) == "2 g1\n"
    assert lab.accounted(again, "reqmem", "-X") == ["100M", "200M"]


def test_a_step_runs_in_the_parts_that_it_names(lab):
    who = f"sh -c '{WHO[2]}'"
    job = submit(lab, f"""
srun --het-group=1 sh -c 'echo $SLURM_CPUS_ON_NODE $CUDA_VISIBLE_DEVICES $SLURM_HET_SIZE'
srun --pack-group=1 {who} : --het-group=0 | sort
srun --het-group=0-1 -n1 {who} | sort
srun --het-group=2 true
srun -o first echo a : -o second echo b""")
    assert lab.output_of(job).splitlines() == [
        "2 0 2", "0/3 0 g1 1.1", "1/3 1 n1 1.1", "2/3 1 n1 1.1", "0/2 0 n1 1.2", "1/2 1 g1 1.2",
        "srun: error: there is no part 2, since the job has 2; number them from 0"]
    assert [lab.wait_text("first"), lab.wait_text("second")] == ["a\na\n", "b\n"]


def test_a_colon_makes_parts_in_each_command(lab):
    job = lab.submit("-n2", ":", "-N2", "--wrap", "echo $SLURM_JOB_NUM_NODES_HET_GROUP_1")
    assert lab.output_of(job) == "2\n"
    assert sorted(lab.run("salloc", "-p", "gpuq", ":", "-n2", "-w", "n2", "srun", "--het-group=0,1",
                          *WHO).splitlines()) == ["0/3 0 g1 3.0", "1/3 1 n2 3.0", "2/3 1 n2 3.0"]
    failed = lab.attempt("srun", "-l", "cat", ":", "-w", "n3", "sh", "-c", "cat; exit 4", stdin="hello\n")
    assert (failed.returncode, sorted(failed.stdout.splitlines())) == (4, ["0: hello", "1: hello"])
    assert "n3: task 1: Exited with exit code 4" in failed.stderr
    inside = lab.run("salloc", "-w", "n[1-2]", "srun", "-N1", ":", "-N1", "printenv", "SLURMD_NODENAME")
    assert sorted(inside.split()) == ["n1", "n2"]
    assert "nodes of its own" in lab.refusal("sbatch", "-N2", ":", "-N2", "--wrap", "true")


def test_a_step_across_parts_outlives_the_daemons_and_ends_as_one(lab):
    job = submit(lab, f"srun -n1 sh -c 'echo > a; {lab.gate}' : sh -c 'echo > b; {lab.gate}; echo done'\n"
                      "srun -n1 sleep 600 : sh -c 'echo > c; sleep 600'\necho after")
    lab.wait_text("a"), lab.wait_text("b")
    lab.kill("controller", "agent-g1")
    lab.up()
    lab.open_gate()
    lab.wait_text("c")
    pids = lab.run("scontrol", "listpids", f"{job}+1.1").splitlines()[1:]
    assert {tuple(line.split()[1:3]) for line in pids} == {(str(job + 1), "1")}
    lab.run("scancel", f"{job}+1")
    output = lab.output_of(job).splitlines()
    assert (output[0], output[-1]) == ("done", "after")
    assert [line.split()[0] for line in lab.accounted(job, "state", "-X")] == ["COMPLETED", "CANCELLED"]


def test_a_trial_counts_all_the_parts_whenever_they_could_start(lab):
    def trial():
        return lab.attempt("sbatch", "--test-only", "-wn1", ":", "-wn2", "-c4", "--wrap", "true").stderr

    assert "using 5 processors on nodes n[1-2] " in trial()
    lab.submit("-wn2", "-t60", "--wrap", f"echo > started; {lab.gate}")
    lab.wait_text("started")
    assert "using 5 processors on nodes n[1-2] " in trial()
    lab.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=repair")
    assert "using 5 processors on nodes n[1-2] " in trial()


def test_the_variables_have_their_older_names_too_and_do_not_reach_a_new_job(lab):
    job = submit(lab, "echo $SLURM_PACK_SIZE $SLURM_JOB_NODELIST_PACK_GROUP_1\n"
                      "srun --het-group=1 printenv SLURM_CPUS_PER_TASK_PACK_GROUP_1\n"
                      "sbatch -Q --wrap 'env | grep -cE \"^SLURM_.*(HET|PACK)_\"'")
    assert lab.output_of(job) == "2 g1\n2\n"
    assert lab.output_of(job + 2) == "0\n"


def test_a_script_with_parts_is_taken_over_rest(lab):
    with Server(lab) as server:
        reply = server.post("/jobs", {"script": TWO_PARTS + "srun --het-group=1 printenv SLURMD_NODENAME\n",
                                      "options": {"chdir": str(lab.work)}})
        assert (reply.status, reply.json["job"]) == (201, "1")
        assert lab.output_of(1) == "g1\n"
        part = server.get("/jobs/2")
        assert (part["job"], part["parts"], part["partition"]) == ("1+1", 2, "gpuq")


def test_the_submit_hook_sees_each_part(make_cluster):
    cluster = hooks.install(make_cluster("NodeName=n[1-2] CPUs=1 RealMemory=500\n"), "SubmitHook").up()
    job = cluster.submit("-J", "one", ":", "-J", "two", "--wrap", "true")
    assert hooks.seen(cluster) == ["one", "two"]
    wait_until(lambda: cluster.accounted(job, "state", "-X") == ["COMPLETED"] * 2)
