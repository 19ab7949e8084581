"""Tests Pyxis's options with the real Apptainer and Podman, each of which is skipped where it cannot run."""
import json
import os
import pwd
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import images
from harness import BIN, Cluster, wait_until
from terminals import Terminal
from test_mpi import ONE_MACHINE, RECIPES, SOURCES, lines, needs_pmix, world

pytest_plugins = ["shared_clusters"]

NODES = "NodeName=n[1-2] CPUs=4 RealMemory=4000\n"


def start_site(cluster, runtime, oci_runtime, user):
    """Returns the started cluster as the user sees it, with `tree` and `archive` as its images."""
    cluster.config.write_text(f"{NODES}ContainerRuntime={runtime}\n"
                              f"ContainerFolder={cluster.root}/containers\n")
    if user and runtime == "podman":
        cluster.host = images.with_subordinate_ids(cluster.root, user.pw_name)
    site = cluster.up().as_user(user) if user else cluster.up()
    for name in "containers", "runtime", "home":
        (site.root / name).mkdir()
        if user:
            os.chown(site.root / name, user.pw_uid, user.pw_gid)
    site.admin = cluster
    site.runtime, site.uid = runtime, user.pw_uid if user else os.getuid()
    site.tree = images.make_tree(site.root / "tree")
    site.archive = images.make_archive(site.tree, site.root / "small.tar")
    if user:
        subprocess.run(["chown", "-Rh", f"{user.pw_uid}:{user.pw_gid}", site.tree], check=True)
    site.env = {**site.env, **images.private_settings(site.root / "runtime", oci_runtime),
                "HOME": f"{site.root}/home", "PATH": f"{site.env['PATH']}:{images.folder_of(runtime)}"}
    return site


def end_podmans_helper(site):
    """Ends the process that rootless Podman leaves, so that a job starts the next, as on a real node."""
    if site.runtime == "podman":
        site.attempt("podman", "system", "migrate")


@pytest.fixture(scope="module", params=["apptainer", "apptainer as nobody", "podman with crun",
                                        "podman with crun as nobody", "podman with runc as nobody"])
def shared_cluster(request):
    runtime, _, name = request.param.partition(" as ")
    runtime, _, oci_runtime = runtime.partition(" with ")
    if not images.BUSYBOX or not images.folder_of(runtime):
        pytest.skip(f"{runtime} or BusyBox is not installed")
    if (name or runtime == "podman") and os.geteuid() != 0:
        pytest.skip("this needs root")
    if name and runtime == "podman" and subprocess.call(["unshare", "--mount", "cat", "/etc/subuid"]):
        pytest.skip("this needs mount namespaces and subordinate ids")
    cluster, site = Cluster(NODES), None
    try:
        site = start_site(cluster, runtime, oci_runtime, pwd.getpwnam(name) if name else None)
        image = [images.CGROUP_OPTIONS[oci_runtime], f"{site.tree}:O"] if oci_runtime else [site.tree]
        probe = site.attempt(runtime, *images.PROBES[runtime], *image, "true")
        if probe.returncode:
            pytest.skip(f"{request.param} cannot run here: {probe.stderr}")
        if runtime == "podman":
            site.run("podman", "rm", "--all", "--force")
        end_podmans_helper(site)
        yield site
    finally:
        if site:
            end_podmans_helper(site)
        assert not cluster.dispose()


@pytest.fixture
def site(emptied):
    return emptied


def assert_nothing_is_left(site):
    wait_until(lambda: not site.run("squeue", "-h"), "the queue to empty")
    assert not [path for path in (site.root / "containers").iterdir() if path.suffix != ".lock"]
    if site.runtime == "podman":
        assert not site.run("podman", "ps", "--all", "--quiet")
        end_podmans_helper(site)


def skip_unless_images_unpack(site):
    if (site.runtime, site.uid) == ("apptainer", 0) and \
            site.attempt("apptainer", "exec", site.tree, "true").returncode:
        pytest.skip("as root, Apptainer unpacks images only with every capability")


