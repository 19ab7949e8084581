/* jobs.c: submits many separate jobs through the client library, from many threads, without the cost of a
 * process for each job. */
#include "load.h"

#include "base/size.h"
#include "client/client.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    SUBMITTERS = 64,
    SHAPES_PER_USER = 10,
};

struct flood {
    const char *name; /* With NULL, the jobs are plain jobs that wait for the job `gate`. */
    uint64_t gate;
    uint32_t count;
    atomic_uint taken;
    atomic_bool failed;
    struct error *err;
};

struct job_spec load_mixed_spec(const char *name, uint64_t number, struct arena *arena)
{
    uint32_t user = (uint32_t)(number % LOAD_USERS),
             shape = user + (uint32_t)(number / LOAD_USERS % SHAPES_PER_USER) * 7;
    const char *folder = arena_printf(arena, "/home/user%u/experiments/sweep", user);
    struct job_spec spec = {
        .uid = LOAD_FIRST_UID + user,
        .gid = LOAD_FIRST_UID + user,
        .name = arena_printf(arena, "%s-%" PRIu64, name, number),
        .resources = { .cpus_per_task = 1 + shape % 4,
                       .memory = { MEMORY_PER_NODE, (1 + shape % 5) * GIB },
                       .gpus_per_node = 1 },
        .time_limit_s = maybe_of((int64_t)3600 * (1 + shape % 24)),
        .work_dir = folder,
        .submit_dir = folder,
        .submit_host = "login1",
        .command = "train.sh",
    };
    arena_push(arena, &spec.arguments, arena_printf(arena, "--seed=%" PRIu64, number));
    spec.submit_line = arena_printf(arena, "sbatch -J %s train.sh %s", spec.name, spec.arguments.items[0]);
    return spec;
}

static uint64_t submit(struct client *client, struct submission submission, struct error *err)
{
    static const char script[] = "#!/bin/sh\nexec python train.py \"$@\"\n";
    AUTO_ARENA struct arena arena = { 0 };
    struct submit_request request = { submission,
                                      { script, sizeof script - 1 },
                                      .for_other_user = submission.spec.uid };
    const struct submit_reply *reply = client_submit(client, &request, &arena, err);
    return reply ? reply->id : 0;
}

/* Submits a job that waits for the job `after`, or a held job if `after` is 0. */
static uint64_t submit_plain(struct client *client, uint64_t after, struct error *err)
{
    struct condition condition = { CONDITION_AFTER_OK, after };
    return submit(client,
                  (struct submission){ { .name = "link", .work_dir = "/" },
                                       .dependency.conditions = { &condition, after != 0 },
                                       .hold = !after },
                  err);
}

static void *submit_part(void *context)
{
    struct flood *flood = context;
    struct error err;
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    bool fine = client;
    for (uint32_t number; fine && !flood->failed && (number = flood->taken++) < flood->count;) {
        AUTO_ARENA struct arena arena = { 0 };
        fine = flood->name
                   ? submit(client, (struct submission){ load_mixed_spec(flood->name, number, &arena) }, &err)
                   : submit_plain(client, flood->gate, &err);
    }
    if (!fine && !atomic_exchange(&flood->failed, true))
        *flood->err = err;
    return NULL;
}

static bool submit_all(struct flood *flood)
{
    pthread_t threads[SUBMITTERS];
    for (size_t i = 0; i < SUBMITTERS; i++) {
        if (pthread_create(&threads[i], NULL, submit_part, flood) != 0)
            abort();
    }
    for (size_t i = 0; i < SUBMITTERS; i++)
        pthread_join(threads[i], NULL);
    return !flood->failed;
}

bool load_mixed_jobs(const char *name, uint32_t count, struct error *err)
{
    return submit_all(&(struct flood){ .name = name, .count = count, .err = err });
}

bool load_dependent_jobs(uint32_t count, bool chained, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open(NULL, err);
    uint64_t first = client ? submit_plain(client, 0, err) : 0, last = first;
    for (uint32_t i = 0; chained && last && i < count; i++)
        last = submit_plain(client, last, err);
    printf("%" PRIu64 "\n", first);
    return last && (chained || submit_all(&(struct flood){ .gate = first, .count = count, .err = err }));
}
