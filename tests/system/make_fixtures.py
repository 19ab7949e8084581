"""Makes tests/formats/VERSION from the build: as root, `python3 tests/system/make_fixtures.py VERSION`.

The cluster runs under a host name and a /run of its own, so that nothing of this machine's is stored.
"""
import os
import pwd
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import formats
from harness import Cluster, wait_until

CONFIG = """\
ClusterName=lab
DefMemPerCPU=100
SlurmdTimeout=0
NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=small
PartitionName=regular Nodes=n[1-2] Default=YES
"""

ADMINISTRATION = """\
sacctmgr -i add qos high Priority=10 MaxWall=1:00:00
sacctmgr -i add account physics Organization=uni Fairshare=10
sacctmgr -i add account optics Parent=physics GrpTRES=cpu=4,mem=2G MaxJobs=3
sacctmgr -i add user root Account=optics
sacctmgr -i modify user root where account=optics set QOS+=high
scontrol create reservation ReservationName=repair StartTime=2090-01-01 Duration=30 Nodes=n2 Users=root
scontrol update NodeName=n2 State=DRAIN Reason=fan
scontrol update PartitionName=regular MaxNodes=1
"""

# Nothing that they print depends on when they are run.
LISTINGS = """\
squeue -h -S i -o %i|%j|%u|%T|%a|%q|%C|%m|%l|%V|%E|%N|%k
squeue -hs -o %i|%j|%N|%S
sacct -anPD -S 2000-01-01 -E 2090-01-01 -j 1,2,3,4 -o JobID,JobName,User,Account,QOS,State,ExitCode,Start,End
sacct -anP -S 2000-01-01 -E 2090-01-01 -j 1 -o JobID,NodeList,AllocCPUS,ReqMem,Timelimit,TotalCPU,MaxRSS
scontrol write batch_script 1 -
sacctmgr -nP show assoc format=account,user,share,grptres,maxjobs,qos
sacctmgr -nP show qos format=name,priority,maxwall
scontrol -o show reservation
sinfo -h -n n2 -o %N|%E|%s
"""


def populate(cluster):
    def submit(name, script, *options):
        return cluster.submit("-J", name, "-D", "/", "-o", "/dev/null", *options, "--wrap", script,
                              env={"CODE": "7"})

    for command in ADMINISTRATION.splitlines():
        cluster.run(*command.split())
    cluster.wait_done(submit("stepped", "srun -n2 -J first true; srun -J second false; true", "-n2", "-t30",
                             "-A", "optics", "-q", "high"),
                      submit("failed", "exit 3"))
    cluster.run("scancel", submit("cancelled", "true", "--hold"))
    array = submit("array", "exit $SLURM_ARRAY_TASK_ID", "--array=0-3", "--hold")
    cluster.run("scontrol", "release", f"{array}_0")
    wait_until(lambda: cluster.accounted(f"{array}_0", "State", "-X") == ["COMPLETED"])
    running = submit("running", "srun -J long sleep 600", "--no-requeue")
    wait_until(lambda: "long" in cluster.run("squeue", "-s"))
    submit("dependent", "true", f"--dependency=afterany:{running}")
    submit("held", "exit $CODE", "--hold", "--comment=café", "--mem=200")
    cluster.run("qsub", "-h", "-V", "-N", "queued", "-wd", "/", "-o", "/dev/null", "-j", "y",
                "-l", "h_rt=600", stdin="exit 8\n")


def dump(path):
    with closing(sqlite3.connect(path)) as store:
        marks = [f"PRAGMA {name} = {store.execute(f'PRAGMA {name}').fetchone()[0]};"
                 for name in ("application_id", "user_version")]
        return "\n".join([*marks, *store.iterdump(), ""])


def make_cluster(folder):
    cluster = Cluster(CONFIG).as_user(pwd.getpwuid(0))
    # With cgroups, the nodes' records would name this machine's own cgroups.
    cluster.env["ROTA_CGROUPS"] = "none"
    try:
        populate(cluster.up())
        (folder / "listings.txt").write_text(formats.transcript(cluster, LISTINGS.splitlines()))
        cluster.run("rota", "backup", "backup")
        (folder / "store.sql").write_text(dump(cluster.work / "backup"))
        (folder / "rota.conf").write_text(CONFIG)
    finally:
        cluster.dispose()


def main(version, isolated=False):
    if not isolated:
        os.execvp("unshare", ["unshare", "--mount", "--uts", sys.executable, *sys.argv, "isolated"])
    subprocess.run(["mount", "-t", "tmpfs", "fixtures", "/run"], check=True)
    socket.sethostname("head")
    tempfile.tempdir = "/run"
    folder = formats.FORMATS / version
    folder.mkdir(exist_ok=True)
    messages = formats.samples("make")
    (folder / "messages.hex").write_text(messages)
    (folder / "messages.txt").write_text(formats.samples("show", messages))
    (folder / "constants.txt").write_text("\n".join([*formats.constants(), ""]))
    make_cluster(folder)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not sys.argv[1].isdigit() or os.geteuid() != 0:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2:] == ["isolated"])
