#include "model/job.h"

#include "base/hostlist.h"
#include "model/money.h"
#include "model/quota.h"

RECORD_TYPE(node_alloc, FIELD(node_alloc, node), FIELD(node_alloc, tasks), FIELD(node_alloc, cpus),
            FIELD(node_alloc, memory_bytes), FIELD(node_alloc, gpus), FIELD_VECTOR_OF(node_alloc, gres, gres),
            FIELD(node_alloc, released), FIELD(node_alloc, leaving), FIELD(node_alloc, price),
            FIELD(node_alloc, on_user_node), FIELD(node_alloc, gpu_thousandths),
            FIELD(node_alloc, gpu_memory_bytes), FIELD(node_alloc, gpu_uuids));

RECORD_TYPE(failed_task, FIELD(failed_task, rank), FIELD(failed_task, node), FIELD(failed_task, exit_code),
            FIELD(failed_task, signal), FIELD(failed_task, at_ms), FIELD(failed_task, error_path));

RECORD_TYPE(outcome, FIELD(outcome, exit_code), FIELD(outcome, signal), FIELD(outcome, failure),
            FIELD_IN_PLACE(outcome, usage, usage), FIELD_POINTER_TO(outcome, first_failed, failed_task),
            FIELD(outcome, warning), FIELD(outcome, error_offset));

RECORD_TYPE(job_step, FIELD(job_step, job), FIELD(job_step, attempt), FIELD(job_step, id),
            FIELD(job_step, name), FIELD(job_step, submit_line), FIELD(job_step, state),
            FIELD_VECTOR_OF(job_step, node_allocs, node_alloc), FIELD(job_step, cpus_per_task),
            FIELD(job_step, distribution), FIELD(job_step, plane_size), FIELD(job_step, takes_cpus),
            FIELD(job_step, takes_memory), FIELD(job_step, takes_gpus), FIELD(job_step, time_limit_s),
            FIELD(job_step, start_ms), FIELD(job_step, end_ms), FIELD(job_step, desired_stop),
            FIELD(job_step, stop_cause), FIELD(job_step, cancelled_by),
            FIELD_IN_PLACE(job_step, outcome, outcome), FIELD(job_step, uid), FIELD(job_step, is_whole_job),
            FIELD(job_step, retry_key), FIELD(job_step, has_waited), FIELD(job_step, has_new_limit),
            FIELD(job_step, joins));

RECORD_TYPE(preemption, FIELD(preemption, by), FIELD(preemption, mode), FIELD(preemption, at_ms));

RECORD_TYPE(start_estimate, FIELD(start_estimate, start_ms), FIELD(start_estimate, age),
            FIELD(start_estimate, fair_share), FIELD(start_estimate, size), FIELD(start_estimate, qos),
            FIELD(start_estimate, association));

RECORD_TYPE(resource_time, FIELD(resource_time, elapsed_ms), FIELD(resource_time, cpu_ms),
            FIELD(resource_time, gpu_ms), FIELD(resource_time, memory_mib_ms), FIELD(resource_time, cost),
            FIELD(resource_time, billing_ms));

RECORD_TYPE(allocation, FIELD(allocation, partition), FIELD_VECTOR_OF(allocation, node_allocs, node_alloc),
            FIELD(allocation, start_ms), FIELD(allocation, suspended_ms),
            FIELD(allocation, suspended_since_ms), FIELD(allocation, stop_cause),
            FIELD_POINTER_TO(allocation, outcome, outcome), FIELD_VECTOR_OF(allocation, steps, job_step),
            FIELD(allocation, steps_made), FIELD(allocation, internal_steps_made),
            FIELD_IN_PLACE(allocation, preemption, preemption),
            FIELD_POINTER_TO(allocation, other_nodes_usage, usage),
            FIELD_POINTER_TO(allocation, steps_usage, usage), FIELD(allocation, borrows_cpus),
            FIELD_POINTER_TO(allocation, before_resize, resource_time), FIELD(allocation, unleased),
            FIELD(allocation, left_running), FIELD(allocation, has_succeeded),
            FIELD_POINTER_TO(allocation, site_before_resize, resource_time),
            FIELD(allocation, ended_for_idle_gpus), FIELD(allocation, gpu_fault),
            FIELD(allocation, nodes_end_ms), FIELD(allocation, awaits_prolog),
            FIELD(allocation, worst_step_status));

