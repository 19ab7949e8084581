"""Tests output files that the tasks of an array share."""
import os
import subprocess

import pytest

from harness import LAB_CONFIG, wait_until

SAY = "echo out $SLURM_ARRAY_TASK_ID; echo err $SLURM_ARRAY_TASK_ID >&2"


def lines(cluster, name):
    return sorted((cluster.work / name).read_text().splitlines())


def said(count, *words):
    return sorted(f"{word} {task}" for word in words for task in range(1, count + 1))


@pytest.mark.parametrize("throttle", ["", "%1"])
def test_a_shared_file_is_emptied_once_for_each_array(lab, throttle):
    (lab.work / "out").write_text("stale\n")
    for count in 36, 12:
        lab.wait_done(lab.submit(f"--array=1-{count}{throttle}", "-o", "out", "-e", "err.%A", "--wrap", SAY))
        assert lines(lab, "out") == said(count, "out")
    assert lines(lab, "err.1") == said(36, "err")


def test_a_file_that_an_earlier_job_writes_while_the_array_waits_is_emptied(lab):
    earlier = lab.submit("-o", "log", "--wrap", f"{lab.gate}; echo earlier")
    array = lab.submit("--array=1-4", "-d", earlier, "-o", "log", "--wrap", SAY)
    lab.open_gate()
    lab.wait_done(array)
    assert lines(lab, "log") == said(4, "out", "err")


def test_an_array_of_another_cluster_with_the_same_id_empties_it(lab, make_cluster):
    for cluster, count in (lab, 3), (make_cluster().up(), 2):
        cluster.wait_done(cluster.submit(f"--array=1-{count}", "-o", lab.work / "log", "--wrap", SAY))
    assert lines(lab, "log") == said(2, "out", "err")


def test_each_file_that_only_some_tasks_share_is_emptied_once(lab):
    (lab.work / "log.1").write_text("stale\n")
    lab.wait_done(lab.submit("--array=1,2,11,21%1", "-o", "log.%b", "-e", "/dev/null", "--wrap", SAY))
    assert lines(lab, "log.1") == ["out 1", "out 11", "out 21"]


@pytest.mark.parametrize("mode", [[], ["--open-mode=truncate"]])
def test_a_requeued_task_erases_nothing(lab, mode):
    array = lab.submit("--array=1-3", "-o", "log", "-e", "/dev/null", *mode, "--wrap", SAY)
    lab.wait_done(array)
    lab.run("scontrol", "requeue", f"{array}_2")
    lab.wait_done(array)
    assert lines(lab, "log") == ["out 1", "out 2", "out 2", "out 3"]


def test_a_task_that_was_requeued_before_it_wrote_keeps_its_lines(make_cluster):
    cluster = make_cluster(LAB_CONFIG)
    (cluster.root / "prolog").write_text('#!/bin/sh\n[ "$SLURMD_NODENAME" != n1 ]\n')
    (cluster.root / "prolog").chmod(0o755)
    cluster.config.write_text(f"{LAB_CONFIG}Prolog={cluster.root}/prolog\n")
    array = cluster.up().submit("--array=1-3", "-H", "-o", "log", "--wrap", SAY)
    cluster.run("scontrol", "release", f"{array}_1")
    wait_until(lambda: "launch failed" in cluster.queued(f"{array}_1", "%r"))
    cluster.run("scontrol", "release", f"{array}_1")
    cluster.wait_text("log")
    cluster.run("scontrol", "release", f"{array}_[2-3]")
    cluster.wait_done(array)
    assert lines(cluster, "log") == said(3, "out", "err")


def test_append_mode_empties_nothing(lab):
    (lab.work / "log").write_text("kept\n")
    lab.wait_done(lab.submit("--array=1-2", "--open-mode=append", "-o", "log", "--wrap", SAY))
    assert lines(lab, "log") == sorted(["kept", *said(2, "out", "err")])


@pytest.mark.parametrize("pattern", ["log", "log%t"])
def test_the_steps_of_an_arrays_tasks_share_a_file(lab, pattern):
    name = pattern.replace("%t", "0")
    (lab.work / name).write_text("stale\n")
    lab.wait_done(lab.submit("--array=1-4%1", "--wrap", f"srun -o {pattern} sh -c '{SAY}'"))
    assert lines(lab, name) == said(4, "out", "err")


@pytest.mark.parametrize("option, index", [("-J", "PBS_ARRAY_INDEX"), ("-t", "SGE_TASK_ID")])
def test_an_array_from_qsub(lab, option, index):
    lab.run("qsub", "-V", option, "1-6", "-o", lab.work / "log", "-e", "/dev/null",
            stdin=f"echo out ${index}\n")
    lab.wait_done(1)
    assert lines(lab, "log") == said(6, "out")


def test_on_a_file_system_without_attributes(make_cluster):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("this user cannot mount a file system")
    cluster = make_cluster()
    os.mkdir(cluster.work / "bare")
    out = cluster.run("unshare", "--mount", "sh", "-ec", f"""
        mount -t ramfs none bare; echo stale >bare/log; touch -d '1 minute ago' bare/log; rota up >/dev/null
        sbatch -QW --array=1-8 -o bare/log --wrap '{SAY}'; cat bare/log""")
    assert sorted(out.splitlines()) == said(8, "out", "err")
