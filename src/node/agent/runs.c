#include "node/agent/runs.h"

#include "base/list.h"
#include "base/map.h"
#include "node/agent/allocator.h"
#include "node/agent/shepherds.h"
#include "node/agent/step_port.h"
#include "os/clock.h"
#include "os/log.h"
#include "wire/agent_messages.h"
#include "wire/timer.h"

enum {
    RETRY_MS = 200
};

struct run {
    struct run_assignment *assignment;
    struct shepherd *shepherd;
    struct run_progress *end;
    struct map step_ends; /* The ends of steps by their ids, each kept until it is acknowledged. */
    /* These members are used while the run waits for a shepherd. */
    struct list_link waiting;
    struct buffer frames, bare_launch;
};

struct runs {
    const struct runs_handlers *handlers;
    void *context;
    struct shepherds *shepherds;
    struct step_port *port;
    struct allocator *allocator;
    uint64_t epoch;
    char *cluster_id;
    struct map by_id;
    struct list waiting;
    struct timer *retry;
    bool stalled; /* The log already says why runs wait. */
};

/* A run_id has padding, so it cannot itself be a map's key. */
#define KEY(id) (uint64_t[]){ (id).job, (id).attempt }, sizeof(uint64_t[2])

static struct run *find_run(const struct runs *runs, struct run_id id)
{
    return map_get(&runs->by_id, KEY(id));
}

static struct run *add_run(struct runs *runs, const struct run_assignment *assignment)
{
    struct run *run = xmalloc(sizeof *run);
    *run = (struct run){ .assignment = record_clone(&run_assignment_type, assignment) };
    map_put(&runs->by_id, KEY(assignment->run), run);
    return run;
}

static void free_run(void *value)
{
    struct run *run = value;
    buffer_free(&run->frames);
    buffer_free(&run->bare_launch);
    free(run->end);
    map_free(&run->step_ends, free);
    free(run->assignment);
    free(run);
}

static void forget_run(struct runs *runs, struct run *run)
{
    if (!run->shepherd)
        list_remove(&runs->waiting, &run->waiting);
    if (!run->end)
        allocator_release(runs->allocator, run->assignment->run);
    map_put(&runs->by_id, KEY(run->assignment->run), NULL);
    free_run(run);
}

static void report_exit(const struct runs *runs, const struct run_progress *end)
{
    struct run_exit exit = *end->exit;
    int64_t ago_ms = clock_wall_ms() - end->ended_ms;
    exit.ended_ago_ms = MAX(ago_ms, 0);
    runs->handlers->on_exit(runs->context, &exit);
}

static void on_found(void *context, const struct run_assignment *assignment, struct shepherd *shepherd)
{
    struct runs *runs = context;
    if (find_run(runs, assignment->run))
        return;
    add_run(runs, assignment)->shepherd = shepherd;
    allocator_recall(runs->allocator, assignment->run);
}

static void on_end(void *context, const struct run_progress *end)
{
    struct runs *runs = context;
    struct run *run = find_run(runs, end->exit->run);
    struct maybe step = end->exit->run.step;
    if (!run || run->end || (step.set && map_get_id(&run->step_ends, step.value)))
        return;
    struct run_progress *kept = record_clone(&run_progress_type, end);
    if (step.set) {
        map_put_id(&run->step_ends, step.value, kept);
    } else {
        run->end = kept;
        run->assignment->key = (struct bytes){ 0 };
        if (end->keeps_cgroup)
            allocator_release_claim(runs->allocator, run->assignment->run);
        else
            allocator_release(runs->allocator, run->assignment->run);
    }
    report_exit(context, end);
}

static void on_unstarted(void *context, struct run_id id)
{
    struct runs *runs = context;
    struct run *run = find_run(runs, id);
    log_warning("job %" PRIu64 " lost its shepherd before it started, and will be launched again", id.job);
    if (run)
        forget_run(runs, run);
    runs->handlers->on_dropped(runs->context);
}

static void on_memory_use(void *context, const struct memory_use *use)
{
    allocator_note_memory(((struct runs *)context)->allocator, use);
}

static void on_idle_gpus(void *context, const struct idle_gpus *report)
{
    const struct runs *runs = context;
    runs->handlers->on_idle_gpus(runs->context, report);
}

static void on_disconnected(void *context)
{
    allocator_clean_up(((struct runs *)context)->allocator);
}

