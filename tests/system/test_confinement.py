"""Tests limits, binding and measured usage, with whatever cgroups this machine offers and with none."""
import json
import os
import signal
import sys
from pathlib import Path

import pytest

from gpus import Nvml
from harness import process_state, wait_until

MIB = 1 << 20
ROOMY = "NodeName=n1 CPUs=64 RealMemory=4000\nPartitionName=all Nodes=n1\n"
SYNTHETIC = "package:2 [numa(memory=4294967296)] core:4 pu:2"
LENDING = ("NodeName=n1 CPUs=2\nPartitionName=firm Nodes=n1 Default=YES\n"
           "PartitionName=kind Nodes=n1 LendIdleCPUs=YES\n")
OWN_CPUS = sorted(os.sched_getaffinity(0))
LOCK_CACHE = """\
import ctypes, mmap, time
with open("file", "r+b") as file:
    pages = mmap.mmap(file.fileno(), 0)
start = ctypes.byref(ctypes.c_char.from_buffer(pages))
with open("locked", "w") as result:
    print(ctypes.CDLL(None).mlock(start, ctypes.c_size_t(len(pages))), file=result)
time.sleep(600)
"""

each_way = pytest.mark.parametrize("way", ["auto", "none"])
every_way = pytest.mark.parametrize("way", ["auto", "v2", "v1", "none"])
needs_two_cpus = pytest.mark.skipif(len(OWN_CPUS) < 2, reason="it takes two CPUs")


def start(make_cluster, config, **variables):
    cluster = make_cluster(config)
    cluster.env.update(variables)
    return cluster.up()


def hog(mib, then=""):
    return f"perl -e '$x = q(x); $x x= {mib} << 20; {then}'"


def usage(cluster, job):
    return json.loads(cluster.run("rota", "usage", "--json", "--processes", job))


def final_usage(cluster, *arguments):
    job = cluster.submit(*arguments)
    cluster.wait_done(job)
    return usage(cluster, job)


def start_held(cluster, *arguments, name="pid"):
    """Starts a job that runs until it is cancelled, and returns it with the id of its process."""
    job = cluster.submit(*arguments, "--wrap", f"echo $$ >{name}; exec sleep 600")
    return job, int(cluster.wait_text(name))


def own_groups(pid):
    """Returns the folders of the cgroups that rota has made for the process."""
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup" in line]
    paths = {line.split(":", 2)[2] for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()}
    mine = {line.split(":", 2)[2] for line in Path("/proc/self/cgroup").read_text().splitlines()}
    return [Path(mount + path) for mount in mounts for path in paths - mine if Path(mount + path).exists()]


@every_way
def test_a_child_killed_for_memory_is_named_though_the_script_succeeds(make_cluster, way):
    cluster = start(make_cluster, ROOMY, ROTA_CGROUPS=way)
    job = cluster.submit("--mem=60", "--wrap", f"{hog(150, 'sleep 600')} & wait; exit 0")
    cluster.wait_done(job)
    assert cluster.accounted(job, "State", "-X") == ["OUT_OF_MEMORY"]
    assert "perl" in cluster.run("rota", "why", job)


@each_way
def test_only_the_step_that_ran_out_of_memory_is_blamed(make_cluster, way):
    cluster = start(make_cluster, ROOMY, ROTA_CGROUPS=way)
    job = cluster.submit("-n2", "--mem=90", "--wrap",
                         f"srun -n1 --overlap sh -c 'echo >up; {cluster.gate}' &\n"
                         "until [ -e up ]; do sleep 0.02; done\n"
                         f"srun -n1 --overlap {hog(200, 'sleep 600')}; touch gate; wait")
    cluster.wait_done(job)
    expected = {f"{job}|OUT_OF_MEMORY", f"{job}.0|COMPLETED", f"{job}.1|OUT_OF_MEMORY"}
    assert expected <= set(cluster.accounted(job, "JobID,State"))
    assert usage(cluster, job)["oom_kills"] == 1


def test_a_step_can_ask_to_end_at_its_first_kill(make_cluster):
    cluster = start(make_cluster, ROOMY)
    task = f"[ $SLURM_PROCID = 0 ] || {hog(100, 'sleep 600')}; sleep 600"
    result = cluster.attempt("srun", "-n2", "--mem=50", "--oom-kill-step", "sh", "-c", task)
    assert "Out Of Memory" in result.stderr


def test_a_step_is_held_to_the_memory_that_it_asked_for(make_cluster):
    cluster = start(make_cluster, ROOMY)
    job = cluster.submit("--mem=500", "--wrap", f"srun --mem=30 {hog(60, 'sleep 600')}")
    assert "Out Of Memory" in cluster.output_of(job)
    assert cluster.accounted(job, "State", "-X") == ["OUT_OF_MEMORY"]


