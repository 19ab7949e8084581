/* This file defines the options that say what a job is called, when it may run, and who is told about it. */
#include "base/duration.h"
#include "base/signal_name.h"
#include "cli/common/context.h"
#include "cli/common/when.h"
#include "cli/slurm/submit/job_request.h"

#include <string.h>

#define SETS(member) OPTION_SETS(job_request, member)
#define SETS_SPEC(member) SETS(submission.spec.member)

static struct job_spec *spec_of(const struct option_call *call)
{
    return &((struct job_request *)call->target)->submission.spec;
}

static bool read_limit(const struct option_call *call, struct maybe *limit_s, struct error *err)
{
    limit_s->set = true;
    return duration_parse_limit(call->value, &limit_s->value, err) || job_option_invalid(call, err);
}

static bool set_time(const struct option_call *call, struct error *err)
{
    const char *colon = strchr(call->value, ':');
    bool has_two_fields = colon && !strchr(colon + 1, ':') && !strchr(call->value, '-');
    spec_of(call)->time_in_minutes = has_two_fields ? call->value : NULL;
    return read_limit(call, &spec_of(call)->time_limit_s, err);
}

static bool set_time_min(const struct option_call *call, struct error *err)
{
    struct maybe *least_s = &spec_of(call)->min_time_s;
    if (!read_limit(call, least_s, err))
        return false;
    least_s->set = least_s->value != DURATION_UNLIMITED;
    return true;
}

static bool read_point(const struct option_call *call, struct maybe *when_ms, struct error *err)
{
    when_ms->set = true;
    return when_parse(call->value, false, &when_ms->value, err) || job_option_invalid(call, err);
}

static bool set_begin(const struct option_call *call, struct error *err)
{
    return read_point(call, &spec_of(call)->begin_ms, err);
}

static bool set_deadline(const struct option_call *call, struct error *err)
{
    return read_point(call, &spec_of(call)->deadline_ms, err);
}

static bool set_dependency(const struct option_call *call, struct error *err)
{
    struct job_request *request = call->target;
    request->submission.dependency = (struct dependency){ 0 };
    /* Linux refuses to start a program that has a longer variable than this, so a longer dependency leaves
     * the variable empty. */
    const size_t max_variable_bytes = 128 * 1024 - sizeof "SLURM_JOB_DEPENDENCY=";
    environment_put(call->arena, &request->variables,
                    arena_printf(call->arena, "SLURM_JOB_DEPENDENCY=%s",
                                 strlen(call->value) <= max_variable_bytes ? call->value : ""));
    return dependency_parse(call->arena, call->value, &request->submission.dependency, err);
}

/* Returns 1 for a yes and 0 for a no. The result is unset for any other text. */
static struct maybe read_switch(const char *text)
{
    static const char *const words[] = { "no", "yes", "off", "on", "0", "1", "false", "true" };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal_nocase(text, words[i]))
            return maybe_of((int64_t)(i % 2));
    }
    return (struct maybe){ 0 };
}

static bool set_kill_on_invalid_dep(const struct option_call *call, struct error *err)
{
    spec_of(call)->cancel_if_stranded = read_switch(call->value);
    return spec_of(call)->cancel_if_stranded.set || job_option_expected(call, "yes or no", err);
}

static bool set_no_kill(const struct option_call *call, struct error *err)
{
    struct maybe on = read_switch(text_or(call->value, "on"));
    spec_of(call)->survives_node_loss = on.value;
    return on.set || job_option_expected(call, "off, or no value", err);
}

static bool set_nice(const struct option_call *call, struct error *err)
{
    enum {
        MAX_NICE = INT32_MAX - 2
    };
    int64_t nice;
    if (!number_parse_i64(text_or(call->value, "100"), &nice) || nice > MAX_NICE || nice < -MAX_NICE)
        return job_option_expected(call, "a whole number; a higher one waits longer", err);
    spec_of(call)->nice = (int32_t)nice;
    return true;
}

