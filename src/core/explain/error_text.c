/* error_text.c: quotes a job's errors, and gives the advice for those that are well known. */
#include "core/explain/ending_text.h"
#include "model/output_path.h"

static const char *submit_folder_variable(const struct job_spec *spec)
{
    if (!spec->qsub)
        return "$SLURM_SUBMIT_DIR";
    return spec->qsub->dialect == DIALECT_PBS ? "$PBS_O_WORKDIR" : "$SGE_O_WORKDIR";
}

static const char *advice_for(const struct ending_text *ending, const char *line, bool is_beside_script)
{
    const struct known_error *known = known_errors_match(line);
    if (!is_beside_script)
        return known ? known->advice : NULL;
    if (known && known->kind == KNOWN_MISSING_MODULE)
        return "The job runs a copy of its script, so Python does not find the modules beside the original. "
               "If this is one, add its folder to PYTHONPATH. Otherwise activate the environment that has "
               "it.";
    return arena_printf(
        ending->findings->arena,
        "The job runs a copy of its script, so $0 does not lead to the files beside the original. Start from "
        "%s, the folder in which the job was submitted, or give the full path.",
        submit_folder_variable(ending->facts->job->spec));
}

static void quote(struct findings *findings, const string_vector *lines)
{
    vector_each (line, lines)
        findings_detail(findings, "| %s", *line);
}

static void advise(struct findings *findings, const char *advice)
{
    if (advice)
        findings_extend(findings, PART_ADVICE, advice);
}

static const char *path_of_found(const struct job_errors *errors)
{
    return text_or(errors->found.path, errors->path);
}

/* Returns whether the last lines of the error file leave out the cause. */
static bool is_cause_elsewhere(struct arena *arena, const struct job_errors *errors)
{
    string_vector last = output_errors_last_lines(arena, errors->tail, MAX_QUOTED_LINES);
    return errors->found.cause && !strings_contain(&last, errors->found.cause);
}

static void advise_on_cause(const struct ending_text *ending, const char *otherwise)
{
    struct findings *findings = ending->findings;
    const struct output_errors *found = &ending->facts->errors.found;
    const char *advice = advice_for(ending, found->cause, found->cause_is_beside_script);
    if (advice && found->cause_is_doubtful)
        findings_advise(findings, "It may have survived that error. If it did not: %s", advice);
    else
        advise(findings, text_or(advice, otherwise));
}

bool ending_text_quote_errors(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    const struct output_errors *found = &errors->found;
    if (ending->has_quoted)
        return false;
    ending->has_quoted = true;
    bool is_elsewhere = is_cause_elsewhere(findings->arena, errors);
    if (is_elsewhere && found->cause_is_old) {
        findings_detail(
            findings, "An error that it may have survived, far above the end of %s:", path_of_found(errors));
        findings_detail(findings, "| %s", found->cause);
    } else if (is_elsewhere) {
        findings_detail(findings, "%s, %s %s:", found->cause_is_doubtful ? "An error" : "The error",
                        found->path ? "in" : "above the end of", path_of_found(errors));
        quote(findings, &found->context);
        if (!found->cause_is_doubtful)
            return true;
    }
    string_vector last = output_errors_last_lines(findings->arena, errors->tail, MAX_QUOTED_LINES);
    if (last.count)
        findings_detail(findings, "The end of %s%s%s:", errors->path, errors->doubt ? ", which " : "",
                        text_or(errors->doubt, ""));
    quote(findings, &last);
    if (found->path && found->last_line && !strings_contain(&found->context, found->last_line)) {
        findings_detail(findings, "The last line of %s:", found->path);
        findings_detail(findings, "| %s", found->last_line);
    }
    return true;
}

void ending_text_explain_errors(struct ending_text *ending, const char *otherwise)
{
    const struct job *job = ending->facts->job;
    const struct job_errors *errors = &ending->facts->errors;
    const struct output_errors *found = &errors->found;
    bool is_first = ending_text_quote_errors(ending);
    /* A common complaint among the last lines is quoted with what follows it, and needs no guess. */
    bool is_complaint = found->cause_is_doubtful && !found->cause_is_beside_script &&
                        !is_cause_elsewhere(ending->findings->arena, errors);
    ending->blames_cause |= is_first && found->cause && !found->cause_is_old && !is_complaint;
    if (ending->blames_cause && !ending->has_advised)
        advise_on_cause(ending, otherwise);
    else
        advise(ending->findings, otherwise);
    ending->has_advised = true;
    if (is_first && errors->doubt && output_path_is_shared(output_path_pattern(job, STREAM_ERR), job))
        findings_advise(ending->findings,
                        "Those lines may be another task's. To group tasks by their errors, give each a file "
                        "of its own%s.",
                        job->spec->qsub ? "" : ", with %a in its name");
}

static void explain_setup(const struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    findings_add(findings, "output_error", WEIGHT_ATTENTION,
                 "Its script went on after a command had failed.");
    findings_detail(findings, "In %s:", path_of_found(errors));
    findings_detail(findings, "| %s", errors->found.setup);
    advise(findings, advice_for(ending, errors->found.setup, errors->found.setup_is_beside_script));
}

static void explain_traceback(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    findings_add(findings, "output_error", WEIGHT_ATTENTION,
                 "It exited with status 0, but its errors hold a traceback%s.",
                 errors->found.cause_is_doubtful ? ", after which it went on writing"
                                                 : ", so its results may be incomplete");
    findings_detail(findings, "In %s:", path_of_found(errors));
    quote(findings, &errors->found.context);
    ending->blames_cause = !errors->found.cause_is_old;
    if (ending->blames_cause)
        advise_on_cause(ending, NULL);
}

void ending_text_explain_hidden_errors(struct ending_text *ending)
{
    const struct output_errors *found = &ending->facts->errors.found;
    bool has_completed = ending->facts->job->state == JOB_COMPLETED && !ending->has_quoted;
    if (found->setup)
        explain_setup(ending);
    if (found->cause && has_completed)
        explain_traceback(ending);
    if (has_completed && (found->setup || found->cause))
        findings_advise(ending->findings, "With `set -e`, a script stops at the first command that fails.");
}

void ending_text_note_lost_output(const struct ending_text *ending)
{
    const struct job_facts *facts = ending->facts;
    const struct job *job = facts->job;
    /* A process that is killed for memory cannot be examined, so the evidence is that the job wrote nothing.
     */
    bool was_silent = text_after(text_or(facts->usage.oom_victim.command, ""), "python") &&
                      facts->errors.path && !facts->errors.doubt && !facts->errors.found.last_line &&
                      !job->spec->stderr_path;
    if (facts->for_owner && job->spec->kind == JOB_BATCH && (facts->usage.lost_python_output || was_silent))
        findings_advise(
            ending->findings,
            "Python buffers what it prints to a file, and whatever was in that buffer is lost. Run it as "
            "`python -u`, or set PYTHONUNBUFFERED=1.");
}
