/* This file implements `scontrol update` for nodes, `scontrol reboot` and `scontrol cancel_reboot`. */
#include "base/text.h"
#include "cli/slurm/scontrol/verbs.h"
#include "model/node.h"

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

static bool read_weight(const char *text, struct maybe *weight, struct error *err)
{
    uint32_t number = UINT32_MAX;
    bool is_read = text_equal_nocase(text, "INFINITE") || text_equal_nocase(text, "UNLIMITED") ||
                   number_parse_u32(text, &number);
    *weight = maybe_of(number);
    return is_read ||
           error_set(err, ERR_SYNTAX, "Weight takes a number, and nodes with lower numbers are filled first");
}

static bool read_node_key(const char *key, const char *value, struct node_command *command,
                          struct node_settings *settings, struct error *err)
{
    if (term_abbreviates(key, "State", 1))
        return read_node_state(value, &command->verb, err);
    if (term_abbreviates(key, "Weight", 1))
        return read_weight(value, &settings->weight, err);
    if (term_abbreviates(key, "NodeName", 4))
        command->nodes = value;
    else if (term_abbreviates(key, "Reason", 1))
        command->reason = value;
    else if (term_abbreviates(key, "Comment", 3))
        command->comment = value;
    else if (term_abbreviates(key, "Gpus", 3))
        command->gpus = value;
    else if (term_abbreviates(key, "Features", 1) || term_abbreviates(key, "AvailableFeatures", 3))
        settings->features = value;
    else if (term_abbreviates(key, "ActiveFeatures", 3))
        settings->active_features = value;
    else
        return error_set(err, ERR_UNSUPPORTED,
                         "Update of this parameter is not supported: %.40s; a node takes State, Reason, "
                         "Comment, Features, Weight and Gpu, and the rest from the configuration file",
                         key);
    return true;
}

int scontrol_update_nodes(const struct scontrol *control, const assignment_vector *assignments)
{
    struct error err;
    struct node_command command = { 0 };
    struct node_settings settings = { 0 };
    vector_each (item, assignments) {
        if (text_equal_nocase(item->key, "State") && text_equal_nocase(item->value, "CANCEL_REBOOT"))
            command.verb = NODE_CANCEL_REBOOT;
        else if (!read_node_key(item->key, text_or(item->value, ""), &command, &settings, &err))
            return scontrol_fail(control, &err);
    }
    command.settings =
        settings.features || settings.active_features || settings.weight.set ? &settings : NULL;
    if ((command.verb == NODE_DRAIN || command.verb == NODE_DOWN) && !*text_or(command.reason, ""))
        return command_fail(control->cmd, 1,
                            "You must specify a reason when DOWNING or DRAINING a node; add Reason=\"...\"");
    if (command.verb == NODE_KEEP_STATE && !command.reason && !command.comment && !command.settings)
        return command_fail(control->cmd, 1,
                            "No changes specified; add State=, Reason=, Comment=, Features= or Weight=");
    return scontrol_send(control, MSG_NODE_COMMAND, &command);
}

int scontrol_reboot(const struct scontrol *control, const string_vector *words)
{
    struct reboot reboot = { 0 };
    struct node_command command = { .verb = NODE_REBOOT, .reboot = &reboot };
    vector_each (word, words) {
        struct term term = term_read(control->cmd->arena, *word);
        bool is_next_state = term.value && text_equal_nocase(term.key, "nextstate");
        if (text_equal_nocase(*word, "ASAP"))
            reboot.drains = true;
        else if (is_next_state && text_equal_nocase(term.value, "RESUME"))
            reboot.next_state = NODE_RESUME;
        else if (is_next_state && text_equal_nocase(term.value, "DOWN"))
            reboot.next_state = NODE_DOWN;
        else if (term.value && text_equal_nocase(term.key, "reason"))
            command.reason = *term.value ? term.value : NULL;
        else if (!term.value && !command.nodes)
            command.nodes = *word;
        else
            return command_fail(control->cmd, 1,
                                "Invalid input: %.80s; the form is `scontrol reboot [ASAP] "
                                "[nextstate=RESUME|DOWN] [reason=TEXT] NODES`",
                                *word);
    }
    if (!command.nodes)
        return command_fail(control->cmd, 1, "Missing node list. Specify ALL|<NodeList>");
    return scontrol_send(control, MSG_NODE_COMMAND, &command);
}

int scontrol_cancel_reboot(const struct scontrol *control, const string_vector *words)
{
    if (words->count != 1)
        return command_fail(control->cmd, 1, "give one list of nodes, as in `scontrol cancel_reboot n[1-4]`");
    return scontrol_send(control, MSG_NODE_COMMAND,
                         &(struct node_command){ words->items[0], NODE_CANCEL_REBOOT });
}
