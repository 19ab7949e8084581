/* request.h: a job as Grid Engine's options describe it, for qsub, qrsh, qlogin and qalter. */
#pragma once

#include "cli/sge/sge.h"

struct sge_request {
    struct qsub_request job; /* First, for the options shared with PBS. */
    bool soft;               /* The -l and -q that follow are only desired states. */
    bool binary, without_shell, terse, inherit, without_stdin;
    struct maybe at_once, with_terminal; /* -now and -pty. */
    string_vector option_files;          /* From -@, still to be read. */
    const char *holds;                   /* qalter's -h. */
};

/* qalter's differs in -h, which takes a value there. */
struct option_parser sge_request_parser(struct arena *arena, struct sge_request *request, bool for_qalter);
/* Reads .sge_request files, then any script's directives, then the words, each overriding the last. */
bool sge_request_read(struct option_parser *parser, const string_vector *words, struct error *err);
/* Turns what was read into a spec. `operands` are the script or command and its arguments. */
bool sge_request_finish(const struct invocation *cmd, struct cluster_cache *cache,
                        struct sge_request *request, const string_vector *operands, struct error *err);
/* Prints why a job was refused, and returns 1. */
int sge_request_refuse(const struct invocation *cmd, const struct error *err);

/* Sets the spec's resources, limits and partition from -l, -pe and -q. */
bool sge_resolve_resources(struct cluster_cache *cache, struct qsub_request *request, struct error *err);
/* Sets its dependency from -hold_jid and -hold_jid_ad, leaving out job `own_id`. */
bool sge_resolve_holds(struct cluster_cache *cache, struct qsub_request *request, uint64_t own_id,
                       struct error *err);
