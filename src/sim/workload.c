#include "sim/workload.h"

static int compare_submissions(const void *a, const void *b)
{
    const struct workload_job *left = *(const struct workload_job *const *)a,
                              *right = *(const struct workload_job *const *)b;
    return left->submit_ms != right->submit_ms ? COMPARE(left->submit_ms, right->submit_ms)
                                               : COMPARE(left, right);
}

void workload_sort(struct workload *workload)
{
    VECTOR(const struct workload_job *) order = { 0 };
    __typeof__(workload->jobs) sorted = { 0 };
    vector_each (job, &workload->jobs)
        vector_push(&order, job);
    vector_sort(&order, compare_submissions);
    vector_each (job, &order)
        vector_push(&sorted, **job);
    vector_free(&order);
    vector_free(&workload->jobs);
    workload->jobs = sorted;
}

const char *workload_user_name(const struct workload_job *job, struct arena *arena)
{
    return job->user ? job->user : arena_printf(arena, "%" PRIu32, job->uid);
}

void workload_free(struct workload *workload)
{
    vector_free(&workload->jobs);
    arena_free(&workload->arena);
}
