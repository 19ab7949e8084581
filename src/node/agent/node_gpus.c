#include "node/agent/node_gpus.h"

#include "base/text.h"
#include "node/agent/gpu_inspection.h"
#include "node/confine/nvml_session.h"
#include "os/clock.h"
#include "os/thread.h"

#include <event2/event.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

enum {
    TICK_MS = 500,
    MIN_INTERVAL_MS = 2000,
    MAX_INTERVAL_MS = 30 * 1000,
    /* The pause after an inspection is at least this many times the CPU time that it took. Inspections matter
     * less while every GPU is held, because no GPU is waiting to be handed out. */
    IDLE_PAUSE_FACTOR = 100,
    HELD_PAUSE_FACTOR = 1000,
    /* The pause is also at least this many times the inspection's length, so that a reset finds the GPUs
     * free. */
    DETACHED_FACTOR = 10,
    SUSPICION_MS = 20 * 1000,
};

/* A hold outlasts its job until an inspection that began after the job's end has ended too. */
struct hold {
    uint64_t job;
    char *uuid;
    struct maybe released_in, suspected_in; /* Each is the number of inspections that had begun by then. */
    int64_t suspected_ms;
};

static struct {
    struct found_gpus *current; /* Only the event loop uses this one. */
    bool has_nvml;
    int to_thread_fd, to_loop_fd;

    pthread_mutex_t lock; /* The lock guards the members below. */
    struct found_gpus *fresh;
    VECTOR(struct hold) holds;
    int64_t inspections_begun, inspections_ended;
} gpus = { .to_thread_fd = -1, .to_loop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER };

struct node_gpus_listener {
    const struct node_gpus_handlers *handlers;
    void *context;
    struct event *news;
};

static bool is_held(const char *uuid)
{
    bool held = false;
    pthread_mutex_lock(&gpus.lock);
    vector_each (hold, &gpus.holds)
        held |=
            text_equal(hold->uuid, uuid) && maybe_or(hold->released_in, INT64_MAX) >= gpus.inspections_begun;
    pthread_mutex_unlock(&gpus.lock);
    return held;
}

/* Detaches from the GPUs that no job holds. Returns how many are held if that is all that the node offers,
 * and otherwise 0. */
static size_t follow_holds(const struct found_gpus *found)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector held = { 0 };
    bool are_all_held = true;
    vector_each (each, &found->list) {
        if (is_held(each->gpu.uuid))
            arena_push(&arena, &held, each->gpu.uuid);
        else
            are_all_held &= each->gpu.is_withheld;
    }
    NVML_LOCK();
    nvml_session_keep_only(&held);
    return are_all_held ? held.count : 0;
}

static struct found_gpus *inspect(const struct found_gpus *earlier)
{
    AUTO_ARENA struct arena arena = { 0 };
    pthread_mutex_lock(&gpus.lock);
    gpus.inspections_begun++;
    pthread_mutex_unlock(&gpus.lock);
    struct found_gpus found = gpu_inspection_take(&arena, earlier, gpus.has_nvml, is_held);
    return record_clone(&found_gpus_type, &found);
}

static void publish(const struct found_gpus *found)
{
    pthread_mutex_lock(&gpus.lock);
    free(gpus.fresh);
    gpus.fresh = record_clone(&found_gpus_type, found);
    gpus.inspections_ended = gpus.inspections_begun;
    pthread_mutex_unlock(&gpus.lock);
    eventfd_write(gpus.to_loop_fd, 1);
}

/* The time at which an inspection ended, and what it took. */
struct effort {
    int64_t end_ms, length_ms, cpu_us;
};

