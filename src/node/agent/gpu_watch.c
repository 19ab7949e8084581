#include "node/agent/gpu_watch.h"

#include "base/text.h"
#include "node/agent/load.h"
#include "node/agent/node_gpus.h"
#include "node/confine/gpu_survey.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/thread.h"
#include "wire/blocking_link.h"
#include "wire/link.h"
#include "wire/timer.h"

#include <sys/socket.h>

enum {
    INTERVAL_MS = 1000
};

struct uuid_list {
    struct arena arena;
    string_vector uuids;
};

struct gpu_watch {
    struct event_base *base;
    struct link *link; /* The link to the thread, which starts with the first round. */
    struct timer *round;
    bool is_reading;
    struct uuid_list wanted; /* The GPUs of all the claims that have asked since the last round. */
    /* The GPUs of the last round, whose readings are numbered by place in this list. Claims' own numbers will
     * not do, because two differ in meaning if the node was renumbered between the starts of their jobs. */
    struct uuid_list asked;
    gpu_watch_handler *handler;
    void *context;
};

/* The thread shares nothing with the event loop but a socket, and ends when the socket closes. It answers
 * each plan with an update for the plan's devices. */
static void *serve(void *socket)
{
    struct blocking_link link = { .fd = *(int *)socket };
    free(socket);
    struct gpu_survey survey = { gpu_sensors_of };
    for (bool is_open = true; is_open;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct message question;
        struct error ignored;
        if (!blocking_link_receive(&link, BLOCKING_LINK_NO_TIMEOUT, &arena, &question, &ignored))
            break;
        const struct confine_plan *plan = question.body;
        struct confine_update update = { .gpus = gpu_survey_round(&survey, &plan->devices, clock_steady_ms(),
                                                                  &arena) };
        is_open = blocking_link_send(&link, MSG_CONFINE_UPDATE, &update, &ignored);
    }
    gpu_survey_free(&survey);
    blocking_link_close(&link);
    return NULL;
}

static void note_samples(const struct gpu_watch *watch, const gpu_reading_vector *readings)
{
    AUTO_ARENA struct arena arena = { 0 };
    gpu_sample_vector samples = { 0 };
    vector_each (reading, readings) {
        struct gpu_sample sample = { watch->asked.uuids.items[reading->number],
                                     .sm_percent = reading->sm_percent, .power_mw = reading->power_mw };
        uint32_t processes_percent = 0;
        vector_each (process, &reading->processes) {
            processes_percent += process->busy_percent;
            sample.memory_bytes += process->memory_bytes;
        }
        if (reading->busy_ms)
            sample.busy_percent = maybe_of(MIN(MAX(reading->busy_percent, processes_percent), 100));
        arena_push(&arena, &samples, sample);
    }
    load_note_gpus(&samples);
}

static void on_answer(void *context, const struct message *message)
{
    struct gpu_watch *watch = context;
    const struct confine_update *update = message->body;
    watch->is_reading = false;
    note_samples(watch, &update->gpus);
    watch->handler(watch->context, &update->gpus);
}

static void on_close(void *context, const struct error *cause)
{
    struct gpu_watch *watch = context;
    log_warning("the GPUs' readings were interrupted: %s", cause->text);
    link_free(watch->link);
    watch->link = NULL;
    watch->is_reading = false;
    watch->handler(watch->context, &(gpu_reading_vector){ 0 });
}

static bool start_thread(struct gpu_watch *watch)
{
    static const struct link_handlers handlers = { on_answer, on_close };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    int *own = xmalloc(sizeof *own);
    *own = ends[1];
    pthread_t thread;
    if (!thread_start(&thread, serve, own)) {
        free(own);
        fd_close(&ends[0]);
        fd_close(&ends[1]);
        return false;
    }
    pthread_detach(thread);
    watch->link = link_new(watch->base, ends[0], &handlers, watch);
    return true;
}

static void on_round(void *context)
{
    struct gpu_watch *watch = context;
    if (watch->is_reading || (!watch->link && !start_thread(watch))) {
        timer_in_ms(watch->round, INTERVAL_MS);
        return;
    }
    arena_free(&watch->asked.arena);
    watch->asked = watch->wanted;
    watch->wanted = (struct uuid_list){ 0 };
    struct confine_plan plan = { 0 };
    for (size_t i = 0; i < watch->asked.uuids.count; i++) {
        const struct gpu_device *found = node_gpus_find(watch->asked.uuids.items[i]);
        if (!found)
            continue;
        arena_push(&watch->asked.arena, &plan.devices, *found);
        plan.devices.items[plan.devices.count - 1].number = maybe_of((int64_t)i);
    }
    link_send(watch->link, MSG_CONFINE_PLAN, &plan);
    watch->is_reading = true;
}

struct gpu_watch *gpu_watch_open(struct event_base *base, gpu_watch_handler *handler, void *context)
{
    struct gpu_watch *watch = xmalloc(sizeof *watch);
    *watch = (struct gpu_watch){ base, .round = timer_new(base, on_round, watch), .handler = handler,
                                 .context = context };
    return watch;
}

void gpu_watch_ask(struct gpu_watch *watch, const struct confine_claim *claim)
{
    struct uuid_list *wanted = &watch->wanted;
    vector_each (uuid, &claim->gpu_uuids) {
        if (strings_contain(&wanted->uuids, *uuid))
            continue;
        arena_push(&wanted->arena, &wanted->uuids, arena_strdup(&wanted->arena, *uuid));
        timer_in_ms_unless_set(watch->round, INTERVAL_MS);
    }
}

gpu_reading_vector gpu_watch_select(const struct gpu_watch *watch, const gpu_reading_vector *readings,
                                    const struct confine_claim *claim, struct arena *arena)
{
    gpu_reading_vector own = { 0 };
    for (size_t i = 0; i < MIN(claim->gpus.count, claim->gpu_uuids.count); i++) {
        vector_each (reading, readings) {
            if (!text_equal(watch->asked.uuids.items[reading->number], claim->gpu_uuids.items[i]))
                continue;
            arena_push(arena, &own, *reading);
            own.items[own.count - 1].number = claim->gpus.items[i];
        }
    }
    return own;
}

void gpu_watch_close(struct gpu_watch *watch)
{
    if (!watch)
        return;
    link_free(watch->link);
    timer_free(watch->round);
    arena_free(&watch->wanted.arena);
    arena_free(&watch->asked.arena);
    free(watch);
}
