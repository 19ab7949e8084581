"""Tests the calls that real tools make to Grid Engine and PBS, and reads the replies as each tool does."""
import getpass
import json
import re
import subprocess

import pytest

from harness import wait_until

USER = getpass.getuser()


def merged(cluster, *command, **options):
    return cluster.run(*command, stderr=subprocess.STDOUT, **options)


def write_script(cluster, marker, directives, body):
    """Each job also gets -V, which spares the job a login shell."""
    lines = ["#!/bin/bash", *(f"{marker} {directive}" for directive in [*directives, "-V"]), body, ""]
    (cluster.work / "job.sh").write_text("\n".join(lines))
    return "job.sh"


def columns_1_and_5(table):
    return {row[0]: row[4] for row in map(str.split, table.splitlines()[2:]) if len(row) >= 6}


@pytest.mark.parametrize("submit, index, pattern, probe", [
    ("qsub -v PATH -cwd -S /bin/bash -j y -l arch=*64* -o log -l mem_free=200M,ram_free=200M -tc 1 -t 1:2",
     "SGE_TASK_ID", r"Your job\S* (\d+)[. ].+ has been submitted", "-j"),
    ("qsub -V -v PATH -S /bin/bash -l mem=4G -o log -l mem=200M -J 1-2",
     "PBS_ARRAY_INDEX", r"(\d+.+\.pbsserver)", "-t"),
    ("qsub -V -v PATH -S /bin/bash -l mem=4G -o log -l mem=200M", "{NONE-2}", r"(\d+.+\.pbsserver)", "-t"),
], ids=["queue.pl", "pbs.pl", "pbs.pl without an array"])
def test_kaldi_on_a_cluster_with_no_configuration(make_cluster, submit, index, pattern, probe):
    cluster = make_cluster().up()
    (cluster.work / "job.sh").write_text(f"#!/bin/bash\necho task ${index}\n{cluster.gate}\n")
    cluster.run("sh", "-c", f"{submit} $PWD/job.sh >>log 2>&1")
    wait_until(lambda: "task" in (cluster.work / "log").read_text())
    [job] = re.findall(pattern, (cluster.work / "log").read_text())
    cluster.run("sh", "-c", f"qstat {probe} {job}")
    cluster.open_gate()
    cluster.wait_done(1)
    assert "task 2" in (cluster.work / "log").read_text()
    assert not re.search("qmaster|gdi request", cluster.refusal("qstat", probe, job, status=1))


def test_kaldi_can_tell_that_the_master_is_down(make_cluster):
    assert "qmaster" in make_cluster().refusal("qstat", "-j", "1")


@pytest.mark.parametrize("marker, directives, log", [
    ("#$", ["-N dask-worker", "-l h_rt=00:30:00", "-cwd", "-j y", "-q regular", "-P p", "-e d/", "-o d/"],
     "o1"),
    ("#PBS", ["-N dask-worker", "-l select=1:ncpus=2:mem=954MB", "-l walltime=00:30:00", "-A a", "-e d/",
              "-o d/"], "o1"),
])
def test_dask(lab, marker, directives, log):
    script = write_script(lab, marker, directives, f"echo up; {lab.gate}")
    job = re.search(r"\d+", lab.run("qsub", script))[0]
    (lab.work / script).unlink()
    assert lab.wait_text(f"d/dask-worker.{log}") == "up\n"
    lab.run("qdel", job)
    lab.wait_state(job, "CANCELLED")


def test_parsl_with_grid_engine(lab):
    script = write_script(lab, "#$", ["-S /bin/bash", "-o out", "-e err", "-cwd", "-l h_rt=00:10:00"],
                          lab.gate)
    job = lab.run("qsub", "-q", "regular", "-terse", script).strip()
    wait_until(lambda: columns_1_and_5(lab.run("qstat")) == {job: "r"})
    lab.run("qdel", job)
    wait_until(lambda: not columns_1_and_5(lab.run("qstat")))


@pytest.mark.parametrize("nodes", ["nodes=2:ppn=2", "select=2:ncpus=2"])
def test_parsl_with_torque_and_pbs_pro(lab, nodes):
    directives = ["-S /bin/bash", "-N parsl.block-0", "-m n", "-l walltime=00:10:00", f"-l {nodes}",
                  "-o out", "-e err"]
    job = lab.run("qsub", "-q", "regular", "-A", "grant", write_script(lab, "#PBS", directives, lab.gate))
    wait_until(lambda: columns_1_and_5(lab.run("qstat", job)) == {job: "R"})
    lab.run("qdel", job)
    wait_until(lambda: json.loads(lab.run("qstat", "-x", "-f", "-F", "json",
                                          job))["Jobs"][job]["job_state"] == "F")


