/* native.h: reads a template's native specification, which holds options of sbatch or of either qsub. */
#pragma once

#include "cli/qsub/cluster_cache.h"

#define NATIVE_MAX_BYTES ((size_t)64 * 1024)

/* Appends the words of the text, which are quoted as in a directive. */
bool native_split(struct arena *arena, const char *text, string_vector *words, struct error *err);
/* Works out whose options the command's words are. Fails if they fit no dialect. */
bool native_choose_dialect(const struct invocation *cmd, struct cluster_cache *cache, enum dialect *dialect,
                           struct error *err);
/* Fails if the parser has met a word that is neither an option nor a value. */
bool native_refuse_operands(const struct option_parser *parser, struct error *err);
