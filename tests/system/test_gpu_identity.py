"""Tests that jobs get the right GPUs on machines that are unlike a cluster's nodes."""
import json
import shutil
import subprocess

import pytest

from gpus import A100, H100, T4, Nvml
from harness import LAB_CONFIG, wait_until
from test_gpu_devices import listed, reasons, start, wait_states
from web import Server


@pytest.mark.parametrize("found, uuids", [([T4], [None, None]), ([A100], [None, None]),
                                          ([T4, A100, A100], ["GPU-10000000", "GPU-20000000"])])
def test_local_nodes_have_the_declared_gpus_whatever_the_machine_has(make_cluster, tmp_path, found, uuids):
    cluster = make_cluster(LAB_CONFIG)
    cluster.env.update(Nvml(tmp_path, found).env)
    assert listed(cluster.up(), "uuid") == uuids
    assert cluster.run("srun", "-pgpuq", "--gres=gpu:a100:2", "printenv", "SLURM_STEP_GPUS") == "0,1"
    assert 'no node "g2"' in cluster.refusal("rota", "gpus", "g[1-2]")


def test_gpus_without_device_files_keep_the_drivers_numbers(make_cluster, tmp_path):
    """Under WSL, no filter can hide a GPU, so a job must not count its own from 0."""
    nvml = Nvml(tmp_path, [{"name": A100, "minor": None}, {"name": T4, "minor": None}])
    seen = start(make_cluster, nvml).run("srun", "--gres=gpu:t4:1", "printenv", "CUDA_VISIBLE_DEVICES",
                                         "CUDA_DEVICE_ORDER")
    assert seen.split() == ["1", "PCI_BUS_ID"]


def test_gpus_are_not_offered_while_their_driver_is_unloaded(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    nvml.set_driver(loaded=False)
    wait_until(lambda: reasons(cluster) == "GPU 0: not found (NVML does not start: Driver Not Loaded)")
    with Server(cluster) as server:
        assert [(gpu["uuid"], gpu["state"]) for gpu in server.get("/nodes")["nodes"][0]["gpu_devices"]] == [
            ("GPU-00000000", "missing")]
    nvml.set_driver(loaded=True)
    wait_states(cluster, "in_service")


def test_monitors_and_the_programs_that_the_site_names_occupy_no_gpu(make_cluster, tmp_path):
    programs = [subprocess.Popen([shutil.copy("/bin/cat", tmp_path / name)], stdin=subprocess.PIPE)
                for name in ("nv-hostengine", "a-name-that-the-kernel-cuts", "train")]
    with programs[0], programs[1], programs[2]:
        nvml = Nvml(tmp_path, [{"name": H100, "processes": [each.pid, 500, 0]} for each in programs])
        cluster = start(make_cluster, nvml, ROTA_GPU_IGNORE="trainer,a-name-that-the-kernel-cuts")
        assert listed(cluster, "state") == ["in_service", "in_service", "occupied"]
        assert listed(start(make_cluster, nvml, ROTA_GPU_IGNORE="ALL"), "state") == ["in_service"] * 3


def test_jobs_whose_gpus_have_had_the_same_number_are_each_measured_on_their_own(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [A100, T4])
    cluster = start(make_cluster, nvml, "Gres=gpu:a100:1,gpu:t4:1")
    script = f"echo $SLURM_JOB_GPUS $$ >job$SLURM_JOB_ID; {cluster.gate}"
    jobs = [cluster.submit("--gres=gpu:a100:1", "--wrap", script)]
    cluster.wait_state(jobs[0], "RUNNING")
    cluster.config.write_text("NodeName=g1 CPUs=4 Gres=gpu:t4:1,gpu:a100:1\n")
    cluster.run("scontrol", "reconfigure")
    jobs.append(cluster.submit("--gres=gpu:t4:1", "--wrap", script))
    for index, job in enumerate(jobs):
        number, pid = cluster.wait_text(f"job{job}").split()
        assert number == "0"
        nvml.set(index, processes=[(int(pid), 1024 << index, 50)])

    def peak_gib(job):
        return json.loads(cluster.run("rota", "usage", "--json", job))["gpu_memory_peak_bytes"] >> 30

    wait_until(lambda: [peak_gib(job) for job in jobs] == [1, 2])
