#include "node/agent/pool.h"

#include "base/list.h"
#include "node/agent/spawn.h"
#include "node/processes.h"
#include "node/shepherd/scratch.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "wire/conduit.h"
#include "wire/link.h"
#include "wire/listener.h"
#include "wire/unix_socket.h"

#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    IDLE_LIFE_MS = 500,
};

enum standing {
    STANDING_IDLE,
    STANDING_BUSY,
    STANDING_ABSENT, /* It has a run and no link: it will dial, or it is dead. */
    STANDING_DONE,   /* Its exit is reported. It may have no link. */
};

#define STANDING_COUNT (STANDING_DONE + 1)

struct shepherd {
    struct pool *pool;
    enum standing standing;
    struct list_link peers; /* Of the same standing. */
    struct short_text record_name;
    int record_fd;
    pid_t pid;
    bool reusable;   /* This agent started it, so it is not of an earlier release. */
    bool seen_alive; /* By this agent, so its id has not passed to a stranger's session. */
    struct link *link;
    struct buffer backlog;
    struct run_id run;
    uint64_t epoch;
    int64_t idle_since_ms;
};

struct pool {
    struct arena arena;
    struct event_base *base;
    const struct spool *spool;
    const char *boot_id, *program;
    const struct pool_handlers *handlers;
    void *context;
    struct buffer welcome, lease; /* Frames. */
    struct list shepherds[STANDING_COUNT];
    struct listener *listener;
    struct event *tick;
};

static struct shepherd *shepherd_of(struct list_link *link)
{
    return link ? CONTAINER_OF(link, struct shepherd, peers) : NULL;
}

static void schedule_tick(struct pool *pool)
{
    if (!evtimer_pending(pool->tick, NULL))
        evtimer_add(pool->tick, &(struct timeval){ .tv_usec = TICK_MS * 1000L });
}

static void set_standing(struct shepherd *shepherd, enum standing standing)
{
    struct pool *pool = shepherd->pool;
    list_remove(&pool->shepherds[shepherd->standing], &shepherd->peers);
    shepherd->standing = standing;
    list_append(&pool->shepherds[standing], &shepherd->peers);
    if (standing == STANDING_IDLE || standing == STANDING_ABSENT)
        schedule_tick(pool);
}

/* Takes `record_fd`. */
static struct shepherd *shepherd_new(struct pool *pool, const char *record_name, int record_fd)
{
    struct shepherd *shepherd = xmalloc(sizeof *shepherd);
    *shepherd = (struct shepherd){
        .pool = pool,
        .record_name = short_text_printf("%s", record_name),
        .record_fd = record_fd,
    };
    list_append(&pool->shepherds[STANDING_IDLE], &shepherd->peers);
    return shepherd;
}

/* A shepherd with no run exits when its link closes. */
static void shepherd_free(struct shepherd *shepherd)
{
    list_remove(&shepherd->pool->shepherds[shepherd->standing], &shepherd->peers);
    link_free(shepherd->link);
    fd_close(&shepherd->record_fd);
    buffer_free(&shepherd->backlog);
    free(shepherd);
}

static void retire(struct shepherd *shepherd)
{
    spool_record_remove(shepherd->pool->spool, shepherd->record_name.text);
    shepherd_free(shepherd);
}

static void report_end(struct shepherd *shepherd, const struct run_progress *end)
{
    set_standing(shepherd, STANDING_DONE);
    shepherd->pool->handlers->on_end(shepherd->pool->context, end);
}

static void clear_up_after_killed(struct shepherd *shepherd, const char *scratch, struct arena *arena)
{
    const char *mark = spool_run_mark(arena, shepherd->record_name.text, shepherd->run);
    if (processes_kill_strays(mark, shepherd->seen_alive ? shepherd->pid : 0))
        return; /* The next tick looks again. */
    const struct run_assignment *assignment = spool_read_assignment(shepherd->record_fd, arena);
    if (scratch && assignment)
        scratch_remove_abandoned(scratch, assignment->uid, assignment->gid);
    const char *failure = arena_printf(arena, "the job's shepherd, process %d on %s, was killed",
                                       shepherd->pid, shepherd->pool->spool->node);
    log_warning("job %" PRIu64 ": %s", shepherd->run.job, failure);
    struct run_exit exit = { shepherd->run, shepherd->epoch,
                             .outcome = { .exit_code = 1, .failure = failure } };
    struct run_progress end = { &exit, clock_wall_ms() };
    struct error ignored; /* The next agent would come to the same end. */
    spool_write_progress(shepherd->record_fd, &end, &ignored);
    report_end(shepherd, &end);
}

