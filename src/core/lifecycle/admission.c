#include "core/lifecycle/admission.h"

#include "base/duration.h"
#include "core/lifecycle/footprint.h"
#include "core/lifecycle/foreign_names.h"
#include "core/lifecycle/groups.h"
#include "core/lifecycle/pools/lifetimes.h"
#include "core/lifecycle/queueing.h"
#include "core/lifecycle/reservations.h"
#include "core/lifecycle/store_limit.h"
#include "core/policy/membership.h"
#include "core/policy/quotas.h"
#include "model/gpu_request.h"
#include "model/limits.h"

#include <signal.h>
#include <string.h>

/* This is later than any date that a user could mean, and small enough that sums with it cannot overflow. */
#define LATEST_MS (1000 * DURATION_UNLIMITED)

static bool in_range(struct maybe value, int64_t max)
{
    return !value.set || (value.value >= 0 && value.value <= max);
}

static bool check_lengths(const struct job_spec *spec, struct error *err)
{
    const struct {
        const char *what, *text;
    } labels[] = {
        { "name", spec->name },
        { "partition", spec->partition },
        { "account", spec->account },
        { "reservation", spec->reservation },
        { "QOS", spec->qos },
        { "wckey", spec->wckey },
        { "mail address", spec->mail_user },
    };
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (labels[i].text && strlen(labels[i].text) > LIMIT_NAME_BYTES)
            return error_set(err, ERR_TOO_LARGE, "the job's %s is longer than %d bytes; shorten it",
                             labels[i].what, LIMIT_NAME_BYTES);
    }
    AUTO_BUFFER struct buffer whole = { 0 };
    record_fingerprint(&job_spec_type, spec, &whole);
    return whole.size <= LIMIT_SPEC_BYTES ||
           error_set(err, ERR_TOO_LARGE,
                     "the job's options and arguments come to more than %s; put them in a file",
                     size_text(LIMIT_SPEC_BYTES).text);
}

bool admission_check_values(const struct job_spec *spec, struct error *err)
{
    if (!spec->name || !spec->work_dir || spec->work_dir[0] != '/')
        return error_set(err, ERR_INVALID, "a job needs a name and an absolute working directory");
    if (!in_range(spec->time_limit_s, DURATION_UNLIMITED) ||
        !in_range(spec->min_time_s, DURATION_UNLIMITED) || !in_range(spec->begin_ms, LATEST_MS) ||
        !in_range(spec->deadline_ms, LATEST_MS))
        return error_set(err, ERR_TIME_LIMIT, "one of the job's times is out of range; check them");
    if (spec->limit_warning.signal >= NSIG || spec->resources.memory.basis > MEMORY_WHOLE_NODE)
        return error_set(err, ERR_INVALID, "the job's signal or memory request is out of range; check them");
    if (spec->resources.memory.basis == MEMORY_PER_GPU && !resources_gpu_count(&spec->resources, 1))
        return error_set(err, ERR_GRES,
                         "memory is asked for per GPU, but no GPU is; add --gpus, or use --mem");
    /* The address becomes an argument of the mail program, so it must not look like an option, a pipe or a
     * path. */
    if (spec->mail_user &&
        (strpbrk(spec->mail_user, " \t\r\n|/") || *spec->mail_user == '-' || strstr(spec->mail_user, ",-")))
        return error_set(err, ERR_INVALID, "\"%.80s\" is no mail address; write it as name@example.org",
                         spec->mail_user);
    return check_lengths(spec, err);
}

static bool check_deadline(const struct core *core, const struct job_spec *spec, struct error *err)
{
    int64_t needed_s = maybe_or(spec->min_time_s, maybe_or(spec->time_limit_s, 1));
    int64_t start_ms = MAX(core->now_ms, maybe_or(spec->begin_ms, 0));
    if (spec->deadline_ms.set && start_ms + 1000 * needed_s > spec->deadline_ms.value)
        return error_set(
            err, ERR_TIME_LIMIT,
            "the job needs %s, but has %s from its earliest start to its deadline; move the deadline, or "
            "ask for less time",
            duration_text(needed_s).text, duration_text((spec->deadline_ms.value - start_ms) / 1000).text);
    return true;
}

bool admission_settle_membership(const struct core *core, struct job_spec *spec, struct arena *arena,
                                 struct error *err)
{
    const char *account = spec->account, *qos = spec->qos;
    const struct live_partition *usual = inventory_find_partition(&core->inventory, NULL);
    if (!membership_settle(&core->policy->ledger, core->config->policy.members_only,
                           usual ? usual->settings.name : NULL, spec, arena, err))
        return false;
    /* What a job gains by growing counts under that job's own account and QOS, not under new defaults. */
    return !spec->grows || (text_equal(account, spec->account) && text_equal(qos, spec->qos)) ||
           error_set(
               err, ERR_ACCOUNT,
               "job %" PRIu64
               " started before its owner was given an account or QOS, so it cannot grow; submit a new job",
               spec->grows);
}

