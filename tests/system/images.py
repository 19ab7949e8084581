"""Small local images, and the real runtimes that run them. Nothing is fetched from a network."""
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

BUSYBOX = shutil.which("busybox")
ENTRY_POINT = '#!/bin/sh\necho "entered with $KEPT"\nexport ENTERED=yes\nexec "$@"\n'
# Each of these commands starts a container without rota, to learn whether this machine allows that.
PROBES = {
    "apptainer": ["exec", "--userns"],
    "podman": ["--cgroup-manager=cgroupfs", "run", "--detach", "--network=host",
               "--ulimit=nofile=1024", "--ulimit=nproc=1024", "--rootfs"],
}
CGROUP_OPTIONS = {"crun": "--cgroups=disabled", "runc": "--cgroups=no-conmon"}


def make_tree(root):
    """A root file system with BusyBox. Its links let a test mount /usr and run programs from there."""
    for folder in "bin", "etc", "tmp", "proc", "sys", "dev", "usr", "var/tmp", "root", "home", "app":
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "app").chmod(0o777)
    shutil.copy(BUSYBOX, root / "bin/busybox")
    for name in set(subprocess.check_output([BUSYBOX, "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / name).symlink_to("busybox")
    for name in "lib", "lib64":
        (root / name).symlink_to(f"usr/{name}")
    texts = {"etc/passwd": "", "etc/group": "", "etc/marker": "inside\n", "entry": ENTRY_POINT}
    for name, text in texts.items():
        (root / name).write_text(text)
    (root / "entry").chmod(0o755)
    return root


def make_archive(tree, path):
    """The tree as `docker save` would write it, with variables and an entry point."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as files:
        files.add(tree, ".")
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(os.uname().machine, os.uname().machine)
    config = {
        "architecture": architecture, "os": "linux", "history": [{"created_by": "make_tree"}],
        "config": {"Env": ["PATH=/bin", "KEPT=image", "LOST=image", "PYTORCH_VERSION=2"],
                   "Entrypoint": ["/entry"], "WorkingDir": "/app"},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer.getvalue()).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": ["localhost/small:latest"], "Layers": ["layer.tar"]}]
    with tarfile.open(path, "w") as archive:
        for name, data in [("layer.tar", layer.getvalue()), ("config.json", json.dumps(config).encode()),
                           ("manifest.json", json.dumps(manifest).encode())]:
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return path


def make_enroot_image(tree, path, mksquashfs):
    """The same image as `enroot import` would write it."""
    copy = Path(shutil.copytree(tree, f"{path}.tree", symlinks=True))
    (copy / "etc/environment").write_text("PATH=/bin\nKEPT=image\nLOST=image\nPYTORCH_VERSION=2\n")
    (copy / "etc/rc").write_text('cd "/app" && unset OLDPWD || exit 1\nexec /entry "$@"\n')
    subprocess.run([mksquashfs, copy, path, "-all-root", "-quiet", "-no-progress"], check=True)
    return path


def with_subordinate_ids(folder, user):
    """A host for a cluster, on which the user has the ids that rootless Podman needs."""
    (folder / "ids").write_text(f"{user}:100000:65536\n")
    script = 'mount --bind "$0" /etc/subuid && mount --bind "$0" /etc/subgid && exec "$@"'
    return SimpleNamespace(enter=["unshare", "--mount", "sh", "-c", script, str(folder / "ids")])


def private_settings(folder, oci_runtime):
    """Variables under which each runtime keeps all of its state in the folder."""
    (folder / "storage.conf").write_text(
        f'[storage]\ndriver="vfs"\ngraphroot="{folder}/graph"\nrootless_storage_path="{folder}/graph"\n'
        f'runroot="{folder}/run"\n')
    (folder / "containers.conf").write_text(f'[engine]\ntmp_dir="{folder}/podman"\nevents_logger="none"\n'
                                            f'lock_type="file"\nruntime="{oci_runtime}"\n')
    return {"CONTAINERS_STORAGE_CONF": f"{folder}/storage.conf",
            "CONTAINERS_CONF": f"{folder}/containers.conf",
            "XDG_RUNTIME_DIR": str(folder), "APPTAINER_CACHEDIR": f"{folder}/cache",
            "APPTAINER_CONFIGDIR": f"{folder}/config"}


def folder_of(runtime):
    program = shutil.which(runtime)
    return program and Path(program).parent
