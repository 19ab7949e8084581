"""Tests that what a shepherd saves between short jobs leaves each job confined and measured as its own."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from cgroups import own_group
from harness import paused, wait_until

MIB = 1 << 20
ONE_CPU = "NodeName=n1 CPUs=1 RealMemory=4000\nPartitionName=all Nodes=n1\n"
DESCRIBE = """\
[ "$SLURM_TASK_PID" = $$ ] && echo has its pid
[ "$(cut -d' ' -f5 /proc/$$/stat)" = $$ ] && echo leads its group
grep -E '^(Umask|Uid|Gid|Groups|SigBlk|CapPrm|CapEff|Cpus_allowed):' /proc/self/status
ls /proc/self/fd
cat /proc/self/limits /proc/self/oom_score_adj
sed -n "s/job$SLURM_JOB_ID\\./job./; /memory/p" /proc/self/cgroup
pwd
echo errors >&2
"""
NAME_GROUP = "sed -n 's/.*:memory://p' /proc/self/cgroup"


@pytest.fixture
def v1(make_cluster):
    if not own_group("memory") or not os.access(own_group("memory"), os.W_OK):
        pytest.skip("this user can make no v1 memory groups here")
    cluster = make_cluster(ONE_CPU)
    cluster.env["ROTA_CGROUPS"] = "v1"
    return cluster.up()


def run_in_turn(cluster, *jobs):
    """Each job starts as the last one ends, and so has the same shepherd."""
    first = cluster.submit("--hold", *jobs[0])
    ids = [first]
    for arguments in jobs[1:]:
        ids.append(cluster.submit(f"--dependency=afterany:{ids[-1]}", *arguments))
    cluster.run("scontrol", "release", first)
    cluster.wait_done(*ids)
    return ids


def test_a_script_starts_alike_with_and_without_a_fork(make_cluster, users):
    cluster = make_cluster(ONE_CPU).up().as_user(users[0])
    # An interpreter outside the system's folders takes the fork.
    (cluster.work / "sh").symlink_to("/bin/sh")
    for name, shell in ("plain", "/bin/sh"), ("full", cluster.work / "sh"):
        (cluster.work / name).write_text(f"#!{shell}\n{DESCRIBE}")
        (cluster.work / f"{name}.out").write_text("older text\n" * 1000)
        os.chown(cluster.work / f"{name}.out", users[0].pw_uid, -1)
    run_in_turn(cluster, ("-o", "plain.out", "plain"), ("-o", "full.out", "full"))
    said = (cluster.work / "plain.out").read_text()
    assert said.startswith("has its pid\nleads its group\n") and said.endswith("errors\n")
    assert "Uid:" + f"\t{users[0].pw_uid}" * 4 in said
    assert said == (cluster.work / "full.out").read_text()


@pytest.mark.parametrize("launcher", ["", "srun"])
def test_each_job_in_turn_has_its_own_cgroup_name_and_limit(v1, launcher):
    sizes = 500, 500, 500, 600, 600
    script = (f"group=$({launcher} {NAME_GROUP}); "
              "echo ${group##*-} $(cat /sys/fs/cgroup/memory$group/memory.limit_in_bytes)")
    jobs = run_in_turn(v1, *[(f"--mem={size}", "--wrap", script) for size in sizes])
    for job, size in zip(jobs, sizes):
        assert v1.output_of(job) == f"job{job}.1 {size * MIB}\n"


@pytest.mark.parametrize("mib", [3, 30])
def test_a_job_is_not_charged_for_what_the_last_one_used_or_left(v1, mib):
    scripts = "true", f"exec head -c {mib}M /dev/zero >big", "true"
    jobs = run_in_turn(v1, *[("--mem=100", "--wrap", script) for script in scripts])
    first, large, last = (json.loads(v1.run("rota", "usage", "--json", job)) for job in jobs)
    assert large["memory_with_cache_bytes"] >= (mib - 1) * MIB
    assert 0 < last["memory_with_cache_bytes"] < first["memory_with_cache_bytes"] + 2 * MIB
    assert last["max_rss_bytes"] > 0


def test_a_brief_script_is_not_shown_as_smaller_than_it_was(v1):
    script = "while read key kib _; do [ $key = VmRSS: ] && echo $kib; done </proc/$$/status"
    job = v1.submit("--wrap", script)
    seen_bytes = 1024 * int(v1.output_of(job))
    # The kernel counts resident pages in batches, so its two figures differ.
    assert json.loads(v1.run("rota", "usage", "--json", job))["max_rss_bytes"] > seen_bytes / 2


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_kept_cgroup_goes_with_its_shepherd(v1, is_killed):
    os.mkfifo(v1.work / "go")
    job = v1.submit("--mem=100", "--wrap", f"echo $$ $PPID $({NAME_GROUP}) >facts; read word <go")
    script, shepherd, group = v1.wait_text("facts").split()
    # The shepherd stays until the controller has acknowledged the job's end.
    with paused(v1.pid("controller")):
        (v1.work / "go").write_text("now\n")
        wait_until(lambda: not os.path.exists(f"/proc/{script}"))
        if is_killed:
            os.kill(int(shepherd), signal.SIGKILL)
    v1.wait_done(job)
    wait_until(lambda: not Path(f"/sys/fs/cgroup/memory{group}").exists(), "the cgroup to go")


@pytest.mark.parametrize("tasks", [1, 2])
def test_a_brief_srun_leaves_no_cgroup_behind(make_cluster, tasks):
    cluster = make_cluster(ONE_CPU).up()
    listed = cluster.run("srun", "--mem=500", "--overcommit", f"--ntasks={tasks}", "cat", "/proc/self/cgroup")
    paths = re.findall(r":(/.*rota-\w+-job[\d.]+)", listed)
    if not paths:
        pytest.skip("this user can make no cgroups here")
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup" in line]
    wait_until(lambda: not any(os.path.exists(mount + path) for mount in mounts for path in paths),
               "the cgroups to go")
