/* pbs.h: declares the commands of PBS and Torque, and what those commands share: job ids, errors,
 * durations and sizes. */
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

/* Grid Engine has commands of the same names, so cli/dialect.c chooses. `script` is the script that
 * dialect.c has read, if any. */
int pbs_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script);
int pbs_qalter(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qdel(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qhold(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qrls(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qselect(struct invocation *cmd, struct cluster_cache *cache);
int pbs_qstat(struct invocation *cmd, struct cluster_cache *cache);
/* Whether PBS's qstat knows every option on the command line. */
bool pbs_qstat_accepts(const struct invocation *cmd);

struct option_parser pbs_parser(struct arena *arena, const struct option_table *table, void *target);
/* Answers --help or --version, or else reads the options. Returns false if the command should now exit
 * with *status. */
bool pbs_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status);
/* Prints the command's name, PBS's own words for the error, and rota's text. Returns PBS's exit status for
 * the error. */
int pbs_fail(const struct invocation *cmd, const struct error *err);

/* Returns the server's name, with which job ids end. */
const char *pbs_server(struct cluster_cache *cache);
/* Returns "12.SERVER". If `index` is not NULL, returns "12[INDEX].SERVER", and `index` may be empty. */
const char *pbs_id(struct cluster_cache *cache, uint64_t family, const char *index);
/* Reads "12", "12[]", "12[3]" or "12[1-5]". Each may be followed by ".SERVER", with any server's name. */
bool pbs_read_id(struct arena *arena, const char *text, struct selector *selector);
/* Whether the text is a job id that can only be PBS's, and not Grid Engine's. */
bool pbs_is_full_id(struct cluster_cache *cache, const char *text);
/* Reads the ids, and finds the last attempt of each job, whether or not the job has ended. */
bool pbs_find(struct cluster_cache *cache, const string_vector *ids, selector_vector *selectors,
              struct error *err);
/* Fails, in PBS's words, if the selector found no job. Unless `ended_too` is set, also fails if every job
 * found has ended. */
bool pbs_check_found(struct cluster_cache *cache, const struct selector *selector, bool ended_too,
                     struct error *err);

/* Reads [[HOURS:]MINUTES:]SECONDS. */
bool pbs_read_duration(const char *text, int64_t *seconds);
/* Writes a size in the largest unit that divides it, as in "954mb". */
struct short_text pbs_size_text(uint64_t bytes);
