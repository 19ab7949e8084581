/* timer.h: a timer on a libevent loop, set in milliseconds, whose callback takes only its context. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct event_base;
struct timer;

/* The new timer is not set. Its callback may set, cancel or free the timer. */
struct timer *timer_new(struct event_base *base, void (*callback)(void *context), void *context);
void timer_free(struct timer *timer); /* Accepts NULL. */

/* Fires once after `delay_ms`, in place of any earlier setting. A negative delay counts as 0. */
void timer_in_ms(struct timer *timer, int64_t delay_ms);
/* As timer_in_ms, but a timer that is already set keeps its time. */
void timer_in_ms_unless_set(struct timer *timer, int64_t delay_ms);
/* Fires every `period_ms` until the timer is cancelled or set again. The next period starts when the timer
 * fires. */
void timer_every_ms(struct timer *timer, int64_t period_ms);
/* Fires once in the loop's present pass, before the loop polls again, in place of any earlier setting. */
void timer_now(struct timer *timer);
void timer_cancel(struct timer *timer);
/* Whether the timer has yet to fire. In the callback, this is true only for a periodic timer. */
bool timer_is_set(const struct timer *timer);
