/* This file decides when a run is sampled, and handles the events that wake its shepherd between samples. */
#include "node/confine/confinement.h"
#include "os/clock.h"
#include "os/files.h"
#include "wire/unix_socket.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FIRST_WATCH_MS = 10,
    FIRST_SAMPLE_MS = 100,
    FIRST_INTERVAL_MS = 1000,
    MAX_INTERVAL_MS = 10 * 1000,
    SAMPLES_PER_AGE = 10, /* The interval grows to the run's age divided by this number. */
    /* A growing job that no cgroup limits is sampled again before it could be far over its limit at this
     * rate. */
    FASTEST_GROWTH_BYTES_PER_MS = 2 << 20,
    MIN_INTERVAL_MS = 50,
    /* Each sample is followed by a pause of this many times its cost. However many jobs and threads a node
     * has, sampling them all therefore takes at most about 1/200 of a core. */
    REST_PER_COST = 200,
    WAKING_COST_US = 40,
};

/* A run is still confined and measured if a descriptor cannot be watched, so a failure is not an error. */
static void watch(struct confinement *confinement, int fd, uint32_t events)
{
    if (confinement->poll_fd < 0)
        confinement->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(confinement->poll_fd, EPOLL_CTL_ADD, fd,
              &(struct epoll_event){ events | EPOLLET, .data.fd = fd });
}

static void set_alarm(struct confinement *confinement)
{
    if (!confinement->group.memory_path || confinement->alarm_fd >= 0)
        return;
    confinement->alarm_fd = cgroup_open_oom_alarm(&confinement->group);
    watch(confinement, confinement->alarm_fd, EPOLLIN | EPOLLPRI);
}

static void listen_for_inquiries(struct confinement *confinement)
{
    if (confinement->socket_path)
        return;
    confinement->socket_path = spool_inquiry_path(confinement->spool, &confinement->arena, confinement->run);
    confinement->listen_fd = unix_socket_listen(confinement->socket_path, 0600, &(struct error){ 0 });
    fcntl(confinement->listen_fd, F_SETFL, O_NONBLOCK);
    watch(confinement, confinement->listen_fd, EPOLLIN);
}

static void start_watching(struct confinement *confinement)
{
    confinement->watch_at_ms.set = false;
    listen_for_inquiries(confinement);
    set_alarm(confinement);
}

void sampling_start_clock(struct confinement *confinement)
{
    int64_t now_ms = clock_steady_ms();
    if (!confinement->group.is_step)
        confinement->job_start_ms = now_ms;
    meter_start_clock(&confinement->meter, now_ms);
    confinement->meter.series.start_ms = now_ms - confinement->job_start_ms;
    confinement->sample_at_ms = now_ms + FIRST_SAMPLE_MS;
    /* Root can find a job's OOM victim in the kernel's log. Any other shepherd must already be watching when
     * the victim dies. */
    if (geteuid() != 0 || confinement->group.is_step)
        confinement->watch_at_ms = maybe_of(now_ms + FIRST_WATCH_MS);
    confinement->point_at_ms = now_ms + FIRST_INTERVAL_MS;
    gpu_meter_start(confinement, now_ms);
}

void sampling_open(struct confinement *confinement)
{
    meter_open(&confinement->meter, &confinement->group);
    struct thread_set threads = cores_threads(&confinement->cpus);
    confinement->meter.usage.cores = cores_count(&confinement->cpus);
    confinement->meter.usage.hardware_threads = thread_set_count(&threads);
    confinement->oom = (struct oom_watch){ &confinement->group, confinement->shared };
    confinement->idleness = (struct idleness){ 0 };
    memory_limit_open(confinement);
    sampling_start_clock(confinement);
    confinement->poll_fd = confinement->listen_fd = confinement->alarm_fd = -1;
    confinement->socket_path = NULL;
    if (confinement->group.is_step)
        confinement->oom.job_kills = oom_count_job_kills(&confinement->oom);
}

void sampling_schedule_soon(struct confinement *confinement, int64_t now_ms)
{
    confinement->sample_at_ms = MIN(confinement->sample_at_ms, now_ms + MIN_INTERVAL_MS);
}

void sampling_look_for_kills(struct confinement *confinement)
{
    uint32_t before = confinement->oom.kills;
    oom_look(&confinement->oom, &confinement->meter.tree);
    if (confinement->oom.kills > before && confinement->dies_whole)
        confine_signal(confinement, SIGKILL, 0);
}

