#include "node/agent/shepherds.h"

#include "base/list.h"
#include "node/agent/shepherd_start.h"
#include "node/common/processes.h"
#include "node/container/container.h"
#include "node/exec/private_folders.h"
#include "node/exec/scratch.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "wire/link.h"
#include "wire/listener.h"
#include "wire/polled_link.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    IDLE_LIFE_MS = 500,
};

enum shepherd_state {
    SHEPHERD_IDLE,
    SHEPHERD_BUSY,
    SHEPHERD_ABSENT, /* The shepherd has a run but no link. Either it will connect, or it is dead. */
    SHEPHERD_DONE,   /* The run's exit has been reported. The shepherd may have no link. */
};

#define SHEPHERD_STATE_COUNT (SHEPHERD_DONE + 1)

struct shepherd {
    struct shepherds *shepherds;
    enum shepherd_state state;
    struct list_link peers; /* Links the shepherds that are in the same state. */
    struct short_text record_name;
    int record_fd;
    pid_t pid;
    bool reusable; /* This agent started the shepherd, which therefore is not of an earlier release. */
    /* This agent has seen the shepherd alive, so its pid has not passed to an unrelated session. */
    bool seen_alive;
    struct link *link;
    struct buffer backlog;
    struct run_id run;
    uint64_t epoch;
    int64_t idle_since_ms;
};

struct shepherds {
    struct arena arena;
    struct event_base *base;
    const struct spool *spool;
    const char *boot_id, *program;
    const struct shepherds_handlers *handlers;
    void *context;
    struct buffer welcome, lease; /* The latest welcome and lease, as encoded frames. */
    struct list by_state[SHEPHERD_STATE_COUNT];
    struct listener *listener;
    struct timer *tick;
};

static struct shepherd *shepherd_of(struct list_link *link)
{
    return link ? CONTAINER_OF(link, struct shepherd, peers) : NULL;
}

static void schedule_tick(struct shepherds *shepherds)
{
    timer_in_ms_unless_set(shepherds->tick, TICK_MS);
}

static void set_state(struct shepherd *shepherd, enum shepherd_state state)
{
    struct shepherds *shepherds = shepherd->shepherds;
    list_remove(&shepherds->by_state[shepherd->state], &shepherd->peers);
    shepherd->state = state;
    list_append(&shepherds->by_state[state], &shepherd->peers);
    if (state == SHEPHERD_IDLE || state == SHEPHERD_ABSENT)
        schedule_tick(shepherds);
}

/* Takes `record_fd`. */
static struct shepherd *shepherd_new(struct shepherds *shepherds, const char *record_name, int record_fd)
{
    struct shepherd *shepherd = xmalloc(sizeof *shepherd);
    *shepherd = (struct shepherd){
        .shepherds = shepherds,
        .record_name = short_text_printf("%s", record_name),
        .record_fd = record_fd,
    };
    list_append(&shepherds->by_state[SHEPHERD_IDLE], &shepherd->peers);
    return shepherd;
}

/* A shepherd with no run exits when its link closes. */
static void shepherd_free(struct shepherd *shepherd)
{
    list_remove(&shepherd->shepherds->by_state[shepherd->state], &shepherd->peers);
    link_free(shepherd->link);
    fd_close(&shepherd->record_fd);
    buffer_free(&shepherd->backlog);
    free(shepherd);
}

static void discard(struct shepherd *shepherd)
{
    spool_record_remove(shepherd->shepherds->spool, shepherd->record_name.text);
    shepherd_free(shepherd);
}

static void report_end(struct shepherd *shepherd, const struct run_progress *end)
{
    set_state(shepherd, SHEPHERD_DONE);
    shepherd->shepherds->handlers->on_end(shepherd->shepherds->context, end);
}

/* The agent logs why a job could not start, and not the shepherd, because each process folds only its own
 * repeated lines. */
static void report_shepherds_end(struct shepherd *shepherd, const struct run_progress *end)
{
    if (end->exit->outcome.failure)
        log_warning("job %" PRIu64 " could not start: %s", shepherd->run.job, end->exit->outcome.failure);
    report_end(shepherd, end);
}