RECORD_TYPE(wait_times, FIELD(wait_times, held_ms), FIELD(wait_times, dependency_ms),
            FIELD(wait_times, begin_ms), FIELD(wait_times, in_line_ms));

RECORD_TYPE(job, FIELD(job, id), FIELD(job, attempt), FIELD(job, array_id), FIELD(job, task),
            FIELD(job, tasks), FIELD(job, throttle), FIELD(job, state), FIELD(job, reason), FIELD(job, hold),
            FIELD(job, priority), FIELD(job, submit_ms), FIELD(job, eligible_ms), FIELD(job, end_ms),
            FIELD(job, cancelled_by), FIELD(job, time_limit_s), FIELD_IN_PLACE(job, memory, memory_request),
            FIELD(job, node_count), FIELD(job, requeueable), FIELD(job, mail_sent),
            FIELD_POINTER_TO(job, dependency, dependency), FIELD_POINTER_TO(job, allocation, allocation),
            FIELD_POINTER_TO(job, spec, job_spec), FIELD_POINTER_TO(job, estimate, start_estimate),
            FIELD_IN_PLACE(job, waited, wait_times), FIELD(job, retries_used), FIELD(job, hold_cause),
            FIELD(job, nodes_lost), FIELD(job, is_adopted), FIELD(job, resumes_used),
            FIELD(job, retry_refusal), FIELD(job, nodes_outlived), FIELD(job, billing_thousandths),
            FIELD(job, is_imported), FIELD(job, het_offset), FIELD(job, het_size));

RECORD_TYPE(array, FIELD(array, id), FIELD(array, indices), FIELD(array, succeeded), FIELD(array, failed),
            FIELD(array, throttle), FIELD(array, mail_sent), FIELD(array, worst_status), FIELD(array, ended),
            FIELD(array, fails));

static const struct {
    const char *name, *code;
} states[JOB_STATE_COUNT] = {
    [JOB_PENDING] = { "PENDING", "PD" },     [JOB_RUNNING] = { "RUNNING", "R" },
    [JOB_SUSPENDED] = { "SUSPENDED", "S" },  [JOB_COMPLETING] = { "COMPLETING", "CG" },
    [JOB_COMPLETED] = { "COMPLETED", "CD" }, [JOB_CANCELLED] = { "CANCELLED", "CA" },
    [JOB_FAILED] = { "FAILED", "F" },        [JOB_TIMEOUT] = { "TIMEOUT", "TO" },
    [JOB_NODE_FAIL] = { "NODE_FAIL", "NF" }, [JOB_PREEMPTED] = { "PREEMPTED", "PR" },
    [JOB_DEADLINE] = { "DEADLINE", "DL" },   [JOB_OUT_OF_MEMORY] = { "OUT_OF_MEMORY", "OOM" },
    [JOB_REQUEUED] = { "REQUEUED", "RQ" },
};

