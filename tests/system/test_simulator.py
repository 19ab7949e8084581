"""Tests the files that `rota sim` reads and writes."""
import csv
import gzip
import json
import os

SITE = """NodeName=c1 CPUs=8 RealMemory=8000
NodeName=g1 CPUs=8 RealMemory=8000 Gres=gpu:a100:2
PartitionName=cpu Nodes=c1 Default=YES
PartitionName=gpu Nodes=g1 AllowAccounts=vision
"""


def trace(*jobs):
    """Each job is its arrival, run time, processors and user."""
    return "; MaxNodes: 4\n" + "".join(
        f"{i + 1} {at} -1 {run} {cpus} -1 -1 -1 -1 -1 1 {user} -1 -1 0 -1 -1 -1\n"
        for i, (at, run, cpus, user) in enumerate(jobs))


def test_a_gzipped_trace_is_reported_by_user_by_width_and_by_job(make_cluster):
    c = make_cluster()
    packed = gzip.compress(trace((0, 100, 4, 7), (0, 100, 4, 7), (0, 20, 1, 8), (0, 20, 5, 8)).encode())
    (c.work / "t.swf.gz").write_bytes(packed)
    result = json.loads(c.run("rota", "sim", "t.swf.gz", "--policy", "fifo", "--json",
                              "--starts", "starts.csv"))
    assert [(user["user"], user["jobs"], user["mean_bounded_slowdown"]) for user in result["by_user"]] == [
        ("7", 2, 1.5), ("8", 1, 11)]
    assert [(width["min_cpus"], width["max_cpus"], width["mean_wait_s"]) for width in result["by_width"]] == [
        (1, 1, 200), (2, 4, 50)]
    assert result["mean_user_slowdown"] == result["mean_width_slowdown"] == 6.25
    rows = csv.DictReader((c.work / "starts.csv").read_text().splitlines())
    starts = [(row["job"], row["start_s"]) for row in rows]
    assert starts == [("1", "0"), ("2", "100"), ("3", "200"), ("4", "")]
    (c.work / "t.swf.gz").write_bytes(packed[:-12])
    assert "cut short" in c.refusal("rota", "sim", "t.swf.gz")
    (c.work / "t.swf.gz").write_bytes(b"")
    assert "is empty" in c.refusal("rota", "sim", "t.swf.gz")


def test_a_slurm_sites_past_is_replayed_with_its_gpus_and_memory(make_cluster):
    c = make_cluster()
    jobs = [("gpu", 0, "gres/gpu=2,mem=1G"), ("gpu", 3, "gres/gpu=1,mem=1G"),
            ("cpu", 0, "mem=6G"), ("cpu", 5, "mem=6G")]
    lines = ["JobID|User|Account|Partition|Submit|Start|End|Timelimit|AllocTRES"]
    lines += [f"{i}|ann|vision|{partition}|2025-01-15T10:00:00|2025-01-15T10:0{minute}:00|"
              f"2025-01-15T10:0{minute + 1}:00|01:00:00|cpu=1,{tres},node=1"
              for i, (partition, minute, tres) in enumerate(jobs)]
    (c.work / "past.txt").write_bytes("\r\n".join(lines).encode("utf-16"))
    (c.work / "slurm.conf").write_text(SITE)
    result = json.loads(c.run("rota", "sim", "past.txt", "--config", "slurm.conf", "--json"))
    assert (result["jobs"], result["mean_wait_s"], result["recorded"]["mean_wait_s"]) == (4, 30, 120)
    assert "As it happened" in c.run("rota", "sim", "past.txt", "--config", "slurm.conf")
    assert "--config" in c.refusal("rota", "sim", "past.txt")


def test_results_are_written_through_a_link_and_into_a_pipe(make_cluster):
    c = make_cluster()
    (c.work / "t.swf").write_text(trace((0, 100, 4, 7)))
    (c.work / "link").symlink_to("plot.svg")
    os.mkfifo(c.work / "pipe")
    with open(os.open(c.work / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        c.run("rota", "sim", "t.swf", "--plot", "link", "--starts", "pipe")
        assert pipe.read().startswith("job,user,")
    assert (c.work / "link").is_symlink() and (c.work / "pipe").is_fifo()
    assert "<svg" in (c.work / "plot.svg").read_text()