static void clean_up_after_killed(struct shepherd *shepherd, const struct run_progress *begun,
                                  struct arena *arena)
{
    const char *mark = spool_run_mark(arena, shepherd->record_name.text, shepherd->run);
    if (processes_kill_strays(mark, shepherd->seen_alive ? shepherd->pid : 0))
        return; /* The next tick looks again. */
    const struct run_assignment *assignment = spool_read_assignment(shepherd->record_fd, arena);
    if (begun->private_folder)
        private_folders_start_removal(begun->private_folder);
    if (assignment)
        container_remove_abandoned(shepherd->shepherds->spool, shepherd->record_name.text, assignment->uid,
                                   assignment->gid);
    if (begun->scratch && assignment)
        scratch_remove_abandoned(begun->scratch, assignment->uid, assignment->gid);
    const char *failure = arena_printf(arena, "the job's shepherd, process %d on %s, was killed",
                                       shepherd->pid, shepherd->shepherds->spool->node);
    log_warning("job %" PRIu64 ": %s", shepherd->run.job, failure);
    struct run_exit exit = { shepherd->run, shepherd->epoch,
                             .outcome = { .exit_code = 1, .failure = failure } };
    struct run_progress end = { &exit, clock_wall_ms() };
    struct error ignored; /* After a failed write, the next agent would reach the same conclusion. */
    spool_write_progress(shepherd->record_fd, &end, &ignored);
    report_end(shepherd, &end);
}

static void report_step_ends(struct shepherd *shepherd, struct arena *arena)
{
    run_progress_vector ends = spool_read_step_ends(shepherd->record_fd, arena);
    vector_each (end, &ends)
        shepherd->shepherds->handlers->on_end(shepherd->shepherds->context, end);
}

static void examine_absent(struct shepherd *shepherd)
{
    if (!spool_record_lock(shepherd->record_fd)) {
        shepherd->seen_alive = true;
        return;
    }
    AUTO_ARENA struct arena arena = { 0 };
    const struct run_progress *progress = spool_read_progress(shepherd->record_fd, &arena);
    report_step_ends(shepherd, &arena);
    if (!progress) {
        shepherd->shepherds->handlers->on_unstarted(shepherd->shepherds->context, shepherd->run);
        discard(shepherd);
    } else if (progress->exit) {
        report_shepherds_end(shepherd, progress);
    } else {
        clean_up_after_killed(shepherd, progress, &arena);
    }
}

static void on_tick(void *context)
{
    struct shepherds *shepherds = context;
    list_each (link, &shepherds->by_state[SHEPHERD_ABSENT])
        examine_absent(shepherd_of(link));
    list_each (link, &shepherds->by_state[SHEPHERD_IDLE]) {
        if (clock_steady_ms() - shepherd_of(link)->idle_since_ms >= IDLE_LIFE_MS)
            discard(shepherd_of(link));
    }
    if (shepherds->by_state[SHEPHERD_ABSENT].first || shepherds->by_state[SHEPHERD_IDLE].first)
        schedule_tick(shepherds);
}

static void on_message(void *context, const struct message *message)
{
    struct shepherd *shepherd = context;
    const struct run_progress *progress = message->body;
    if (message->kind == MSG_MEMORY_USE)
        shepherd->shepherds->handlers->on_memory_use(shepherd->shepherds->context, message->body);
    if (message->kind == MSG_IDLE_GPUS)
        shepherd->shepherds->handlers->on_idle_gpus(shepherd->shepherds->context, message->body);
    if (message->kind != MSG_RUN_PROGRESS || !progress->exit || shepherd->state != SHEPHERD_BUSY)
        return;
    if (progress->exit->run.step.set)
        shepherd->shepherds->handlers->on_end(shepherd->shepherds->context, progress);
    else
        report_shepherds_end(shepherd, progress);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    struct shepherd *shepherd = context;
    link_free(shepherd->link);
    shepherd->link = NULL;
    shepherd->shepherds->handlers->on_disconnected(shepherd->shepherds->context);
    if (shepherd->state == SHEPHERD_IDLE)
        discard(shepherd);
    else if (shepherd->state == SHEPHERD_BUSY)
        set_state(shepherd, SHEPHERD_ABSENT);
}

