#include "cli/qsub/job_actions.h"

#include "base/map.h"

struct group {
    const struct job_command *command;
    selector_vector selectors;
    VECTOR(struct planned_action *) actions;
};

typedef VECTOR(struct group *) group_vector;

const struct job_command *job_actions_plain(struct arena *arena, enum job_verb verb)
{
    return arena_copy(arena, &(struct job_command){ verb }, sizeof(struct job_command));
}

void job_actions_fail(struct arena *arena, struct planned_action *action, const struct error *err)
{
    action->outcome = (struct job_refusal){ action->ref, err->code, arena_strdup(arena, err->text) };
}

static group_vector group_by_command(struct arena *arena, const action_vector *actions, size_t index)
{
    group_vector groups = { 0 };
    struct map by_fingerprint = { 0 };
    vector_each (action, actions) {
        const struct job_command *command = action->commands[index];
        if (!command || action->outcome.code)
            continue;
        AUTO_BUFFER struct buffer fingerprint = { 0 };
        record_fingerprint(&job_command_type, command, &fingerprint);
        struct group *group = map_get(&by_fingerprint, fingerprint.data, fingerprint.size);
        if (!group) {
            group = arena_copy(arena, &(struct group){ command }, sizeof *group);
            map_put(&by_fingerprint, fingerprint.data, fingerprint.size, group);
            arena_push(arena, &groups, group);
        }
        arena_push(arena, &group->selectors, (struct selector){ .ref = action->ref });
        arena_push(arena, &group->actions, action);
    }
    map_free(&by_fingerprint, NULL);
    return groups;
}

static void send_group(struct cluster_cache *cache, const struct group *group)
{
    struct error err;
    const struct job_refusal *outcomes =
        selectors_send_to_all(cache, &group->selectors, *group->command, &err);
    for (size_t i = 0; i < group->actions.count; i++) {
        if (outcomes)
            group->actions.items[i]->outcome = outcomes[i];
        else
            job_actions_fail(cache->arena, group->actions.items[i], &err);
    }
}

void job_actions_send(struct cluster_cache *cache, action_vector *actions)
{
    for (size_t index = 0; index < COMMANDS_PER_ACTION; index++) {
        AUTO_ARENA struct arena arena = { 0 };
        group_vector groups = group_by_command(&arena, actions, index);
        vector_each (group, &groups)
            send_group(cache, *group);
    }
}
