#include "sim/replay.h"

#include "base/heap.h"
#include "base/size.h"
#include "core/core.h"

enum {
    PROGRESS_JOBS = 256
};

/* An attempt that is running on the fake nodes. */
struct attempt {
    struct heap_link link;
    struct workload_job *job;
    struct run_id id;
    char **nodes;
    size_t node_count;
    int64_t end_ms;
    struct maybe paused_ms;
    enum stop_cause stop;
};

struct replay {
    struct core *core;
    struct workload *workload;
    struct replay_result *result;
    int64_t now_ms;
    size_t submitted, done;
    struct map jobs, attempts; /* Both maps are keyed by the job's id. */
    struct heap endings;
};

static bool ends_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct attempt *left = CONTAINER_OF(a, struct attempt, link),
                         *right = CONTAINER_OF(b, struct attempt, link);
    return left->end_ms != right->end_ms ? left->end_ms < right->end_ms : left->id.job < right->id.job;
}

static void connect_node(struct replay *replay, const char *name, const struct node *like)
{
    struct machine machine = { .hardware = { .cpus = 1, .memory_bytes = GIB }, .incarnation = "simulated" };
    if (like) {
        machine.hardware = like->hardware;
        machine.features = like->features;
        machine.architecture = like->machine ? like->machine->architecture : NULL;
    }
    core_node_connected(replay->core, replay->now_ms, name, &machine, &(run_id_vector){ 0 });
    replay->result->cpus += core_node_hardware(replay->core, name)->cpus;
    replay->result->nodes++;
}

/* The configured nodes replace a trace's machine, or the nodes that the cluster's own configuration names.
 * Any hardware that the configuration leaves out for a new node is copied from the cluster's first node. */
static void connect_nodes(struct replay *replay, const struct config *config)
{
    const struct workload *workload = replay->workload;
    struct map known = { 0 };
    vector_each (node, &workload->nodes)
        map_put_text(&known, node->name, node);
    vector_each (node, &config->nodes) {
        const struct node *like = map_get_text(&known, node->name);
        struct node plain =
            workload->is_history && workload->nodes.count ? workload->nodes.items[0] : (struct node){ 0 };
        plain.hardware.gres.count = 0;
        plain.features = NULL;
        connect_node(replay, node->name, like ? like : plain.name ? &plain : NULL);
        map_put_text(&known, node->name, NULL);
    }
    vector_each (node, &workload->nodes) {
        bool stays = !config->nodes.count || (workload->is_history && !node->declared_host);
        if (stays && map_get_text(&known, node->name) && node->hardware.cpus)
            connect_node(replay, node->name, node);
    }
    map_free(&known, NULL);
}

static void define_accounts(struct replay *replay)
{
    vector_each (association_usage, &replay->workload->associations) {
        if (!association_usage->implied)
            core_load_entry(replay->core,
                            &(struct entry){ &association_type, "", &association_usage->association });
    }
    vector_each (qos, &replay->workload->qos)
        core_load_entry(replay->core, &(struct entry){ &qos_type, "", qos });
}

static void submit(struct replay *replay, struct workload_job *job)
{
    static const struct caller caller = { .is_operator = true };
    AUTO_ARENA struct arena arena = { 0 };
    struct submission submission = { .spec = { .uid = job->uid,
                                               .name = "job",
                                               .work_dir = "/",
                                               .resources.tasks = job->cpus,
                                               .time_limit_s = job->limit_s } };
    struct admission admission;
    struct error err;
    if (job->spec)
        submission.spec = *job->spec;
    if (core_submit(replay->core, replay->now_ms, &caller, &submission, NULL, false, &arena, &admission,
                    &err)) {
        map_put_id(&replay->jobs, admission.id, job);
        return;
    }
    if (!replay->result->refused++)
        replay->result->first_refusal = err;
    replay->done++;
}

static void launch(struct replay *replay, const struct launch_effect *launch)
{
    const struct allocation *allocation = launch->job->allocation;
    struct workload_job *job = map_get_id(&replay->jobs, launch->job->id);
    int64_t run_ms = MIN(job->run_ms, maybe_or(launch->desired.time_limit_ms, INT64_MAX));
    struct attempt *attempt = xmalloc(sizeof *attempt);
    *attempt = (struct attempt){ .job = job,
                                 .id = launch->desired.run,
                                 .nodes = xcalloc(allocation->node_allocs.count, sizeof(char *)),
                                 .end_ms = replay->now_ms + run_ms,
                                 .stop = run_ms < job->run_ms ? STOP_TIME_LIMIT : STOP_NONE };
    vector_each (alloc, &allocation->node_allocs)
        attempt->nodes[attempt->node_count++] = xstrdup(alloc->node);
    job->replayed = (struct timing){ maybe_of(replay->now_ms), run_ms, job_cpu_count(launch->job) };
    map_put_id(&replay->attempts, attempt->id.job, attempt);
    heap_place(&replay->endings, &attempt->link);
}

