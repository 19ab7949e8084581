/* sge.h: Grid Engine's commands, and the words that they share. */
#pragma once

#include "cli/qsub/commands.h"
#include "cli/qsub/request.h"
#include "cli/qsub/selectors.h"

#define SGE_MARKER "#$"

/* These share their names with PBS's, so cli/dialect.c chooses. `script` is what it has read, if anything.
 */
int sge_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script);
int sge_qalter(struct invocation *cmd, struct cluster_cache *cache);
int sge_qdel(struct invocation *cmd, struct cluster_cache *cache);
int sge_qhold(struct invocation *cmd, struct cluster_cache *cache);
int sge_qrls(struct invocation *cmd, struct cluster_cache *cache);
int sge_qselect(struct invocation *cmd, struct cluster_cache *cache);
int sge_qstat(struct invocation *cmd, struct cluster_cache *cache);
/* Whether qstat's words are all options of Grid Engine's. */
bool sge_qstat_accepts(const struct invocation *cmd);

/* A parser of one table, with Grid Engine's syntax. */
struct option_parser sge_parser(struct arena *arena, const struct option_table *table, void *target);
/* Answers -help or --help, or reads the options. False if the command is then to exit with *status. */
bool sge_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status);
/* Prints the release, as tools expect on the first line, then the help. Returns 0. */
int sge_help(const struct invocation *cmd, const char *synopsis, const char *summary,
             const struct option_parser *parser);
/* rota's sentence, after the words by which tools know a master that is down. */
const char *sge_error_text(struct arena *arena, const struct error *err);
/* Prints "error: " and that on stderr, and returns 1. */
int sge_fail(const struct invocation *cmd, const struct error *err);
/* How messages name whoever has changed something. */
const char *sge_user_at_host(struct arena *arena);
/* Appends the jobs of a list with commas: "12", "12.3", "12.1-9:2", names and patterns. */
void sge_read_selectors(struct arena *arena, const char *list, selector_vector *selectors);
/* Reads a file of options, such as .sge_request. An `optional` one may be missing. */
bool sge_read_option_file(struct option_parser *parser, const char *path, bool optional, struct error *err);
/* The site's file of defaults for a command, then the user's: "sge_request" and ~/.sge_request. */
string_vector sge_default_files(struct arena *arena, const char *name);
/* As qstat lists an array's waiting tasks: "1,3-9:2". */
const char *sge_tasks_text(struct arena *arena, const struct ranges *tasks);
/* What qacct and -sync call an attempt's exit status. */
uint32_t sge_exit_status(const struct job *job);

/* "4.492M", with that many decimals. */
struct short_text sge_size_text(uint64_t bytes, int decimals);
