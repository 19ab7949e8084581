/* This file lists Slurm's job options that rota knows but does not act on. An option is ignored only if the
 * job does the same work without it. The others are refused. */
#include "cli/slurm/submit/job_request.h"

#define NO_TOPOLOGY "nodes are chosen under the fewest switches"
#define NO_CLOCK_CONTROL "clock speeds and power are left as they are"
#define NO_CONTAINERS "name an image with --container-image"
#define NO_BURST_BUFFERS "copy the data in the script, or in a job that this one depends on"

/* clang-format off */
static const struct option_def options[] = {
    { "acctg-freq", .arg = "LIST", .env = "SBATCH_ACCTG_FREQ",
      IGNORED("every job is measured in the same way") },
    { "profile", .arg = "LIST", .env = "SBATCH_PROFILE", IGNORED("every job is measured in the same way") },
    { "cluster-constraint", .arg = "FEATURES", IGNORED("there is only one cluster to choose") },
    { "contiguous", IGNORED(NO_TOPOLOGY) },
    { "segment", .arg = "N", .env = "SBATCH_SEGMENT_SIZE", IGNORED(NO_TOPOLOGY) },
    { "consolidate-segments", IGNORED(NO_TOPOLOGY) },
    { "spread-segments", IGNORED(NO_TOPOLOGY) },
    { "network", .arg = "KIND", .env = "SBATCH_NETWORK", IGNORED("the MPI library sets up the network") },
    { "resv-ports", .arg = "N", .arg_optional = true, IGNORED("the MPI library sets up the network") },
    { "core-spec", 'S', "N", .env = "SBATCH_CORE_SPEC", IGNORED("a job sets no cores aside for the system") },
    { "thread-spec", .arg = "N", .env = "SBATCH_THREAD_SPEC",
      IGNORED("a job sets no threads aside for the system") },
    { "cpu-freq", .arg = "SPEED", IGNORED(NO_CLOCK_CONTROL) },
    { "gpu-freq", .arg = "SPEED", .env = "SBATCH_GPU_FREQ", IGNORED(NO_CLOCK_CONTROL) },
    { "power", .arg = "FLAGS", .env = "SBATCH_POWER", IGNORED(NO_CLOCK_CONTROL) },
    { "delay-boot", .arg = "MINUTES", .env = "SBATCH_DELAY_BOOT",
      IGNORED("nodes are never rebooted for a job") },
    { "wait-all-nodes", .arg = "0|1", .env = "SBATCH_WAIT_ALL_NODES",
      IGNORED("a job gets only nodes that are up") },
    { "gres-flags", .arg = "FLAGS", .env = "SBATCH_GRES_FLAGS",
      IGNORED("devices are not tied to particular CPUs") },
    { "mem-update", .arg = "MARGIN@DELAY", IGNORED("the job keeps the memory that it asked for") },
    { "oversubscribe", 's', IGNORED("jobs share nodes, and never CPUs") },
    { "stepmgr", IGNORED("there is no step manager to choose") },

    { "batch", .arg = "FEATURES", .env = "SBATCH_BATCH",
      REFUSED("the script runs on the job's first node, so use --constraint") },
    { "bb", .arg = "SPEC", .env = "SBATCH_BURST_BUFFER", REFUSED(NO_BURST_BUFFERS) },
    { "bbf", .arg = "FILE", REFUSED(NO_BURST_BUFFERS) },
    { "container", .arg = "BUNDLE", .env = "SBATCH_CONTAINER", REFUSED(NO_CONTAINERS) },
    { "container-id", .arg = "NAME", .env = "SBATCH_CONTAINER_ID", REFUSED(NO_CONTAINERS) },
    { "container-type", .arg = "KIND", .env = "SBATCH_CONTAINER_TYPE", REFUSED(NO_CONTAINERS) },
    { "runtime", .arg = "NAME", .env = "SBATCH_RUNTIME", REFUSED(NO_CONTAINERS) },
    { "external", REFUSED("every job runs on the cluster's nodes, so leave it out") },
    { "mcs-label", .arg = "LABEL", REFUSED("use --exclusive to keep other jobs off the nodes") },
    { "reboot", REFUSED("ask an operator to drain and reboot the nodes") },
    { "resources", .arg = "LIST", REFUSED("use --licenses or --gres") },
};
/* clang-format on */

const struct option_table unsupported_job_options = OPTION_TABLE(options);
