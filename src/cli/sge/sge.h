/* sge.h: declares Grid Engine's commands, and what those commands share: parsing, errors, job ids and
 * sizes. */
#pragma once

#include "cli/qsub/commands.h"
#include "cli/qsub/request.h"
#include "cli/qsub/selectors.h"

#define SGE_MARKER "#$"

/* PBS has commands of the same names, so cli/dialect.c chooses. `script` is the script that dialect.c has
 * read, if any. */
int sge_qsub(struct invocation *cmd, struct cluster_cache *cache, struct script script);
int sge_qalter(struct invocation *cmd, struct cluster_cache *cache);
int sge_qdel(struct invocation *cmd, struct cluster_cache *cache);
int sge_qhold(struct invocation *cmd, struct cluster_cache *cache);
int sge_qrls(struct invocation *cmd, struct cluster_cache *cache);
int sge_qselect(struct invocation *cmd, struct cluster_cache *cache);
int sge_qstat(struct invocation *cmd, struct cluster_cache *cache);
/* Whether Grid Engine's qstat knows every option on the command line. */
bool sge_qstat_accepts(const struct invocation *cmd);

/* Returns a parser for one table of options, with Grid Engine's syntax. */
struct option_parser sge_parser(struct arena *arena, const struct option_table *table, void *target);
/* Answers -help or --help, or else reads the options. Returns false if the command should now exit with
 * *status. */
bool sge_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status);
/* Prints the release on the first line, where tools expect it, and then the help. Returns 0. */
int sge_help(const struct invocation *cmd, const char *synopsis, const char *summary,
             const struct option_parser *parser);
/* Returns the error's text. If the cluster was unreachable, the text starts with the words by which tools
 * recognize that Grid Engine's master is down. */
const char *sge_error_text(struct arena *arena, const struct error *err);
/* Prints "error: " and the result of sge_error_text on stderr, and returns 1. */
int sge_fail(const struct invocation *cmd, const struct error *err);
/* Returns USER@HOST, which is how messages name the user who changed something. */
const char *sge_user_at_host(struct arena *arena);
/* Appends a selector for each item of a comma-separated list. An item is "12", "12.3", "12.1-9:2", a name
 * or a pattern. */
void sge_read_selectors(struct arena *arena, const char *list, selector_vector *selectors);
/* Reads a file of options, such as .sge_request. An `optional` file may be missing. The size of the file is
 * added to *bytes_read, which has a limit. */
bool sge_read_option_file(struct option_parser *parser, const char *path, bool optional, size_t *bytes_read,
                          struct error *err);
/* Returns the paths of a command's files of defaults: first the site's, such as "sge_request", and then
 * the user's, such as ~/.sge_request. */
string_vector sge_default_files(struct arena *arena, const char *name);
/* Writes indices as qstat lists an array's waiting tasks, as in "1,3-9:2". */
const char *sge_tasks_text(struct arena *arena, const struct ranges *tasks);
/* Returns the exit status that qacct and -sync report for an attempt. */
uint32_t sge_exit_status(const struct job *job);

/* Writes a size such as "4.492M", with this many decimals. */
struct short_text sge_size_text(uint64_t bytes, int decimals);
