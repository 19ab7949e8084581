/* controller.h: the life of a controller that leads: taking over the store, running the event loop, and
 * closing. */
#pragma once

#include "controller/standby.h"

/* Takes the leadership. On success the controller is listening. Call controller_close whatever the result. */
bool controller_take_over(struct controller *controller, struct standby_state *candidate,
                          struct leadership *leadership, struct error *err);
/* Returns when the controller has stopped, has failed, or has lost the lead. */
void controller_run(struct controller *controller);
void controller_close(struct controller *controller);
