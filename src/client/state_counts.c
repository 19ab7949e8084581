#include "client/state_counts.h"

#include "base/ranges.h"

static const char *const labels[JOB_STATE_COUNT] = {
    [JOB_PENDING] = "waiting",
    [JOB_RUNNING] = "running",
    [JOB_SUSPENDED] = "suspended",
    [JOB_COMPLETING] = "ending",
    [JOB_COMPLETED] = "completed",
    [JOB_CANCELLED] = "cancelled",
    [JOB_FAILED] = "failed",
    [JOB_TIMEOUT] = "out of time",
    [JOB_NODE_FAIL] = "lost with a node",
    [JOB_PREEMPTED] = "preempted",
    [JOB_DEADLINE] = "past the deadline",
    [JOB_OUT_OF_MEMORY] = "out of memory",
    [JOB_REQUEUED] = "requeued",
};

void state_counts_add_many(struct state_counts *counts, const struct job *job, uint64_t count)
{
    counts->total += count;
    counts->by_state[job->state < JOB_STATE_COUNT ? job->state : JOB_FAILED] += count;
    if (job_state_is_final(job->state))
        counts->ended += count;
    else if (job->state == JOB_PENDING && (job->hold != HOLD_NONE || job->reason == REASON_DEPENDENCY_NEVER))
        counts->stuck += count;
}

void state_counts_add(struct state_counts *counts, const struct job *job)
{
    AUTO_RANGES struct ranges tasks = { 0 };
    bool is_block = job->tasks && ranges_parse(&tasks, job->tasks, &(struct error){ 0 });
    state_counts_add_many(counts, job, is_block ? ranges_count(&tasks) : 1);
}

const char *state_counts_describe(struct arena *arena, const struct state_counts *counts)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (counts->by_state[state]) {
            buffer_separate(&text, ", ");
            buffer_printf(&text, "%" PRIu64 " %s", counts->by_state[state], labels[state]);
        }
    }
    return arena_strdup(arena, text.size ? text.data : "no jobs");
}

enum job_state state_counts_state(const struct state_counts *counts)
{
    if (counts->by_state[JOB_RUNNING])
        return JOB_RUNNING;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (counts->by_state[state] && state != JOB_COMPLETED && state != JOB_CANCELLED)
            return state;
    }
    return counts->by_state[JOB_CANCELLED] ? JOB_CANCELLED : JOB_COMPLETED;
}

const char *state_counts_label(enum job_state state)
{
    return labels[state < JOB_STATE_COUNT ? state : JOB_FAILED];
}
