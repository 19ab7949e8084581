"""Tests how GPUs are found, named and filtered, and how one leaves service and returns."""
import json
import os
import pwd
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from gpus import A100, COMPILER, H100, T4, Nvml, Sysfs
from harness import ROOT, wait_until

SYNTHETIC = "package:2 [numa(memory=4294967296)] core:4 pu:2"
# NVML's indices and the device files are both out of the order of the bus.
MIXED = [{"name": A100, "bus": 1, "minor": 201, "near_threads": 0x00ff, "nvlinks": [0, 0]},
         {"name": T4, "bus": 2, "minor": 200, "near_threads": 0x00ff},
         {"name": A100, "bus": 0, "minor": 202, "near_threads": 0xff00, "nvlinks": [1, 1]}]
SHOW_GPUS = ("sh", "-c", "env | grep -E '_VISIBLE_DEVICES|^ZE_AFF' | sort | xargs")


def start(make_cluster, driver, node=None, **env):
    cluster = make_cluster(node and f"NodeName=g1 CPUs=4 {node}\n")
    cluster.env.update(driver.env, HWLOC_SYNTHETIC=SYNTHETIC, **env)
    return cluster.up()


def listed(cluster, field):
    return [gpu[field] for gpu in json.loads(cluster.run("rota", "gpus", "--json"))["gpus"]]


def wait_states(cluster, *states):
    wait_until(lambda: listed(cluster, "state") == list(states), f"the GPUs to be {states}")


def findings(cluster, job):
    return {each["code"]: each["text"]
            for each in json.loads(cluster.run("rota", "why", "--json", job))["findings"]}


def reasons(cluster):
    return cluster.run("sinfo", "-hR", "-o", "%E")


def test_gpus_are_found_with_their_links_and_a_job_is_placed_near_its_own(make_cluster, tmp_path):
    cluster = start(make_cluster, Nvml(tmp_path, MIXED))
    assert cluster.run("sinfo", "-h", "-o", "%G %f") == "gpu:a100:2,gpu:t4:1 a100,t4"
    assert listed(cluster, "uuid") == ["GPU-20000000", "GPU-00000000", "GPU-10000000"]
    assert listed(cluster, "links") == [[0, 8, 1], [8, 0, 2], [1, 2, 0]]
    assert cluster.run("srun", "-Ct4", "--gres=gpu:nvidia_a100-sxm4-40gb:1", "printenv",
                       "ROTA_TASK_CPUS") == "8-9"


def test_a_model_as_a_constraint_chooses_the_gpu(make_cluster, tmp_path):
    cluster = start(make_cluster, Nvml(tmp_path, MIXED))
    assert cluster.run("srun", "-Ct4", "--gpus=1", "printenv", "SLURM_STEP_GPUS") == "2"
    assert cluster.run("srun", "-Ct4", "hostname")


def test_the_agent_offers_only_the_gpus_that_it_was_given(make_cluster, tmp_path):
    cluster = start(make_cluster, Nvml(tmp_path, MIXED), CUDA_VISIBLE_DEVICES="GPU-0,2", ROTA_CGROUPS="none")
    assert cluster.run("sinfo", "-h", "-o", "%G") == "gpu:a100:1,gpu:t4:1"
    seen = cluster.run("srun", "-n2", "--gpus-per-task=1", "printenv", "CUDA_VISIBLE_DEVICES")
    assert sorted(seen.split()) == ["1", "2"]


def test_gres_conf_names_the_gpus_that_are_offered(make_cluster, tmp_path):
    cluster = make_cluster("NodeName=g1 CPUs=4 Gres=gpu:x1:1,gpu:x2:1\n")
    (cluster.root / "gres.conf").write_text(
        "AutoDetect=nvml\nName=gpu Type=x2 File=/dev/nvidia201\nName=gpu Type=x1 File=/dev/nvidia200\n")
    cluster.env.update(Nvml(tmp_path, MIXED).env, ROTA_CGROUPS="none")
    assert listed(cluster.up(), "uuid") == ["GPU-10000000", "GPU-00000000"]
    assert cluster.run("srun", "--gres=gpu:x1:1", "printenv", "CUDA_VISIBLE_DEVICES") == "2"


def test_a_prolog_is_told_the_uuids(make_cluster, tmp_path):
    prolog = tmp_path / "prolog"
    prolog.write_text(f"#!/bin/sh\necho $ROTA_GPU_UUIDS >{tmp_path}/uuids\n")
    prolog.chmod(0o755)
    cluster = start(make_cluster, Nvml(tmp_path, MIXED), f"Gres=gpu:t4:1\nProlog={prolog}")
    cluster.run("srun", "--gpus=1", "true")
    assert (tmp_path / "uuids").read_text() == "GPU-10000000\n"


