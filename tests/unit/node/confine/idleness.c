/* idleness.c: tests of what counts as a run's work. */
#include "node/confine/idleness.h"

#include "os/clock.h"
#include "unit.h"

enum {
    QUIET_MS = 60000
};

/* Returns whether a run that has been idle for a minute still is, when it has just used this much. */
static bool stays_idle(struct meter meter)
{
    int64_t now_ms = clock_steady_ms();
    struct idleness idleness = { .worked_ms = now_ms - QUIET_MS, .checked_ms = now_ms - 1000 };
    struct usage usage = { 0 };
    idleness_check(&idleness, &meter);
    idleness_finish(&idleness, &meter, &(struct arena){ 0 }, &usage);
    return idleness.worked_ms == now_ms - QUIET_MS && usage.idle_ms >= QUIET_MS;
}

TEST(polling_is_not_work_but_any_output_or_use_of_a_gpu_is)
{
    assert_true(stays_idle((struct meter){ 0 }));
    assert_true(stays_idle((struct meter){ .reaped.user_us = 10000, .usage.read_bytes = 5000 }));
    assert_false(stays_idle((struct meter){ .reaped.user_us = 60000000 }));
    assert_false(stays_idle((struct meter){ .usage.read_bytes = 1 << 30 }));
    assert_false(stays_idle((struct meter){ .usage.write_bytes = 1 }));
    assert_false(stays_idle((struct meter){ .usage.gpu_busy_ms = 1 }));
    assert_false(stays_idle((struct meter){ .usage.gpu_unknown_ms = 1 }));
}
