"""The black-box cases in tests/conformance. Each folder runs on a cluster of its own."""
import os
import pwd
import subprocess

import pytest

from harness import ROOT, free_address

CASES = ROOT / "tests/conformance"
FOLDERS = sorted({case.parent.relative_to(CASES) for case in CASES.glob("*/**/*.sh")})
# The cases add users and groups, so they get a copy of /etc that nothing else sees.
WITH_PRIVATE_ETC = ["unshare", "--mount", "sh", "-c",
                    'cp -a /etc "$0" && mount --bind "$0" /etc && exec "$@"']
# The daemons must see the same users as the cases.
START_AND_RUN = 'rota up --config "$0" --local-nodes >/dev/null && exec "$@"'


@pytest.mark.parametrize("folder", FOLDERS, ids=str)
def test_conformance(make_cluster, folder):
    cluster, prefix = make_cluster(), []
    if any("new_user" in case.read_text() for case in (CASES / folder).glob("*.sh")):
        if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode:
            pytest.skip("adding users needs root and a mount namespace")
        cluster.env = cluster.as_user(pwd.getpwnam("nobody")).env
        prefix = [*WITH_PRIVATE_ETC, cluster.root / "etc"]
    settings = {"PATH": cluster.env["PATH"] + ":/usr/sbin:/sbin", "CASE_PORT": free_address().split(":")[1]}
    with cluster.start(*prefix, "sh", "-c", START_AND_RUN, CASES / "lab.conf", CASES / "run", "-j3",
                       CASES / folder, env=settings, stderr=subprocess.STDOUT) as runner:
        report = runner.communicate()[0]
    faults = [line for line in report.splitlines() if not line.startswith("ok ")]
    assert runner.returncode == 0, "\n".join(faults)
