#include "node/confine/steward.h"

#include "base/size.h"
#include "node/confine/cgroup.h"
#include "node/confine/cgroup_home.h"
#include "node/confine/cores.h"
#include "node/confine/gpu_watch.h"
#include "node/confine/inquire.h"
#include "node/confine/node_cpus.h"
#include "node/confine/nvml.h"
#include "node/confine/unreserved.h"
#include "node/hardware.h"
#include "os/files.h"
#include "os/log.h"

#include <dirent.h>
#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    /* A core that comes free is mostly taken again at once, so it is lent only after this long. */
    LOAN_DELAY_MS = 100,
    CLEAR_UP_RETRY_MS = 100,
    JOB_COUNT_DELAY_MS = 500,
    /* A job that reserves memory may be gone again by then, and cannot have taken much of it. */
    LOWER_LIMITS_DELAY_MS = 50,
    REPORT_DELAY_MS = 100,
};

struct steward {
    struct arena arena;
    const struct spool *spool;
    steward_sender *send;
    void *context;
    const struct cgroup_paths *parents;
    struct topology topology;
    enum tenancy tenancy;
    uint32_t declared_cpus;
    bool binds;
    cpu_unit_vector cpus; /* Empty: jobs are not bound. */
    int cpus_fd;
    claim_vector claims; /* Clones, one for each job. */
    int ledger_fd;
    const struct confine_ledger *old_ledger;
    struct thread_set lent; /* No borrower has more than this. */
    uint32_t told_jobs;     /* How many jobs the shepherds take the node to have. */
    struct event *lend, *clear_up, *job_count;
    uint64_t memory_bytes; /* What the controller hands out. 0 until the first welcome. */
    steward_reporter *reporter;
    void *reporter_context;
    struct event *lower_limits, *report;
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

static struct confine_claim **find_claim(const struct steward *steward, struct run_id run)
{
    vector_each (claim, &steward->claims) {
        if (is_for(*claim, run))
            return claim;
    }
    return NULL;
}

static void start_timer(struct event *timer, long delay_ms)
{
    if (!evtimer_pending(timer, NULL))
        evtimer_add(timer, &(struct timeval){ .tv_usec = delay_ms * 1000 });
}

/* One frame, written over the last. Ended jobs may linger in it, since only those that are found are read. */
static void write_ledger(const struct steward *steward)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_ledger ledger = { 0 };
    vector_each (claim, &steward->claims)
        arena_push(&arena, &ledger.claims, **claim);
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_CONFINE_LEDGER, &ledger, &frame);
    if (pwrite(steward->ledger_fd, frame.data, frame.size, 0) < 0)
        return; /* At worst, the next agent has two jobs share a core. */
}

static const struct confine_ledger *read_ledger(struct steward *steward)
{
    AUTO_BUFFER struct buffer file = { 0 };
    struct frame_header header;
    struct message message;
    struct error ignored;
    if (fd_read_all(steward->ledger_fd, "claims", 64 * MIB, &file, &ignored) &&
        file.size >= FRAME_HEADER_BYTES && message_read_header(file.data, &header, &ignored) &&
        header.body_size <= file.size - FRAME_HEADER_BYTES &&
        message_decode(MSG_CONFINE_LEDGER, (struct bytes){ file.data + FRAME_HEADER_BYTES, header.body_size },
                       &steward->arena, &message, &ignored))
        return message.body;
    return arena_new(&steward->arena, struct confine_ledger);
}

static void send_update(const struct steward *steward, const struct confine_claim *claim,
                        const struct confine_update *update)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_CONFINE_UPDATE, update, &frame);
    steward->send(steward->context, run_of(claim), buffer_bytes(&frame));
}

