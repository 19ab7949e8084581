#include "cli/slurm/cluster_choice.h"

#include "base/text.h"

static bool check_name(struct client *client, const char *names, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct status_reply *status = client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, &arena, err);
    if (!status)
        return false;
    const char *own = text_or(status->cluster_name, "");
    return text_list_has(names, own) ||
           error_set(err, ERR_INVALID,
                     "No cluster '%.80s' known: this one is %s; name that, or set ROTA_DIR to reach another",
                     names, own);
}

struct client *cluster_choice_open(const char *names, struct error *err)
{
    struct client *client = client_open(NULL, err);
    if (!client || !names || !*names || text_equal_nocase(names, "all") || check_name(client, names, err))
        return client;
    client_close(client);
    return NULL;
}
