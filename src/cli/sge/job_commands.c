/* Grid Engine's qdel, qhold and qrls. As in Grid Engine, even refusals are printed on stdout. */
#include "cli/common/show.h"
#include "cli/sge/sge.h"

#include <string.h>
#include <unistd.h>

struct request {
    string_vector users;
    const char *tasks, *holds;
};

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def qdel_options[] = {
    { "u", .arg = "USER,...", SETS(users), .help = "these users' jobs: those named, or else all" },
    { "t", .arg = "FIRST[-LAST[:STEP]]", SETS(tasks), .help = "only these tasks" },
    { "f", IGNORED("a job on a host that is lost ends without it") },
};

static const struct option_def hold_options[] = {
    { "u", .arg = "USER,...", SETS(users), .help = "these users' jobs: those named, or else all" },
    { "t", .arg = "FIRST[-LAST[:STEP]]", SETS(tasks), .help = "only these tasks" },
    { "h", .arg = "u|o|s", SETS(holds), .help = "the kind of hold: only an operator can lift o and s" },
};
/* clang-format on */

static void report_absence(struct arena *arena, const struct selector *selector,
                           const struct request *request)
{
    const char *users =
        request->users.count ? text_join(arena, &request->users, ",") : show_user(arena, getuid());
    if (selector->ref.tasks)
        show_line(stdout, "job \"%" PRIu64 "\" task \"%s\" does not exist", selector->ref.id,
                  selector->ref.tasks);
    else if (selector->ref.id)
        show_line(stdout, "denied: job \"%s\" does not exist", selector->written);
    else if (text_equal(selector->pattern, "*"))
        show_line(stdout, "There is no job registered for the following users: %s", users);
    else
        show_line(stdout, "The job %s of user(s) %s does not exist", selector->written, users);
}

static void report_deletion(struct arena *arena, const struct selector *family)
{
    const char *user = show_user(arena, getuid());
    uint64_t id = family->ref.id;
    AUTO_RANGES struct ranges waiting = { 0 };
    bool any_waited = false;
    vector_each (job, &family->jobs) {
        AUTO_RANGES struct ranges tasks = qsub_tasks_of(job, family->ref.tasks);
        if (job->allocation && job->array_id)
            printf("%s has registered the job-array task %" PRIu64 ".%" PRId64 " for deletion\n", user, id,
                   job->task.value);
        else if (job->allocation)
            printf("%s has registered the job %" PRIu64 " for deletion\n", user, id);
        else
            ranges_add_all(&waiting, &tasks);
        any_waited |= !job->allocation;
    }
    if (any_waited && !family->ref.tasks)
        printf("%s has deleted job %" PRIu64 "\n", user, id);
    else if (ranges_count(&waiting) == 1)
        printf("%s has deleted job-array task %" PRIu64 ".%u\n", user, id, ranges_first(&waiting));
    else if (any_waited)
        printf("%s has deleted job-array tasks %s of job %" PRIu64 "\n", user,
               sge_tasks_text(arena, &waiting), id);
}

static void report_hold(struct arena *arena, const struct selector *family)
{
    (void)arena;
    const struct job *first = family->jobs.items;
    if (!first->array_id || (!family->ref.tasks && family->jobs.count == 1 && !first->allocation)) {
        printf("modified hold of job %" PRIu64 "\n", family->ref.id);
        return;
    }
    vector_each (job, &family->jobs) {
        AUTO_RANGES struct ranges tasks = qsub_tasks_of(job, family->ref.tasks);
        vector_each (run, &tasks.runs) {
            range_each (task, run)
                printf("modified hold of job-array task %" PRIu64 ".%u\n", family->ref.id, task);
        }
    }
}

struct job_action {
    struct option_table options;
    const char *summary;
    enum job_verb verb;
    void (*report)(struct arena *arena, const struct selector *family);
    int absent_status;
};

static bool find(struct cluster_cache *cache, const struct request *request, const string_vector *operands,
                 selector_vector *selectors, struct error *err)
{
    u32_vector uids = { &(uint32_t){ getuid() }, 1 };
    if (request->users.count)
        qsub_read_users(cache->arena, &request->users, &uids);
    vector_each (operand, operands)
        sge_read_selectors(cache->arena, text_equal(*operand, "all") ? "*" : *operand, selectors);
    if (!operands->count && request->users.count)
        sge_read_selectors(cache->arena, "*", selectors);
    AUTO_RANGES struct ranges tasks = { 0 };
    if (request->tasks && !ranges_parse(&tasks, request->tasks, err))
        return error_wrap(err, "-t");
    vector_each (selector, selectors)
        selector->ref.tasks = text_or(selector->ref.tasks, request->tasks);
    return selectors->count
               ? selectors_find(cache, selectors, (struct selector_scope){ REACH_LIVE, uids }, err)
               : error_set(err, ERR_SYNTAX, "no option argument; name a job, or give -u USER");
}

static int run_action(struct invocation *cmd, struct cluster_cache *cache, struct job_action action)
{
    struct request request = { 0 };
    struct option_parser parser = sge_parser(cmd->arena, &action.options, &request);
    struct error err;
    selector_vector selectors = { 0 };
    int status = 0;
    if (!sge_parse(cmd, &parser, "[OPTION]... JOB[.TASKS]...", action.summary, &status))
        return status;
    if (!find(cache, &request, &parser.operands, &selectors, &err))
        return sge_fail(cmd, &err);
    if (action.verb == VERB_USER_HOLD && request.holds && strpbrk(request.holds, "os"))
        action.verb = VERB_HOLD;
    selector_vector all = { 0 };
    vector_each (selector, &selectors) {
        selector_vector families = selectors_by_family(cmd->arena, selector);
        vector_each (family, &families)
            arena_push(cmd->arena, &all, *family);
    }
    const struct job_refusal *outcome =
        selectors_send_to_all(cache, &all, (struct job_command){ action.verb }, &err);
    if (!outcome) {
        show_line(stdout, "denied: %s", sge_error_text(cmd->arena, &err));
        return 1;
    }
    vector_each (selector, &selectors) {
        selector_vector families = selectors_by_family(cmd->arena, selector);
        if (!families.count) {
            report_absence(cmd->arena, selector, &request);
            status = action.absent_status;
        }
        vector_each (family, &families) {
            if (selectors_check_outcome(outcome++, &err) || err.code == ERR_JOB_ENDED) {
                action.report(cmd->arena, family);
            } else {
                show_line(stdout, "denied: %s", sge_error_text(cmd->arena, &err));
                status = 1;
            }
        }
    }
    return status;
}

int sge_qdel(struct invocation *cmd, struct cluster_cache *cache)
{
    return run_action(cmd, cache,
                      (struct job_action){ OPTION_TABLE(qdel_options), "Cancel jobs, by id, name or pattern.",
                                           VERB_CANCEL, report_deletion, 1 });
}

int sge_qhold(struct invocation *cmd, struct cluster_cache *cache)
{
    return run_action(cmd, cache,
                      (struct job_action){ OPTION_TABLE(hold_options), "Keep jobs from starting.",
                                           VERB_USER_HOLD, report_hold, 3 });
}

int sge_qrls(struct invocation *cmd, struct cluster_cache *cache)
{
    return run_action(cmd, cache,
                      (struct job_action){ OPTION_TABLE(hold_options), "Let held jobs start.", VERB_RELEASE,
                                           report_hold, 3 });
}
