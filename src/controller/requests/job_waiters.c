#include "controller/requests/job_waiters.h"

#include "base/list.h"

struct job_waiters {
    struct map by_job;  /* From a job's id to a list of struct waiter, which is never empty. */
    struct map by_peer; /* From a peer's id to its struct waiter. */
};

struct waiter {
    struct list_link link;
    struct peer *peer;
    uint64_t job;
    enum effect_kind awaited;
    job_news_handler *handler;
    void *request; /* A clone, or NULL. */
};

void job_waiters_add(struct peer *peer, uint64_t job, enum effect_kind awaited, job_news_handler *handler,
                     const struct message *request)
{
    struct job_waiters *all = peer->controller->job_waiters;
    struct list *waiters = map_get_id(&all->by_job, job);
    if (!waiters)
        map_put_id(&all->by_job, job, waiters = xcalloc(1, sizeof *waiters));
    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (struct waiter){ .peer = peer, .job = job, .awaited = awaited, .handler = handler };
    if (request)
        waiter->request = record_clone(message_codec(request->kind)->type, request->body);
    list_append(waiters, &waiter->link);
    map_put_id(&all->by_peer, peer->id, waiter);
}

void job_waiters_forget_peer(struct peer *peer)
{
    struct job_waiters *all = peer->controller->job_waiters;
    struct waiter *waiter = map_get_id(&all->by_peer, peer->id);
    if (!waiter)
        return;
    struct list *waiters = map_get_id(&all->by_job, waiter->job);
    list_remove(waiters, &waiter->link);
    if (!waiters->first) {
        map_put_id(&all->by_job, waiter->job, NULL);
        free(waiters);
    }
    map_put_id(&all->by_peer, peer->id, NULL);
    free(waiter->request);
    free(waiter);
}

void job_waiters_tell(struct controller *controller, uint64_t job, const struct effect *news)
{
    const struct list *waiters = map_get_id(&controller->job_waiters->by_job, job);
    if (!waiters)
        return;
    list_each (link, waiters) {
        const struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        if (waiter->awaited == news->kind && waiter->handler(waiter->peer, waiter->request, news))
            job_waiters_forget_peer(waiter->peer);
    }
}

void job_waiters_open(struct controller *controller)
{
    controller->job_waiters = xcalloc(1, sizeof *controller->job_waiters);
}

void job_waiters_close(struct controller *controller)
{
    map_free(&controller->job_waiters->by_job, NULL);
    map_free(&controller->job_waiters->by_peer, NULL);
    free(controller->job_waiters);
}
