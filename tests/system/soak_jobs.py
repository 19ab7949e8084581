"""Submits the soak's jobs, and keeps the records that show whether each job ran as it should."""
import collections
import itertools
import time
from dataclasses import dataclass
from pathlib import Path

from harness import wait_until

MEAN_S_BETWEEN_SUBMISSIONS = 0.6
# A batch job is requeued if its shepherd is killed on any node but its first. A job from qsub goes to the
# state Eqw instead.
REQUEUES = ("NODE_FAIL", "REQUEUED")

Note = collections.namedtuple("Note", "line part attempt event scratch")
Row = collections.namedtuple("Row", "job user state")


@dataclass
class Entry:
    name: str  # No other job has this name.
    user: str
    state: str = "COMPLETED"  # The job ends in this state, unless its shepherd or a relay is killed.
    tasks: int = 1
    ranks: int = 1
    is_batch: bool = True  # Only a batch job is requeued.
    parent: "Entry | None" = None
    id: "str | None" = None  # The id is None if the submission was not acknowledged.


class JobLog:
    """Records what was submitted. The jobs themselves note in a file when they begin and end."""

    def __init__(self, cluster):
        self.cluster, self.entries, self.serial = cluster, [], itertools.count()
        self.trace = cluster.work / "trace"
        self.trace.touch()
        self.trace.chmod(0o666)

    def open_entry(self, user, **facts):
        entry = Entry(f"j{next(self.serial)}", user, **facts)
        self.entries.append(entry)
        return entry

    def script(self, entry, seconds):
        who = f"{entry.name} ${{SLURM_ARRAY_TASK_ID:-$SGE_TASK_ID}}.$SLURM_PROCID ${{SLURM_RESTART_COUNT:-0}}"
        return f"echo {who} begin $TMPDIR >>{self.trace}; sleep {seconds:.2f}; echo {who} end >>{self.trace}"

    def read_notes(self):
        notes = collections.defaultdict(list)
        for number, line in enumerate(self.trace.read_text().splitlines()):
            name, part, attempt, event, *scratch = line.split()
            notes[name].append(Note(number, part, int(attempt), event, "".join(scratch)))
        return notes

    def read_history(self):
        def listing(*choice):
            text = self.cluster.run("sacct", "-anPXD", "-o", "JobName,JobID,User,State", *choice)
            return [line.split("|") for line in text.splitlines()]

        history = collections.defaultdict(list)
        for name, job, user, state in listing("-S", "now-7days"):
            # As in Slurm, sacct shows a job that was deleted while held only if it is asked for that job.
            states = [row[-1] for row in listing("-j", job)] if state == "REQUEUED" else [state]
            history[name] += [Row(job, user, each.split()[0]) for each in states]
        return history

    def audit(self, excused):
        """Yields every fault. Up to `excused` attempts may have failed, since a kill ends at most one."""
        notes, history = self.read_notes(), self.read_history()
        for entry in self.entries:
            for fault in faults(entry, history[entry.name], notes):
                yield f"{entry} {fault}: {history[entry.name]}, {notes[entry.name]}"
        ids = [entry.id for entry in self.entries if entry.id]
        if len(set(ids)) < len(ids):
            yield "an id was given twice"
        failed = [row for entry in self.entries for row in history[entry.name]
                  if row.state not in (entry.state, "REQUEUED")]
        if len(failed) > excused:
            yield f"{excused} kills do not explain these ends: {failed}"
        states = collections.Counter(row.state for rows in history.values() for row in rows)
        print(f"{len(self.entries)} submissions, {len(ids)} acknowledged; ends: {dict(states)}")


