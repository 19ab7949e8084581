#include "node/agent/allocator.h"

#include "base/size.h"
#include "model/gpu_order.h"
#include "node/agent/gpu_watch.h"
#include "node/agent/hardware.h"
#include "node/agent/node_cpus.h"
#include "node/agent/node_gpus.h"
#include "node/agent/unreserved.h"
#include "node/agent/usage_query.h"
#include "node/confine/cgroup.h"
#include "node/confine/cgroup_home.h"
#include "node/confine/cores.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/timer.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A core that comes free is usually taken again at once, so it is lent only after this long. */
    LOAN_DELAY_MS = 100,
    CLEAN_UP_RETRY_MS = 100,
    JOB_COUNT_DELAY_MS = 500,
    /* Other jobs' limits are lowered only after this long. A new job that reserves memory may have ended by
     * then, and cannot yet have used much of its memory. */
    LOWER_LIMITS_DELAY_MS = 50,
    REPORT_DELAY_MS = 100,
};

struct allocator {
    struct arena arena;
    const struct spool *spool;
    allocator_sender *send;
    void *context;
    const struct cgroup_paths *parents;
    struct topology topology;
    enum tenancy tenancy;
    uint32_t declared_cpus;
    bool binds;
    cpu_unit_vector cpus; /* Empty if jobs are not bound. */
    int cpus_fd;
    claim_vector claims; /* One cloned claim for each job. */
    int ledger_fd;
    const struct confine_claims *old_ledger;
    struct thread_set lent; /* The threads on loan. No borrowing job has been lent any other. */
    uint32_t told_jobs;     /* The number of jobs on the node, as the shepherds were last told. */
    struct timer *lend, *clean_up, *job_count;
    /* The memory that the controller allocates on this node. 0 until the first welcome. */
    uint64_t memory_bytes;
    allocator_reporter *reporter;
    void *reporter_context;
    struct timer *lower_limits, *report;
    struct gpu_watch *gpu_watch;
};

static struct run_id run_of(const struct confine_claim *claim)
{
    return (struct run_id){ claim->job, claim->attempt };
}

static bool is_for(const struct confine_claim *claim, struct run_id run)
{
    return !run.step.set && claim->job == run.job && claim->attempt == run.attempt;
}

static struct confine_claim **find_claim(const struct allocator *allocator, struct run_id run)
{
    vector_each (claim, &allocator->claims) {
        if (is_for(*claim, run))
            return claim;
    }
    return NULL;
}

/* The ledger is one frame, written over the previous frame. Ended jobs may remain in the ledger, because the
 * next agent reads only the claims of the jobs that it finds. */
static void write_ledger(const struct allocator *allocator)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_claims ledger = { 0 };
    vector_each (claim, &allocator->claims)
        arena_push(&arena, &ledger.claims, **claim);
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_CONFINE_LEDGER, &ledger, &frame);
    if (pwrite(allocator->ledger_fd, frame.data, frame.size, 0) < 0)
        return; /* At worst, the next agent lets two jobs share a core. */
}

static const struct confine_claims *read_ledger(struct allocator *allocator)
{
    AUTO_BUFFER struct buffer file = { 0 };
    struct frame_header header;
    struct message message;
    struct error ignored;
    if (fd_read_all(allocator->ledger_fd, "claims", 64 * MIB, &file, &ignored) &&
        file.size >= FRAME_HEADER_BYTES && message_read_header(file.data, &header, &ignored) &&
        header.body_size <= file.size - FRAME_HEADER_BYTES &&
        message_decode(MSG_CONFINE_LEDGER, (struct bytes){ file.data + FRAME_HEADER_BYTES, header.body_size },
                       &allocator->arena, &message, &ignored))
        return message.body;
    return arena_new(&allocator->arena, struct confine_claims);
}

static void send_update(const struct allocator *allocator, const struct confine_claim *claim,
                        const struct confine_update *update)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_CONFINE_UPDATE, update, &frame);
    allocator->send(allocator->context, run_of(claim), buffer_bytes(&frame));
}

