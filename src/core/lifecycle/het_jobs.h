/* het_jobs.h: what ties the parts of a heterogeneous job together.
 *
 * Each part is a live job of its own. The first part has the script, or the salloc or srun, and the later
 * parts only hold nodes. The parts wait as the first part's queue entry, and start in one event, and so in
 * one commit.
 *
 * Whatever stops one running part stops them all, except that a later part may be cancelled, or reach a
 * shorter time limit, alone. Once every part has released its nodes, the first part is concluded as an
 * ordinary job, and the others end or are requeued with it. A job that has lost a part is never requeued.
 *
 * After a restore from a backup, nodes report the parts one by one. So no function here assumes that all the
 * parts are live, or in the same state. */
#pragma once

#include "core/lifecycle/state.h"

/* The ids of a heterogeneous job's parts. They can still be followed after a part has been freed. */
struct het_ids {
    uint64_t first;
    uint32_t count, uid; /* The count is 0 for an ordinary job. */
};

struct het_ids het_jobs_ids(const struct job *job);
/* Returns the first live part whose id is above `after`, or NULL. */
struct live_job *het_jobs_next(const struct core *core, struct het_ids ids, uint64_t after);
/* Loops over the live parts of a struct job's heterogeneous job. The body must not free `part`. */
#define het_jobs_each(part, core, job)                                            \
    for (struct live_job *part = het_jobs_next(core, het_jobs_ids(job), 0); part; \
         part = het_jobs_next(core, het_jobs_ids(job), part->record.id))
/* Returns the first part if it is live, and otherwise the job itself. */
struct live_job *het_jobs_first(const struct core *core, const struct live_job *job);
bool het_jobs_lacks_part(const struct core *core, const struct live_job *job);
/* Appends, on the heap, the ids that a reference to something other than an array names. `ended_jobs` may be
 * NULL. */
void het_jobs_add_named(const struct core *core, const struct job_ref *ref,
                        const struct ended_jobs *ended_jobs, u64_vector *ids);
/* Returns whether the reference may requeue this ended job. A part comes back only with all the others. */
bool het_jobs_may_revive(const struct core *core, const struct job_ref *ref, const struct job *ended,
                         struct error *err);
/* Refuses a command that would split the job. `ref` is how the job was named, or NULL if a filter chose it.
 */
bool het_jobs_check_command(const struct core *core, const struct live_job *job, const struct job_ref *ref,
                            enum job_verb verb, struct error *err);

/* Call this after a pending part's review. The job joins its queue if nothing holds any part back. */
void het_jobs_follow_review(struct core *core, const struct live_job *job);
/* Returns the part that holds the others back by its own hold, dependency or begin time, or NULL. */
const struct live_job *het_jobs_blocker(const struct core *core, const struct live_job *job);

/* Returns the variables that describe all the parts, for the script. */
string_vector het_jobs_variables(const struct core *core, const struct live_job *job, struct arena *arena);
/* Returns the id for a new step of any job. The parts share one series of ids, and steps that are launched
 * together in different parts get the same id. */
uint32_t het_jobs_number_step(struct core *core, struct live_job *job, struct maybe joins);

/* Returns whether a part that is stopping leaves the other parts running. */
bool het_jobs_ends_alone(const struct core *core, const struct live_job *job);
/* Returns whether the job is a first part that can now be concluded, because no part holds a node. If so, the
 * job takes over whatever the other parts have met that bears on its ending. */
bool het_jobs_prepare_conclusion(struct core *core, struct live_job *job);
bool het_jobs_may_requeue(const struct core *core, const struct live_job *job);
/* Gives a part the exit status of the part with which it ends. */
void het_jobs_share_ending(struct live_job *part, const struct job *ended);