bool admission_check_partition(const struct core *core, const struct caller *caller,
                               const struct job_spec *spec, const struct partition *partition,
                               struct error *err)
{
    const char *account = text_or(spec->account, ROOT_ACCOUNT);
    return caller_check_partition(caller, spec, partition, err) &&
           (!partition->allow_accounts || membership_holds(&core->policy->ledger, spec) ||
            error_set(
                err, ERR_ACCESS,
                "partition %s is for the users of account %s, and the job's owner is not one; use another "
                "partition, or ask an operator to run `sacctmgr add user NAME account=%s`",
                partition->name, account, account));
}

/* Leaves in the spec only the partitions that are open to the job. Fails if none is. */
static bool check_partitions(struct core *core, const struct caller *caller, struct job_spec *spec,
                             struct arena *arena, struct error *err)
{
    string_vector named = text_split(arena, spec->partition, ","), open = { 0 };
    const struct live_partition *default_partition = inventory_find_partition(&core->inventory, NULL);
    if (!named.count && !default_partition)
        return error_set(err, ERR_NO_PARTITION, "there is no default partition; name one with --partition");
    if (!named.count)
        arena_push(arena, &named, default_partition->settings.name);
    vector_each (name, &named) {
        const struct live_partition *partition = inventory_find_partition(&core->inventory, *name);
        if (!partition)
            return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them",
                             *name);
        if (!admission_check_partition(core, caller, spec, &partition->settings, err)) {
            arena_push(arena, &spec->warnings, arena_strdup(arena, err->text));
            continue;
        }
        arena_push(arena, &open, *name);
    }
    spec->partition = text_join(arena, &open, ",");
    groups_record(core, caller, spec, arena);
    return open.count;
}

static bool fits(struct core *core, const struct job_spec *spec, struct error *err)
{
    struct queue *queue = queueing_acquire_queue(core, spec);
    bool possible = planner_check(core->planner, queue, err);
    planner_release_queue(core->planner, queue);
    return possible;
}

/* Adds advice to the error of a job that fits nowhere. Always returns false. */
static bool add_remedy(struct core *core, const struct caller *caller, struct job_spec spec,
                       struct error *err)
{
    if (err->code != ERR_NO_FIT && err->code != ERR_NODE_COUNT && err->code != ERR_TIME_LIMIT)
        return false;
    struct error unused;
    struct job_spec trusted = spec;
    trusted.from_untrusted_host = false;
    if (spec.from_untrusted_host && fits(core, &trusted, &unused))
        return error_set(
            err, ERR_PERMISSION,
            "the job needs a node where root and operators have their powers, and comes from one "
            "where they have none; submit it from the controller's host or a login node");
    vector_each (partition, &core->inventory.partitions) {
        spec.partition = partition->settings.name;
        if (admission_check_partition(core, caller, &spec, &partition->settings, &unused) &&
            fits(core, &spec, &unused))
            return error_set(err, err->code, "%s; ask for less, or use --partition=%s, which could run it",
                             err->text, spec.partition);
    }
    return error_set(err, err->code, "%s; change the request (`sinfo -Nl` shows what there is)", err->text);
}

/* A partition's QOS counts all of the jobs that name the partition, whatever QOS those jobs have. */
static void check_partition_count(struct core *core, const struct quota_question *question,
                                  const char *partition, struct arena *arena, breach_vector *breaches)
{
    const struct qos *qos = question->in_partition->live_qos->record;
    vector_each (quota, &qos->quotas) {
        if (quota->measure != MEASURE_SUBMITTED_JOBS)
            continue;
        uint64_t used = planner_tasks_in(core->planner, partition, question->user_usage, quota->scope);
        if (used + question->jobs > quota->max)
            arena_push(
                arena, breaches,
                (struct breach){ *quota, true, qos->name, quota->scope == SCOPE_USER, used, question->jobs });
    }
}

/* Checks the quotas that apply at submission. A job that names no time limit is given the longest that its
 * quotas allow. */