static const char *const reasons[] = {
    [REASON_NONE] = "None",
    [REASON_PRIORITY] = "Priority",
    [REASON_RESOURCES] = "Resources",
    [REASON_DEPENDENCY] = "Dependency",
    [REASON_DEPENDENCY_NEVER] = "DependencyNeverSatisfied",
    [REASON_HELD_USER] = "JobHeldUser",
    [REASON_HELD_ADMIN] = "JobHeldAdmin",
    [REASON_HELD_AFTER_EXIT] = "JobHeldUser",
    [REASON_BEGIN_TIME] = "BeginTime",
    [REASON_ARRAY_THROTTLE] = "JobArrayTaskLimit",
    [REASON_PARTITION_DOWN] = "PartitionDown",
    [REASON_PARTITION_INACTIVE] = "PartitionInactive",
    [REASON_PARTITION_CONFIG] = "PartitionConfig",
    [REASON_NODE_UNAVAILABLE] = "ReqNodeNotAvail",
    [REASON_LICENSES] = "Licenses",
    [REASON_NON_ZERO_EXIT] = "NonZeroExitCode",
    [REASON_SIGNAL] = "RaisedSignal",
    [REASON_LAUNCH_FAILURE] = "JobLaunchFailure",
    [REASON_TIME_LIMIT] = "TimeLimit",
    [REASON_DEADLINE] = "DeadLine",
    [REASON_NODE_DOWN] = "NodeDown",
    [REASON_OUT_OF_MEMORY] = "OutOfMemory",
    [REASON_RESERVATION] = "Reservation",
    [REASON_RESERVATION_GONE] = "ReservationDeleted",
    [REASON_NODES_RESERVED] = "ReqNodeNotAvail, May be reserved for other job",
    [REASON_MAINTENANCE] = "ReqNodeNotAvail, Reserved for maintenance",
    [REASON_NODES_CLOSING] = "ReqNodeNotAvail, Nodes end before the time limit",
    [REASON_PREEMPTED] = "Preempted",
    [REASON_HELD_NODES_LOST] = "JobHoldMaxRequeue",
    [REASON_HELD_PROLOG] = "launch failed requeued held",
    [REASON_HELD_RESTORE] = "JobHeldAfterRestore",
    [REASON_INVALID_ACCOUNT] = "InvalidAccount",
    [REASON_INVALID_QOS] = "InvalidQOS",
    [REASON_ACCESS_DENIED] = "AccessDenied",
    [REASON_STORE_LIMIT] = "MaxStoredBytesPerUser",
    [REASON_MAX_FAILS] = "ArrayMaxFails",
};

/* A newer controller may send a number that this release has no name for. */
const char *job_state_name(enum job_state state)
{
    return state < COUNT_OF(states) ? states[state].name : "UNKNOWN";
}

const char *job_state_code(enum job_state state)
{
    return state < COUNT_OF(states) ? states[state].code : "?";
}

const char *job_reason_name(enum job_reason reason)
{
    return text_or(reason < COUNT_OF(reasons) ? reasons[reason] : quota_reason_name(reason), "Unknown");
}

bool job_state_is_final(enum job_state state)
{
    return state > JOB_COMPLETING;
}

enum job_reason job_hold_reason(const struct job *job)
{
    switch (job->hold) {
    case HOLD_NONE:
        return REASON_NONE;
    case HOLD_ADMIN:
        return REASON_HELD_ADMIN;
    case HOLD_AFTER_EXIT:
        return REASON_HELD_AFTER_EXIT;
    case HOLD_USER:
        break;
    }
    switch (job->hold_cause) {
    case HOLD_CAUSE_NODES_LOST:
        return REASON_HELD_NODES_LOST;
    case HOLD_CAUSE_PROLOG:
        return REASON_HELD_PROLOG;
    case HOLD_CAUSE_RESTORE:
        return REASON_HELD_RESTORE;
    case HOLD_CAUSE_NONE:
        break;
    }
    return REASON_HELD_USER;
}

static bool is_hold_reason(enum job_reason reason)
{
    return (reason >= REASON_HELD_USER && reason <= REASON_HELD_AFTER_EXIT) ||
           (reason >= REASON_HELD_NODES_LOST && reason <= REASON_HELD_RESTORE);
}

uint64_t job_family(const struct job *job)
{
    return job->array_id ? job->array_id : job->id;
}

uint64_t job_het_id(const struct job *job)
{
    return job->het_size ? job->id - job->het_offset : 0;
}

