#include "drmaa/native.h"

#include "cli/common/directive_line.h"
#include "cli/pbs/request.h"
#include "cli/qsub/commands.h"
#include "cli/sge/request.h"
#include "cli/slurm/submit/batch_options.h"
#include "drmaa/drmaa.h"

#include <string.h>

#define DIALECT_VARIABLE "ROTA_DRMAA_DIALECT"

bool native_split(struct arena *arena, const char *text, string_vector *words, struct error *err)
{
    if (strlen(text_or(text, "")) > NATIVE_MAX_BYTES)
        return error_set(err, ERR_TOO_LARGE, "it is longer than the limit of %zu bytes; shorten it",
                         NATIVE_MAX_BYTES);
    /* Unlike a directive, a specification may span lines, and has no comments. */
    AUTO_BUFFER struct buffer line = { 0 };
    for (const char *at = text_or(text, ""); *at; at++) {
        bool is_escape = *at == '\\' && at[1];
        if (is_escape || *at == '#')
            buffer_add(&line, "\\");
        at += is_escape;
        buffer_append(&line, *at == '\n' && !is_escape ? " " : at, 1);
    }
    string_vector found = directive_words(arena, buffer_text(&line));
    vector_each (word, &found)
        arena_push(arena, words, *word);
    return found.count || strspn(buffer_text(&line), DIRECTIVE_BLANKS) == line.size ||
           error_set(err, ERR_SYNTAX, "a quote is left open in [%.200s]; close it", text);
}

bool native_refuse_operands(const struct option_parser *parser, struct error *err)
{
    return !parser->operands.count ||
           error_set(err, ERR_SYNTAX, "\"%.60s\" is not an option; give the command in " DRMAA_REMOTE_COMMAND,
                     parser->operands.items[0]);
}

static bool fits(const struct invocation *cmd, enum dialect dialect, struct error *err)
{
    struct batch_request slurm = { 0 };
    struct sge_request sge = { 0 };
    struct pbs_request pbs = { 0 };
    struct option_parser parser = dialect == DIALECT_SLURM ? batch_options_parser(cmd->arena, &slurm)
                                  : dialect == DIALECT_PBS ? pbs_request_parser(cmd->arena, &pbs, false)
                                                           : sge_request_parser(cmd->arena, &sge, false);
    return options_parse(&parser, &cmd->words, err) && native_refuse_operands(&parser, err);
}

static bool read_chosen_dialect(const char *name, enum dialect *dialect, struct error *err)
{
    static const char *const names[] = {
        [DIALECT_SLURM] = "slurm", [DIALECT_GRID_ENGINE] = "sge", [DIALECT_PBS] = "pbs"
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *dialect = (enum dialect)i;
        if (text_equal_nocase(name, names[i]))
            return true;
    }
    return error_set(err, ERR_INVALID, DIALECT_VARIABLE " is \"%.40s\"; set it to slurm, sge or pbs", name);
}

bool native_choose_dialect(const struct invocation *cmd, struct cluster_cache *cache, enum dialect *dialect,
                           struct error *err)
{
    const char *chosen = getenv(DIALECT_VARIABLE);
    if (chosen && *chosen)
        return read_chosen_dialect(chosen, dialect, err);

    *dialect = DIALECT_SLURM;
    bool hints_at_qsub = false;
    vector_each (word, &cmd->words) {
        if (text_after(*word, "--"))
            return true;
        /* sbatch has these options too, but with meanings that few specifications intend. */
        hints_at_qsub |= text_list_has("-q,-S,-M,-V,-h,-v,-W,-wd,-hard,-soft,-shell", *word);
        /* sbatch would read these as -v with -e, and write the errors to a file named "rify" or "rbose". */
        if (text_list_has("-verify,-verbose", *word)) {
            *dialect = DIALECT_GRID_ENGINE;
            return true;
        }
    }
    struct error as_slurm, as_qsub;
    bool fits_slurm = fits(cmd, DIALECT_SLURM, &as_slurm);
    if (fits_slurm && !hints_at_qsub)
        return true;
    enum dialect of_qsub = qsub_dialect_of_options(cmd, cache);
    if (fits(cmd, of_qsub, &as_qsub)) {
        *dialect = of_qsub;
        return true;
    }
    return fits_slurm ||
           error_set(err, ERR_SYNTAX, "as options of qsub: %.350s. As options of sbatch: %.350s",
                     as_qsub.text, as_slurm.text);
}
