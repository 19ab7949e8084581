/* request.h: reads the options of Grid Engine that describe a job, for qsub, qrsh, qlogin and qalter, and
 * turns them into a spec. */
#pragma once

#include "cli/sge/sge.h"

struct sge_request {
    /* This member comes first, because the options that PBS shares expect it there. */
    struct qsub_request job;
    bool soft; /* After -soft, the -l and -q that follow are only preferences. */
    bool binary, without_shell, terse, inherit, without_stdin;
    bool runs_directly_by_default;       /* -clear goes back to -b y and -shell n. */
    struct maybe at_once, with_terminal; /* The values of -now and -pty. */
    string_vector option_files;          /* The files from -@ that are still to be read. */
    const char *holds;                   /* The value of qalter's -h. */
};

/* Returns the parser for qsub or for qalter. In qalter, -h takes a value. */
struct option_parser sge_request_parser(struct arena *arena, struct sge_request *request, bool for_qalter);
/* Reads the .sge_request files, then the script's directives if there is a script, and then the command
 * line. Each source overrides the earlier ones. */
bool sge_request_read(struct option_parser *parser, const string_vector *words, struct error *err);
/* Turns what was read into a spec. `operands` are the script or command and its arguments. */
bool sge_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct sge_request *request, const string_vector *operands, struct error *err);
/* Prints why a job was refused, and returns 1. */
int sge_request_refuse(const struct invocation *cmd, const struct error *err);

/* Sets the spec's resources, limits and partition from -l, -pe and -q. */
bool sge_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err);
/* Sets the job's dependency from -hold_jid and -hold_jid_ad. The job `own_id` is left out, so that no job
 * waits for itself. */
bool sge_resolve_holds(struct cluster_cache *cache, struct qsub_request *request, uint64_t own_id,
                       struct error *err);
