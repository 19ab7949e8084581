/* gpu_measures.c: tests of how GPUs are read within a budget, and of what a run is credited with. */
#include "base/size.h"
#include "base/text.h"
#include "node/confine/gpu_survey.h"
#include "node/confine/gpu_tally.h"
#include "unit.h"

enum {
    START_MS = 100000,
    OWN_PID = 10,
    OTHER_PID = 20,
    HIDDEN_PID = 30,
    GPUS = 8,
};

/* The driver's state. All of its GPUs have the same load. */
static struct driver {
    int64_t now_ms, spent_us;
    struct gpu_process processes[2];
    uint32_t watts, sm_percent;
    uint64_t energy_mj;
    bool lacks_list, lacks_process_busy, lacks_energy, lacks_activity;
    bool has_no_samples; /* The call for each process succeeds, but gives nothing. */
} driver;

static bool read_processes(const struct gpu_device *gpu, struct arena *arena, gpu_process_vector *processes)
{
    (void)gpu;
    driver.spent_us += 300;
    for (size_t i = 0; i < COUNT_OF(driver.processes) && !driver.lacks_list; i++) {
        if (driver.processes[i].pid)
            arena_push(arena, processes,
                       (struct gpu_process){ driver.processes[i].pid, driver.processes[i].memory_bytes });
    }
    return !driver.lacks_list;
}

static bool read_process_busy(const struct gpu_device *gpu, uint64_t *since_us, struct arena *arena,
                              gpu_process_vector *samples)
{
    (void)gpu;
    *since_us = 1000 * (uint64_t)driver.now_ms;
    driver.spent_us += 2000;
    for (size_t i = 0; i < COUNT_OF(driver.processes) && !driver.lacks_process_busy; i++) {
        if (driver.processes[i].busy_percent && !driver.has_no_samples)
            arena_push(arena, samples, driver.processes[i]);
    }
    return !driver.lacks_process_busy;
}

static bool read_busy(const struct gpu_device *gpu, uint32_t *percent)
{
    (void)gpu;
    driver.spent_us += 3000;
    *percent = driver.processes[0].busy_percent + driver.processes[1].busy_percent;
    return true;
}

static bool read_energy(const struct gpu_device *gpu, uint64_t *millijoules)
{
    (void)gpu;
    driver.spent_us += 3000;
    *millijoules = driver.energy_mj;
    return !driver.lacks_energy;
}

static bool read_power(const struct gpu_device *gpu, uint32_t *milliwatts)
{
    (void)gpu;
    driver.spent_us += 2000;
    *milliwatts = 1000 * driver.watts;
    return true;
}

static bool read_activity(const struct gpu_device *gpu, double *sm_percent, double *tensor_percent)
{
    (void)gpu;
    driver.spent_us += 4000;
    *sm_percent = driver.sm_percent;
    *tensor_percent = driver.sm_percent / 2.0;
    return !driver.lacks_activity;
}

static const struct gpu_sensors *sensors_of(const struct gpu_device *gpu)
{
    static const struct gpu_sensors sensors = { read_processes, read_process_busy, read_busy,    read_energy,
                                                read_power,     read_power,        read_activity };
    (void)gpu;
    return &sensors;
}

struct bench {
    struct arena arena;
    struct gpu_survey survey;
    gpu_device_vector devices;
    struct gpu_tally tallies[GPUS];
};

#define BENCH(name, gpus, ...) \
    CLEANUP(bench_free) struct bench name = bench_new(gpus, (struct driver){ START_MS, __VA_ARGS__ })

static void start_run(struct bench *bench)
{
    for (uint32_t i = 0; i < GPUS; i++)
        bench->tallies[i] = gpu_tally_start((struct gpu_use){ .index = i }, driver.now_ms);
}

static struct bench bench_new(uint32_t gpus, struct driver state)
{
    struct bench bench = { .survey = { sensors_of } };
    driver = state;
    for (uint32_t i = 0; i < gpus; i++)
        arena_push(&bench.arena, &bench.devices,
                   (struct gpu_device){ maybe_of(i), .uuid = arena_printf(&bench.arena, "GPU-%u", i) });
    start_run(&bench);
    return bench;
}

static void bench_free(struct bench *bench)
{
    gpu_survey_free(&bench->survey);
    arena_free(&bench->arena);
}

static struct gpu_sighting sort_processes(const struct gpu_reading *reading)
{
    struct gpu_sighting sighting = { reading };
    vector_each (process, &reading->processes) {
        bool is_own = process->pid == OWN_PID;
        *(is_own ? &sighting.own_processes : &sighting.other_processes) += 1;
        *(is_own ? &sighting.own_bytes : &sighting.other_bytes) += process->memory_bytes;
        *(is_own ? &sighting.own_percent : &sighting.other_percent) += process->busy_percent;
        sighting.has_hidden |= process->pid == HIDDEN_PID;
    }
    return sighting;
}

