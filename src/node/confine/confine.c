#include "node/confine/confinement.h"
#include "node/confine/inquire.h"
#include "os/clock.h"
#include "os/files.h"
#include "wire/unix_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_SAMPLE_MS = 30,
    FIRST_INTERVAL_MS = 1000,
    LONGEST_INTERVAL_MS = 10 * 1000,
    SAMPLES_PER_AGE = 10, /* The interval grows to this part of the run's age. */
    /* With no cgroup to hold it, a job that grows is looked at before it could be far over its limit. */
    FASTEST_GROWTH_BYTES_PER_MS = 2 << 20,
    SHORTEST_INTERVAL_MS = 50,
    STOP_PATIENCE_MS = 3000,
    REST_PER_COST = 100, /* However many threads a run has, sampling it takes about 1% of a core at most. */
};

/* A step that asks for less than its job has is held to that as a job with no cgroup is. */
static uint64_t sampled_limit_bytes(const struct confinement *confinement)
{
    uint64_t job_bytes = confinement->plan->memory_bytes;
    if (!confinement->group.is_step)
        return confinement->group.memory_path ? 0 : job_bytes;
    uint64_t step_bytes = confinement->step.share->memory_bytes;
    return step_bytes < job_bytes || !job_bytes ? step_bytes : 0;
}

static void start_clock(struct confinement *confinement)
{
    int64_t now_ms = clock_steady_ms();
    if (!confinement->group.is_step)
        confinement->job_start_ms = now_ms;
    tally_start_clock(&confinement->tally, now_ms);
    confinement->tally.series.start_ms = now_ms - confinement->job_start_ms;
    confinement->sample_at_ms = now_ms + FIRST_SAMPLE_MS;
    confinement->point_at_ms = now_ms + FIRST_INTERVAL_MS;
    confinement->gpus_counted_ms = now_ms;
}

static void start_measuring(struct confinement *confinement)
{
    tally_open(&confinement->tally, &confinement->group);
    struct thread_set threads = cores_threads(&confinement->cpus);
    confinement->tally.usage.cores = cores_count(&confinement->cpus);
    confinement->tally.usage.hardware_threads = thread_set_count(&threads);
    confinement->oom =
        (struct oom_watch){ &confinement->group, confinement->board, sampled_limit_bytes(confinement) };
    start_clock(confinement);
    confinement->poll_fd = confinement->listen_fd = confinement->alarm_fd = -1;
    confinement->socket_path = NULL;
}

static void discard(struct confinement *confinement)
{
    int cause = errno;
    if (confinement->board != MAP_FAILED)
        munmap(confinement->board, sizeof *confinement->board);
    tally_free(&confinement->tally);
    arena_free(&confinement->arena);
    free(confinement);
    errno = cause;
}

struct confinement *confine_open_job(const struct spool *spool, struct run_id run,
                                     const struct confine_plan *plan, struct error *err)
{
    struct confinement *job = xmalloc(sizeof *job);
    *job = (struct confinement){ .spool = spool, .run = run };
    job->plan = plan =
        record_copy(&job->arena, &confine_plan_type, plan ? plan : &(struct confine_plan){ 0 });
    job->cpus = plan->cpus;
    job->gpus = plan->gpus;
    u32_vector denied = gpus_denied_minors(&job->arena, plan);
    job->hides_gpus = denied.count;
    job->board = mmap(NULL, sizeof *job->board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job->board == MAP_FAILED) {
        error_fill_errno(err, "cannot prepare to confine the job");
    } else if (cgroup_make_job(&job->group, &job->arena, cgroup_name(&job->arena, spool->path, run), plan,
                               &denied, err)) {
        binding_open_job(job);
        start_measuring(job);
        return job;
    }
    discard(job);
    return NULL;
}

struct confinement *confine_open_step(struct confinement *job, const struct confine_step *step,
                                      struct error *err)
{
    struct confinement *own = job;
    if (!cgroup_make_step(&own->group, &own->arena, step->id, err)) {
        discard(own);
        return NULL;
    }
    own->run.step = maybe_of(step->id);
    own->step = *step;
    own->gpus = step->share->gpus;
    own->is_rebinding = own->freeze_by_ms.set = false;
    own->board->had_steps = true;
    binding_take_cpus(own);
    tally_free(&own->tally);
    start_measuring(own);
    own->oom.job_kills = oom_count_job_kills(&own->oom);
    return own;
}

pid_t confine_fork(struct confinement *confinement, uint32_t rank)
{
    if (!confinement->tally.tasks.count)
        start_clock(confinement); /* Again, since a Prolog or a hold may have come between. */
    pid_t child = cgroup_fork(&confinement->group);
    if (child == 0)
        binding_enter(confinement);
    else if (child > 0)
        tally_add_task(&confinement->tally, child, rank);
    return child;
}

void confine_exempt(struct confinement *confinement, pid_t child)
{
    if (child > 0)
        tally_exempt(&confinement->tally, child);
}

