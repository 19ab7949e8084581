/* GET /jobs/{job}/dependencies returns a graph of every job that this job waits for, however indirectly. */
#include "client/diagnosis.h"
#include "web/api/handlers.h"
#include "web/api/job.h"

enum {
    MAX_DEPENDENCIES = 40
};

struct graph {
    VECTOR(struct job_ref) refs; /* The jobs, in the order in which they were found. */
    string_vector labels;
    json_t *jobs, *edges;
    bool cut_short;
};

/* Adds a job to the graph unless it is there already, and returns its label. Returns NULL if the graph is
 * full. */
static const char *add_vertex(struct graph *graph, struct job_ref ref, struct arena *arena)
{
    AUTO_BUFFER struct buffer text = { 0 };
    job_ref_format(&ref, &text);
    const char *label = arena_strdup(arena, text.data);
    if (strings_contain(&graph->labels, label))
        return label;
    if (graph->refs.count == MAX_DEPENDENCIES) {
        graph->cut_short = true;
        return NULL;
    }
    arena_push(arena, &graph->refs, ref);
    arena_push(arena, &graph->labels, label);
    return label;
}

static void add_edges(struct graph *graph, const char *from, const struct dependency *dependency,
                      struct arena *arena)
{
    static const char *const kinds[] = { "after", "afterany", "afterok", "afternotok", "aftercorr" };
    static const char *const verdicts[] = { "open", "met", "failed" };
    vector_each (condition, &dependency->conditions) {
        if (condition->kind >= COUNT_OF(kinds) || condition->verdict >= COUNT_OF(verdicts))
            continue;
        const char *task =
            condition->task.set ? arena_printf(arena, "%" PRId64, condition->task.value) : NULL;
        const char *to = add_vertex(graph, (struct job_ref){ condition->job, task }, arena);
        if (!to)
            continue;
        json_t *edge = json_add_item(graph->edges);
        json_set_text(edge, "job", from);
        json_set_text(edge, "waits_for", to);
        json_set_text(edge, "kind", kinds[condition->kind]);
        json_set_text(edge, "verdict", verdicts[condition->verdict]);
    }
}

bool api_trace_dependencies(struct api_call *api, struct error *err)
{
    json_auto_t *reply = json_object();
    struct graph graph = { .jobs = json_add_list(reply, "jobs"), .edges = json_add_list(reply, "edges") };
    struct job_ref ref;
    if (!api_call_job(api, &ref, err))
        return false;
    add_vertex(&graph, ref, api->arena);
    for (size_t i = 0; i < graph.refs.count; i++) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct job_listing listing;
        const struct job *sample;
        if (!client_find_jobs(api->client, &graph.refs.items[i], &scratch, &listing, err)) {
            if (i && err->code == ERR_NO_JOB)
                continue;
            return false;
        }
        json_t *summary = job_summarise(api, &graph.refs.items[i], &listing, &sample);
        json_set_text(summary, "job", graph.labels.items[i]);
        json_array_append_new(graph.jobs, summary);
        if (sample->dependency)
            add_edges(&graph, graph.labels.items[i], sample->dependency, api->arena);
    }
    json_set_flag(reply, "cut_short", graph.cut_short);
    return api_call_reply(api, json_incref(reply));
}