/* How many jobs hold each CPU. A job that uses only some of a core's threads still uses the first. */
static uint32_t *count_holders(const struct steward *steward, struct arena *arena)
{
    uint16_t by_thread[THREAD_SET_SIZE] = { 0 };
    vector_each (claim, &steward->claims) {
        vector_each (thread, &(*claim)->threads)
            by_thread[*thread % THREAD_SET_SIZE] += !(*claim)->suspended;
    }
    uint32_t *holders = arena_alloc(arena, (steward->cpus.count + 1) * sizeof *holders);
    for (size_t i = 0; i < steward->cpus.count; i++)
        holders[i] = by_thread[steward->cpus.items[i].threads.items[0] % THREAD_SET_SIZE];
    return holders;
}

static u32_vector list_threads(struct arena *arena, const struct thread_set *set)
{
    u32_vector threads = { 0 };
    thread_set_each (thread, set)
        arena_push(arena, &threads, thread);
    return threads;
}

static struct thread_set idle_threads(const struct steward *steward)
{
    AUTO_ARENA struct arena arena = { 0 };
    const uint32_t *holders = count_holders(steward, &arena);
    struct thread_set idle = { 0 };
    for (size_t i = 0; i < steward->cpus.count; i++) {
        if (!holders[i])
            thread_set_add_all(&idle, &steward->cpus.items[i].threads);
    }
    return idle;
}

static bool has_borrowers(const struct steward *steward)
{
    vector_each (claim, &steward->claims) {
        if ((*claim)->borrows)
            return true;
    }
    return false;
}

static void set_loan(struct steward *steward, const struct thread_set *loan)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_update update = { .has_loan = true, .loan = list_threads(&arena, loan) };
    steward->lent = *loan;
    vector_each (claim, &steward->claims) {
        if ((*claim)->borrows)
            send_update(steward, *claim, &update);
    }
}

static void on_lend(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct steward *steward = context;
    struct thread_set idle = idle_threads(steward);
    if (!thread_set_equal(&idle, &steward->lent))
        set_loan(steward, &idle);
}

/* Takes back at once what a job has come to hold, and lends what has come free in a moment. */
static void revise_loan(struct steward *steward)
{
    if (!has_borrowers(steward))
        return;
    struct thread_set kept = idle_threads(steward);
    thread_set_intersect(&kept, &steward->lent);
    if (!thread_set_equal(&kept, &steward->lent))
        set_loan(steward, &kept);
    start_timer(steward->lend, LOAN_DELAY_MS);
}

static void on_gpu_readings(void *context, const gpu_reading_vector *readings)
{
    struct steward *steward = context;
    vector_each (claim, &steward->claims) {
        if ((*claim)->gpus.count) {
            send_update(steward, *claim, &(struct confine_update){ .gpus = *readings });
            gpu_watch_ask(steward->gpu_watch);
        }
    }
}

/* Every shepherd is woken for it, so small changes are not told. */
static void on_job_count(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct steward *steward = context;
    uint32_t jobs = (uint32_t)steward->claims.count;
    if (4 * jobs <= 5 * steward->told_jobs && 2 * jobs >= steward->told_jobs)
        return;
    steward->told_jobs = jobs;
    vector_each (claim, &steward->claims)
        send_update(steward, *claim, &(struct confine_update){ .node_jobs = jobs });
}

/* A limit rises at once, since a job must not be killed for memory that is free. */
static void revise_limits(struct steward *steward, bool may_lower)
{
    if (!steward->memory_bytes)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    unreserved_limit_vector limits = unreserved_divide(&arena, &steward->claims, steward->memory_bytes);
    vector_each (each, &limits) {
        struct memory_limit *told = &each->claim->memory_limit;
        if (each->limit.bytes < told->bytes && !may_lower) {
            start_timer(steward->lower_limits, LOWER_LIMITS_DELAY_MS);
        } else if (each->limit.bytes != told->bytes) {
            send_update(
                steward, each->claim,
                &(struct confine_update){ .memory_limit = each->limit, .wants_memory_use = !told->bytes });
            *told = each->limit;
        }
    }
}

static void on_lower_limits(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    revise_limits(context, true);
}

