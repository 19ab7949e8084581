/* Tests of the options that ask for GPUs, and of binding tasks to them. */
#include "base/size.h"
#include "model/gpu_binding.h"
#include "model/gpu_request.h"
#include "model/slurm_variables.h"
#include "unit.h"

#include <string.h>

TEST(gpu_counts_that_contradict_each_other_are_refused)
{
    static struct gres shard = { "shard", NULL, 1 }, both[] = { { "shard", NULL, 1 }, { "mps", NULL, 10 } };
    const struct {
        struct resources asked;
        const char *text;
    } cases[] = {
        { { .gpus = 1, .gpus_per_node = 2 }, "not a multiple" },
        { { .gpus = 3, .gpus_per_node = 2 }, "not a multiple" },
        { { 1, 1, .gpus = 2, .gpus_per_node = 1 }, "makes 2 nodes" },
        { { 2, 2, .gpus = 2, .gpus_per_node = 2 }, "makes 1 node," },
        { { .tasks = 1, .gpus = 2, .gpus_per_node = 1 }, "too many for --ntasks=1" },
        { { .tasks = 2, .gpus = 1, .gpus_per_task = 1 }, "makes 2 GPUs, but --gpus is 1" },
        { { .tasks = 1, .gpus = 2, .gpus_per_task = 1 }, "makes 1 GPU, but --gpus is 2" },
        { { .gpus = 3, .gpus_per_task = 2 }, "not a multiple" },
        { { .gpus_per_node = 1, .gpus_per_task = 2 }, "has 1 on each node" },
        { { .tasks_per_node = 2, .gpus_per_node = 1, .gpus_per_task = 1 }, "has 1 on each node" },
        { { 1, 1, .tasks = 2, .gpus_per_node = 1, .gpus_per_task = 1 }, "has 1 on each node" },
        { { .tasks = 2, .tasks_per_gpu = 2, .gpus_per_task = 1 }, "mutually exclusive" },
        { { .tasks = 4, .tasks_per_gpu = 2, .gpus = 1 }, "makes 2 GPUs, but --gpus is 1" },
        { { .tasks = 3, .tasks_per_gpu = 2 }, "not a multiple" },
        { { .tasks_per_gpu = 2 }, "needs a count" },
        { { .gpus = 1, .gres = { &shard, 1 } }, "either whole GPUs or shards" },
        { { .gpu_memory_bytes = GIB, .gres = { &shard, 1 } }, "given twice" },
        { { .gres = { both, 2 } }, "given twice" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_false(gpu_request_check_job(&cases[i].asked, &err));
        assert_string_equal(strstr(err.text, cases[i].text) ? cases[i].text : err.text, cases[i].text);
    }
}

TEST(gpu_counts_that_agree_are_taken)
{
    static const struct resources cases[] = {
        { .gpus = 4, .gpus_per_node = 2 },
        { 2, 2, .tasks = 8, .tasks_per_node = 4, .gpus = 8, .gpus_per_node = 4, .gpus_per_task = 1 },
        { .tasks = 1, .gpus_per_node = 2, .gpus_per_task = 1 },
        { .tasks = 2, .gpus_per_node = 1, .gpus_per_task = 1 },
        { .gpus = 2, .gpus_per_task = 1 },
        { .tasks = 3, .gpus = 2, .tasks_per_gpu = 2 },
        { .tasks = 4, .tasks_per_gpu = 2 },
        { .gpus = 2, .gpu_memory_bytes = GIB },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_string_equal(gpu_request_check_job(&cases[i], &err) ? "" : err.text, "");
    }
}

TEST(a_resource_with_an_empty_part_is_unreadable)
{
    AUTO_ARENA struct arena arena = { 0 };
    static const char *const texts[] = { "gpu:", "gpu::1", "gpu:a100:" };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(gres_parse(&arena, texts[i], &(gres_vector){ 0 }, &(struct error){ 0 }));
}

TEST(each_kind_of_binding_deals_out_the_steps_gpus)
{
    /* The step has four GPUs and three tasks. A "!" marks a binding that runs past the last GPU. */
    static const char *const cases[][2] = {
        { NULL, "1,3,5,7 1,3,5,7 1,3,5,7" }, { "verbose,NONE", "1,3,5,7 1,3,5,7 1,3,5,7" },
        { "closest", "5,7 5,7 5,7" },        { "per_task:1", "1 3 5" },
        { "per_task:2", "1,3 5,7 1,3!" },    { "single:2", "1 1 3" },
        { "map_gpu:3,0", "7 1 7" },          { "map:2*2,4", "5 5 1!" },
        { "mask_gpu:0x3,c", "1,3 5,7 1,3" }, { "mask:9", "1,7 1,7 1,7" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    const u32_vector gpus = { (uint32_t[]){ 1, 3, 5, 7 }, 4 }, near = { gpus.items + 2, 2 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct gpu_binding binding;
        AUTO_BUFFER struct buffer seen = { 0 };
        assert_true(gpu_binding_parse(&arena, cases[i][0], &binding, &(struct error){ 0 }));
        for (uint32_t task = 0; task < 3; task++) {
            bool overruns;
            struct node_alloc alloc = { .gpus = gpu_binding_apply(&arena, &binding, task, &gpus, &near,
                                                                  &overruns) };
            buffer_separate(&seen, " ");
            buffer_printf(&seen, "%s%s", node_alloc_gpu_list(&arena, &alloc), overruns ? "!" : "");
        }
        assert_string_equal(seen.data, cases[i][1]);
    }
}

TEST(a_binding_that_cannot_be_read_is_refused)
{
    AUTO_ARENA struct arena arena = { 0 };
    static const char *const texts[] = { "",         "foo",   "per_task:", "per_task:0", "single:x",
                                         "map_gpu:", "map:a", "mask:0",    "verbose,",   "per_task:99999" };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(gpu_binding_parse(&arena, texts[i], &(struct gpu_binding){ 0 }, &(struct error){ 0 }));
}
