"""Tests pure cgroup v2 under a real systemd in QEMU, for root and for a user, and what a logout does to jobs.

The tests need qemu-system-x86, busybox-static, cpio, systemd, libpam-systemd, dbus, dbus-user-session,
polkitd and a Debian kernel. If the kernel is not installed, ROTA_TEST_KERNEL names a folder where it is
unpacked.
"""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BIN, ROOT

GUEST = Path(__file__).with_name("guest")
KERNEL_ROOT = Path(os.environ.get("ROTA_TEST_KERNEL", "/"))
MODULES = ("virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci netfs fscache 9pnet "
           "9pnet_virtio 9p").split()
PROGRAMS = "qemu-system-x86_64", "busybox", "cpio", "busctl", "dbus-daemon", "pkcheck"
TIMEOUT_S = 1200
AT_LOGOUT = {
    "root uninstalled up": "RemoveIPC=no", "root uninstalled doctor": "1",
    "root uninstalled job": "ls: cannot access '/",
    "root installed up": "quiet", "root installed doctor": "0", "root installed job": "/dev/shm/installed",
    "nobody plain up": "quiet", "nobody plain agent": "session-", "machine plain job": "/dev/shm/plain",
    "nobody killing up": "enable-linger nobody", "nobody killing agent": "session-",
    "nobody lingering up": "turned on lingering", "nobody lingering agent": "user@",
    "machine lingering job": "/dev/shm/lingering", "machine lingering controller": "COMPLETED",
}


def make_initramfs(folder, release):
    shutil.copytree(GUEST, folder / "guest")
    shutil.copy(ROOT / "packaging/logind.conf", folder / "guest")
    shutil.copy(GUEST / "init", folder)
    shutil.copy(shutil.which("busybox"), folder)
    modules = KERNEL_ROOT / "lib/modules" / release
    found = [path for name in MODULES for path in modules.rglob(f"{name}.ko*")]
    (folder / "modules").write_text("".join(f"{Path(shutil.copy(path, folder)).name}\n" for path in found))
    (folder / "build").write_text(str(BIN.parent))
    subprocess.run("find . | cpio --quiet -o -H newc >../initramfs", shell=True, cwd=folder, check=True)
    return folder.parent / "initramfs"


@pytest.mark.slow
def test_jobs_are_confined_under_systemd_and_outlive_a_logout(tmp_path):
    kernel = max(KERNEL_ROOT.glob("boot/vmlinuz-*"), default=None)
    if not kernel or not all(map(shutil.which, PROGRAMS)):
        pytest.skip("it needs the packages that the head of this file names")
    initramfs = make_initramfs(tmp_path / "root", kernel.name.removeprefix("vmlinuz-"))
    console = tmp_path / "console"
    subprocess.run(
        ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "1024", "-nodefaults",
         "-nic", "none", "-display", "none", "-serial", f"file:{console}", "-no-reboot",
         "-kernel", kernel, "-initrd", initramfs, "-append", "console=ttyS0 loglevel=1 panic=-1",
         "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"],
        stdin=subprocess.DEVNULL, timeout=TIMEOUT_S, check=True)
    said = console.read_text(errors="replace")
    seen = dict(re.findall(r"^seen (.*?): (.*)$", said, re.MULTILINE))
    each = {"doctor": "cgroup v2 limits", "oom": "OUT_OF_MEMORY perl", "peak": "cgroup_v2 60M", "cpuset": "1",
            "step": "job3.1/step0", "unreserved": "OUT_OF_MEMORY other jobs left",
            "together": "OUT_OF_MEMORY COMPLETED", "leftovers": "0"}
    expected = {f"{user} {name}": value for user in ("root", "nobody") for name, value in each.items()}
    assert seen == {"machine hierarchy": "cgroup2fs", **expected, **AT_LOGOUT}, said
