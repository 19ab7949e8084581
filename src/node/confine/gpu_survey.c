#include "node/confine/gpu_survey.h"

#include "base/text.h"

enum {
    /* The most that each call was measured to cost on an H100. */
    PROCESS_BUSY_COST_US = 2000,
    BUSY_COST_US = 3000,
    POWER_COST_US = 2000,
    ENERGY_COST_US = 3000,
    ACTIVITY_COST_US = 4000,
    /* With 0.3 ms a second for each GPU's processes, eight GPUs cost 0.7% of a core. */
    BUDGET_US_PER_S = 4500,
    GPUS_PER_BUDGET = 8,
    MAX_SAVED_US = 32000, /* This is enough for the first figures of eight GPUs. */
    /* A figure is read at most this often. */
    BUSY_INTERVAL_MS = 1000,
    ACTIVITY_INTERVAL_MS = 2000,
    /* After a GPU's processes have changed, its figures count as this many times more overdue. */
    CHANGE_FACTOR = 8,
    MAX_ROUND_GAP_MS = 3000, /* After a longer gap, the earlier counters say nothing of the present jobs. */
};

struct schedule {
    int64_t read_ms; /* 0 if the figure has never been read. */
    bool has_changed;
};

struct surveyed_gpu {
    char *uuid;
    struct gpu_reading reading; /* The reading has no processes, which each round lists afresh. */
    gpu_process_vector samples; /* The latest busy percentage of each process, on the heap. */
    uint64_t samples_since_us, pid_sum;
    bool had_processes; /* A process has been listed since the busy percentages were read. */
    struct schedule busy, activity;
    bool has_baseline; /* The driver's counters were read at `activity.read_ms`. */
    struct maybe energy_mj;

    /* These members last for one round. */
    const struct gpu_device *device;
    const struct gpu_sensors *sensors;
    gpu_process_vector listed;
    bool is_listed;
};

static void forget(struct surveyed_gpu *gpu)
{
    free(gpu->uuid);
    vector_free(&gpu->samples);
}

void gpu_survey_free(struct gpu_survey *survey)
{
    vector_each (gpu, &survey->gpus)
        forget(gpu);
    vector_free(&survey->gpus);
}

static struct surveyed_gpu *find_or_add(struct gpu_survey *survey, const char *uuid)
{
    vector_each (gpu, &survey->gpus) {
        if (text_equal(gpu->uuid, uuid))
            return gpu;
    }
    vector_push(&survey->gpus, (struct surveyed_gpu){ xasprintf("%s", uuid) });
    return &survey->gpus.items[survey->gpus.count - 1];
}

static void follow_devices(struct gpu_survey *survey, const gpu_device_vector *devices)
{
    vector_each (gpu, &survey->gpus)
        gpu->sensors = NULL;
    vector_each (device, devices) {
        struct surveyed_gpu *gpu = find_or_add(survey, device->uuid);
        gpu->device = device;
        gpu->sensors = survey->sensors_of(device);
    }
    for (size_t i = survey->gpus.count; i--;) {
        if (!survey->gpus.items[i].sensors) {
            forget(&survey->gpus.items[i]);
            survey->gpus.items[i] = survey->gpus.items[--survey->gpus.count];
        }
    }
}

static void list_processes(struct surveyed_gpu *gpu, struct arena *arena)
{
    gpu->listed = (gpu_process_vector){ 0 };
    gpu->is_listed = gpu->sensors->read_processes(gpu->device, arena, &gpu->listed);
    uint64_t pid_sum = 0;
    vector_each (process, &gpu->listed)
        pid_sum += process->pid;
    if (pid_sum != gpu->pid_sum)
        gpu->busy.has_changed = gpu->activity.has_changed = true;
    gpu->pid_sum = pid_sum;
    gpu->had_processes |= gpu->listed.count > 0;
}

static struct gpu_process *find_process(const gpu_process_vector *processes, uint32_t pid)
{
    vector_each (process, processes) {
        if (process->pid == pid)
            return process;
    }
    return NULL;
}