/* Counts the jobs that hold each CPU. Only a CPU's first thread is checked, because a job that uses only some
 * of a core's threads always uses the first. */
static uint32_t *count_holders(const struct allocator *allocator, struct arena *arena)
{
    uint16_t by_thread[THREAD_SET_SIZE] = { 0 };
    vector_each (claim, &allocator->claims) {
        vector_each (thread, &(*claim)->threads)
            by_thread[*thread % THREAD_SET_SIZE] += !(*claim)->suspended;
    }
    uint32_t *holders = arena_alloc(arena, (allocator->cpus.count + 1) * sizeof *holders);
    for (size_t i = 0; i < allocator->cpus.count; i++)
        holders[i] = by_thread[allocator->cpus.items[i].threads.items[0] % THREAD_SET_SIZE];
    return holders;
}

static u32_vector list_threads(struct arena *arena, const struct thread_set *set)
{
    u32_vector threads = { 0 };
    thread_set_each (thread, set)
        arena_push(arena, &threads, thread);
    return threads;
}

static struct thread_set idle_threads(const struct allocator *allocator)
{
    AUTO_ARENA struct arena arena = { 0 };
    const uint32_t *holders = count_holders(allocator, &arena);
    struct thread_set idle = { 0 };
    for (size_t i = 0; i < allocator->cpus.count; i++) {
        if (!holders[i])
            thread_set_add_all(&idle, &allocator->cpus.items[i].threads);
    }
    return idle;
}

static bool has_borrowers(const struct allocator *allocator)
{
    vector_each (claim, &allocator->claims) {
        if ((*claim)->borrows)
            return true;
    }
    return false;
}

static void set_loan(struct allocator *allocator, const struct thread_set *loan)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_update update = { .has_loan = true, .loan = list_threads(&arena, loan) };
    allocator->lent = *loan;
    vector_each (claim, &allocator->claims) {
        if ((*claim)->borrows)
            send_update(allocator, *claim, &update);
    }
}

static void on_lend(void *context)
{
    struct allocator *allocator = context;
    struct thread_set idle = idle_threads(allocator);
    if (!thread_set_equal(&idle, &allocator->lent))
        set_loan(allocator, &idle);
}

/* Takes back at once any lent CPU that a job now holds, and lends the CPUs that have come free after a short
 * delay. */
static void revise_loan(struct allocator *allocator)
{
    if (!has_borrowers(allocator))
        return;
    struct thread_set kept = idle_threads(allocator);
    thread_set_intersect(&kept, &allocator->lent);
    if (!thread_set_equal(&kept, &allocator->lent))
        set_loan(allocator, &kept);
    timer_in_ms_unless_set(allocator->lend, LOAN_DELAY_MS);
}

static void on_gpu_readings(void *context, const gpu_reading_vector *readings)
{
    struct allocator *allocator = context;
    AUTO_ARENA struct arena arena = { 0 };
    vector_each (claim, &allocator->claims) {
        gpu_reading_vector own = gpu_watch_select(allocator->gpu_watch, readings, *claim, &arena);
        if (own.count)
            send_update(allocator, *claim, &(struct confine_update){ .gpus = own });
        gpu_watch_ask(allocator->gpu_watch, *claim);
    }
}

/* A new count wakes every shepherd, so small changes are not sent. */
static void on_job_count(void *context)
{
    struct allocator *allocator = context;
    uint32_t jobs = (uint32_t)allocator->claims.count;
    if (4 * jobs <= 5 * allocator->told_jobs && 2 * jobs >= allocator->told_jobs)
        return;
    allocator->told_jobs = jobs;
    vector_each (claim, &allocator->claims)
        send_update(allocator, *claim, &(struct confine_update){ .node_jobs = jobs });
}

