#include "cli/slurm/job_states.h"

#include "base/text.h"

static const struct {
    const char *name, *code;
} unused_states[] = {
    { "BOOT_FAIL", "BF" },   { "CONFIGURING", "CF" },   { "LAUNCH_FAILED", "LF" }, { "POWER_UP_NODE", "PU" },
    { "REQUEUE_FED", "RF" }, { "REQUEUE_HOLD", "RH" },  { "RESIZING", "RS" },      { "RESV_DEL_HOLD", "RD" },
    { "REVOKED", "RV" },     { "SIGNALING", "SI" },     { "SPECIAL_EXIT", "SE" },  { "STAGE_OUT", "SO" },
    { "STOPPED", "ST" },     { "RECONFIG_FAIL", "RC" }, { "UPDATE_DB", "UD" },
};

/* Returns the set of states that the word names, or 0 if it names none. */
static uint32_t states_named(const char *word)
{
    if (text_equal_nocase(word, "all"))
        return JOB_STATES_ALL;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (text_equal_nocase(word, job_state_name(state)) || text_equal_nocase(word, job_state_code(state)))
            return JOB_STATE_BIT(state);
    }
    for (size_t i = 0; i < COUNT_OF(unused_states); i++) {
        if (text_equal_nocase(word, unused_states[i].name) || text_equal_nocase(word, unused_states[i].code))
            return JOB_STATES_UNUSED;
    }
    return 0;
}

static bool refuse(const char *word, struct error *err)
{
    AUTO_BUFFER struct buffer names = { 0 };
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        buffer_printf(&names, "%s,", job_state_name(state));
    return error_set(err, ERR_SYNTAX, "Invalid job state specified: %.100s; the states are %sALL", word,
                     buffer_text(&names));
}

bool job_states_parse(const char *list, uint32_t *states, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector words = text_split(&arena, list, ",");
    if (!words.count)
        return refuse("(none)", err);
    vector_each (word, &words) {
        uint32_t named = states_named(*word);
        if (!named)
            return refuse(*word, err);
        *states |= named;
    }
    return true;
}
