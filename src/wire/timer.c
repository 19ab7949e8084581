#include "wire/timer.h"

#include "base/alloc.h"
#include "base/number.h"

#include <event2/event.h>

struct timer {
    struct event *event;
    void (*callback)(void *context);
    void *context;
    struct maybe period_ms;
    bool is_set;
};

static void schedule(struct timer *timer, int64_t delay_ms)
{
    delay_ms = MAX(delay_ms, 0);
    timer->is_set = true;
    event_add(timer->event, &(struct timeval){ delay_ms / 1000, delay_ms % 1000 * 1000 });
}

static void on_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct timer *timer = context;
    timer->is_set = false;
    if (timer->period_ms.set)
        schedule(timer, timer->period_ms.value);
    timer->callback(timer->context);
}

struct timer *timer_new(struct event_base *base, void (*callback)(void *context), void *context)
{
    struct timer *timer = xmalloc(sizeof *timer);
    *timer = (struct timer){ evtimer_new(base, on_due, timer), callback, context };
    return timer;
}

void timer_free(struct timer *timer)
{
    if (!timer)
        return;
    event_free(timer->event);
    free(timer);
}

void timer_in_ms(struct timer *timer, int64_t delay_ms)
{
    timer->period_ms.set = false;
    schedule(timer, delay_ms);
}

void timer_in_ms_unless_set(struct timer *timer, int64_t delay_ms)
{
    if (!timer->is_set)
        timer_in_ms(timer, delay_ms);
}

void timer_every_ms(struct timer *timer, int64_t period_ms)
{
    timer->period_ms = maybe_of(period_ms);
    schedule(timer, period_ms);
}

void timer_now(struct timer *timer)
{
    timer_cancel(timer);
    timer->is_set = true;
    event_active(timer->event, EV_TIMEOUT, 0);
}

void timer_cancel(struct timer *timer)
{
    timer->is_set = timer->period_ms.set = false;
    event_del(timer->event);
}

bool timer_is_set(const struct timer *timer)
{
    return timer->is_set;
}
