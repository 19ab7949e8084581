"""`rota check --config`."""
import pytest

SITE = """SlurmctldHost=head
AccountingStoragePass=secret
SchedulerParameters=bf_continue
TopologyPlugin=topology/tree
NodeName=n[1-2] NodeAddr=10.0.0.[1-2] CPUs=4 Gres=gpu:1
PartitionName=a Nodes=ALL PriorityJobFactor=5
PartitionName=b Nodes=ALL PriorityJobFactor=9
"""


def check(cluster, *options):
    return cluster.attempt("rota", "check", "--config", cluster.config, *options)


def test_differences_are_listed_apart_from_harmless_keys(make_cluster):
    cluster = make_cluster(SITE)
    (cluster.root / "cgroup.conf").write_text("CgroupAutomount=yes\nConstrainCores=yes\nAllowedRAMSpace=150")
    (cluster.root / "gres.conf").write_text("Name=gpu File=/dev/nvidia0 Cores=0-3\n")
    (cluster.root / "topology.conf").write_text("SwitchName=s Nodes=n[1-2]\n")
    result = check(cluster)
    title, partitions, memory, harmless, verdict = result.stdout.splitlines()
    assert result.returncode == 0 and title == "Would behave differently:"
    assert "rota.conf:6: PriorityJobFactor" in partitions
    assert "PriorityTier (and on 1 more line)" in partitions
    assert "cgroup.conf:3: AllowedRAMSpace" in memory and "MemSpecLimit" in memory
    assert harmless.partition(": ")[2].split(", ") == [
        "SlurmctldHost", "AccountingStoragePass", "SchedulerParameters=bf_continue", "NodeAddr", "Cores",
        "CgroupAutomount"]
    assert verdict == "rota would start, with 2 declared nodes and 2 partitions."
    assert check(cluster, "--strict").returncode == 1 and not cluster.dir.exists()


def test_one_check_finds_every_rule_that_rota_would_not_enforce(make_cluster):
    rules = ["CliFilterPlugins=lua", "VSizeFactor=110", "AccountingStorageEnforce=limits,wckeys",
             "SchedulerParameters=max_array_tasks=9", "NodeName=n1 RestrictedCoresPerGPU=2",
             "PartitionName=a MaxCPUsPerSocket=2", "PartitionName=b ExclusiveTopo=YES", "KilWait=3"]
    result = check(make_cluster("\n".join(rules)))
    refused = result.stdout.splitlines()[1:-1]
    assert result.returncode == 1 and len(refused) == len(rules)
    assert all(f"rota.conf:{number}: " in line for number, line in enumerate(refused, 1))


@pytest.mark.parametrize("text, said", [("Include nowhere.conf", "nowhere.conf"), ("\0\1", "rota.conf")])
def test_a_file_that_cannot_be_read_fails_the_check(make_cluster, text, said):
    result = check(make_cluster(text))
    assert result.returncode == 1 and said in result.stdout and "would not start" in result.stdout
