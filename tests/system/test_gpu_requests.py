"""Tests what jobs and steps ask of GPUs, and what their tasks then see."""
import pytest

from gpus import A100, H100, T4, Nvml
from web import Server

pytest_plugins = ["shared_clusters"]

CONFIG = """
NodeName=big CPUs=8 RealMemory=4000 Gres=gpu:a100:2,shard:8 GpuMemory=80G
NodeName=bare CPUs=2 RealMemory=4000 Gres=gpu:1
PartitionName=big Nodes=big Default=YES
PartitionName=bare Nodes=bare
"""


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(CONFIG)


def seen_by_tasks(cluster, job, step):
    lines = cluster.run("salloc", "-Q", *job.split(), "srun", "-l", *step.split(),
                        "sh", "-c", 'echo "[$CUDA_VISIBLE_DEVICES]"')
    return "".join(line.split()[1] for line in sorted(lines.splitlines()))


def variables(cluster, *command, **options):
    return dict(line.split("=", 1) for line in cluster.run(*command, "env", **options).splitlines()
                if "=" in line)


@pytest.mark.parametrize("job, step, seen", [
    ("-n4 --gres=gpu:2", "--ntasks-per-gpu=2", "[0][0][1][1]"),
    ("--gpus=2 --ntasks-per-gpu=2", "", "[0][0][1][1]"),
    ("--gpus=2 --ntasks-per-gpu=2", "-n2 --gpus-per-task=1", "[0][1]"),
    ("--gpus=2 --gpus-per-task=1", "", "[0][1]"),
    ("-n2 --gpus-per-task=1", "--gpus=2", "[0,1][0,1]"),
    ("-n2 --gpus-per-task=1", "--gres=none", "[][]"),
    ("-n2 --gres=gpu:2 --gpu-bind=none", "--gpus-per-task=1", "[0,1][0,1]"),
    ("-n2 --gres=gpu:2 --gpu-bind=single:1", "-n1 --external-launcher", "[0,1]"),
])
def test_a_steps_request_decides_what_its_tasks_see(emptied, job, step, seen):
    assert seen_by_tasks(emptied, job, step) == seen


def test_a_binding_past_the_last_gpu_is_reported(emptied):
    done = emptied.attempt("srun", "--gpus=2", "--gpu-bind=verbose,map_gpu:3", "true")
    assert "bound to more than the step's 2 GPUs" in done.stderr
    assert "gpu-bind: big, task 0: GPU 1" in done.stderr


def test_contradictory_and_unreadable_requests_are_refused(emptied):
    for options, cause in [
        ("--gres=gpu:2 --gpus-per-node=1", "different counts"),
        ("--gpus=a100:2 --gpus-per-task=t4:1", "two types"),
        ("--gpus=1 --gpu-bind=nearest", "cannot bind GPUs"),
        ("--gpus=1 --tres-bind=gres/gpu:map:x", "cannot bind GPUs"),
        ("--gpu-mem=lots", "Invalid --gpu-mem"),
        ("--gpu-mem=0", "above 0"),
        ("--gpu-mem=1G --gres=shard:1", "given twice"),
        ("--gpu-mem=a100:81G", "has 80G"),
    ]:
        done = emptied.attempt("sbatch", *options.split(), "--wrap=true")
        assert done.returncode and cause in done.stderr
    chunks = emptied.attempt("qsub", stdin="#PBS -l select=1:ngpus=1 -l ngpus=2\ntrue\n")
    assert chunks.returncode and "its chunks come to 1" in chunks.stderr
    step = emptied.attempt("salloc", "--gpus=2", "-n2", "srun", "--gres=gpu:2", "--gpus=1", "true")
    assert step.returncode and "not a multiple" in step.stderr


def test_frameworks_are_told_their_share_and_tasks_divide_it(emptied):
    job = emptied.submit("--gpu-mem=20G", "-n2", "--wrap", """
        show='echo $XLA_PYTHON_CLIENT_MEM_FRACTION $ROTA_GPU_MEMORY_MB $TF_FORCE_GPU_ALLOW_GROWTH'
        sh -c "$show"; srun sh -c "$show"; XLA_PYTHON_CLIENT_MEM_FRACTION=.1 srun -n1 sh -c "$show" """)
    assert emptied.output_of(job).splitlines() == [
        "0.2250 20480 true", "0.1125 10240 true", "0.1125 10240 true", ".1 20480 true"]
    listed = emptied.accounted(job, "AllocTRES")
    assert len(listed) == 4 and all("cpu=2,gres/gpumem=20G,node=1" in line for line in listed)
    told = variables(emptied, "srun", "--gres=mps:50", env={"XLA_CLIENT_MEM_FRACTION": ".3"})
    assert (told["CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"], told["CUPY_GPU_MEMORY_LIMIT"]) == ("50", str(36 << 30))
    assert "XLA_PYTHON_CLIENT_MEM_FRACTION" not in told


def test_a_job_submitted_from_a_share_does_not_inherit_its_limits(emptied):
    told = variables(emptied, "srun", "--gres=shard:1", "env", "-u", "SLURM_JOB_ID", "-u", "SLURM_JOBID",
                     "srun", "--gpus=1")
    assert not {"XLA_PYTHON_CLIENT_MEM_FRACTION", "ROTA_GPU_MEMORY_MB", "ROTA_GPU_DEFAULTS"} & set(told)


def test_gpu_mem_warns_where_no_gpu_has_a_known_size(emptied):
    assert emptied.run("srun", "-p", "bare", "--gpu-mem=20G", "printenv", "CUDA_VISIBLE_DEVICES") == "0"
    job = emptied.submit("-p", "bare", "--gpu-mem=20G", "--hold", "--wrap=true")
    assert "GpuMemory" in emptied.run("rota", "why", job)


def test_rest_refuses_the_same_requests(emptied):
    with Server(emptied) as server:
        reply = server.post("/jobs", {"script": "#!/bin/sh\n", "options": {"gres": "gpu:2", "gpus": "1"}})
        assert reply.status == 422 and b"not a multiple" in reply.body
        job = server.post("/jobs", {"script": "#!/bin/sh\n", "options": {"gpu-mem": "2G", "hold": True}})
        assert server.get(f"/jobs/{job.json['job']}")["gpu_share_bytes"] == 2 << 30


def test_a_retry_moves_a_job_to_a_larger_model_that_the_agent_found(make_cluster, tmp_path):
    cluster = make_cluster()
    gpus = [{"name": T4, "memory_mib": 15360}, {"name": H100, "memory_mib": 81559}]
    cluster.env.update(Nvml(tmp_path, gpus).env)
    assert cluster.up().run("srun", "--gpu-mem=20G", "printenv", "SLURM_STEP_GPUS") == "1"
    job = cluster.submit("--gres=gpu:t4:1", "--retry=3", "--wrap",
                         'echo GPU $SLURM_JOB_GPUS; echo "RuntimeError: CUDA out of memory."; exit 1')
    lines = cluster.output_of(job).splitlines()
    assert [line for line in lines if line.startswith("GPU")] == ["GPU 0", "GPU 1"]


def test_closest_gives_each_task_the_gpus_of_its_numa_node(make_cluster, tmp_path):
    cluster = make_cluster()
    gpus = [{"name": A100, "near_threads": 0b1100}, {"name": A100, "near_threads": 0b0011}]
    cluster.env.update(Nvml(tmp_path, gpus).env, HWLOC_SYNTHETIC="package:2 numa:1 core:2 pu:1")
    assert seen_by_tasks(cluster.up(), "-n4 --gpus=2", "--gpu-bind=closest") == "[1][1][0][0]"
