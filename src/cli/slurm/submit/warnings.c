#include "cli/slurm/submit/warnings.h"

#include "base/text.h"
#include "cli/common/show.h"
#include "cli/slurm/slurm.h"
#include "model/hook_edits.h"

enum {
    EXIT_REFUSED = 1,
    EXIT_BAD_OPTION = 255
};

static int status_from(const char *variable)
{
    uint32_t status;
    bool usable =
        number_parse_u32(text_or(getenv(variable), ""), &status) && status > 0 && status <= UINT8_MAX;
    return usable ? (int)status : EXIT_REFUSED;
}

int warnings_error_status(void)
{
    return status_from("SLURM_EXIT_ERROR");
}

int warnings_busy_status(void)
{
    return status_from("SLURM_EXIT_IMMEDIATE");
}

int warnings_bad_request(const struct invocation *cmd, const struct error *err)
{
    bool bad_option = err->code == ERR_SYNTAX || err->code == ERR_UNSUPPORTED;
    return command_fail(cmd, bad_option ? EXIT_BAD_OPTION : warnings_error_status(), "%s",
                        slurm_error_text(cmd->arena, err->code, err->text));
}

void warnings_print(const struct invocation *cmd, const struct job_request *request,
                    const string_vector *warnings)
{
    vector_each (warning, warnings) {
        /* Slurm shows what the site says to a submitter even where there is no terminal. */
        if (request->verbose || (!request->quiet && text_after(*warning, HOOK_EDITS_MESSAGE)))
            command_warn(cmd, *warning);
        else if (!request->quiet)
            command_advise(cmd, *warning);
    }
}

void warnings_trial(const struct invocation *cmd, uint64_t id, const struct allocation *trial)
{
    AUTO_BUFFER struct buffer nodes = { 0 };
    struct job job = { .allocation = trial };
    job_format_nodes(&job, &nodes);
    command_note(cmd, "Job %" PRIu64 " to start at %s using %u processors on nodes %s in partition %s", id,
                 show_date("%FT%T", trial->start_ms).text, job_cpu_count(&job), buffer_text(&nodes),
                 text_or(trial->partition, ""));
}
