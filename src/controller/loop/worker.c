#include "controller/loop/worker.h"

#include "base/map.h"
#include "base/number.h"
#include "base/vector.h"
#include "os/thread.h"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The work items of one user. */
struct queue {
    size_t backlog;
    /* The remaining members are protected by the worker's lock. */
    struct list waiting;
    size_t running;
    struct list_link ready_link;
    bool ready;
};

struct worker {
    size_t max_threads, max_per_user;
    VECTOR(pthread_t) threads;
    struct event *done_event;
    int done_fd;
    size_t backlog;
    struct map queues; /* From a uid to its struct queue. Only the loop uses this map. */

    pthread_mutex_t lock; /* The lock protects the remaining members. */
    pthread_cond_t wakeup;
    struct list ready; /* The queues that may begin a work item. The first is served next. */
    struct list done;
    bool closing;
};

/* Moves the queue to the end of the ready list, or takes it off that list if it may not begin a work item
 * now. */
static void update_ready_list(struct worker *worker, struct queue *queue)
{
    if (queue->ready)
        list_remove(&worker->ready, &queue->ready_link);
    queue->ready = queue->waiting.first && queue->running < worker->max_per_user;
    if (queue->ready)
        list_append(&worker->ready, &queue->ready_link);
}

/* Call this with the lock held. The lock is released while the work item runs. */
static void run_next(struct worker *worker)
{
    struct queue *queue = CONTAINER_OF(worker->ready.first, struct queue, ready_link);
    struct work_item *work = CONTAINER_OF(queue->waiting.first, struct work_item, link);
    list_remove(&queue->waiting, &work->link);
    work->begun = true;
    queue->running++;
    update_ready_list(worker, queue);
    pthread_mutex_unlock(&worker->lock);

    work->run(work);

    pthread_mutex_lock(&worker->lock);
    queue->running--;
    update_ready_list(worker, queue);
    list_append(&worker->done, &work->link);
    pthread_mutex_unlock(&worker->lock);
    eventfd_write(worker->done_fd, 1);
    pthread_mutex_lock(&worker->lock);
}

static void *serve(void *context)
{
    struct worker *worker = context;
    pthread_mutex_lock(&worker->lock);
    while (worker->ready.first || !worker->closing) {
        if (worker->ready.first)
            run_next(worker);
        else
            pthread_cond_wait(&worker->wakeup, &worker->lock);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static void leave_backlog(struct worker *worker, const struct work_item *work)
{
    struct queue *queue = map_get_id(&worker->queues, work->uid);
    queue->backlog--;
    worker->backlog--;
}

static void finish_work(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct worker *worker = context;
    eventfd_read(fd, &(eventfd_t){ 0 });
    pthread_mutex_lock(&worker->lock);
    struct list done = worker->done;
    worker->done = (struct list){ 0 };
    pthread_mutex_unlock(&worker->lock);
    list_each (link, &done) {
        struct work_item *work = CONTAINER_OF(link, struct work_item, link);
        leave_backlog(worker, work);
        work->finish(work);
    }
}

struct worker *worker_new_shared(struct event_base *base, size_t threads, size_t per_user)
{
    struct worker *worker = xmalloc(sizeof *worker);
    *worker = (struct worker){ .max_threads = threads,
                               .max_per_user = per_user,
                               .done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .wakeup = PTHREAD_COND_INITIALIZER };
    worker->done_event = event_new(base, worker->done_fd, EV_READ | EV_PERSIST, finish_work, worker);
    if (event_add(worker->done_event, NULL) < 0)
        abort(); /* As when memory runs out, nothing useful can be done without this event. */
    return worker;
}

struct worker *worker_new(struct event_base *base)
{
    return worker_new_shared(base, 1, 1);
}

/* Threads are started as they are needed. If the system refuses one more, the threads that already exist do
 * the work. */
static void add_thread(struct worker *worker)
{
    pthread_t thread;
    if (thread_start(&thread, serve, worker))
        vector_push(&worker->threads, thread);
    else if (!worker->threads.count)
        abort();
}

void worker_submit(struct worker *worker, struct work_item *work)
{
    struct queue *queue = map_get_id(&worker->queues, work->uid);
    if (!queue)
        map_put_id(&worker->queues, work->uid, queue = xcalloc(1, sizeof *queue));
    queue->backlog++;
    worker->backlog++;
    work->begun = false;
    pthread_mutex_lock(&worker->lock);
    list_append(&queue->waiting, &work->link);
    if (!queue->ready)
        update_ready_list(worker, queue);
    pthread_mutex_unlock(&worker->lock);
    if (worker->threads.count < MIN(worker->backlog, worker->max_threads))
        add_thread(worker);
    pthread_cond_signal(&worker->wakeup);
}

bool worker_cancel(struct worker *worker, struct work_item *work)
{
    struct queue *queue = map_get_id(&worker->queues, work->uid);
    pthread_mutex_lock(&worker->lock);
    bool waits = !work->begun;
    if (waits) {
        list_remove(&queue->waiting, &work->link);
        update_ready_list(worker, queue);
    }
    pthread_mutex_unlock(&worker->lock);
    if (waits)
        leave_backlog(worker, work);
    return waits;
}

size_t worker_backlog(const struct worker *worker)
{
    return worker->backlog;
}

size_t worker_backlog_of(const struct worker *worker, uint32_t uid)
{
    const struct queue *queue = map_get_id(&worker->queues, uid);
    return queue ? queue->backlog : 0;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->closing = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_broadcast(&worker->wakeup);
    vector_each (thread, &worker->threads)
        pthread_join(*thread, NULL);
    finish_work(worker->done_fd, EV_READ, worker);
    event_free(worker->done_event);
    close(worker->done_fd);
    vector_free(&worker->threads);
    map_free(&worker->queues, free);
    free(worker);
}
