"""Tests scripts that were written for other sites, and that use those sites' names."""
import json
import re

import pytest

from harness import LAB_CONFIG
from web import Server

pytest_plugins = ["shared_clusters"]

ALIASES = "ResourceAlias=skylake:small,ib:none,v100:a100,core_ram:h_vmem,cards:gpu\n"


@pytest.fixture(scope="module")
def bare(start_shared_cluster):
    """A cluster that declares no partitions, features or resources."""
    return start_shared_cluster("NodeName=n[1-2] CPUs=8 RealMemory=16000 Gres=gpu:a100:2\n")


@pytest.fixture(scope="module")
def declared(start_shared_cluster):
    return start_shared_cluster(LAB_CONFIG + ALIASES)


def command_for(cluster, lines):
    (cluster.work / "job.sh").write_text(f"#!/bin/sh\n{lines}\ntrue\n")
    return ("sbatch", "--parsable", "--hold", "job.sh") if "#SBATCH" in lines else ("qsub", "-h", "job.sh")


def held(cluster, lines):
    """Returns the words of `scontrol show job` and the job's warnings, once `rota check` has agreed."""
    job = re.search(r"\d+", cluster.run(*command_for(cluster, lines)))[0]
    findings = json.loads(cluster.run("rota", "why", job, "--json"))["findings"]
    warnings = " ".join(finding["text"] for finding in findings if finding["code"] == "script_warning")
    assert bool(cluster.run("rota", "check", "job.sh")) == bool(warnings)
    return cluster.run("scontrol", "show", "job", job), warnings


def refused(cluster, lines):
    """Returns the refusal, once `rota check` has agreed."""
    result, check = cluster.attempt(*command_for(cluster, lines)), cluster.attempt("rota", "check", "job.sh")
    assert result.returncode and check.returncode == 1
    assert check.stdout.partition("error: ")[2] in result.stderr
    return result.stderr


@pytest.mark.parametrize("lines, labels", [
    ("#SBATCH -C 'skylake|rome' --gres=lscratch:10 -L SCRATCH -x theirs[1-2]",
     ["skylake", "rome", "lscratch", "SCRATCH", "theirs"]),
    ("#$ -l tmpfs=10G,ourlab,arch=intel* -q all.q@@fast", ["tmpfs=10G", "ourlab", "intel*", "fast"]),
    ("#PBS -l nodes=1:ppn=2:haswell,filesystems=home:work", ["haswell", "filesystems=home:work"]),
])
def test_other_sites_names_are_labels_where_none_are_declared(bare, lines, labels):
    _, warnings = held(bare, lines)
    assert [label for label in labels if label not in warnings] == []


@pytest.mark.parametrize("lines, facts", [
    ("#$ -l rmem=3G", ["MinMemoryCPU=3G"]),
    ("#$ -l coproc_a100=2", ["gpu:a100:2"]),
    ("#SBATCH --gres=gpu:1 -C a100", ["gpu:a100:1"]),
    ("#PBS -l select=1:ncpus=2:vmem=3gb:ngpus=1:gpu_type=a100", ["MinMemoryNode=3G", "gpu:a100:1"]),
    ("#PBS -l nodes=2,ppn=3,naccelerators=2,qos=long", ["NumCPUs=6", "gpu:2", "QOS=long"]),
    ("#PBS -l WALLTIME=2:00:00,memory=3gb", ["TimeLimit=02:00:00", "MinMemoryNode=3G"]),
])
def test_common_names_for_memory_gpus_and_time_are_honoured(bare, lines, facts):
    shown, warnings = held(bare, lines)
    assert ([fact for fact in facts if fact not in shown], warnings) == ([], "")


def test_a_job_class_is_ignored_with_a_warning(bare):
    assert "-jc has no effect" in held(bare, "#$ -jc short")[1]


@pytest.mark.parametrize("lines, cure", [
    ("#SBATCH --gres=gpu:v100:1 -C skylake", "a100"),
    ("#$ -l coproc_v100=1", "-l gpu=N (the GPU types here are a100)"),
    ("#SBATCH --gres=cuda:1", "cuda"),
    ("#PBS -l waltime=10:00", "write walltime"),
])
def test_a_name_is_no_label_if_the_job_would_get_too_little(bare, lines, cure):
    assert cure in refused(bare, lines)


@pytest.mark.parametrize("lines", [
    "#SBATCH -p one -C two&three --gres=gpu:four:1",
    "#$ -q one -pe two 2 -l three=1,four",
    "#PBS -q one -l nodes=1:two,three=1,gpu_type=four",
])
def test_a_refusal_names_every_unknown(declared, lines):
    error = refused(declared, lines)
    assert [name for name in ("one", "two", "three", "four") if not re.search(rf"\b{name}\b", error)] == []
    assert declared.attempt("rota", "check", "--offline", "job.sh").returncode == 0


@pytest.mark.parametrize("lines, facts, label", [
    ("#SBATCH -C skylake&ib", ["Features=small"], "ib"),
    ("#SBATCH -p gpuq --gpus-per-node=v100:1", ["gpu:a100:1"], ""),
    ("#$ -l core_ram=1G,skylake,ib", ["MinMemoryCPU=1G", "Features=small"], "ib"),
    ("#PBS -l partition=gpuq,core_ram=1gb,cards=2", ["Partition=gpuq", "MinMemoryCPU=1G", "gpu:2"], ""),
])
def test_resource_alias_maps_names_in_every_dialect(declared, lines, facts, label):
    shown, warnings = held(declared, lines)
    assert [fact for fact in facts if fact not in shown] == []
    assert f"{label} is only a label" in warnings if label else not warnings


def test_both_old_names_for_the_working_folder_are_honoured(bare):
    bare.env["HOME"] = "/"
    assert f"WorkDir={bare.work}\n" in held(bare, "#PBS -l wd")[0]
    assert "WorkDir=/tmp\n" in held(bare, "#SBATCH --workdir=/tmp")[0]


def test_rest_takes_whole_fractions_and_null(bare):
    options = {"time": 90.0, "mem": None, "hold": True}
    with Server(bare) as server:
        reply = server.post("/jobs", {"command": "true", "script": None, "arguments": None,
                                      "options": options, "environment": {"UNSET": None}})
        assert bare.queued(reply.json["job"], "%l") == "1:30:00"
        assert server.post("/jobs", {"command": "true", "options": {"time": 1.5}}).status == 400


@pytest.mark.parametrize("request_, nodes, cpus", [
    ("nodes=2:ppn=4", 2, 8), ("nodes=2,ppn=3", 2, 6), ("ppn=4", 1, 4), ("nodes=2 -pe mpi 6", 2, 6),
    ("threads=4", 1, 4)])
def test_grid_engine_takes_counts_of_nodes_and_threads(bare, request_, nodes, cpus):
    shown, warnings = held(bare, f"#$ -l {request_}")
    assert re.search(rf"NumNodes={nodes}\b.* NumCPUs={cpus} ", shown) and not warnings


def test_a_configuration_may_be_utf_16(make_cluster):
    cluster = make_cluster("")
    cluster.config.write_text("NodeName=n1 CPUs=3\r\n", encoding="utf-16")
    assert cluster.up().run("sinfo", "-h", "-o", "%c") == "3"