def test_nextflow_with_grid_engine(lab):
    directives = ["-N nf-a_(1)", "-o /dev/null", "-j y", "-terse", "-notify", "-q regular", "-l slots=2",
                  "-l h_rt=01:00:00", "-l h_rss=100M,mem_free=100M", "-t 1-2", f"-wd {lab.work}"]
    body = f"trap 'echo warned >told.$SGE_TASK_ID; exit' USR2; echo $NSLOTS >up.$SGE_TASK_ID; {lab.gate}"
    script = (lab.work / write_script(lab, "#$", directives, body)).read_text()
    job = merged(lab, "qsub", "-", stdin=script).splitlines()[-1].split(".")[0]
    assert lab.wait_text("up.2") == "2\n"
    assert columns_1_and_5(merged(lab, "qstat", "-q", "regular")) == {job: "r"}
    lab.run("qdel", f"{job}.2")
    assert lab.wait_text("told.2") == "warned\n"


@pytest.mark.parametrize("directives, index, status", [
    (["-l nodes=1:ppn=2", "-l mem=1gb", "-t 0-1"], "PBS_ARRAYID", "qstat -f -1 regular"),
    (["-l select=1:ncpus=2:mem=100mb", "-J 0-1"], "PBS_ARRAY_INDEX", "qstat -f regular"),
    (["-J 0-1"], "PBS_ARRAY_INDEX", "qstat -f $(qstat -B -f | sed -n 's/^Server: /@/p')"),
])
def test_nextflow_with_pbs(lab, directives, index, status):
    common = ["-N nf-task", "-o /dev/null", "-j oe", "-q regular", "-l walltime=01:00:00"]
    script = write_script(lab, "#PBS", common + directives, f"echo >$PBS_O_WORKDIR/up.${index}; {lab.gate}")
    [job] = merged(lab, "qsub", "-N", "nf-task", script).splitlines()
    lab.wait_text("up.1")
    found = re.findall(r"Job Id: (\S+)|job_state = (\S)", merged(lab, "sh", "-c", status))
    assert found == [(job, ""), ("", "R" if index == "PBS_ARRAYID" else "B")]
    lab.run("qdel", job.replace("[]", "[1]"))
    lab.wait_state("1_1", "CANCELLED")


@pytest.mark.parametrize("marker, directives, queued, running", [
    ("#$", ["-j y", "-o log", "-cwd", "-q gpuq", "-pe smp 8"], "qstat -u $USER -s p", "qstat -u $USER -s rs"),
    ("#PBS", ["-o log", "-j oe", "-q gpuq", "-l walltime=600,nodes=1:ppn=8,vmem=100M"],
     "qselect -u $USER -s QW", "qselect -u $USER -s EHRT"),
])
def test_batchtools(lab, marker, directives, queued, running):
    def submit():
        said = merged(lab, "qsub", write_script(lab, marker, ["-N job1a2b", *directives], lab.gate))
        return re.search(r"\d+", said)[0] if marker == "#$" else said

    def listed(command):
        lines = merged(lab, "sh", "-c", command, env={"USER": USER}).splitlines()
        return [re.search(r"\d+", line)[0] for line in lines[2:]] if marker == "#$" else lines

    first, second = submit(), submit()
    wait_until(lambda: (listed(running), listed(queued)) == ([first], [second]))
    lab.run("qdel", second)
    assert listed(queued) == []


@pytest.mark.parametrize("options, name",
                         [("-terse -j y -R y", "julia.o{}.2"), ("-j oe -k o", "julia.o{}-2")])
def test_julias_cluster_managers(lab, options, name):
    (lab.work / "dir").mkdir()
    said = lab.run("qsub", "-N", "julia", "-wd", lab.work / "dir", *options.split(), "-t", "1-2", "-V",
                   stdin=f"echo julia_worker:9009#host; {lab.gate}")
    job = said.splitlines()[0].split(".")[0].removesuffix("[]")
    assert lab.wait_text(f"dir/{name.format(job)}") == "julia_worker:9009#host\n"


def test_julia_reads_a_workers_address_from_qrsh_while_it_runs(lab):
    with lab.start("qrsh", "-V", "-N", "julia", "-wd", lab.work, "-now", "n",
                   f"cd .. && pwd; {lab.gate}") as worker:
        assert worker.stdout.readline() == f"{lab.root}\n"
        lab.open_gate()
    assert worker.returncode == 0