static void report_step_ends(struct shepherd *shepherd, struct arena *arena)
{
    run_progress_vector ends = spool_read_step_ends(shepherd->record_fd, arena);
    vector_each (end, &ends)
        shepherd->pool->handlers->on_end(shepherd->pool->context, end);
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
        shepherd->pool->handlers->on_unstarted(shepherd->pool->context, shepherd->run);
        retire(shepherd);
    } else if (progress->exit) {
        report_end(shepherd, progress);
    } else {
        clear_up_after_killed(shepherd, progress->scratch, &arena);
    }
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct pool *pool = context;
    list_each (link, &pool->shepherds[STANDING_ABSENT])
        examine_absent(shepherd_of(link));
    list_each (link, &pool->shepherds[STANDING_IDLE]) {
        if (clock_steady_ms() - shepherd_of(link)->idle_since_ms >= IDLE_LIFE_MS)
            retire(shepherd_of(link));
    }
    if (pool->shepherds[STANDING_ABSENT].first || pool->shepherds[STANDING_IDLE].first)
        schedule_tick(pool);
}

static void on_message(void *context, const struct message *message)
{
    struct shepherd *shepherd = context;
    const struct run_progress *progress = message->body;
    if (message->kind == MSG_MEMORY_USE)
        shepherd->pool->handlers->on_memory_use(shepherd->pool->context, message->body);
    if (message->kind != MSG_RUN_PROGRESS || !progress->exit || shepherd->standing != STANDING_BUSY)
        return;
    if (progress->exit->run.step.set)
        shepherd->pool->handlers->on_end(shepherd->pool->context, progress);
    else
        report_end(shepherd, progress);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    struct shepherd *shepherd = context;
    link_free(shepherd->link);
    shepherd->link = NULL;
    if (shepherd->standing == STANDING_IDLE)
        retire(shepherd);
    else if (shepherd->standing == STANDING_BUSY)
        set_standing(shepherd, STANDING_ABSENT);
}

/* Takes `fd`. */
static void attach(struct shepherd *shepherd, int fd)
{
    static const struct link_handlers handlers = { on_message, on_close };
    shepherd->link = link_new(shepherd->pool->base, fd, &handlers, shepherd);
    shepherd->seen_alive = true;
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->pool->welcome));
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->backlog));
    /* After any stop, which must not find the run thawed. */
    link_send_frames(shepherd->link, buffer_bytes(&shepherd->pool->lease));
    buffer_free(&shepherd->backlog);
}

static void on_dialled(void *context, int fd, const struct sockaddr *from)
{
    (void)from;
    struct pool *pool = context;
    struct credentials peer = { 0 };
    struct error ignored;
    unix_socket_peer(fd, NULL, &peer, &ignored);
    list_each (link, &pool->shepherds[STANDING_ABSENT]) {
        if (shepherd_of(link)->pid == peer.pid) {
            set_standing(shepherd_of(link), STANDING_BUSY);
            attach(shepherd_of(link), fd);
            return;
        }
    }
    close(fd);
}

/* After a reboot, or in a copy of another spool, only an exit is worth keeping. The controller takes any
 * other run as lost with the node, and the processes that have its mark are not this agent's to kill. */
static bool is_worth_keeping(const struct pool *pool, const char *name, int record_fd,
                             const struct run_assignment *assignment, struct arena *arena)
{
    bool is_own = text_equal(assignment->boot_id, pool->boot_id) && !spool_record_is_copy(pool->spool, name);
    if (!spool_record_lock(record_fd))
        return true;
    const struct run_progress *progress = spool_read_progress(record_fd, arena);
    return progress && (is_own || progress->exit);
}

static bool recover(struct pool *pool, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = spool_record_names(pool->spool, &arena);
    vector_each (name, &names) {
        int record_fd = spool_record_open(pool->spool, *name, err);
        if (record_fd < 0)
            return false;
        struct shepherd *shepherd = shepherd_new(pool, *name, record_fd);
        const struct run_assignment *assignment = spool_read_assignment(record_fd, &arena);
        if (!assignment || !is_worth_keeping(pool, *name, record_fd, assignment, &arena)) {
            retire(shepherd);
            continue;
        }
        shepherd->run = assignment->run;
        shepherd->epoch = assignment->epoch;
        shepherd->pid = assignment->shepherd_pid;
        set_standing(shepherd, STANDING_ABSENT);
        pool->handlers->on_found(pool->context, assignment, shepherd);
        examine_absent(shepherd);
    }
    return true;
}

static bool listen_for_orphans(struct pool *pool, struct error *err)
{
    int fd = unix_socket_listen(pool->spool->socket_path, 0600, err);
    if (fd < 0)
        return false;
    pool->listener = listener_new(pool->base, fd, on_dialled, pool);
    return true;
}

