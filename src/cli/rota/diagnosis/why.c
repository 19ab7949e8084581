/* rota why: prints a job's findings, or the findings of all the user's jobs that need attention. */
#include "cli/common/shell_word.h"
#include "cli/rota/diagnosis/verbs.h"
#include "cli/rota/diagnosis/views.h"
#include "client/diagnosis_json.h"
#include "client/job_attention.h"
#include "client/json_print.h"
#include "cluster/nest_dir.h"
#include "core/explain/format.h"

#include <unistd.h>

#define RECENT_MS (INT64_C(24) * 3600 * 1000)

struct request {
    bool json;
};

static const struct option_def options[] = {
    { .name = "json",
      OPTION_SETS(request, json),
      .help = "an object for one JOB, and otherwise a list of them" },
};

static bool has_nodes(struct client *client, struct arena *arena)
{
    const struct cluster_page *cluster = client_list_cluster(client, arena, &(struct error){ 0 });
    bool has_any = !cluster;
    for (size_t i = 0; cluster && i < cluster->nodes.count; i++)
        has_any |= cluster->nodes.items[i].responding;
    return has_any;
}

/* Between allocations a nest has no nodes, so the controller's findings about waiting for resources would
 * mislead. */
static void amend_for_closed_nest(struct arena *arena, struct client *client,
                                  const explanation_group_vector *explanations)
{
    const char *dir = client_dir(client);
    if (!nest_dir_is_nest(dir) || has_nodes(client, arena))
        return;
    vector_each (explained, explanations) {
        if (explained->explanation.job.state != JOB_PENDING)
            continue;
        finding_vector kept = { 0 };
        arena_push(
            arena, &kept,
            (struct finding){
                "node_unavailable", "Its nest is between allocations, and has no nodes.",
                arena_printf(arena, "To resume it, run `rota nest --dir %s` in an allocation that it fits.",
                             shell_word(arena, dir)),
                .needs_attention = true });
        vector_each (finding, &explained->explanation.findings) {
            if (!text_list_has("resources,node_unavailable,priority", finding->code))
                arena_push(arena, &kept, *finding);
        }
        explained->explanation.findings = kept;
    }
}

static int explain_own_jobs(const struct invocation *cmd, struct client *client, bool json)
{
    struct attention attention;
    struct error err;
    if (!client_find_attention(client, geteuid(), RECENT_MS, cmd->arena, &attention, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    vector_each (explanations, &attention.jobs)
        amend_for_closed_nest(cmd->arena, client, explanations);
    if (json) {
        json_t *list = json_array();
        vector_each (explanations, &attention.jobs)
            json_array_append_new(list, explanation_groups_json(explanations));
        json_print_document(stdout, list);
    } else {
        struct page page = page_for(stdout, cmd->arena);
        vector_each (explanations, &attention.jobs)
            view_explanation_groups(&page, explanations);
        page_print(&page, stdout);
        if (!attention.examined)
            puts("You have had no jobs in the last 24 hours.");
        else if (!attention.jobs.count)
            printf("Nothing needs attention in your %s of the last 24 hours.\n",
                   format_count(attention.examined, "job").text);
    }
    if (attention.passed_over)
        command_note(cmd, "left out %s; `rota why JOB` explains any",
                     format_count(attention.passed_over, "older job").text);
    return 0;
}

static int explain_named_jobs(const struct invocation *cmd, struct client *client, bool json)
{
    struct page page = page_for(stdout, cmd->arena);
    json_t *list = json_array();
    int status = 0;
    vector_each (word, &cmd->words) {
        struct job_ref ref;
        explanation_group_vector explanations = { 0 };
        struct error err;
        if (!job_ref_parse(cmd->arena, *word, &ref, &err) ||
            !client_explain(client, &ref, cmd->arena, &explanations, &err)) {
            status = command_fail(cmd, VERB_FAILED, "%s", err.text);
            continue;
        }
        amend_for_closed_nest(cmd->arena, client, &explanations);
        if (json)
            json_array_append_new(list, explanation_groups_json(&explanations));
        else
            view_explanation_groups(&page, &explanations);
    }
    page_print(&page, stdout);
    if (json_array_size(list))
        json_print_document(stdout, json_incref(cmd->words.count > 1 ? list : json_array_get(list, 0)));
    json_decref(list);
    return status;
}

int rota_why(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Say why a job waits, failed or ran slowly, and what to do. With none named, show those of your\n"
        "jobs of the last 24 hours that need attention.",
        OPTION_TABLE(options), "[JOB...]"
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (!client)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    return cmd->words.count ? explain_named_jobs(cmd, client, request.json)
                            : explain_own_jobs(cmd, client, request.json);
}