uint64_t job_submitted_id(const struct job *job)
{
    return job->het_size ? job_het_id(job) : job_family(job);
}

const char *job_label(struct arena *arena, const struct job *job)
{
    if (job->het_size)
        return arena_printf(arena, "%" PRIu64 "+%u", job_het_id(job), job->het_offset);
    if (job->task.set)
        return arena_printf(arena, "%" PRIu64 "_%" PRId64, job->array_id, job->task.value);
    return job->tasks ? arena_printf(arena, "%" PRIu64 "_[%s]", job->array_id, job->tasks)
                      : arena_printf(arena, "%" PRIu64, job->id);
}

#define SUM_OF_ALLOCS(run, amount)               \
    ({                                           \
        uint64_t sum_ = 0;                       \
        vector_each (alloc, &(run)->node_allocs) \
            sum_ += (amount);                    \
        sum_;                                    \
    })

uint32_t job_cpu_count(const struct job *job)
{
    return job->allocation ? (uint32_t)SUM_OF_ALLOCS(job->allocation, alloc->cpus)
                           : resources_cpu_count(&job->spec->resources, job->node_count);
}

uint32_t job_task_count(const struct job *job)
{
    return job->allocation ? (uint32_t)SUM_OF_ALLOCS(job->allocation, alloc->tasks)
                           : resources_task_count(&job->spec->resources, job->node_count);
}

uint32_t job_gpu_count(const struct job *job)
{
    return job->allocation ? (uint32_t)SUM_OF_ALLOCS(job->allocation, gres_count(&alloc->gres, "gpu", NULL))
                           : resources_gpu_count(&job->spec->resources, job->node_count);
}

uint64_t job_gpu_thousandths(const struct job *job)
{
    return job_gpu_count(job) * WHOLE_GPU +
           (job->allocation ? SUM_OF_ALLOCS(job->allocation, alloc->gpu_thousandths) : 0);
}

uint64_t job_memory_bytes(const struct job *job)
{
    if (job->allocation)
        return SUM_OF_ALLOCS(job->allocation, alloc->memory_bytes);
    uint64_t bytes = memory_request_bytes(job->memory, job_cpu_count(job), job_gpu_count(job), 0);
    return job->memory.basis == MEMORY_PER_NODE ? number_multiply(bytes, job->node_count) : bytes;
}

const char *job_partition(const struct job *job)
{
    return job->allocation ? job->allocation->partition : job->spec->partition;
}

void job_format_nodes(const struct job *job, struct buffer *out)
{
    if (!job->allocation)
        return;
    string_vector names = { 0 };
    vector_each (alloc, &job->allocation->node_allocs)
        vector_push(&names, alloc->node);
    hostlist_fold(&names, out);
    vector_free(&names);
}

int64_t job_elapsed_ms(const struct job *job, int64_t now_ms)
{
    if (!job->allocation)
        return 0;
    int64_t until_ms = maybe_or(job->allocation->suspended_since_ms, maybe_or(job->end_ms, now_ms));
    return MAX(until_ms - job->allocation->start_ms - job->allocation->suspended_ms, 0);
}

static uint64_t price_of(const struct job *job)
{
    uint64_t price = 0;
    for (size_t i = 0; job->allocation && i < job->allocation->node_allocs.count; i++)
        price +=
            job->allocation->node_allocs.items[i].leaving ? 0 : job->allocation->node_allocs.items[i].price;
    return price;
}

uint64_t job_billing(const struct job *job)
{
    return job->billing_thousandths.set ? (uint64_t)job->billing_thousandths.value / 1000
                                        : job_cpu_count(job);
}

