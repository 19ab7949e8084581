/* This file finds out what `scontrol update`, `create` and `delete` are about, and changes partitions. */
#include "base/text.h"
#include "cli/slurm/scontrol/verbs.h"
#include "model/partition.h"
#include "os/users.h"

#include <string.h>

/* Scripts often quote a value once more than the shell needs. */
static const char *unquoted(struct arena *arena, const char *value)
{
    size_t length = strlen(value);
    return length >= 2 && *value == '"' && value[length - 1] == '"' ? arena_copy(arena, value + 1, length - 2)
                                                                    : value;
}

static bool read_assignments(struct arena *arena, const string_vector *words, assignment_vector *assignments,
                             struct error *err)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i], *equals = strchr(word, '=');
        struct assignment assignment = { word, NULL };
        if (equals)
            assignment = (struct assignment){ arena_copy(arena, word, (size_t)(equals - word)),
                                              unquoted(arena, equals + 1) };
        else if (i + 1 < words->count && !strchr(words->items[i + 1], '='))
            assignment.value = words->items[++i];
        else if (!text_equal_nocase(word, "Nice"))
            return error_set(err, ERR_SYNTAX,
                             "Invalid input: %.80s; write KEY=VALUE, in quotes if it has a space", word);
        arena_push(arena, assignments, assignment);
    }
    return true;
}

/* Rewrites each group in the list as NAME:GID, because the controller does not look groups up. */
static bool resolve_groups(struct arena *arena, const char **list, struct error *err)
{
    if (text_equal_nocase(*list, "ALL"))
        return true;
    string_vector groups = text_split(arena, *list, ",");
    vector_each (group, &groups) {
        uint32_t gid;
        if (!group_find(*group, &gid))
            return error_set(err, ERR_INVALID, "there is no group \"%.60s\"; give a group's name or a gid",
                             *group);
        *group = arena_printf(arena, "%s:%u", *group, gid);
    }
    *list = text_join(arena, &groups, ",");
    return true;
}

static int change_partition(const struct scontrol *control, enum partition_verb verb,
                            const assignment_vector *assignments)
{
    struct arena *arena = control->cmd->arena;
    struct partition_command command = { .verb = verb };
    vector_each (item, assignments) {
        const char *value = text_or(item->value, "");
        struct error err;
        if (text_equal_nocase(item->key, "AllowGroups") && !resolve_groups(arena, &value, &err))
            return scontrol_fail(control, &err);
        if (term_abbreviates(item->key, "PartitionName", 3))
            command.name = item->value;
        else
            arena_push(arena, &command.settings, arena_printf(arena, "%s=%s", item->key, value));
    }
    if (verb == PARTITION_UPDATE && !command.settings.count)
        return command_fail(control->cmd, 1, "No changes specified; add a setting such as State=UP");
    return scontrol_send(control, MSG_PARTITION_COMMAND, &command);
}

static int update_partition(const struct scontrol *control, const assignment_vector *assignments)
{
    return change_partition(control, PARTITION_UPDATE, assignments);
}

/* ReservationName= usually chooses a reservation. Together with a job's name, it is a setting of that job. */
static int update_reservation(const struct scontrol *control, const assignment_vector *assignments)
{
    vector_each (item, assignments) {
        if (term_abbreviates(item->key, "JobName", 4) || term_abbreviates(item->key, "Name", 4))
            return scontrol_update_jobs(control, assignments);
    }
    return reservations_update(control, assignments);
}

int scontrol_update(const struct scontrol *control, const string_vector *words)
{
    /* The order of the rows matters, because a job also has a Partition= and a partition also has Nodes=. */
    static const struct {
        const char *key;
        size_t shortest;
        int (*update)(const struct scontrol *control, const assignment_vector *assignments);
    } entities[] = {
        { "JobId", 3, scontrol_update_jobs },     { "ReservationName", 3, update_reservation },
        { "JobName", 4, scontrol_update_jobs },   { "Name", 4, scontrol_update_jobs },
        { "NodeName", 4, scontrol_update_nodes }, { "PartitionName", 3, update_partition },
        { "StepId", 4, scontrol_update_steps },
    };
    struct error err;
    assignment_vector assignments = { 0 };
    if (!read_assignments(control->cmd->arena, words, &assignments, &err))
        return scontrol_fail(control, &err);
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        vector_each (item, &assignments) {
            if (term_abbreviates(item->key, entities[i].key, entities[i].shortest))
                return entities[i].update(control, &assignments);
        }
    }
    return command_fail(control->cmd, 1,
                        "No valid entity in update command; give JobId=, StepId=, NodeName=, PartitionName= "
                        "or ReservationName=");
}

static bool has_key(struct arena *arena, const string_vector *words, const char *key)
{
    vector_each (word, words) {
        if (term_abbreviates(term_read(arena, *word).key, key, 3))
            return true;
    }
    return false;
}

static int refuse_entity(const struct scontrol *control)
{
    return command_fail(control->cmd, 1,
                        "that is not supported for anything but a partition or a reservation: give "
                        "PartitionName= or ReservationName=, or edit the configuration file");
}

int scontrol_create(const struct scontrol *control, const string_vector *words)
{
    struct arena *arena = control->cmd->arena;
    if (has_key(arena, words, "ReservationName"))
        return reservations_create(control, words);
    if (!has_key(arena, words, "PartitionName"))
        return refuse_entity(control);
    /* The settings may follow a bare word, as in "create partition PartitionName=short". */
    bool has_bare_word = words->count > 1 && !strchr(words->items[0], '=') && strchr(words->items[1], '=');
    string_vector rest = { words->items + has_bare_word, words->count - has_bare_word, 0 };
    struct error err;
    assignment_vector assignments = { 0 };
    return read_assignments(arena, &rest, &assignments, &err)
               ? change_partition(control, PARTITION_CREATE, &assignments)
               : scontrol_fail(control, &err);
}

int scontrol_delete(const struct scontrol *control, const string_vector *words)
{
    string_vector parts = text_split(control->cmd->arena, text_join(control->cmd->arena, words, " "), " =");
    if (parts.count == 2 && term_abbreviates(parts.items[0], "ReservationName", 3))
        return reservations_delete(control, parts.items[1]);
    if (parts.count == 2 && term_abbreviates(parts.items[0], "PartitionName", 3))
        return scontrol_send(control, MSG_PARTITION_COMMAND,
                             &(struct partition_command){ parts.items[1], .verb = PARTITION_DELETE });
    return refuse_entity(control);
}
