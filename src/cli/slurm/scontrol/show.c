#include "cli/slurm/scontrol/show.h"

int scontrol_show(struct invocation *run, const struct scontrol_view *view, const string_vector *words)
{
    (void)view;
    return command_fail(run, 1, "invalid entity: %s", words->count ? words->items[0] : "(none)");
}
