/* pbs.h: the commands of PBS and Torque, and the words that they share. */
#pragma once

#include "cli/qsub/commands.h"
#include "cli/qsub/request.h"
#include "cli/qsub/selectors.h"

#define PBS_MARKER "#PBS"
#define PBS_VERSION "23.06.06"

/* PBS exits with the low byte of its error's number. */
enum pbs_status {
    PBS_USAGE = 2,
    PBS_JOB_FINISHED = 35,
    PBS_UNKNOWN_JOB = 153,
    PBS_UNAUTHORIZED = 159,
    PBS_BAD_STATE = 168,
    PBS_UNKNOWN_QUEUE = 170,
};

/* These share their names with Grid Engine's. `script` is what cli/dialect.c has read, if anything. */
int pbs_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script);
int pbs_qalter(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qdel(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qhold(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qrls(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qselect(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qstat(struct invocation *cmd, struct cluster_cache *cache);
/* Whether qstat's words are all options of PBS's. */
bool pbs_qstat_accepts(const struct invocation *cmd);

struct option_parser pbs_parser(struct arena *arena, const struct option_table *table, void *target);
/* Answers --help or --version, or reads the options. False if the command is then to exit with *status. */
bool pbs_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status);
/* Prints "NAME: " and the error, after PBS's own words for it, and returns PBS's status for it. */
int pbs_fail(const struct invocation *cmd, const struct error *err);

/* What ids end in. */
const char *pbs_server(struct cluster_cache *cache);
/* "12.SERVER", or with `index`, which may be empty, "12[INDEX].SERVER". */
const char *pbs_id(struct cluster_cache *cache, uint64_t family, const char *index);
/* Reads "12", "12[]", "12[3]" or "12[1-5]", each with any ".SERVER". */
bool pbs_read_id(struct arena *arena, const char *text, struct selector *selector);
/* Whether it is an id that could not be Grid Engine's. */
bool pbs_is_full_id(struct cluster_cache *cache, const char *text);
/* Reads the ids, and finds the last attempt of each job, whether it has ended or not. */
bool pbs_find(struct cluster_cache *cache, const string_vector *ids, selector_vector *selectors,
              struct error *err);
/* Fails, in PBS's words, for a pick that found nothing, or unless `ended_too`, only what has ended. */
bool pbs_check_found(struct cluster_cache *cache, const struct selector *selector, bool ended_too,
                     struct error *err);

/* Reads [[HOURS:]MINUTES:]SECONDS. */
bool pbs_read_duration(const char *text, int64_t *seconds);
/* In the largest unit that divides it: "954mb". */
struct short_text pbs_size_text(uint64_t bytes);
