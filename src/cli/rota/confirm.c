/* rota confirm: lets in the nodes and tokens that a restore has shut out. */
#include "base/text.h"
#include "cli/common/show.h"
#include "cli/rota/rota.h"
#include "client/client.h"
#include "os/users.h"
#include "wire/restore_messages.h"

struct request {
    const char *dir;
    struct confirm_request confirm;
};

static const struct option_def options[] = {
    ROTA_DIR_OPTION(dir),
    { .name = "all", OPTION_SETS(request, confirm.all), .help = "every node and token that waits" },
    { .name = "jobs",
      OPTION_SETS(request, confirm.jobs),
      .help = "release every job that the restore has held; one that has run since the backup runs again" },
};

static void print_waiting(struct arena *arena, const struct confirm_reply *reply)
{
    if (!reply->waiting.count) {
        puts("No node or token awaits confirmation.");
        return;
    }
    puts("KIND        NAME             SERVES     DETAILS");
    vector_each (each, &reply->waiting)
        show_line(stdout, "%-11s %-16s %-10s %s", each->kind, each->name,
                  each->uid.set ? user_name(arena, (uint32_t)each->uid.value) : "everyone",
                  text_or(each->detail, ""));
}

int rota_confirm(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "After a restore, let in the nodes and tokens that you know were not revoked since the backup. It "
        "lists those that still wait.",
        OPTION_TABLE(options),
        "[NODE|TOKEN_ID...]",
    };
    struct request request = { 0 };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    request.confirm.names = cmd->words;
    AUTO_CLIENT struct client *client = client_open(request.dir, &err);
    const struct confirm_reply *reply =
        client ? client_call(client, MSG_CONFIRM_RESTORE, &request.confirm, MSG_CONFIRMED, cmd->arena, &err)
               : NULL;
    if (!reply)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    if (reply->confirmed)
        printf("Confirmed %" PRIu64 ".\n", reply->confirmed);
    if (request.confirm.jobs)
        printf("Released %" PRIu64 " job%s.\n", reply->released_jobs, text_plural(reply->released_jobs));
    print_waiting(cmd->arena, reply);
    return 0;
}
