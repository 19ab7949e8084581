#include "unit.h"

#include "base/text.h"
#include "node/agent/hardware.h"
#include "node/confine/cores.h"

/* Cores 0-3 and 4-7 are socket 0's two NUMA nodes. Core N has the threads 2N and 2N+1. */
#define TWO_SOCKETS "package:2 group:2 [numa] core:4 pu:2"

struct machine_in_use {
    struct arena arena;
    cpu_unit_vector cpus;
    uint32_t holders[64];
};

static void machine_free(struct machine_in_use *machine)
{
    arena_free(&machine->arena);
}

#define MACHINE(name, description)                            \
    CLEANUP(machine_free) struct machine_in_use name = { 0 }; \
    load(&name, description)

static void load(struct machine_in_use *machine, const char *description)
{
    struct topology topology;
    struct error err;
    setenv("HWLOC_SYNTHETIC", description, 1);
    assert_true(hardware_read_topology(&machine->arena, &topology, &err));
    unsetenv("HWLOC_SYNTHETIC");
    machine->cpus = topology.cores;
}

/* Returns the threads that the job gets, and marks them as held. */
static const char *give(struct machine_in_use *machine, struct core_request request)
{
    cpu_unit_vector chosen = cores_choose(&machine->arena, &machine->cpus, machine->holders, &request);
    struct thread_set threads = cores_threads(&chosen);
    for (size_t i = 0; i < machine->cpus.count; i++)
        machine->holders[i] += thread_set_has(&threads, machine->cpus.items[i].threads.items[0]);
    return thread_set_list(&machine->arena, &threads);
}

#define assert_given(machine, threads, ...) \
    assert_string_equal(give(&(machine), (struct core_request){ __VA_ARGS__ }), threads)

TEST(a_job_gets_whole_cores_in_the_tightest_numa_node_that_fits)
{
    MACHINE(machine, TWO_SOCKETS);
    assert_given(machine, "0-5", 3);
    assert_given(machine, "8-11", 2);
    assert_given(machine, "6-7", 1);
    assert_given(machine, "16-23", 4);
    assert_given(machine, "12-15", 2);
}

TEST(threads_of_a_core_need_not_be_numbered_side_by_side)
{
    MACHINE(machine, "package:1 core:4 pu:2(indexes=0,4,1,5,2,6,3,7)");
    assert_given(machine, "0-1,4-5", 2);
    assert_given(machine, "2", 1, .threads_per_core = 1);
    assert_given(machine, "3,7", 1);
}

TEST(a_job_too_large_for_a_numa_node_stays_in_a_socket)
{
    MACHINE(machine, TWO_SOCKETS);
    assert_given(machine, "0-11", 6);
    assert_given(machine, "16-25", 5);
}

TEST(a_job_goes_near_its_gpus)
{
    MACHINE(machine, TWO_SOCKETS);
    assert_given(machine, "24-27", 2, .near = { { 0xff000000 } });
    assert_given(machine, "16-17,28-31", 3, .near = { { 0xff000000 } });
}

TEST(a_memory_bound_job_is_spread_over_the_numa_nodes)
{
    MACHINE(machine, TWO_SOCKETS);
    assert_given(machine, "0,8,16,24", 4, .threads_per_core = 1, .spread = true);
}

TEST(where_threads_are_cpus_few_cores_are_broken)
{
    MACHINE(machine, "package:1 core:4 pu:2");
    machine.cpus = cores_split(&machine.arena, &machine.cpus);
    assert_given(machine, "0", 1);
    assert_given(machine, "2-3", 2);
    assert_given(machine, "1,4-5", 3);
}

TEST(a_full_node_shares_the_least_held_cores)
{
    MACHINE(machine, "package:1 core:3 pu:1");
    assert_given(machine, "0-1", 2);
    assert_given(machine, "0,2", 2);
    assert_given(machine, "1-2", 2);
}

