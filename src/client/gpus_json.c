#include "client/gpus_json.h"

#include "client/json_build.h"

static void add_gpu(json_t *item, struct arena *arena, const struct node *node, const struct gpu *gpu)
{
    json_set_text(item, "node", node->name);
    json_set_count(item, "number", (uint64_t)(gpu - node->gpus.items));
    json_set_text(item, "uuid", gpu->uuid);
    json_set_text(item, "type", gpu->type);
    json_set_text(item, "model", gpu->model);
    json_set_maybe(item, "memory_bytes", (struct maybe){ gpu->memory_bytes, (int64_t)gpu->memory_bytes });
    json_set_text(item, "state", gpu_state_name(gpu_state(gpu)));
    json_set_text(item, "reason", gpu_reason(arena, gpu));
    json_t *jobs = json_add_list(item, "jobs"), *links = json_add_list(item, "links");
    vector_each (job, &gpu->jobs)
        json_array_append_new(jobs, *job ? json_integer((json_int_t)*job) : json_null());
    vector_each (link, &gpu->links)
        json_array_append_new(links, json_integer(*link));
}

void gpus_json_add(json_t *list, struct arena *arena, const struct node *node)
{
    vector_each (gpu, &node->gpus)
        add_gpu(json_add_item(list), arena, node, gpu);
}
