"""What jobs are credited with on their GPUs, and what becomes of one that passes a share or stays idle."""
import json
import os
import shutil
import time

import pytest

from gpus import H100, T4, Nvml, Sysfs
from harness import process_state, wait_until

MIB = 1 << 20
NO_SUCH_PID = 2**31 - 2
# The most that each call was measured to cost on an H100, in milliseconds. The others count as a listing.
COSTS_MS = {"nvmlDeviceGetUtilizationRates": 3, "nvmlDeviceGetProcessUtilization": 2,
            "nvmlDeviceGetPowerUsage": 2, "nvmlDeviceGetTotalEnergyConsumption": 3, "nvmlGpmSampleGet": 2,
            "nvmlGpmMetricsGet": 2}
LISTING_COST_MS = 0.3


def start(make_cluster, driver, gpus=1, settings=""):
    cluster = make_cluster(f"{settings}\nNodeName=n1 CPUs=4 Gres=gpu:{gpus}\n"
                           "PartitionName=all Nodes=ALL Default=YES\n")
    cluster.env.update(driver.env)
    return cluster.up()


def start_job(cluster, *options, launcher="", then=""):
    """Returns the job, and the process of it that waits at the gate."""
    job = cluster.submit(*options, "--wrap",
                         f"{launcher} sh -c 'echo $$ >$SLURM_JOB_ID.pid; {cluster.gate}'; {then}")
    return job, int(cluster.wait_text(f"{job}.pid"))


def usage(cluster, job):
    return json.loads(cluster.run("rota", "usage", job, "--json"))


def loads(cluster, job, step=None):
    return [gpu for run in usage(cluster, job)["live"] if run["step"] == step for gpu in run["gpus"]]


def wait_for_load(cluster, job, step=None, **figures):
    wait_until(lambda: any(figures.items() <= gpu.items() for gpu in loads(cluster, job, step)), figures)


def finding(cluster, job, code):
    findings = json.loads(cluster.run("rota", "why", job, "--json"))["findings"]
    return " ".join(f"{each['text']} {each['advice']}" for each in findings if each["code"] == code)


def test_a_job_and_its_step_get_their_own_work_on_each_gpu_in_every_view(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100, H100])
    cluster = start(make_cluster, nvml, gpus=2)
    job, pid = start_job(cluster, "--gpus=2", launcher="srun")
    nvml.set(0, processes=[(pid, 1000, 90)], busy=90, sm=80, tensor=60, watts=600)
    nvml.set(1, processes=[(os.getpid(), 11000, 98)], busy=98, sm=94, watts=690)
    for step in None, 0:
        wait_for_load(cluster, job, step, index=0, busy_percent=90, sm_percent=80, tensor_percent=60)
    assert "SM 80%" in cluster.run("rota", "usage", job, "--processes")
    cluster.open_gate()
    cluster.wait_done(job)

    used = usage(cluster, job)
    own, strangers = used["each_gpu"]
    assert own["uuid"] == "GPU-00000000" and own["busy_s"] > 0 and own["energy_j"] > 0
    assert strangers["busy_s"] == strangers["memory_peak_bytes"] == 0 and not strangers["sm_percent"]
    assert used["gpu_memory_peak_bytes"] == used["steps"][0]["gpu_memory_peak_bytes"] == 1000 * MIB
    assert cluster.accounted(job, "ConsumedEnergyRaw", "-X") == [str(int(used["gpu_energy_j"]))]
    assert "GPU Activity" in cluster.run("seff", job) and "tensor cores" in cluster.run("rota", "usage", job)
    assert "GPU-KWH" in cluster.run("rota", "report")
    report = json.loads(cluster.run("rota", "report", "--json"))
    assert report["total"]["gpu_kwh"] == pytest.approx(used["gpu_energy_j"] / 3.6e6, abs=1e-6)


