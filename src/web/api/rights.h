/* rights.h: says what the caller may do to a job. The controller still checks every command, so these rights
 * only decide what is offered and counted. */
#pragma once

#include "web/api/api_call.h"

struct rights {
    bool is_owner, is_operator, is_coordinator;
};

/* For a job's owner, the rights do not say whether the owner is also a coordinator. */
bool rights_find(struct api_call *api, const struct job_spec *spec, struct rights *rights, struct error *err);
