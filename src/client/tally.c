#include "client/tally.h"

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

void tally_add_many(struct tally *tally, const struct job *job, uint64_t count)
{
    tally->total += count;
    tally->by_state[job->state < JOB_STATE_COUNT ? job->state : JOB_FAILED] += count;
    if (job_state_is_final(job->state))
        tally->ended += count;
    else if (job->state == JOB_PENDING && (job->hold != HOLD_NONE || job->reason == REASON_DEPENDENCY_NEVER))
        tally->stuck += count;
}

void tally_add(struct tally *tally, const struct job *job)
{
    AUTO_RANGES struct ranges tasks = { 0 };
    bool is_block = job->tasks && ranges_parse(&tasks, job->tasks, &(struct error){ 0 });
    tally_add_many(tally, job, is_block ? ranges_count(&tasks) : 1);
}

const char *tally_describe(struct arena *arena, const struct tally *tally)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (tally->by_state[state]) {
            buffer_separate(&text, ", ");
            buffer_printf(&text, "%" PRIu64 " %s", tally->by_state[state], labels[state]);
        }
    }
    return arena_strdup(arena, text.size ? text.data : "no jobs");
}

enum job_state tally_state(const struct tally *tally)
{
    if (tally->by_state[JOB_RUNNING])
        return JOB_RUNNING;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (tally->by_state[state] && state != JOB_COMPLETED && state != JOB_CANCELLED)
            return state;
    }
    return tally->by_state[JOB_CANCELLED] ? JOB_CANCELLED : JOB_COMPLETED;
}

const char *tally_label(enum job_state state)
{
    return labels[state < JOB_STATE_COUNT ? state : JOB_FAILED];
}
