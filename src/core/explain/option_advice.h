/* option_advice.h: words the option that a user should give next time, in the dialect and the form in which
 * the job was submitted. */
#pragma once

#include "base/text.h"
#include "model/job.h"

/* Each amount is rounded up to a figure that a person would write, but never beyond `maximum`. A `maximum` of
 * 0 sets no limit. */

/* Returns the option for this many CPUs on the node of `alloc`, such as "--cpus-per-task=8" or "-pe smp
 * 8". */
const char *option_advice_cpus(struct arena *arena, const struct job *job, const struct node_alloc *alloc,
                               uint32_t cpus);
/* Returns the option for this much memory on the node of `alloc`, such as "--mem=2G", "--mem-per-cpu=500M" or
 * "-l h_vmem=500M". */
struct short_text option_advice_memory(const struct job *job, const struct node_alloc *alloc, uint64_t bytes,
                                       uint64_t maximum);
/* Returns the option for this time limit, such as "--time=01:30:00". */
struct short_text option_advice_time(const struct job *job, int64_t seconds, int64_t maximum);
/* Returns the option for this many GPUs in the whole job, such as "--gres=gpu:1". */
struct short_text option_advice_gpus(const struct job *job, uint32_t gpus);
/* Returns a shallow copy of the job for which the functions above give sbatch's options. */
const struct job *option_advice_as_sbatch(struct arena *arena, const struct job *job);
