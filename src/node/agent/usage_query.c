#include "node/agent/usage_query.h"

#include "base/list.h"
#include "os/files.h"
#include "wire/link.h"
#include "wire/timer.h"
#include "wire/unix_socket.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 2000,
    /* A job's shepherd listens only once the job has run for a moment. */
    REDIAL_MS = 50,
    MAX_REDIALS = 6,
};

struct usage_query {
    struct arena arena;
    usage_snapshot_vector snapshots;
    struct list calls; /* The connections that have not been answered yet. */
    struct timer *end, *redial;
    int redials;
    struct event_base *base;
    const struct spool *spool;
    struct run_id run;
    usage_query_handler *handler;
    void *context;
};

struct call {
    struct list_link peers;
    struct usage_query *query;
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

void usage_query_prepare_folder(const struct spool *spool)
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
    list_remove(&call->query->calls, &call->peers);
    link_free(call->link);
    if (!call->query->calls.first)
        timer_now(call->query->end);
}

static void on_message(void *context, const struct message *message)
{
    struct call *call = context;
    struct usage_query *query = call->query;
    if (message->kind == MSG_USAGE_SNAPSHOT) {
        const struct usage_snapshot *copy = record_copy(&query->arena, &usage_snapshot_type, message->body);
        arena_push(&query->arena, &query->snapshots, *copy);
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

static void on_end(void *context)
{
    struct usage_query *query = context;
    vector_sort(&query->snapshots, compare_steps);
    query->handler(query->context, &query->snapshots);
    usage_query_cancel(query);
}

static void dial(struct usage_query *query, const char *path)
{
    static const struct link_handlers handlers = { on_message, on_close };
    struct error ignored;
    int fd = unix_socket_connect(path, &ignored);
    if (fd < 0)
        return;
    struct call *call = arena_new(&query->arena, struct call);
    *call = (struct call){ .query = query, .link = link_new(query->base, fd, &handlers, call) };
    list_append(&query->calls, &call->peers);
}

static void on_redial(void *context)
{
    struct usage_query *query = context;
    const char *wanted = spool_inquiry_path(query->spool, &query->arena, query->run);
    if (access(wanted, F_OK) < 0 && query->redials++ < MAX_REDIALS) {
        timer_in_ms(query->redial, REDIAL_MS);
        return;
    }
    string_vector paths = list_sockets(&query->arena, query->spool);
    vector_each (path, &paths) {
        if (query->run.step.set ? text_equal(*path, wanted) : text_after(*path, wanted) != NULL)
            dial(query, *path);
    }
    if (!query->calls.first)
        timer_now(query->end);
}

struct usage_query *usage_query_start(struct event_base *base, const struct spool *spool, struct run_id run,
                                      usage_query_handler *handler, void *context)
{
    struct usage_query *query = xmalloc(sizeof *query);
    *query = (struct usage_query){
        .end = timer_new(base, on_end, query),
        .redial = timer_new(base, on_redial, query),
        .base = base,
        .spool = spool,
        .run = run,
        .handler = handler,
        .context = context,
    };
    timer_in_ms(query->end, TIMEOUT_MS);
    timer_now(query->redial);
    return query;
}

void usage_query_cancel(struct usage_query *query)
{
    list_each (link, &query->calls)
        link_free(CONTAINER_OF(link, struct call, peers)->link);
    timer_free(query->end);
    timer_free(query->redial);
    arena_free(&query->arena);
    free(query);
}
