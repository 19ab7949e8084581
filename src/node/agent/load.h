/* load.h: measures the load and the free memory of the whole machine, and adds the latest figures of its
 * GPUs. Only the event loop's thread may call these functions. */
#pragma once

#include "model/node.h"

struct uplink;

/* The load's GPUs last until the next call of load_note_gpus. */
bool load_measure(struct machine_load *load);
/* Keeps a copy of the samples. If they are far from those that were last measured, the uplink is asked to
 * report them soon. */
void load_note_gpus(const gpu_sample_vector *samples);
/* Names the uplink that reports the load. It may be NULL. */
void load_use_uplink(struct uplink *uplink);
