/* These tests check which of a node's free GPUs a job gets. */
#include "core/planner/gpu_choice.h"

#include "base/buffer.h"
#include "unit.h"

enum {
    GPUS = 6,
};

/* GPUs 0 and 2 have an NVLink, and so have 3 and 5. GPUs 0 to 2 are on one socket, and the rest on another.
 */
static uint32_t link_between(uint32_t a, uint32_t b)
{
    if (a / 3 != b / 3)
        return GPU_LINK_MACHINE;
    return a % 3 + b % 3 == 2 ? GPU_LINK_DIRECT : GPU_LINK_HOST_BRIDGE;
}

/* The GPUs are given as strings of digits. */
static void expect_choice(bool links_are_known, const char *free_gpus, size_t count, const char *expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gpu gpus[GPUS] = { 0 };
    for (uint32_t a = 0; links_are_known && a < GPUS; a++) {
        for (uint32_t b = 0; b < GPUS; b++)
            arena_push(&arena, &gpus[a].links, link_between(a, b));
    }
    u32_vector candidates = { 0 };
    for (const char *digit = free_gpus; *digit; digit++)
        arena_push(&arena, &candidates, (uint32_t)(*digit - '0'));
    gpu_choice_narrow(&(struct host){ .stored = &(struct node){ .gpus = { gpus, GPUS } } }, &candidates,
                      count);
    AUTO_BUFFER struct buffer chosen = { 0 };
    vector_each (device, &candidates)
        buffer_printf(&chosen, "%u", *device);
    assert_string_equal(buffer_text(&chosen), expected);
}

TEST(a_job_gets_the_best_connected_gpus)
{
    expect_choice(true, "012345", 2, "02");
    expect_choice(true, "12345", 2, "35");
    expect_choice(true, "12345", 3, "345");
    expect_choice(true, "0134", 4, "0134");
}

TEST(a_single_gpu_breaks_no_linked_pair)
{
    expect_choice(true, "012345", 1, "1");
    expect_choice(true, "035", 1, "0");
}

TEST(gpus_with_unknown_links_are_taken_by_number)
{
    expect_choice(false, "1245", 2, "12");
}
