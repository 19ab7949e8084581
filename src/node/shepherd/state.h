/* state.h: the state and the functions that are shared by the files which implement job_shepherd.h. */
#pragma once

#include "node/exec/context_cache.h"
#include "node/exec/deadlines.h"
#include "node/shepherd/batch.h"
#include "node/shepherd/gpu_notes.h"
#include "node/shepherd/logins.h"
#include "node/shepherd/prolog_epilog.h"
#include "node/shepherd/script.h"
#include "node/shepherd/steps.h"
#include "node/shepherd/warning.h"

enum phase {
    PHASE_IDLE,
    /* The run waits for a lease, a resumption, the Prolog, or the disk space or processes to start. */
    PHASE_WAITING,
    PHASE_RUNNING, /* The script runs. A run with no script only holds its node allocation for steps. */
    PHASE_CHECKING_SHUTDOWN, /* The script has ended, perhaps because its node is being shut down. */
    PHASE_KILLING, /* The job has ended, and its remaining processes are being killed. The Epilog follows. */
};

struct run {
    enum phase phase;
    struct launch *launch;
    /* The script is kept apart from the launch, so that it can be freed once it is on disk. */
    struct buffer script_text;
    bool is_begun, is_copied, owes_epilog;
    struct deadlines deadlines;
    pid_t script; /* 0 unless the script is running. */
    int64_t script_start_ms;
    bool has_failed_vfork;
    int64_t starting_ms; /* How long starting the script took. This counts against the time limit. */
    bool has_script_ended;
    struct container *container; /* May be NULL. */
    /* The stop sent the script's other processes no signal that they could act on. */
    bool stops_without_grace;
    struct shutdown_watch shutdown;
    struct idle_gpu_watch idle_gpus;
    struct steps steps;
    struct warning warning;
    struct prolog_epilog prolog_epilog;
    pid_t task_epilog_owed_to; /* The script, until its TaskEpilog is started. */
    pid_t task_epilog;         /* 0 unless the TaskEpilog is running. */
    int64_t task_epilog_until_ms;
    struct logins logins;
    struct maybe retry_ms;
    struct run_exit exit;
    int64_t end_ms, shutdown_check_ms;
};

struct job_shepherd {
    struct arena arena;
    struct polled_link *agent;
    int child_fd;
    struct job_place place;
    struct maybe lease_until_ms;
    struct owner owner;
    struct script_copy copy;
    struct context_cache context_cache;
    struct confine_plan *plan; /* The agent sends the plan just before the launch that it belongs to. */
    struct confine_spares spares;
    struct batch_shared_state *shared;
    struct step_ends step_ends;
    struct run run;
};

/* In run_start.c. */
void run_accept(struct job_shepherd *job_shepherd, const struct launch *launch);
void run_advance_waiting(struct job_shepherd *job_shepherd);

/* In run_end.c. */
void run_end(struct run *run, enum stop_cause stop); /* Moves the run to PHASE_KILLING. */
void run_advance_killing(struct job_shepherd *job_shepherd, bool has_children);
