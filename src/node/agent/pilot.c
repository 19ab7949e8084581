#include "node/agent/pilot.h"

#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/saved_exits.h"
#include "wire/timer.h"

#include <stdlib.h>

enum {
    TICK_MS = 1000,
    /* Even with a shorter IdleTime, a pilot outlasts a restart of the controller. */
    MIN_IDLE_S = 5,
};

struct pilot {
    struct leave_plan *leave;
    struct timer *timer;
    const char *exits_path;
    int64_t idle_ms;
    int64_t needed_ms;    /* When the node last had a job or a controller. */
    struct buffer *exits; /* This is set only while the exits are being gathered. */
};

void pilot_note_exit(struct pilot *pilot, const struct run_exit *exit)
{
    if (pilot && pilot->exits)
        saved_exits_add(pilot->exits, exit);
}

static void save_exits(struct pilot *pilot)
{
    AUTO_BUFFER struct buffer exits = { 0 };
    struct error err;
    pilot->exits = &exits;
    runs_repeat_exits(pilot->leave->runs);
    pilot->exits = NULL;
    if (exits.size && pilot->exits_path && !file_replace(pilot->exits_path, buffer_bytes(&exits), 0600, &err))
        log_warning("the jobs that ended here without the controller will run again: %s", err.text);
}

static void on_tick(void *context)
{
    struct pilot *pilot = context;
    struct leave_plan *leave = pilot->leave;
    if (uplink_is_welcomed(leave->uplink) || !leave_all_runs_have_ended(leave)) {
        pilot->needed_ms = clock_steady_ms();
    } else if (!leave->ticker && clock_steady_ms() - pilot->needed_ms >= pilot->idle_ms) {
        log_info("this node is leaving: it has had no job and no controller for its pool's IdleTime");
        leave_begin_without_controller(leave);
    }
}

struct pilot *pilot_open(struct leave_plan *leave)
{
    uint32_t idle_s;
    const char *idle = getenv("ROTA_PILOT_IDLE_S");
    if (!idle || !number_parse_u32(idle, &idle_s))
        return NULL;
    struct pilot *pilot = xmalloc(sizeof *pilot);
    *pilot = (struct pilot){ leave, timer_new(leave->base, on_tick, pilot), getenv("ROTA_PILOT_EXITS"),
                             INT64_C(1000) * MAX(idle_s, MIN_IDLE_S), clock_steady_ms() };
    timer_every_ms(pilot->timer, TICK_MS);
    return pilot;
}

void pilot_close(struct pilot *pilot)
{
    if (!pilot)
        return;
    if (pilot->leave->is_without_controller)
        save_exits(pilot);
    timer_free(pilot->timer);
    free(pilot);
}