def test_mig_instances_are_offered_by_profile_beside_whole_gpus(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [A100, A100])
    nvml.divide(0, "3g.20gb", "1g.5gb", "1g.5gb")
    cluster = start(make_cluster, nvml, ROTA_CGROUPS="none")
    assert cluster.run("sinfo", "-h", "-o", "%G") == "gpu:a100:1,gpu:3g.20gb:1,gpu:1g.5gb:2"
    assert cluster.run("srun", "--gres=gpu:1g.5gb:2", *SHOW_GPUS) == (
        "CUDA_VISIBLE_DEVICES=MIG-0-1-1g.5gb,MIG-0-2-1g.5gb")
    assert cluster.run("srun", "--gres=gpu:a100:1", *SHOW_GPUS) == "CUDA_VISIBLE_DEVICES=GPU-10000000"
    nvml.divide(0, "7g.40gb")
    wait_until(lambda: cluster.run("sinfo", "-h", "-o", "%G") == "gpu:a100:1,gpu:7g.40gb:1")
    assert not reasons(cluster)


def test_amd_and_intel_gpus_are_named_in_their_own_variables(make_cluster, tmp_path):
    sysfs = Sysfs(tmp_path)
    sysfs.add_amd("Built in", memory_gib=1)
    device = sysfs.add_amd()
    sysfs.add_intel("0000:29:00.0")
    sysfs.add_intel("0000:00:02.0", "0x9a49")
    cluster = start(make_cluster, sysfs, ROTA_CGROUPS="none")
    assert cluster.run("sinfo", "-h", "-o", "%G") == "gpu:mi300x:1,gpu:max1100:1"
    assert cluster.run("srun", "--gres=gpu:mi300x:1", *SHOW_GPUS) == (
        "ROCR_VISIBLE_DEVICES=1 ZE_AFFINITY_MASK=2")
    assert cluster.run("srun", "--gres=gpu:max1100:1", *SHOW_GPUS) == (
        "CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES= ZE_AFFINITY_MASK=1")
    sysfs.write(f"class/kfd/kfd/proc/{os.getpid()}/vram_1002", 4096)
    wait_states(cluster, "occupied", "in_service")
    sysfs.write(device / "ras/umc_err_count", "ue: 2\nce: 0")
    wait_until(lambda: reasons(cluster) == "GPU 0: 2 uncorrectable memory errors")


@pytest.mark.parametrize("way", ["v2", "v1"])
def test_a_job_cannot_open_the_gpus_of_others(make_cluster, tmp_path, way):
    nvml, sysfs = Nvml(tmp_path, [A100, T4]), Sysfs(tmp_path / "sys")
    nvml.divide(0, "3g.20gb", "1g.5gb")
    sysfs.add_amd()
    sysfs.write("proc/devices", "Character devices:\n195 nvidia\n4000 nvidia-caps")
    sysfs.write("proc/driver/nvidia-caps/mig-minors", "gpu200/gi1/access 12\ngpu200/gi2/access 21")
    cluster = start(make_cluster, nvml, ROTA_CGROUPS=way, ROTA_PROCFS=str(sysfs.folder / "proc"), **sysfs.env)
    if "cannot open those of others" not in cluster.attempt("rota", "doctor").stdout:
        pytest.skip("this user can filter no devices here")
    # No driver has these numbers, so a process that may open such a file is told that there is no device.
    files = {"a100": (195, 200), "3g": (4000, 12), "1g": (4000, 21), "t4": (195, 201), "amd": (226, 201)}
    for name, numbers in files.items():
        os.mknod(cluster.work / name, stat.S_IFCHR | 0o666, os.makedev(*numbers))
    if "No such device" not in cluster.attempt("cat", "a100").stderr:
        pytest.skip("devices cannot be opened in this folder")

    def allowed(kind):
        errors = cluster.attempt("srun", f"--gres=gpu:{kind}:1", "cat", *files).stderr
        return [name for name in files if f"cat: {name}: No such device" in errors]

    assert [allowed(kind) for kind in ("t4", "1g.5gb", "mi300x")] == [["t4"], ["a100", "1g"], ["amd"]]
    assert cluster.run("srun", "--gres=gpu:t4:1", *SHOW_GPUS) == (
        "CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=")
    assert cluster.run("srun", "--gres=gpu:mi300x:1", *SHOW_GPUS) == (
        "CUDA_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=0")


def test_a_gpu_that_is_used_outside_rota_waits_and_a_display_server_does_not_count(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100, H100])
    with subprocess.Popen([shutil.copy("/bin/cat", tmp_path / "Xorg")], stdin=subprocess.PIPE) as display:
        nvml.set(0, processes=[(os.getpid(), 500, 90)])
        nvml.set(1, processes=[(display.pid, 100, 1)])
        cluster = start(make_cluster, nvml, "Gres=gpu:2")
        wait_states(cluster, "occupied", "in_service")
        job = cluster.submit("--gpus=2", "--wrap", "true")
        command = Path("/proc/self/comm").read_text().strip()
        who = f"used outside rota by {pwd.getpwuid(os.getuid()).pw_name} ({command}, process {os.getpid()})"
        assert cluster.run("sinfo", "-hR").startswith(f"GPU 0: {who} ")
        assert findings(cluster, job)["gpu_occupied"] == f"GPU 0 of g1 is {who}."
        nvml.set(0, processes=[])
        cluster.wait_state(job, "COMPLETED")