/* Returns the use of the last GPU, which is the last to be read. */
static struct gpu_use pass(struct bench *bench, int seconds)
{
    while (seconds--) {
        AUTO_ARENA struct arena arena = { 0 };
        driver.now_ms += 1000;
        driver.energy_mj += UINT64_C(1000) * driver.watts;
        gpu_reading_vector readings =
            gpu_survey_round(&bench->survey, &bench->devices, driver.now_ms, &arena);
        vector_each (reading, &readings) {
            struct gpu_sighting sighting = sort_processes(reading);
            gpu_tally_count(&bench->tallies[reading->number], &sighting);
        }
    }
    return gpu_tally_total(&bench->tallies[bench->devices.count - 1], driver.now_ms);
}

#define TRAINING .processes = { { OWN_PID, 11 * GIB, 95 } }, .watts = 690, .sm_percent = 94

TEST(eight_busy_gpus_are_measured_for_under_one_per_cent_of_a_core)
{
    BENCH(bench, GPUS, TRAINING);
    struct gpu_use use = pass(&bench, 600);
    assert_in_range(driver.spent_us, 1, 600 * 8000);
    assert_int_equal(use.busy_ms, 600 * 950);
    assert_int_equal(use.energy_mj, 600 * 690 * 1000);
    assert_in_range(use.activity_ms, 570000, 600000);
    assert_int_equal(use.sm_ms, use.activity_ms * 94 / 100);
    assert_int_equal(use.tensor_ms, use.activity_ms * 47 / 100);
}

TEST(processes_that_come_and_go_do_not_raise_the_cost)
{
    BENCH(bench, GPUS, TRAINING);
    for (uint32_t second = 0; second < 600; second++) {
        driver.processes[1].pid = 1000 + second;
        pass(&bench, 1);
    }
    assert_in_range(driver.spent_us, 1, 600 * 8000);
}

TEST(a_short_job_on_eight_gpus_gets_its_busy_time_and_energy)
{
    BENCH(bench, GPUS, TRAINING);
    struct gpu_use use = pass(&bench, 2);
    assert_int_equal(use.busy_ms, 2 * 950);
    assert_int_equal(use.energy_mj, 2 * 690 * 1000);
}

TEST(a_strangers_work_memory_and_energy_are_not_credited)
{
    BENCH(bench, 1, .processes = { { OTHER_PID, 11 * GIB, 98 } }, .watts = 690, .sm_percent = 94);
    struct gpu_use use = pass(&bench, 6);
    assert_int_equal(use.watched_ms, 6000);
    assert_int_equal(use.busy_ms + use.memory_peak_bytes + use.energy_ms + use.activity_ms + use.unknown_ms,
                     0);
    assert_int_equal(use.others_memory_bytes, 11 * GIB);
}

TEST(neighbours_are_told_apart_only_if_the_driver_measures_each_process)
{
    for (int lacks = 0; lacks < 2; lacks++) {
        BENCH(bench, 1, .processes = { { OWN_PID, GIB, 30 }, { OTHER_PID, 11 * GIB, 60 } }, .watts = 690,
              .lacks_process_busy = lacks);
        struct gpu_use use = pass(&bench, 10);
        assert_int_equal(use.busy_ms, lacks ? 0 : 3000);
        assert_int_equal(use.unknown_ms, lacks ? 10000 : 0);
        assert_int_equal(use.memory_peak_bytes, GIB);
        assert_int_equal(use.others_memory_bytes, 11 * GIB);
        assert_int_equal(use.energy_mj, 0);
    }
}

TEST(nothing_is_credited_and_nothing_is_idle_while_the_processes_are_hidden)
{
    const struct driver drivers[] = {
        { .processes = { { HIDDEN_PID, GIB, 98 } } },
        { .processes = { { 0, GIB, 98 } }, .lacks_process_busy = true },
        { .processes = { { OWN_PID, GIB, 98 } }, .lacks_list = true, .lacks_process_busy = true },
    };
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        BENCH(bench, 1, .processes = { drivers[i].processes[0] }, .watts = 690,
              .lacks_list = drivers[i].lacks_list, .lacks_process_busy = drivers[i].lacks_process_busy);
        struct gpu_use use = pass(&bench, 10);
        assert_int_equal(use.unknown_ms, 10000);
        assert_int_equal(use.watched_ms + use.memory_peak_bytes + use.energy_mj, 0);
        assert_int_equal(bench.tallies[0].idle_since_ms, bench.tallies[0].busy_ms);
    }
}

TEST(a_driver_that_lacks_a_call_loses_only_that_figure)
{
    for (int lacks = 0; lacks < 4; lacks++) {
        BENCH(bench, 1, TRAINING, .lacks_list = lacks == 0, .lacks_process_busy = lacks == 1,
              .lacks_energy = lacks == 2, .lacks_activity = lacks == 3);
        struct gpu_use use = pass(&bench, 20);
        assert_int_equal(use.busy_ms, 20 * 950);
        assert_int_equal(use.energy_mj, 20 * 690 * 1000);
        assert_int_equal(use.memory_peak_bytes, driver.lacks_list ? 0 : 11 * GIB);
        assert_int_equal(!use.activity_ms, driver.lacks_activity);
    }
}