static bool set_priority(const struct option_call *call, struct error *err)
{
    uint32_t priority = UINT32_MAX - 2;
    if (!text_equal_nocase(call->value, "TOP") && !number_parse_u32(call->value, &priority))
        return job_option_expected(call, "a whole number, or TOP", err);
    spec_of(call)->priority = maybe_of(priority);
    return true;
}

static bool set_signal(const struct option_call *call, struct error *err)
{
    static const char form[] = "[B:]SIGNAL[@SECONDS], as in B:USR1@120";
    struct limit_warning warning = { .before_s = 60 };
    char *seconds = arena_strdup(call->arena, call->value);
    const char *name = strsep(&seconds, "@"), *colon = strchr(name, ':');
    if (colon) {
        /* R is accepted and ignored. In Slurm it lets a job overlap the end of its reservation, which never
         * happens in rota. */
        if (name + strspn(name, "BbRr") != colon)
            return job_option_expected(call, form, err);
        warning.to_batch_shell = name + strspn(name, "Rr") != colon;
        name = colon + 1;
    }
    if (!signal_name_parse(name, &warning.signal, err))
        return job_option_invalid(call, err);
    if (seconds && !number_parse_u32(seconds, &warning.before_s))
        return job_option_expected(call, form, err);
    spec_of(call)->limit_warning = warning;
    return true;
}

static bool add_mail_event(const char *name, uint32_t *events)
{
    static const struct {
        const char *name;
        uint32_t events;
    } kinds[] = {
        { "NONE", 0 },
        { "STAGE_OUT", 0 },
        { "BEGIN", MAIL_BEGIN },
        { "END", MAIL_END },
        { "FAIL", MAIL_FAIL },
        { "REQUEUE", MAIL_REQUEUE },
        { "INVALID_DEPEND", MAIL_INVALID_DEPEND },
        { "ALL", MAIL_BEGIN | MAIL_END | MAIL_FAIL | MAIL_REQUEUE | MAIL_INVALID_DEPEND },
        { "TIME_LIMIT", MAIL_TIME_LIMIT },
        { "TIME_LIMIT_90", MAIL_TIME_90 },
        { "TIME_LIMIT_80", MAIL_TIME_80 },
        { "TIME_LIMIT_50", MAIL_TIME_50 },
        { "ARRAY_TASKS", MAIL_ARRAY_TASKS },
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_equal_nocase(name, kinds[i].name)) {
            *events |= kinds[i].events;
            return true;
        }
    }
    return false;
}

/* Scripts often give one event on each line, so the events of one level of options add up. */
static bool set_mail_type(const struct option_call *call, struct error *err)
{
    struct job_request *request = call->target;
    string_vector names = text_split(call->arena, call->value, ",");
    const char *unknown = NULL;
    bool any_known = false;
    vector_each (name, &names) {
        if (add_mail_event(*name, &request->level.mail_events))
            any_known = true;
        else
            unknown = *name;
    }
    if (!any_known)
        return job_option_expected(call,
                                   "NONE, ALL, or some of BEGIN, END, FAIL, REQUEUE, INVALID_DEPEND, "
                                   "TIME_LIMIT, TIME_LIMIT_90, TIME_LIMIT_80, TIME_LIMIT_50 and ARRAY_TASKS",
                                   err);
    if (unknown)
        arena_push(
            call->arena, &spec_of(call)->warnings,
            arena_printf(call->arena, "--mail-type=%.40s has no effect: there is no such event", unknown));
    spec_of(call)->mail_events = request->level.mail_events;
    return true;
}

