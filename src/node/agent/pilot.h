/* pilot.h: ends a pilot's agent that has neither a job nor a controller, because its node is being paid for.
 *
 * A pilot's boot script sets ROTA_PILOT_IDLE_S to the pool's IdleTime, and ROTA_PILOT_EXITS to the path for
 * wire/saved_exits.h. */
#pragma once

#include "node/agent/leave.h"

struct pilot;

/* Returns NULL unless the agent is a pilot's. `leave` must outlive the result. */
struct pilot *pilot_open(struct leave_plan *leave);
void pilot_close(struct pilot *pilot); /* Accepts NULL. */
/* Call this for every exit that the runs report while there is no controller to send it to. Accepts NULL. */
void pilot_note_exit(struct pilot *pilot, const struct run_exit *exit);
