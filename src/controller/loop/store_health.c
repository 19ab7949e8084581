#include "controller/loop/store_health.h"

#include "os/clock.h"

struct store_health {
    struct error error;
    int64_t writable_since_ms; /* On the steady clock. */
};

void store_health_open(struct controller *controller)
{
    controller->store_health = xcalloc(1, sizeof *controller->store_health);
    store_health_note_recovery(controller);
}

void store_health_close(struct controller *controller)
{
    free(controller->store_health);
}

const struct error *store_health_error(const struct controller *controller)
{
    const struct error *error = &controller->store_health->error;
    return error->code != ERR_NONE ? error : NULL;
}

bool store_health_check(const struct controller *controller, struct error *err)
{
    const struct error *error = store_health_error(controller);
    return !error || error_set(err, ERR_STORE, "%s", error->text);
}

void store_health_set_error(struct controller *controller, const struct error *error)
{
    controller->store_health->error = error ? *error : (struct error){ 0 };
}

void store_health_note_recovery(struct controller *controller)
{
    controller->store_health->writable_since_ms = clock_steady_ms();
}

int64_t store_health_writable_for_ms(const struct controller *controller)
{
    return clock_steady_ms() - controller->store_health->writable_since_ms;
}
