/* pass.h: keeps encrypted links from prolonging a pass of the loop.
 *
 * libevent puts off the callbacks of encrypted links when they are many, and EVLOOP_ONCE polls again until
 * none is left. Requests are served and commits begin only between passes, so busy nodes would hold up both.
 */
#pragma once

#include "controller/loop/state.h"

/* Ends the present pass before the loop polls again. Callbacks that were put off run in the next pass. */
void pass_end_soon(struct controller *controller);
