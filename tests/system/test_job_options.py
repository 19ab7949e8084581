"""Options of sbatch, salloc, srun and their kin that no other topic tests. Each test would fail if its
option did nothing. The tests share one cluster, and each leaves it with no jobs."""
import os
import re
import signal
from pathlib import Path

import pytest

from harness import TIMEOUT_S, wait_until
from terminals import Terminal

pytest_plugins = ["shared_clusters"]

CONFIG = """\
DefMemPerCPU=100
NodeName=n[1-2] CPUs=4 RealMemory=4000 Weight=1 TmpDisk=100 Features=small
NodeName=disk CPUs=4 RealMemory=4000 Weight=2 TmpDisk=9000 Features=roomy
NodeName=wide Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=4000 Weight=3 Gres=gpu:2
"""
WAIT_FOR_SIGNAL = ["sh", "-c", "trap 'echo got USR1' USR1; trap 'echo got USR2; exit' USR2; echo up; "
                               "while :; do sleep 0.02; done"]


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(CONFIG)


def idle(cluster):
    """Waits for earlier jobs, which hold their nodes for a moment after their salloc or srun has ended."""
    wait_until(lambda: not cluster.run("squeue", "-h"), "the queue to empty")
    return cluster


def variable_of_job(cluster, name, *options):
    return idle(cluster).run("salloc", "-Q", *options, "printenv", name)


def write_program(cluster, name, text):
    path = cluster.work / name
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_options_that_choose_nodes(emptied):
    assert variable_of_job(emptied, "SLURM_JOB_NODELIST") == "n1"
    for option, node in [("--prefer=roomy", "disk"), ("--prefer=small", "n1"), ("--tmp=8G", "disk"),
                         ("--sockets-per-node=2 --cores-per-socket=8", "wide"),
                         ("--cores-per-socket=8", "wide"),
                         ("--threads-per-core=2", "wide"), ("--extra-node-info=2:8", "wide")]:
        chosen = idle(emptied).run("salloc", "-Q", *option.split(), "printenv", "SLURM_JOB_NODELIST")
        assert chosen == node, option
    assert "not available" in emptied.refusal("salloc", "--sockets-per-node=5", "true")


def test_options_that_size_a_job(emptied):
    for options, name, value in [
        ("--mincpus=3", "SLURM_JOB_CPUS_PER_NODE", "3"),
        ("-n4", "SLURM_JOB_NUM_NODES", "1"), ("-n4 --spread-job", "SLURM_JOB_NUM_NODES", "4"),
        ("-N1-3", "SLURM_JOB_NUM_NODES", "3"), ("-N1-3 --use-min-nodes", "SLURM_JOB_NUM_NODES", "1"),
        ("--tres-per-task=cpu=3", "SLURM_JOB_CPUS_PER_NODE", "3"),
    ]:
        assert idle(emptied).run("salloc", "-Q", *options.split(), "printenv", name) == value, options
    assert emptied.run("srun", "--sockets-per-node=2", "--gpus-per-socket=1", "printenv",
                       "CUDA_VISIBLE_DEVICES") == "0,1"


def test_gpus_are_bound_to_tasks_in_either_spelling(emptied):
    for option, seen in [
        ("--gpu-bind=none", "0,1 0,1"), ("--gpu-bind=map_gpu:1,0", "1 0"),
        ("--tres-bind=gres/gpu:per_task:1", "0 1"), ("--tres-bind=gres/gpu:verbose,map:1,0", "1 0"),
        ("--tres-bind=gres/nic:closest+gres/gpu:mask:3,1", "0,1 0"), ("--tres-bind=gres/gpu:single:2", "0 0"),
    ]:
        lines = emptied.run("srun", "-n2", "--gpus=2", "-l", option, "printenv", "CUDA_VISIBLE_DEVICES")
        assert " ".join(line.split()[1] for line in sorted(lines.splitlines())) == seen, option
    assert "gres/gpu:BINDING" in emptied.refusal("srun", "--tres-bind=none", "true", status=255)
    assert "only GPUs are bound" in emptied.attempt("srun", "-v", "--tres-bind=gres/nic:closest",
                                                    "true").stderr


