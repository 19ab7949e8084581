/* These tests cover the copying of SQLite's write-ahead log in the background. */
#include "store/fixture.h"

#include "base/size.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t file_bytes(const char *path, const char *suffix)
{
    AUTO_FREE char *whole = xasprintf("%s%s", path, suffix);
    struct stat facts;
    assert_int_equal(stat(whole, &facts), 0);
    return (uint64_t)facts.st_size;
}

static uint64_t bytes_written_by_this_thread(void)
{
    char line[100] = "";
    FILE *counters = fopen("/proc/thread-self/io", "r");
    if (!counters)
        skip();
    while (!text_after(line, "wchar:"))
        assert_non_null(fgets(line, sizeof line, counters));
    fclose(counters);
    return strtoull(text_after(line, "wchar:"), NULL, 10);
}

static void put_payload(struct store *store, uint32_t number, size_t size)
{
    struct batch batch = { 0 };
    batch_put_payload(&batch, (struct bytes){ (const char *)&number, sizeof number },
                      (struct bytes){ arena_alloc(&batch.arena, size), size });
    commit(store, &batch);
}

TEST(a_commit_leaves_the_copying_of_the_log_to_another_thread)
{
    const char *path = spare_path();
    AUTO_STORE struct store *store = lead_at((struct store_place){ .path = path });
    uint64_t before = bytes_written_by_this_thread();
    put_payload(store, 0, 8 * MIB);
    assert_in_range(bytes_written_by_this_thread() - before, 8 * MIB, 12 * MIB);
    for (int tries = 0; file_bytes(path, "") < 8 * MIB; tries++) {
        assert_true(tries < 6000);
        usleep(10000);
    }
}

TEST(the_log_stays_short_and_loses_nothing_under_constant_commits)
{
    const char *path = spare_path();
    struct store *store = lead_at((struct store_place){ .path = path });
    for (uint32_t number = 0; number < 400; number++) {
        put_payload(store, number, 256 * KIB);
        assert_true(file_bytes(path, "-wal") < 70 * MIB);
    }
    store_close(store);
    AUTO_STORE struct store *next = lead_at((struct store_place){ .path = path });
    for (uint32_t number = 0; number < 400; number++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct bytes found;
        assert_fine(store_read_payload(next, (struct bytes){ (const char *)&number, sizeof number }, &arena,
                                       &found, &err));
        assert_int_equal(found.size, 256 * KIB);
    }
}