def test_processes_of_another_pid_namespace_are_said_to_be_unknown(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    job, _ = start_job(cluster, "--gpus=1")
    nvml.set(0, processes=[(NO_SUCH_PID, 11000, 98)], busy=98)
    wait_for_load(cluster, job, unknown=True)
    used = usage(cluster, job)
    assert used["gpu_busy_s"] == used["gpu_memory_peak_bytes"] == 0 < used["gpu_unknown_s"]
    assert "could not be told from others" in " ".join(cluster.run("rota", "usage", job).split())


def test_a_driver_that_gives_no_busy_time_is_named_as_the_cause(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    nvml.divide(0, "1g.10gb")
    cluster = start(make_cluster, nvml)
    job, pid = start_job(cluster, "--gpus=1")
    nvml.set(0, 0, processes=[(pid, 1000, 0)])
    wait_for_load(cluster, job, unknown=True, memory_bytes=1000 * MIB)
    wait_until(lambda: "the driver gave no busy time" in " ".join(cluster.run("rota", "usage", job).split()))


def test_amds_gpus_are_measured(make_cluster, tmp_path):
    sysfs = Sysfs(tmp_path)
    device = sysfs.add_amd()
    cluster = start(make_cluster, sysfs)
    job, pid = start_job(cluster, "--gpus=1")
    sysfs.write(f"class/kfd/kfd/proc/{pid}/vram_1001", 3000 * MIB)
    sysfs.write(device / "gpu_busy_percent", 77)
    sysfs.write(device / "hwmon/hwmon3/power1_input", 550000000)
    wait_for_load(cluster, job, busy_percent=77, memory_bytes=3000 * MIB, power_w=550, sm_percent=None)


def test_the_job_that_passes_its_share_is_killed_and_its_neighbour_is_not_blamed(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    greedy, greedy_pid = start_job(cluster, "--gpu-mem=20G", launcher="srun", then="sleep 600")
    neighbour, pid = start_job(cluster, "--gpu-mem=20G",
                               then="echo 'torch.OutOfMemoryError: CUDA out of memory.' >&2; exit 1")
    nvml.set(0, processes=[(greedy_pid, 74 << 10, 50), (pid, 4 << 10, 40)])
    assert "killed for holding 75776 MiB of GPU memory" in cluster.output_of(greedy)
    assert cluster.accounted(greedy, "State", "-X") == ["OUT_OF_MEMORY"]
    said = finding(cluster, greedy, "gpu_out_of_memory")
    assert "74 GiB of its GPU's memory, when its share was 20 GiB" in said
    wait_for_load(cluster, neighbour, memory_bytes=4096 * MIB)
    assert process_state(pid)
    cluster.open_gate()
    cluster.wait_done(neighbour)
    said = finding(cluster, neighbour, "gpu_out_of_memory")
    assert "Other processes held 74 GiB" in said and "unchanged" in said
    assert "batches" not in cluster.run("rota", "why", neighbour)


def test_a_job_whose_memory_a_stranger_held_is_retried_unchanged(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100, H100])
    cluster = start(make_cluster, nvml, gpus=2)
    fail_once = '[ -n "$SLURM_RESTART_COUNT" ] || { echo "CUDA out of memory." >&2; exit 1; }'
    failed, retried = (start_job(cluster, "--gpu-mem=50G", *more, then=fail_once)
                       for more in ([], ["--retry=1"]))
    with cluster.start("sh", "-c", cluster.gate, env={"SLURM_JOB_ID": "4242"}) as stranger:
        for index, (job, pid) in enumerate([failed, retried]):
            nvml.set(index, processes=[(pid, 4096, 0), (stranger.pid, 74 << 10, 0)])
            wait_for_load(cluster, job, memory_bytes=4096 * MIB)
        cluster.open_gate()
    for index in 0, 1:
        nvml.set(index, processes=[])
    cluster.wait_done(failed[0], retried[0])
    assert f"Process {stranger.pid} of uid" in finding(cluster, failed[0], "gpu_out_of_memory")
    assert cluster.accounted(retried[0], "State", "-X") == ["COMPLETED"]
    assert "gres/gpumem=50G" in cluster.accounted(retried[0], "AllocTRES", "-X")[0]


def test_the_job_that_held_the_memory_is_named_whatever_its_process_says(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    job, pid = start_job(cluster, "--gpus=1", then="echo 'CUDA out of memory.' >&2; exit 1")
    script = f"SLURM_JOB_ID=4242 sh -c 'echo $$ >holder.pid; {cluster.gate}'; true"
    holder = cluster.submit("--wrap", script)
    nvml.set(0, processes=[(pid, 4096, 0), (int(cluster.wait_text("holder.pid")), 74 << 10, 0)])
    wait_for_load(cluster, job, memory_bytes=4096 * MIB)
    cluster.open_gate()
    cluster.wait_done(job)
    assert f"Job {holder} held 74 GiB" in finding(cluster, job, "gpu_out_of_memory")


def test_an_mps_client_is_not_idle_and_is_held_to_its_share(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    job, pid = start_job(cluster, "--gpu-mem=20G")
    program = shutil.copy("/bin/sh", tmp_path / "nvidia-cuda-mps-server")
    with cluster.start(program, "-c", cluster.gate) as server:
        try:
            nvml.set(0, processes=[(server.pid, 30, 95)], busy=95, mps_client=pid, mps_client_mib=4096)
            wait_for_load(cluster, job, unknown=True, memory_bytes=4096 * MIB)
            nvml.set(0, mps_client_mib=30 << 10)
            assert "killed for holding 30720 MiB" in cluster.output_of(job)
        finally:
            cluster.open_gate()


def test_coding_video_is_not_idleness(make_cluster, tmp_path):
    nvml = Nvml(tmp_path)
    cluster = start(make_cluster, nvml)
    job, pid = start_job(cluster, "--gpus=1")
    nvml.set(0, processes=[(pid, 300, 0)], encoder=90)
    wait_for_load(cluster, job, busy_percent=1)


def test_a_job_out_of_gpu_memory_is_told_of_larger_models_and_a_retry_moves_it(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [{"name": T4, "memory_mib": 15360}, H100])
    cluster = start(make_cluster, nvml, gpus="t4:1,gpu:h100:1")
    script = "[ $SLURM_JOB_GPUS = 1 ] || { echo 'RuntimeError: CUDA out of memory.' >&2; exit 1; }"
    failed, retried = (cluster.submit("--gpus=t4:1", *more, "--wrap", script) for more in ([], ["--retry=1"]))
    cluster.wait_done(failed, retried)
    assert "The cluster has h100 (80 GiB)" in finding(cluster, failed, "gpu_out_of_memory")
    assert cluster.accounted(retried, "State", "-X") == ["COMPLETED"]


def test_a_job_with_idle_gpus_is_warned_and_then_ended_for_one_that_waits(make_cluster, tmp_path):
    cluster = start(make_cluster, Nvml(tmp_path, [H100, H100]), gpus=2, settings="IdleGpuTime=0:02")
    idle, _ = start_job(cluster, "--gpus=1")
    with cluster.start("srun", "--gpus=1", "sh", "-c", cluster.gate) as srun:
        assert "GPUs on n1 have been idle for" in srun.stderr.readline()
        assert "GPUs on n1 have been idle for" in cluster.wait_text(f"slurm-{idle}.out")
        assert "It was warned" in finding(cluster, idle, "gpu_idle_limit")
        cluster.wait_done(cluster.submit("--gpus=2", "--wrap=true"))
        assert srun.wait() != 0
    assert cluster.accounted(idle, "State", "-X") == ["CANCELLED"]
    assert "It was ended" in finding(cluster, idle, "gpu_idle_limit")


@pytest.mark.slow
@pytest.mark.parametrize("gpus", [1, 8])
def test_watching_busy_gpus_costs_under_one_per_cent_of_a_core(make_cluster, tmp_path, gpus):
    nvml = Nvml(tmp_path, [H100] * gpus)
    cluster = start(make_cluster, nvml, gpus=gpus)
    job, pid = start_job(cluster, f"--gpus={gpus}")
    before, began = nvml.calls(), time.monotonic()
    for index in range(gpus):
        nvml.set(index, processes=[(pid, 11000, 95)], busy=98, sm=94, tensor=92, watts=690)
    for seconds in 30, 60, 90, 120:
        wait_until(lambda: usage(cluster, job)["gpu_watched_s"] >= seconds * gpus)
    calls, elapsed_s = nvml.calls() - before, time.monotonic() - began
    cost_ms = sum(COSTS_MS.get(call, LISTING_COST_MS) * count for call, count in calls.items())
    percent = cost_ms / elapsed_s / 10
    print(f"{percent:.2f}% of a core in {elapsed_s:.0f} s: {calls}")
    assert percent < 1
    assert [gpu["sm_percent"] for gpu in loads(cluster, job)] == [94] * gpus
