#include "cli/slurm/submit/distribution.h"

#include "unit.h"

TEST(a_distribution_is_spelled_out_as_slurm_does)
{
    static const char *const cases[][2] = {
        { "*", "block" },
        { "*:*:*", "block:cyclic:cyclic" },
        { "*:block:*", "block:block:block" },
        { "Cyclic:FCyclic,NoPack", "cyclic:fcyclic,nopack" },
        { "pack", "pack" },
        { "*,pack", "block,pack" },
        { "plane=3", "plane" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct task_distribution distribution;
        assert_true(distribution_parse(&arena, cases[i][0], NULL, &distribution));
        assert_string_equal(distribution.name, cases[i][1]);
    }
}

TEST(each_level_of_a_distribution_is_read)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct task_distribution read;
    assert_true(distribution_parse(&arena, "plane:fcyclic,pack", "4", &read));
    assert_true(read.nodes == DISTRIBUTION_PLANE && read.plane_size == 4 && read.packs);
    assert_true(read.sockets == CPUS_FULL_CYCLIC && read.cores == CPUS_FULL_CYCLIC);
    assert_true(distribution_parse(&arena, "cyclic", NULL, &read));
    assert_true(read.nodes == DISTRIBUTION_CYCLIC && read.sockets == CPUS_IN_BLOCKS && !read.packs);
}

TEST(a_malformed_distribution_is_refused)
{
    static const char *const cases[] = {
        "",          "**",      ",",     ",pack",   "block,",          "block,*",
        "block:",    "fcyclic", "plane", "plane=0", "block:arbitrary", "block:block:block:block",
        "pack,block"
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_false(distribution_parse(&arena, cases[i], NULL, &(struct task_distribution){ 0 }));
}
