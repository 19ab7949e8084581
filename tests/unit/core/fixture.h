/* fixture.h: the fixture for the core's unit tests. It runs the real core with a fake clock, and keeps what
 * the core commits in a few tables in memory. */
#pragma once

#include "base/text.h"
#include "core/core.h"
#include "unit.h"

#define FIXTURE(name, config) CLEANUP(fixture_free) struct fixture *name = fixture_new(config)
#define OWNER 1000
/* In a fixture's configuration, the text after this mark is topology.conf. */
#define TOPOLOGY_CONF "\f"

struct fixture {
    struct core *core;
    int64_t now_ms;
    struct error err; /* The error of the last request that was refused. */
    struct arena arena;
    struct buffer effects;
    const char *config_text;
    uint64_t epoch, next_id;

    struct map live_jobs, live_arrays, nodes, entries;
    VECTOR(struct partition_command) overrides;
    struct ended_jobs ended_jobs;
    job_vector history;
    step_vector ended_steps;
    size_t stored_bytes; /* The size of all the jobs, arrays and entries that have been committed. */
    size_t most_records; /* The most jobs that one commit has held. */
};

extern const struct caller root_caller, owner_caller, other_caller;

/* Makes a core, and connects every node that the configuration names. */
struct fixture *fixture_new(const char *config_text);
void fixture_free(struct fixture **fixture);
/* Lets the core plan, and commits its changes. Every function below that feeds the core an event ends with
 * this. */
void settle(struct fixture *f);
/* The same for one slice alone, which may leave work undone. */
void advance_once(struct fixture *f);
void pass_seconds(struct fixture *f, int64_t seconds);
/* Replaces the core with a new core that knows only what was committed. No node is connected afterwards. */
void restart(struct fixture *f);
/* `runs` lists the ids of the jobs that the agent has, as in "1 2". Any `incarnation` other than "first"
 * means that the node has rebooted. */
void connect_node(struct fixture *f, const char *node, const char *incarnation, const char *runs);

/* Returns the job's id, or 0 if the job is refused. The owner is OWNER unless the spec names one. */
uint64_t submit_as_given(struct fixture *f, struct submission submission, const char *dependency);
#define submit(f, ...) submit_as_given(f, (struct submission){ __VA_ARGS__ }, "")
#define submit_after(f, dependency, ...) submit_as_given(f, (struct submission){ __VA_ARGS__ }, dependency)

/* `ref` names jobs as users do, as in "1_[2-3]" or "1.0". Returns the first refusal's code, or ERR_NONE. */
enum error_code command_as_given(struct fixture *f, const struct caller *caller, const char *ref,
                                 struct job_command command);
#define command_as_root(f, verb, ref) command_as_given(f, &root_caller, ref, (struct job_command){ verb })

void report_exit(struct fixture *f, const char *node, struct run_exit report);
/* The job's script exits with this code, and then the job's other nodes report that they have stopped. */
void finish(struct fixture *f, uint64_t id, uint32_t exit_code);
/* Each of the job's nodes reports that it stopped the job for this cause. */
void finish_stopped(struct fixture *f, uint64_t id, enum stop_cause cause);

/* Returns the live job with this id, or else the job's last attempt. */
const struct job *job_of(struct fixture *f, uint64_t id);
const char *nodes_of(struct fixture *f, uint64_t id);
/* Returns the messages sent to nodes since the last call, as in "launch 1 n1; stop 1.0 n1; signal 2 n1; ack 1
 * n1". */
const char *take_effects(struct fixture *f);

#define expect_effects(f, text) assert_string_equal(take_effects(f), text)
#define expect_state(f, id, wanted) \
    assert_string_equal(job_state_name(job_of(f, id)->state), job_state_name(wanted))
#define expect_waiting(f, id, wanted)  \
    (expect_state(f, id, JOB_PENDING), \
     assert_string_equal(job_reason_name(job_of(f, id)->reason), job_reason_name(wanted)))
