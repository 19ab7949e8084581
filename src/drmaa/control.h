/* control.h: asks for the states of jobs, and changes them. */
#pragma once

#include "drmaa/session.h"

/* Applies one of the DRMAA_CONTROL_ actions to those of the jobs that it suits. */
int control_apply(struct call *call, job_key_vector *keys, int action, struct text_out out);
