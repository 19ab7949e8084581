/* request.h: what the qsub of Grid Engine and that of PBS share in making a job. */
#pragma once

#include "cli/common/script.h"
#include "cli/qsub/cluster_cache.h"

struct qsub_request {
    struct submission submission;
    struct qsub_spec qsub;
    struct job_context context;
    struct script script;
    string_vector variables; /* NAME=VALUE, from -v. */
    string_vector warnings;
    const char *marker;   /* What directives start with, if not the dialect's own. */
    const char *work_dir; /* As it was written. */
    uint32_t threads;     /* For OMP_NUM_THREADS, unless -v names that. 0: leave it alone. */
    bool export_all, wait, test_only, help;
};

/* For option tables whose target starts with a struct qsub_request. */
bool qsub_set_variables(const struct option_call *call, struct error *err);
bool qsub_set_start_time(const struct option_call *call, struct error *err);
bool qsub_set_priority(const struct option_call *call, struct error *err);
bool qsub_set_rerun(const struct option_call *call, struct error *err);
bool qsub_set_mail_events(const struct option_call *call, struct error *err);
bool qsub_set_shell(const struct option_call *call, struct error *err);
/* Reads the call's [[[[CC]YY]MM]DD]hhmm[.SS]. */
bool qsub_read_time(const struct option_call *call, struct maybe *when_ms, struct error *err);
/* Reads the call's "y", "yes", "n" or "no". */
bool qsub_read_yes(const struct option_call *call, bool *yes, struct error *err);

/* Whether the first word is -help, --help or --version. */
bool qsub_wants_help(const struct invocation *cmd);
/* A NULL `path`, or "-", reads stdin. Does nothing if the request has its script. */
bool qsub_load_script(struct arena *arena, const char *path, struct qsub_request *request, struct error *err);
/* Gives the request a script that runs the words as a command. */
void qsub_wrap_command(struct arena *arena, struct qsub_request *request, const string_vector *words,
                       bool through_shell);
/* Adds NAME=VALUE in place of any earlier value, and moves it to the end. */
void qsub_put_setting(struct arena *arena, string_vector *settings, const char *setting);
const char *qsub_home_folder(struct arena *arena);
/* Completes the spec and the context: the working directory, the interpreter and the environment.
 * `origin_prefix` starts the names of the variables that describe the submitter, as in "SGE_O_". */
bool qsub_capture(const struct invocation *cmd, struct qsub_request *request, const char *origin_prefix,
                  struct error *err);
