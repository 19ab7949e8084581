#include "node/agent/usage_query.h"

#include "base/list.h"
#include "os/files.h"
#include "wire/link.h"
#include "wire/unix_socket.h"

#include <dirent.h>
#include <errno.h>
#include <event2/event.h>
#include <unistd.h>

enum {
    TIMEOUT_S = 2,
    /* A job's shepherd listens only once the job has run for a moment. */
    REDIAL_MS = 50,
    MAX_REDIALS = 6,
};

struct inquest {
    struct arena arena;
    usage_snapshot_vector snapshots;
    struct list calls; /* Those that are not answered. */
    struct event *end, *redial;
    int redials;
    const struct spool *spool;
    struct run_id run;
    inquest_handler *handler;
    void *context;
};

struct call {
    struct list_link peers;
    struct inquest *inquest;
    struct link *link;
};

static string_vector list_sockets(struct arena *arena, const struct spool *spool)
{
    string_vector paths = { 0 };
    const char *path = spool_inquiry_folder(spool, arena);
    DIR *folder = opendir(path);
    if (!folder)
        return paths;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            arena_push(arena, &paths, arena_printf(arena, "%s/%s", path, entry->d_name));
    }
    closedir(folder);
    return paths;
}

void inquire_tidy(const struct spool *spool)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    folder_make(spool_inquiry_folder(spool, &arena), 0700, &ignored);
    string_vector paths = list_sockets(&arena, spool);
    vector_each (path, &paths) {
        AUTO_CLOSE int fd = unix_socket_connect(*path, &ignored);
        if (fd < 0 && errno == ECONNREFUSED)
            unlink(*path);
    }
}

static void hang_up(struct call *call)
{
    list_remove(&call->inquest->calls, &call->peers);
    link_free(call->link);
    if (!call->inquest->calls.first)
        event_active(call->inquest->end, EV_TIMEOUT, 0);
}

static void on_message(void *context, const struct message *message)
{
    struct call *call = context;
    struct inquest *inquest = call->inquest;
    if (message->kind == MSG_USAGE_SNAPSHOT) {
        const struct usage_snapshot *copy = record_copy(&inquest->arena, &usage_snapshot_type, message->body);
        arena_push(&inquest->arena, &inquest->snapshots, *copy);
    }
    hang_up(call);
}

static void on_close(void *context, const struct error *cause)
{
    (void)cause;
    hang_up(context);
}

static int compare_steps(const void *a, const void *b)
{
    return COMPARE(maybe_or(((const struct usage_snapshot *)a)->step, -1),
                   maybe_or(((const struct usage_snapshot *)b)->step, -1));
}

static void on_end(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct inquest *inquest = context;
    vector_sort(&inquest->snapshots, compare_steps);
    inquest->handler(inquest->context, &inquest->snapshots);
    inquest_cancel(inquest);
}

static void dial(struct inquest *inquest, struct event_base *base, const char *path)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct error ignored;
    int fd = unix_socket_connect(path, &ignored);
    if (fd < 0)
        return;
    struct call *call = arena_new(&inquest->arena, struct call);
    *call = (struct call){ .inquest = inquest, .link = link_new(base, fd, &handlers, call) };
    list_append(&inquest->calls, &call->peers);
}

static void on_redial(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct inquest *inquest = context;
    const char *wanted = spool_inquiry_path(inquest->spool, &inquest->arena, inquest->run);
    if (access(wanted, F_OK) < 0 && inquest->redials++ < MAX_REDIALS) {
        evtimer_add(inquest->redial, &(struct timeval){ .tv_usec = REDIAL_MS * 1000L });
        return;
    }
    string_vector paths = list_sockets(&inquest->arena, inquest->spool);
    vector_each (path, &paths) {
        if (inquest->run.step.set ? text_equal(*path, wanted) : text_after(*path, wanted) != NULL)
            dial(inquest, event_get_base(inquest->end), *path);
    }
    if (!inquest->calls.first)
        event_active(inquest->end, EV_TIMEOUT, 0);
}

struct inquest *inquest_start(struct event_base *base, const struct spool *spool, struct run_id run,
                              inquest_handler *handler, void *context)
{
    struct inquest *inquest = xmalloc(sizeof *inquest);
    *inquest = (struct inquest){
        .end = evtimer_new(base, on_end, inquest),
        .redial = evtimer_new(base, on_redial, inquest),
        .spool = spool,
        .run = run,
        .handler = handler,
        .context = context,
    };
    evtimer_add(inquest->end, &(struct timeval){ .tv_sec = TIMEOUT_S });
    event_active(inquest->redial, EV_TIMEOUT, 0);
    return inquest;
}

void inquest_cancel(struct inquest *inquest)
{
    list_each (link, &inquest->calls)
        link_free(CONTAINER_OF(link, struct call, peers)->link);
    event_free(inquest->end);
    event_free(inquest->redial);
    arena_free(&inquest->arena);
    free(inquest);
}
