"""Makes v1 cgroups below the test's own cgroup, to stand in for a container."""
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import wait_until


def own_group(controller):
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controller}{path}")
    return None


def try_to_remove(group):
    try:
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)
    except OSError:
        return False
    return True


@contextmanager
def container(controller, settings):
    """Gives the command prefix that runs a program in a cgroup whose parent has these settings."""
    parent = own_group(controller)
    if not parent or not os.access(parent, os.W_OK):
        pytest.skip(f"this user can make no v1 {controller} groups here")
    outer = Path(tempfile.mkdtemp(prefix="test-", dir=parent))
    try:
        for name, value in settings.items():
            (outer / name).write_text(str(value))
        (outer / "inner").mkdir()
        yield "sh", "-c", f'echo $$ >{outer}/inner/cgroup.procs && exec "$@"', "sh"
    finally:
        wait_until(lambda: try_to_remove(outer), f"{outer} to empty")