def test_a_job_that_a_failing_gpu_kills_runs_again_on_another(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100, H100])
    cluster = start(make_cluster, nvml, "Gres=gpu:2")
    job = cluster.submit("--gpus=1", "--requeue", "--wrap",
                         f"echo $SLURM_JOB_GPUS >>gpus; {cluster.gate}; [ $SLURM_JOB_GPUS = 1 ]")
    cluster.wait_text("gpus")
    nvml.set(1, xids=[13, 31, 43])
    nvml.set(0, xids=[79])
    cluster.open_gate()
    cluster.wait_state(job, "COMPLETED")
    assert (cluster.work / "gpus").read_text().split() == ["0", "1"]
    assert "GPU 0 of g1 (GPU-00000000): Xid 79" in findings(cluster, job)["gpu_fault"]
    cluster.kill("controller", "agent-g1")
    assert reasons(cluster.up()) == "GPU 0: Xid 79 (fallen off the bus)"
    cluster.run("scontrol", "update", "NodeName=g1", "Gpu=0", "State=RESUME")
    cluster.run("srun", "--gpus=2", "true")


def test_each_kind_of_fault_takes_out_only_its_own_gpu(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100] * 5)
    cluster = start(make_cluster, nvml, "Gres=gpu:5", ROTA_CGROUPS="none")
    cluster.run("scontrol", "update", "NodeName=g1", "Gpu=GPU-30000000", "State=DRAIN", "Reason=fan")
    nvml.set(0, lost=1)
    nvml.set(1, memory_errors=1)
    nvml.set(2, remap_failed=1)
    wait_states(cluster, "faulty", "faulty", "faulty", "drained", "in_service")
    assert reasons(cluster).split("; ") == [
        "GPU 0: lost (the driver cannot reach it)", "GPU 1: 1 uncorrectable memory error",
        "GPU 2: a memory row could not be remapped", "GPU 3: fan"]
    assert cluster.run("srun", "--gpus=1", *SHOW_GPUS) == "CUDA_VISIBLE_DEVICES=GPU-40000000"
    assert "reset the GPU" in cluster.refusal("scontrol", "update", "NodeName=g1", "Gpu=1", "State=RESUME")
    nvml.set(0, lost=0)
    nvml.set(1, memory_errors=0)
    wait_states(cluster, "in_service", "in_service", "faulty", "drained", "in_service")


def test_declared_gpus_are_offered_only_once_the_driver_finds_them(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    nvml.set_driver(loaded=False)
    cluster = start(make_cluster, nvml, "Gres=gpu:h100:2")
    assert reasons(cluster) == "GPU 0,1: not found (NVML does not start: Driver Not Loaded)"
    job = cluster.submit("--gpus=1", "--wrap", "true")
    assert "GPU 0 of g1 is out of service: not found" in findings(cluster, job)["gpu_unavailable"]
    nvml.set_driver(loaded=True)
    cluster.wait_state(job, "COMPLETED")
    assert reasons(cluster) == "GPU 1: not found"


def test_the_agent_stays_attached_only_to_the_gpus_that_jobs_hold(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100, H100])
    cluster = start(make_cluster, nvml, "Gres=gpu:2")
    wait_until(lambda: nvml.attachments()[-1] == 0)
    cluster.wait_state(cluster.submit("--gpus=1", "--wrap", cluster.gate), "RUNNING")
    # An inspection attaches to every GPU, but only for as long as it lasts.
    wait_until(lambda: nvml.attachments()[-4:] == [0b01, 0b11, 0, 0b01])
    cluster.open_gate()
    wait_until(lambda: nvml.attachments()[-1] == 0)


def test_an_old_driver_loses_only_what_its_missing_calls_give(make_cluster, tmp_path):
    missing = ["nvmlDeviceGetTotalEccErrors", "nvmlEventSetCreate", "nvmlDeviceGetMigMode",
               "nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetTopologyCommonAncestor",
               "nvmlDeviceGetCpuAffinity", "nvmlGpmSampleAlloc"]
    nvml = Nvml(tmp_path, [T4, T4], without=missing)
    nvml.set(0, remap_failed=1)
    cluster = start(make_cluster, nvml, ROTA_CGROUPS="none")
    assert listed(cluster, "state") == ["faulty", "in_service"]
    assert cluster.run("srun", "--gres=gpu:t4:1", *SHOW_GPUS) == "CUDA_VISIBLE_DEVICES=1"


def test_our_declarations_agree_with_nvidias_header():
    folders = [os.environ.get("NVML_INCLUDE"), f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/include",
               "/usr/include"]
    folder = next((each for each in folders if each and Path(each, "nvml.h").exists()), None)
    if not folder:
        pytest.skip("there is no nvml.h; set NVML_INCLUDE to its folder")
    subprocess.run([COMPILER, "-fsyntax-only", "-I", ROOT / "src", "-idirafter", folder,
                    Path(__file__).with_name("nvml_declarations.c")], check=True)
