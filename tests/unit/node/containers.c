/* These tests cover what no real runtime is tested with: Enroot's arguments, and those for GPUs. */
#include "unit.h"

#include "base/text.h"
#include "node/container/join.h"
#include "node/container/runtime.h"

#include <string.h>

static struct container_plan plan_of(struct arena *arena, const char *variables)
{
    struct container_plan plan = { arena,
                                   .environment = { arena, text_split(arena, variables, "\n") },
                                   .folder = "/own",
                                   .name = "box",
                                   .home = "/home/me",
                                   .root = "box",
                                   .kind = IMAGE_FOLDER };
    struct error err;
    assert_true(container_spec_parse(arena, &plan.environment.entries, &plan.spec, &err));
    return plan;
}

static const char *start_words(const struct runtime *runtime, struct container_plan *plan)
{
    string_vector words = { 0 };
    runtime->add_start(plan, &words);
    return text_join(plan->arena, &words, " ");
}

TEST(enroot_gets_mounts_as_fstab_lines_and_switches_as_variables)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct container_plan plan = plan_of(
        &arena,
        "PYXIS_CONTAINER_MOUNTS=/my data:/data:ro+rprivate,tmpfs:/t\nPYXIS_CONTAINER_ENV=SET,UNSET\nSET=1\n"
        "PYXIS_CONTAINER_READONLY=1\nPYXIS_CONTAINER_REMAP_ROOT=yes");
    assert_string_equal(start_words(&enroot_runtime, &plan),
                        "start --conf /own/enroot.conf --env NVIDIA_VISIBLE_DEVICES=void "
                        "--mount /my\\040data:/data:none:x-create=auto,rbind,ro,rprivate "
                        "--mount tmpfs:/t:tmpfs:x-create=dir --env SET box");
    assert_string_equal(variables_get(&plan.environment, "ENROOT_ROOTFS_WRITABLE"), "n");
    assert_string_equal(variables_get(&plan.environment, "ENROOT_REMAP_ROOT"), "y");
    assert_null(variables_get(&plan.environment, "ENROOT_MOUNT_HOME"));
}

TEST(a_runtime_is_asked_for_the_gpu_driver_only_if_the_run_has_gpus)
{
    static const struct {
        const struct runtime *runtime;
        const char *words;
    } cases[] = { { &enroot_runtime, "NVIDIA_VISIBLE_DEVICES=all" },
                  { &apptainer_runtime, "--nv" },
                  { &podman_runtime, "--device=nvidia.com/gpu=all" } };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct container_plan plan = plan_of(&arena, "");
        assert_null(strstr(start_words(cases[i].runtime, &plan), cases[i].words));
        plan.has_nvidia_gpus = true;
        assert_mentions(start_words(cases[i].runtime, &plan), cases[i].words);
    }
}

TEST(an_image_cannot_change_a_tasks_gpus_or_rank)
{
    static const char image[] =
        "CUDA_VISIBLE_DEVICES=0,1\0SLURM_PROCID=0\0PMIX_INSTALL_PREFIX=/opt\0PATH=/image";
    AUTO_ARENA struct arena arena = { 0 };
    struct container_plan plan =
        plan_of(&arena, "CUDA_VISIBLE_DEVICES=1\nSLURM_PROCID=3\nPATH=/job\nLANG=de_DE");
    container_merge_variables(&plan.spec, (struct bytes){ image, sizeof image }, &plan.environment);
    assert_string_equal(variables_get(&plan.environment, "CUDA_VISIBLE_DEVICES"), "1");
    assert_string_equal(variables_get(&plan.environment, "SLURM_PROCID"), "3");
    assert_string_equal(variables_get(&plan.environment, "PMIX_INSTALL_PREFIX"), "/opt");
    assert_string_equal(variables_get(&plan.environment, "PATH"), "/image");
    assert_null(variables_get(&plan.environment, "LANG"));
}