/* A limit rises at once, since a job must not be killed for memory that is free. */
static void revise_limits(struct allocator *allocator, bool may_lower)
{
    if (!allocator->memory_bytes)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    unreserved_limit_vector limits = unreserved_divide(&arena, &allocator->claims, allocator->memory_bytes);
    vector_each (each, &limits) {
        struct memory_limit *told = &each->claim->memory_limit;
        if (each->limit.bytes < told->bytes && !may_lower) {
            timer_in_ms_unless_set(allocator->lower_limits, LOWER_LIMITS_DELAY_MS);
        } else if (each->limit.bytes != told->bytes) {
            send_update(
                allocator, each->claim,
                &(struct confine_update){ .memory_limit = each->limit, .wants_memory_use = !told->bytes });
            *told = each->limit;
        }
    }
}

static void on_lower_limits(void *context)
{
    revise_limits(context, true);
}

struct memory_report allocator_list_memory(const struct allocator *allocator, struct arena *arena)
{
    struct memory_report report = { 0 };
    vector_each (each, &allocator->claims) {
        const struct confine_claim *claim = *each;
        if (claim->used_memory_bytes)
            arena_push(arena, &report.jobs,
                       (struct memory_use){ claim->job, claim->attempt, claim->used_memory_bytes });
    }
    return report;
}

static void on_report(void *context)
{
    const struct allocator *allocator = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct memory_report report = allocator_list_memory(allocator, &arena);
    write_ledger(allocator); /* The next agent needs the memory figures for its hello. */
    if (allocator->reporter)
        allocator->reporter(allocator->reporter_context, &report);
}

void allocator_report_to(struct allocator *allocator, allocator_reporter *report, void *context)
{
    allocator->reporter = report;
    allocator->reporter_context = context;
}

void allocator_note_memory(struct allocator *allocator, const struct memory_use *use)
{
    struct confine_claim **claim = find_claim(allocator, (struct run_id){ use->job, use->attempt });
    if (!claim || (*claim)->used_memory_bytes == use->bytes)
        return;
    (*claim)->used_memory_bytes = use->bytes;
    revise_limits(allocator, true);
    timer_in_ms_unless_set(allocator->report, REPORT_DELAY_MS);
}

/* Returns the memory limit of the newest claim, whose shepherd learns the limit from its plan. */
static struct memory_limit first_limit(const struct allocator *allocator, const struct confine_claim *claim)
{
    AUTO_ARENA struct arena arena = { 0 };
    unreserved_limit_vector limits = unreserved_divide(&arena, &allocator->claims, allocator->memory_bytes);
    vector_each (each, &limits) {
        if (each->claim == claim && allocator->memory_bytes)
            return each->limit;
    }
    return (struct memory_limit){ 0 };
}

static void add_claim(struct allocator *allocator, const struct confine_claim *claim)
{
    vector_push(&allocator->claims, record_clone(&confine_claim_type, claim));
    timer_in_ms_unless_set(allocator->job_count, JOB_COUNT_DELAY_MS);
    gpu_watch_ask(allocator->gpu_watch, claim);
    node_gpus_hold(claim->job, &claim->gpu_uuids);
}

static bool is_claimed(const struct allocator *allocator, const char *group_name)
{
    AUTO_ARENA struct arena arena = { 0 };
    vector_each (claim, &allocator->claims) {
        if (text_equal(cgroup_name(&arena, allocator->spool->id, run_of(*claim)), group_name))
            return true;
    }
    return false;
}

/* Removes this node's cgroups that belong to no job. Returns false while any such group is left. */
static bool remove_unclaimed_groups(const struct allocator *allocator, const char *parent)
{
    DIR *folder = parent ? opendir(parent) : NULL;
    if (!folder)
        return true;
    bool is_clear = true;
    struct short_text prefix = cgroup_prefix(allocator->spool->id);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (text_after(entry->d_name, prefix.text) && !is_claimed(allocator, entry->d_name))
            is_clear &= cgroup_clean_up(allocator->parents, entry->d_name);
    }
    closedir(folder);
    return is_clear;
}

static bool remove_all_unclaimed_groups(const struct allocator *allocator)
{
    const struct cgroup_paths *parents = allocator->parents;
    return remove_unclaimed_groups(allocator, parents->unified) &&
           remove_unclaimed_groups(allocator, parents->memory) &&
           remove_unclaimed_groups(allocator, parents->devices);
}