def test_the_tasks_of_a_node_share_one_container(site):
    (site.work / "data").mkdir(exist_ok=True)
    (site.work / "data/given").write_text("given\n")
    report = """echo $SLURM_PROCID $(cat /etc/marker given) $(id -u) $(readlink /proc/self/ns/mnt) \
        $(touch new 2>/dev/null || echo ro); exit $((SLURM_PROCID * 3))"""
    result = site.attempt("srun", "-n2", "-N1", f"--container-image={site.tree}",
                          "--container-mounts=./data:/data:ro", "--container-workdir=/data",
                          "--no-container-remap-root", "sh", "-c", report)
    first, second = sorted(line.split() for line in result.stdout.splitlines())
    assert first[:4] == ["0", "inside", "given", str(site.uid)] and first[5] == "ro"
    assert second[1:] == first[1:] and result.returncode == 3
    assert_nothing_is_left(site)


def test_a_script_runs_inside_with_its_runtime_confined_and_is_measured(site):
    work = "awk 'BEGIN { s = \"x\"; for (i = 0; i < 26; i++) s = s s }'"
    job = site.submit(f"--container-image={site.tree}", f"--container-mounts={site.work}",
                      "--container-remap-root",
                      "--wrap", f"{work}; echo $$ $(id -u) $(cat /etc/marker) >started; {site.gate}")
    pid, *facts = site.wait_text("started").split()
    assert facts == ["0", "inside"]

    def groups(process):
        return Path(f"/proc/{process}/cgroup").read_text()

    def descendants(process):
        children = subprocess.run(["pgrep", "-P", process], capture_output=True, text=True).stdout.split()
        return [found for child in children if child != pid for found in (child, *descendants(child))]

    shepherd = re.search(r"PPid:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    helpers = descendants(shepherd)
    assert len(helpers) >= 2 and {groups(helper) for helper in helpers} == {groups(pid)}
    site.open_gate()
    site.wait_state(job, "COMPLETED")
    (site.work / "gate").unlink()
    assert not [helper for helper in helpers if Path(f"/proc/{helper}").exists()]
    assert json.loads(site.run("rota", "usage", job, "--json"))["memory_peak_bytes"] >= 2 ** 26
    assert_nothing_is_left(site)


def test_a_named_container_keeps_its_files_and_its_image_is_fetched_once(site):
    skip_unless_images_unpack(site)
    calls, spy = site.work / "calls", site.work / site.runtime
    program = images.folder_of(site.runtime) / site.runtime
    spy.write_text(f'#!/bin/sh\necho "$@" >>{calls}\nexec {program} "$@"\n')
    spy.chmod(0o755)
    job = site.submit("-N1", "-n2", "--wrap", "sleep infinity")
    site.wait_state(job, "RUNNING")
    srun, box, saved = ("srun", f"--jobid={job}", "-n1"), "--container-name=box", f"./{site.runtime}.img"
    env = {"ROTA_CONTAINER_RUNTIME": str(spy), "PYXIS_CONTAINER_IMAGE": str(site.archive)}
    site.run(*srun, "-n2", box, "--container-writable", "sh", "-c",
             "echo $SLURM_PROCID >/app/rank$SLURM_PROCID", env=env)
    assert site.run(*srun, box, "--container-image=", "--container-readonly", "sh", "-c",
                    "cat /app/rank*; touch /app/x || echo ro", env=env) == "0\n1\nro"
    assert not site.run(*srun, "--no-container-writable", "ls", "/app", env=env)
    assert "exists already" in site.refusal(*srun, f"{box}:create", "true", env=env)
    site.run(*srun, box, f"--container-save={saved}", "true", env=env)
    assert site.run(*srun, f"--container-image={saved}", "cat", "/app/rank1", env=env) == "1"
    site.run(*srun, "--container-image=", "test", "!", "-e", "/etc/marker", env=env)
    site.run("scancel", job)
    assert calls.read_text().count(f"docker-archive:{site.archive}") == 1
    assert_nothing_is_left(site)


def test_the_image_and_its_entry_point_set_variables(site):
    show = "sh", "-c", """echo $KEPT $LOST $OWN ${ENTERED:-no} $RANK/$WORLD_SIZE \
        $(grep -c " $OLD_HOME " /proc/mounts)"""
    env = {"KEPT": "job", "LOST": "job", "OWN": "job", "OLD_HOME": site.env["HOME"],
           "PYXIS_CONTAINER_IMAGE": str(site.archive)}
    result = site.attempt("srun", "--container-env=KEPT", "--container-entrypoint",
                          "--container-entrypoint-log", "--container-mount-home", *show, env=env)
    assert result.stdout == "job image job yes 0/1 1\n" and "entered with job" in result.stderr
    assert site.run("srun", "--no-container-entrypoint", "--no-container-mount-home", *show,
                    env={**env, "PYXIS_CONTAINER_ENTRYPOINT": "1"}) == "image image job no 0/1 0"


@pytest.mark.parametrize("kind", ["docker", "enroot"])
def test_a_named_container_keeps_its_images_folder_variables_and_entry_point(site, kind):
    """MLPerf's launchers make the container in one step, and then run ./run_and_time.sh in it."""
    skip_unless_images_unpack(site)
    image = site.archive
    if kind == "enroot":
        mksquashfs = shutil.which("mksquashfs", path=site.env["PATH"])
        if site.runtime != "apptainer" or not mksquashfs:
            pytest.skip("this needs Apptainer and mksquashfs")
        image = images.make_enroot_image(site.tree, site.root / "small.sqsh", mksquashfs)
    show = "sh -c 'echo $(pwd) $KEPT $LOST ${ENTERED:-no} $RANK'"
    script = f"""
        srun -n1 --container-image={image} --container-name=box {show}
        srun -n1 --container-name=box --container-entrypoint --container-entrypoint-log \
            --container-env=KEPT {show}"""
    result = site.attempt("salloc", "sh", "-ec", script, env={"KEPT": "job", "LOST": "job"})
    assert result.stdout == "/app image image no 0\n/app job image yes 0\n", result.stderr
    assert "entered with job" in result.stderr


def test_a_container_is_private_and_is_removed_although_its_agent_was_killed(site):
    job = site.submit("-wn1", "--wrap", f"srun --container-image={site.tree} --container-name=box "
                      "sh -c 'echo began; while :; do sleep 1; done'")
    wait_until(lambda: "began" in site.wait_text(f"slurm-{job}.out"), "the step to begin")
    [folder] = (site.root / "containers").glob("rota-containers-*")
    assert (folder.stat().st_uid, folder.stat().st_mode & 0o777) == (site.uid, 0o700)
    assert "no container of that name" in site.refusal("srun", "-wn1", "--container-name=box", "true")
    site.admin.kill("agent-n1")
    site.admin.run("rota", "up")
    site.run("scancel", job)
    assert_nothing_is_left(site)


def test_a_container_outlasts_signals_and_can_be_joined_with_a_terminal(site):
    script = """note() { read -r line </etc/marker; echo $line >>signals; }
        trap note USR1; trap 'note; exit' TERM
        readlink /proc/self/ns/mnt >namespace; while :; do sleep 0.1; done"""
    job = site.submit(f"--container-image={site.tree}", "--container-name=shell",
                      f"--container-mounts={site.work}", "--wrap", script)
    namespace = site.wait_text("namespace").strip()
    site.run("scancel", "--full", "--signal=USR1", job)
    site.wait_text("signals")
    with Terminal(site, "srun", f"--jobid={job}", "--overlap", "--container-name=shell:exec", "--pty", "sh",
                  rows=30, columns=100) as terminal:
        assert terminal.ask("stty size </dev/tty") == "30 100"
        assert terminal.ask("readlink /proc/self/ns/mnt") == namespace
        terminal.type("exit 4\n")
        assert terminal.wait() == 4
    site.run("scancel", job)
    assert_nothing_is_left(site)
    assert (site.work / "signals").read_text() == "inside\ninside\n"


@pytest.mark.parametrize("library", ["openmpi", "mpich"])
def test_ranks_in_containers_form_one_world(site, library):
    if library == "openmpi" and not (BIN.parent / "libexec/rota-pmix").exists():
        pytest.skip("built without PMIx")
    subprocess.run(RECIPES[library].format(sources=SOURCES, out=site.work / library), shell=True, check=True)
    mounts = f"--container-mounts=/usr:/usr:ro,/etc/alternatives:/etc/alternatives:ro,{site.work}:/app"
    # The two nodes share one machine, but a container cannot open the other's descriptors.
    env = {**ONE_MACHINE, "UCX_POSIX_USE_PROC_LINK": "n"}
    output = site.run("srun", "-N2", "--ntasks-per-node=2", f"--container-image={site.tree}", mounts,
                      "--container-remap-root", f"/app/{library}", env=env)
    assert lines(output) == world(2, 2, 2, 2)


@needs_pmix
@pytest.mark.parametrize("tasks", ["-n1", "-n2"])
def test_pmix_takes_a_rank_without_credentials_only_in_a_container(site, tasks):
    program = site.work / "ranks"
    subprocess.run(RECIPES["openmpi"].format(sources=SOURCES, out=program), shell=True, check=True)
    command = "-N1", tasks, "env", "PMIX_SECURITY_MODE=none", "PMIX_MCA_psec=none", program
    mounts = f"--container-mounts=/usr:/usr:ro,/etc/alternatives:/etc/alternatives:ro,{site.work}"
    site.run("srun", f"--container-image={site.tree}", mounts, *command, env=ONE_MACHINE)
    assert site.attempt("srun", *command, env=ONE_MACHINE).returncode


def test_a_runtimes_failure_is_quoted(site):
    (site.root / "empty").mkdir()
    error = site.refusal("srun", f"--container-image={site.root}/empty", "true")
    assert f"cannot start the container {site.root}/empty: {site.runtime} failed: " in error
    assert_nothing_is_left(site)


def test_enroot_imports_once_and_removes_each_container(make_cluster, tmp_path):
    lab = make_cluster(f"{NODES}ContainerFolder={tmp_path}\n").up()
    if not images.BUSYBOX or lab.attempt("unshare", "-rm", "true").returncode:
        pytest.skip("this needs BusyBox and user namespaces")
    tree, stand_in = images.make_tree(lab.root / "tree"), lab.root / "enroot"
    stand_in.write_text(f"""#!/bin/bash
        echo "$1 ${{@: -1}}" >>{lab.work}/calls
        case $1 in
          import | export) echo hsqs >"${{@: -2:1}}" ;;
          start) PATH=/bin:/usr/bin exec unshare -rm --root={tree} "${{@: -3}}" ;;
        esac""")
    stand_in.chmod(0o755)
    script = "srun -n2 cat /etc/marker; srun -n1 --container-save=saved.sqsh true"
    assert lab.run("salloc", "-N1", "-n2", "--container-image=host#a/b:1", "sh", "-c", script,
                   env={"ROTA_CONTAINER_RUNTIME": str(stand_in)}) == "inside\ninside"
    calls = (lab.work / "calls").read_text().splitlines()
    assert calls[0] == "import docker://host#a/b:1" and (lab.work / "saved.sqsh").exists()
    assert [call.split()[0] for call in calls[1:]] == "create start remove create start export remove".split()


def test_a_container_that_cannot_start_gives_an_error_and_a_finding(lab):
    (lab.work / "text.sqsh").write_text("not an image")
    (lab.work / "real.sqsh").write_text("hsqs")
    absent = {"ROTA_CONTAINER_RUNTIME": "/nonexistent/enroot"}
    for option, env, cause in [
        ("--container-image=./absent.sqsh", {}, "cannot read the image on this node: No such file"),
        ("--container-image=text.sqsh", {}, "the file is no image"),
        ("--container-image=real.sqsh", absent, "no container runtime for it; install /nonexistent"),
        ("--container-image=real.sqsh", {"ROTA_CONTAINER_RUNTIME": "podman"}, "podman cannot read this kind"),
        ("--container-name=box", {}, "the job has no container of that name on this node"),
    ]:
        assert cause in lab.refusal("srun", option, "true", env=env)
        job = lab.submit("--export=NIL,ROTA_CONTAINER_RUNTIME", option, "--wrap", "true", env=env)
        assert cause in lab.output_of(job)
        finding = json.loads(lab.run("rota", "why", job, "--json"))["findings"][0]
        assert finding["code"] == "cannot_start" and cause in finding["text"]
    assert "write SOURCE:TARGET" in lab.attempt("salloc", "--container-mounts=data", "true").stderr
    assert "no effect without" in lab.attempt("srun", "-v", "--container-writable", "true").stderr
    assert "give 1 or 0" in lab.attempt("sbatch", "--container-image=x", "--wrap", "true",
                                        env={"PYXIS_CONTAINER_WRITABLE": "maybe"}).stderr
