#include "core/lifecycle/state.h"

void core_set_store_limit(struct core *core, struct store_limit limit)
{
    core->store_limit = limit;
}
