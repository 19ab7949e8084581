#include "controller/loop/pass.h"

#include <event2/event.h>

void pass_end_soon(struct controller *controller)
{
    event_base_loopexit(controller->base, NULL);
}
