/* doctor.h: `rota doctor`, which checks a cluster's set-up and gives the cure for what is missing. */
#pragma once

#include "cli/command.h"

int rota_doctor(struct invocation *run);