struct memory_report steward_list_memory(const struct steward *steward, struct arena *arena)
{
    struct memory_report report = { 0 };
    vector_each (each, &steward->claims) {
        const struct confine_claim *claim = *each;
        if (claim->used_memory_bytes)
            arena_push(arena, &report.jobs,
                       (struct memory_use){ claim->job, claim->attempt, claim->used_memory_bytes });
    }
    return report;
}

static void on_report(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    const struct steward *steward = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct memory_report report = steward_list_memory(steward, &arena);
    write_ledger(steward); /* The next agent needs the figures for its hello. */
    if (steward->reporter)
        steward->reporter(steward->reporter_context, &report);
}

void steward_report_to(struct steward *steward, steward_reporter *report, void *context)
{
    steward->reporter = report;
    steward->reporter_context = context;
}

void steward_note_memory(struct steward *steward, const struct memory_use *use)
{
    struct confine_claim **claim = find_claim(steward, (struct run_id){ use->job, use->attempt });
    if (!claim || (*claim)->used_memory_bytes == use->bytes)
        return;
    (*claim)->used_memory_bytes = use->bytes;
    revise_limits(steward, true);
    start_timer(steward->report, REPORT_DELAY_MS);
}

/* For the newest claim, whose shepherd learns it from the plan. */
static struct memory_limit first_limit(const struct steward *steward, const struct confine_claim *claim)
{
    AUTO_ARENA struct arena arena = { 0 };
    unreserved_limit_vector limits = unreserved_divide(&arena, &steward->claims, steward->memory_bytes);
    vector_each (each, &limits) {
        if (each->claim == claim && steward->memory_bytes)
            return each->limit;
    }
    return (struct memory_limit){ 0 };
}

static void add_claim(struct steward *steward, const struct confine_claim *claim)
{
    vector_push(&steward->claims, record_clone(&confine_claim_type, claim));
    start_timer(steward->job_count, JOB_COUNT_DELAY_MS);
    if (claim->gpus.count && steward->gpu_watch)
        gpu_watch_ask(steward->gpu_watch);
}

static bool is_claimed(const struct steward *steward, const char *group_name)
{
    AUTO_ARENA struct arena arena = { 0 };
    vector_each (claim, &steward->claims) {
        if (text_equal(cgroup_name(&arena, steward->spool->id, run_of(*claim)), group_name))
            return true;
    }
    return false;
}

/* Clears up this node's groups that belong to no job. False while any is left. */
static bool sweep(const struct steward *steward, const char *parent)
{
    DIR *folder = parent ? opendir(parent) : NULL;
    if (!folder)
        return true;
    bool is_clear = true;
    struct short_text prefix = cgroup_prefix(steward->spool->id);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (text_after(entry->d_name, prefix.text) && !is_claimed(steward, entry->d_name))
            is_clear &= cgroup_clear_up(steward->parents, entry->d_name);
    }
    closedir(folder);
    return is_clear;
}

static bool sweep_all(const struct steward *steward)
{
    const struct cgroup_paths *parents = steward->parents;
    return sweep(steward, parents->unified) && sweep(steward, parents->memory) &&
           sweep(steward, parents->devices);
}

static void on_clear_up(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct steward *steward = context;
    if (!sweep_all(steward))
        start_timer(steward->clear_up, CLEAR_UP_RETRY_MS);
}

