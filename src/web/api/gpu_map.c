/* GET /gpus says who holds each GPU of the cluster, and how many of each model are free. */
#include "client/listing.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"

enum {
    JOBS_PER_QUERY = 500
};

struct model_count {
    const char *model;
    uint64_t by_standing[GPU_STANDING_COUNT];
};

struct gpu_map {
    struct arena *arena;
    VECTOR(struct model_count) models;
    VECTOR(struct job_ref) holders;
    struct map seen_holders;
};

static struct model_count *count_of(struct gpu_map *map, const char *model)
{
    vector_each (count, &map->models) {
        if (text_equal(count->model, model))
            return count;
    }
    arena_push(map->arena, &map->models, (struct model_count){ model });
    return &map->models.items[map->models.count - 1];
}

static void add_gpu(struct gpu_map *map, json_t *item, const struct node *node, const struct gpu *gpu)
{
    struct model_count *count = count_of(map, gpu_model_name(gpu));
    enum gpu_standing standing = gpu_standing(node, gpu);
    const struct gpu_sample *sample = gpu_latest_sample(node, gpu);
    count->by_standing[standing]++;
    json_set_count(item, "model", (uint64_t)(count - map->models.items));
    json_set_text(item, "standing", gpu_standing_name(standing));
    json_set_text(item, "state", gpu_state_name(gpu_state(gpu)));
    json_set_maybe(item, "busy_percent", sample ? sample->busy_percent : (struct maybe){ 0 });
    json_t *jobs = json_add_list(item, "jobs");
    vector_each (id, &gpu->jobs) {
        json_array_append_new(jobs, *id ? json_integer((json_int_t)*id) : json_null());
        if (*id && !map_get_id(&map->seen_holders, *id)) {
            map_put_id(&map->seen_holders, *id, map);
            arena_push(map->arena, &map->holders, (struct job_ref){ *id });
        }
    }
}

/* An array's own id lists all of its live tasks, so each job is added only if it is still looked for. */
static bool add_holders(struct api_call *api, struct gpu_map *map, json_t *list, struct error *err)
{
    for (size_t i = 0; i < map->holders.count; i += JOBS_PER_QUERY) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct job_query query = { .filter.jobs = { .items = map->holders.items + i,
                                                    .count = MIN(map->holders.count - i, JOBS_PER_QUERY) } };
        struct job_listing listing;
        if (!client_list_jobs(api->client, &query, &scratch, &listing, err))
            return false;
        vector_each (job, &listing.jobs) {
            if (!map_get_id(&map->seen_holders, job->id))
                continue;
            map_put_id(&map->seen_holders, job->id, NULL);
            json_t *item = json_add_item(list);
            json_set_count(item, "id", job->id);
            json_set_text(item, "job", job_label(&scratch, job));
            json_set_text(item, "name", text_or(job->spec->name, ""));
            json_set_text(item, "user", session_user_name(api->session, job->spec->uid));
        }
    }
    return true;
}

bool api_map_gpus(struct api_call *api, struct error *err)
{
    const struct cluster_page *cluster = client_list_sampled_cluster(api->client, api->arena, err);
    if (!cluster)
        return false;
    struct gpu_map map = { api->arena };
    json_auto_t *reply = json_object();
    json_t *models = json_add_list(reply, "models"), *nodes = json_add_list(reply, "nodes");
    vector_each (node, &cluster->nodes) {
        if (!node->gpus.count)
            continue;
        json_t *item = json_add_item(nodes);
        json_set_text(item, "node", node->name);
        json_set_text(item, "state", node_state_word(node));
        json_t *gpus = json_add_list(item, "gpus");
        vector_each (gpu, &node->gpus)
            add_gpu(&map, json_add_item(gpus), node, gpu);
    }
    vector_each (count, &map.models) {
        json_t *item = json_add_item(models);
        json_set_text(item, "model", count->model);
        for (enum gpu_standing standing = 0; standing < GPU_STANDING_COUNT; standing++)
            json_set_count(item, gpu_standing_name(standing), count->by_standing[standing]);
    }
    bool listed = add_holders(api, &map, json_add_list(reply, "jobs"), err);
    map_free(&map.seen_holders, NULL);
    return listed && api_call_reply(api, json_incref(reply));
}
