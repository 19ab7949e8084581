#include "cli/sge/queue_instances.h"

#include "base/pattern.h"
#include "cli/sge/complexes.h"

#include <string.h>

const char *sge_host_architecture(struct arena *arena, const struct node *host)
{
    return host->machine ? arena_strdup(arena, qsub_architecture(host->machine->architecture).text) : "-NA-";
}

static bool offers(struct arena *arena, const struct node *host, const char *name, const char *value)
{
    const struct complex *complex = complex_find(name);
    uint64_t amount = 1;
    if (!complex) {
        number_parse_u64(value, &amount);
        return text_list_has(host->features, name) || gres_count(&host->hardware.gres, name, NULL) >= amount;
    }
    if (!complex_read(complex, value, &amount, &(struct error){ 0 }))
        return false;
    if (complex->meaning == MEANS_HOSTS)
        return pattern_matches(value, host->name);
    if (complex->meaning == MEANS_ARCHITECTURE)
        return pattern_matches(value, sge_host_architecture(arena, host));
    if (complex->meaning == MEANS_GPUS)
        return gres_count(&host->hardware.gres, "gpu", NULL) >= amount;
    return complex->type != COMPLEX_MEMORY || host->hardware.memory_bytes >= amount;
}

bool sge_host_offers(struct arena *arena, const struct node *host, const string_vector *resources)
{
    vector_each (setting, resources) {
        char *value = arena_strdup(arena, *setting);
        const char *name = strsep(&value, "=");
        if (!offers(arena, host, name, text_or(value, "TRUE")))
            return false;
    }
    return true;
}

bool sge_queue_matches(const char *pattern, const char *partition)
{
    /* By custom, the names of Grid Engine's queues end in ".q", and Kaldi asks for "*.q". */
    AUTO_FREE char *customary = xasprintf("%s.q", partition);
    return pattern_matches(pattern, partition) ||
           (!strchr(pattern, '!') && pattern_matches(pattern, customary));
}

bool sge_host_matches(const char *pattern, const struct node *host)
{
    if (*pattern != '@')
        return pattern_matches(pattern, host->name);
    return text_equal(pattern, "@allhosts") || text_list_has(host->features, pattern + 1);
}

bool sge_instance_matches(struct arena *arena, const string_vector *patterns, const char *partition,
                          const struct node *host)
{
    vector_each (pattern, patterns) {
        char *hosts = arena_strdup(arena, *pattern), *queue = strsep(&hosts, "@");
        if ((!*queue || sge_queue_matches(queue, partition)) &&
            (!hosts || !host || sge_host_matches(hosts, host)))
            return true;
    }
    return false;
}

bool sge_host_is_disabled(const struct node *host)
{
    uint32_t condition = node_condition(host);
    return (condition & NODE_IS_DRAIN) || ((condition & NODE_IS_DOWN) && !host->lost);
}

/* Grid Engine's letters are "au" for a host that does not answer, "d" for a queue that was disabled, and "D"
 * for a queue that a calendar has disabled, which is the nearest state to a maintenance reservation. */
static const char *states_of(const struct partition *queue, const struct node *host)
{
    uint32_t condition = node_condition(host);
    bool disabled =
        sge_host_is_disabled(host) || queue->state == PARTITION_DOWN || queue->state == PARTITION_INACTIVE;
    if (condition & (NODE_IS_NOT_RESPONDING | NODE_POWER_FLAGS))
        return disabled ? "adu" : "au";
    return disabled ? "d" : condition & NODE_IS_MAINTENANCE ? "D" : "";
}

instance_vector instances_list(struct arena *arena, const struct cluster_page *cluster,
                               const struct instance_filter *filter)
{
    instance_vector instances = { 0 };
    vector_each (queue, &cluster->partitions) {
        vector_each (host, &cluster->nodes) {
            const char *states = states_of(queue, host);
            if (strings_contain(&host->partitions, queue->name) &&
                (!filter->queues.count || sge_instance_matches(arena, &filter->queues, queue->name, host)) &&
                (!filter->states || strpbrk(states, filter->states)) &&
                sge_host_offers(arena, host, &filter->resources))
                arena_push(arena, &instances,
                           (struct instance){
                               queue, host, arena_printf(arena, "%s@%s", queue->name, host->name), states });
        }
    }
    return instances;
}

const struct node_alloc *instance_alloc(const struct cluster_page *cluster, const struct instance *instance,
                                        const struct job *job)
{
    if (!job->allocation ||
        (cluster->partitions.count > 1 && !text_equal(job->allocation->partition, instance->queue->name)))
        return NULL;
    vector_each (alloc, &job->allocation->node_allocs) {
        if (text_equal(alloc->node, instance->host->name))
            return alloc;
    }
    return NULL;
}

struct offer_list {
    struct arena *arena;
    const char *names;
    string_vector lines;
};

static void offer(struct offer_list *list, const char *source, const char *name, const char *value)
{
    const struct complex *complex = complex_find(name);
    const char *line = arena_printf(list->arena, "%s:%s=%s", source, name, value);
    bool wanted = !list->names || text_list_has(list->names, name) ||
                  (complex && complex->shortcut && text_list_has(list->names, complex->shortcut));
    if (wanted && !strings_contain(&list->lines, line))
        arena_push(list->arena, &list->lines, line);
}

static void offer_counted(struct offer_list *list, const char *source, const gres_vector *all,
                          const gres_vector *used)
{
    vector_each (gres, all) {
        uint64_t total = gres_count(all, gres->name, NULL);
        offer(list, source, gres->name,
              short_text_printf("%" PRIu64, total - MIN(total, gres_count(used, gres->name, NULL))).text);
    }
}

string_vector sge_host_resources(struct arena *arena, const struct cluster_page *cluster,
                                 const struct node *host, const char *names)
{
    struct offer_list list = { arena, names };
    offer_counted(&list, "gc", &cluster->licenses, &cluster->used_licenses);
    if (!host)
        return list.lines;
    const struct hardware *hardware = &host->hardware;
    struct short_text spare =
        sge_size_text(hardware->memory_bytes - MIN(host->used_memory_bytes, hardware->memory_bytes), 3);
    offer(&list, "hl", "arch", sge_host_architecture(arena, host));
    offer(&list, "hl", "num_proc", short_text_printf("%u", hardware->cpus).text);
    offer(&list, "hl", "mem_total", sge_size_text(hardware->memory_bytes, 3).text);
    offer(&list, "hc", "mem_free", spare.text);
    offer(&list, "hc", "ram_free", spare.text);
    offer(&list, "hc", "h_vmem", spare.text);
    offer(&list, "hc", "slots", short_text_printf("%u", qsub_free_cpus(host)).text);
    offer_counted(&list, "hc", &hardware->gres, &host->used_gres);
    string_vector features = text_split(arena, host->features, ",");
    vector_each (feature, &features)
        offer(&list, "hf", *feature, "1");
    return list.lines;
}
