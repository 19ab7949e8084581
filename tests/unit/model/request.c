/* request.c: tests of the parts of a job's request: dependencies, constraints, counted resources and output
 * patterns. */
#include "base/size.h"
#include "model/feature.h"
#include "model/output_path.h"

#include "unit.h"

static void expect_dependency(const char *text, const char *shown)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer out = { 0 };
    struct dependency dependency;
    assert_true(dependency_parse(&arena, text, &dependency, &(struct error){ 0 }));
    dependency_format(&dependency, &out);
    assert_string_equal(buffer_text(&out), shown);
}

TEST(a_dependency_becomes_one_condition_for_each_job)
{
    expect_dependency("afterok:1:2_3,singleton", "afterok:1,afterok:2_3,singleton");
    expect_dependency("after:4+10?AfterNotOk:5_*", "after:4+10?afternotok:5");
    expect_dependency("aftercorr:1,2", "aftercorr:1,aftercorr:2");
    expect_dependency("afterok:12+1,afterany:12+0", "afterok:12,afterany:12");
    expect_dependency("7", "afterany:7");
    expect_dependency("0", "");
}

TEST(an_unreadable_dependency_is_refused)
{
    static const char *const texts[] = {
        "afterok",
        "afterok:",
        "afterok:0",
        "afterok:x",
        "afterok:1+",
        "afterok:1_",
        "before:1",
        ":",
        ":1",
        "singleton:1",
        "afterok:1,afterok:2?afterok:3",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct error err;
        assert_false(dependency_parse(&arena, texts[i], &(struct dependency){ 0 }, &err));
        assert_int_equal(err.code, ERR_DEPENDENCY);
    }
}

TEST(what_remains_of_a_dependency_leaves_out_what_is_met)
{
    AUTO_BUFFER struct buffer out = { 0 };
    struct condition conditions[] = {
        { .kind = CONDITION_AFTER_OK, .job = 1, .verdict = VERDICT_MET },
        { .kind = CONDITION_AFTER_OK, .job = 2, .verdict = VERDICT_FAILED },
        { .kind = CONDITION_AFTER_ANY, .job = 3, .on_array = true },
    };
    dependency_format_remaining(&(struct dependency){ .conditions = { conditions, 3, 0 } }, &out);
    assert_string_equal(buffer_text(&out), "afterok:2(failed),afterany:3_*(unfulfilled)");
}

TEST(a_constraint_binds_from_the_left_unless_it_has_parentheses)
{
    assert_true(constraint_met("big&(a100|h100)", "h100,big"));
    assert_false(constraint_met("big&(a100|h100)", "h100"));
    assert_true(constraint_met("big&a100|h100", "h100"));
    assert_false(constraint_met("h100|a100,big", "h100"));
    assert_true(constraint_met("(a&b)|((c)&d)", "c,d"));
    assert_false(constraint_met("big", "bigger"));
    assert_false(constraint_met("big", NULL));
}

TEST(brackets_in_a_constraint_give_alternatives)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 }, alternatives = constraint_alternatives(&arena, "big&[r1|(r2|r3)]");
    assert_true(constraint_check(&arena, "big&[r1|(r2|r3)]", &names, &(struct error){ 0 }));
    assert_string_equal(text_join(&arena, &names, " "), "big r1 r2 r3");
    assert_string_equal(text_join(&arena, &alternatives, " "), "big&(r1) big&((r2|r3))");
}

TEST(a_malformed_constraint_is_refused)
{
    static const char *const texts[] = {
        "",
        "a&",
        "|a",
        "(a",
        "a)",
        "(a]",
        "a b",
        "a(b)",
        "[a]&[b]",
        "a*2",
        "(((((((((((((((((a)))))))))))))))))",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        assert_false(constraint_check(&arena, texts[i], &(string_vector){ 0 }, &(struct error){ 0 }));
    }
}

TEST(counted_resources_have_an_optional_type_and_count)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer out = { 0 };
    gres_vector list = { 0 };
    struct error err;
    assert_true(gres_parse(&arena, "gpu,gres/gpu:A100:2,gpu:1g.5gb,disk:2K", &list, &err));
    gres_format(&list, &out);
    assert_string_equal(buffer_text(&out), "gpu:1,gpu:A100:2,gpu:1g.5gb:1,disk:2048");
    assert_int_equal(gres_count(&list, "gpu", NULL), 4);
    assert_int_equal(gres_count(&list, "gpu", "a100"), 2);
    static const char *const wrong[] = { ":2", "gpu:-1", "gpu:a:b", "gpu:a:1:2", "gpu:0.5", "gpu:a100:1.5" };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(gres_parse(&arena, wrong[i], &list, &err));
}

TEST(gpus_are_kept_apart_from_other_counted_resources)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct resources asked = { 0 };
    struct error err;
    assert_true(resources_set_gres(&arena, &asked, "gpu:a100:2,fpga:0,disk:3", &err));
    assert_int_equal(asked.gpus_per_node, 2);
    assert_string_equal(asked.gpu_type, "a100");
    assert_int_equal(asked.gres.count, 1);
    assert_false(resources_set_gres(&arena, &asked, "gpu:a100,gpu:h100", &err));
    assert_mentions(err.text, "names GPUs twice");
}

TEST(a_request_adds_up_over_its_nodes_and_never_wraps)
{
    assert_int_equal(resources_cpu_count(&(struct resources){ 0 }, 3), 3);
    assert_int_equal(resources_cpu_count(&(struct resources){ .tasks_per_node = 2, .cpus_per_task = 4 }, 3),
                     24);
    assert_int_equal(resources_cpu_count(&(struct resources){ .tasks = 50, .overcommit = true }, 2), 2);
    assert_int_equal(resources_cpu_count(&(struct resources){ .gpus_per_node = 2, .cpus_per_gpu = 3 }, 2),
                     12);
    assert_int_equal(resources_task_count(&(struct resources){ .gpus = 4, .tasks_per_gpu = 2 }, 1), 8);
    assert_int_equal(resources_gpu_count(&(struct resources){ .tasks = 3, .gpus_per_task = 2 }, 1), 6);
    assert_int_equal(resources_cpu_count(&(struct resources){ .tasks = 65536, .cpus_per_task = 65536 }, 1),
                     UINT32_MAX);
    assert_int_equal(memory_request_bytes((struct memory_request){ MEMORY_PER_CPU, GIB }, 4, 2, 0), 4 * GIB);
    assert_int_equal(memory_request_bytes((struct memory_request){ MEMORY_WHOLE_NODE, 0 }, 4, 2, GIB), GIB);
}

TEST(output_patterns_name_the_job_and_its_place)
{
    static const struct {
        const char *pattern, *path;
    } cases[] = {
        { "%x-%A_%3a.out", "/w/fit-10_007.out" },
        { "/l/%u/%N.%j.%s", "/l/ann/n1.12.batch" },
        { "%%j%q%", "/w/%j%q%" },
        { "a\\%j-%j", "/w/a%j-%j" },
        { "%99j", "/w/0000000012" },
    };
    struct job task = {
        .id = 12, .array_id = 10, .task = maybe_of(7), .spec = &(struct job_spec){ .name = "fit" }
    };
    struct path_facts facts = { .user = "ann", .node = "n1" };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(output_path_expand(&arena, cases[i].pattern, "/w", &task, &facts), cases[i].path);
    assert_string_equal(output_path_pattern(&task, STREAM_ERR), "slurm-%A_%a.out");
}