@each_way
def test_a_brief_job_has_its_peak_and_its_io_without_file_cache(make_cluster, way):
    cluster = start(make_cluster, ROOMY, ROTA_CGROUPS=way)
    used = final_usage(cluster, "--wrap", f"head -c 80M /dev/zero | cat >big; {hog(40)}; exit 3")
    if "tmpfs" not in cluster.run("stat", "-f", "-c%T", "."):
        assert 40 * MIB < used["memory_peak_bytes"] < 75 * MIB
    assert 40 * MIB < used["max_rss_bytes"] < 75 * MIB
    assert 160 * MIB <= used["write_bytes"] < 161 * MIB
    assert used["cpu_s"] > 0
    assert way == "auto" or used["measured_by"] == "samples"
    assert used["memory_with_cache_bytes"] >= used["memory_peak_bytes"]
    assert final_usage(cluster, "--wrap", "true")["write_bytes"] < MIB


def test_file_cache_counts_only_in_the_peak_with_cache(make_cluster):
    """The kernel may drop any cache that is not locked in memory."""
    cluster = start(make_cluster, ROOMY)
    (cluster.work / "lock.py").write_text(LOCK_CACHE)
    job = cluster.submit("--wrap", f"head -c 6M /dev/zero >file; {sys.executable} lock.py")
    if cluster.wait_text("locked") != "0\n" or usage(cluster, job)["measured_by"] == "samples":
        pytest.skip("this user cannot lock memory or make a memory cgroup here")
    if "tmpfs" in cluster.run("stat", "-f", "-c%T", "."):
        pytest.skip("files in this folder are no cache")
    live = usage(cluster, job)
    assert live["memory_with_cache_bytes"] >= live["live"][0]["memory_bytes"] + 6 * MIB
    cluster.run("scancel", job)


@each_way
def test_processes_add_up_and_pages_that_they_share_count_once(make_cluster, way):
    cluster = start(make_cluster, ROOMY, ROTA_CGROUPS=way)
    forks = "fork; fork; open F, q(>>up); syswrite F, qq(\\n); sleep 600"
    job = cluster.submit("--mem=150", "--wrap", f"{hog(40, forks)} & {hog(40, forks)} & wait")
    wait_until(lambda: (cluster.work / "up").exists() and cluster.wait_text("up") == "\n" * 8)
    live = wait_until(lambda: usage(cluster, job)["live"])[0]
    assert 80 * MIB < live["memory_bytes"] < 110 * MIB
    assert [process["command"][:4] for process in live["tree"]].count("perl") == 8
    cluster.run("scancel", job)
    cluster.wait_done(job)
    used = usage(cluster, job)
    assert (used["state"], used["processes"]) == ("CANCELLED", 9)
    assert 80 * MIB < used["memory_peak_bytes"] < 110 * MIB


@each_way
def test_a_crowded_job_is_seen_to_wait_and_keeps_a_series(make_cluster, way):
    cluster = start(make_cluster, "NodeName=n1 CPUs=1\nPartitionName=all Nodes=n1\n", ROTA_CGROUPS=way)
    job = cluster.submit("--wrap", "for i in 1 2 3 4; do while [ ! -e gate ]; do :; done & done; wait")
    wait_until(lambda: (used := usage(cluster, job))["series"] and used["cpu_s"] > 0.3)
    cluster.open_gate()
    cluster.wait_done(job)
    used = usage(cluster, job)
    assert used["cpu_wait_s"] > 2 * used["cpu_s"]
    assert used["cores"] == 1
    assert used["series"][-1]["cpu_s"] == pytest.approx(used["cpu_s"], abs=0.01)


@each_way
def test_a_steps_work_is_counted_once(make_cluster, way):
    cluster = start(make_cluster, ROOMY, ROTA_CGROUPS=way)
    task = "dd if=/dev/zero of=/dev/null bs=1M count=50; echo >up; sleep 600; :"
    job = cluster.submit("--wrap", f"srun sh -c '{task}'")
    cluster.wait_text("up")
    script, step = ({process["pid"] for process in run["tree"]} for run in usage(cluster, job)["live"])
    assert script and step and script.isdisjoint(step)
    cluster.run("scancel", job)
    cluster.wait_done(job)
    assert 50 * MIB <= usage(cluster, job)["write_bytes"] < 52 * MIB


def test_a_suspended_job_is_stopped_and_then_frozen(make_cluster):
    cluster = start(make_cluster, ROOMY)
    job, pid = start_held(cluster)
    usage(cluster, job)  # The answer comes only when the job has all of its cgroups.
    events = [path for group in own_groups(pid) for path in group.glob("cgroup.events")]
    if not events:
        pytest.skip("this user can make no v2 groups here")
    cluster.run("scontrol", "suspend", job)
    wait_until(lambda: "frozen 1" in events[0].read_text())
    assert process_state(pid) == "T"
    cluster.run("scontrol", "resume", job)
    wait_until(lambda: "frozen 0" in events[0].read_text() and process_state(pid) == "S")