void sampling_sample(struct confinement *confinement)
{
    struct meter *meter = &confinement->meter;
    if (meter_has_changed(meter) || oom_is_over_limit(&confinement->oom, meter)) {
        /* An OOM victim is identified from the process tree taken before its death, or is caught dying in the
         * new tree. */
        struct process_tree tree = process_tree_take(&meter->exempt);
        oom_note_tree(&confinement->oom, &tree);
        sampling_look_for_kills(confinement);
        meter_sample(meter, tree);
        oom_enforce(&confinement->oom, meter);
    } else {
        meter_reuse_sample(meter);
    }
    memory_limit_apply(confinement);
}

static int64_t default_interval_ms(int64_t age_ms)
{
    return MIN(MAX(age_ms / SAMPLES_PER_AGE, FIRST_INTERVAL_MS), MAX_INTERVAL_MS);
}

static int64_t pause_ms(const struct confinement *confinement, int64_t now_ms, int64_t cost_us, bool grew)
{
    const struct meter *meter = &confinement->meter;
    int64_t age_ms = now_ms - meter->start_ms, rest_ms = MIN(cost_us * REST_PER_COST / 1000, MAX_INTERVAL_MS);
    int64_t pause = MAX(confinement->point_at_ms - now_ms, rest_ms * MAX(confinement->shared->node_jobs, 1));
    /* The first second has two extra samples, so that short runs are measured too. */
    if (age_ms < FIRST_INTERVAL_MS)
        pause = age_ms < FIRST_INTERVAL_MS / 4 ? 2 * age_ms : FIRST_INTERVAL_MS - age_ms;
    pause = MIN(pause, MAX_INTERVAL_MS);
    uint64_t limit_bytes = memory_limit_watched_bytes(confinement, grew);
    if (!limit_bytes)
        return pause;
    uint64_t safe_ms = (limit_bytes - MIN(meter->memory_bytes, limit_bytes)) / FASTEST_GROWTH_BYTES_PER_MS;
    int64_t least_ms = grew ? MIN_INTERVAL_MS : FIRST_INTERVAL_MS;
    return MIN(pause, MAX((int64_t)safe_ms, MAX(least_ms, rest_ms / 8)));
}

static void freeze_once_stopped(struct confinement *confinement, int64_t now_ms)
{
    bool all_stopped = true;
    vector_each (entry, &confinement->meter.tree.processes)
        all_stopped &= (entry->is_exempt && !entry->depth) || strchr("TtZ", entry->process.state);
    if (all_stopped || now_ms >= confinement->freeze_by_ms.value) {
        cgroup_freeze(&confinement->group, true);
        confinement->freeze_by_ms.set = false;
    } else {
        sampling_schedule_soon(confinement, now_ms);
    }
}

/* Where a job runs only steps, each step makes the groups that it needs. So the job's own deferred group
 * waits for a second, which spares a brief and wide job that cost on every node. */
static bool needs_whole_group(const struct confinement *confinement, int64_t now_ms)
{
    const struct meter *meter = &confinement->meter;
    return meter->tasks.count || confinement->freeze_by_ms.set ||
           now_ms - meter->start_ms >= FIRST_INTERVAL_MS;
}

/* The second round is for the children that were forked during the first. */
static void complete_group(struct confinement *confinement)
{
    if (!cgroup_complete(&confinement->group))
        return;
    for (int round = 0; round < 2; round++) {
        CLEANUP(process_tree_free) struct process_tree tree = process_tree_take(&confinement->meter.exempt);
        vector_each (entry, &tree.processes) {
            if (!entry->is_exempt)
                cgroup_adopt(&confinement->group, entry->process.pid);
        }
    }
}

static void sample_on_time(struct confinement *confinement, int64_t now_ms)
{
    struct meter *meter = &confinement->meter;
    start_watching(confinement);
    if (needs_whole_group(confinement, now_ms))
        complete_group(confinement);
    if (confinement->is_rebinding)
        /* The threads are moved again, in case a process was forked during the first move. */
        binding_move_threads(confinement);
    confinement->is_rebinding = false;
    uint64_t before_bytes = meter->memory_bytes;
    int64_t before_us = clock_thread_cpu_us();
    sampling_sample(confinement);
    int64_t cost_us = clock_thread_cpu_us() - before_us + WAKING_COST_US;
    gpu_meter_settle(confinement, now_ms);
    if (now_ms >= confinement->point_at_ms) {
        meter_add_point(meter, now_ms);
        idleness_check(&confinement->idleness, meter);
        confinement->point_at_ms = now_ms + default_interval_ms(now_ms - meter->start_ms);
    }
    bool grew = meter->memory_bytes > before_bytes || oom_is_over_limit(&confinement->oom, meter);
    confinement->sample_at_ms = now_ms + pause_ms(confinement, now_ms, cost_us, grew);
    if (confinement->freeze_by_ms.set)
        freeze_once_stopped(confinement, now_ms);
}

