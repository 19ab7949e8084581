"""Follows docs/maintenance.md: upgrades a cluster of the last release one machine at a time, under jobs."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BIN, ROOT, process_state, wait_until

pytestmark = pytest.mark.slow

RELEASE = "8bb8590"
NODES = "n1", "n2", "n3"


@pytest.fixture(scope="module")
def released_build(tmp_path_factory):
    """The release's build folder. ROTA_RELEASED_BUILD may name one that exists, to save building it."""
    if "ROTA_RELEASED_BUILD" in os.environ:
        return Path(os.environ["ROTA_RELEASED_BUILD"])
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone's history lacks {RELEASE}")
    source = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-xC", source], input=archive.stdout, check=True)
    subprocess.run(["make", "-C", source, "BUILD_TYPE=None", "INSTALL_PACKAGES=no"], check=True)
    return source / "build"


def install(machine, build):
    """Puts each file in place by renaming it, as a package manager does."""
    tree = machine.dir.parent / "installed"
    for source in [*build.glob("bin/*"), *build.glob("libexec/**/*")]:
        if not source.is_dir():
            target = tree / source.relative_to(build)
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(source, f"{target}.new", follow_symlinks=False)).rename(target)
    machine.env = {**machine.env, "PATH": f"{tree}/bin:/usr/bin:/bin"}
    return machine


def upgrade(machine):
    install(machine, BIN.parent)
    daemons = [int(path.read_text()) for path in machine.dir.glob("*.pid")]
    for pid in daemons:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not any(map(process_state, daemons)), "the daemons to stop")
    machine.run("rota", "up")
    for path in machine.dir.glob("*.pid"):
        program = Path(f"/proc/{int(path.read_text())}/exe").readlink()
        assert program.read_bytes() == (BIN.parent / "libexec" / program.name).read_bytes()


def test_a_cluster_is_upgraded_one_node_at_a_time_under_running_jobs(make_cluster, released_build):
    head = install(make_cluster(), released_build).listen()
    nodes = {name: install(head.machine(name), released_build) for name in NODES}
    for name, node in nodes.items():
        node.run("rota", "join", head.run("rota", "token", "--trust=admins"), "--name", name, "--cpus=4")

    # Each script lasts through the whole upgrade, and then starts a step with its own node's commands.
    scripts = {name: node.submit("-w", name, "--wrap", f"echo began; {head.gate}; srun echo step")
               for name, node in nodes.items()}
    wide = nodes["n1"].submit("-N3", "--wrap", f"srun sh -c 'echo began; {head.gate}; echo ended'")
    waiting = head.submit(f"--dependency=afterok:{wide}", "--wrap", "echo followed")
    wait_until(lambda: head.wait_text(f"slurm-{wide}.out").count("began") == 3, "the wide step")

    sweeps = []
    for machine in head, *nodes.values():
        sweeps.append(head.submit("--array=1-60", "-o", "/dev/null", "--wrap",
                                  "echo $SLURM_ARRAY_JOB_ID.$SLURM_ARRAY_TASK_ID >>ran; sleep 0.05"))
        upgrade(machine)
        # A step now spans nodes of both releases, whichever release its srun is of.
        for origin in head, nodes["n3"]:
            assert sorted(origin.run("srun", "-N3", "printenv", "SLURMD_NODENAME").split()) == list(NODES)
        assert {head.queued(job, "%T") for job in [*scripts.values(), wide]} == {"RUNNING"}

    head.open_gate()
    assert [head.output_of(job) for job in scripts.values()] == ["began\nstep\n"] * 3
    assert sorted(head.output_of(wide).split()) == ["began"] * 3 + ["ended"] * 3
    assert head.output_of(waiting) == "followed\n"
    head.wait_done(*sweeps)
    ran = (head.work / "ran").read_text().split()
    assert sorted(ran) == sorted(f"{sweep}.{task}" for sweep in sweeps for task in range(1, 61))
    assert set(head.run("sacct", "-DXnP", "-o", "State").split()) == {"COMPLETED"}


def test_a_node_of_the_last_release_runs_nothing_outside_its_container(make_cluster, released_build):
    head = make_cluster().listen()
    node = install(head.machine("n1"), released_build)
    node.run("rota", "join", head.run("rota", "token", "--trust=admins"), "--name", "n1", "--cpus=2")
    (head.work / "programs").write_text("0-1 touch ran\n")
    image, cause = "--container-image=./image.sqsh", "rota on n1 is too old"
    job = head.submit(image, "--wrap", "touch ran")
    assert cause in head.output_of(job) and head.queued(job, "%T") == "FAILED"
    assert cause in head.refusal("srun", image, "touch", "ran")
    assert cause in head.refusal("srun", "-n2", image, "--multi-prog", "programs")
    assert not (head.work / "ran").exists()