static void start_waiting(struct runs *runs)
{
    list_each (link, &runs->waiting) {
        struct run *run = CONTAINER_OF(link, struct run, waiting);
        struct error err;
        run->shepherd =
            shepherds_assign(runs->shepherds, run->assignment, buffer_bytes(&run->bare_launch), &err);
        if (!run->shepherd) {
            if (!runs->stalled)
                log_warning("job %" PRIu64 " waits to start: %s", run->assignment->run.job, err.text);
            runs->stalled = true;
            timer_in_ms(runs->retry, RETRY_MS);
            return;
        }
        list_remove(&runs->waiting, link);
        buffer_free(&run->bare_launch);
        shepherds_send(run->shepherd, buffer_bytes(&run->frames));
        buffer_free(&run->frames);
    }
    runs->stalled = false;
}

static void on_retry(void *context)
{
    start_waiting(context);
}

static void deliver(struct run *run)
{
    if (!run->shepherd)
        return;
    shepherds_send(run->shepherd, buffer_bytes(&run->frames));
    buffer_free(&run->frames);
}

/* Messages are passed on as they were encoded, so that a shepherd gets even the fields that this agent does
 * not know. */
static void pass_on(struct run *run, const struct message *message)
{
    message_wrap(message->kind, message->encoded, &run->frames);
    deliver(run);
}

static void on_allocator_frames(void *context, struct run_id id, struct bytes frames)
{
    struct run *run = find_run(context, id);
    if (!run)
        return;
    buffer_append(&run->frames, frames.data, frames.size);
    deliver(run);
}

/* A launch that does not unfold is left with no allocation, and the shepherd then reports it as malformed. */
static const struct launch *unfold(struct arena *arena, const struct launch *folded)
{
    struct launch *launch = arena_copy(arena, folded, sizeof *folded);
    const struct allocation *own = folded->job.allocation;
    struct allocation *whole = own ? arena_copy(arena, own, sizeof *own) : NULL;
    launch->job.allocation =
        whole && folded_allocs_unfold(arena, folded->folded, folded->alloc, whole) ? whole : NULL;
    launch->folded = NULL;
    return launch;
}

static void handle_launch(struct runs *runs, const struct message *message)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct launch *sent = message->body, *launch = sent->folded ? unfold(&arena, sent) : sent;
    if (launch->desired.epoch < runs->epoch || find_run(runs, launch->desired.run))
        return;
    struct run_assignment assignment = { launch->desired.run, launch->desired.epoch,
                                         .key = launch->desired.key, .cluster_id = runs->cluster_id };
    if (launch->job.spec) {
        assignment.uid = launch->job.spec->uid;
        assignment.gid = launch->job.spec->gid;
    }
    struct run *run = add_run(runs, &assignment);
    message_encode(MSG_LAUNCH, &(struct launch){ launch->desired, launch->job, launch->alloc },
                   &run->bare_launch);
    allocator_plan(runs->allocator, launch, &run->frames);
    if (sent->folded)
        message_encode(MSG_LAUNCH, launch, &run->frames);
    else
        message_wrap(MSG_LAUNCH, message->encoded, &run->frames);
    deliver(run);
    list_append(&runs->waiting, &run->waiting);
    start_waiting(runs);
    step_port_retry(runs->port);
}

static void handle_desired_state(struct runs *runs, const struct message *message)
{
    const struct desired_state *desired = message->body;
    struct run *run = find_run(runs, desired->run);
    if (desired->epoch < runs->epoch || (run && run->end))
        return;
    if (desired->stop && (!run || (!run->shepherd && !desired->run.step.set))) {
        if (run)
            forget_run(runs, run);
        runs->handlers->on_exit(
            runs->context,
            &(struct run_exit){ .run = desired->run, .epoch = desired->epoch, .stop = desired->stop });
    } else if (run) {
        allocator_set_desired(runs->allocator, desired);
        pass_on(run, message);
    }
}

static void handle_signal(struct runs *runs, const struct message *message)
{
    const struct run_signal *signal = message->body;
    struct run *run = find_run(runs, signal->run);
    if (signal->epoch >= runs->epoch && run && run->shepherd && !run->end)
        pass_on(run, message);
}

static void handle_ack(struct runs *runs, const struct message *message)
{
    const struct run_id *id = message->body;
    struct run *run = find_run(runs, *id);
    if (run && id->step.set) {
        free(map_get_id(&run->step_ends, id->step.value));
        map_put_id(&run->step_ends, id->step.value, NULL);
        pass_on(run, message);
    } else if (run && run->end) {
        shepherds_release(run->shepherd);
        forget_run(runs, run);
        start_waiting(runs);
    }
}

u32_vector runs_name_cpus(struct runs *runs, struct run_id run, uint32_t count, struct arena *arena)
{
    return allocator_name_cpus(runs->allocator, run, count, arena);
}