static bool check_quotas(struct core *core, struct queue *queue, struct job_spec *spec, uint64_t new_tasks,
                         struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct demand *demand = planner_demand(core->planner, queue);
    struct quota_question question = { ON_SUBMISSION,
                                       planner_user_usage(queue),
                                       planner_user_usage_in(core->planner, queue, demand->partition),
                                       demand_size(demand),
                                       new_tasks,
                                       core->now_ms };
    struct maybe longest_s = quotas_longest_s(&question);
    bool may_cut = !spec->time_limit_s.set || demand->shortest_time_s <= maybe_or(longest_s, 0);
    if (may_cut && longest_s.set && longest_s.value && longest_s.value < demand->time_limit_s) {
        spec->time_limit_s = longest_s;
        question.size.limit_s = longest_s.value;
    }
    breach_vector breaches = { 0 };
    if (question.in_partition && new_tasks)
        check_partition_count(core, &question, demand->partition_name, &scratch, &breaches);
    quotas_check(&question, &scratch, &breaches);
    if (!breaches.count)
        return true;
    const struct quota *quota = &breaches.items->quota;
    return error_set(err, ERR_QUOTA, "%s: %s; %s", quota_reason_name(breach_reason(breaches.items)),
                     breach_text(&scratch, breaches.items),
                     quota->measure == MEASURE_SUBMITTED_JOBS ? "wait for some jobs to end"
                     : quota->scope == SCOPE_MINIMUM          ? "ask for more, or use another QOS"
                                                     : "ask for less, or use another account or QOS");
}

static void warn_of_unsized_gpus(const struct demand *demand, struct job_spec *spec, struct arena *arena)
{
    const char *warning = "--gpu-mem was not checked, and the job gets whole GPUs, because the memory of the "
                          "partition's GPUs is not known; an operator can declare it with GpuMemory";
    if (demand->takes_unsized_gpus && !strings_contain(&spec->warnings, warning))
        arena_push(arena, &spec->warnings, warning);
}

bool admission_check_and_acquire(struct core *core, const struct caller *caller, struct job_spec *spec,
                                 uint64_t new_tasks, struct arena *arena, struct queue **queue,
                                 struct error *err)
{
    inventory_lay_out(&core->inventory);
    spec->warnings.capacity = 0;
    spec->from_untrusted_host |= caller->is_operator_elsewhere;
    groups_record_for_reservation(core, caller, spec, arena);
    if (!admission_check_values(spec, err) || !gpu_request_check_job(&spec->resources, err) ||
        !check_deadline(core, spec, err) || !admission_settle_membership(core, spec, arena, err) ||
        !reservations_admit(core, spec, arena, err) || !check_partitions(core, caller, spec, arena, err)) {
        foreign_names_report(&core->inventory, spec, err);
        return false;
    }
    foreign_names_choose_gpu_type(&core->inventory, &spec->resources);
    *queue = queueing_acquire_queue(core, spec);
    bool possible = planner_check(core->planner, *queue, err);
    if (!possible && foreign_names_adapt(&core->inventory, spec, arena)) {
        planner_release_queue(core->planner, *queue);
        *queue = queueing_acquire_queue(core, spec);
        possible = planner_check(core->planner, *queue, err);
    }
    if (!possible) {
        add_remedy(core, caller, *spec, err);
        foreign_names_report(&core->inventory, spec, err);
    }
    bool accepted = possible && check_quotas(core, *queue, spec, new_tasks, err);
    if (!accepted) {
        planner_release_queue(core->planner, *queue);
        return false;
    }
    const struct demand *demand = planner_demand(core->planner, *queue);
    warn_of_unsized_gpus(demand, spec, arena);
    lifetimes_warn(core, demand, spec, arena);
    return true;
}

bool admission_check(struct core *core, const struct caller *caller, struct job_spec *spec,
                     uint64_t new_tasks, struct arena *arena, struct error *err)
{
    struct queue *queue;
    if (!admission_check_and_acquire(core, caller, spec, new_tasks, arena, &queue, err))
        return false;
    planner_release_queue(core->planner, queue);
    return true;
}

bool admission_check_job_count(const struct core *core, uint32_t uid, size_t count, struct error *err)
{
    if (core->halted)
        return error_set(err, ERR_BUSY, "the cluster is going down; submit the job again after `rota up`");
    if (core->job_count + count > core->config->max_job_count)
        return error_set(err, ERR_TOO_MANY_JOBS,
                         "the cluster has its limit of %u jobs (MaxJobCount); wait for some "
                         "to end",
                         core->config->max_job_count);
    if (footprint_job_count(core, uid) + count > core->config->max_jobs_per_user)
        return error_set(
            err, ERR_TOO_MANY_JOBS,
            "you have your limit of %u jobs (MaxJobsPerUser); wait for some to end, or use an array",
            core->config->max_jobs_per_user);
    return true;
}

bool admission_readmit(struct core *core, const struct caller *caller, struct job *ended, struct arena *arena,
                       struct error *err)
{
    struct job_spec *spec = arena_copy(arena, ended->spec, sizeof *spec);
    AUTO_RANGES struct ranges block = { 0 };
    size_t bytes = record_size(&job_spec_type, spec);
    ended->spec = spec;
    return admission_check_job_count(core, spec->uid, 1, err) &&
           footprint_check(core, spec->uid, bytes, err) && store_limit_check(core, spec->uid, bytes, err) &&
           (!ended->tasks || ranges_parse(&block, ended->tasks, err)) &&
           admission_check(core, caller, spec, MAX(ranges_count(&block), 1), arena, err);
}
