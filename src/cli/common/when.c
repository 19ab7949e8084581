#include "cli/common/when.h"

#include "base/timestamp.h"
#include "os/clock.h"

bool when_parse(const char *text, bool prefer_past, int64_t *when_ms, struct error *err)
{
    int64_t when_s;
    if (!timestamp_parse(text, clock_wall_ms() / 1000, prefer_past, &when_s, err))
        return false;
    *when_ms = 1000 * when_s;
    return true;
}
