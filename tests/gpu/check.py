"""Tries what the manual promises about GPUs, on this machine's own: `check.py [WORD]...`.

Run it with a Python that has PyTorch. Each check gets a private cluster. Words choose checks by name.
"""
import contextlib
import getpass
import json
import os
import socket
import statistics
import subprocess
import sys
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
from harness import BIN, Cluster, process_state, wait_until  # noqa: E402

LOAD = Path(__file__).resolve().with_name("load.py")
# This is several times as long as PyTorch takes to start.
WORK_S = 15
CHECKS = []


class Skip(Exception):
    pass


def need(condition, what):
    if not condition:
        raise Skip(f"it needs {what}")


def check(function):
    CHECKS.append(function)
    return function


class Lab(Cluster):
    """A cluster of this machine, with the GPUs that PyTorch sees as `cards`."""

    def __init__(self, cards):
        super().__init__()
        self.cards = cards
        self.node = socket.gethostname().partition(".")[0]
        self.env = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}", "ROTA_DIR": str(self.dir)}

    def up_with(self, settings=None, node=""):
        if settings is None:
            self.up()
            return
        self.config = self.root / "rota.conf"
        self.config.write_text(f"{settings}\nNodeName={self.node} CPUs=2 {node}\n"
                               "PartitionName=all Nodes=ALL Default=YES\n")
        self.up()

    def load(self, *words):
        return [sys.executable, str(LOAD), *map(str, words)]

    def launch(self, options, *words, launcher=""):
        return self.submit(*options.split(), "--wrap", " ".join([launcher, *self.load(*words)]))

    def finish(self, options, *words, launcher=""):
        job = self.launch(options, *words, launcher=launcher)
        self.wait_done(job)
        return job

    def wait_ready(self, job):
        path = self.work / f"slurm-{job}.out"
        wait_until(lambda: path.exists() and "ready" in path.read_text(), f"job {job} to be at work")

    @contextlib.contextmanager
    def stranger(self, *words):
        with self.start(*self.load(*words), env={"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}) as process:
            try:
                assert "ready" in process.stdout.readline(), process.stderr.read()
                yield process
            finally:
                process.kill()

    def json(self, *words):
        return json.loads(self.run("rota", *words, "--json"))

    def gpus(self):
        return self.json("gpus")["gpus"]

    def findings(self, job):
        findings = self.json("why", job)["findings"]
        return {each["code"]: f"{each['text']} {each['advice']}" for each in findings}

    def expect(self, job, code):
        findings = self.findings(job)
        assert code in findings, f"no {code} in {findings}, with {self.run('rota', 'usage', job)}"
        return findings[code]

    def state(self, job):
        return self.accounted(job, "State", "-X")[0]

    def share(self, part):
        return f"--gpu-mem={int(part * self.cards[0]['bytes']) >> 20}M"


def sight(lab, *options):
    """What PyTorch finds in each task of an srun with these options."""
    return [json.loads(line) for line in lab.run("srun", *options, *lab.load("describe")).splitlines()]


@check
def each_gpu_is_known_by_its_uuid_and_its_model(lab):
    lab.up_with()
    gpus = lab.gpus()
    assert len(gpus) >= len(lab.cards), gpus
    job = lab.finish(f"--gpus={gpus[0]['type']}:1 -C {gpus[0]['type']}", "multiply", 3)
    assert lab.json("usage", job)["each_gpu"][0]["memory_peak_bytes"], "it used another GPU than it was given"
    for card in lab.cards:
        assert card["is_amd"] or any(card["uuid"] in gpu["uuid"] for gpu in gpus), (card, gpus)
    assert sight(lab) == [[]], "a job that asked for no GPU saw one"
    assert sight(lab, "--gpus=1", "rota", "nest", "srun", "--gpus=1")[0], "a nest had no GPU"
    lab.refusal("sbatch", "--gres=gpu:2", "--gpus=3", "--wrap=true")


@check
def a_gpu_that_is_declared_but_not_found_is_not_offered(lab):
    lab.up_with("", f"Gres=gpu:{len(lab.cards) + 1}")
    assert [gpu["state"] for gpu in lab.gpus()].count("missing") == 1
    assert "GPU" in lab.run("sinfo", "-R")


@check
def a_gpu_of_another_type_is_not_handed_out(lab):
    lab.up_with("", "Gres=gpu:k80:1")
    assert "in_service" not in [gpu["state"] for gpu in lab.gpus() if gpu["type"] == "k80"]


@check
def each_task_sees_the_gpus_that_its_step_asks_for(lab):
    need(len(lab.cards) > 1, "two GPUs")
    lab.up_with()
    first, second = sight(lab, "-n2", "--gpus-per-task=1")
    assert len(first) == len(second) == 1 and (first != second or not first[0]["uuid"])
    for options in ["--gpu-bind=none"], ["--tres-bind=gres/gpu:none"]:
        assert list(map(len, sight(lab, "-n2", "--gpus-per-task=1", *options))) == [2, 2]


@check
def mig_instances_are_offered_by_profile(lab):
    lab.up_with()
    instances = [gpu for gpu in lab.gpus() if (gpu["uuid"] or "").startswith("MIG-")]
    need(instances, "a GPU in MIG mode")
    [[card]] = sight(lab, f"--gpus={instances[0]['type']}:1")
    assert "MIG" in card["name"]


@check
def a_busy_job_is_measured_cheaply_and_its_start_up_is_not_idleness(lab):
    lab.up_with()
    job = lab.launch("--gpus=1", "multiply", 2 * WORK_S, launcher="srun")
    lab.wait_ready(job)
    stat = Path(f"/proc/{lab.pid('agent-' + lab.node)}/stat")

    def agent_cpu_s():
        return sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")

    before_s = agent_cpu_s()
    time.sleep(WORK_S)
    cost = (agent_cpu_s() - before_s) / WORK_S
    lab.wait_done(job)
    used = lab.json("usage", job)
    assert used["gpu_busy_s"] > 1.5 * WORK_S and used["steps"][0]["gpu_busy_s"] > 1.5 * WORK_S, used
    assert used["gpu_memory_peak_bytes"] > 128 << 20 and used["gpu_energy_j"] > 20 * WORK_S, used
    if lab.cards[0]["has_counters"]:
        assert used["gpu_sm_percent"] > 50 and used["gpu_tensor_percent"] > 25, used
    assert lab.accounted(job, "ConsumedEnergyRaw", "-X") == [str(int(used["gpu_energy_j"]))]
    assert "GPU Energy" in lab.run("seff", job) and "GPU-KWH" in lab.run("rota", "report")
    assert not [code for code in lab.findings(job) if code.startswith("gpu_")], lab.findings(job)
    assert cost < 0.01, f"the agent took {cost:.2%} of a core"
    return f"{used['gpu_power_w']:.0f} W; the agent took {cost:.2%} of a core"


@check
def a_launch_with_a_gpu_is_no_slower(lab):
    lab.up_with()

    def launch_ms(*options):
        began = time.monotonic()
        lab.run("srun", *options, "true")
        return 1000 * (time.monotonic() - began)

    plain, with_gpu = map(statistics.median, zip(*[(launch_ms(), launch_ms("--gpus=1")) for _ in range(50)]))
    figures = f"{with_gpu:.1f} ms with a GPU, {plain:.1f} ms without"
    assert with_gpu < 1.5 * plain + 1, figures
    return figures


@check
def one_spinning_thread_is_underuse_and_would_fit_in_a_share(lab):
    lab.up_with()
    job = lab.finish("--gpus=1", "spin", 2 * WORK_S)
    lab.expect(job, "gpu_fits_share")
    return lab.expect(job, "gpu_underused")


@check
def a_gpu_starves_while_loaders_fight_for_one_cpu(lab):
    lab.up_with()
    lab.expect(lab.finish("--gpus=1 -c1", "starve", WORK_S), "gpu_starved")


@check
def one_idle_gpu_of_two_is_named(lab):
    need(len(lab.cards) > 1, "two GPUs")
    lab.up_with()
    assert "1 of its 2 GPUs" in lab.expect(lab.finish("--gpus=2", "multiply", WORK_S), "gpu_idle")


@check
def a_rank_that_lags_is_named(lab):
    need(len(lab.cards) > 2, "three GPUs")
    lab.up_with()
    job = lab.finish("--gpus=3", "lag", WORK_S, launcher="srun -n3 --overcommit --gpus-per-task=1")
    assert "Rank 1" in lab.expect(job, "gpu_straggler")


@check
def failures_for_want_of_a_gpu_or_its_memory_are_explained(lab):
    lab.up_with()
    lab.expect(lab.finish("", "multiply", 1), "gpu_not_requested")
    lab.expect(lab.finish("--gpus=1", "multiply", 1, 1, 1), "gpu_not_visible")
    lab.expect(lab.finish("--gpus=1", "hold", 1, 2), "gpu_out_of_memory")


@check
def a_stranger_is_not_credited_and_keeps_its_gpu(lab):
    lab.up_with()
    every = f"--gpus={len(lab.cards)}"
    job = lab.submit(every, "--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    with lab.stranger("multiply", 600) as stranger:
        time.sleep(6)
        lab.open_gate()
        lab.wait_done(job)
        used = lab.json("usage", job)
        assert used["gpu_busy_s"] == used["gpu_memory_peak_bytes"] == 0, used
        wait_until(lambda: "occupied" in [gpu["state"] for gpu in lab.gpus()], "the GPU to be occupied")
        waiting = lab.submit(every, "--wrap=true")
        for said in lab.expect(waiting, "gpu_occupied"), lab.run("sinfo", "-R", "-o", "%200E"):
            assert str(stranger.pid) in said and getpass.getuser() in said, said
    lab.wait_done(waiting)


@check
def the_job_that_passes_its_share_is_the_one_stopped(lab):
    lab.up_with()
    assert float(lab.run("srun", lab.share(0.25), "printenv", "XLA_PYTHON_CLIENT_MEM_FRACTION")) < 0.25
    neighbour = lab.launch(lab.share(0.25), "hold", 600, 0.1)
    lab.wait_ready(neighbour)
    greedy = lab.launch(lab.share(0.25), "hold", 600, 0.6, launcher="echo $$ >pid; exec")
    pid, output = int(lab.wait_text("pid")), lab.work / f"slurm-{greedy}.out"
    wait_until(lambda: "ready" in output.read_text() or not process_state(pid), "the job to take the memory")
    began = time.monotonic()
    wait_until(lambda: not process_state(pid), "the job to be stopped")
    took_s = time.monotonic() - began
    lab.wait_done(greedy)
    assert (lab.state(greedy), lab.state(neighbour)) == ("OUT_OF_MEMORY", "RUNNING")
    assert "its share" in lab.expect(greedy, "gpu_out_of_memory") and took_s < 2, f"it took {took_s:.1f} s"
    return f"within {took_s:.1f} s"


@check
def a_retry_gets_a_larger_share(lab):
    lab.up_with()
    assert lab.state(lab.finish(f"{lab.share(0.2)} --retry=1", "hold", 4, 0.25)) == "COMPLETED"


@check
def shards_and_mps_mean_their_part_of_the_memory(lab):
    lab.up_with("", f"Gres=gpu:{len(lab.cards)},shard:{4 * len(lab.cards)}")
    for option in "--gres=shard:1", "--gres=mps:25":
        assert lab.state(lab.finish(option, "hold", 30, 0.4)) == "OUT_OF_MEMORY"


@check
def idle_gpus_are_taken_back_and_busy_ones_are_not(lab):
    lab.up_with(f"IdleGpuTime=0:{WORK_S}", f"Gres=gpu:{len(lab.cards)}")
    every = f"--gpus={len(lab.cards)}"
    busy = lab.launch(every, "multiply", 1.5 * WORK_S)
    idle, waiting = lab.launch(every, "hold", 600, 0.1), lab.submit(every, "--wrap=true")
    for job in busy, idle, waiting:
        lab.wait_done(job)
    assert (lab.state(busy), lab.state(idle)) == ("COMPLETED", "CANCELLED")
    assert "have been idle" in lab.output_of(idle) and lab.expect(idle, "gpu_idle_limit")


@check
def an_applications_own_xid_drains_nothing(lab):
    lab.up_with()
    job = lab.finish("--gpus=1", "fault")
    time.sleep(3)
    assert lab.state(job) == "FAILED" and "gpu_fault" not in lab.findings(job)
    assert {gpu["state"] for gpu in lab.gpus()} == {"in_service"}


@check
def an_operator_drains_and_resumes_one_gpu(lab):
    lab.up_with()
    lab.run("scontrol", "update", f"NodeName={lab.node}", "Gpu=0", "State=DRAIN", "Reason=checking")
    job = lab.submit(f"--gpus={len(lab.cards)}", "--wrap=true")
    lab.run("srun", "true")
    assert lab.state(job) == "PENDING" and "checking" in lab.run("sinfo", "-R", "-o", "%200E")
    lab.run("scontrol", "update", f"NodeName={lab.node}", "Gpu=0", "State=RESUME")
    lab.wait_done(job)


@check
def the_agent_leaves_an_unused_gpu_free_to_be_reset(lab):
    need(Path("/dev/nvidiactl").exists(), "NVIDIA's device files")
    lab.up_with()
    lab.finish("--gpus=1", "multiply", 3)
    descriptors = Path(f"/proc/{lab.pid('agent-' + lab.node)}/fd")
    wait_until(lambda: not any(os.path.realpath(fd).removeprefix("/dev/nvidia").isdigit()
                               for fd in descriptors.iterdir()), "the agent to close the GPU")


@check
def a_faulty_gpu_is_taken_out_of_service(lab):
    raise Skip("no fault can be caused safely, so only the stand-in tries it")


def find_cards():
    """Returns the GPUs that PyTorch sees, or raises Skip."""
    found = subprocess.run([sys.executable, LOAD, "describe"], capture_output=True, text=True)
    complaint = found.stderr.strip().rpartition("\n")[2]
    need(not found.returncode, f"PyTorch ({complaint}); name a Python that has it in GPU_PYTHON")
    cards = json.loads(found.stdout)
    need(cards, "a GPU, and PyTorch finds none")
    return cards


def run(function, cards):
    lab, name = Lab(cards), function.__name__.replace("_", " ")
    try:
        note = function(lab)
        result = "ok"
    except Skip as reason:
        result, note = "skipped", reason
    except Exception:
        result, note = "FAILED", "\n" + traceback.format_exc()
    finally:
        lab.dispose()
    print(f"{result:8}{name}{f': {note}' if note else ''}", flush=True)
    return result


def main(*names):
    try:
        cards = find_cards()
    except Skip as reason:
        print(f"gpu-check: skipped, because {reason}")
        return 0
    print("gpu-check:", ", ".join(card["name"] for card in cards), flush=True)
    results = [run(function, cards) for function in CHECKS
               if not names or any(name in function.__name__ for name in names)]
    counts = [f"{results.count(each)} {each.lower()}" for each in ("ok", "skipped", "FAILED")]
    print("gpu-check:", ", ".join(counts))
    return "FAILED" in results


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
