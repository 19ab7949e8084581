#include "cli/slurm/slurm.h"

static const char *const phrases[] = {
    [ERR_NO_CLUSTER] = "Unable to contact slurm controller (connect failure)",
    [ERR_PERMISSION] = "Access/permission denied",
    [ERR_NO_JOB] = "Invalid job id specified",
    [ERR_JOB_ENDED] = "Job/step already completing or completed",
    [ERR_JOB_NOT_PENDING] = "Job is no longer pending execution",
    [ERR_JOB_NOT_RUNNING] = "Job is not running",
    [ERR_JOB_NOT_SUSPENDED] = "Job is not suspended",
    [ERR_JOB_PENDING] = "Job is pending execution",
    [ERR_DISABLED] = "Requested operation is presently disabled",
    [ERR_TOO_MANY_JOBS] =
        "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    [ERR_STEP_TOO_LARGE] = "More processors requested than permitted",
    [ERR_NO_PARTITION] = "Invalid partition name specified",
    [ERR_PARTITION_CLOSED] = "Required partition not available (inactive or drain)",
    [ERR_NO_NODE] = "Invalid node name specified",
    [ERR_NODE_STATE] = "Invalid node state specified",
    [ERR_NO_FIT] = "Requested node configuration is not available",
    [ERR_NODE_COUNT] = "Node count specification invalid",
    [ERR_TIME_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
    [ERR_MEMORY_LIMIT] = "Memory required by task is not available",
    [ERR_GRES] = "Invalid generic resource (gres) specification",
    [ERR_FEATURE] = "Invalid feature specification",
    [ERR_LICENSE] = "Invalid license specification",
    [ERR_ARRAY] = "Invalid job array specification",
    [ERR_DEPENDENCY] = "Job dependency problem",
    [ERR_ACCESS] = "Invalid account or account/partition combination specified",
    [ERR_ACCOUNT] = "Invalid account or account/partition combination specified",
    [ERR_QOS] = "Invalid qos specification",
    [ERR_QUOTA] = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    [ERR_RESERVATION] = "Requested reservation is invalid",
    [ERR_RESERVATION_ACCESS] = "Access denied to requested reservation",
    [ERR_NODES_BUSY] = "Requested nodes are busy",
};

int slurm_print_version(void)
{
    /* Open MPI reads the first number to decide which options srun has. */
    puts("slurm 24.11.0 (rota " ROTA_VERSION ")");
    return 0;
}

const char *slurm_error_phrase(enum error_code code)
{
    return code < COUNT_OF(phrases) ? phrases[code] : NULL;
}

const char *slurm_error_text(struct arena *arena, enum error_code code, const char *sentence)
{
    const char *phrase = slurm_error_phrase(code);
    return phrase ? arena_printf(arena, "%s: %s", phrase, sentence) : sentence;
}
