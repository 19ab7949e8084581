/* request.h: a job as the options of PBS and Torque describe it, for qsub and qalter. */
#pragma once

#include "cli/pbs/pbs.h"

struct pbs_request {
    struct qsub_request job; /* First, for the options shared with Grid Engine. */
    struct maybe umask;
    const char *arguments; /* -F */
    const char *holds;     /* qalter's -h. */
    bool interactive, quiet;
};

/* qalter's differs in -h, which takes a value there. */
struct option_parser pbs_request_parser(struct arena *arena, struct pbs_request *request, bool for_qalter);
/* Reads the directives of any script, then the words, which override them. */
bool pbs_request_read(struct option_parser *parser, const string_vector *words, struct error *err);
/* Turns what was read into a spec. `operands` are the script or command and its arguments. */
bool pbs_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct pbs_request *request, const string_vector *operands, struct error *err);
/* Sets the spec's three paths. */
bool pbs_resolve_paths(struct arena *arena, struct qsub_request *request, struct error *err);
/* Sets its dependency from -W depend. */
bool pbs_resolve_dependency(struct arena *arena, struct qsub_request *request, struct error *err);

/* Sets the spec's resources and limits from -l. */
bool pbs_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err);
