#include "core/explain/chains.h"

#include "base/map.h"
#include "core/explain/format.h"
#include "core/explain/thresholds.h"

/* A link is one job on the path from the job being explained to the root of its chain. */
struct link {
    const struct link *waiter; /* The link that waits for this one, or NULL for the job being explained. */
    const struct condition *condition;
    const struct job *job; /* NULL if the job is not known. */
    size_t depth;
};

/* The problems are in rising order of importance to the job's owner. */
enum problem {
    PROBLEM_NONE,
    PROBLEM_HELD,
    PROBLEM_BROKEN,
};

struct root {
    const struct link *link;
    enum problem problem;
};

struct search {
    struct arena *arena;
    const struct job_finder *finder;
    VECTOR(const struct link *) links; /* The search is breadth first, so the nearest links come first. */
    struct map seen;
};

/* Returns whether the job's dependency can never be met. */
static bool is_stranded(const struct job *job)
{
    size_t failed = 0;
    vector_each (condition, &job->dependency->conditions)
        failed += condition->verdict == VERDICT_FAILED;
    return job->dependency->any ? failed == job->dependency->conditions.count : failed;
}

/* Returns whether the search goes on through this job. A job that was cancelled because of its own dependency
 * is a link in the chain, and not the root. */
static bool waits_on_dependency(const struct job *job)
{
    return job && job->dependency && (job->state == JOB_PENDING || job->reason == REASON_DEPENDENCY_NEVER);
}

static void follow(struct search *search, const struct link *from)
{
    bool stranded = is_stranded(from->job);
    vector_each (condition, &from->job->dependency->conditions) {
        if (condition->verdict != (stranded ? VERDICT_FAILED : VERDICT_OPEN) ||
            search->links.count >= MAX_CHAIN_LINKS)
            continue;
        struct link *link = arena_new(search->arena, struct link);
        *link = (struct link){ from, condition,
                               search->finder->find(search->finder->context, from->job, condition),
                               from->depth + 1 };
        arena_push(search->arena, &search->links, link);
    }
}

static struct root find_root(struct search *search, const struct link *start)
{
    struct root root = { 0 };
    follow(search, start);
    for (size_t i = 0; i < search->links.count; i++) {
        const struct link *link = search->links.items[i];
        bool goes_on = waits_on_dependency(link->job);
        enum problem problem = link->job && link->job->hold != HOLD_NONE ? PROBLEM_HELD : PROBLEM_NONE;
        if (link->condition->verdict == VERDICT_FAILED)
            problem = PROBLEM_BROKEN;
        /* A chain that is broken or merely waiting is followed to its far end. A held chain is followed to
         * the first hold. */
        bool further = root.link && problem != PROBLEM_HELD && link->depth > root.link->depth;
        if (!root.link || problem > root.problem || (problem == root.problem && further))
            root = (struct root){ link, problem };
        if (goes_on && !map_get_id(&search->seen, link->job->id)) {
            map_put_id(&search->seen, link->job->id, search);
            follow(search, link);
        }
    }
    return root;
}

static struct short_text target_name(const struct link *link)
{
    const struct condition *condition = link->condition;
    if (link->job)
        return format_job(link->job);
    return condition->task.set
               ? short_text_printf("%" PRIu64 "_%" PRId64, condition->job, condition->task.value)
               : short_text_printf("%" PRIu64, condition->job);
}

static const char *describe_need(struct arena *arena, const struct link *link)
{
    static const char *const verbs[] = {
        [CONDITION_AFTER] = "start",        [CONDITION_AFTER_ANY] = "end",
        [CONDITION_AFTER_OK] = "succeed",   [CONDITION_AFTER_NOT_OK] = "fail",
        [CONDITION_AFTER_CORR] = "succeed", [CONDITION_SINGLETON] = "end",
    };
    const struct condition *condition = link->condition;
    const char *verb = condition->kind < COUNT_OF(verbs) ? verbs[condition->kind] : "end";
    if (condition->kind == CONDITION_SINGLETON)
        return "earlier jobs of the same name to end";
    if (condition->on_array && !condition->task.set && condition->kind != CONDITION_AFTER_CORR)
        return arena_printf(arena, "array %" PRIu64 " to %s", condition->job, verb);
    if (condition->delay_s)
        return arena_printf(arena, "%s to pass after job %s starts",
                            format_span(1000 * (int64_t)condition->delay_s).text, target_name(link).text);
    return arena_printf(arena, "job %s to %s", target_name(link).text, verb);
}

