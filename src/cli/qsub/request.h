/* request.h: the part of making a job that the qsub of Grid Engine and the qsub of PBS share. */
#pragma once

#include "cli/common/script.h"
#include "cli/qsub/cluster_cache.h"

/* Why qalter refuses an option that only qsub can act on. */
#define QSUB_SUBMIT_AGAIN "a job's command, variables and indices cannot be changed; submit it again"

struct qsub_request {
    struct submission submission;
    struct qsub_spec qsub;
    struct job_context context;
    struct script script;
    string_vector variables; /* The variables from -v, as NAME=VALUE. */
    string_vector warnings;
    string_vector unknown_resources; /* Each is a NAME=VALUE from -l. See site_resources.h. */
    const char *marker;              /* The prefix of directives, if it is not the dialect's own. */
    const char *work_dir;            /* The working directory as the user wrote it. */
    /* The value for OMP_NUM_THREADS, unless -v sets that variable. 0 leaves the variable alone. */
    uint32_t threads;
    bool export_all, wait, test_only, help;
};

/* These apply options, in option tables whose target starts with a struct qsub_request. */
bool qsub_set_variables(const struct option_call *call, struct error *err);
bool qsub_set_start_time(const struct option_call *call, struct error *err);
bool qsub_set_priority(const struct option_call *call, struct error *err);
bool qsub_set_rerun(const struct option_call *call, struct error *err);
bool qsub_set_mail_events(const struct option_call *call, struct error *err);
bool qsub_set_shell(const struct option_call *call, struct error *err);
/* Reads the option's value as [[[[CC]YY]MM]DD]hhmm[.SS]. */
bool qsub_read_time(const struct option_call *call, struct maybe *when_ms, struct error *err);
/* Reads the option's value as "y", "yes", "n" or "no". */
bool qsub_read_yes(const struct option_call *call, bool *yes, struct error *err);

/* Whether the first word is -help, --help or --version. */
bool qsub_wants_help(const struct invocation *cmd);
/* Reads the script, from stdin if `path` is NULL or "-". Does nothing if the request has a script already. */
bool qsub_load_script(struct arena *arena, const char *path, struct qsub_request *request, struct error *err);
/* Gives the request a script that runs the words as a command. */
void qsub_wrap_command(struct arena *arena, struct qsub_request *request, const string_vector *words,
                       bool through_shell);
/* Appends NAME=VALUE to `settings`, and removes any earlier setting of NAME. */
void qsub_put_setting(struct arena *arena, string_vector *settings, const char *setting);
const char *qsub_home_folder(struct arena *arena);
/* Completes the spec and the context: the working directory, the interpreter and the environment.
 * `origin_prefix` starts the names of the variables that describe the submitter, as in "SGE_O_". */
bool qsub_capture(const struct invocation *cmd, struct qsub_request *request, const char *origin_prefix,
                  struct error *err);