/* clang-format off */
static const struct option_def options[] = {
    { "job-name", 'J', "NAME", .env = "SBATCH_JOB_NAME", SETS_SPEC(name), .help = "name the job" },
    { "partition", 'p', "NAMES", .env = "SBATCH_PARTITION", SETS_SPEC(partition),
      .help = "run in whichever of these partitions has room first" },
    { "account", 'A', "NAME", .env = "SBATCH_ACCOUNT", SETS_SPEC(account), .help = "charge this account" },
    { "qos", 'q', "NAME", .env = "SBATCH_QOS", SETS_SPEC(qos), .help = "use this quality of service" },
    { "reservation", .arg = "NAME", .env = "SBATCH_RESERVATION", SETS_SPEC(reservation),
      .help = "run on the nodes of this reservation" },
    { "wckey", .arg = "KEY", .env = "SBATCH_WCKEY", SETS_SPEC(wckey), .help = "label the job for reports" },
    { "comment", .arg = "TEXT", SETS_SPEC(comment), .help = "keep a note with the job" },
    { "extra", .arg = "TEXT", SETS_SPEC(extra), .help = "keep a second note, for tools" },
    { "chdir", 'D', "FOLDER", SETS_SPEC(work_dir), .help = "run in this folder" },
    { "workdir", .arg = "FOLDER", SETS_SPEC(work_dir) },

    { "time", 't', "LIMIT", .env = "SBATCH_TIMELIMIT", .apply = set_time,
      .help = "stop after this long: minutes, H:M:S or D-H:M:S" },
    { "time-min", .arg = "LIMIT", .apply = set_time_min,
      .help = "let the time limit be cut this far to fit" },
    { "signal", .arg = "[B:]SIGNAL[@SECONDS]", .env = "SBATCH_SIGNAL", .apply = set_signal,
      .help = "warn the programs, or with B: the shell, before the limit" },
    { "begin", 'b', "TIME", .apply = set_begin, .help = "start no earlier: 16:00, tomorrow, now+2hours" },
    { "deadline", .arg = "TIME", .apply = set_deadline, .help = "drop the job if it cannot end by then" },
    { "dependency", 'd', "KIND:JOB", .apply = set_dependency,
      .help = "wait for other jobs, as in afterok:12:13" },
    { "kill-on-invalid-dep", .arg = "yes|no", .apply = set_kill_on_invalid_dep,
      .help = "cancel the job if its dependency can never be met" },
    { "hold", 'H', SETS(submission.hold), .help = "wait for `scontrol release`" },
    { "nice", .arg = "N", .arg_optional = true, .apply = set_nice,
      .help = "lower the priority by N, or by 100" },
    { "priority", .arg = "N|TOP", .apply = set_priority, .help = "set the priority (operators only)" },
    { "no-kill", 'k', "off", .arg_optional = true, .env = "SBATCH_NO_KILL", .apply = set_no_kill,
      .help = "go on if one of the job's nodes is lost" },

    { "mail-type", .arg = "EVENTS", .apply = set_mail_type,
      .help = "send mail on BEGIN, END, FAIL, ALL, ..." },
    { "mail-user", .arg = "ADDRESS", SETS_SPEC(mail_user), .help = "send it to this address" },

    { "cluster", .arg = "NAMES", .env = "SLURM_CLUSTERS", SETS(clusters) },
    { "clusters", 'M', "NAMES", .env = "SBATCH_CLUSTERS", SETS(clusters),
      .help = "submit only if this cluster is among them" },
    { "uid", .arg = "USER", SETS(user), .help = "submit as this user (root only)" },
    { "gid", .arg = "GROUP", SETS(group), .help = "submit as this group (root only)" },
    { "test-only", SETS(test_only), .help = "say when and where the job could start, and submit nothing" },
    { "quiet", 'Q', SETS(quiet), .help = "print only errors" },
    { "verbose", 'v', .env = "SBATCH_DEBUG", SETS(verbose),
      .help = "list the options in force, any warnings, and where tasks start" },
    { "help", 'h', SETS(help), .help = "print this text" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
};
/* clang-format on */

const struct option_table job_options = OPTION_TABLE(options);
