#include "drmaa/watcher.h"

#include "client/attachment.h"
#include "client/listing.h"
#include "os/files.h"
#include "os/thread.h"
#include "wire/maintenance_requests.h"

#include <poll.h>
#include <sys/eventfd.h>

enum {
    RETRY_PAUSE_MS = 250,
    NO_TIMEOUT = -1,
};

/* What only the watcher's thread touches. */
struct subscription {
    struct watcher *watcher;
    struct attachment events;
    struct client *lookups;
    struct maybe cursor; /* If this is unset, the next page only says where the events stand. */
    bool is_asking, has_rested;
};

bool watcher_look_up(struct watcher *watcher, struct client *client, const struct job_filter *filter,
                     struct arena *arena, job_vector *jobs, struct error *err)
{
    /* client_list_jobs would not do, because it hides that a job was still live when the listing began. */
    *jobs = (job_vector){ 0 };
    for (struct job_pages pages = { client, { *filter, REACH_HISTORY } }; !pages.done;) {
        const struct job_page *page = job_pages_next(&pages, arena, err);
        if (!page)
            return false;
        vector_each (job, &page->jobs)
            arena_push(arena, jobs, *job);
    }
    pthread_mutex_lock(&watcher->lock);
    watch_list_note_listing(&watcher->jobs, jobs);
    pthread_cond_broadcast(&watcher->changed);
    pthread_mutex_unlock(&watcher->lock);
    return true;
}

static bool look_up_all(struct subscription *own, const job_ref_vector *refs, struct error *err)
{
    for (size_t index = 0; index < refs->count;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_filter filter = job_refs_next_batch(refs, &index);
        if (!watcher_look_up(own->watcher, own->lookups, &filter, &arena, &(job_vector){ 0 }, err))
            return false;
    }
    return true;
}

static bool check_unchecked(struct subscription *own, struct error *err)
{
    struct watcher *watcher = own->watcher;
    AUTO_ARENA struct arena arena = { 0 };
    pthread_mutex_lock(&watcher->lock);
    job_key_vector keys = watch_list_begin_check(&watcher->jobs, &arena);
    pthread_mutex_unlock(&watcher->lock);
    if (!keys.count)
        return true;
    job_ref_vector refs = job_keys_to_refs(&arena, &keys);
    if (!look_up_all(own, &refs, err))
        return false;
    pthread_mutex_lock(&watcher->lock);
    watch_list_end_check(&watcher->jobs, &keys);
    pthread_cond_broadcast(&watcher->changed);
    pthread_mutex_unlock(&watcher->lock);
    return true;
}

/* Waits for the next page of events, or to be woken. */
static bool follow_events(struct subscription *own, struct error *err)
{
    struct watcher *watcher = own->watcher;
    AUTO_ARENA struct arena arena = { 0 };
    if (!own->is_asking) {
        /* The events from a time without unfinished jobs are of no interest, and may be many. */
        own->cursor.set &= !own->has_rested;
        own->has_rested = false;
        attachment_ask(&own->events, MSG_LIST_EVENTS, &(struct event_query){ own->cursor, own->cursor.set });
    }
    const struct event_page *page =
        attachment_await(&own->events, MSG_EVENT_PAGE, NO_TIMEOUT, watcher->wake_fd, &arena, err);
    own->is_asking = !page && err->code == ERR_TIMEOUT;
    if (!page)
        return own->is_asking;

    job_ref_vector refs = { 0 };
    pthread_mutex_lock(&watcher->lock);
    if (page->missed || !own->cursor.set)
        watch_list_uncheck_all(&watcher->jobs);
    vector_each (event, &page->list.events)
        watch_list_note_event(&watcher->jobs, event, &arena, &refs);
    pthread_mutex_unlock(&watcher->lock);
    own->cursor = maybe_of((int64_t)page->cursor);
    return look_up_all(own, &refs, err);
}

