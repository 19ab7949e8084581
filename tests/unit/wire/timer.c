/* These tests run timers on a real event loop. The loop returns when no timer is set, so no test depends on
 * speed. */
#include "unit.h"

#include "wire/timer.h"

#include <event2/event.h>

enum {
    NEVER_MS = 3600 * 1000
};

struct counter {
    struct timer *timer;
    int calls, cancel_at;
};

static void count_call(void *context)
{
    struct counter *counter = context;
    if (++counter->calls == counter->cancel_at)
        timer_cancel(counter->timer);
}

TEST(a_timer_fires_once_for_its_latest_setting)
{
    struct event_base *base = event_base_new();
    struct counter counter = { timer_new(base, count_call, &counter) };
    timer_every_ms(counter.timer, NEVER_MS);
    timer_in_ms(counter.timer, -5);
    timer_in_ms_unless_set(counter.timer, NEVER_MS);
    assert_true(timer_is_set(counter.timer));
    event_base_dispatch(base);
    assert_int_equal(counter.calls, 1);
    assert_false(timer_is_set(counter.timer));

    timer_in_ms(counter.timer, NEVER_MS);
    timer_now(counter.timer);
    event_base_dispatch(base);
    assert_int_equal(counter.calls, 2);

    timer_now(counter.timer);
    timer_cancel(counter.timer);
    event_base_dispatch(base);
    assert_int_equal(counter.calls, 2);
    timer_free(counter.timer);
    event_base_free(base);
}

TEST(a_periodic_timer_fires_until_its_callback_cancels_it)
{
    struct event_base *base = event_base_new();
    struct counter counter = { timer_new(base, count_call, &counter), .cancel_at = 3 };
    timer_every_ms(counter.timer, 1);
    event_base_dispatch(base);
    assert_int_equal(counter.calls, 3);
    timer_free(counter.timer);
    event_base_free(base);
}
