#include "core/policy/prediction.h"

#include "base/duration.h"

#include <string.h>

enum {
    RUNS_KEPT = 8,
    /* Tsafrir, Etsion and Feitelson found that the last two jobs predict as well as a longer history. */
    RUNS_AVERAGED = 2,
};

void prediction_learn(struct usage_record *record, struct past_run run)
{
    if (record->runs.count >= RUNS_KEPT)
        memmove(record->runs.items, record->runs.items + 1, --record->runs.count * sizeof run);
    vector_push(&record->runs, run);
}

/* Returns the mean length of the latest runs. If `like` is not NULL, only runs with its CPU count and time
 * limit count. */
static struct maybe mean_s(const struct usage_record *record, const struct past_run *like)
{
    int64_t sum_s = 0, count = 0;
    for (size_t i = record->runs.count; i-- > 0 && count < RUNS_AVERAGED;) {
        const struct past_run *run = &record->runs.items[i];
        if (!like || (run->cpus == like->cpus && run->limit_s == like->limit_s)) {
            sum_s += run->took_s;
            count++;
        }
    }
    return (struct maybe){ count > 0, sum_s / MAX(count, 1) };
}

struct maybe prediction_of(const struct usage_record *record, uint64_t cpus, int64_t limit_s)
{
    struct maybe predicted_s = mean_s(record, &(struct past_run){ (uint32_t)cpus, limit_s, 0 });
    if (!predicted_s.set)
        predicted_s = mean_s(record, NULL);
    predicted_s.value = MIN(predicted_s.value, limit_s);
    return predicted_s;
}

int64_t prediction_end_ms(int64_t start_ms, struct maybe predicted_s, int64_t latest_ms, int64_t now_ms)
{
    if (!predicted_s.set)
        return latest_ms;
    int64_t end_ms = start_ms + 1000 * predicted_s.value;
    if (end_ms <= now_ms)
        end_ms += 1000 * predicted_s.value;
    if (end_ms > now_ms)
        return MIN(end_ms, latest_ms);
    /* A job that is far past its prediction is unlike the user's other jobs. Such a job is expected to run to
     * its limit. With no limit, the job is assumed to be half done. */
    return latest_ms < 1000 * DURATION_UNLIMITED ? latest_ms : now_ms + MAX(now_ms - start_ms, 1000);
}
