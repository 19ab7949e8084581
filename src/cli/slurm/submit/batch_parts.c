#include "cli/slurm/submit/batch_parts.h"

#include "cli/common/lint.h"
#include "model/het_variables.h"

static string_vector words_of(const struct batch_parts *parts, uint32_t index)
{
    return index < parts->words.count ? parts->words.items[index] : (string_vector){ 0 };
}

bool batch_parts_read(struct batch_parts *parts, uint32_t index, struct option_parser *parser,
                      struct error *err)
{
    struct batch_request *request = parser->target;
    const string_vector words = words_of(parts, index);
    if (!batch_script_apply_part(parts->script, index, parser, &parts->count, err))
        return false;
    parts->count = MAX(parts->count, (uint32_t)parts->words.count);
    /* SBATCH_RETRY is a default for the jobs that can be retried, and a heterogeneous job cannot. */
    request->has_retries |= parts->count > 1;
    request->job.level = (struct option_level){ 0 };
    if (parts->reads_environment && !options_read_environment(parser, err))
        return false;
    request->job.level = (struct option_level){ 0 };
    return options_parse(parser, &words, err);
}

/* Returns the name of an option that would do nothing in a later part, or NULL. */
static const char *option_of_first(const struct batch_request *later, const struct batch_request *first)
{
    const struct job_spec *spec = &later->job.submission.spec, *own = &first->job.submission.spec;
    if (later->each)
        return "each";
    if (later->job.user || later->job.group)
        return later->job.user ? "uid" : "gid";
    if (spec->resumes && spec->resumes != own->resumes)
        return "resume";
    return later->job.export && !text_equal(later->job.export, first->job.export) ? "export" : NULL;
}

static bool read_later(struct batch_parts *parts, uint32_t index, const struct option_parser *previous,
                       struct option_parser *parser, struct error *err)
{
    struct batch_request *request = parser->target;
    const string_vector inherited = het_options_inherited(previous, &(string_vector){ 0 });
    if (!options_parse(parser, &inherited, err))
        return false;
    request->job.level = (struct option_level){ 0 };
    if (!batch_parts_read(parts, index, parser, err) || !batch_options_finish(parser->arena, request, err))
        return false;
    lint_request(parser->arena, &parser->warnings, &request->job.submission.spec);
    return true;
}

bool batch_parts_add_later(struct batch_parts *parts, const struct option_parser *first,
                           struct submit_request *message, struct error *err)
{
    struct arena *arena = first->arena;
    struct batch_request *whole = first->target;
    struct option_parser previous = *first;
    if (getenv(HET_SIZE_VARIABLE))
        het_variables_remove(&message->context.environment);
    for (uint32_t index = 1; index < parts->count; index++) {
        struct batch_request request = { 0 };
        struct option_parser parser = batch_options_parser(arena, &request);
        if (!read_later(parts, index, &previous, &parser, err))
            return false;
        const char *misplaced = option_of_first(&request, whole);
        if (misplaced)
            return error_set(err, ERR_INVALID,
                             "--%s is for the whole job, so give it before the first : or hetjob", misplaced);
        whole->parsable |= request.parsable;
        whole->wait |= request.wait;
        whole->job.quiet |= request.job.quiet;
        whole->job.clusters = text_or(whole->job.clusters, request.job.clusters);
        message->test_only |= request.job.test_only;
        het_options_follow(&message->submission.spec, &request.job.submission.spec);
        het_options_move_warnings(arena, &request.job.submission.spec, &message->submission.spec);
        het_variables_add_entries(arena, &request.job.variables, index, &message->context.environment);
        arena_push(arena, &message->later_parts, request.job.submission);
        previous = parser;
    }
    return true;
}
