"""Provides a submit hook and a mail program that a test can make wait."""

SCRIPT = """#!/bin/sh
cd {work}
name=${{ROTA_JOB_NAME:-$SLURM_JOB_NAME}}
echo "$name" >> seen
case $name in slow*) {gate};; esac
"""


def install(cluster, key):
    """Sets `key` to a program that notes each job's name, and waits at the gate for names like "slow1"."""
    program = cluster.root / "program"
    program.write_text(SCRIPT.format(work=cluster.work, gate=cluster.gate))
    program.chmod(0o755)
    (cluster.work / "seen").touch()
    with open(cluster.config, "a") as config:
        config.write(f"{key}={program}\nSubmitHookTimeout=600\n")
    return cluster


def seen(cluster):
    return (cluster.work / "seen").read_text().split()