/* `held` counts the GPUs if jobs hold all of them, and is otherwise 0. */
static int64_t due_ms(struct effort last, size_t held)
{
    int64_t by_cpu_ms = (held ? HELD_PAUSE_FACTOR : IDLE_PAUSE_FACTOR) * last.cpu_us / 1000;
    int64_t least_ms = MAX(MIN_INTERVAL_MS * MAX((int64_t)held, 1), DETACHED_FACTOR * last.length_ms);
    return last.end_ms + MIN(MAX(by_cpu_ms, least_ms), MAX_INTERVAL_MS);
}

static void *keep_inspecting(void *first)
{
    struct found_gpus *found = first;
    for (struct effort last = { clock_steady_ms() };;) {
        poll(&(struct pollfd){ gpus.to_thread_fd, POLLIN, 0 }, 1, TICK_MS);
        bool is_asked = eventfd_read(gpus.to_thread_fd, &(eventfd_t){ 0 }) == 0;
        bool has_xid = gpu_inspection_note_xids(&found->list);
        if (!is_asked && !has_xid && clock_steady_ms() < due_ms(last, follow_holds(found)))
            continue;
        /* The Xid is passed on first, because an inspection may hang on the GPU that has just failed. */
        if (has_xid)
            publish(found);
        int64_t start_ms = clock_steady_ms(), start_cpu_us = clock_thread_cpu_us();
        AUTO_FREE struct found_gpus *earlier = found;
        found = inspect(earlier);
        publish(found);
        follow_holds(found);
        last = (struct effort){ clock_steady_ms(), clock_steady_ms() - start_ms,
                                clock_thread_cpu_us() - start_cpu_us };
    }
    return NULL;
}

static void start_thread(void)
{
    gpus.to_thread_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    gpus.to_loop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct found_gpus *first = record_clone(&found_gpus_type, gpus.current);
    pthread_t thread;
    if (thread_start(&thread, keep_inspecting, first))
        pthread_detach(thread);
    else
        free(first);
}

static bool may_have_gpus(void)
{
    bool has_any = false;
    vector_each (each, &node_gpus()->list)
        has_any |= !each->gpu.is_withheld;
    return has_any || gpus.has_nvml;
}

/* At the first inspection, the agent does not yet know which GPUs its running jobs hold. */
static bool may_be_held(const char *uuid)
{
    (void)uuid;
    return true;
}

const struct found_gpus *node_gpus(void)
{
    if (gpus.current)
        return gpus.current;
    AUTO_ARENA struct arena arena = { 0 };
    gpus.has_nvml = nvml_session_load();
    struct found_gpus found =
        gpu_inspection_take(&arena, &(struct found_gpus){ 0 }, gpus.has_nvml, may_be_held);
    follow_holds(&found);
    return gpus.current = record_clone(&found_gpus_type, &found);
}

const struct gpu_device *node_gpus_find(const char *uuid)
{
    vector_each (each, &node_gpus()->list) {
        if (text_equal(each->device.uuid, uuid))
            return &each->device;
    }
    return NULL;
}

struct gpu_report node_gpus_report(struct arena *arena)
{
    struct gpu_report report = { .failure = node_gpus()->nvidia_failure };
    vector_each (each, &node_gpus()->list) {
        if (!each->gpu.missing)
            arena_push(arena, &report.gpus, each->gpu);
    }
    return report;
}

/* A new hold replaces a released one of the same GPU, so that a run of short jobs does not lengthen the list.
 */
static void add_hold(uint64_t job, const char *uuid)
{
    vector_each (hold, &gpus.holds) {
        if (hold->released_in.set && !hold->suspected_in.set && text_equal(hold->uuid, uuid)) {
            *hold = (struct hold){ job, hold->uuid };
            return;
        }
    }
    vector_push(&gpus.holds, (struct hold){ job, xstrdup(uuid) });
}

void node_gpus_hold(uint64_t job, const string_vector *uuids)
{
    pthread_mutex_lock(&gpus.lock);
    for (size_t i = 0; gpus.to_loop_fd >= 0 && i < uuids->count; i++)
        add_hold(job, uuids->items[i]);
    pthread_mutex_unlock(&gpus.lock);
}