TEST(tasks_are_bound_as_cpu_bind_says)
{
    static const struct {
        const char *bind;
        uint32_t tasks, cpus_per_task, index;
        const char *threads; /* NULL if the binding is refused. */
    } cases[] = {
        { NULL, 8, 0, 3, "6-7" },        { NULL, 2, 0, 1, "8-15" },
        { NULL, 2, 3, 1, "6-11" },       { NULL, 3, 0, 1, "0-15" },
        { NULL, 16, 1, 1, "0-15" },      { "none", 8, 0, 1, "0-15" },
        { "cores", 3, 0, 2, "4-5" },     { "cores", 2, 2, 1, "4-7" },
        { "threads", 16, 0, 1, "2" },    { "threads", 16, 0, 9, "3" },
        { "ldoms", 8, 0, 3, "4-7" },     { "sockets", 8, 0, 5, "8-15" },
        { "map_cpu:5,9", 3, 0, 2, "5" }, { "mask_cpu:0x3,0xf0000c", 2, 0, 1, "2-3" },
        { "map_cpu:40", 1, 0, 0, NULL },
    };
    MACHINE(machine, "package:2 group:2 [numa] core:2 pu:2");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cpu_binding binding;
        struct thread_set threads;
        struct error err;
        assert_true(cpu_binding_parse(&machine.arena, cases[i].bind, &binding, &err));
        struct task_cores layout = { &machine.cpus, &machine.cpus, cases[i].tasks, cases[i].cpus_per_task,
                                     &binding };
        assert_int_equal(cores_for_task(&layout, cases[i].index, &threads, &err), cases[i].threads != NULL);
        if (cases[i].threads)
            assert_string_equal(thread_set_list(&machine.arena, &threads), cases[i].threads);
        else
            assert_mentions(err.text, "which are 0-15");
    }
}

TEST(tasks_are_dealt_to_sockets_and_cores_as_the_distribution_says)
{
    static const struct {
        enum cpu_distribution sockets, cores;
        uint32_t cpus_per_task;
        const char *threads; /* Those of the first three tasks. */
    } cases[] = {
        { CPUS_IN_BLOCKS, CPUS_IN_BLOCKS, 2, "0-1 2-3 4-5" },
        { CPUS_CYCLIC, CPUS_IN_BLOCKS, 2, "0-1 8-9 2-3" },
        { CPUS_CYCLIC, CPUS_IN_BLOCKS, 3, "0-2 8-10 3-5" },
        { CPUS_FULL_CYCLIC, CPUS_IN_BLOCKS, 2, "0,8 1,9 2,10" },
        { CPUS_IN_BLOCKS, CPUS_CYCLIC, 1, "0 2 4" },
        { CPUS_CYCLIC, CPUS_CYCLIC, 1, "0 8 2" },
        { CPUS_IN_BLOCKS, CPUS_FULL_CYCLIC, 2, "0,2 4,6 1,3" },
    };
    MACHINE(machine, "package:2 core:4 pu:2");
    cpu_unit_vector cpus = cores_split(&machine.arena, &machine.cpus);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct task_cores layout = { &cpus,
                                     &cpus,
                                     3,
                                     cases[i].cpus_per_task,
                                     &(struct cpu_binding){ BIND_AUTO },
                                     cases[i].sockets,
                                     cases[i].cores };
        string_vector lists = { 0 };
        for (uint32_t task = 0; task < layout.tasks; task++) {
            struct thread_set threads;
            assert_true(cores_for_task(&layout, task, &threads, &(struct error){ 0 }));
            arena_push(&machine.arena, &lists, thread_set_list(&machine.arena, &threads));
        }
        assert_string_equal(text_join(&machine.arena, &lists, " "), cases[i].threads);
    }
}

static const char *list_of(struct arena *arena, u32_vector numbers)
{
    struct thread_set set = { 0 };
    thread_set_add_all(&set, &numbers);
    return thread_set_list(arena, &set);
}

TEST(cpus_are_numbered_by_their_places_or_else_from_what_is_free)
{
    MACHINE(machine, "package:2 core:2 pu:2");
    struct arena *arena = &machine.arena;
    assert_string_equal(
        list_of(arena, cores_places(arena, &machine.cpus, &(u32_vector){ (uint32_t[]){ 2, 3, 6 }, 3 })),
        "1,3");
    struct thread_set taken = { 0 };
    thread_set_add_all(&taken, &(u32_vector){ (uint32_t[]){ 0, 2 }, 2 });
    assert_string_equal(list_of(arena, cores_number(arena, &taken, 4, 2)), "1,3");
    assert_string_equal(list_of(arena, cores_number(arena, &taken, 4, 3)), "0-1,3");
}

TEST(a_set_of_threads_is_written_as_a_list_or_a_mask)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct thread_set set = { 0 };
    assert_string_equal(thread_set_mask(&arena, &set), "0x0");
    thread_set_add_all(&set, &(u32_vector){ (uint32_t[]){ 0, 2, 63, 64, 65 }, 5 });
    assert_string_equal(thread_set_list(&arena, &set), "0,2,63-65");
    assert_string_equal(thread_set_mask(&arena, &set), "0x38000000000000005");
}
