/* This file imports QOS, accounts, users and their limits, as the text that `sacctmgr load` reads. */
#include "cli/rota/import/parts.h"

#include "base/hostlist.h"
#include "cli/slurm/accounting/sacctmgr_file.h"
#include "os/files.h"

#include <string.h>
#include <unistd.h>

/* `sacctmgr show qos` prints these, and `sacctmgr modify qos` takes them. The description is last, because it
 * may hold the separator. */
#define QOS_KEYS                                                                                             \
    "Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThreshold,UsageFactor,LimitFactor," \
    "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpJobsAccrue,GrpSubmitJobs,GrpWall,MaxTRESPerJob,"          \
    "MaxTRESPerNode,MaxTRESMinsPerJob,MaxWall,MaxTRESPerUser,MaxJobsPerUser,MaxSubmitJobsPerUser,"           \
    "MaxJobsAccruePerUser,MaxTRESRunMinsPerUser,MaxTRESPerAccount,MaxJobsPerAccount,"                        \
    "MaxSubmitJobsPerAccount,"                                                                               \
    "MaxJobsAccruePerAccount,MaxTRESRunMinsPerAccount,MinTRESPerJob,MinPrioThreshold,Description"

static bool add_qos(const struct import *import, struct buffer *text, struct error *err)
{
    static const char format[] = "format=Name," QOS_KEYS;
    AUTO_BUFFER struct buffer table = { 0 };
    if (!import_ask_slurm(SLURM("sacctmgr", "--noheader", "--parsable2", "show", "qos", format), &table, err))
        return false;
    string_vector keys = text_split(import->arena, QOS_KEYS, ","),
                  rows = text_split(import->arena, buffer_text(&table), "\n");
    vector_each (row, &rows) {
        char *rest = arena_strdup(import->arena, *row);
        buffer_printf(text, "QOS - '%s'", strsep(&rest, "|"));
        for (size_t i = 0; rest && i < keys.count; i++) {
            const char *value = i + 1 < keys.count ? strsep(&rest, "|") : rest;
            if (*value)
                buffer_printf(text, ":%s='%s'", keys.items[i], value);
        }
        buffer_add(text, "\n");
    }
    return true;
}

/* sacctmgr writes a dump only to a file that it opens by name. */
static bool add_associations(const struct import *import, struct buffer *text, struct error *err)
{
    AUTO_BUFFER struct buffer said = { 0 };
    char *path = arena_printf(import->arena, "%s/rota-import-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    AUTO_CLOSE int fd = mkstemp(path);
    if (fd < 0)
        return error_errno(err, "cannot make %s", path);
    bool read = import_ask_slurm(SLURM("sacctmgr", "dump", import->cluster_name,
                                       arena_printf(import->arena, "file=%s", path)),
                                 &said, err) &&
                file_read(path, SIZE_MAX / 2, text, err);
    unlink(path);
    return read;
}

static size_t count_lines(const string_vector *lines, const char *start)
{
    size_t count = 0;
    vector_each (line, lines)
        count += text_after(*line, start) != NULL;
    return count;
}

/* Names the rows of one of sacctmgr's tables for which rota has no place. */
static bool leave_out_table(struct import *import, const char *table, const char *format, const char *what,
                            struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!import_ask_slurm(SLURM("sacctmgr", "--noheader", "--parsable2", "show", table, format), &text, err))
        return false;
    string_vector names = text_split(import->arena, buffer_text(&text), "\n");
    hostlist_sort_unique(&names);
    if (names.count)
        import_leave_out(import, "%s: %s", what, text_join(import->arena, &names, " "));
    return true;
}

bool import_accounts(struct import *import, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    AUTO_VIEW struct view view = view_make(import->arena, 0);
    if (!add_qos(import, &text, err) || !add_associations(import, &text, err) ||
        !sacctmgr_load_text(import->client, &view, buffer_text(&text), import->dry_run, &import->left_out,
                            err) ||
        !leave_out_table(import, "wckey", "format=Name", "The list of wckeys, since rota takes any", err) ||
        !leave_out_table(import, "resource", "format=Name",
                         "Remote licences, which belong in Licenses=", err))
        return error_wrap(err, "cannot copy the accounts");
    string_vector lines = text_split(import->arena, buffer_text(&text), "\n");
    printf("Accounts: %zu, with %zu associations of users, and %zu QOS\n", count_lines(&lines, "Account - "),
           count_lines(&lines, "User - "), count_lines(&lines, "QOS - "));
    return true;
}
