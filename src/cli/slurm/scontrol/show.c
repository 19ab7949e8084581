#include "cli/slurm/scontrol/show.h"

#include "base/hostlist.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/job_json.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/node_facts.h"
#include "cli/slurm/listing/node_json.h"
#include "cli/slurm/listing/reservations.h"
#include "cli/slurm/scontrol/cpu_ids.h"
#include "cli/slurm/scontrol/show_limits.h"
#include "cli/slurm/scontrol/show_record.h"
#include "cli/slurm/scontrol/show_topology.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/terms.h"
#include "client/listing.h"
#include "os/clock.h"

#include <string.h>

struct showing {
    const struct scontrol_view *how;
    const char *names; /* A comma-separated list of what to show, or NULL to show all. */
    struct client *client;
    struct view *view;
    string_vector words; /* The words after the entity, as they were given. */
    row_vector rows;
};

struct entity {
    const char *name; /* The name is also the entity's key in JSON. */
    size_t shortest;  /* The fewest letters of the name that the user must type. */
    /* Finds the rows to print. If the entity has no `form`, this function prints everything itself. */
    bool (*find)(struct showing *showing, struct error *err);
    const struct record_form *form;
    const struct json_field_table *json;
    const char *none; /* The message to print if there are no rows. */
};

static bool fetch_jobs(struct showing *showing, step_ref_vector *refs, job_vector *jobs, struct error *err)
{
    struct job_query query = { .reach = REACH_RECENT };
    if (!step_refs_parse(showing->view->arena, text_or(showing->names, ""), refs, err))
        return error_wrap(err, "Invalid job id specified");
    step_refs_narrow(showing->view->arena, refs, &query.filter);
    if (!listing_fetch_jobs(showing->client, &query, showing->view, jobs, err))
        return false;
    return jobs->count || !refs->count ||
           error_set(err, ERR_NO_JOB, "job %.60s is not in the queue; sacct lists past jobs", showing->names);
}

static bool find_jobs(struct showing *showing, struct error *err)
{
    step_ref_vector refs = { 0 };
    job_vector jobs;
    if (!fetch_jobs(showing, &refs, &jobs, err))
        return false;
    vector_each (job, &jobs) {
        step_refs_cut_block(showing->view->arena, &refs, job);
        arena_push(showing->view->arena, &showing->rows, { showing->view, .job = job });
    }
    return true;
}

static bool find_steps(struct showing *showing, struct error *err)
{
    step_ref_vector refs = { 0 };
    job_vector jobs;
    if (!fetch_jobs(showing, &refs, &jobs, err))
        return false;
    vector_each (job, &jobs) {
        if (!job_state_is_final(job->state))
            steps_add_rows(showing->view->arena, &(struct row){ showing->view, .job = job }, &refs,
                           &showing->rows);
    }
    return showing->rows.count || !refs.count ||
           error_set(err, ERR_INVALID, "Job step %.60s not found; squeue -s lists the steps", showing->names);
}

static int compare_with_node(const void *name, const void *node)
{
    return hostlist_compare(name, ((const struct node *)node)->name);
}

static bool find_nodes(struct showing *showing, struct error *err)
{
    struct view *view = showing->view;
    bool all = !showing->names || text_equal_nocase(showing->names, "ALL");
    const struct cluster_page *cluster = listing_take_cluster(
        view, (all ? client_list_cluster : client_list_every_node)(showing->client, view->arena, err));
    if (!cluster)
        return false;
    const node_vector *nodes = &cluster->nodes;
    if (all) {
        vector_each (node, nodes)
            arena_push(view->arena, &showing->rows, { view, .node = node });
        return true;
    }
    string_vector names = { 0 };
    if (!hostlist_expand(view->arena, showing->names, &names, err))
        return false;
    vector_each (name, &names) {
        const struct node *node =
            nodes->count ? bsearch(*name, nodes->items, nodes->count, sizeof *node, compare_with_node) : NULL;
        if (!node)
            return error_set(err, ERR_INVALID, "Node %.60s not found; sinfo -N lists the nodes", *name);
        arena_push(view->arena, &showing->rows, { view, .node = node });
    }
    return true;
}