static void on_clean_up(void *context)
{
    struct allocator *allocator = context;
    if (!remove_all_unclaimed_groups(allocator))
        timer_in_ms_unless_set(allocator->clean_up, CLEAN_UP_RETRY_MS);
}

struct allocator *allocator_open(struct event_base *base, const struct spool *spool, allocator_sender *send,
                                 void *context)
{
    struct allocator *allocator = xmalloc(sizeof *allocator);
    *allocator = (struct allocator){
        .spool = spool,
        .send = send,
        .context = context,
        .parents = &cgroup_home()->paths,
        .cpus_fd = -1,
        .lend = timer_new(base, on_lend, allocator),
        .clean_up = timer_new(base, on_clean_up, allocator),
        .job_count = timer_new(base, on_job_count, allocator),
        .lower_limits = timer_new(base, on_lower_limits, allocator),
        .report = timer_new(base, on_report, allocator),
        .gpu_watch = gpu_watch_open(base, on_gpu_readings, allocator),
    };
    struct error ignored; /* Without a topology jobs are not bound. */
    hardware_read_topology(&allocator->arena, &allocator->topology, &ignored);
    allocator->ledger_fd =
        open(arena_printf(&allocator->arena, "%s/claims", spool->path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    allocator->old_ledger = read_ledger(allocator);
    usage_query_prepare_folder(spool);
    /* This timer fires only once the loop runs, and by then the running jobs have been recalled. */
    timer_in_ms_unless_set(allocator->clean_up, 0);
    return allocator;
}

void allocator_recall(struct allocator *allocator, struct run_id run)
{
    if (run.step.set || find_claim(allocator, run))
        return;
    struct confine_claim recalled = { run.job, run.attempt };
    vector_each (claim, &allocator->old_ledger->claims) {
        if (is_for(claim, run))
            recalled = *claim;
    }
    /* The ledger's limit may be out of date, so the limit is worked out again. */
    recalled.memory_limit = (struct memory_limit){ 0 };
    add_claim(allocator, &recalled);
    if (recalled.gpu_uuids.count)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct gpu_report report = node_gpus_report(&arena);
    string_vector uuids = gpu_order_uuids(&arena, &report, &recalled.gpus);
    node_gpus_hold(run.job, &uuids);
}

void allocator_set_tenancy(struct allocator *allocator, enum tenancy tenancy)
{
    allocator->tenancy = tenancy;
}

void allocator_configure(struct allocator *allocator, const struct hardware *declared)
{
    allocator->memory_bytes = declared->memory_bytes;
    revise_limits(allocator, true);
    timer_in_ms_unless_set(allocator->report, REPORT_DELAY_MS);
    bool binds = node_cpus_are_own(&allocator->topology, declared->cpus, allocator->tenancy);
    if (declared->cpus == allocator->declared_cpus && binds == allocator->binds)
        return;
    allocator->declared_cpus = declared->cpus;
    allocator->binds = binds;
    if (!binds && declared->cpus)
        log_info("jobs are not bound, since other nodes may share these cores; taskset or a cpuset can set "
                 "some apart");
    fd_close(&allocator->cpus_fd);
    allocator->cpus = binds ? node_cpus_take(&allocator->arena, allocator->spool, &allocator->topology.cores,
                                             declared->cpus, &allocator->cpus_fd)
                            : (cpu_unit_vector){ 0 };
    struct thread_set idle = idle_threads(allocator);
    set_loan(allocator, &idle);
}

static struct core_request request_of(const struct job *job, const struct node_alloc *alloc)
{
    const struct resources *asked = &job->spec->resources;
    struct core_request request = { alloc->cpus, asked->min_threads_per_core,
                                    asked->hint == HINT_MEMORY_BOUND };
    if (asked->hint != HINT_NONE)
        request.threads_per_core = asked->hint != HINT_MULTITHREAD;
    vector_each (found, &node_gpus()->list) {
        if (strings_contain(&alloc->gpu_uuids, found->device.uuid))
            thread_set_add_all(&request.near, &found->near_threads);
    }
    return request;
}

static struct maybe numa_node_near(const struct topology *topology, const u32_vector *threads)
{
    vector_each (core, &topology->cores) {
        if (threads->count && u32s_contain(&core->threads, threads->items[0]))
            return maybe_of(core->numa_node);
    }
    return (struct maybe){ 0 };
}

/* Only the job's own GPUs get numbers. One that the node no longer has is listed last, by its UUID alone, so
 * that the job cannot take another GPU for it. */
static gpu_device_vector list_devices(const struct allocator *allocator, const struct node_alloc *alloc,
                                      struct arena *arena)
{
    gpu_device_vector devices = { 0 };
    size_t count = MIN(alloc->gpus.count, alloc->gpu_uuids.count);
    vector_each (found, &node_gpus()->list) {
        struct gpu_device device = found->device;
        for (size_t i = 0; i < count; i++) {
            if (!text_equal(device.uuid, alloc->gpu_uuids.items[i]))
                continue;
            device.number = maybe_of(alloc->gpus.items[i]);
            device.numa_node = numa_node_near(&allocator->topology, &found->near_threads);
        }
        arena_push(arena, &devices, device);
    }
    for (size_t i = 0; i < count; i++) {
        if (!node_gpus_find(alloc->gpu_uuids.items[i]))
            arena_push(arena, &devices,
                       (struct gpu_device){ maybe_of(alloc->gpus.items[i]), .uuid = alloc->gpu_uuids.items[i],
                                            .needs_uuid = true });
    }
    return devices;
}

void allocator_plan(struct allocator *allocator, const struct launch *launch, struct buffer *frames)
{
    const struct job *job = &launch->job;
    if (!job->spec || !job->allocation || launch->alloc >= job->allocation->node_allocs.count)
        return; /* The shepherd reports the incomplete launch. */
    AUTO_ARENA struct arena arena = { 0 };
    const struct node_alloc *alloc = &job->allocation->node_allocs.items[launch->alloc];
    struct core_request request = request_of(job, alloc);
    struct confine_plan plan = {
        .parents = *allocator->parents,
        .memory_bytes = alloc->memory_bytes,
        .cpus = cores_choose(&arena, &allocator->cpus, count_holders(allocator, &arena), &request),
        .simulated = allocator->topology.simulated,
        .devices = list_devices(allocator, alloc, &arena),
        .gpu_share_bytes = alloc->gpu_memory_bytes,
        .gpus = alloc->gpus,
        .node_jobs = allocator->told_jobs,
    };
    struct thread_set threads = cores_threads(&plan.cpus);
    add_claim(allocator,
              &(struct confine_claim){
                  launch->desired.run.job, launch->desired.run.attempt, list_threads(&arena, &threads),
                  alloc->gpus, .suspended = launch->desired.suspended, .memory_bytes = alloc->memory_bytes,
                  .memory_cap = launch->desired.memory_cap, .gpu_uuids = alloc->gpu_uuids });
    struct confine_claim *claim = allocator->claims.items[allocator->claims.count - 1];
    if (alloc->memory_bytes)
        revise_limits(allocator, false);
    else
        plan.memory_limit = claim->memory_limit = first_limit(allocator, claim);
    plan.borrows = job->allocation->borrows_cpus && plan.cpus.count;
    if (plan.borrows && !has_borrowers(allocator))
        allocator->lent = idle_threads(allocator);
    revise_loan(allocator);
    /* The job is marked as a borrower only now, because it gets its first loan in the plan and not in an
     * update. */
    claim->borrows = plan.borrows;
    if (plan.borrows)
        plan.loan = list_threads(&arena, &allocator->lent);
    if (plan.cpus.count || plan.gpus.count || claim->memory_bytes || claim->memory_cap.bytes)
        write_ledger(allocator);
    message_encode(MSG_CONFINE_PLAN, &plan, frames);
}

static void resize(struct allocator *allocator, struct confine_claim **claim,
                   const struct desired_state *desired)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_update update = { .resized = true, .memory_bytes = desired->memory_bytes };
    update.cpus = cores_resize(&arena, &allocator->cpus, count_holders(allocator, &arena), &(*claim)->threads,
                               desired->cpus);
    struct thread_set threads = cores_threads(&update.cpus);
    struct confine_claim next = **claim;
    next.threads = list_threads(&arena, &threads);
    next.memory_bytes = desired->memory_bytes;
    timer_in_ms_unless_set(allocator->report,
                           REPORT_DELAY_MS); /* The controller counts a resized job's memory afresh. */
    AUTO_FREE void *earlier = *claim;
    *claim = record_clone(&confine_claim_type, &next);
    send_update(allocator, *claim, &update);
}

void allocator_set_desired(struct allocator *allocator, const struct desired_state *desired)
{
    struct confine_claim **claim = find_claim(allocator, desired->run);
    if (!claim || ((*claim)->suspended == desired->suspended && !desired->cpus &&
                   (*claim)->memory_cap.bytes == desired->memory_cap.bytes))
        return;
    if (desired->cpus)
        resize(allocator, claim, desired);
    (*claim)->suspended = desired->suspended;
    (*claim)->memory_cap = desired->memory_cap;
    revise_loan(allocator);
    revise_limits(allocator, true);
    write_ledger(allocator);
}

static void give_cpu_ids(const struct allocator *allocator, struct confine_claim **claim, uint32_t count)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct thread_set taken = { 0 };
    vector_each (other, &allocator->claims) {
        if (other != claim && !(*other)->suspended)
            thread_set_add_all(&taken, &(*other)->cpu_ids);
    }
    struct confine_claim next = **claim;
    next.cpu_ids = cores_number(&arena, &taken, allocator->declared_cpus, count);
    AUTO_FREE void *earlier = *claim;
    *claim = record_clone(&confine_claim_type, &next);
}

