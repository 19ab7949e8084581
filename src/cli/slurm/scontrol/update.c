/* This file finds out what `scontrol update` is to change, and makes the changes to nodes and partitions. */
#include "base/text.h"
#include "cli/slurm/scontrol/verbs.h"
#include "model/node.h"
#include "model/partition.h"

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

static bool read_node_state(const char *text, enum node_verb *verb, struct error *err)
{
    static const struct {
        const char *name;
        enum node_verb verb;
    } states[] = {
        { "DRAIN", NODE_DRAIN },   { "FAIL", NODE_DRAIN },  { "DOWN", NODE_DOWN },
        { "RESUME", NODE_RESUME }, { "IDLE", NODE_RESUME }, { "UNDRAIN", NODE_UNDRAIN },
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (term_abbreviates(text, states[i].name, 3) || text_after_nocase(text, states[i].name)) {
            *verb = states[i].verb;
            return true;
        }
    }
    return error_set(err, ERR_NODE_STATE, "State=%.40s is not supported; give DRAIN, DOWN, RESUME or UNDRAIN",
                     text);
}

static bool read_node_command(const assignment_vector *assignments, struct node_command *command,
                              struct error *err)
{
    vector_each (item, assignments) {
        if (term_abbreviates(item->key, "NodeName", 4))
            command->nodes = item->value;
        else if (term_abbreviates(item->key, "Reason", 1))
            command->reason = item->value;
        else if (term_abbreviates(item->key, "Comment", 3))
            command->comment = item->value;
        else if (term_abbreviates(item->key, "Gpus", 3))
            command->gpus = text_or(item->value, "");
        else if (!term_abbreviates(item->key, "State", 1))
            return error_set(
                err, ERR_UNSUPPORTED,
                "Update of this parameter is not supported: %.40s; a node takes State, Reason, Comment "
                "and Gpu, "
                "and the rest from the configuration file",
                item->key);
        else if (!read_node_state(item->value, &command->verb, err))
            return false;
    }
    if ((command->verb == NODE_DRAIN || command->verb == NODE_DOWN) && !*text_or(command->reason, ""))
        return error_set(err, ERR_INVALID,
                         "You must specify a reason when DOWNING or DRAINING a node; add Reason=\"...\"");
    return command->verb != NODE_KEEP_STATE || command->reason || command->comment ||
           error_set(err, ERR_INVALID, "No changes specified; add State=, Reason= or Comment=");
}

static int update_nodes(const struct scontrol *control, const assignment_vector *assignments)
{
    struct error err;
    struct node_command command = { 0 };
    if (!read_node_command(assignments, &command, &err) ||
        !scontrol_call(control, MSG_NODE_COMMAND, &command, MSG_DONE, &err))
        return scontrol_fail(control, &err);
    return 0;
}

static int update_partition(const struct scontrol *control, const assignment_vector *assignments)
{
    struct arena *arena = control->cmd->arena;
    struct partition_command command = { 0 };
    vector_each (item, assignments) {
        if (term_abbreviates(item->key, "PartitionName", 3))
            command.name = item->value;
        else
            arena_push(arena, &command.settings,
                       arena_printf(arena, "%s=%s", item->key, text_or(item->value, "")));
    }
    if (!command.settings.count)
        return command_fail(control->cmd, 1, "No changes specified; add a setting such as State=UP");
    struct error err;
    return scontrol_call(control, MSG_PARTITION_COMMAND, &command, MSG_DONE, &err)
               ? 0
               : scontrol_fail(control, &err);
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

static int refuse_step(const struct scontrol *control, const assignment_vector *assignments)
{
    (void)assignments;
    return command_fail(control->cmd, 1, "updating StepId is not supported: update the job with JobId=");
}

int scontrol_update(const struct scontrol *control, const string_vector *words)
{
    /* The order of the rows matters, because a job also has a Partition= and a partition also has Nodes=. */
    static const struct {
        const char *key;
        size_t shortest;
        int (*update)(const struct scontrol *control, const assignment_vector *assignments);
    } entities[] = {
        { "JobId", 3, scontrol_update_jobs },   { "ReservationName", 3, update_reservation },
        { "JobName", 4, scontrol_update_jobs }, { "Name", 4, scontrol_update_jobs },
        { "NodeName", 4, update_nodes },        { "PartitionName", 3, update_partition },
        { "StepId", 4, refuse_step },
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
                        "No valid entity in update command; give JobId=, NodeName= or PartitionName=");
}
