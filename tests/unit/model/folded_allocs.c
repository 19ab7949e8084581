#include "model/folded_allocs.h"

#include "unit.h"

static struct allocation alike_nodes(struct arena *arena, uint32_t count)
{
    struct allocation allocation = { "all" };
    for (uint32_t i = 0; i < count; i++)
        arena_push(arena, &allocation.node_allocs,
                   (struct node_alloc){ arena_printf(arena, "n%u", i), 1, 8 });
    return allocation;
}

static struct allocation only(struct allocation whole, uint32_t index)
{
    whole.node_allocs = (typeof(whole.node_allocs)){ &whole.node_allocs.items[index], 1 };
    return whole;
}

TEST(alike_nodes_fold_to_one_kind)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct allocation whole = alike_nodes(&arena, 4000);
    struct folded_allocs folded = folded_allocs_of(&arena, &whole);
    assert_string_equal(folded.nodes, "n[0-3999]");
    assert_int_equal(folded.kinds.count, 1);
    assert_int_equal(folded.stretch_kinds.count, 1);
}

TEST(unfolding_gives_back_all_but_the_uuids_of_other_nodes)
{
    static const char *const names[] = { "n10",  "n9",   "n09", "n010", "gpu",
                                         "r1n2", "r2n2", "n11", "7",    "a-1.x" };
    AUTO_ARENA struct arena arena = { 0 };
    struct allocation whole = { "all" };
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        struct node_alloc alloc = { names[i], 1 + i / 4 % 2, 8, .released = i == 6 };
        arena_push(&arena, &alloc.gpus, i / 2 % 2);
        arena_push(&arena, &alloc.gpu_uuids, names[i]);
        arena_push(&arena, &whole.node_allocs, alloc);
    }
    struct folded_allocs folded = folded_allocs_of(&arena, &whole);
    assert_int_equal(folded.kinds.count, 5);
    struct allocation unfolded = only(whole, 3);
    assert_true(folded_allocs_unfold(&arena, &folded, 3, &unfolded));

    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        whole.node_allocs.items[i].gpu_uuids.count = i == 3;
    AUTO_BUFFER struct buffer wanted = { 0 }, got = { 0 };
    record_fingerprint(&allocation_type, &whole, &wanted);
    record_fingerprint(&allocation_type, &unfolded, &got);
    assert_int_equal(got.size, wanted.size);
    assert_memory_equal(got.data, wanted.data, got.size);
}

TEST(a_folded_list_that_contradicts_itself_is_refused)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct allocation whole = alike_nodes(&arena, 4), own = only(whole, 1);
    struct folded_allocs folded = folded_allocs_of(&arena, &whole);
    assert_false(folded_allocs_unfold(&arena, &folded, 4, &own));
    assert_false(folded_allocs_unfold(&arena, &folded, 1, &whole));
    for (uint32_t length = 3; length <= 5; length += 2) {
        folded.stretch_lengths.items[0] = length;
        assert_false(folded_allocs_unfold(&arena, &folded, 1, &own));
    }
    folded.stretch_lengths.items[0] = 4;
    folded.stretch_kinds.items[0] = 1;
    assert_false(folded_allocs_unfold(&arena, &folded, 1, &own));
}
