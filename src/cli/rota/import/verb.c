#include "cli/rota/import/verb.h"

#include "base/text.h"
#include "cli/common/show.h"
#include "cli/common/when.h"
#include "cli/rota/import/parts.h"
#include "wire/maintenance_requests.h"

#include <string.h>

struct request {
    const char *dir, *since;
    bool dry_run;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "dry-run",
      OPTION_SETS(request, dry_run),
      .help = "say what would be copied, and change nothing" },
    { .name = "since",
      .arg = "TIME",
      OPTION_SETS(request, since),
      .help = "copy only the jobs that have ended since then" },
};

static bool read_configuration(struct import *import, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!import_ask_slurm(SLURM("scontrol", "show", "config"), &text, err))
        return false;
    string_vector lines = text_split(import->arena, buffer_text(&text), "\n");
    vector_each (line, &lines) {
        string_vector words = text_split(import->arena, *line, " =");
        if (words.count != 2)
            continue;
        if (text_equal(words.items[0], "ClusterName"))
            import->cluster_name = words.items[1];
        else if (text_equal(words.items[0], "NEXT_JOB_ID"))
            number_parse_u64(words.items[1], &import->next_id);
        else if (text_equal(words.items[0], "AccountingStorageEnforce"))
            import->enforces_qos = text_list_has(words.items[1], "qos");
    }
    return (import->cluster_name && import->next_id) ||
           error_set(err, ERR_SYNTAX,
                     "Slurm's `scontrol show config` gave no ClusterName or no NEXT_JOB_ID; check that "
                     "slurmctld runs");
}

/* This comes first, so that no job takes one of Slurm's ids meanwhile. */
static bool skip_slurms_ids(const struct import *import, struct error *err)
{
    struct history_import none = { .next_id = import->next_id, .dry_run = import->dry_run };
    return client_call(import->client, MSG_IMPORT_HISTORY, &none, MSG_IMPORTED, import->arena, err);
}

static bool name_live_jobs(struct import *import, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!import_ask_slurm(SLURM("squeue", "--all", "--noheader", "--format=%i"), &text, err))
        return false;
    string_vector ids = text_split(import->arena, buffer_text(&text), "\n");
    if (ids.count)
        import_leave_out(import,
                         "Jobs that still wait or run in Slurm; import again once they have ended: %s",
                         text_join(import->arena, &ids, " "));
    return true;
}

static void print_ending(const struct import *import)
{
    printf("New jobs get ids from %" PRIu64 " or above.\n", import->next_id);
    if (import->left_out.count)
        puts("\nNot carried over:");
    vector_each (line, &import->left_out)
        show_line(stdout, "  %s", *line);
    if (import->dry_run)
        puts("\nThis was a dry run, and nothing has changed.");
}

int rota_import(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Copy accounts, users, QOS, limits, past use, reservations and ended jobs from the Slurm whose "
        "commands are on PATH. It is safe to repeat.",
        OPTION_TABLE(options),
        "slurm",
    };
    struct request request = { 0 };
    struct maybe since_ms = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (cmd->words.count != 1 || !text_equal(cmd->words.items[0], "slurm"))
        return command_fail(cmd, VERB_MISUSED, "only Slurm can be imported; write `rota import slurm`");
    since_ms.set = request.since;
    if (request.since && !when_parse(request.since, true, &since_ms.value, &err))
        return command_fail(cmd, VERB_MISUSED, "--since: %s", err.text);
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    struct import import = { cmd, cmd->arena, client, request.dry_run };
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!client || !read_configuration(&import, &err) || !skip_slurms_ids(&import, &err) ||
        !import_accounts(&import, &err) || !import_past_use(&import, &err) ||
        !import_reservations(&import, &err) || !name_live_jobs(&import, &err) ||
        !import_history(&import, since_ms, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    print_ending(&import);
    return 0;
}