static bool find_partitions(struct showing *showing, struct error *err)
{
    struct view *view = showing->view;
    const struct cluster_page *cluster = listing_fetch_cluster(showing->client, view, err);
    if (!cluster)
        return false;
    vector_each (partition, &cluster->partitions) {
        if (showing->names ? !text_list_has(showing->names, partition->name)
                           : !showing->how->all && !partition_is_visible(partition))
            continue;
        struct node_group *group = arena_new(view->arena, struct node_group);
        *group = node_group_of_partition(view->arena, &cluster->nodes, partition->name);
        arena_push(view->arena, &showing->rows, { view, .partition = partition, .group = group });
    }
    return showing->rows.count || !showing->names ||
           error_set(err, ERR_INVALID, "Partition %.60s not found; sinfo lists the partitions",
                     showing->names);
}

static void print_license(const struct showing *showing, const char *name, uint64_t total, uint64_t used)
{
    printf("LicenseName=%s%sTotal=%" PRIu64 " Used=%" PRIu64 " Free=%" PRIu64 " Reserved=0 Remote=no\n", name,
           showing->how->one_line ? " " : "\n    ", total, used, total - used);
}

static bool print_licenses(struct showing *showing, struct error *err)
{
    const struct cluster_page *cluster = listing_fetch_cluster(showing->client, showing->view, err);
    if (!cluster)
        return false;
    bool json = showing->how->json;
    struct json_document document = { showing->view };
    if (json)
        json_open(&document, "licenses", STAMPS_UPDATE);
    vector_each (license, &cluster->licenses) {
        uint64_t total = license->count,
                 used = MIN(gres_count(&cluster->used_licenses, license->name, NULL), total);
        if (showing->names && !text_list_has(showing->names, license->name))
            continue;
        if (json)
            json_add(&document,
                     json_pack("{so sI sI sI si sb si si si}", "LicenseName", json_from_text(license->name),
                               "Total", (json_int_t)total, "Used", (json_int_t)used, "Free",
                               (json_int_t)(total - used), "Reserved", 0, "Remote", false, "LastConsumed", 0,
                               "LastDeficit", 0, "LastUpdate", 0));
        else
            print_license(showing, license->name, total, used);
    }
    if (json)
        json_end(&document);
    else if (!cluster->licenses.count)
        puts("No licenses configured in Slurm.");
    return true;
}

static void print_settings_json(const struct view *view, const setting_vector *settings)
{
    struct json_document document = json_begin(view, "config");
    vector_each (setting, settings)
        json_add(&document, json_pack("{soso}", "name", json_from_text(setting->key), "value",
                                      json_from_text(setting->value)));
    json_end(&document);
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(((const struct setting *)a)->key, ((const struct setting *)b)->key);
}

/* Adds the keys that describe the running controller, and not its configuration. */
static setting_vector all_settings(struct view *view, const struct status_reply *status)
{
    struct buffer *start = view_scratch(view);
    value_format(view, value_time(status->start_ms), start);
    const char *start_text = arena_strdup(view->arena, start->data);
    const char *user = arena_printf(view->arena, "%s(%u)", view_user_name(view, status->uid), status->uid);
    const struct setting more[] = {
        { "AccountingStorageHost", status->host_name },
        { "BOOT_TIME", start_text },
        { "SlurmctldHost[0]", status->host_name },
        { "SlurmUser", user },
        { "SlurmdUser", user },
    };
    setting_vector settings = { status->settings.items, status->settings.count, 0 };
    for (size_t i = 0; i < COUNT_OF(more); i++)
        arena_push(view->arena, &settings, more[i]);
    vector_sort(&settings, compare_keys);
    return settings;
}

static bool print_config(struct showing *showing, struct error *err)
{
    struct view *view = showing->view;
    const struct status_reply *status =
        client_call(showing->client, MSG_GET_STATUS, NULL, MSG_STATUS, view->arena, err);
    if (!status)
        return false;
    view->cluster_name = status->cluster_name;
    view->now_ms = clock_wall_ms();
    setting_vector settings = all_settings(view, status);
    if (showing->how->json) {
        print_settings_json(view, &settings);
        return true;
    }
    AUTO_BUFFER struct buffer out = { 0 };
    buffer_add(&out, "Configuration data as of ");
    value_format(view, value_time(view->now_ms), &out);
    vector_each (setting, &settings) {
        buffer_printf(&out, "\n%-23s = ", setting->key);
        text_append_printable(&out, text_or(setting->value, "(null)"));
    }
    buffer_printf(&out, "\n\nSlurmctld(primary) at %s is UP\n", status->host_name);
    table_flush(&out);
    return true;
}

