/* rota check: reads job scripts as submitting them would, and reports their mistakes. If a cluster runs, it
 * has the last word. */
#include "cli/common/context.h"
#include "cli/common/directives.h"
#include "cli/common/lint.h"
#include "cli/common/show.h"
#include "cli/pbs/request.h"
#include "cli/qsub/submit.h"
#include "cli/rota/check_config.h"
#include "cli/rota/rota.h"
#include "cli/sge/request.h"
#include "cli/slurm/submit/batch_parts.h"
#include "cli/slurm/submit/each.h"
#include "cli/slurm/submit/job_context.h"
#include "cli/slurm/submit/signal_lint.h"

#include <string.h>

struct request {
    const char *dialect, *config;
    bool strict, offline, help;
};

/* clang-format off */
static const struct option_def options[] = {
    { "as", .arg = "slurm|sge|pbs", OPTION_SETS(request, dialect), .help = "read the scripts so, whatever their directives are" },
    { "config", .arg = "FILE", OPTION_SETS(request, config), .help = "say what this slurm.conf would do, in place of checking scripts" },
    { "strict", OPTION_SETS(request, strict), .help = "exit with 1 for a warning too" },
    { "offline", OPTION_SETS(request, offline), .help = "do not ask the cluster whether it would take the jobs" },
    { "help", 'h', OPTION_SETS(request, help) },
};
/* clang-format on */

/* A reader returns the warnings that the job would carry, or fails with the reason why the job would be
 * refused. */
typedef bool reader(const struct invocation *cmd, struct cluster_cache *cache, const struct script *script,
                    string_vector *warnings, struct error *err);

/* A NULL reply is a refusal. */
static bool add_verdict(struct arena *arena, const struct submit_reply *reply, string_vector *warnings)
{
    for (size_t i = 0; reply && i < reply->warnings.count; i++)
        arena_push(arena, warnings, reply->warnings.items[i]);
    return reply;
}

static bool read_as_slurm(const struct invocation *cmd, struct cluster_cache *cache,
                          const struct script *script, string_vector *warnings, struct error *err)
{
    struct batch_request request = { 0 };
    struct option_parser parser = batch_options_parser(cmd->arena, &request);
    struct batch_parts parts = { script, .reads_environment = true };
    if (!batch_script_check(script, err) || !batch_parts_read(&parts, 0, &parser, err) ||
        !batch_options_finish(cmd->arena, &request, err))
        return false;
    struct submit_request message = { request.job.submission, script->text, .test_only = true };
    struct job_spec *spec = &message.submission.spec;
    spec->name = text_or(spec->name, basename(script->name));
    lint_request(cmd->arena, &parser.warnings, spec);
    signal_lint(cmd->arena, script, spec);
    if (!context_capture_origin(cmd, spec, err) ||
        !job_context_capture(cmd->arena, &request.job, &message, err) ||
        !batch_parts_add_later(&parts, &parser, &message, err))
        return false;
    if (request.each && !text_equal(request.each, "-") &&
        !(each_read(cmd->arena, request.each, &message, err) && each_make_array(cmd->arena, &message, err)))
        return false;
    *warnings = spec->warnings;
    return cache->offline ||
           add_verdict(cmd->arena, client_submit(cache->client, &message, cmd->arena, err), warnings);
}

static bool try_qsub(struct cluster_cache *cache, struct qsub_request *job, string_vector *warnings,
                     struct error *err)
{
    *warnings = job->submission.spec.warnings;
    job->test_only = true;
    return cache->offline || add_verdict(cache->arena, qsub_send(cache, job, err), warnings);
}

static bool read_as_grid_engine(const struct invocation *cmd, struct cluster_cache *cache,
                                const struct script *script, string_vector *warnings, struct error *err)
{
    struct sge_request request = { .job.script = *script };
    struct option_parser parser = sge_request_parser(cmd->arena, &request, false);
    const char *name = script->name;
    return sge_request_read(&parser, &(string_vector){ 0 }, err) &&
           sge_request_finish(cmd, cache, &request, &(string_vector){ &name, 1 }, err) &&
           try_qsub(cache, &request.job, warnings, err);
}