static bool read_samples(struct surveyed_gpu *gpu, struct arena *arena, int64_t *budget_us)
{
    gpu_process_vector all = { 0 };
    if (!gpu->sensors->read_process_busy)
        return false;
    *budget_us -= PROCESS_BUSY_COST_US;
    if (!gpu->sensors->read_process_busy(gpu->device, &gpu->samples_since_us, arena, &all))
        return false;
    vector_each (first, &all) {
        if (find_process(&gpu->samples, first->pid))
            continue;
        uint32_t sum = 0, count = 0;
        vector_each (sample, &all) {
            sum += sample->pid == first->pid ? MIN(sample->busy_percent, 100) : 0;
            count += sample->pid == first->pid;
        }
        vector_push(&gpu->samples, (struct gpu_process){ first->pid, .busy_percent = sum / MAX(count, 1) });
    }
    return true;
}

static bool has_work(const gpu_process_vector *samples)
{
    vector_each (sample, samples) {
        if (sample->busy_percent)
            return true;
    }
    return false;
}

/* One call is enough if it shows some process at work. Otherwise the whole GPU's percentage tells an idle GPU
 * from a driver that has no samples for the processes. */
static void read_busy(struct surveyed_gpu *gpu, int64_t now_ms, struct arena *arena, int64_t *budget_us)
{
    struct gpu_reading *reading = &gpu->reading;
    gpu->samples.count = 0;
    reading->busy_percent = 0;
    bool was_read = gpu->had_processes && read_samples(gpu, arena, budget_us);
    if (!has_work(&gpu->samples)) {
        *budget_us -= BUSY_COST_US;
        was_read |= gpu->sensors->read_busy(gpu->device, &reading->busy_percent);
        if (reading->busy_percent && !gpu->had_processes)
            read_samples(gpu, arena, budget_us);
    }
    reading->has_process_busy = was_read && (has_work(&gpu->samples) || !reading->busy_percent);
    reading->busy_ms = was_read ? now_ms : 0;
    gpu->had_processes = gpu->listed.count > 0;
    gpu->busy = (struct schedule){ now_ms };
}

/* Returns the average power since the previous call, if the GPU counts its energy. */
static struct maybe read_average_power(struct surveyed_gpu *gpu, int64_t span_ms, int64_t *budget_us)
{
    struct maybe before_mj = gpu->energy_mj;
    uint64_t mj = 0;
    if (!gpu->sensors->read_energy)
        return (struct maybe){ 0 };
    *budget_us -= ENERGY_COST_US;
    gpu->energy_mj.set = gpu->sensors->read_energy(gpu->device, &mj);
    gpu->energy_mj.value = (int64_t)mj;
    if (!before_mj.set || !gpu->energy_mj.set || gpu->energy_mj.value < before_mj.value || span_ms <= 0)
        return (struct maybe){ 0 };
    return maybe_of(1000 * (gpu->energy_mj.value - before_mj.value) / span_ms);
}

static void read_counters(struct surveyed_gpu *gpu, int64_t now_ms, int64_t *budget_us)
{
    struct gpu_reading *reading = &gpu->reading;
    reading->power_mw = read_average_power(gpu, now_ms - gpu->activity.read_ms, budget_us);
    double sm = 0, tensor = 0;
    *budget_us -= gpu->sensors->read_activity ? ACTIVITY_COST_US : 0;
    bool is_set = gpu->sensors->read_activity && gpu->sensors->read_activity(gpu->device, &sm, &tensor) &&
                  gpu->has_baseline;
    reading->sm_percent = (struct maybe){ is_set, is_set ? (int64_t)MIN(MAX(sm + 0.5, 0), 100) : 0 };
    reading->tensor_percent = (struct maybe){ is_set, is_set ? (int64_t)MIN(MAX(tensor + 0.5, 0), 100) : 0 };
    if (gpu->has_baseline)
        reading->activity_since_ms = gpu->activity.read_ms;
    else if (!gpu->sensors->read_power_limit(gpu->device, &reading->power_limit_mw))
        reading->power_limit_mw = 0;
    *budget_us -= gpu->has_baseline ? 0 : POWER_COST_US;
    gpu->has_baseline = true;
}