static int64_t idle_ms(const struct bench *bench)
{
    return MAX(bench->tallies[0].busy_ms - bench->tallies[0].idle_since_ms, 0);
}

TEST(a_busy_gpu_without_samples_is_not_idle)
{
    for (uint32_t has_neighbour = 0; has_neighbour < 2; has_neighbour++) {
        BENCH(bench, 1, .processes = { { OWN_PID, GIB, 95 }, { has_neighbour * OTHER_PID, GIB } },
              .has_no_samples = true);
        struct gpu_use use = pass(&bench, 20);
        assert_int_equal(use.busy_ms, has_neighbour ? 0 : 20 * 950);
        assert_int_equal(use.unknown_ms, has_neighbour ? 20000 : 0);
        assert_int_equal(idle_ms(&bench), 0);
    }
}

TEST(others_work_keeps_a_whole_gpu_from_being_idle_but_not_a_share)
{
    for (uint64_t share_gib = 0; share_gib <= 20; share_gib += 20) {
        BENCH(bench, 1, .processes = { { OTHER_PID, GIB, 95 } });
        bench.tallies[0].use.share_bytes = share_gib * GIB;
        assert_int_equal(pass(&bench, 20).busy_ms, 0);
        assert_int_equal(idle_ms(&bench) > 0, share_gib > 0);
    }
}

TEST(a_job_that_is_filling_its_gpus_memory_is_not_idle)
{
    BENCH(bench, 1, .processes = { { OWN_PID } });
    for (int second = 0; second < 20; second++) {
        driver.processes[0].memory_bytes += GIB;
        pass(&bench, 1);
    }
    assert_int_equal(idle_ms(&bench), 0);
    pass(&bench, 20);
    assert_in_range(idle_ms(&bench), 15000, 20000);
}

TEST(the_time_before_the_first_work_is_start_up)
{
    BENCH(bench, 1, .watts = 100);
    pass(&bench, 4);
    assert_int_equal(bench.tallies[0].idle_since_ms, START_MS);
    driver.processes[0] = (struct gpu_process){ OWN_PID, GIB, 100 };
    pass(&bench, 4);
    driver.processes[0].busy_percent = 0;
    struct gpu_use use = pass(&bench, 2);
    assert_int_equal(use.startup_ms, 4000);
    assert_int_equal(use.busy_ms, 4000);
    assert_int_equal(bench.tallies[0].idle_since_ms, START_MS + 8000);
}

TEST(a_run_gets_none_of_the_activity_of_the_run_before_it)
{
    BENCH(bench, GPUS, TRAINING);
    pass(&bench, 100);
    driver = (struct driver){ driver.now_ms, .watts = 70, .energy_mj = driver.energy_mj };
    start_run(&bench);
    struct gpu_use use = pass(&bench, 60);
    assert_int_equal(use.busy_ms + use.sm_ms, 0);
    assert_int_equal(use.energy_mj, 60 * 70 * 1000);
}

TEST(a_time_without_readings_is_neither_credited_nor_idle)
{
    BENCH(bench, 1, TRAINING);
    pass(&bench, 10);
    driver.now_ms += 3600000;
    driver.processes[0].busy_percent = 0;
    struct gpu_use use = pass(&bench, 1);
    assert_in_range(use.watched_ms, 10000, 16000);
    assert_in_range(use.energy_ms, 10000, 16000);
    assert_in_range(driver.now_ms - bench.tallies[0].idle_since_ms, 0, 1000);
}

TEST(others_are_blamed_only_for_memory_that_they_held_near_the_end)
{
    BENCH(bench, 1, .processes = { { OWN_PID, GIB }, { OTHER_PID, 74 * GIB } });
    pass(&bench, 1);
    driver.processes[1].pid = 0;
    assert_int_equal(pass(&bench, 5).others_memory_bytes, 74 * GIB);
    assert_int_equal(pass(&bench, 60).others_memory_bytes, 0);

    driver.processes[1].pid = OTHER_PID;
    pass(&bench, 1);
    driver.processes[0].pid = driver.processes[1].pid = 0;
    assert_int_equal(pass(&bench, 60).others_memory_bytes, 74 * GIB);
}

TEST(a_process_that_ends_between_two_measures_keeps_its_work)
{
    for (int seconds = 100; seconds < 110; seconds++) {
        BENCH(bench, GPUS, TRAINING);
        pass(&bench, seconds);
        driver.processes[0] = (struct gpu_process){ 0 };
        assert_int_equal(pass(&bench, 20).busy_ms, seconds * 950);
    }
}