static bool print_reservations(struct showing *showing, struct error *err)
{
    return reservations_show(showing->client, showing->view, showing->how, showing->names, err);
}

static bool print_topology(struct showing *showing, struct error *err)
{
    return show_topology(showing->client, showing->view, showing->how->json, showing->names, err);
}

static bool print_limits(struct showing *showing, struct error *err)
{
    return show_limits(showing->client, showing->view, showing->how, &showing->words, err);
}

static const struct entity entities[] = {
    { "jobs", 1, find_jobs, &job_form, &json_job, "No jobs in the system" },
    { "steps", 2, find_steps, &step_form, &json_step, "No job steps in the system" },
    { "nodes", 1, find_nodes, &node_form, &json_node, "No nodes in the system" },
    { "partitions", 2, find_partitions, &partition_form, &json_partition, "No partitions in the system" },
    { "licenses", 1, .find = print_licenses },
    { "config", 1, .find = print_config },
    { "reservations", 1, .find = print_reservations },
    { "assoc_mgr", 2, .find = print_limits },
    { "topology", 1, .find = print_topology },
};

static const struct entity *find_entity(const char *word)
{
    /* A record's first key may stand for its entity, as in "show NodeName=n1". */
    static const char *const synonyms[][2] = {
        { "jobid", "jobs" },
        { "stepid", "steps" },
        { "nodename", "nodes" },
        { "partitionname", "partitions" },
        { "reservationname", "reservations" },
    };
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        word = text_equal_nocase(word, synonyms[i][0]) ? synonyms[i][1] : word;
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        if (term_abbreviates(word, entities[i].name, entities[i].shortest))
            return &entities[i];
    }
    return NULL;
}

static void print_rows(const struct entity *entity, const struct showing *showing)
{
    if (showing->how->json) {
        showing->view->task_list_limit = 0;
        json_print_rows(showing->view, entity->name, entity->json, &showing->rows);
        return;
    }
    AUTO_BUFFER struct buffer out = { 0 };
    if (showing->how->verbose) {
        value_format(showing->view, value_time(showing->view->now_ms), &out);
        printf("last_update_time=%s, records=%zu\n", buffer_text(&out), showing->rows.count);
        buffer_resize(&out, 0);
    }
    if (!showing->rows.count)
        puts(entity->none);
    vector_each (row, &showing->rows) {
        record_form_write(entity->form, showing->how, row, &out);
        table_flush(&out);
    }
}

int scontrol_show(struct invocation *cmd, const struct scontrol_view *view, const string_vector *words)
{
    string_vector parts = text_split(cmd->arena, text_join(cmd->arena, words, " "), " =");
    const struct entity *entity = parts.count ? find_entity(parts.items[0]) : NULL;
    if (!entity)
        return command_fail(cmd, 1,
                            "invalid entity:%.60s for keyword:show; rota shows job, step, node, partition, "
                            "reservation, assoc_mgr, licenses, config, topology, hostnames and hostlist",
                            parts.count ? parts.items[0] : "");
    string_vector names = { parts.items + 1, parts.count - 1, 0 };
    struct error err;
    AUTO_VIEW struct view values = view_make(cmd->arena, TASK_LIST_LIMIT);
    values.padded_durations = true;
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    struct showing showing = { view, names.count ? text_join(cmd->arena, &names, ",") : NULL, client,
                               .view = &values, .words = { words->items + 1, words->count - 1, 0 } };
    struct map cpu_ids = { 0 };
    struct scontrol_view how = *view;
    how.cpu_ids = &cpu_ids;
    showing.how = &how;
    bool shows_cpus = entity->form == &job_form && how.details && !how.json;
    bool found = client && entity->find(&showing, &err) &&
                 (!shows_cpus || cpu_ids_fetch(client, cmd->arena, &showing.rows, &cpu_ids, &err));
    if (found && entity->form)
        print_rows(entity, &showing);
    map_free(&cpu_ids, NULL);
    return found ? 0 : command_fail(cmd, 1, "%s", slurm_error_text(cmd->arena, err.code, err.text));
}