void confine_signal(struct confinement *confinement, int signal, pid_t first_group)
{
    /* The kernel's way cannot be outrun by forking, but would take a job's steps with it. */
    if (signal == SIGKILL && (confinement->group.is_step || !confinement->tally.exempt.count))
        cgroup_kill(&confinement->group);
    processes_signal_all_but(&confinement->tally.exempt, signal, first_group);
}

/* The signal comes first, since a stopped process is what `ps` and people expect to see. The freezer then
 * holds any that escapes it, or that its owner wakes. */
void confine_freeze(struct confinement *confinement, bool frozen)
{
    int64_t now_ms = clock_steady_ms();
    confinement->freeze_by_ms.set = false;
    if (!frozen) {
        cgroup_freeze(&confinement->group, false);
        confine_signal(confinement, SIGCONT, 0);
        return;
    }
    /* The second round catches a process that left its group during the first. */
    confine_signal(confinement, SIGSTOP, 0);
    confine_signal(confinement, SIGSTOP, 0);
    if (confinement->group.paths.unified) {
        confinement->freeze_by_ms = maybe_of(now_ms + STOP_PATIENCE_MS);
        confinement->sample_at_ms = MIN(confinement->sample_at_ms, now_ms + SHORTEST_INTERVAL_MS);
    }
}

static void freeze_once_stopped(struct confinement *confinement, int64_t now_ms)
{
    bool all_stopped = true;
    vector_each (member, &confinement->tally.census.members)
        all_stopped &= (member->is_exempt && !member->depth) || strchr("TtZ", member->process.state);
    if (all_stopped || now_ms >= confinement->freeze_by_ms.value) {
        cgroup_freeze(&confinement->group, true);
        confinement->freeze_by_ms.set = false;
    } else {
        confinement->sample_at_ms = MIN(confinement->sample_at_ms, now_ms + SHORTEST_INTERVAL_MS);
    }
}

pid_t confine_reap(struct confinement *confinement, int *status)
{
    siginfo_t ended = { 0 };
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return -1;
    if (!ended.si_pid)
        return 0;
    struct tally *tally = &confinement->tally;
    bool was_killed = ended.si_code == CLD_KILLED && ended.si_status == SIGKILL;
    if (was_killed)
        oom_note_killed(&confinement->oom, &tally->census, ended.si_pid);
    tally_reap(tally, ended.si_pid, status);
    if (was_killed || (confinement->group.is_step && *status))
        oom_look(&confinement->oom, &tally->census);
    return ended.si_pid;
}

bool confine_ran_out_of_memory(const struct confinement *confinement)
{
    return confinement->oom.kills;
}

static void watch(const struct confinement *confinement, int fd, uint32_t events)
{
    epoll_ctl(confinement->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events, .data.fd = fd });
}

/* Without these a run is still confined and measured, so a failure is no error. */
static void open_descriptors(struct confinement *confinement)
{
    struct error ignored;
    confinement->socket_path = inquire_socket_path(&confinement->arena, confinement->spool, confinement->run);
    confinement->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    confinement->listen_fd = unix_socket_listen(confinement->socket_path, 0600, &ignored);
    fcntl(confinement->listen_fd, F_SETFL, O_NONBLOCK);
    watch(confinement, confinement->listen_fd, EPOLLIN | EPOLLET);
    if (confinement->plan->memory_bytes)
        confinement->alarm_fd = cgroup_open_oom_alarm(&confinement->group);
    watch(confinement, confinement->alarm_fd, EPOLLIN | EPOLLPRI | EPOLLET);
}

static int64_t own_cpu_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

/* False if nothing has run since the last. */
static bool sample(struct confinement *confinement)
{
    struct tally *tally = &confinement->tally;
    if (!tally_has_changed(tally)) {
        tally_rest(tally);
        return false;
    }
    /* A victim is known from the census before its death, or is caught dying by the one after. */
    struct census census = census_take(&tally->exempt);
    oom_note_census(&confinement->oom, &census);
    oom_look(&confinement->oom, &tally->census);
    tally_sample(tally, census);
    oom_enforce(&confinement->oom, tally);
    return true;
}

static int64_t usual_interval_ms(int64_t age_ms)
{
    return MIN(MAX(age_ms / SAMPLES_PER_AGE, FIRST_INTERVAL_MS), LONGEST_INTERVAL_MS);
}

static int64_t pause_ms(const struct confinement *confinement, int64_t now_ms, bool grew)
{
    const struct tally *tally = &confinement->tally;
    uint64_t limit_bytes = confinement->oom.limit_bytes;
    /* The first second has three samples more, for the sake of short runs. */
    int64_t age_ms = now_ms - tally->start_ms, pause = confinement->point_at_ms - now_ms;
    if (age_ms < FIRST_INTERVAL_MS / 4)
        pause = 2 * age_ms;
    if (!limit_bytes)
        return pause;
    int64_t safe_ms =
        (int64_t)((limit_bytes - MIN(tally->memory_bytes, limit_bytes)) / FASTEST_GROWTH_BYTES_PER_MS);
    return MIN(pause, MAX(safe_ms, grew ? SHORTEST_INTERVAL_MS : FIRST_INTERVAL_MS));
}

