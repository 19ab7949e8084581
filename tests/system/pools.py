"""Helpers for the tests of pools."""
import json

from harness import ROOT, wait_until


def add_pool(cluster, name, provider, *settings):
    cluster.run("rota", "pool", "add", name, f"Provider={provider}", "CPUs=2", "RealMemory=1000",
                "IdleTime=0:01", *settings)


def status(cluster, name):
    return json.loads(cluster.run("rota", "pool", "status", name, "--json"))[0]


def wait_empty(cluster, name):
    wait_until(lambda: not status(cluster, name)["nodes"], f"pool {name} to be empty")


def findings(cluster, job):
    report = json.loads(cluster.attempt("rota", "why", job, "--json").stdout)
    return " ".join(finding["text"] for finding in report["findings"])


class Cloud:
    """A pool whose provider is the script `cloud` in this folder."""

    def __init__(self, cluster, name, *settings, fault=None):
        self.dir = cluster.root / name
        self.dir.mkdir()
        if fault:
            (self.dir / "fault").write_text(fault)
        add_pool(cluster, name, f"{ROOT}/tests/system/cloud", f"Options={self.dir}", *settings)

    def made(self):
        path = self.dir / "calls"
        return sorted(path.read_text().split()) if path.exists() else []

    def machines(self):
        return sorted(self.dir.glob("rota-*-*[0-9]"))
