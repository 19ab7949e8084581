#include "cli/rota/nest/upkeep.h"

#include "base/size.h"
#include "base/text.h"
#include "os/clock.h"

enum {
    /* After a round, the next waits this many times as long as that round took. */
    PAUSE_FACTOR = 20,
    MAX_PAUSE_MS = 5000,
    /* A nest that ran no job and lasted less than this has nothing to report. */
    BRIEF_MS = 60 * 1000,
    HOUR_MS = 3600 * 1000,
};

void upkeep_begin(struct upkeep *upkeep, const node_vector *nodes)
{
    vector_each (node, nodes) {
        upkeep->nodes++;
        upkeep->cpus += node->hardware.cpus;
        upkeep->gpus += node->gpus.count;
        upkeep->memory_mib += node->hardware.memory_bytes / MIB;
        int64_t now_ms = clock_steady_ms();
        map_put_text(&upkeep->busy_at_ms, arena_strdup(upkeep->arena, node->name),
                     arena_copy(upkeep->arena, &now_ms, sizeof now_ms));
    }
}

static void update(struct client *client, const struct job *job, const char *field, struct job_spec values)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_ref ref = { job_family(job),
                           job->task.set ? arena_printf(&arena, "%" PRId64, job->task.value) : job->tasks };
    struct job_changes changes = { { &field, 1 }, values };
    client_call(client, MSG_JOB_COMMAND,
                &(struct job_command){ VERB_UPDATE, .filter.jobs = { &ref, 1 }, .changes = &changes },
                MSG_JOB_COMMAND_RESULT, &arena, &(struct error){ 0 });
}

static void give_time_left(struct client *client, const struct time_left *left, const job_vector *jobs)
{
    vector_each (job, jobs) {
        struct maybe minimum_s = time_left_minimum_s(left, job);
        if (minimum_s.set)
            update(client, job, "min_time_s", (struct job_spec){ .min_time_s = minimum_s });
        else if (time_left_is_running_out(left, job))
            update(client, job, "time_limit_s", (struct job_spec){ .time_limit_s = job->spec->time_limit_s });
    }
}

static bool command_nodes(struct client *client, struct arena *arena, const string_vector *names,
                          enum node_verb verb)
{
    return client_call(client, MSG_NODE_COMMAND,
                       &(struct node_command){ text_join(arena, names, ","), verb,
                                               verb == NODE_DRAIN ? "It is being given back" : NULL },
                       MSG_DONE, arena, &(struct error){ 0 });
}

static bool are_idle(struct client *client, struct arena *arena, const string_vector *names)
{
    const struct cluster_page *cluster = client_list_cluster(client, arena, &(struct error){ 0 });
    for (size_t i = 0; cluster && i < cluster->nodes.count; i++) {
        const struct node *node = &cluster->nodes.items[i];
        if ((node_condition(node) & NODE_BUSY_FLAGS) && strings_contain(names, node->name))
            return false;
    }
    return cluster;
}

/* The nodes are drained first, so that no job starts on them meanwhile. The scheduler is then asked for a
 * change that changes nothing, so that a refusal costs the nest no node. */
static void give_back(struct upkeep *upkeep, struct client *client, struct arena *arena,
                      const string_vector *idle, const string_vector *kept)
{
    const struct nest *nest = upkeep->nest;
    const struct outer *outer = &nest->outer;
    const char *keep = text_join(arena, kept, ","), *rest = text_join(arena, idle, ",");
    bool are_free = command_nodes(client, arena, idle, NODE_DRAIN) && are_idle(client, arena, idle);
    upkeep->cannot_shrink =
        are_free && !outer->kind->shrink(outer, arena_printf(arena, "%s,%s", keep, rest), nest->request.dir);
    if (!are_free || upkeep->cannot_shrink) {
        command_nodes(client, arena, idle, NODE_UNDRAIN);
        return;
    }
    nest->shared->has_shrunk = true;
    client_call(client, MSG_REMOVE_NODES, &(struct node_removal){ rest, true }, MSG_DONE, arena,
                &(struct error){ 0 });
    clock_pause_ms(1000); /* The nodes clean up before the scheduler kills them. */
    upkeep->cannot_shrink = !outer->kind->shrink(outer, keep, nest->request.dir);
    if (upkeep->cannot_shrink)
        return;
    upkeep->nodes_given_back += idle->count;
    upkeep->given_back_ms += (int64_t)idle->count * (clock_wall_ms() - upkeep->start_ms);
    fprintf(stderr, "rota nest: gave back %s, for which there was no more work\n", rest);
}