static const char *describe_target(struct arena *arena, const struct link *link, int64_t now_ms)
{
    if (link->condition->verdict == VERDICT_OPEN && link->condition->met_at_ms > now_ms)
        return arena_printf(arena, "%s of that is left",
                            format_span(link->condition->met_at_ms - now_ms).text);
    if (link->job)
        return arena_printf(arena, "job %s %s", target_name(link).text, format_condition(arena, link->job));
    return link->condition->verdict == VERDICT_FAILED ? "it ended otherwise" : "that is still to come";
}

static void list_chain(struct findings *findings, const struct link *root)
{
    const struct link **chain = arena_alloc(findings->arena, root->depth * sizeof(const struct link *));
    for (const struct link *link = root; link->waiter; link = link->waiter)
        chain[link->depth - 1] = link;
    for (size_t i = 0; i < root->depth; i++) {
        if (i < MAX_LISTED - 1 || i + 1 == root->depth)
            findings_detail(findings, "%s needs %s", format_job(chain[i]->waiter->job).text,
                            describe_need(findings->arena, chain[i]));
        else if (i == MAX_LISTED - 1)
            findings_detail(findings, "... and so on through %s",
                            format_count(root->depth - MAX_LISTED, "more job").text);
    }
}

static void list_conditions(struct findings *findings, const struct search *search, int64_t now_ms)
{
    for (size_t i = 0; i < MIN(search->links.count, MAX_LISTED); i++) {
        const struct link *link = search->links.items[i];
        if (link->depth == 1)
            findings_detail(findings, "It needs %s: %s", describe_need(findings->arena, link),
                            describe_target(findings->arena, link, now_ms));
    }
}

static void advise(struct findings *findings, const struct job *job, struct root root)
{
    struct short_text name = target_name(root.link);
    if (root.problem == PROBLEM_HELD && root.link->job->hold == HOLD_ADMIN)
        findings_advise(findings, "Ask an operator to release job %s.", name.text);
    else if (root.problem == PROBLEM_HELD)
        findings_advise(findings, "Release job %s with `scontrol release %s`.", name.text, name.text);
    if (root.problem != PROBLEM_BROKEN)
        return;
    if (!root.link->job || root.link->job->state != JOB_COMPLETED)
        findings_advise(findings, "Start with `rota why %s`.", name.text);
    if (job->state == JOB_PENDING)
        findings_advise(findings,
                        "Cancel this job with `scancel %s`, or let it run regardless with `scontrol update "
                        "JobId=%s Dependency=`.",
                        format_job(job).text, format_job(job).text);
}

static size_t count_unmet(const struct job *job)
{
    size_t unmet = 0;
    vector_each (condition, &job->dependency->conditions)
        unmet += condition->verdict != VERDICT_MET;
    return unmet;
}

void chains_explain(struct findings *findings, const struct job *job, const struct job_finder *finder,
                    int64_t now_ms)
{
    if (!waits_on_dependency(job))
        return;
    struct arena *arena = findings->arena;
    struct search search = { .arena = arena, .finder = finder };
    struct link start = { .job = job };
    struct root root = find_root(&search, &start);
    map_free(&search.seen, NULL);
    if (!root.link)
        return;

    const struct link *first = root.link;
    while (first->depth > 1)
        first = first->waiter;
    size_t others = count_unmet(job) - 1;
    /* If any one condition is enough, a stuck condition need not hold the job up. */
    if (job->dependency->any && others && !is_stranded(job))
        root.problem = PROBLEM_NONE;
    const char *need = describe_need(arena, first), *root_state = describe_target(arena, root.link, now_ms);
    enum weight weight = root.problem == PROBLEM_NONE ? WEIGHT_NOTE : WEIGHT_ATTENTION;
    if (root.problem == PROBLEM_BROKEN)
        findings_add(findings, "dependency", weight, "It %s never start: it needs %s, %s %s.",
                     job->state == JOB_PENDING ? "can" : "was cancelled because it could", need,
                     root.link == first ? "but" : "and at the root of that chain", root_state);
    else
        findings_add(findings, "dependency", weight, "It waits for %s, and %s%s.", need,
                     root.link == first ? "" : "at the root of that chain ", root_state);
    if (others && root.problem != PROBLEM_BROKEN)
        findings_say(findings,
                     job->dependency->any ? "Any one of its %s would do." : "In all, %s are still to be met.",
                     format_count(others + 1, "condition").text);
    if (root.link != first)
        list_chain(findings, root.link);
    else if (others)
        list_conditions(findings, &search, now_ms);
    advise(findings, job, root);
}
