#include "controller/worker.h"

#include "os/thread.h"

#include <event2/event.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct worker {
    pthread_t thread;
    struct event *doorbell;
    int doorbell_fd;
    size_t backlog;

    pthread_mutex_t lock; /* For the rest. */
    pthread_cond_t wakeup;
    struct list waiting, done;
    bool closing;
};

static void *serve(void *context)
{
    struct worker *worker = context;
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        while (!worker->waiting.first && !worker->closing)
            pthread_cond_wait(&worker->wakeup, &worker->lock);
        struct list_link *link = worker->waiting.first;
        if (link)
            list_remove(&worker->waiting, link);
        pthread_mutex_unlock(&worker->lock);
        if (!link)
            return NULL;

        struct task *task = CONTAINER_OF(link, struct task, link);
        task->run(task);
        pthread_mutex_lock(&worker->lock);
        list_append(&worker->done, link);
        pthread_mutex_unlock(&worker->lock);
        eventfd_write(worker->doorbell_fd, 1);
    }
}

static void finish_tasks(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct worker *worker = context;
    eventfd_read(fd, &(eventfd_t){ 0 });
    pthread_mutex_lock(&worker->lock);
    struct list done = worker->done;
    worker->done = (struct list){ 0 };
    pthread_mutex_unlock(&worker->lock);
    list_each (link, &done) {
        struct task *task = CONTAINER_OF(link, struct task, link);
        worker->backlog--;
        task->finish(task);
    }
}

struct worker *worker_new(struct event_base *base)
{
    struct worker *worker = xmalloc(sizeof *worker);
    *worker = (struct worker){ .doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .wakeup = PTHREAD_COND_INITIALIZER };
    worker->doorbell = event_new(base, worker->doorbell_fd, EV_READ | EV_PERSIST, finish_tasks, worker);
    if (event_add(worker->doorbell, NULL) < 0 || !thread_start(&worker->thread, serve, worker))
        abort(); /* As with memory: there is nothing useful to do without it. */
    return worker;
}

void worker_submit(struct worker *worker, struct task *task)
{
    worker->backlog++;
    pthread_mutex_lock(&worker->lock);
    list_append(&worker->waiting, &task->link);
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wakeup);
}

size_t worker_backlog(const struct worker *worker)
{
    return worker->backlog;
}

void worker_free(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->closing = true;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wakeup);
    pthread_join(worker->thread, NULL);
    finish_tasks(worker->doorbell_fd, EV_READ, worker);
    event_free(worker->doorbell);
    close(worker->doorbell_fd);
    free(worker);
}
