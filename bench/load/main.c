/* main.c: implements rota-load, which generates the nodes, jobs and history for bench/scale. */
#include "load.h"

#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

static bool run(const char *verb, uint32_t count, const char *word, struct error *err)
{
    if (text_equal(verb, "nodes") && word)
        return load_nodes(word, count, err);
    if (text_equal(verb, "mixed") && word)
        return load_mixed_jobs(word, count, err);
    if (text_equal(verb, "history") && word)
        return load_history(word, count, err);
    if (text_equal(verb, "chain") || text_equal(verb, "fan"))
        return load_dependent_jobs(count, text_equal(verb, "chain"), err);
    return error_set(err, ERR_SYNTAX,
                     "usage: rota-load nodes N TOKEN | mixed N NAME | chain N | fan N | history N DIR");
}

int main(int argc, char **argv)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    signal(SIGPIPE, SIG_IGN);
    uint32_t count = 0;
    struct error err;
    bool counted = argc > 2 && number_parse_u32(argv[2], &count) && count;
    if (run(counted ? argv[1] : NULL, count, argc > 3 ? argv[3] : NULL, &err))
        return 0;
    fprintf(stderr, "rota-load: %s\n", err.text);
    return 1;
}
