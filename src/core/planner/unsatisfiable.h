/* unsatisfiable.h: explains, with the numbers, why a request could never run. */
#pragma once

#include "core/planner/demand.h"

/* Checks that the cluster has every generic resource, licence and feature that the request names. */
bool unsatisfiable_check_names(const struct inventory *inventory, const struct resources *asked,
                               struct error *err);
/* Fills `err` with what is lacking for a demand that does not fit even on an idle cluster. Always returns
 * false. */
bool unsatisfiable_explain(const struct demand *demand, struct error *err);
