/* This file imports what each user and each QOS has used, for fair share and for budgets. */
#include "cli/rota/import/parts.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/users.h"
#include "wire/policy_requests.h"

#include <string.h>

enum {
    MINUTE_MS = 60 * 1000
};

static uint64_t scaled(const char *number, double unit)
{
    double amount = number ? strtod(number, NULL) * unit : 0;
    return amount > 0 ? (uint64_t)MIN(amount, 1e18) : 0;
}

/* Slurm prints a limit and the minutes used of it as LIMIT(USED). */
static uint64_t used_ms(const char *value)
{
    const char *bracket = value ? strchr(value, '(') : NULL;
    return scaled(bracket ? bracket + 1 : NULL, MINUTE_MS);
}

static struct spending read_spending(struct arena *arena, const string_vector *words)
{
    string_vector items = text_split(arena, import_value_of(words, "GrpTRESMins"), ",");
    struct spending spent = {
        .cpu_ms = used_ms(import_value_of(&items, "cpu")),
        .gpu_ms = used_ms(import_value_of(&items, "gres/gpu")),
        .memory_mb_ms = used_ms(import_value_of(&items, "mem")),
        .node_ms = used_ms(import_value_of(&items, "node")),
        .billing_ms = used_ms(import_value_of(&items, "billing")),
        .wall_ms = used_ms(import_value_of(words, "GrpWall")),
    };
    vector_each (item, &items) {
        const char *type = text_after(*item, "gres/gpu:");
        if (type && used_ms(type))
            arena_push(arena, &spent.typed_gpu_ms,
                       { "gpu", arena_copy(arena, type, strcspn(type, "=")), used_ms(type) });
    }
    return spent;
}

/* Slurm prints a name and its id as NAME(ID). */
static const char *name_of(struct arena *arena, const string_vector *words, const char *key)
{
    const char *value = import_value_of(words, key);
    return value ? arena_copy(arena, value, strcspn(value, "(")) : NULL;
}

/* Slurm keeps one total for each association and one for each QOS, and does not say how they overlap. So the
 * records of users name no QOS, and a QOS's total is recorded under root, where it counts for no account. */
static bool read_record(struct arena *arena, const char *line, struct usage_record *record)
{
    string_vector words = text_split(arena, line, " ");
    const char *user = name_of(arena, &words, "UserName");
    *record = (struct usage_record){ .account = ROOT_ACCOUNT, .as_of_ms = clock_wall_ms() };
    if (text_after(line, "QOS=")) {
        record->qos = name_of(arena, &words, "QOS");
        record->of_qos = read_spending(arena, &words);
        return record->of_qos.wall_ms || record->of_qos.cpu_ms;
    }
    if (!text_after(line, "ClusterName=") || !user || !user_find(user, &record->uid))
        return false;
    record->account = import_value_of(&words, "Account");
    record->partition = import_value_of(&words, "Partition");
    record->usage_ms = scaled(import_value_of(&words, "UsageRaw/Norm/Efctv"), 1000);
    record->of_account = read_spending(arena, &words);
    return record->usage_ms || record->of_account.wall_ms || record->of_account.cpu_ms;
}

/* `sacctmgr load` leaves every QOS open where the cluster's line has only the default one. */
static void close_other_qos(struct arena *arena, const struct account_listing *listing,
                            struct account_command *command)
{
    struct association root = listing->associations.items->association;
    root.qos = text_or(root.qos, DEFAULT_QOS);
    arena_push(arena, &command->put, root);
}

bool import_past_use(struct import *import, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    struct account_command command = { 0 };
    if (!import_ask_slurm(SLURM("scontrol", "--oneliner", "show", "assoc_mgr", "flags=assoc,qos"), &text,
                          err))
        return false;
    string_vector lines = text_split(&arena, buffer_text(&text), "\n");
    vector_each (line, &lines) {
        struct usage_record record;
        if (read_record(&arena, *line, &record))
            arena_push(&arena, &command.put_usage, record);
    }
    const struct account_listing *listing =
        client_call(import->client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, &arena, err);
    if (!listing)
        return false;
    command.revision = listing->revision;
    if (import->enforces_qos)
        close_other_qos(&arena, listing, &command);
    if (!import->dry_run &&
        !client_call(import->client, MSG_ACCOUNT_COMMAND, &command, MSG_DONE, &arena, err))
        return error_wrap(err, "cannot copy the past use");
    printf("Past use: %zu totals of users and QOS\n", command.put_usage.count);
    return true;
}