@pytest.mark.parametrize("victims", ["nobody", "shepherd", "shepherd and agent"])
def test_groups_are_removed(make_cluster, victims):
    cluster = start(make_cluster, ROOMY)
    job, pid = start_held(cluster)
    usage(cluster, job)
    groups = own_groups(pid)
    if not groups:
        pytest.skip("this user can make no cgroups here")
    shepherd = int(Path(f"/proc/{pid}/stat").read_text().split()[3])
    if "agent" in victims:
        cluster.kill("agent-n1")
    if "shepherd" in victims:
        os.kill(shepherd, signal.SIGKILL)
        cluster.up()
    else:
        cluster.run("scancel", job)
    cluster.wait_done(job)
    wait_until(lambda: not any(group.exists() for group in groups))


@needs_two_cpus
def test_jobs_get_cores_of_their_own_across_a_restart_of_the_agent(make_cluster):
    cluster = start(make_cluster, LENDING)
    _, first = start_held(cluster, name="first")
    cluster.kill("agent-n1")
    cluster.up()
    _, second = start_held(cluster, name="second")
    assert os.sched_getaffinity(first).isdisjoint(os.sched_getaffinity(second))


@needs_two_cpus
def test_local_nodes_do_not_bind_to_the_same_core(make_cluster):
    cluster = start(make_cluster, "NodeName=n[1-2] CPUs=1\nPartitionName=all Nodes=n[1-2]\n")
    lines = cluster.run("srun", "-N2", "grep", "Cpus_allowed_list", "/proc/self/status").splitlines()
    assert len(set(lines)) == 2


@needs_two_cpus
@each_way
def test_idle_cpus_are_lent_and_taken_back(make_cluster, way):
    cluster = start(make_cluster, LENDING, ROTA_CGROUPS=way)
    _, borrower = start_held(cluster, "-p", "kind", name="borrower")
    both = os.sched_getaffinity(borrower)
    owner_job, owner = start_held(cluster, name="owner")
    assert os.sched_getaffinity(owner) < both
    wait_until(lambda: os.sched_getaffinity(borrower) == both - os.sched_getaffinity(owner))
    cluster.run("scancel", owner_job)
    wait_until(lambda: os.sched_getaffinity(borrower) == both)


def test_tasks_are_placed_by_topology(make_cluster):
    cluster = start(make_cluster, None, HWLOC_SYNTHETIC=SYNTHETIC)

    def await_free_cpus():
        wait_until(lambda: not cluster.run("squeue", "-h"))

    def places(*options):
        lines = cluster.run("srun", "--label", *options, "printenv", "ROTA_TASK_CPUS").split("\n")
        await_free_cpus()
        return lines

    assert sorted(places("-n2", "-c2")) == ["0: 0-3", "1: 4-7"]
    assert places("-c2", "--hint=nomultithread") == ["0: 0,2"]
    assert places("-c2", "--threads-per-core=1") == ["0: 0,2"]
    assert places("-c2", "--hint=memory_bound") == ["0: 0,8"]
    assert sorted(places("-n5", "--cpu-bind=sockets"))[3:] == ["3: 0-7", "4: 8-9"]
    assert "mask 0x3 set" in cluster.attempt("srun", "--cpu-bind=verbose,cores", "true").stderr
    await_free_cpus()
    assert "which are 0-1" in cluster.refusal("srun", "--cpu-bind=map_cpu:9", "true")
    await_free_cpus()
    used = final_usage(cluster, "-c3", "--wrap", "true")
    assert (used["cores"], used["hardware_threads"]) == (3, 6)


def test_steps_side_by_side_get_different_cores(make_cluster):
    cluster = start(make_cluster, None, HWLOC_SYNTHETIC=SYNTHETIC)
    task = "echo $ROTA_TASK_CPUS >>seen; until [ $(wc -l <seen) = 2 ]; do sleep 0.02; done"
    step = f"srun -n1 --exact sh -c '{task}'"
    cluster.wait_done(cluster.submit("-n2", "--wrap", f"{step} & {step} & wait"))
    assert sorted(cluster.wait_text("seen").split()) == ["0-1", "2-3"]


def test_doctor_says_what_is_missing_and_the_cure(make_cluster, tmp_path):
    cluster = make_cluster("NodeName=n1 CPUs=1\nNodeName=n2 CPUs=4000\nPartitionName=all Nodes=ALL\n")
    stopped = cluster.attempt("rota", "doctor")
    assert stopped.returncode == 1 and "Run `rota up`" in stopped.stdout
    cluster.env.update(ROTA_CGROUPS="none", LD_LIBRARY_PATH=Nvml(tmp_path).env["LD_LIBRARY_PATH"])
    cluster.up().run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=controller")
    result = cluster.attempt("rota", "doctor")
    assert result.returncode == 1
    for words in ("ok  Commands", "FIX Memory      no cgroup", "Unset ROTA_CGROUPS", "Driver Not Loaded",
                  "FIX Declared    n2: 4000 CPUs", "ok  Agent       n1: answers, and an operator"):
        assert words in result.stdout
