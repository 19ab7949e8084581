/* planner.c: measures how fast the core alone dispatches an array, with and without many other waiting jobs.
 *
 * Usage: planner-bench [NODES [WAITING]]. Times are this process's CPU time, which also drives the core's
 * clock. */
#include "base/size.h"
#include "core/core.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>

enum {
    USERS = 1000,
    SHAPES = 200,
    TASKS = 100000,
    ENDS_PER_TURN = 64,
};

struct bench {
    struct core *core;
    VECTOR(struct running {
        struct run_id id;
        const char *node;
    })
    running;
    int64_t now_ms;
    size_t ended;
    double longest_slice_ms;
    struct arena arena;
};

static double cpu_ms(void)
{
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

static void submit(struct bench *bench, struct submission submission)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    submission.spec.name = "job";
    submission.spec.work_dir = "/";
    if (!core_submit(bench->core, bench->now_ms, &(struct caller){ 0 }, &submission, NULL, false, &arena,
                     &(struct admission){ 0 }, &err)) {
        fprintf(stderr, "%s\n", err.text);
        exit(1);
    }
}

/* Jobs that hold GPUs are left running. */
static void advance(struct bench *bench)
{
    double before_ms = cpu_ms();
    bench->now_ms = (int64_t)before_ms;
    core_advance(bench->core, bench->now_ms);
    bench->longest_slice_ms = MAX(bench->longest_slice_ms, cpu_ms() - before_ms);
    struct changes changes = core_take_changes(bench->core);
    vector_each (effect, &changes.effects) {
        if (effect->kind == EFFECT_LAUNCH && !job_gpu_count(effect->launch.job))
            vector_push(&bench->running, (struct running){ effect->launch.desired.run,
                                                           arena_strdup(&bench->arena, effect->node) });
    }
    arena_free(&changes.arena);
}

static void settle(struct bench *bench)
{
    do
        advance(bench);
    while (maybe_or(core_next_advance_ms(bench->core), INT64_MAX) <= bench->now_ms);
}

static double dispatch_rate(struct bench *bench, const char *title)
{
    double before_ms = cpu_ms();
    bench->longest_slice_ms = 0;
    submit(bench, (struct submission){ { .uid = USERS, .time_limit_s = maybe_of(60) },
                                       short_text_printf("1-%d", TASKS).text });
    for (size_t goal = bench->ended + TASKS; bench->ended < goal;) {
        advance(bench);
        for (int i = 0; i < ENDS_PER_TURN && bench->ended < bench->running.count; i++) {
            const struct running *run = &bench->running.items[bench->ended++];
            core_run_exited(bench->core, bench->now_ms, run->node, &(struct run_exit){ run->id });
        }
    }
    double rate = 1000 * TASKS / (cpu_ms() - before_ms);
    printf("%s: %.0f tasks a second, longest slice %.1f ms\n", title, rate, bench->longest_slice_ms);
    return rate;
}

static void add_nodes(struct bench *bench, unsigned count)
{
    struct gres gpu = { "gpu", NULL, 1 };
    const struct machine machine = { .hardware = { 8, .memory_bytes = 64 * GIB, .gres = { &gpu, 1 } },
                                     .incarnation = "bench" };
    for (unsigned i = 0; i < count; i++)
        core_node_connected(bench->core, bench->now_ms, short_text_printf("n%u", i).text, &machine,
                            &(run_id_vector){ 0 });
    submit(bench, (struct submission){ { .resources = { .gpus = 1, .memory = { MEMORY_PER_NODE, 40 * GIB } },
                                         .time_limit_s = maybe_of(86400) },
                                       short_text_printf("1-%u", count).text });
    settle(bench);
}

/* Half of the jobs wait for GPUs. The other half wait for memory on nodes that have CPUs free. */
static void add_waiting_jobs(struct bench *bench, unsigned count)
{
    size_t before_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
    double before_ms = cpu_ms();
    for (unsigned i = 0; i < count; i++) {
        unsigned shape = i / USERS * 7 % SHAPES;
        struct resources asked = { .min_nodes = 1 + shape % 4,
                                   .gpus_per_node = shape % 2,
                                   .memory = { MEMORY_PER_NODE, (shape % 2 ? 1 : 32) * GIB } };
        submit(bench,
               (struct submission){
                   { .uid = i % USERS, .resources = asked, .time_limit_s = maybe_of(60 * (1 + shape)) } });
        if (i % 256 == 0)
            advance(bench);
    }
    settle(bench);
    printf("%u waiting: %.0f submissions a second, %zu bytes each\n", count,
           1000 * count / (cpu_ms() - before_ms),
           (mallinfo2().uordblks + mallinfo2().hblkhd - before_bytes) / count);
}

int main(int count, char **words)
{
    uint32_t nodes = 10000, waiting = 1000000;
    if ((count > 1 && !number_parse_u32(words[1], &nodes)) ||
        (count > 2 && !number_parse_u32(words[2], &waiting)) || !nodes || !waiting) {
        fputs("Usage: planner-bench [NODES [WAITING]]\n", stderr);
        return 2;
    }
    struct bench bench = { core_new(config_load(NULL, NULL, &(struct error){ 0 }), 1, 1) };
    add_nodes(&bench, nodes);
    double alone = dispatch_rate(&bench, "Empty queue");
    add_waiting_jobs(&bench, waiting);
    printf("%.0f%% of an empty queue's rate\n", 100 * dispatch_rate(&bench, "Behind them") / alone);
    config_free(core_free(bench.core));
    vector_free(&bench.running);
    arena_free(&bench.arena);
    return 0;
}