/* Takes `fd`. */
static void attach(struct shepherd *shepherd, int fd)
{
    static const struct link_handlers handlers = { on_message, on_close };
    shepherd->link = link_new(shepherd->shepherds->base, fd, &handlers, shepherd);
    shepherd->seen_alive = true;
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->shepherds->welcome));
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->backlog));
    /* The lease comes after any stop in the backlog, because a run that was stopped while frozen must not
     * thaw first. */
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->shepherds->lease));
    buffer_free(&shepherd->backlog);
}

static void on_dialled(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    struct shepherds *shepherds = context;
    struct credentials peer = { 0 };
    struct error ignored;
    unix_socket_peer(fd, NULL, &peer, &ignored);
    list_each (link, &shepherds->by_state[SHEPHERD_ABSENT]) {
        if (shepherd_of(link)->pid == peer.pid) {
            set_state(shepherd_of(link), SHEPHERD_BUSY);
            attach(shepherd_of(link), fd);
            return;
        }
    }
    close(fd);
}

/* After a reboot, or in a copy of another spool, only a record with an exit is worth keeping. The controller
 * treats any other run as lost with the node, and the processes that have the run's mark are not this agent's
 * to kill. */
static bool is_worth_keeping(const struct shepherds *shepherds, const char *name, int record_fd,
                             const struct run_assignment *assignment, struct arena *arena)
{
    bool is_own = text_equal(assignment->boot_id, shepherds->boot_id) &&
                  !spool_record_is_copy(shepherds->spool, name) &&
                  !processes_has_argument(assignment->shepherd_pid, name);
    if (!spool_record_lock(record_fd))
        return true;
    const struct run_progress *progress = spool_read_progress(record_fd, arena);
    return progress && (is_own || progress->exit);
}

static bool recover(struct shepherds *shepherds, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = spool_record_names(shepherds->spool, &arena);
    vector_each (name, &names) {
        int record_fd = spool_record_open(shepherds->spool, *name, err);
        if (record_fd < 0)
            return false;
        struct shepherd *shepherd = shepherd_new(shepherds, *name, record_fd);
        const struct run_assignment *assignment = spool_read_assignment(record_fd, &arena);
        if (!assignment || !is_worth_keeping(shepherds, *name, record_fd, assignment, &arena)) {
            discard(shepherd);
            continue;
        }
        shepherd->run = assignment->run;
        shepherd->epoch = assignment->epoch;
        shepherd->pid = assignment->shepherd_pid;
        set_state(shepherd, SHEPHERD_ABSENT);
        shepherds->handlers->on_found(shepherds->context, assignment, shepherd);
        examine_absent(shepherd);
    }
    return true;
}

static bool listen_for_orphans(struct shepherds *shepherds, struct error *err)
{
    int fd = unix_socket_listen(shepherds->spool->socket_path, 0600, err);
    if (fd < 0)
        return false;
    shepherds->listener = listener_new(shepherds->base, fd, on_dialled, shepherds);
    return true;
}

struct shepherds *shepherds_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                                 const struct shepherds_handlers *handlers, void *context, struct error *err)
{
    struct shepherds *shepherds = xmalloc(sizeof *shepherds);
    *shepherds = (struct shepherds){
        .base = base, .spool = spool, .boot_id = boot_id, .handlers = handlers, .context = context
    };
    shepherds->program = program_helper_path(&shepherds->arena, SHEPHERD_PROGRAM);
    shepherds->tick = timer_new(base, on_tick, shepherds);
    /* The records' locks show which shepherds are alive, so the agent need not reap them. */
    signal(SIGCHLD, SIG_IGN);
    if (listen_for_orphans(shepherds, err) && recover(shepherds, err))
        return shepherds;
    shepherds_close(shepherds);
    return NULL;
}

static void tell_all(struct shepherds *shepherds, const struct buffer *frame)
{
    for (size_t i = 0; i < SHEPHERD_STATE_COUNT; i++) {
        list_each (link, &shepherds->by_state[i]) {
            if (shepherd_of(link)->link)
                link_send_frames(shepherd_of(link)->link, buffer_bytes(frame));
        }
    }
}