struct pool *pool_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                       const struct pool_handlers *handlers, void *context, struct error *err)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){
        .base = base, .spool = spool, .boot_id = boot_id, .handlers = handlers, .context = context
    };
    pool->program = program_helper_path(&pool->arena, SHEPHERD_PROGRAM);
    pool->tick = evtimer_new(base, on_tick, pool);
    signal(SIGCHLD, SIG_IGN); /* Locks say which shepherds live, so nothing waits for them. */
    if (listen_for_orphans(pool, err) && recover(pool, err))
        return pool;
    pool_close(pool);
    return NULL;
}

static void tell_all(struct pool *pool, const struct buffer *frame)
{
    for (size_t i = 0; i < STANDING_COUNT; i++) {
        list_each (link, &pool->shepherds[i]) {
            if (shepherd_of(link)->link)
                link_send_frames(shepherd_of(link)->link, buffer_bytes(frame));
        }
    }
}

void pool_configure(struct pool *pool, struct bytes welcome)
{
    buffer_free(&pool->welcome);
    message_wrap(MSG_WELCOME, welcome, &pool->welcome);
    tell_all(pool, &pool->welcome);
}

void pool_renew(struct pool *pool, const struct lease *lease)
{
    buffer_free(&pool->lease);
    message_encode(MSG_LEASE, lease, &pool->lease);
    tell_all(pool, &pool->lease);
}

static struct shepherd *hire(struct pool *pool, struct error *err)
{
    struct short_text name;
    int record_fd = spool_record_create(pool->spool, &name, err);
    if (record_fd < 0)
        return NULL;
    struct shepherd *shepherd = shepherd_new(pool, name.text, record_fd);
    int fd = spawn_shepherd(pool->program, pool->spool, name.text, &shepherd->pid, err);
    if (fd < 0) {
        retire(shepherd);
        return NULL;
    }
    shepherd->reusable = true;
    attach(shepherd, fd);
    return shepherd;
}

struct shepherd *pool_assign(struct pool *pool, const struct run_assignment *run, struct bytes launch,
                             struct error *err)
{
    /* Taking the latest lets those that are not needed grow old. */
    struct shepherd *shepherd = shepherd_of(pool->shepherds[STANDING_IDLE].last);
    if (!shepherd)
        shepherd = hire(pool, err);
    if (!shepherd)
        return NULL;
    struct run_assignment assignment = *run;
    assignment.boot_id = pool->boot_id;
    assignment.shepherd_pid = shepherd->pid;
    if (!spool_write_assignment(shepherd->record_fd, &assignment, err)) {
        retire(shepherd);
        return NULL;
    }
    spool_write_launch(pool->spool, shepherd->record_name.text, launch);
    shepherd->run = run->run;
    shepherd->epoch = run->epoch;
    set_standing(shepherd, STANDING_BUSY);
    return shepherd;
}

const struct launch *pool_read_launch(const struct shepherd *shepherd, struct arena *arena)
{
    return spool_read_launch(shepherd->pool->spool, shepherd->record_name.text, arena);
}

void pool_send(struct shepherd *shepherd, struct bytes frames)
{
    if (shepherd->link)
        link_send_frames(shepherd->link, frames);
    else
        buffer_append(&shepherd->backlog, frames.data, frames.size);
}

bool pool_admit(struct shepherd *shepherd, const struct step_admission *admission, int fd)
{
    if (!shepherd->link || link_unsent_bytes(shepherd->link))
        return false;
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_STEP_ADMISSION, admission, &frame);
    if (!conduit_pass_descriptor(bufferevent_getfd(link_stream(shepherd->link)), buffer_bytes(&frame), fd))
        return false;
    link_send_frames(shepherd->link, (struct bytes){ frame.data + 1, frame.size - 1 });
    return true;
}

void pool_release(struct shepherd *shepherd)
{
    struct error ignored;
    if (shepherd->link && shepherd->reusable && spool_write_assignment(shepherd->record_fd, NULL, &ignored)) {
        shepherd->idle_since_ms = clock_steady_ms();
        set_standing(shepherd, STANDING_IDLE);
    } else {
        retire(shepherd);
    }
}

void pool_close(struct pool *pool)
{
    if (!pool)
        return;
    list_each (link, &pool->shepherds[STANDING_IDLE])
        spool_record_remove(pool->spool, shepherd_of(link)->record_name.text);
    for (size_t i = 0; i < STANDING_COUNT; i++) {
        list_each (link, &pool->shepherds[i])
            shepherd_free(shepherd_of(link));
    }
    listener_free(pool->listener);
    event_free(pool->tick);
    buffer_free(&pool->welcome);
    buffer_free(&pool->lease);
    arena_free(&pool->arena);
    free(pool);
}
