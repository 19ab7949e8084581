/* These tests sort a reading that names a real child, as a shepherd in a pid namespace would. */
#include "node/confine/gpu_owners.h"

#include "unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELD_FILE "/proc/version"

enum {
    NO_SUCH_PID = INT32_MAX - 1
};

/* The child has HELD_FILE open, and holds 100 bytes on the GPU. */
static struct gpu_sighting sort(struct gpu_owners owners, bool with_stranger)
{
    int held = open(HELD_FILE, O_RDONLY | O_CLOEXEC);
    assert_true(held >= 0);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        for (;;)
            pause();
    }
    struct gpu_process processes[] = { { .pid = (uint32_t)child, .memory_bytes = 100 },
                                       { .pid = NO_SUCH_PID, .memory_bytes = 5 } };
    struct gpu_reading reading = { .listed_ms = 1, .processes = { processes, with_stranger ? 2 : 1 } };
    struct gpu_sighting sighting = gpu_owners_sort(&owners, &reading);
    sighting.reading = NULL;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    close(held);
    gpu_owners_free(&owners);
    return sighting;
}

TEST(a_process_without_the_driver_open_is_not_the_one_that_the_driver_means)
{
    struct gpu_owners owners = { .is_in_pid_namespace = true, .driver_files = "/nonexistent" };
    struct gpu_sighting sighting = sort(owners, false);
    assert_true(sighting.has_hidden && !sighting.own_bytes && !sighting.holder.memory_bytes);
    owners.driver_files = "/nonexistent," HELD_FILE;
    assert_int_equal(sort(owners, false).own_bytes, 100);
}

TEST(one_pid_of_the_host_discredits_the_others_only_in_a_pid_namespace)
{
    struct gpu_sighting sighting = sort((struct gpu_owners){ .is_in_pid_namespace = true }, true);
    assert_true(sighting.has_hidden && !sighting.own_bytes && !sighting.holder.memory_bytes);
    assert_int_equal(sort((struct gpu_owners){ 0 }, true).own_bytes, 100);
}