void shepherds_configure(struct shepherds *shepherds, struct bytes welcome)
{
    buffer_free(&shepherds->welcome);
    message_wrap(MSG_WELCOME, welcome, &shepherds->welcome);
    tell_all(shepherds, &shepherds->welcome);
}

void shepherds_renew(struct shepherds *shepherds, const struct lease *lease)
{
    buffer_free(&shepherds->lease);
    message_encode(MSG_LEASE, lease, &shepherds->lease);
    tell_all(shepherds, &shepherds->lease);
}

static struct shepherd *start_shepherd(struct shepherds *shepherds, struct error *err)
{
    struct short_text name;
    int record_fd = spool_record_create(shepherds->spool, &name, err);
    if (record_fd < 0)
        return NULL;
    struct shepherd *shepherd = shepherd_new(shepherds, name.text, record_fd);
    int fd = shepherd_start(shepherds->program, shepherds->spool, name.text, &shepherd->pid, err);
    if (fd < 0) {
        discard(shepherd);
        return NULL;
    }
    shepherd->reusable = true;
    attach(shepherd, fd);
    return shepherd;
}

struct shepherd *shepherds_assign(struct shepherds *shepherds, const struct run_assignment *run,
                                  struct bytes launch, struct error *err)
{
    /* The shepherd that became idle last is used first, so that surplus shepherds stay idle and are
     * discarded. */
    struct shepherd *shepherd = shepherd_of(shepherds->by_state[SHEPHERD_IDLE].last);
    if (!shepherd)
        shepherd = start_shepherd(shepherds, err);
    if (!shepherd)
        return NULL;
    struct run_assignment assignment = *run;
    assignment.boot_id = shepherds->boot_id;
    assignment.shepherd_pid = shepherd->pid;
    if (!spool_write_assignment(shepherd->record_fd, &assignment, err)) {
        discard(shepherd);
        return NULL;
    }
    spool_write_launch(shepherds->spool, shepherd->record_name.text, launch);
    shepherd->run = run->run;
    shepherd->epoch = run->epoch;
    set_state(shepherd, SHEPHERD_BUSY);
    return shepherd;
}

const struct launch *shepherds_read_launch(const struct shepherd *shepherd, struct arena *arena)
{
    return spool_read_launch(shepherd->shepherds->spool, shepherd->record_name.text, arena);
}

void shepherds_send(struct shepherd *shepherd, struct bytes frames)
{
    if (shepherd->link)
        link_send_frames(shepherd->link, frames);
    else
        buffer_append(&shepherd->backlog, frames.data, frames.size);
}

bool shepherds_admit(struct shepherd *shepherd, const struct step_admission *admission, int fd)
{
    if (!shepherd->link || link_unsent_bytes(shepherd->link))
        return false;
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_STEP_ADMISSION, admission, &frame);
    if (!polled_link_pass_descriptor(bufferevent_getfd(link_stream(shepherd->link)), buffer_bytes(&frame),
                                     fd))
        return false;
    link_send_frames(shepherd->link, (struct bytes){ frame.data + 1, frame.size - 1 });
    return true;
}

void shepherds_release(struct shepherd *shepherd)
{
    struct error ignored;
    if (shepherd->link && shepherd->reusable && spool_write_assignment(shepherd->record_fd, NULL, &ignored)) {
        shepherd->idle_since_ms = clock_steady_ms();
        set_state(shepherd, SHEPHERD_IDLE);
    } else {
        discard(shepherd);
    }
}

void shepherds_close(struct shepherds *shepherds)
{
    if (!shepherds)
        return;
    list_each (link, &shepherds->by_state[SHEPHERD_IDLE])
        spool_record_remove(shepherds->spool, shepherd_of(link)->record_name.text);
    for (size_t i = 0; i < SHEPHERD_STATE_COUNT; i++) {
        list_each (link, &shepherds->by_state[i])
            shepherd_free(shepherd_of(link));
    }
    listener_free(shepherds->listener);
    timer_free(shepherds->tick);
    buffer_free(&shepherds->welcome);
    buffer_free(&shepherds->lease);
    arena_free(&shepherds->arena);
    free(shepherds);
}
