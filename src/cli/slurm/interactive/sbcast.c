/* sbcast copies a file to each of a job's nodes. */
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/interactive/broadcast.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/warnings.h"
#include "cli/slurm/used_options.h"

#include <string.h>
#include <sys/stat.h>

struct sbcast {
    struct attended_request shared;
    struct broadcast broadcast;
    const char *job_id;
};

static bool refuse_libraries(const struct option_call *call, struct error *err)
{
    return text_list_has("no,n,0", text_or(call->value, "yes")) ||
           error_set(err, ERR_UNSUPPORTED,
                     "--send-libs is not supported: copy each library that `ldd` lists");
}

#define SETS(member) OPTION_SETS(sbcast, member)

/* clang-format off */
static const struct option_def options[] = {
    { "force", 'f', .env = "SBCAST_FORCE", SETS(broadcast.replace), .help = "replace a file that is there" },
    { "preserve", 'p', .env = "SBCAST_PRESERVE", SETS(broadcast.keep_times),
      .help = "keep the file's times as well as its mode" },
    { "jobid", 'j', "JOB[.STEP]", .env = "SLURM_JOB_ID", SETS(job_id), .help = "copy to this job's or step's nodes" },
    { "nodelist", 'w', "NODES", SETS(broadcast.nodes), .help = "copy only to these of them" },
    { "send-libs", .arg = "no", .arg_optional = true, .env = "SBCAST_SEND_LIBS", .apply = refuse_libraries,
      .help = "send no libraries, as is always so" },
    { "verbose", 'v', SETS(shared.job.verbose), .help = "say what is copied where, and print any warnings" },
    { "help", SETS(shared.job.help), .help = "print this text" },
    { "usage", SETS(shared.job.help) },
    { "version", 'V', SETS(shared.job.version), .help = "print the version" },
    { "compress", 'C', "KIND", .arg_optional = true, .env = "SBCAST_COMPRESS", IGNORED("files are sent as they are") },
    { "exclude", .arg = "FOLDERS", .env = "SBCAST_EXCLUDE", IGNORED("no libraries are sent") },
    { "size", 's', "SIZE", .env = "SBCAST_SIZE", IGNORED("the file is streamed, in little memory") },
    { "timeout", 't', "SECONDS", .env = "SBCAST_TIMEOUT", IGNORED("a slow disk is waited for") },
    { "treewidth", 'F', "N", .env = "SBCAST_FANOUT", IGNORED("the tree's width is fixed") },
    { "fanout", .arg = "N", IGNORED("the tree's width is fixed") },
    { "no-allocation", 'Z', REFUSED("take the nodes with salloc first") },
};
/* clang-format on */

static bool read_paths(const struct invocation *cmd, const string_vector *operands,
                       struct broadcast *broadcast, struct error *err)
{
    if (operands->count != 2 || !*operands->items[1])
        return error_set(err, ERR_INVALID,
                         "Need two file names, have %zu names; give the source and the destination",
                         operands->count);
    const char *source = broadcast->source = operands->items[0], *destination = operands->items[1];
    if (destination[strlen(destination) - 1] == '/')
        destination = arena_printf(cmd->arena, "%s%s", destination, basename(source));
    struct job_spec place = { .work_dir = destination };
    if (!context_capture_origin(cmd, &place, err))
        return false;
    broadcast->destination = place.work_dir;
    return true;
}

static int find_nodes(struct attended_job *attended_job, const struct job_ref *ref,
                      struct broadcast *broadcast)
{
    if (!ref->step.set || broadcast->nodes)
        return attended_job_find_job(attended_job, ref, &broadcast->job);
    struct granted_step step;
    int status = attended_job_join_step(attended_job, ref, &step);
    if (status)
        return status;
    struct arena *arena = attended_job->cmd->arena;
    string_vector names = step_node_names(arena, &step.ticket->step);
    broadcast->job = step.ticket->job.id;
    broadcast->nodes = text_join(arena, &names, ",");
    return 0;
}

static void print_settings(const struct option_parser *parser, const char *source)
{
    struct stat file;
    used_options_print_block(parser, "force,jobid,node_list=nodelist,preserve,verbose", stderr);
    if (stat(source, &file) == 0)
        fprintf(stderr, "modes       = %o\nsize        = %jd\n", file.st_mode, (intmax_t)file.st_size);
}

int sbcast_main(struct invocation *cmd)
{
    struct sbcast sbcast = { 0 };
    struct option_parser parser = { &(struct option_table)OPTION_TABLE(options), 1, &sbcast, cmd->arena };
    struct error err;
    struct job_ref ref;
    input_variables_add(&parser, "sbcast");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (sbcast.shared.job.help)
        return command_help(cmd, "[OPTION]... SOURCE DESTINATION", "Copy a file to each of a job's nodes.",
                            &parser);
    if (sbcast.shared.job.version)
        return slurm_print_version();
    if (!sbcast.job_id)
        return command_fail(cmd, 1, "Need a job id to run this command; run it within a job, or add --jobid");
    if (!read_paths(cmd, &parser.operands, &sbcast.broadcast, &err) ||
        !job_ids_parse(cmd->arena, sbcast.job_id, &ref, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (sbcast.shared.job.verbose)
        print_settings(&parser, sbcast.broadcast.source);
    warnings_print(cmd, &sbcast.shared.job, &parser.warnings);

    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &sbcast.shared, .interrupts = -1 };
    int status = attended_job_connect(&attended_job, NULL);
    if (!status)
        status = find_nodes(&attended_job, &ref, &sbcast.broadcast);
    if (!status && sbcast.shared.job.verbose)
        command_note(cmd, "copying %s to %s on %s of job %" PRIu64, sbcast.broadcast.source,
                     sbcast.broadcast.destination, text_or(sbcast.broadcast.nodes, "every node"),
                     sbcast.broadcast.job);
    return status ? status : broadcast_file(&attended_job, &sbcast.broadcast);
}
