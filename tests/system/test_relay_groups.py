"""The helpers of a step use no group that the step's owner has lost."""
from pathlib import Path

import pytest

from test_lost_groups import GID, site  # noqa: F401
from test_tree import relay_of


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_relay_has_the_same_gid_as_its_tasks(site, is_lost):  # noqa: F811
    head = site.head
    as_group = ("setpriv", f"--reuid={site.user.pw_uid}", f"--regid={GID}", "--clear-groups")
    job = int(head.run(*as_group, f"{head.root}/bin/sbatch", "--parsable", "--hold", "-n2", "--wrap",
                       f"srun sh -c 'id -g >gid.$SLURM_PROCID; {head.gate}'"))
    if is_lost:
        site.databases.set_members()
    head.run("scontrol", "release", job)
    expected = site.user.pw_gid if is_lost else GID
    assert int(head.wait_text("gid.0")) == expected
    relay = Path(f"/proc/{relay_of(head, 'n1')}/status").read_text()
    assert f"\nGid:\t{expected}\t{expected}\t" in relay
