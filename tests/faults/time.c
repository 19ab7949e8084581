/* The simulated clocks, timers and random numbers, and the trace that a replay prints. */
#include "world.h"

#include "os/clock.h"
#include "os/log.h"
#include "seeded.h"

#include <event2/event.h>
#include <stdarg.h>
#include <stdio.h>

#define START_OF_TIME_MS INT64_C(1700000000000)

struct event {
    struct heap_link link;
    int64_t due_ms;
    uint64_t sequence; /* Orders the events that are due at the same time. */
    struct event_base *host;
    event_callback_fn callback;
    void (*action)(void *context);
    void *context;
};

int64_t draw(int64_t bound)
{
    return seeded_below(&world.random, (uint32_t)bound);
}

void evutil_secure_rng_get_bytes(void *buf, size_t n)
{
    for (size_t i = 0; i < n; i++)
        ((char *)buf)[i] = (char)draw(256);
}

int64_t clock_steady_ms(void)
{
    return world.now_ms;
}

int64_t clock_steady_us(void)
{
    return 1000 * world.now_ms;
}

int64_t clock_wall_ms(void)
{
    return START_OF_TIME_MS + world.now_ms +
           (world.host == CONTROLLER_HOST ? world.controller_skew_ms : world.node_skew_ms);
}

static bool is_due_before(const struct heap_link *left, const struct heap_link *right)
{
    const struct event *a = CONTAINER_OF(left, struct event, link),
                       *b = CONTAINER_OF(right, struct event, link);
    return a->due_ms != b->due_ms ? a->due_ms < b->due_ms : a->sequence < b->sequence;
}

void time_begin(void)
{
    world.agenda.comes_before = is_due_before;
}

struct event *event_new(struct event_base *base, evutil_socket_t fd, short what, event_callback_fn callback,
                        void *context)
{
    (void)fd, (void)what;
    return arena_copy(&world.arena, &(struct event){ .host = base, .callback = callback, .context = context },
                      sizeof(struct event));
}

int event_add(struct event *ev, const struct timeval *timeout)
{
    ev->due_ms = world.now_ms + timeout->tv_sec * 1000 + timeout->tv_usec / 1000;
    ev->sequence = world.event_count++;
    heap_place(&world.agenda, &ev->link);
    return 0;
}

int event_del(struct event *event)
{
    heap_remove(&world.agenda, &event->link);
    return 0;
}

void event_active(struct event *ev, int res, short ncalls)
{
    (void)res, (void)ncalls;
    event_add(ev, &(struct timeval){ 0 });
}

/* The simulator ends each pass of the controller itself. */
int event_base_loopexit(struct event_base *base, const struct timeval *delay)
{
    (void)base, (void)delay;
    return 0;
}

void event_free(struct event *event)
{
    event_del(event);
}

void after_ms(int64_t wait_ms, void (*action)(void *context), void *context)
{
    struct event *event = event_new(NULL, -1, 0, NULL, context);
    event->action = action;
    event_add(event, &(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 });
}

void time_step(void)
{
    struct event *event = CONTAINER_OF(heap_first(&world.agenda), struct event, link);
    event_del(event);
    world.now_ms = event->due_ms;
    world.host = event->host;
    if (event->action)
        event->action(event->context);
    else
        event->callback(-1, EV_TIMEOUT, event->context);
}

PRINTF_LIKE(2, 0) static void print_line(const char *prefix, const char *format, va_list arguments)
{
    if (!world.verbose)
        return;
    printf("%8.3f %s", (double)world.now_ms / 1000, prefix);
    vprintf(format, arguments);
    putchar('\n');
}

void trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void log_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("log: ", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("error: ", format, arguments);
    va_end(arguments);
}
