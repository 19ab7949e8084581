#include "cli/qsub/submit.h"

#include "cli/common/context.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_gpus(const struct cluster_page *cluster, const char *partition)
{
    vector_each (node, &cluster->nodes) {
        if (gres_count(&node->hardware.gres, "gpu", NULL) && strings_contain(&node->partitions, partition))
            return true;
    }
    return false;
}

/* Returns a comma-separated list of the visible queues other than the default, or NULL if there are none. */
static const char *other_queues(struct cluster_cache *cache, bool with_gpus)
{
    const struct cluster_page *cluster = cluster_cache_cluster(cache, &(struct error){ 0 });
    string_vector names = { 0 };
    for (size_t i = 0; cluster && i < cluster->partitions.count; i++) {
        const struct partition *partition = &cluster->partitions.items[i];
        if (!partition->is_default && !partition->hidden &&
            (!with_gpus || has_gpus(cluster, partition->name)))
            arena_push(cache->arena, &names, partition->name);
    }
    return names.count ? text_join(cache->arena, &names, ",") : NULL;
}

static const struct submit_reply *submit_elsewhere(struct cluster_cache *cache,
                                                   struct submit_request *message, struct error *err)
{
    struct job_spec *spec = &message->submission.spec;
    bool with_gpus = resources_gpu_count(&spec->resources, 1) > 0 || resources_want_share(&spec->resources);
    if (spec->partition || err->code < ERR_NO_PARTITION || err->code > ERR_FEATURE ||
        !(spec->partition = other_queues(cache, with_gpus)))
        return NULL;
    /* If this fails too, the default queue's refusal is reported, unless the default queue could never
     * have taken the job. */
    return client_submit(cache->client, message, cache->arena,
                         with_gpus || err->code == ERR_NO_PARTITION ? err : &(struct error){ 0 });
}

const struct submit_reply *qsub_send(struct cluster_cache *cache, struct qsub_request *request,
                                     struct error *err)
{
    struct submit_request message = { .submission = request->submission,
                                      .script = request->script.text,
                                      .context = request->context,
                                      .test_only = request->test_only };
    if (!context_check_size(&message, err) || !cluster_cache_client(cache, err))
        return NULL;
    const struct submit_reply *reply = client_submit(cache->client, &message, cache->arena, err);
    if (!reply && !(reply = submit_elsewhere(cache, &message, err)))
        return NULL;
    request->submission.spec.partition = message.submission.spec.partition;
    return reply;
}

const struct submit_reply *qsub_submit(const struct invocation *cmd, struct cluster_cache *cache,
                                       struct qsub_request *request, struct error *err)
{
    const struct submit_reply *reply = qsub_send(cache, request, err);
    if (!reply)
        return NULL;
    command_advise_all(cmd, &request->submission.spec.warnings);
    command_advise_all(cmd, &reply->warnings);
    return reply;
}

static struct short_text awaited_id;

/* This signal handler starts scancel to cancel the job, because this process's connection may be in the
 * middle of a message. */
static void cancel_awaited(int number)
{
    pid_t child = fork();
    if (child == 0) {
        /* Without this alarm, scancel inside a job would wait without limit for a controller that is away. */
        alarm(OUTAGE_TIMEOUT_S);
        execve("/proc/self/exe", (char *[]){ (char *)"scancel", awaited_id.text, NULL }, environ);
        _exit(1);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    _exit(128 + number);
}

bool qsub_await(struct cluster_cache *cache, uint64_t id, uint32_t *status, struct error *err)
{
    awaited_id = short_text_printf("%" PRIu64, id);
    const int signals[] = { SIGINT, SIGTERM };
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (signal(signals[i], cancel_awaited) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }
    fflush(stdout);
    return client_wait(cache->client, id, status, err);
}
