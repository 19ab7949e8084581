#include "core/fixture.h"

#include <string.h>

const struct caller root_caller = { .is_operator = true };
const struct caller owner_caller = { .uid = OWNER, .gid = OWNER };
const struct caller other_caller = { .uid = OWNER + 1, .gid = OWNER + 1 };

static bool read_config(void *text, const char *path, struct buffer *out, struct error *err)
{
    (void)err;
    size_t main_size = strcspn(text, TOPOLOGY_CONF);
    if (text_equal(path, "topology.conf"))
        buffer_add(out, text_or(text_after((char *)text + main_size, TOPOLOGY_CONF), ""));
    else if (!text_list_has("gres.conf,cgroup.conf", path))
        buffer_append(out, text, main_size);
    return true;
}

static void keep_job(struct fixture *f, struct map *table, const struct job *job)
{
    map_put_id(table, job->id, record_copy(&f->arena, &job_type, job));
}

static void measure(struct fixture *f, const struct changes *changes)
{
    f->most_records = MAX(f->most_records, changes->live.count + changes->ended.count);
    vector_each (job, &changes->live)
        f->stored_bytes += record_size(&job_type, job);
    vector_each (job, &changes->ended)
        f->stored_bytes += record_size(&job_type, job);
    vector_each (array, &changes->arrays)
        f->stored_bytes += record_size(&array_type, array);
    vector_each (entry, &changes->entries)
        f->stored_bytes += entry->record ? record_size(entry->type, entry->record) : 0;
}

static void commit(struct fixture *f, const struct changes *changes)
{
    struct arena *arena = &f->arena;
    f->next_id = changes->next_id;
    vector_each (id, &changes->gone)
        map_put_id(&f->live_jobs, *id, NULL);
    vector_each (job, &changes->live)
        keep_job(f, &f->live_jobs, job);
    vector_each (job, &changes->ended) {
        keep_job(f, &f->ended_jobs.jobs, job);
        arena_push(arena, &f->history, *(struct job *)map_get_id(&f->ended_jobs.jobs, job->id));
    }
    vector_each (step, &changes->ended_steps)
        arena_push(arena, &f->ended_steps, *(struct job_step *)record_copy(arena, &job_step_type, step));
    vector_each (array, &changes->arrays) {
        struct array *copy = record_copy(arena, &array_type, array);
        map_put_id(&f->live_arrays, array->id, array->ended ? NULL : copy);
        map_put_id(&f->ended_jobs.arrays, array->id, copy);
    }
    vector_each (name, &changes->nodes_gone)
        map_put_text(&f->nodes, *name, NULL);
    vector_each (node, &changes->nodes)
        map_put_text(&f->nodes, node->name, record_copy(arena, &node_type, node));
    if (changes->overrides_changed)
        f->overrides.count = 0;
    vector_each (command, &changes->overrides)
        arena_push(arena, &f->overrides,
                   *(struct partition_command *)record_copy(arena, &partition_command_type, command));
    vector_each (entry, &changes->entries) {
        struct entry copy = { entry->type, arena_strdup(arena, entry->key),
                              entry->record ? record_copy(arena, entry->type, entry->record) : NULL };
        map_put_text(&f->entries, arena_printf(arena, "%s %s", entry->type->name, entry->key),
                     entry->record ? arena_copy(arena, &copy, sizeof copy) : NULL);
    }
}

static void note(struct fixture *f, const char *verb, const struct run_id *run, const char *node)
{
    buffer_separate(&f->effects, "; ");
    buffer_printf(&f->effects, "%s %" PRIu64, verb, run->job);
    if (run->step.set)
        buffer_printf(&f->effects, ".%" PRId64, run->step.value);
    buffer_printf(&f->effects, " %s", node);
}

static void note_effect(struct fixture *f, const struct effect *effect)
{
    if (effect->kind == EFFECT_LAUNCH)
        note(f, "launch", &effect->launch.desired.run, effect->node);
    else if (effect->kind == EFFECT_DESIRED_STATE)
        note(f,
             effect->desired.stop        ? "stop"
             : effect->desired.suspended ? "suspend"
                                         : "run",
             &effect->desired.run, effect->node);
    else if (effect->kind == EFFECT_SIGNAL)
        note(f, "signal", &effect->signal.run, effect->node);
    else if (effect->kind == EFFECT_ACK)
        note(f, "ack", &effect->ack, effect->node);
}

static void take_changes(struct fixture *f)
{
    struct changes changes = core_take_changes(f->core);
    measure(f, &changes);
    commit(f, &changes);
    vector_each (effect, &changes.effects)
        note_effect(f, effect);
    arena_free(&changes.arena);
}

void settle(struct fixture *f)
{
    do
        core_advance(f->core, f->now_ms);
    while (maybe_or(core_next_advance_ms(f->core), INT64_MAX) <= f->now_ms);
    take_changes(f);
}

void advance_once(struct fixture *f)
{
    core_advance(f->core, f->now_ms);
    take_changes(f);
}