static bool read_as_pbs(const struct invocation *cmd, struct cluster_cache *cache,
                        const struct script *script, string_vector *warnings, struct error *err)
{
    struct pbs_request request = { .job.script = *script };
    struct option_parser parser = pbs_request_parser(cmd->arena, &request, false);
    return pbs_request_read(&parser, &(string_vector){ 0 }, err) &&
           pbs_request_finish(cmd, cache, &request, &parser.operands, err) &&
           try_qsub(cache, &request.job, warnings, err);
}

static const struct {
    const char *name, *marker;
    reader *read;
} dialects[] = {
    { "slurm", "#SBATCH", read_as_slurm },
    { "sge", SGE_MARKER, read_as_grid_engine },
    { "pbs", PBS_MARKER, read_as_pbs },
};

/* Formats a remark as "FILE:LINE: LEVEL: TEXT", a form that editors can follow. */
static const char *remark(struct arena *arena, const char *name, const char *level, const char *text)
{
    const char *rest = text_after(text, name), *line = rest && *rest == ':' ? rest + 1 : NULL;
    int length = line ? (int)strspn(line, "0123456789") : 0;
    if (length && text_after(line + length, ": "))
        return arena_printf(arena, "%s:%.*s: %s%s", name, length, line, level, line + length);
    return arena_printf(arena, "%s: %s: %s", name, level, text);
}

/* A script that has directives of several dialects is read in each of those dialects. Returns whether the
 * script passes. */
static bool check_script(const struct invocation *cmd, struct cluster_cache *cache,
                         const struct request *request, const struct script *script)
{
    string_vector remarks = { 0 };
    bool chosen[COUNT_OF(dialects)], any = false, refused = false;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        chosen[i] = request->dialect ? text_equal(request->dialect, dialects[i].name)
                                     : directives_find(cmd->arena, script, dialects[i].marker).count > 0;
        any |= chosen[i];
    }
    chosen[0] |= !any;
    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        struct error err;
        string_vector warnings = { 0 };
        if (chosen[i] && !dialects[i].read(cmd, cache, script, &warnings, &err)) {
            arena_push(cmd->arena, &remarks, remark(cmd->arena, script->name, "error", err.text));
            refused = true;
        }
        vector_each (warning, &warnings)
            arena_push(cmd->arena, &remarks, remark(cmd->arena, script->name, "warning", *warning));
    }
    for (size_t i = 0; i < remarks.count; i++) {
        if (!strings_contain(&(string_vector){ remarks.items, i }, remarks.items[i]))
            show_line(stdout, "%s", remarks.items[i]);
    }
    return !refused && !(request->strict && remarks.count);
}

int rota_check(struct invocation *cmd)
{
    struct request request = { 0 };
    struct option_parser parser = { &(struct option_table)OPTION_TABLE(options), 1, &request, cmd->arena };
    struct error err;
    if (!options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    if (request.help)
        return command_help(
            cmd, "[OPTION]... SCRIPT...",
            "Report what submitting would refuse or warn of in scripts for Slurm, Grid Engine or PBS.",
            &parser);
    if (request.config && parser.operands.count)
        return command_fail(cmd, VERB_MISUSED,
                            "--config takes no scripts; check them in a call of their own");
    if (request.config)
        return check_config(cmd, request.config, request.strict) ? 0 : VERB_FAILED;
    if (request.dialect && !text_list_has("slurm,sge,pbs", request.dialect))
        return command_fail(cmd, VERB_MISUSED, "cannot read scripts as \"%.40s\"; give slurm, sge or pbs",
                            request.dialect);
    if (!parser.operands.count)
        return command_fail(cmd, VERB_MISUSED, "no script is named; give paths, or - for stdin");
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { cmd->arena };
    cache.client = request.offline ? NULL : client_open_to_examine(NULL, &err);
    cache.offline = !cache.client;
    int status = 0;
    vector_each (path, &parser.operands) {
        struct qsub_request loaded = { 0 };
        if (!qsub_load_script(cmd->arena, *path, &loaded, &err))
            status = command_fail(cmd, VERB_FAILED, "%s", err.text);
        else if (!check_script(cmd, &cache, &request, &loaded.script))
            status = 1;
    }
    return status;
}