/* The caller holds the lock. */
static void announce_failure(struct watcher *watcher, const struct error *err)
{
    watcher->failures++;
    watcher->failure = *err;
    pthread_cond_broadcast(&watcher->changed);
}

static void sleep_until_woken(const struct watcher *watcher, int timeout_ms)
{
    poll(&(struct pollfd){ watcher->wake_fd, POLLIN, 0 }, 1, timeout_ms);
}

/* An outage is waited out, unless a dial shows that the cluster has been removed. */
static void recover(struct subscription *own, const struct error *err)
{
    struct watcher *watcher = own->watcher;
    bool may_pass = outage_is_cause(err) || err->code == ERR_TIMEOUT || err->code == ERR_BUSY;
    bool is_final =
        !may_pass || cluster_link_dial(client_link(own->lookups), &(struct error){ 0 }) == DIAL_GONE;
    pthread_mutex_lock(&watcher->lock);
    watch_list_uncheck_all(&watcher->jobs);
    if (is_final)
        announce_failure(watcher, err);
    pthread_mutex_unlock(&watcher->lock);
    sleep_until_woken(watcher, is_final ? NO_TIMEOUT : RETRY_PAUSE_MS);
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    struct subscription own = { watcher,
                                { .client = client_open_beside(watcher->cluster), .away = true },
                                client_open_beside(watcher->cluster) };
    /* This thread does its own waiting, so that watcher_stop need not sit out an outage. */
    client_set_policy(own.lookups, OUTAGE_FAIL);
    for (;;) {
        eventfd_read(watcher->wake_fd, &(eventfd_t){ 0 });
        pthread_mutex_lock(&watcher->lock);
        bool is_stopped = watcher->is_stopped, has_work = watcher->jobs.unfinished.first;
        pthread_mutex_unlock(&watcher->lock);
        struct error err;
        if (is_stopped)
            break;
        own.has_rested |= !has_work;
        if (!has_work)
            sleep_until_woken(watcher, NO_TIMEOUT);
        else if (!check_unchecked(&own, &err) || !follow_events(&own, &err))
            recover(&own, &err);
    }
    attachment_end(&own.events);
    client_close(own.lookups);
    return NULL;
}

void watcher_wake(struct watcher *watcher)
{
    if (watcher->has_thread) {
        eventfd_write(watcher->wake_fd, 1);
    } else if (!watcher->is_stopped) {
        watcher->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        watcher->has_thread = watcher->wake_fd >= 0 && thread_start(&watcher->thread, watch, watcher);
        if (!watcher->has_thread) {
            fd_close(&watcher->wake_fd);
            announce_failure(
                watcher, &(struct error){
                             ERR_SYSTEM,
                             "cannot start a thread to follow the jobs; raise `ulimit -u` and `ulimit -n`" });
        }
    }
}

static void init_condition(struct watcher *watcher)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&watcher->changed, &attributes);
    pthread_condattr_destroy(&attributes);
}

void watcher_init(struct watcher *watcher, const struct client *cluster)
{
    *watcher = (struct watcher){ PTHREAD_MUTEX_INITIALIZER, .cluster = cluster, .wake_fd = -1 };
    init_condition(watcher);
}

void watcher_reset_after_fork(struct watcher *watcher)
{
    init_condition(watcher);
    watcher->has_thread = false;
    fd_close(&watcher->wake_fd);
    watch_list_uncheck_all(&watcher->jobs);
}

void watcher_stop(struct watcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    watcher->is_stopped = true;
    watcher_wake(watcher);
    pthread_cond_broadcast(&watcher->changed);
    pthread_mutex_unlock(&watcher->lock);
    if (watcher->has_thread)
        pthread_join(watcher->thread, NULL);
}

void watcher_free(struct watcher *watcher)
{
    fd_close(&watcher->wake_fd);
    watch_list_free(&watcher->jobs);
    pthread_cond_destroy(&watcher->changed);
    pthread_mutex_destroy(&watcher->lock);
}
