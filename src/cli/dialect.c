/* Grid Engine and PBS both have commands named qsub, qstat, qdel and so on. This file decides which
 * dialect a command line is written in, and calls that dialect's command. */
#include "cli/qsub/commands.h"

#include "cli/common/directives.h"
#include "cli/pbs/request.h"
#include "cli/pbs/resource_list.h"
#include "cli/sge/complexes.h"
#include "cli/sge/request.h"

#include <string.h>

/* The signs of each dialect that a command line shows. */
struct evidence {
    bool grid_engine, pbs; /* The line has something that only this dialect knows. */
    /* `-l mem` hints at PBS. Some Grid Engine sites define `mem` too, so a script's directives outweigh
     * this hint. */
    bool asks_for_mem;
};

static void weigh_resources(struct arena *arena, const char *list, struct evidence *evidence)
{
    string_vector items = text_split(arena, list, ",");
    vector_each (item, &items) {
        const char *name = arena_copy(arena, *item, strcspn(*item, "="));
        bool in_grid_engine = complex_find(name), in_pbs = pbs_shape_knows(name);
        evidence->grid_engine |= in_grid_engine && !in_pbs;
        evidence->pbs |= in_pbs && !in_grid_engine;
        evidence->asks_for_mem |= text_equal(name, "mem");
    }
}

/* Weighs the value of an option that both dialects have. */
static void weigh_value(struct arena *arena, const char *option, const char *value, struct evidence *evidence)
{
    if (text_equal(option, "-l")) {
        weigh_resources(arena, value, evidence);
    } else if (text_equal(option, "-j") || text_equal(option, "-R")) {
        evidence->grid_engine |= *value == 'y';
        evidence->pbs |= *value == 'o' || *value == 'e';
    } else if (text_equal(option, "-t")) {
        evidence->pbs |= strpbrk(value, "%,") != NULL;
    }
}

static size_t value_count(const struct option_def *option)
{
    return option->two_values ? 2 : option->arg != NULL;
}

/* Reads the options of qsub or qalter, and returns the first operand, or NULL. */
static const char *weigh_request(const struct invocation *cmd, bool for_qalter, struct evidence *evidence)
{
    struct option_parser sge = sge_request_parser(cmd->arena, &(struct sge_request){ 0 }, for_qalter);
    struct option_parser pbs = pbs_request_parser(cmd->arena, &(struct pbs_request){ 0 }, for_qalter);
    for (size_t i = 0; i < cmd->words.count; i++) {
        const char *word = cmd->words.items[i],
                   *next = i + 1 < cmd->words.count ? cmd->words.items[i + 1] : "";
        if (*word != '-' || !word[1])
            return word;
        const char *name = word + 1 + (word[1] == '-');
        const struct option_def *in_sge = options_find(&sge, name), *in_pbs = options_find(&pbs, name);
        if (!in_pbs && !word[2])
            in_pbs = options_find_letter(&pbs, word[1]);
        if (in_sge && in_pbs)
            weigh_value(cmd->arena, word, next, evidence);
        evidence->grid_engine |= in_sge && !in_pbs;
        /* Only PBS lets a value follow its letter at once, as in -lwalltime=60, or a command follow "--". */
        evidence->pbs |= !in_sge && (in_pbs || strchr("lJWNqAoej-", word[1]));
        i += in_sge ? value_count(in_sge) : in_pbs ? value_count(in_pbs) : 0;
    }
    return NULL;
}

static bool chooses_pbs(struct cluster_cache *cache, struct evidence evidence)
{
    if (evidence.grid_engine || evidence.pbs)
        return !evidence.grid_engine;
    return evidence.asks_for_mem || cluster_cache_default_dialect(cache) == DIALECT_PBS;
}

enum dialect qsub_dialect_of_options(const struct invocation *cmd, struct cluster_cache *cache)
{
    struct evidence evidence = { 0 };
    weigh_request(cmd, false, &evidence);
    return chooses_pbs(cache, evidence) ? DIALECT_PBS : DIALECT_GRID_ENGINE;
}

int qsub_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct evidence evidence = { 0 };
    struct qsub_request request = { 0 };
    const char *path = weigh_request(cmd, false, &evidence);
    /* If the script cannot be read, the chosen dialect reports that in its own words. */
    if (!evidence.grid_engine && !evidence.pbs && !qsub_wants_help(cmd) &&
        qsub_load_script(cmd->arena, path, &request, &(struct error){ 0 })) {
        bool has_sge = directives_find(cmd->arena, &request.script, SGE_MARKER).count;
        bool has_pbs = directives_find(cmd->arena, &request.script, PBS_MARKER).count;
        evidence.grid_engine = has_sge && !has_pbs;
        evidence.pbs = has_pbs && !has_sge;
    }
    return (chooses_pbs(&cache, evidence) ? pbs_qsub : sge_qsub)(cmd, &cache, request.script);
}

static bool names_pbs_job(const struct invocation *cmd, struct cluster_cache *cache)
{
    vector_each (word, &cmd->words) {
        if (pbs_is_full_id(cache, *word))
            return true;
    }
    return false;
}

int qalter_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct evidence evidence = { .pbs = names_pbs_job(cmd, &cache) };
    weigh_request(cmd, true, &evidence);
    return (chooses_pbs(&cache, evidence) ? pbs_qalter : sge_qalter)(cmd, &cache);
}

typedef int dialect_command(struct invocation *cmd, struct cluster_cache *cache);

static int run_by_ids(struct invocation *cmd, dialect_command *sge, dialect_command *pbs)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct evidence evidence = { .grid_engine = strings_contain(&cmd->words, "-u"),
                                 .pbs = names_pbs_job(cmd, &cache) };
    vector_each (word, &cmd->words)
        evidence.pbs |= text_after(*word, "-W") || text_equal(*word, "-x");
    return (chooses_pbs(&cache, evidence) ? pbs : sge)(cmd, &cache);
}

int qdel_main(struct invocation *cmd)
{
    return run_by_ids(cmd, sge_qdel, pbs_qdel);
}

int qhold_main(struct invocation *cmd)
{
    return run_by_ids(cmd, sge_qhold, pbs_qhold);
}

int qrls_main(struct invocation *cmd)
{
    return run_by_ids(cmd, sge_qrls, pbs_qrls);
}

int qstat_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    bool fits_sge = sge_qstat_accepts(cmd), fits_pbs = pbs_qstat_accepts(cmd);
    struct evidence evidence = { fits_sge && !fits_pbs, fits_pbs && !fits_sge };
    return (chooses_pbs(&cache, evidence) ? pbs_qstat : sge_qstat)(cmd, &cache);
}

/* Grid Engine's qselect lists queues, while PBS's qselect lists jobs. */
int qselect_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct evidence evidence = { 0 };
    vector_each (word, &cmd->words) {
        bool in_sge = text_list_has("-qs,-pe,-U", *word);
        evidence.grid_engine |= in_sge;
        evidence.pbs |= **word == '-' && !in_sge && !text_list_has("-q,-l,-help,--help", *word);
    }
    return (chooses_pbs(&cache, evidence) ? pbs_qselect : sge_qselect)(cmd, &cache);
}