struct resource_time job_resource_time(const struct job *job, int64_t now_ms)
{
    struct resource_time earlier = job->allocation && job->allocation->before_resize
                                       ? *job->allocation->before_resize
                                       : (struct resource_time){ 0 };
    uint64_t since_ms = (uint64_t)MAX(job_elapsed_ms(job, now_ms) - (int64_t)earlier.elapsed_ms, 0);
    return (struct resource_time){ earlier.elapsed_ms + since_ms,
                                   earlier.cpu_ms + since_ms * job_cpu_count(job),
                                   earlier.gpu_ms + since_ms * job_gpu_thousandths(job) / WHOLE_GPU,
                                   earlier.memory_mib_ms + since_ms * (job_memory_bytes(job) >> 20),
                                   earlier.cost + money_for_time(price_of(job), (int64_t)since_ms),
                                   earlier.billing_ms + since_ms * job_billing(job) };
}

struct usage job_usage(const struct job *job)
{
    const struct allocation *allocation = job->allocation;
    struct usage total = allocation && allocation->outcome ? allocation->outcome->usage : (struct usage){ 0 };
    if (allocation && allocation->other_nodes_usage)
        usage_add_node(&total, allocation->other_nodes_usage);
    if (allocation && allocation->steps_usage)
        usage_add_step(&total, allocation->steps_usage);
    return total;
}

struct wait_times job_wait_times(const struct job *job, int64_t now_ms)
{
    struct wait_times times = job->waited;
    if (job->state != JOB_PENDING)
        return times;
    int64_t *part = &times.in_line_ms;
    if (is_hold_reason(job->reason))
        part = &times.held_ms;
    else if (job->reason == REASON_DEPENDENCY || job->reason == REASON_DEPENDENCY_NEVER)
        part = &times.dependency_ms;
    else if (job->reason == REASON_BEGIN_TIME)
        part = &times.begin_ms;
    int64_t counted_ms = times.held_ms + times.dependency_ms + times.begin_ms + times.in_line_ms;
    *part += MAX(now_ms - job->submit_ms - counted_ms, 0);
    return times;
}

uint32_t job_wait_status(const struct job *job)
{
    const struct outcome *outcome = job->allocation ? job->allocation->outcome : NULL;
    if (outcome && outcome->exit_code)
        return outcome->exit_code;
    return job->state != JOB_COMPLETED;
}

const struct job_step *job_find_step(const struct job *job, int64_t id)
{
    for (size_t i = 0; job->allocation && i < job->allocation->steps.count; i++) {
        if (job->allocation->steps.items[i].id == id)
            return &job->allocation->steps.items[i];
    }
    return NULL;
}

uint32_t outcome_status(const struct outcome *outcome)
{
    return outcome->signal ? 128 + outcome->signal : outcome->exit_code;
}

const struct failed_task *failed_task_earlier(const struct failed_task *a, const struct failed_task *b)
{
    return !a || (b && b->at_ms < a->at_ms) ? b : a;
}

bool job_has_used_user_node(const struct job *job)
{
    for (size_t i = 0; job->allocation && i < job->allocation->node_allocs.count; i++) {
        if (job->allocation->node_allocs.items[i].on_user_node)
            return true;
    }
    return job->allocation && job->allocation->site_before_resize;
}

const struct job *job_site_part(struct arena *arena, const struct job *job)
{
    const struct allocation *whole = job->allocation;
    struct allocation *site = arena_new(arena, struct allocation);
    *site = (struct allocation){ .partition = whole->partition,
                                 .start_ms = whole->start_ms,
                                 .suspended_ms = whole->suspended_ms,
                                 .suspended_since_ms = whole->suspended_since_ms,
                                 .before_resize = whole->site_before_resize ? whole->site_before_resize
                                                                            : whole->before_resize };
    vector_each (alloc, &whole->node_allocs) {
        if (!alloc->on_user_node)
            arena_push(arena, &site->node_allocs, *alloc);
    }
    struct job *part = arena_copy(arena, job, sizeof *job);
    part->allocation = site;
    part->node_count = (uint32_t)site->node_allocs.count;
    return part;
}