void pass_seconds(struct fixture *f, int64_t seconds)
{
    f->now_ms += 1000 * seconds;
    settle(f);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void restore_entries(struct fixture *f)
{
    string_vector keys = { 0 };
    map_each (entry, &f->entries)
        arena_push(&f->arena, &keys, arena_copy(&f->arena, entry->key, entry->key_size));
    vector_sort(&keys, compare_keys);
    vector_each (key, &keys)
        core_load_entry(f->core, map_get_text(&f->entries, *key));
}

void restart(struct fixture *f)
{
    if (f->core)
        config_free(core_free(f->core));
    struct config_source source = { .read = read_config, .context = (void *)f->config_text };
    struct config *config = config_load("test.conf", &source, &f->err);
    if (!config)
        fail_msg("%s", f->err.text);
    f->core = core_new(config, ++f->epoch, f->next_id);
    restore_entries(f);
    map_each (entry, &f->nodes)
        core_load_node(f->core, entry->value);
    vector_each (command, &f->overrides)
        core_load_override(f->core, command);
    map_each (entry, &f->live_arrays)
        core_load_array(f->core, entry->value);
    for (uint64_t id = 1; id < f->next_id; id++) {
        if (map_get_id(&f->live_jobs, id))
            core_load_job(f->core, map_get_id(&f->live_jobs, id));
    }
    core_loaded(f->core, f->now_ms);
    settle(f);
}

void connect_node(struct fixture *f, const char *node, const char *incarnation, const char *runs)
{
    run_id_vector ids = { 0 };
    string_vector words = text_split(&f->arena, runs, " ");
    vector_each (word, &words) {
        uint64_t id = strtoull(*word, NULL, 10);
        arena_push(&f->arena, &ids, (struct run_id){ id, job_of(f, id)->attempt });
    }
    struct machine machine = { .hardware = { 1, 1, 1, 1, .memory_bytes = 1 << 30 },
                               .incarnation = incarnation,
                               .found_memory_bytes = UINT64_C(1) << 50 };
    core_node_connected(f->core, f->now_ms, node, &machine, &ids);
    settle(f);
}

struct fixture *fixture_new(const char *config_text)
{
    struct fixture *f = xmalloc(sizeof *f);
    *f = (struct fixture){ .now_ms = INT64_C(1700000000000), .config_text = config_text };
    restart(f);
    vector_each (node, &core_config(f->core)->nodes)
        connect_node(f, node->name, "first", "");
    return f;
}

void fixture_free(struct fixture **fixture)
{
    struct fixture *f = *fixture;
    config_free(core_free(f->core));
    struct map *maps[] = { &f->live_jobs, &f->live_arrays,     &f->nodes,
                           &f->entries,   &f->ended_jobs.jobs, &f->ended_jobs.arrays };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i], NULL);
    buffer_free(&f->effects);
    arena_free(&f->arena);
    free(f);
}

uint64_t submit_as_given(struct fixture *f, struct submission submission, const char *dependency)
{
    struct job_spec *spec = &submission.spec;
    spec->uid = spec->uid ? spec->uid : OWNER;
    spec->work_dir = text_or(spec->work_dir, "/work");
    spec->name = text_or(spec->name, "job");
    assert_true(dependency_parse(&f->arena, dependency, &submission.dependency, &f->err));
    struct admission admission;
    bool taken = core_submit(f->core, f->now_ms, &(struct caller){ .uid = spec->uid, .gid = spec->gid },
                             &submission, &f->ended_jobs, false, &f->arena, &admission, &f->err);
    settle(f);
    return taken ? admission.id : 0;
}

enum error_code command_as_given(struct fixture *f, const struct caller *caller, const char *ref,
                                 struct job_command command)
{
    struct job_ref parsed = { 0 };
    string_vector parts = text_split(&f->arena, ref, ".");
    assert_true(job_ref_parse(&f->arena, parts.items[0], &parsed, &f->err));
    if (parts.count > 1)
        parsed.step = maybe_of(strtol(parts.items[1], NULL, 10));
    arena_push(&f->arena, &command.filter.jobs, parsed);
    struct job_command_result result =
        core_change_jobs(f->core, f->now_ms, caller, &command, &f->ended_jobs, &f->arena);
    settle(f);
    if (!result.refusals.count)
        return ERR_NONE;
    error_fill(&f->err, result.refusals.items[0].code, "%s", result.refusals.items[0].text);
    return f->err.code;
}

void report_exit(struct fixture *f, const char *node, struct run_exit report)
{
    core_run_exited(f->core, f->now_ms, node, &report);
    settle(f);
}

static void finish_on_all_nodes(struct fixture *f, uint64_t id, enum stop_cause cause, uint32_t exit_code)
{
    const struct job *job = job_of(f, id);
    assert_non_null(job->allocation);
    vector_each (alloc, &job->allocation->node_allocs) {
        bool first = alloc == job->allocation->node_allocs.items;
        report_exit(
            f, alloc->node,
            (struct run_exit){
                { id, job->attempt }, f->epoch, first || cause ? cause : STOP_FINISHED, { exit_code } });
    }
}

void finish(struct fixture *f, uint64_t id, uint32_t exit_code)
{
    finish_on_all_nodes(f, id, STOP_NONE, exit_code);
}

void finish_stopped(struct fixture *f, uint64_t id, enum stop_cause cause)
{
    finish_on_all_nodes(f, id, cause, 0);
}

const struct job *job_of(struct fixture *f, uint64_t id)
{
    const struct job *job = core_find_job(f->core, id, &f->arena);
    job = job ? job : map_get_id(&f->ended_jobs.jobs, id);
    if (!job)
        fail_msg("there is no job %" PRIu64, id);
    return record_copy(&f->arena, &job_type, job);
}

const char *nodes_of(struct fixture *f, uint64_t id)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job_of(f, id), &nodes);
    return arena_strdup(&f->arena, buffer_text(&nodes));
}

const char *take_effects(struct fixture *f)
{
    const char *text = arena_strdup(&f->arena, buffer_text(&f->effects));
    buffer_free(&f->effects);
    return text;
}