u32_vector allocator_name_cpus(struct allocator *allocator, struct run_id run, uint32_t count,
                               struct arena *arena)
{
    struct confine_claim **claim = find_claim(allocator, run);
    if (!claim)
        return (u32_vector){ 0 };
    if ((*claim)->threads.count)
        return cores_places(arena, &allocator->cpus, &(*claim)->threads);
    if ((*claim)->cpu_ids.count != count)
        give_cpu_ids(allocator, claim, count);
    u32_vector ids = { 0 };
    vector_each (id, &(*claim)->cpu_ids)
        arena_push(arena, &ids, *id);
    return ids;
}

void allocator_clean_up(struct allocator *allocator)
{
    timer_in_ms_unless_set(allocator->clean_up, CLEAN_UP_RETRY_MS);
}

void allocator_release_claim(struct allocator *allocator, struct run_id run)
{
    struct confine_claim **claim = find_claim(allocator, run);
    if (!claim)
        return;
    node_gpus_release(run.job);
    bool frees_memory = (*claim)->memory_bytes || (*claim)->used_memory_bytes;
    free(*claim);
    *claim = allocator->claims.items[--allocator->claims.count];
    if (frees_memory)
        revise_limits(allocator, false);
    timer_in_ms_unless_set(allocator->job_count, JOB_COUNT_DELAY_MS);
    revise_loan(allocator);
}

void allocator_release(struct allocator *allocator, struct run_id run)
{
    if (!find_claim(allocator, run))
        return;
    allocator_release_claim(allocator, run);
    AUTO_ARENA struct arena arena = { 0 };
    if (!cgroup_clean_up(allocator->parents, cgroup_name(&arena, allocator->spool->id, run)))
        allocator_clean_up(allocator);
}

void allocator_close(struct allocator *allocator)
{
    if (!allocator)
        return;
    if (allocator->declared_cpus)
        remove_all_unclaimed_groups(allocator);
    vector_each (claim, &allocator->claims)
        free(*claim);
    vector_free(&allocator->claims);
    gpu_watch_close(allocator->gpu_watch);
    timer_free(allocator->lend);
    timer_free(allocator->lower_limits);
    timer_free(allocator->report);
    timer_free(allocator->job_count);
    timer_free(allocator->clean_up);
    fd_close(&allocator->cpus_fd);
    fd_close(&allocator->ledger_fd);
    arena_free(&allocator->arena);
    free(allocator);
}
