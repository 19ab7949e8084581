/* request.h: reads the options of PBS and Torque that describe a job, for qsub and qalter, and turns them
 * into a spec. */
#pragma once

#include "cli/pbs/pbs.h"

struct pbs_request {
    /* This member comes first, because the options that Grid Engine shares expect it there. */
    struct qsub_request job;
    struct maybe umask;
    const char *arguments; /* The value of -F. */
    const char *holds;     /* The value of qalter's -h. */
    bool interactive, quiet;
};

/* Returns the parser for qsub or for qalter. In qalter, -h takes a value. */
struct option_parser pbs_request_parser(struct arena *arena, struct pbs_request *request, bool for_qalter);
/* Reads the script's directives, if there is a script, and then the command line, which overrides the
 * directives. */
bool pbs_request_read(struct option_parser *parser, const string_vector *words, struct error *err);
/* Turns what was read into a spec. `operands` are the script or command and its arguments. */
bool pbs_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct pbs_request *request, const string_vector *operands, struct error *err);
/* Sets the spec's paths for stdout, stderr and stdin. */
bool pbs_resolve_paths(struct arena *arena, struct qsub_request *request, struct error *err);
/* Sets the job's dependency from -W depend. */
bool pbs_resolve_dependency(struct arena *arena, struct qsub_request *request, struct error *err);

/* Sets the spec's resources and limits from -l. */
bool pbs_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err);
