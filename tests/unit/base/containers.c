/* These tests cover the heap, the map, the list, vectors, arenas and buffers. */
#include "base/buffer.h"
#include "base/heap.h"
#include "base/list.h"
#include "base/map.h"
#include "base/number.h"

#include "seeded.h"
#include "unit.h"

#include <string.h>

struct timer {
    uint32_t due;
    bool queued;
    struct heap_link link;
};

static bool due_sooner(const struct heap_link *a, const struct heap_link *b)
{
    return CONTAINER_OF(a, struct timer, link)->due < CONTAINER_OF(b, struct timer, link)->due;
}

TEST(a_heap_gives_its_least_member_through_any_changes)
{
    struct timer timers[50] = { 0 };
    struct heap heap = { .comes_before = due_sooner };
    uint64_t seed = 1;
    for (int move = 0; move < 20000; move++) {
        struct timer *timer = &timers[seeded_below(&seed, COUNT_OF(timers))];
        if (heap_first(&heap) && seeded_below(&seed, 4) == 0)
            timer = CONTAINER_OF(heap_first(&heap), struct timer, link);
        timer->due = seeded_below(&seed, 200);
        timer->queued = seeded_below(&seed, 3);
        (timer->queued ? heap_place : heap_remove)(&heap, &timer->link);

        uint32_t min = UINT32_MAX;
        for (size_t i = 0; i < COUNT_OF(timers); i++)
            min = timers[i].queued ? MIN(min, timers[i].due) : min;
        const struct heap_link *first = heap_first(&heap);
        assert_int_equal(first ? CONTAINER_OF(first, struct timer, link)->due : UINT32_MAX, min);
    }
    heap_free(&heap);
}

TEST(a_map_behaves_as_an_array)
{
    char values[8], *expected[500] = { 0 };
    struct map map = { 0 };
    uint64_t seed = 1;
    for (int move = 0; move < 20000; move++) {
        uint64_t id = seeded_below(&seed, COUNT_OF(expected));
        assert_ptr_equal(map_get_id(&map, id << 40), expected[id]);
        expected[id] = seeded_below(&seed, 3) ? &values[seeded_below(&seed, sizeof values)] : NULL;
        map_put_id(&map, id << 40, expected[id]);
    }
    size_t visited = 0;
    map_each (entry, &map) {
        uint64_t key;
        memcpy(&key, entry->key, sizeof key);
        assert_ptr_equal(entry->value, expected[key >> 40]);
        expected[key >> 40] = NULL;
        visited++;
    }
    assert_int_equal(visited, map.count);
    for (size_t id = 0; id < COUNT_OF(expected); id++)
        assert_null(expected[id]);
    map_free(&map, NULL);
}

TEST(a_map_copies_its_keys)
{
    char key[] = "n1";
    struct map map = { 0 };
    map_put_text(&map, key, xstrdup("first"));
    key[1] = '2';
    assert_string_equal(map_get_text(&map, "n1"), "first");
    assert_null(map_get_text(&map, "n2"));
    assert_null(map_get_text(&map, "n"));
    map_free(&map, free);
}

TEST(a_list_can_lose_a_member_while_it_is_walked)
{
    struct list_link links[4] = { 0 };
    struct list list = { 0 };
    for (size_t i = 1; i < COUNT_OF(links); i++)
        list_append(&list, &links[i]);
    list_insert_after(&list, NULL, &links[0]);
    list_each (link, &list) {
        if (link == &links[0] || link == &links[3])
            list_remove(&list, link);
    }
    assert_true(list.first == &links[1] && links[1].next == &links[2] && !links[2].next);
    assert_true(list.last == &links[2] && links[2].previous == &links[1] && !links[1].previous);
}

TEST(pushing_onto_a_borrowed_vector_leaves_the_lender_alone)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint32_t lent[] = { 1, 2, 3 };
    u32_vector vector = { .items = lent, .count = 2 };
    arena_push(&arena, &vector, 9);
    assert_memory_equal(vector.items, ((uint32_t[]){ 1, 2, 9 }), sizeof lent);
    assert_int_equal(lent[2], 3);
}

TEST(an_arena_gives_zeroed_and_aligned_blocks_of_any_size)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t size = 1; size < 300000; size = 2 * size + 1) {
        char *block = arena_alloc(&arena, size);
        assert_int_equal((uintptr_t)block % sizeof(uint64_t), 0);
        assert_int_equal(block[0] | block[size - 1], 0);
        memset(block, 0xff, size);
    }
}

TEST(formatted_text_is_whole_at_every_length)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (int length = 1; length < 600; length++) {
        AUTO_BUFFER struct buffer buffer = { 0 };
        buffer_add(&buffer, "ab");
        buffer_printf(&buffer, "%*d", length, 7);
        buffer_drop_front(&buffer, 2);
        assert_int_equal(buffer.size, length);
        assert_string_equal(buffer_text(&buffer), arena_printf(&arena, "%*d", length, 7));
    }
}
