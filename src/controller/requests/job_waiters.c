#include "controller/requests/job_waiters.h"

#include "base/list.h"

#include <string.h>

struct job_waiters {
    struct map by_job;  /* From a job's id to its struct awaited_job. */
    struct map by_peer; /* From a peer's id to its struct waiter. */
    uint64_t next_ticket;
};

struct awaited_job {
    /* The first waiter of each line, and each waiter that is in no line, in the order of their tickets. It is
     * never empty. */
    struct list heads;
    struct map lines; /* From a key to a struct line. */
};

struct line {
    struct list waiters; /* This is never empty. */
    size_t key_size;
    char key[];
};

struct waiter {
    struct list_link head_link, line_link;
    struct line *line; /* May be NULL. */
    uint64_t ticket;   /* This rises with each waiter. */
    struct peer *peer;
    uint64_t job;
    enum effect_kind awaited;
    job_news_handler *handler;
    void *request; /* A clone, or NULL. */
};

static void join_line(struct awaited_job *job, struct waiter *waiter, struct bytes key)
{
    waiter->line = map_get(&job->lines, key.data, key.size);
    if (!waiter->line) {
        waiter->line = xcalloc(1, sizeof *waiter->line + key.size);
        waiter->line->key_size = key.size;
        memcpy(waiter->line->key, key.data, key.size);
        map_put(&job->lines, key.data, key.size, waiter->line);
    }
    list_append(&waiter->line->waiters, &waiter->line_link);
}

static bool is_head(const struct waiter *waiter)
{
    return !waiter->line_link.previous;
}

static struct waiter *head_at(struct list_link *link)
{
    return CONTAINER_OF(link, struct waiter, head_link);
}

void job_waiters_add_in_line(struct peer *peer, uint64_t id, struct bytes key, enum effect_kind awaited,
                             job_news_handler *handler, const struct message *request)
{
    struct job_waiters *all = peer->controller->job_waiters;
    struct awaited_job *job = map_get_id(&all->by_job, id);
    if (!job)
        map_put_id(&all->by_job, id, job = xcalloc(1, sizeof *job));
    struct waiter *waiter = xmalloc(sizeof *waiter);
    *waiter = (struct waiter){
        .ticket = all->next_ticket++, .peer = peer, .job = id, .awaited = awaited, .handler = handler
    };
    if (request)
        waiter->request = record_clone(message_codec(request->kind)->type, request->body);
    if (key.size)
        join_line(job, waiter, key);
    if (is_head(waiter))
        list_append(&job->heads, &waiter->head_link);
    map_put_id(&all->by_peer, peer->id, waiter);
}

void job_waiters_add(struct peer *peer, uint64_t job, enum effect_kind awaited, job_news_handler *handler,
                     const struct message *request)
{
    job_waiters_add_in_line(peer, job, (struct bytes){ 0 }, awaited, handler, request);
}

/* If the waiter is the first of its line, the second becomes a head, somewhere behind the waiter. */
static void leave_line(struct awaited_job *job, struct waiter *waiter)
{
    struct line *line = waiter->line;
    if (is_head(waiter) && waiter->line_link.next) {
        struct waiter *second = CONTAINER_OF(waiter->line_link.next, struct waiter, line_link);
        struct list_link *previous = &waiter->head_link;
        while (previous->next && head_at(previous->next)->ticket < second->ticket)
            previous = previous->next;
        list_insert_after(&job->heads, previous, &second->head_link);
    }
    list_remove(&line->waiters, &waiter->line_link);
    if (!line->waiters.first) {
        map_put(&job->lines, line->key, line->key_size, NULL);
        free(line);
    }
}

/* Frees the waiter. Returns the head that follows it, if it was a head itself and is not the last. */
static struct list_link *remove_waiter(struct job_waiters *all, struct waiter *waiter)
{
    struct awaited_job *job = map_get_id(&all->by_job, waiter->job);
    bool was_head = is_head(waiter);
    if (waiter->line)
        leave_line(job, waiter);
    struct list_link *next = waiter->head_link.next;
    if (was_head)
        list_remove(&job->heads, &waiter->head_link);
    if (!job->heads.first) {
        map_put_id(&all->by_job, waiter->job, NULL);
        map_free(&job->lines, NULL);
        free(job);
    }
    map_put_id(&all->by_peer, waiter->peer->id, NULL);
    free(waiter->request);
    free(waiter);
    return next;
}

void job_waiters_forget_peer(struct peer *peer)
{
    struct job_waiters *all = peer->controller->job_waiters;
    struct waiter *waiter = map_get_id(&all->by_peer, peer->id);
    if (waiter)
        remove_waiter(all, waiter);
}

void job_waiters_tell(struct controller *controller, uint64_t id, const struct effect *news)
{
    const struct awaited_job *job = map_get_id(&controller->job_waiters->by_job, id);
    for (struct list_link *link = job ? job->heads.first : NULL; link;) {
        struct waiter *waiter = head_at(link);
        bool is_answered =
            waiter->awaited == news->kind && waiter->handler(waiter->peer, waiter->request, news);
        link = is_answered ? remove_waiter(controller->job_waiters, waiter) : link->next;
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