/* A node is needed while it has a job, and while the command or a waiting job may yet want it. */
static void give_back_idle_nodes(struct upkeep *upkeep, struct client *client, struct arena *arena,
                                 const struct time_left *left, const job_vector *jobs)
{
    const struct nest *nest = upkeep->nest;
    bool is_wanted = left->has_command;
    vector_each (job, jobs)
        is_wanted |= time_left_may_start(left, job);
    const struct cluster_page *cluster = client_list_cluster(client, arena, &(struct error){ 0 });
    if (!cluster)
        return;
    string_vector idle = { 0 }, kept = { 0 };
    int64_t now_ms = clock_steady_ms();
    arena_push(arena, &kept, nest->outer.grants.items[0].node);
    vector_each (node, &cluster->nodes) {
        int64_t *busy_at_ms = map_get_text(&upkeep->busy_at_ms, node->name);
        if (!busy_at_ms || node->removed || text_equal(node->name, kept.items[0]))
            continue;
        bool is_busy = is_wanted || (node_condition(node) & NODE_BUSY_FLAGS);
        *busy_at_ms = is_busy ? now_ms : *busy_at_ms;
        bool is_spare = !is_busy && now_ms - *busy_at_ms >= INT64_C(1000) * nest->idle_s &&
                        !text_equal(node->name, getenv("SLURMD_NODENAME"));
        arena_push(arena, is_spare ? &idle : &kept, node->name);
    }
    if (idle.count)
        give_back(upkeep, client, arena, &idle, &kept);
}

void upkeep_tend(struct upkeep *upkeep)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct nest *nest = upkeep->nest;
    int64_t began_ms = clock_steady_ms();
    struct error ignored;
    struct job_listing listing;
    AUTO_CLIENT struct client *client =
        began_ms < upkeep->next_ms ? NULL : client_open_now(nest->request.dir, &ignored);
    if (!client || !client_list_jobs(client, &(struct job_query){ 0 }, &arena, &listing, &ignored))
        return;
    upkeep->next_ms = began_ms + MIN(PAUSE_FACTOR * (clock_steady_ms() - began_ms), MAX_PAUSE_MS);
    struct time_left left = nest_time_left(nest);
    give_time_left(client, &left, &listing.jobs);
    if (nest->outer.kind->shrink && nest->idle_s != NEST_KEEPS_NODES && !upkeep->cannot_shrink &&
        upkeep->nodes - upkeep->nodes_given_back > 1 && listing.jobs.count)
        give_back_idle_nodes(upkeep, client, &arena, &left, &listing.jobs);
}

/* Adds up the attempts since the nest began, one page at a time. Returns how many there were. */
static uint64_t add_up_use(const struct upkeep *upkeep, struct resource_time *sum)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_now(upkeep->nest->request.dir, &ignored);
    struct job_query query = { .reach = REACH_HISTORY, .since_ms = maybe_of(upkeep->start_ms) };
    uint64_t count = 0;
    for (bool has_more = client; has_more;) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct job_page *page =
            client_call(client, MSG_LIST_JOBS, &query, MSG_JOB_PAGE, &arena, &ignored);
        if (!page)
            break;
        vector_each (job, &page->jobs) {
            job->spec = job->spec ? job->spec : job[-1].spec;
            if (!job->allocation || job->allocation->start_ms < upkeep->start_ms)
                continue;
            struct resource_time time = job_resource_time(job, page->now_ms);
            sum->cpu_ms += time.cpu_ms;
            sum->gpu_ms += time.gpu_ms;
            sum->memory_mib_ms += time.memory_mib_ms;
            count++;
        }
        has_more = page->next;
        query.cursor = has_more ? *page->next : query.cursor;
    }
    return count;
}

static double share(uint64_t amount_ms, uint64_t total)
{
    return total ? (double)amount_ms / (double)total : 0;
}

void upkeep_end(struct upkeep *upkeep)
{
    map_free(&upkeep->busy_at_ms, NULL);
    struct resource_time sum = { 0 };
    int64_t elapsed_ms = clock_wall_ms() - upkeep->start_ms;
    if (!upkeep->nodes || (!add_up_use(upkeep, &sum) && elapsed_ms < BRIEF_MS))
        return;
    double held_ms =
        (double)((int64_t)(upkeep->nodes - upkeep->nodes_given_back) * elapsed_ms + upkeep->given_back_ms);
    double used_ms =
        (double)upkeep->nodes * MAX(MAX(share(sum.cpu_ms, upkeep->cpus), share(sum.gpu_ms, upkeep->gpus)),
                                    share(sum.memory_mib_ms, upkeep->memory_mib));
    fprintf(stderr, "rota nest: held %.3f node-hours, and its jobs used %.3f (%.0f%%)\n", held_ms / HOUR_MS,
            used_ms / HOUR_MS, 100 * used_ms / MAX(held_ms, 1));
}
