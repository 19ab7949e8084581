"""Tests scontrol's verbs that change things, and its host lists."""
import pytest

from harness import LAB_CONFIG, wait_until


def hold(cluster, *options):
    return cluster.submit("--hold", *options, "--wrap", "echo $SLURM_JOB_NODELIST")


def test_a_pending_job_runs_as_it_was_updated(lab):
    job = hold(lab, "-t", "9", "--comment=old")
    lab.run("scontrol", "update", "Partition=short", f"jobid={job}", "JobName=after", "TimeLimit=5")
    lab.run("scontrol", "u", "job", job, "MinMemoryNode=200", "comment=a note", "reqnode=n2", "NumTasks=2")
    assert lab.queued(job, "%j %l %P %m %k %C") == "after 5:00 short 200M a note 2"
    lab.run("scontrol", "rel", job)
    assert lab.output_of(job) == "n2\n"


def test_an_update_with_a_bad_part_changes_nothing(lab):
    job = hold(lab, "-J", "before")
    for change, said in [("Partition=nowhere", "Invalid partition name specified"),
                         ("TimeLimit=soon", "Invalid TimeLimit value"),
                         ("Reboot=yes", "not supported: Reboot"),
                         ("Min=1", "write it out")]:
        assert said in lab.refusal("scontrol", "update", f"JobId={job}", "Name=after", change)
    assert lab.queued(job, "%j") == "before"


def test_a_running_jobs_time_limit_can_be_set_raised_and_lowered(lab):
    job = lab.submit("-t", "30", "--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    for change, limit in [("=20", "20:00"), ("+=1:00:00", "1:20:00"), ("-=5", "1:15:00"), ("=+1", "1:16:00")]:
        lab.run("scontrol", "update", f"JobId={job}", f"TimeLimit{change}")
        assert lab.queued(job, "%l") == limit
    assert "no longer pending" in lab.refusal("scontrol", "update", f"JobId={job}", "Partition=short")


def test_clearing_what_a_job_waits_for_starts_it(lab):
    job = lab.submit("-d", f"afterok:{hold(lab)}", "--begin=tomorrow", "--wrap", "echo ran")
    lab.run("scontrol", "update", f"JobId={job}", "Dependency=", "StartTime=now")
    assert lab.output_of(job) == "ran\n"


def test_an_arrays_throttle_can_be_raised(lab):
    job = lab.submit("--array=1-4%1", "--wrap", lab.gate)
    lab.run("scontrol", "update", f"JobId={job}", "ArrayTaskThrottle=3")
    wait_until(lambda: lab.queued(job, "%T").count("RUNNING") == 3)


def test_jobs_are_held_and_released_by_id_or_by_name(lab):
    jobs = [lab.submit("-J", name, "--begin=tomorrow", "--wrap", "true") for name in "aabc"]

    def held():
        return ["Held" in lab.queued(job, "%r") for job in jobs]

    lab.run("scontrol", "hold", "Name=a", jobs[2])
    assert held() == [True, True, True, False]
    lab.run("scontrol", "release", f"{jobs[0]},{jobs[2]}")
    lab.run("scontrol", "update", "JobName=c", "Priority=0")
    assert held() == [False, True, False, True]


def test_one_bad_id_does_not_stop_the_others(lab):
    job = hold(lab)
    assert "Invalid job id specified for job 999" in lab.refusal("scontrol", "release", 999, job)
    assert lab.output_of(job) == "n1\n"
    assert f"Job has already finished for job {job}" in lab.refusal("scontrol", "hold", job)


def test_a_running_job_is_suspended_resumed_and_requeued(lab):
    job = lab.submit("--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    for verb, state in ("suspend", "SUSPENDED"), ("resume", "RUNNING"), ("requeuehold", "PENDING"):
        lab.run("scontrol", verb, job)
        lab.wait_state(job, state)


def test_draining_a_node_needs_a_reason(lab):
    assert "must specify a reason" in lab.refusal("scontrol", "update", "NodeName=n2", "State=DRAIN")
    lab.run("scontrol", "update", "NodeName=n2", "State=drain", "Reason=bad disk")
    assert lab.run("sinfo", "-h", "-R", "-o", "%N %E") == "n2 bad disk"
    lab.run("scontrol", "update", "node=n2", "state=resume")
    assert lab.run("sinfo", "-h", "-R") == ""


def test_a_partitions_update_lasts_until_the_file_is_read_again(lab):
    lab.run("scontrol", "update", "PartitionName=short", "State=DRAIN")
    assert "partition not available" in lab.refusal("sbatch", "-p", "short", "--wrap", "true")
    lab.config.write_text(LAB_CONFIG + "PartitionName=added Nodes=n1\n")
    lab.run("scontrol", "reconfig")
    assert lab.run("sinfo", "-h", "-p", "short,added", "-o", "%P %a") == "short up\nadded up"


def test_the_script_can_be_had_back(lab):
    text = "#!/bin/sh\ntrue\n"
    job = lab.submit("--hold", stdin=text)
    assert lab.attempt("scontrol", "write", "batch_script", job, "-").stdout == text
    lab.run("scontrol", "write", "batch_script", job)
    assert (lab.work / f"slurm-{job}.sh").read_text() == text


def test_ping_says_whether_the_controller_answers(make_cluster):
    cluster = make_cluster()
    down = cluster.attempt("scontrol", "ping")
    assert down.returncode == 1 and down.stdout.endswith(" is DOWN\n") and "rota up" in down.stderr
    assert cluster.up().run("scontrol", "ping").endswith(" is UP")


def test_host_lists_need_no_cluster(make_cluster):
    run = make_cluster().run
    assert run("scontrol", "show", "hostname", "n[08-10],x").split() == ["n08", "n09", "n10", "x"]
    assert run("scontrol", "show", "hostnames", env={"SLURM_JOB_NODELIST": "a[1-2]"}) == "a1\na2"
    assert run("scontrol", "show", "hostlist", "n3,n1,n2") == "n[3,1-2]"
    assert run("scontrol", "show", "hostlistsorted", "-", stdin="n3\nn1\nn2\n") == "n[1-3]"


@pytest.mark.parametrize("words, said", [
    ("frobnicate", "invalid keyword: frobnicate"),
    ("takeover", "takeover is not supported"),
    ("hold", "too few arguments"),
    ("update Colour=red", "No valid entity"),
    ("update JobId= Comment=x", "too few arguments"),
    ("update JobId=1", "No changes specified"),
    ("update NodeName=n1 NodeAddr=x", "not supported: NodeAddr"),
    ("requeue Incomplete 1", "Incomplete is not supported"),
])
def test_what_cannot_be_done_is_refused_by_name(make_cluster, words, said):
    assert said in make_cluster().refusal("scontrol", *words.split())