/* Counters give nothing until their second reading. So the first reading is of the present power alone, which
 * is cheap enough that even a short job gets its energy. */
static void read_activity(struct surveyed_gpu *gpu, int64_t now_ms, int64_t *budget_us)
{
    struct gpu_reading *reading = &gpu->reading;
    bool is_first = !gpu->activity.read_ms;
    reading->activity_ms = reading->activity_since_ms = now_ms;
    if (!is_first)
        read_counters(gpu, now_ms, budget_us);
    uint32_t milliwatts;
    *budget_us -= reading->power_mw.set ? 0 : POWER_COST_US;
    if (!reading->power_mw.set && gpu->sensors->read_power(gpu->device, &milliwatts))
        reading->power_mw = maybe_of(milliwatts);
    gpu->activity = (struct schedule){ now_ms, .has_changed = is_first };
}

/* Returns how many intervals have passed since the figure was read. It is due from about 1. */
static double overdue(const struct schedule *schedule, int64_t interval_ms, int64_t now_ms)
{
    if (!schedule->read_ms)
        return 1e9 / (double)interval_ms;
    return (double)(now_ms - schedule->read_ms) / (double)interval_ms *
           (schedule->has_changed ? CHANGE_FACTOR : 1);
}

/* Returns false if nothing is due. */
static bool read_most_overdue(struct gpu_survey *survey, int64_t now_ms, struct arena *arena)
{
    struct surveyed_gpu *chosen = NULL;
    bool is_busy = false;
    double most = 0.9;
    vector_each (gpu, &survey->gpus) {
        double busy = overdue(&gpu->busy, BUSY_INTERVAL_MS, now_ms);
        double activity = overdue(&gpu->activity, ACTIVITY_INTERVAL_MS, now_ms);
        if (MAX(busy, activity) > most) {
            chosen = gpu;
            is_busy = busy >= activity;
            most = MAX(busy, activity);
        }
    }
    if (chosen && is_busy)
        read_busy(chosen, now_ms, arena, &survey->budget_us);
    else if (chosen)
        read_activity(chosen, now_ms, &survey->budget_us);
    return chosen;
}

static struct gpu_reading describe(const struct surveyed_gpu *gpu, int64_t now_ms, struct arena *arena)
{
    struct gpu_reading reading = gpu->reading;
    reading.number = (uint32_t)gpu->device->number.value;
    reading.listed_ms = now_ms;
    reading.processes = gpu->listed;
    vector_each (sample, &gpu->samples) {
        struct gpu_process *listed = find_process(&reading.processes, sample->pid);
        if (listed)
            listed->busy_percent = sample->busy_percent;
        else
            arena_push(arena, &reading.processes, *sample);
    }
    return reading;
}

gpu_reading_vector gpu_survey_round(struct gpu_survey *survey, const gpu_device_vector *devices,
                                    int64_t now_ms, struct arena *arena)
{
    int64_t gap_ms = now_ms - survey->round_ms,
            budgets = (int64_t)number_divide_up(devices->count, GPUS_PER_BUDGET);
    if (gap_ms > MAX_ROUND_GAP_MS)
        gpu_survey_free(survey);
    survey->round_ms = now_ms;
    survey->budget_us =
        MIN(survey->budget_us + budgets * gap_ms * BUDGET_US_PER_S / 1000, budgets * MAX_SAVED_US);
    follow_devices(survey, devices);
    vector_each (gpu, &survey->gpus)
        list_processes(gpu, arena);
    while (survey->budget_us > 0 && read_most_overdue(survey, now_ms, arena)) {
    }
    gpu_reading_vector readings = { 0 };
    vector_each (gpu, &survey->gpus) {
        if (gpu->is_listed || gpu->reading.busy_ms)
            arena_push(arena, &readings, describe(gpu, now_ms, arena));
    }
    return readings;
}
