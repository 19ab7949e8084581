"""Tests pools of pilots. Another rota cluster is the outer scheduler."""
import pytest

from harness import BIN, LAB_CONFIG, free_address, wait_until
from pools import add_pool, findings, status, wait_empty


class Centre:
    """An outer cluster, and a private cluster on its login node."""

    def __init__(self, make_cluster, config=""):
        self.outer = make_cluster(LAB_CONFIG + config).up()
        self.head = make_cluster()
        self.head.run("rota", "up", "--listen", free_address())
        self.bin = self.head.root / "bin"
        self.bin.mkdir()
        self.setup = f"Setup={self.head.root}/setup"
        (self.head.root / "setup").write_text(
            f"export ROTA_DIR={self.outer.dir} PATH={self.bin}:{BIN}:$PATH SQUEUE_STATES=failed\n")

    def stand_in(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)


@pytest.fixture
def centre(make_cluster):
    return Centre(make_cluster)


def test_a_new_pool_is_tried_and_sized_by_the_outer_scheduler(centre):
    head, add = centre.head, ("rota", "pool", "add", "p", "Provider=slurm", "MaxNodes=1", centre.setup)
    assert "nowhere" in head.refusal(*add, "Options=-p nowhere")
    assert "not accepted" in head.refusal(*add, "CPUs=99")
    assert "CPUs=4 RealMemory=4000 Lifetime=00:10:00" in head.run(*add, "Options=-p short")
    assert "not accepted" in head.refusal("rota", "pool", "set", "p", "Lifetime=11")
    assert "Lifetime of 10:00" in head.refusal("sbatch", "-t", "20", "--wrap", "true")

    left_s, node = head.output_of(head.submit(
        "--wrap", "echo $((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME)) $SLURM_JOB_NODELIST")).split()
    assert node == "p-1" and 0 < int(left_s) < 600
    pilot = wait_until(lambda: status(head, "p")["nodes"][0]["outer_id"])
    assert centre.outer.run("squeue", "-h", "-o", "%i %l") == f"{pilot} 10:00"
    assert "connected to the controller" in head.run("rota", "pool", "logs", "p", pilot)

    head.run("rota", "pool", "pause", "p")
    head.run("rota", "pool", "set", "p", "LocalJobs=YES")
    job = head.submit("--wrap", "exit 3")
    head.wait_state(job, "FAILED")
    assert "3" in findings(head, job)


@pytest.mark.parametrize("provider", ["slurm", "pbs", "sge"])
def test_a_wide_job_runs_in_one_pilot(make_cluster, provider):
    centre = Centre(make_cluster, f"QsubDialect={'pbs' if provider == 'pbs' else 'sge'}\n")
    centre.stand_in("pbsdsh", 'shift 3; exec "$@"')
    add_pool(centre.head, "p", provider, centre.setup, "MaxNodes=4", "PilotNodes=2", "CPUs=4",
             "ParallelEnvironment=mpi", *(["Options=-l mem_free=1000M"] if provider == "sge" else []))
    assert "RealMemory=" in centre.head.run("rota", "pool", "set", "p", "RealMemory=")
    job = centre.head.submit("-N2", "--wrap", "echo $SLURM_JOB_NODELIST")
    assert centre.head.output_of(job) == "p-[1-2]\n"
    wait_empty(centre.head, "p")
    assert centre.outer.run("sacct", "-nPX", "-o", "NNodes,JobName").count("2|rota-") == 1


def test_a_queued_pilot_is_explained_and_followed_by_its_id(centre):
    head, outer = centre.head, centre.outer
    add_pool(head, "p", "slurm", centre.setup, "MaxNodes=1", "Options=--hold")
    job = head.submit("--wrap", "true")
    wait_until(lambda: "is pending (JobHeldUser)" in findings(head, job))
    pilot = outer.run("squeue", "-h", "-o", "%i")
    assert f"pilot {pilot} is pending (JobHeldUser)" in head.run("rota", "pool", "status")

    centre.stand_in("squeue", "true")
    wait_until(lambda: f"Pilot {pilot} is not shown" in findings(head, job))
    head.run("scancel", job)
    wait_empty(head, "p")
    assert outer.run("squeue", "-h", "-t", "all", "-o", "%i %T") == f"{pilot} CANCELLED"


def test_a_pilot_ends_without_its_controller_and_its_last_job_counts(centre):
    head = centre.head
    add_pool(head, "p", "slurm", centre.setup, "MaxNodes=1")
    job = head.submit("--wrap", f"echo >>started; {head.gate}")
    wait_until((head.work / "started").exists)
    head.kill("controller")
    head.open_gate()
    wait_until(lambda: not centre.outer.run("squeue", "-h"), "the pilot to end")
    head.up()
    head.wait_state(job, "COMPLETED")
    assert (head.work / "started").read_text() == "\n"


@pytest.mark.parametrize("default, settings, memory, request_", [
    ("1G", [], 4096, "-l h_vmem=1024M"),
    ("0", [], 9216, "-l h_vmem=2304M"),
    ("0", ["CPUs=2"], 4608, "-l h_vmem=2304M"),
    ("1G", ["RealMemory=6000"], 6000, "-l h_vmem=1500M"),
    ("1G", ["Options=-l arch=x,mf=2G"], 8192, "-l arch=x,mf=2G")])
def test_a_grid_engine_pilot_offers_the_memory_that_it_asks_for(make_cluster, default, settings, memory,
                                                                request_):
    head = make_cluster().listen()
    (head.root / "setup").write_text(f"""
        qconf() {{ echo 'h_vmem h_vmem MEMORY <= YES YES {default} 0'
                   echo 'mem_free mf MEMORY <= YES NO 0 0'; }}
        qhost() {{ echo HOSTNAME NCPU MEMTOT; echo global - -; echo big 8 64.0G; echo small 4 10.0G; }}
        qsub() {{ echo "$@" >{head.root}/asked; }}
        qstat() {{ :; }}
        export -f qconf qhost qsub qstat""")
    head.run("rota", "pool", "add", "p", "Provider=sge", "MaxNodes=1", f"Setup={head.root}/setup", *settings)
    assert head.run("sinfo", "-h", "-n", "p-1", "-o", "%m") == str(memory)
    assert (head.root / "asked").read_text().endswith(f"-l h_rt=14400 {request_} -w v\n")


def test_a_job_from_rota_sbatch_does_not_call_the_centres_srun(lab):
    (lab.work / "srun").write_text("#!/bin/sh\necho the centre\n")
    (lab.work / "srun").chmod(0o755)
    job = lab.run(f"{BIN}/rota", "sbatch", "--parsable", "--wrap", "srun echo rota",
                  env={"PATH": f"{lab.work}:/usr/bin:/bin"})
    assert lab.output_of(job) == "rota\n"
