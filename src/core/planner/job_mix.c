#include "core/planner/job_mix.h"

enum {
    RECENT_SUBMISSIONS = 1024,
    COMMON_JOBS = 64,
    WAITING_TALLIES_READ = 256,
    /* No more waiting jobs of one kind count, so that one long array does not hide all other work. */
    MAX_WAITING_WEIGHT = 256,
    /* The list is made again when one in so many of the recent submissions is newer than it. */
    STALE_DIVISOR = 16,
};

struct tally {
    struct shape *shape; /* The tally owns this copy. */
    uint64_t serial;     /* The serial orders tallies of equal weight. */
    size_t references;
    uint32_t recent;
    uint64_t waiting;
    struct list_link waiting_link;
    uint64_t version;    /* The last version of the list for which the tally was a candidate. */
    uint64_t generation; /* The inventory's generation when the demand was worked out. */
    bool can_run;
    struct demand demand;
};

typedef VECTOR(struct tally *) tally_vector;

struct job_mix {
    struct inventory *inventory;
    struct map tallies;
    uint64_t serials;
    struct list waiting; /* The tallies that have waiting jobs, those unchanged for longest first. */
    struct tally *recent[RECENT_SUBMISSIONS]; /* This ring holds a reference to each of its entries. */
    uint64_t submissions;

    struct common_jobs common;
    tally_vector listed; /* The list borrows the demands of these tallies, so it holds a reference to each. */
    uint64_t listed_submissions, generation;
};

struct job_mix *job_mix_new(struct inventory *inventory)
{
    struct job_mix *mix = xcalloc(1, sizeof *mix);
    mix->inventory = inventory;
    return mix;
}

struct tally *job_mix_acquire(struct job_mix *mix, const struct shape *shape)
{
    const struct shape timeless = { shape->partition, shape->resources };
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, &timeless, &key);
    struct tally *tally = map_get(&mix->tallies, key.data, key.size);
    if (!tally) {
        tally = xmalloc(sizeof *tally);
        *tally = (struct tally){ record_clone(&shape_type, &timeless), mix->serials++ };
        map_put(&mix->tallies, key.data, key.size, tally);
    }
    tally->references++;
    return tally;
}

static void free_tally(void *tally)
{
    free(((struct tally *)tally)->shape);
    free(tally);
}

void job_mix_release(struct job_mix *mix, struct tally *tally)
{
    if (--tally->references)
        return;
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&shape_type, tally->shape, &key);
    map_put(&mix->tallies, key.data, key.size, NULL);
    free_tally(tally);
}

void job_mix_free(struct job_mix *mix)
{
    map_free(&mix->tallies, free_tally);
    vector_free(&mix->common.jobs);
    vector_free(&mix->listed);
    free(mix);
}

void job_mix_count_submission(struct job_mix *mix, struct tally *tally)
{
    struct tally **oldest = &mix->recent[mix->submissions++ % RECENT_SUBMISSIONS];
    tally->references++;
    tally->recent++;
    if (*oldest) {
        (*oldest)->recent--;
        job_mix_release(mix, *oldest);
    }
    *oldest = tally;
}

void job_mix_count_waiting(struct job_mix *mix, struct tally *tally, int64_t change)
{
    if (tally->waiting)
        list_remove(&mix->waiting, &tally->waiting_link);
    tally->waiting += (uint64_t)change;
    if (tally->waiting)
        list_append(&mix->waiting, &tally->waiting_link);
}

static uint64_t weight_of(const struct tally *tally)
{
    return tally->recent + MIN(tally->waiting, MAX_WAITING_WEIGHT);
}

static int compare_weights(const void *a, const void *b)
{
    const struct tally *left = *(struct tally *const *)a, *right = *(struct tally *const *)b;
    int comparison = COMPARE(weight_of(right), weight_of(left));
    return comparison ? comparison : COMPARE(right->serial, left->serial);
}

static void add_candidate(struct job_mix *mix, struct tally *tally)
{
    if (tally->version != mix->common.version)
        vector_push(&mix->listed, tally);
    tally->version = mix->common.version;
}

/* Works out the demand in the first of the tally's partitions that could run its jobs. */
static bool can_run(struct inventory *inventory, struct tally *tally)
{
    if (tally->generation == inventory->generation)
        return tally->can_run;
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector partitions = text_split(&scratch, tally->shape->partition, ",");
    tally->generation = inventory->generation;
    tally->can_run = false;
    for (size_t i = 0; !tally->can_run && i < partitions.count; i++)
        tally->can_run = demand_work_out(&scratch, inventory, tally->shape, partitions.items[i],
                                         &tally->demand, &(struct error){ 0 });
    return tally->can_run;
}

static void list_common_jobs(struct job_mix *mix)
{
    vector_each (tally, &mix->listed)
        job_mix_release(mix, *tally);
    mix->listed.count = mix->common.jobs.count = 0;
    mix->common.version++;
    list_each (link, &mix->waiting) {
        if (mix->listed.count == WAITING_TALLIES_READ)
            break;
        add_candidate(mix, CONTAINER_OF(link, struct tally, waiting_link));
    }
    for (size_t i = 0; i < MIN(mix->submissions, RECENT_SUBMISSIONS); i++)
        add_candidate(mix, mix->recent[i]);
    vector_sort(&mix->listed, compare_weights);
    mix->listed.count = MIN(mix->listed.count, COMMON_JOBS);
    vector_each (each, &mix->listed) {
        struct tally *tally = *each;
        tally->references++;
        if (can_run(mix->inventory, tally))
            vector_push(&mix->common.jobs, (struct common_job){ &tally->demand, (double)weight_of(tally) });
    }
}

const struct common_jobs *job_mix_common_jobs(struct job_mix *mix)
{
    uint64_t lag = mix->submissions - mix->listed_submissions;
    if (mix->generation != mix->inventory->generation ||
        lag > MIN(mix->submissions, RECENT_SUBMISSIONS) / STALE_DIVISOR) {
        list_common_jobs(mix);
        mix->generation = mix->inventory->generation;
        mix->listed_submissions = mix->submissions;
    }
    return &mix->common;
}
