/* error_text.c: quotes a job's errors, and gives the advice for those that are well known. */
#include "core/explain/ending_text.h"

static const char *advice_for(const char *line, bool is_beside_script)
{
    const struct known_error *known = known_errors_match(line);
    if (!is_beside_script)
        return known ? known->advice : NULL;
    if (known && known->kind == KNOWN_MISSING_MODULE)
        return "The job runs a copy of its script, so Python does not find the modules beside the original. "
               "If "
               "this is one, add its folder to PYTHONPATH. Otherwise activate the environment that has it.";
    return "The job runs a copy of its script, so $0 does not lead to the files beside the original. Start "
           "from "
           "$SLURM_SUBMIT_DIR, the folder in which the job was submitted, or give the full path.";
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

bool ending_text_quote_errors(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    const struct output_errors *found = &errors->found;
    if (ending->has_quoted)
        return false;
    ending->has_quoted = true;
    string_vector last = output_errors_last_lines(findings->arena, errors->tail, MAX_QUOTED_LINES);
    bool is_above = found->cause && !strings_contain(&last, found->cause);
    if (is_above && found->cause_is_old) {
        findings_detail(findings,
                        "An error that it may have survived, far above the end of %s:", errors->path);
        findings_detail(findings, "| %s", found->cause);
    } else if (is_above) {
        findings_detail(findings, "The error, above the end of %s:", errors->path);
        quote(findings, &found->context);
        return true;
    }
    if (last.count)
        findings_detail(findings, "The end of %s%s%s:", errors->path, errors->doubt ? ", which " : "",
                        text_or(errors->doubt, ""));
    quote(findings, &last);
    return true;
}

void ending_text_explain_errors(struct ending_text *ending, const char *otherwise)
{
    const struct output_errors *found = &ending->facts->errors.found;
    ending->blames_cause |= ending_text_quote_errors(ending) && found->cause && !found->cause_is_old;
    const char *advice = NULL;
    if (ending->blames_cause && !ending->has_advised)
        advice = advice_for(found->cause, found->cause_is_beside_script);
    ending->has_advised = true;
    advise(ending->findings, text_or(advice, otherwise));
}

static void explain_setup(const struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    findings_add(findings, "output_error", WEIGHT_ATTENTION,
                 "Its script went on after a command had failed.");
    findings_detail(findings, "In %s:", errors->path);
    findings_detail(findings, "| %s", errors->found.setup);
    advise(findings, advice_for(errors->found.setup, errors->found.setup_is_beside_script));
}

static void explain_traceback(struct ending_text *ending)
{
    struct findings *findings = ending->findings;
    const struct job_errors *errors = &ending->facts->errors;
    findings_add(
        findings, "output_error", WEIGHT_ATTENTION,
        "It exited with status 0, but its errors hold a traceback, so its results may be incomplete.");
    findings_detail(findings, "In %s:", errors->path);
    quote(findings, &errors->found.context);
    ending->blames_cause = !errors->found.cause_is_old;
    if (ending->blames_cause)
        advise(findings, advice_for(errors->found.cause, errors->found.cause_is_beside_script));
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
