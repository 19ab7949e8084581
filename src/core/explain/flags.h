/* flags.h: the option to use next time, in the dialect and the form that the job was submitted in. */
#pragma once

#include "base/text.h"
#include "model/job.h"

/* Each amount is rounded up to a figure that a person would write, but not beyond a `maximum` other than 0.
 */

/* For that many CPUs on a node where it has `alloc`: "--cpus-per-task=8", "-pe smp 8". */
const char *flags_cpus(struct arena *arena, const struct job *job, const struct node_alloc *alloc,
                       uint32_t cpus);
/* For that much memory on that node: "--mem=2G", "--mem-per-cpu=500M", "-l h_vmem=500M". */
struct short_text flags_memory(const struct job *job, const struct node_alloc *alloc, uint64_t bytes,
                               uint64_t maximum);
struct short_text flags_time(const struct job *job, int64_t seconds, int64_t maximum); /* "--time=01:30:00" */
/* For that many GPUs in all: "--gres=gpu:1". */
struct short_text flags_gpus(const struct job *job, uint32_t gpus);