static void apply_desired_state(struct replay *replay, const struct desired_state *desired)
{
    struct attempt *attempt = map_get_id(&replay->attempts, desired->run.job);
    if (!attempt || attempt->id.attempt != desired->run.attempt)
        return;
    if (attempt->paused_ms.set)
        attempt->end_ms += replay->now_ms - attempt->paused_ms.value;
    bool is_preempted = desired->suspended ? !attempt->paused_ms.set
                                           : desired->stop != STOP_NONE && desired->stop != attempt->stop;
    replay->result->preemptions += is_preempted;
    attempt->paused_ms = (struct maybe){ desired->suspended, replay->now_ms };
    if (is_preempted && desired->stop != STOP_NONE) {
        attempt->job->replayed.run_ms -= attempt->end_ms - replay->now_ms;
        attempt->end_ms = replay->now_ms;
        attempt->stop = desired->stop;
    }
    if (desired->suspended)
        heap_remove(&replay->endings, &attempt->link);
    else
        heap_place(&replay->endings, &attempt->link);
}

static void attempt_free(void *pointer)
{
    struct attempt *attempt = pointer;
    for (size_t i = 0; i < attempt->node_count; i++)
        free(attempt->nodes[i]);
    free(attempt->nodes);
    free(attempt);
}

static void finish(struct replay *replay, struct attempt *attempt)
{
    heap_remove(&replay->endings, &attempt->link);
    map_put_id(&replay->attempts, attempt->id.job, NULL);
    for (size_t i = 0; i < attempt->node_count; i++) {
        struct run_exit report = { attempt->id, .stop = i && !attempt->stop ? STOP_FINISHED : attempt->stop };
        core_run_exited(replay->core, replay->now_ms, attempt->nodes[i], &report);
    }
    attempt_free(attempt);
}

static void carry_out(struct replay *replay)
{
    struct changes changes = core_take_changes(replay->core);
    vector_each (effect, &changes.effects) {
        if (effect->kind == EFFECT_LAUNCH && effect->launch.alloc == 0) {
            launch(replay, &effect->launch);
        } else if (effect->kind == EFFECT_DESIRED_STATE) {
            apply_desired_state(replay, &effect->desired);
        } else if (effect->kind == EFFECT_ENDED) {
            map_put_id(&replay->jobs, effect->ended.id, NULL);
            replay->done++;
        }
    }
    arena_free(&changes.arena);
}

static struct attempt *first_ending(const struct replay *replay)
{
    struct heap_link *link = heap_first(&replay->endings);
    return link ? CONTAINER_OF(link, struct attempt, link) : NULL;
}

/* Advances the clock to the next event. All the events of one moment happen before the core plans. Returns
 * false when nothing more can happen. */
static bool step(struct replay *replay)
{
    struct workload_job *jobs = replay->workload->jobs.items;
    size_t count = replay->workload->jobs.count;
    int64_t next_ms = maybe_or(core_next_advance_ms(replay->core), INT64_MAX);
    if (first_ending(replay))
        next_ms = MIN(next_ms, first_ending(replay)->end_ms);
    if (replay->submitted < count)
        next_ms = MIN(next_ms, jobs[replay->submitted].submit_ms);
    if (next_ms == INT64_MAX)
        return false;
    replay->now_ms = MAX(replay->now_ms, next_ms);
    for (struct attempt *attempt; (attempt = first_ending(replay)) && attempt->end_ms <= replay->now_ms;)
        finish(replay, attempt);
    while (replay->submitted < count && jobs[replay->submitted].submit_ms <= replay->now_ms)
        submit(replay, &jobs[replay->submitted++]);
    core_advance(replay->core, replay->now_ms);
    carry_out(replay);
    return true;
}

bool replay_run(struct workload *workload, struct config *config, replay_progress *progress,
                struct replay_result *result, struct error *err)
{
    struct replay replay = { core_new(config, 1, 1), workload, result, .endings.comes_before = ends_before };
    *result = (struct replay_result){ 0 };
    replay.now_ms = workload->jobs.count ? workload->jobs.items[0].submit_ms : 0;
    define_accounts(&replay);
    core_loaded(replay.core, replay.now_ms);
    connect_nodes(&replay, config);
    for (size_t shown = 0; result->cpus && step(&replay);) {
        if (progress && replay.done >= shown + PROGRESS_JOBS)
            progress(shown = replay.done, workload->jobs.count);
    }
    map_free(&replay.jobs, NULL);
    map_free(&replay.attempts, attempt_free);
    heap_free(&replay.endings);
    config_free(core_free(replay.core));
    return result->cpus || error_set(err, ERR_INVALID,
                                     "there is no machine to run on; give the trace a \"; MaxProcs: N\" "
                                     "line, or name nodes in a --config");
}
