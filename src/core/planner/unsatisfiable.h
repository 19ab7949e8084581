/* unsatisfiable.h: why a request could never run, with the numbers. */
#pragma once

#include "core/planner/demand.h"

/* Whether the cluster has every generic resource, licence and feature that is named. */
bool unsatisfiable_check_names(const struct inventory *inventory, const struct resources *asked,
                               struct error *err);
/* For a demand that has no place even on an idle cluster. Always false, with what it lacks in `err`. */
bool unsatisfiable_explain(const struct demand *demand, struct error *err);
