#include "controller/copies/folder_watch.h"

#include "base/alloc.h"
#include "cluster/cluster_dir.h"
#include "controller/loop/worker.h"
#include "os/file_identity.h"
#include "os/log.h"
#include "wire/timer.h"

#include <unistd.h>

enum {
    INTERVAL_MS = 250
};

struct watched_file {
    char *path;
    struct short_text identity;
};

struct folder_watch {
    struct work_item work;
    struct worker *worker; /* The folder may be on a network, and slow to answer. */
    struct timer *timer;
    struct watched_file files[2];
    struct high_water mark;
    _Atomic uint64_t last_event;
};

static void check_folder(struct work_item *work)
{
    struct folder_watch *watch = CONTAINER_OF(work, struct folder_watch, work);
    for (const struct watched_file *file = watch->files; file < watch->files + COUNT_OF(watch->files);
         file++) {
        if (file->path && file_identity_is_gone(file->path, file->identity.text)) {
            log_error("stopping: %s was removed or replaced", file->path);
            _exit(1);
        }
    }
    high_water_raise(&watch->mark, watch->last_event);
}

static void check_again_soon(struct work_item *work)
{
    timer_in_ms(CONTAINER_OF(work, struct folder_watch, work)->timer, INTERVAL_MS);
}

static void on_due(void *context)
{
    struct folder_watch *watch = context;
    watch->work = (struct work_item){ .run = check_folder, .finish = check_again_soon };
    worker_submit(watch->worker, &watch->work);
}

static struct watched_file watch_file(const char *path)
{
    return path ? (struct watched_file){ xstrdup(path), file_identity(path) } : (struct watched_file){ 0 };
}

struct folder_watch *folder_watch_new(struct event_base *base, const struct high_water *mark,
                                      const char *store_path)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *pid_path = cluster_controller_pid_path(&arena, mark->dir);
    high_water_set(mark);
    struct folder_watch *watch = xmalloc(sizeof *watch);
    *watch = (struct folder_watch){ .worker = worker_new(base),
                                    .timer = timer_new(base, on_due, watch),
                                    .files = { watch_file(pid_path), watch_file(store_path) },
                                    .mark = *mark };
    check_again_soon(&watch->work);
    return watch;
}

void folder_watch_note_event(struct folder_watch *watch, uint64_t event)
{
    watch->last_event = event;
}

void folder_watch_free(struct folder_watch *watch)
{
    if (!watch)
        return;
    worker_free(watch->worker);
    high_water_raise(&watch->mark, watch->last_event);
    timer_free(watch->timer);
    for (size_t i = 0; i < COUNT_OF(watch->files); i++)
        free(watch->files[i].path);
    free(watch);
}
