/* load.h: measuring the load and the free memory of the whole machine. */
#pragma once

#include "model/node.h"

bool load_measure(struct machine_load *load);