void node_gpus_release(uint64_t job)
{
    pthread_mutex_lock(&gpus.lock);
    vector_each (hold, &gpus.holds) {
        if (hold->job == job && !hold->released_in.set)
            hold->released_in = maybe_of(gpus.inspections_begun);
    }
    pthread_mutex_unlock(&gpus.lock);
}

void node_gpus_suspect(uint64_t job)
{
    pthread_mutex_lock(&gpus.lock);
    vector_each (hold, &gpus.holds) {
        if (hold->job != job || hold->suspected_in.set)
            continue;
        hold->suspected_in = maybe_of(gpus.inspections_begun);
        hold->suspected_ms = clock_steady_ms();
        eventfd_write(gpus.to_thread_fd, 1);
    }
    pthread_mutex_unlock(&gpus.lock);
}

bool node_gpus_is_suspect(uint64_t job)
{
    bool is_suspect = false;
    pthread_mutex_lock(&gpus.lock);
    vector_each (hold, &gpus.holds)
        is_suspect |= hold->job == job && hold->suspected_in.set;
    pthread_mutex_unlock(&gpus.lock);
    return is_suspect;
}

/* Call this with the lock held. Returns whether any suspicion has ended. */
static bool settle_holds(void)
{
    bool has_cleared = false;
    size_t kept = 0;
    int64_t now_ms = clock_steady_ms();
    vector_each (hold, &gpus.holds) {
        if (hold->suspected_in.set && (hold->suspected_in.value < gpus.inspections_ended ||
                                       now_ms - hold->suspected_ms > SUSPICION_MS)) {
            hold->suspected_in.set = false;
            has_cleared = true;
        }
        if (hold->suspected_in.set || maybe_or(hold->released_in, INT64_MAX) >= gpus.inspections_ended)
            gpus.holds.items[kept++] = *hold;
        else
            free(hold->uuid);
    }
    gpus.holds.count = kept;
    return has_cleared;
}

static bool is_same_inspection(const struct found_gpus *a, const struct found_gpus *b)
{
    AUTO_BUFFER struct buffer left = { 0 }, right = { 0 };
    record_fingerprint(&found_gpus_type, a, &left);
    record_fingerprint(&found_gpus_type, b, &right);
    return left.size == right.size && memcmp(left.data, right.data, left.size) == 0;
}

static void on_news(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    const struct node_gpus_listener *listener = context;
    eventfd_read(fd, &(eventfd_t){ 0 });
    pthread_mutex_lock(&gpus.lock);
    struct found_gpus *fresh = gpus.fresh;
    gpus.fresh = NULL;
    bool has_cleared = settle_holds();
    pthread_mutex_unlock(&gpus.lock);
    if (fresh && !is_same_inspection(fresh, gpus.current)) {
        free(gpus.current);
        gpus.current = fresh;
        listener->handlers->on_change(listener->context);
    } else {
        free(fresh);
    }
    if (has_cleared)
        listener->handlers->on_cleared(listener->context);
}

struct node_gpus_listener *node_gpus_listen(struct event_base *base,
                                            const struct node_gpus_handlers *handlers, void *context)
{
    if (!may_have_gpus())
        return NULL;
    if (gpus.to_loop_fd < 0)
        start_thread();
    struct node_gpus_listener *listener = xmalloc(sizeof *listener);
    *listener = (struct node_gpus_listener){
        handlers, context, event_new(base, gpus.to_loop_fd, EV_READ | EV_PERSIST, on_news, listener)
    };
    /* The timeout ends a suspicion even if the driver never answers. */
    event_add(listener->news, &(struct timeval){ .tv_sec = SUSPICION_MS / 4000 });
    return listener;
}

void node_gpus_stop_listening(struct node_gpus_listener *listener)
{
    if (listener)
        event_free(listener->news);
    free(listener);
}
