#include "node/exec/child.h"

#include "os/clock.h"
#include "os/inherited_fds.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_KEPT_DESCRIPTORS = 8,
    MAX_KILL_PAUSE_MS = 1000,
    MAX_WAIT_MS = 3600 * 1000,
};

static const int watched_signals[] = { SIGCHLD, SIGTERM, SIGCONT, SIGHUP, SIGINT, SIGUSR1, SIGUSR2, SIGXCPU };

int child_watch_open(struct error *err)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched_signals); i++)
        sigaddset(&signals, watched_signals[i]);
    int fd = prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ? -1 : signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        error_fill_errno(err, "cannot watch for children");
    return fd;
}

static bool could_survive_sigterm(const struct confinement *confinement, pid_t leader)
{
    struct process process;
    return (confinement && confine_catches_signal(confinement, SIGTERM)) ||
           (leader && processes_read(leader, &process) &&
            (process_catches(&process, SIGTERM) || process_ignores(&process, SIGTERM)));
}

void child_watch_read(int watch_fd, struct shutdown_watch *shutdown, const struct confinement *confinement,
                      pid_t leader)
{
    struct signalfd_siginfo signals[COUNT_OF(watched_signals)];
    ssize_t size = read(watch_fd, signals, sizeof signals);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *signals; i++) {
        if (signals[i].ssi_signo == SIGTERM)
            shutdown_note_sigterm(shutdown, could_survive_sigterm(confinement, leader), clock_steady_ms());
        else if (signals[i].ssi_signo != SIGCHLD)
            shutdown->other_signal_ms = maybe_of(clock_steady_ms());
    }
}

struct pollfd child_watch_confinement(const struct confinement *confinement)
{
    return (struct pollfd){ confinement ? confine_fd(confinement) : -1, POLLIN, 0 };
}

void child_keep_only(const int *descriptors, int count)
{
    assert(count <= MAX_KEPT_DESCRIPTORS);
    int sources[MAX_KEPT_DESCRIPTORS];
    for (int i = 0; i < count; i++) {
        bool would_be_lost =
            descriptors[i] >= 0 && descriptors[i] < i && descriptors[descriptors[i]] != descriptors[i];
        sources[i] = would_be_lost ? fcntl(descriptors[i], F_DUPFD, count) : descriptors[i];
    }
    for (int i = 0; i < count; i++) {
        if (sources[i] < 0)
            close(i);
        else if (sources[i] != i)
            dup2(sources[i], i);
        else if (i > STDERR_FILENO)
            fcntl(i, F_SETFD, 0);
    }
    inherited_fds_close_from(count);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool child_become_owner(const struct job_place *place, const struct job_context *context, struct error *err)
{
    if (!context)
        return error_set(err, ERR_PROTOCOL, "the job's stored environment is damaged; submit it again");
    umask(context->umask);
    return private_folders_enter(&place->private_folders, err) &&
           owner_become(place->launch->job.spec, context, err);
}

static uint32_t withheld_by_site(const struct job_place *place, const struct job_context *job_context)
{
    uint32_t withheld = place->cluster->withheld_limits;
    vector_each (named, &job_context->limits) {
        if (!job_context->limits_are_implied && named->resource < RLIM_NLIMITS)
            withheld &= ~(1U << named->resource);
    }
    return withheld;
}

/* The node's hard limits stay in force, because the submitter could claim any limit. The limit on locked
 * memory is never passed on, because a login node's small limit would keep MPI from using a fast fabric. */
void child_apply_limits(const struct job_place *place, const struct job_context *job_context,
                        const struct job_context *context)
{
    uint32_t withheld =
        1U << RLIMIT_MEMLOCK | (context->limits_are_implied ? withheld_by_site(place, job_context) : 0);
    vector_each (wanted, &context->limits) {
        struct rlimit limit;
        if (wanted->resource >= RLIM_NLIMITS || withheld >> wanted->resource & 1 ||
            getrlimit(wanted->resource, &limit) < 0 || limit.rlim_cur == wanted->soft)
            continue;
        limit.rlim_cur = MIN(wanted->soft, limit.rlim_max);
        setrlimit(wanted->resource, &limit);
    }
}

struct environment_facts child_environment_facts(const struct job_place *place,
                                                 const struct job_context *context, struct arena *arena)
{
    struct utsname *names = arena_new(arena, struct utsname);
    uname(names);
    struct environment_facts facts = {
        .launch = place->launch,
        .context = context,
        .cluster = place->cluster,
        .user = place->owner->name,
        .host_name = names->nodename,
        .cluster_dir = place->spool->cluster_dir,
        .commands_folder = place->commands_folder,
        .run_mark = spool_run_mark(arena, place->record_name, place->launch->desired.run),
        .script_pid = (uint32_t)getpid(),
        .machine = names->machine,
        .scratch_folder = place->scratch.folder,
        .host_file = place->scratch.host_file,
    };
    if (context->login_environment)
        facts.login = owner_login_environment(place->owner, arena);
    return facts;
}

static const char *stop_suffix(enum stop_cause cause)
{
    switch (cause) {
    case STOP_TIME_LIMIT:
        return " DUE TO TIME LIMIT";
    case STOP_REQUEUE:
        return " DUE TO JOB REQUEUE";
    case STOP_NODE_LOST:
        return " DUE TO NODE FAILURE";
    case STOP_NONE:
    case STOP_CANCEL:
    case STOP_FINISHED:
        break;
    }
    return "";
}

/* A node that leaves at its known end has not failed. That end served as the job's time limit. */
static bool has_reached_nodes_end(const struct job *job)
{
    enum {
        TIMER_SLACK_MS = 1000
    };
    return clock_wall_ms() + TIMER_SLACK_MS >= maybe_or(job->allocation->nodes_end_ms, INT64_MAX);
}

const char *child_stop_line(struct arena *arena, struct run_id run, const struct job_place *place,
                            enum stop_cause cause)
{
    if (cause == STOP_NODE_LOST && has_reached_nodes_end(&place->launch->job))
        cause = STOP_TIME_LIMIT;
    char date[32];
    struct tm local;
    strftime(date, sizeof date, "%FT%T", localtime_r(&(time_t){ time(NULL) }, &local));
    struct short_text subject = run.step.set
                                    ? short_text_printf("STEP %" PRIu64 ".%" PRId64, run.job, run.step.value)
                                    : short_text_printf("JOB %" PRIu64, run.job);
    return arena_printf(arena, "slurmstepd: error: *** %s ON %s CANCELLED AT %s%s ***", subject.text,
                        place->spool->node, date, stop_suffix(cause));
}

struct outcome child_outcome(int wait_status)
{
    return (struct outcome){ WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0,
                             WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0 };
}

int64_t child_next_kill_ms(int64_t since_ms)
{
    int64_t now_ms = clock_steady_ms();
    return now_ms + MIN(1 + (now_ms - since_ms) / 8, MAX_KILL_PAUSE_MS);
}

void child_poll(const pollfd_vector *watched, struct maybe until_ms)
{
    int64_t left_ms = maybe_or(until_ms, INT64_MAX) - clock_steady_ms();
    poll(watched->items, watched->count, (int)MAX(MIN(left_ms, MAX_WAIT_MS), 0));
}