def faults(entry, rows, all_notes):
    notes = all_notes[entry.name]
    ends = [row for row in rows if row.state not in REQUEUES or not entry.is_batch]
    attempts = [note.attempt for note in notes]
    finished = [note for note in notes if note.event == "end" and note.attempt == max(attempts)]
    if (entry.id or rows or notes) and not len(ends) == len({row.job for row in ends}) == entry.tasks:
        yield "was lost or doubled"
    if (len({(note.part, note.attempt, note.event) for note in notes}) < len(notes)
            or max(attempts, default=0) > len(rows) - len(ends)):
        yield "ran twice"
    if attempts != sorted(attempts):
        yield "ran in two places at once"
    if len(finished) < entry.ranks * sum(row.state == "COMPLETED" for row in ends):
        yield "is COMPLETED, but did not run to its end"
    if any(row.user != entry.user or entry.id not in (None, row.job.split("_")[0]) for row in rows):
        yield "has another's owner or id"
    if any(row.state not in (entry.state, "FAILED", "NODE_FAIL", "CANCELLED") for row in ends):
        yield "ended strangely"
    if entry.parent and notes and any(note.line > notes[0].line for note in all_notes[entry.parent.name]):
        yield "began before the job that it depends on had ended"
    if any(note.scratch.startswith("/tmp/rota.") and Path(note.scratch).exists() for note in notes):
        yield "has left its TMPDIR"


class Submitter:
    """Acts as one user, who submits jobs of every sort at random."""

    def __init__(self, seat, job_log, rng):
        self.seat, self.job_log, self.rng = seat, job_log, rng

    def work_until(self, end):
        sorts = [self.plain, self.array, self.chain, self.with_step, self.attended, self.cancelled,
                 self.qsub_array, self.overdue]
        while time.monotonic() < end:
            self.rng.choice(sorts)()
            time.sleep(self.rng.uniform(0, 2 * MEAN_S_BETWEEN_SUBMISSIONS))

    def prepare(self, seconds=None, **facts):
        entry = self.job_log.open_entry(self.seat.user.pw_name, **facts)
        return entry, self.job_log.script(entry, seconds or self.rng.choice([0, 0.1, 1, 3]))

    def send(self, entry, script, *command):
        result = self.seat.attempt(*command, "-o", "/dev/null", stdin=f"#!/bin/sh\n{script}\n")
        if result.returncode == 0:
            entry.id = result.stdout.strip().split(".")[0]
        else:
            print(f"{entry.name}: {result.stderr.strip()}")
        return entry

    def sbatch(self, entry, script, *options):
        return self.send(entry, script, "sbatch", "--parsable", "-J", entry.name, *options)

    def qsub(self, entry, script, *options):
        # -V spares the job a login shell.
        return self.send(entry, script, "qsub", "-terse", "-V", "-cwd", "-j", "y", "-N", entry.name, *options)

    def plain(self):
        return self.sbatch(*self.prepare())

    def array(self):
        self.sbatch(*self.prepare(tasks=6), "--array=1-6%3")

    def chain(self):
        if (parent := self.plain()).id:
            self.sbatch(*self.prepare(parent=parent), f"--dependency=afterany:{parent.id}")

    def with_step(self):
        entry, script = self.prepare(ranks=3)
        self.sbatch(entry, f"srun sh -c '{script}'", "-N3")

    def attended(self):
        entry, script = self.prepare(ranks=2, seconds=0.5, is_batch=False)
        self.seat.attempt("srun", "-N2", "-J", entry.name, "sh", "-c", script)

    def cancelled(self):
        if (entry := self.sbatch(*self.prepare(state="CANCELLED", seconds=600))).id:
            time.sleep(self.rng.choice([0, 0.02, 0.5]))
            wait_until(lambda: self.seat.attempt("scancel", "-Q", entry.id).returncode == 0)
        else:  # The submission may have been accepted all the same.
            wait_until(lambda: self.seat.attempt("scancel", "-Q", "-n", entry.name).returncode == 0)

    def qsub_array(self):
        self.qsub(*self.prepare(tasks=4), "-t", "1-4")

    def overdue(self):
        self.qsub(*self.prepare(state="TIMEOUT", seconds=600), "-l", "h_rt=2")