static struct usage settle(struct confinement *confinement, struct arena *arena)
{
    gpu_meter_settle(confinement, clock_steady_ms());
    meter_settle(&confinement->meter, confinement->group.is_step || !confinement->shared->had_steps);
    struct usage usage = confinement->meter.usage;
    if (usage.task_spread)
        usage.task_spread = record_copy(arena, &task_spread_type, usage.task_spread);
    const struct killed_process *victim = &confinement->oom.victim;
    usage.oom_kills = confinement->oom.kills;
    usage.oom_limit = confinement->oom.cause;
    if (victim->pid)
        usage.oom_victim = (struct oom_victim){ arena_strdup(arena, victim->name), (uint32_t)victim->pid,
                                                victim->rss_bytes };
    return usage;
}

/* A snapshot fits in a socket's buffer, so a caller that does not read cannot block the shepherd. */
static void answer_inquiries(struct confinement *confinement)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer frame = { 0 };
    struct meter *meter = &confinement->meter;
    meter->is_stale = true;
    sampling_sample(confinement);
    struct usage_snapshot snapshot = { confinement->run.step, clock_steady_ms() - meter->start_ms,
                                       settle(confinement, &arena), meter->series, meter->memory_bytes };
    idleness_describe(&confinement->idleness, meter, confinement->spool->node, &arena, &snapshot.usage);
    snapshot_describe(confinement, &arena, &snapshot);
    gpu_meter_describe(confinement, &arena, &snapshot);
    message_encode(MSG_USAGE_SNAPSHOT, &snapshot, &frame);
    for (int fd; (fd = accept4(confinement->listen_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd))
        send(fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* v1 signals just before a kill. v2 signals just after a kill, but also whenever the job has to give up some
 * cache. */
static void handle_oom_alarm(struct confinement *confinement, int64_t now_ms)
{
    const struct meter *meter = &confinement->meter;
    if (confinement->group.paths.unified_memory &&
        oom_count_job_kills(&confinement->oom) == confinement->oom.job_kills &&
        now_ms - meter->tree.at_ms < FIRST_INTERVAL_MS)
        return;
    sampling_sample(confinement);
    if (!confinement->group.paths.unified_memory)
        sampling_schedule_soon(confinement, now_ms);
}

int confine_fd(const struct confinement *confinement)
{
    return confinement->poll_fd;
}

int64_t confine_next_ms(const struct confinement *confinement)
{
    return MIN(confinement->sample_at_ms,
               maybe_or(maybe_min(confinement->watch_at_ms, confinement->gpu_meter.poll_at_ms), INT64_MAX));
}

void confine_advance(struct confinement *confinement, bool fd_is_readable)
{
    struct epoll_event events[2];
    int count = fd_is_readable ? epoll_wait(confinement->poll_fd, events, COUNT_OF(events), 0) : 0;
    int64_t now_ms = clock_steady_ms();
    for (int i = 0; i < count; i++) {
        if (events[i].data.fd == confinement->listen_fd)
            answer_inquiries(confinement);
        else
            handle_oom_alarm(confinement, now_ms);
    }
    if (now_ms >= maybe_or(confinement->watch_at_ms, INT64_MAX))
        start_watching(confinement);
    if (now_ms >= maybe_or(confinement->gpu_meter.poll_at_ms, INT64_MAX))
        gpu_meter_poll(confinement, now_ms);
    if (now_ms >= confinement->sample_at_ms)
        sample_on_time(confinement, clock_steady_ms());
}

void sampling_finish(struct confinement *confinement, struct arena *arena, struct usage *usage,
                     const struct usage_series **series)
{
    struct meter *meter = &confinement->meter;
    int64_t now_ms = clock_steady_ms();
    oom_look(&confinement->oom, &meter->tree);
    *usage = settle(confinement, arena);
    idleness_finish(&confinement->idleness, meter, arena, usage);
    *series = NULL;
    gpu_use_vector gpus = gpu_meter_list_use(confinement, arena, now_ms);
    if (now_ms - meter->start_ms >= FIRST_INTERVAL_MS || gpus.count) {
        meter_add_point(meter, now_ms);
        struct usage_series whole = meter->series;
        whole.gpus = gpus;
        *series = record_copy(arena, &usage_series_type, &whole);
    }
    if (confinement->socket_path)
        unlink(confinement->socket_path);
    fd_close(&confinement->poll_fd);
    fd_close(&confinement->listen_fd);
    fd_close(&confinement->alarm_fd);
}