void runs_handle(struct runs *runs, const struct message *message)
{
    if (message->kind == MSG_WELCOME) {
        const struct agent_welcome *welcome = message->body;
        runs->epoch = welcome->epoch;
        free(runs->cluster_id);
        runs->cluster_id = xstrdup(welcome->cluster_id);
        allocator_set_tenancy(runs->allocator, welcome->tenancy);
        allocator_configure(runs->allocator, &welcome->hardware);
        shepherds_configure(runs->shepherds, message->encoded);
    } else if (message->kind == MSG_LAUNCH) {
        handle_launch(runs, message);
    } else if (message->kind == MSG_DESIRED_STATE) {
        handle_desired_state(runs, message);
    } else if (message->kind == MSG_RUN_SIGNAL) {
        handle_signal(runs, message);
    } else if (message->kind == MSG_EXIT_ACK) {
        handle_ack(runs, message);
    } else if (message->kind == MSG_LEASE) {
        shepherds_renew(runs->shepherds, message->body);
    }
}

static const struct run_assignment *find_for_step(void *context, struct run_id job)
{
    const struct run *run = find_run(context, job);
    return run ? run->assignment : NULL;
}

static bool hand_over(void *context, struct run_id job, const struct step_admission *admission, int fd)
{
    struct shepherd *shepherd = find_run(context, job)->shepherd;
    return shepherd && shepherds_admit(shepherd, admission, fd);
}

static const struct launch *launch_of(const struct run *run, struct arena *arena)
{
    const struct buffer *frame = &run->bare_launch;
    return run->shepherd ? shepherds_read_launch(run->shepherd, arena)
                         : codec_decode(message_codec(MSG_LAUNCH),
                                        (struct bytes){ frame->data + FRAME_HEADER_BYTES,
                                                        frame->size - FRAME_HEADER_BYTES },
                                        arena, NULL);
}

static bool is_gid_granted(void *context, struct run_id job)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct launch *launch = launch_of(find_run(context, job), &arena);
    const struct job_spec *spec = launch ? launch->job.spec : NULL;
    return spec && u32s_contain(&spec->unlisted_groups, spec->gid);
}

struct runs *runs_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                       const struct runs_handlers *handlers, void *context, struct error *err)
{
    static const struct shepherds_handlers shepherds_handlers = {
        on_found, on_end, on_unstarted, on_memory_use, on_idle_gpus, on_disconnected
    };
    static const struct step_port_handlers port_handlers = { find_for_step, hand_over, is_gid_granted };
    struct runs *runs = xmalloc(sizeof *runs);
    *runs = (struct runs){ .handlers = handlers, .context = context };
    runs->retry = timer_new(base, on_retry, runs);
    runs->allocator = allocator_open(base, spool, on_allocator_frames, runs);
    allocator_report_to(runs->allocator, handlers->on_memory_report, context);
    runs->port = step_port_new(base, spool, &port_handlers, runs);
    runs->shepherds = shepherds_open(base, spool, boot_id, &shepherds_handlers, runs, err);
    if (runs->shepherds)
        return runs;
    runs_close(runs);
    return NULL;
}

const char *runs_listen(struct runs *runs, const char *host, struct error *err)
{
    return step_port_listen(runs->port, host, err);
}

run_id_vector runs_list(const struct runs *runs, struct arena *arena)
{
    run_id_vector ids = { 0 };
    map_each (entry, &runs->by_id)
        arena_push(arena, &ids, ((const struct run *)entry->value)->assignment->run);
    return ids;
}

uint64_t runs_count_jobs(const struct runs *runs)
{
    return runs->by_id.count;
}

void runs_describe(const struct runs *runs, struct agent_hello *hello, struct arena *arena)
{
    hello->runs = runs_list(runs, arena);
    hello->memory_use = allocator_list_memory(runs->allocator, arena);
    map_each (entry, &runs->by_id) {
        const struct run *run = entry->value;
        hello->cluster_id = text_or(run->assignment->cluster_id, hello->cluster_id);
        const struct launch *launch = hello->describes_runs ? launch_of(run, arena) : NULL;
        if (launch && find_run(runs, launch->desired.run) == run)
            arena_push(arena, &hello->launches, *launch);
    }
}

void runs_repeat_exits(const struct runs *runs)
{
    map_each (entry, &runs->by_id) {
        const struct run *run = entry->value;
        map_each (step, &run->step_ends)
            report_exit(runs, step->value);
        if (run->end)
            report_exit(runs, run->end);
    }
}

void runs_close(struct runs *runs)
{
    if (!runs)
        return;
    step_port_free(runs->port);
    shepherds_close(runs->shepherds);
    allocator_close(runs->allocator);
    timer_free(runs->retry);
    map_free(&runs->by_id, free_run);
    free(runs->cluster_id);
    free(runs);
}
