#include "client/job_attention.h"

#include "os/clock.h"

enum {
    MAX_EXAMINED = 200
};

/* How likely a job is to need attention. Jobs are examined in this order. */
enum suspicion {
    SUSPICION_STRONG,
    SUSPICION_SLIGHT,
    SUSPICION_NONE,
};

struct family {
    job_vector jobs;
    enum suspicion suspicion;
};

typedef VECTOR(struct family) family_vector;

static enum suspicion suspicion_of(const struct job *job)
{
    if (job->state == JOB_PENDING && (job->reason == REASON_PRIORITY || job->reason == REASON_RESOURCES))
        return SUSPICION_NONE;
    bool ordinary =
        job->state == JOB_COMPLETED || job->state == JOB_CANCELLED || job->reason == REASON_DEPENDENCY;
    return ordinary ? SUSPICION_SLIGHT : SUSPICION_STRONG;
}

static int compare_by_family(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    return job_submitted_id(a) != job_submitted_id(b) ? COMPARE(job_submitted_id(a), job_submitted_id(b))
                                                      : COMPARE(a->id, b->id);
}

static int compare_urgency(const void *left, const void *right)
{
    const struct family *a = left, *b = right;
    return a->suspicion != b->suspicion ? COMPARE(a->suspicion, b->suspicion)
                                        : compare_by_family(b->jobs.items, a->jobs.items);
}

static int compare_explanation_groups(const void *left, const void *right)
{
    const explanation_group_vector *a = left, *b = right;
    return compare_by_family(&a->items[0].explanation.job, &b->items[0].explanation.job);
}

static family_vector sort_into_families(job_vector *jobs, struct arena *arena)
{
    family_vector families = { 0 };
    vector_sort(jobs, compare_by_family);
    vector_each (job, jobs) {
        if (job == jobs->items || job_submitted_id(job) != job_submitted_id(job - 1))
            arena_push(arena, &families, (struct family){ { job }, SUSPICION_NONE });
        struct family *family = &families.items[families.count - 1];
        family->jobs.count++;
        family->suspicion = MIN(family->suspicion, suspicion_of(job));
    }
    vector_sort(&families, compare_urgency);
    return families;
}

static void keep_what_needs_attention(explanation_group_vector *explanations)
{
    size_t groups_kept = 0;
    vector_each (explained, explanations) {
        finding_vector *findings = &explained->explanation.findings;
        size_t kept = 0;
        vector_each (finding, findings) {
            if (finding->needs_attention)
                findings->items[kept++] = *finding;
        }
        findings->count = kept;
        if (kept)
            explanations->items[groups_kept++] = *explained;
    }
    explanations->count = groups_kept;
}

bool client_find_attention(struct client *client, uint32_t uid, int64_t within_ms, struct arena *arena,
                           struct attention *attention, struct error *err)
{
    struct job_query query = { .filter.uids = { .items = &uid, .count = 1 },
                               .reach = REACH_HISTORY,
                               .since_ms = maybe_of(clock_wall_ms() - within_ms) };
    struct job_listing listing;
    if (!client_list_latest(client, &query, arena, &listing, err))
        return false;
    *attention = (struct attention){ 0 };
    family_vector families = sort_into_families(&listing.jobs, arena);
    vector_each (family, &families) {
        bool suspect = family->suspicion != SUSPICION_NONE;
        if (suspect && attention->examined >= MAX_EXAMINED) {
            attention->passed_over++;
            continue;
        }
        attention->examined++;
        explanation_group_vector explanations = { 0 };
        listing.jobs = family->jobs;
        if (suspect && !client_explain_listed(client, &listing, arena, &explanations, err))
            return false;
        keep_what_needs_attention(&explanations);
        if (explanations.count)
            arena_push(arena, &attention->jobs, explanations);
    }
    vector_sort(&attention->jobs, compare_explanation_groups);
    return true;
}