struct steward *steward_open(struct event_base *base, const struct spool *spool, steward_sender *send,
                             void *context)
{
    struct steward *steward = xmalloc(sizeof *steward);
    *steward = (struct steward){
        .spool = spool,
        .send = send,
        .context = context,
        .parents = &cgroup_home()->paths,
        .cpus_fd = -1,
        .lend = evtimer_new(base, on_lend, steward),
        .clear_up = evtimer_new(base, on_clear_up, steward),
        .job_count = evtimer_new(base, on_job_count, steward),
        .lower_limits = evtimer_new(base, on_lower_limits, steward),
        .report = evtimer_new(base, on_report, steward),
        .gpu_watch = nvml_gpus()->devices.count ? gpu_watch_open(base, on_gpu_readings, steward) : NULL,
    };
    struct error ignored; /* Without a topology jobs are not bound. */
    hardware_read_topology(&steward->arena, &steward->topology, &ignored);
    steward->ledger_fd =
        open(arena_printf(&steward->arena, "%s/claims", spool->path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    steward->old_ledger = read_ledger(steward);
    inquire_tidy(spool);
    start_timer(steward->clear_up, 0); /* By the time that the loop runs, living jobs are recalled. */
    return steward;
}

void steward_recall(struct steward *steward, struct run_id run)
{
    if (run.step.set || find_claim(steward, run))
        return;
    struct confine_claim recalled = { run.job, run.attempt };
    vector_each (claim, &steward->old_ledger->claims) {
        if (is_for(claim, run))
            recalled = *claim;
    }
    recalled.memory_limit = (struct memory_limit){ 0 }; /* The ledger does not follow every change of it. */
    add_claim(steward, &recalled);
}

void steward_set_tenancy(struct steward *steward, enum tenancy tenancy)
{
    steward->tenancy = tenancy;
}

void steward_configure(struct steward *steward, const struct hardware *declared)
{
    steward->memory_bytes = declared->memory_bytes;
    revise_limits(steward, true);
    start_timer(steward->report, REPORT_DELAY_MS);
    bool binds = node_cpus_are_own(&steward->topology, declared->cpus, steward->tenancy);
    if (declared->cpus == steward->declared_cpus && binds == steward->binds)
        return;
    steward->declared_cpus = declared->cpus;
    steward->binds = binds;
    if (!binds && declared->cpus)
        log_info("jobs are not bound, since other nodes may share these cores; taskset or a cpuset can set "
                 "some apart");
    fd_close(&steward->cpus_fd);
    steward->cpus = binds ? node_cpus_take(&steward->arena, steward->spool, &steward->topology.cores,
                                           declared->cpus, &steward->cpus_fd)
                          : (cpu_unit_vector){ 0 };
    struct thread_set idle = idle_threads(steward);
    set_loan(steward, &idle);
}

static struct core_request request_of(const struct job *job, const struct node_alloc *alloc)
{
    const struct resources *asked = &job->spec->resources;
    struct core_request request = { alloc->cpus, asked->min_threads_per_core,
                                    asked->hint == HINT_MEMORY_BOUND };
    if (asked->hint != HINT_NONE)
        request.threads_per_core = asked->hint != HINT_MULTITHREAD;
    const gpu_device_vector *devices = &nvml_gpus()->devices;
    for (size_t i = 0; i < devices->count; i++) {
        vector_each (number, &alloc->gpus) {
            if (maybe_or(devices->items[i].number, -1) == *number)
                nvml_add_near_threads(i, &request.near);
        }
    }
    return request;
}

void steward_plan(struct steward *steward, const struct launch *launch, struct buffer *frames)
{
    const struct job *job = &launch->job;
    if (!job->spec || !job->run || launch->alloc >= job->run->node_allocs.count)
        return; /* The shepherd will say so. */
    AUTO_ARENA struct arena arena = { 0 };
    const struct node_alloc *alloc = &job->run->node_allocs.items[launch->alloc];
    struct core_request request = request_of(job, alloc);
    struct confine_plan plan = {
        .parents = *steward->parents,
        .memory_bytes = alloc->memory_bytes,
        .cpus = cores_choose(&arena, &steward->cpus, count_holders(steward, &arena), &request),
        .simulated = steward->topology.simulated,
        .devices = nvml_gpus()->devices,
        .gpus = alloc->gpus,
        .node_jobs = steward->told_jobs,
    };
    struct thread_set threads = cores_threads(&plan.cpus);
    add_claim(steward, &(struct confine_claim){ launch->desired.run.job, launch->desired.run.attempt,
                                                list_threads(&arena, &threads), alloc->gpus,
                                                .suspended = launch->desired.suspended,
                                                .memory_bytes = alloc->memory_bytes,
                                                .memory_cap = launch->desired.memory_cap });
    struct confine_claim *claim = steward->claims.items[steward->claims.count - 1];
    if (alloc->memory_bytes)
        revise_limits(steward, false);
    else
        plan.memory_limit = claim->memory_limit = first_limit(steward, claim);
    plan.borrows = job->run->borrows_cpus && plan.cpus.count;
    if (plan.borrows && !has_borrowers(steward))
        steward->lent = idle_threads(steward);
    revise_loan(steward);
    /* Only now, since its own loan goes in the plan. */
    claim->borrows = plan.borrows;
    if (plan.borrows)
        plan.loan = list_threads(&arena, &steward->lent);
    if (plan.cpus.count || plan.gpus.count || claim->memory_bytes || claim->memory_cap.bytes)
        write_ledger(steward);
    message_encode(MSG_CONFINE_PLAN, &plan, frames);
}

static void resize(struct steward *steward, struct confine_claim **claim, const struct desired_state *desired)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct confine_update update = { .resized = true, .memory_bytes = desired->memory_bytes };
    update.cpus = cores_resize(&arena, &steward->cpus, count_holders(steward, &arena), &(*claim)->threads,
                               desired->cpus);
    struct thread_set threads = cores_threads(&update.cpus);
    struct confine_claim next = **claim;
    next.threads = list_threads(&arena, &threads);
    next.memory_bytes = desired->memory_bytes;
    start_timer(steward->report, REPORT_DELAY_MS); /* The controller counts a resized job afresh. */
    AUTO_FREE void *earlier = *claim;
    *claim = record_clone(&confine_claim_type, &next);
    send_update(steward, *claim, &update);
}

void steward_set_desired(struct steward *steward, const struct desired_state *desired)
{
    struct confine_claim **claim = find_claim(steward, desired->run);
    if (!claim || ((*claim)->suspended == desired->suspended && !desired->cpus &&
                   (*claim)->memory_cap.bytes == desired->memory_cap.bytes))
        return;
    if (desired->cpus)
        resize(steward, claim, desired);
    (*claim)->suspended = desired->suspended;
    (*claim)->memory_cap = desired->memory_cap;
    revise_loan(steward);
    revise_limits(steward, true);
    write_ledger(steward);
}

void steward_release(struct steward *steward, struct run_id run)
{
    struct confine_claim **claim = find_claim(steward, run);
    if (!claim)
        return;
    bool frees_memory = (*claim)->memory_bytes || (*claim)->used_memory_bytes;
    free(*claim);
    *claim = steward->claims.items[--steward->claims.count];
    if (frees_memory)
        revise_limits(steward, false);
    start_timer(steward->job_count, JOB_COUNT_DELAY_MS);
    revise_loan(steward);
    AUTO_ARENA struct arena arena = { 0 };
    if (!cgroup_clear_up(steward->parents, cgroup_name(&arena, steward->spool->id, run)))
        start_timer(steward->clear_up, CLEAR_UP_RETRY_MS);
}

void steward_close(struct steward *steward)
{
    if (!steward)
        return;
    if (evtimer_pending(steward->clear_up, NULL) && steward->declared_cpus)
        sweep_all(steward);
    vector_each (claim, &steward->claims)
        free(*claim);
    vector_free(&steward->claims);
    gpu_watch_close(steward->gpu_watch);
    event_free(steward->lend);
    event_free(steward->lower_limits);
    event_free(steward->report);
    event_free(steward->job_count);
    event_free(steward->clear_up);
    fd_close(&steward->cpus_fd);
    fd_close(&steward->ledger_fd);
    arena_free(&steward->arena);
    free(steward);
}