def test_a_jobs_last_gpu_binding_reaches_its_steps(emptied):
    for options, seen in [("--tres-bind=gres/gpu:map:1", "1"),
                          ("--tres-bind=gres/gpu:map:1 --gpu-bind=map_gpu:0", "0"),
                          ("--gpu-bind=map_gpu:0 --tres-bind=gres/gpu:map:1", "1")]:
        assert emptied.run("salloc", "--gpus=2", *options.split(), "srun", "printenv",
                           "CUDA_VISIBLE_DEVICES") == seen


@pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="the kernel has no NUMA support")
def test_memory_is_bound_to_the_tasks_numa_nodes(make_cluster):
    # Only a node that is a whole machine binds anything.
    cluster = make_cluster().up()
    policy = ["awk", "NR == 1 { print $2 }", "/proc/self/numa_maps"]
    assert cluster.run("srun", "--mem-bind=none", *policy) == "default"
    assert cluster.run("srun", "--mem-bind=local", *policy).startswith("bind:")


def test_counts_for_each_core_or_socket_are_passed_on_with_a_warning(emptied):
    result = emptied.attempt("salloc", "-v", "--ntasks-per-core=1", "srun", "printenv",
                             "SLURM_NTASKS_PER_CORE")
    assert result.stdout == "1\n" and "--ntasks-per-core has no effect" in result.stderr


def test_options_that_are_kept_with_the_job(emptied):
    job = emptied.submit("-H", "--wckey=key", "--extra=note", "-t30", "--time-min=7", "--deadline=2099-01-01",
                         "--wrap=true")
    assert {"WCKey=key", "Extra=note", "TimeMin=00:07:00", "Deadline=2099-01-01T00:00:00"} <= set(
        emptied.run("scontrol", "show", "job", job).split())
    job = emptied.submit("--begin=now+1day", "--priority=77", "--wrap=true")
    assert emptied.queued(job, "%Q") == "77"


def test_no_kill_lets_a_job_outlive_one_of_its_nodes(make_cluster):
    cluster = make_cluster("NodeName=n[1-2] CPUs=4 RealMemory=4000\nDefMemPerCPU=100\n").up()
    survivor = cluster.submit("-N2", "--no-requeue", "--no-kill", "--wrap", cluster.gate)
    doomed = cluster.submit("-N2", "--no-requeue", "--wrap", cluster.gate)
    cluster.wait_state(f"{doomed},{survivor}", "RUNNING")
    later_node = "n2" if cluster.queued(survivor, "%B") == "n1" else "n1"
    cluster.run("scontrol", "update", f"NodeName={later_node}", "State=DOWN", "Reason=test")
    cluster.wait_state(doomed, "NODE_FAIL")
    assert cluster.queued(survivor, "%T") == "RUNNING"


def test_get_user_env_adds_the_login_shells_variables(emptied):
    write_program(emptied, "names", "env | cut -d= -f1 >$1")
    emptied.run("sbatch", "--wait", "names", "plain")
    emptied.run("sbatch", "--wait", "--get-user-env", "names", "login")
    assert "LOGNAME" in set(emptied.wait_text("login").split()) - set(emptied.wait_text("plain").split())


def test_prologs_and_epilogs_run_around_the_step_and_around_each_task(emptied):
    before, after, before_task, after_task = (
        write_program(emptied, name, f"echo {name} >>order") for name in ("before", "after", "open", "close"))
    emptied.run("srun", f"--prolog={before}", f"--epilog={after}", f"--task-prolog={before_task}",
                f"--task-epilog={after_task}", "sh", "-c", "echo task >>order")
    assert emptied.wait_text("order").split() == ["before", "open", "task", "close", "after"]


def test_an_external_launcher_does_not_wait_for_the_jobs_other_steps(emptied):
    job = emptied.submit("--wrap", "srun sh -c 'echo >holding; sleep 600'")
    emptied.wait_text("holding")
    assert "busy" in emptied.refusal("srun", f"--jobid={job}", "--immediate", "true")
    emptied.run("srun", f"--jobid={job}", "--immediate=60", "--external-launcher", "true")