static void sample_on_time(struct confinement *confinement, int64_t now_ms)
{
    struct tally *tally = &confinement->tally;
    if (!confinement->socket_path)
        open_descriptors(confinement);
    if (confinement->is_rebinding)
        binding_move_threads(confinement); /* Again, for a process that was forked during the first time. */
    confinement->is_rebinding = false;
    uint64_t before_bytes = tally->memory_bytes;
    int64_t before_us = own_cpu_us();
    int64_t rest_ms = sample(confinement) ? (own_cpu_us() - before_us) * REST_PER_COST / 1000 : 0;
    gpus_count_use(confinement, now_ms);
    if (now_ms >= confinement->point_at_ms) {
        tally_add_point(tally, now_ms);
        confinement->point_at_ms = now_ms + usual_interval_ms(now_ms - tally->start_ms);
    }
    bool grew = tally->memory_bytes > before_bytes || tally->memory_bytes > confinement->oom.limit_bytes;
    confinement->sample_at_ms =
        now_ms + MAX(pause_ms(confinement, now_ms, grew), MIN(rest_ms, LONGEST_INTERVAL_MS));
    if (confinement->freeze_by_ms.set)
        freeze_once_stopped(confinement, now_ms);
}

static struct usage settle(struct confinement *confinement, struct arena *arena)
{
    tally_settle(&confinement->tally, confinement->group.is_step || !confinement->board->had_steps);
    struct usage usage = confinement->tally.usage;
    const struct casualty *victim = &confinement->oom.victim;
    usage.oom_kills = confinement->oom.kills;
    if (victim->pid)
        usage.oom_victim = (struct oom_victim){ arena_strdup(arena, victim->name), (uint32_t)victim->pid,
                                                victim->rss_bytes };
    return usage;
}

/* A snapshot fits in a socket's buffer, so the asker cannot hold the shepherd up. */
static void answer_inquiries(struct confinement *confinement)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer frame = { 0 };
    struct tally *tally = &confinement->tally;
    tally->is_stale = true;
    sample(confinement);
    struct usage_snapshot snapshot = { confinement->run.step, clock_steady_ms() - tally->start_ms,
                                       settle(confinement, &arena), tally->series, tally->memory_bytes };
    snapshot_describe(confinement, &arena, &snapshot);
    gpus_describe(confinement, &arena, &snapshot);
    message_encode(MSG_USAGE_SNAPSHOT, &snapshot, &frame);
    for (int fd; (fd = accept4(confinement->listen_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd))
        send(fd, frame.data, frame.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* v1 rings just before a kill, and v2 just after, but also whenever the job has to give up some cache. */
static void heed_alarm(struct confinement *confinement, int64_t now_ms)
{
    const struct tally *tally = &confinement->tally;
    if (confinement->group.paths.unified_memory &&
        oom_count_job_kills(&confinement->oom) == confinement->oom.job_kills &&
        now_ms - tally->census.at_ms < FIRST_INTERVAL_MS)
        return;
    sample(confinement);
    if (!confinement->group.paths.unified_memory)
        confinement->sample_at_ms = MIN(confinement->sample_at_ms, now_ms + SHORTEST_INTERVAL_MS);
}

int confine_fd(const struct confinement *confinement)
{
    return confinement->poll_fd;
}

int64_t confine_next_ms(const struct confinement *confinement)
{
    return confinement->sample_at_ms;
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
            heed_alarm(confinement, now_ms);
    }
    if (now_ms >= confinement->sample_at_ms)
        sample_on_time(confinement, clock_steady_ms());
}

void confine_update(struct confinement *confinement, const struct confine_update *update)
{
    int64_t now_ms = clock_steady_ms();
    if (update->has_loan) {
        binding_set_loan(confinement, &update->loan);
        if (confinement->is_rebinding)
            confinement->sample_at_ms = MIN(confinement->sample_at_ms, now_ms + SHORTEST_INTERVAL_MS);
    }
    if (update->gpus.count) {
        size_t count = MIN(update->gpus.count, NVML_MOST_GPUS);
        for (size_t i = 0; i < count; i++)
            confinement->board->gpus[i] = update->gpus.items[i];
        confinement->board->gpu_count = count;
        gpus_count_use(confinement, now_ms);
    }
}

void confine_close(struct confinement *confinement, struct arena *arena, struct usage *usage,
                   const struct usage_series **series)
{
    struct tally *tally = &confinement->tally;
    int64_t now_ms = clock_steady_ms();
    oom_look(&confinement->oom, &tally->census);
    gpus_count_use(confinement, now_ms);
    *usage = settle(confinement, arena);
    *series = NULL;
    if (now_ms - tally->start_ms >= FIRST_INTERVAL_MS) {
        tally_add_point(tally, now_ms);
        *series = record_copy(arena, &usage_series_type, &tally->series);
    }
    if (confinement->socket_path)
        unlink(confinement->socket_path);
    fd_close(&confinement->poll_fd);
    fd_close(&confinement->listen_fd);
    fd_close(&confinement->alarm_fd);
    if (confinement->group.is_step)
        binding_return_cpus(confinement);
    cgroup_remove(&confinement->group);
    discard(confinement);
}