def test_quit_on_interrupt_ends_the_step_at_the_first_interrupt(emptied):
    with emptied.start("srun", "--quit-on-interrupt", *WAIT_FOR_SIGNAL) as srun:
        assert srun.stdout.readline() == "up\n"
        srun.send_signal(signal.SIGINT)
        assert "forcing job termination" in srun.stderr.readline()


def test_ignored_signals_do_not_reach_the_tasks(emptied):
    with emptied.start("srun", "--ignore-signals=USR1", *WAIT_FOR_SIGNAL) as srun:
        assert srun.stdout.readline() == "up\n"
        srun.send_signal(signal.SIGUSR1)
        srun.send_signal(signal.SIGUSR2)
        assert srun.communicate(timeout=TIMEOUT_S)[0] == "got USR2\n"


def test_kill_command_signals_the_command_when_the_job_is_cancelled(emptied):
    with emptied.start("salloc", "--kill-command=USR2", *WAIT_FOR_SIGNAL) as salloc:
        assert salloc.stdout.readline() == "up\n"
        emptied.run("scancel", "--me")
        assert salloc.communicate(timeout=TIMEOUT_S)[0] == "got USR2\n"


def test_the_bell_rings_only_when_asked_for(emptied):
    for options, rings in ("--bell", True), ("--bell --no-bell", False):
        with Terminal(emptied, "salloc", *options.split(), "true") as terminal:
            assert ("\a" in terminal.expect("(?s).*Relinquishing")[0]) == rings


def test_verbose_lists_each_option_once_and_says_where_the_job_runs(emptied):
    said = emptied.attempt("salloc", "-v", "-J", "first", "-J", "last", "-w", "n2", "true",
                           env={"SALLOC_TIMELIMIT": "90"}).stderr
    assert re.findall(r"(job-name|time) +: (.*)", said) == [("job-name", "last"), ("time", "01:30:00")]
    assert re.search(r"jobid \d+: nodes\(1\):`n2'", said)
    assert "defined options" not in emptied.attempt("salloc", "true").stderr


def start_chatty_step(cluster):
    job = cluster.submit("-n2", "-w", "n1", "--wrap", "srun sh -c 'echo >began$SLURM_JOB_ID; "
                         "while :; do echo $SLURM_PROCID >&2; sleep 0.02; done'")
    cluster.wait_text(f"began{job}")
    return job


def test_sattach_names_the_nodes_and_shows_one_tasks_errors(emptied):
    job = start_chatty_step(emptied)
    with emptied.start("sattach", "-v", "--error-filter=1", f"{job}.0") as sattach:
        lines = [sattach.stderr.readline() for _ in range(20)]
        sattach.kill()
    assert lines == [f"sattach: attaching to StepId={job}.0 on host n1, 2 tasks\n"] + ["1\n"] * 19


def test_sattach_announces_a_stop_unless_it_is_quiet(emptied):
    job = start_chatty_step(emptied)
    loud, quiet = emptied.start("sattach", f"{job}.0"), emptied.start("sattach", "--quiet", f"{job}.0")
    assert loud.stderr.readline() and quiet.stderr.readline()
    emptied.run("scancel", job)
    assert "aborted" in loud.communicate(timeout=TIMEOUT_S)[1]
    assert "aborted" not in quiet.communicate(timeout=TIMEOUT_S)[1]


def test_sbcast_says_what_it_copies_and_sends_no_libraries(emptied):
    job = start_chatty_step(emptied)
    said = emptied.attempt("sbcast", "-v", "--send-libs=no", "-j", job, "/bin/sh", "copy").stderr
    assert f"force       = false\njobid       = {job}\n" in said
    assert said.endswith(f"\nsbcast: copying /bin/sh to {emptied.work}/copy on every node of job {job}\n")
    assert os.path.getsize(emptied.work / "copy") == os.path.getsize("/bin/sh")
    assert "not supported" in emptied.refusal("sbcast", "--send-libs", "-j", job, "/bin/sh", "other")


def test_scancel_takes_only_the_jobs_that_a_filter_admits(emptied):
    spared = emptied.submit("-H", "--wrap=true")
    for option in "--account=a", "--qos=b", "--wckey=c":
        emptied.submit("-H", option, "--wrap=true")
        emptied.run("scancel", option)
        wait_until(lambda: emptied.run("squeue", "-h", "-o", "%i") == str(spared))
