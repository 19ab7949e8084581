/* seff shows how much of its CPUs and memory a job has used. */
#include "base/duration.h"
#include "base/size.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/slurm.h"
#include "client/diagnosis.h"
#include "core/explain/gpu_text.h"

struct seff {
    struct listing_options shared;
    const struct invocation *cmd;
    VECTOR(struct job_ref) refs;
};

static const struct option_def options[] = {
    { "help", 'h', OPTION_SETS(seff, shared.help), .help = "print this list" },
    { "version", 'v', OPTION_SETS(seff, shared.version), .help = "print the version" },
    { "debug", 'd', IGNORED("`rota usage --json` has the raw figures") },
};

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct seff *seff = target;
    vector_each (operand, operands) {
        struct job_ref ref;
        if (!job_ref_parse(arena, *operand, &ref, err))
            return false;
        arena_push(arena, &seff->refs, ref);
    }
    return seff->refs.count || error_set(err, ERR_INVALID, "name a job, as in `seff 12`; sacct lists yours");
}

static struct short_text memory_text(uint64_t bytes)
{
    double amount = (double)bytes / KIB;
    const char *unit = "KMGTPE";
    for (; amount >= KIB || (!bytes && *unit == 'K'); unit++)
        amount /= KIB;
    return short_text_printf("%.2f %cB", amount, *unit);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_identity(const struct row *row)
{
    const struct job *job = row->job;
    printf("Job ID: %" PRIu64 "\n", job->id);
    if (job->array_id)
        printf("Array Job ID: %s\n", fact_id(row).text);
    printf("Cluster: %s\nUser/Group: %s/%s\n", row->view->cluster_name, fact_user(row).text,
           fact_group(row).text);
    printf("State: %s", job_state_name(job->state));
    if (job_state_is_final(job->state))
        printf(" (exit code %" PRId64 ")", fact_exit_code(row).number);
    int64_t cpus = fact_cpus(row).number, nodes = MAX(fact_node_count(row).number, 1);
    if (cpus == 1)
        puts("\nCores: 1");
    else
        printf("\nNodes: %" PRId64 "\nCores per node: %" PRId64 "\n", nodes, cpus / nodes);
}

/* The efficiency is worked out from milliseconds, so that it is right for a short job too. */
static void print_cpu_use(const struct usage_report *report)
{
    int64_t elapsed_ms = job_elapsed_ms(&report->job, report->now_ms),
            held_ms = (int64_t)job_resource_time(&report->job, report->now_ms).cpu_ms;
    int64_t used_ms = (int64_t)(usage_cpu_us(&report->usage) / 1000);
    printf("CPU Utilized: %s\n", duration_padded_text(used_ms / 1000).text);
    printf("CPU Efficiency: %.2f%% of %s core-walltime\n", percent((double)used_ms, (double)held_ms),
           duration_padded_text(held_ms / 1000).text);
    printf("Job Wall-clock time: %s\n", duration_padded_text(elapsed_ms / 1000).text);
}

static void print_memory_use(const struct usage_report *report)
{
    const struct job *job = &report->job;
    uint64_t used = report->usage.memory_peak_bytes, given = job_memory_bytes(job);
    printf("Memory Utilized: %s\n", memory_text(used).text);
    printf("Memory Efficiency: %.2f%% of %s", percent((double)used, (double)given), memory_text(given).text);
    bool per_cpu = job->memory.basis == MEMORY_PER_CPU;
    uint64_t parts = per_cpu ? job_cpu_count(job) : job->allocation->node_allocs.count;
    printf(" (%s/%s)\n", memory_text(given / MAX(parts, 1)).text, per_cpu ? "core" : "node");
}

/* Slurm's seff has no such lines, so they come last, and only for GPUs that were read. */
static void print_gpu_use(const struct usage *usage)
{
    if (usage->gpu_watched_ms)
        printf("GPU Efficiency: %.2f%% of %s gpu-walltime\n",
               percent((double)usage->gpu_busy_ms, (double)usage->gpu_watched_ms),
               duration_padded_text((int64_t)usage->gpu_watched_ms / 1000).text);
    else if (usage->gpu_unknown_ms)
        puts("GPU Efficiency: unknown, because the driver gave no busy time for the job's own processes");
    if (usage->gpus && !usage_lacks_gpu_memory(usage))
        printf("GPU Memory Utilized: %s of %s\n", memory_text(usage->gpu_memory_peak_bytes).text,
               memory_text(usage->gpu_memory_size_bytes).text);
    if (usage->gpu_activity_ms)
        printf("GPU Activity: %.2f%% of SMs, %.2f%% of tensor cores\n",
               percent((double)usage->gpu_sm_ms, (double)usage->gpu_activity_ms),
               percent((double)usage->gpu_tensor_ms, (double)usage->gpu_activity_ms));
    if (usage->gpu_energy_ms)
        printf("GPU Energy: %s, at %.0f W for each GPU\n", gpu_text_energy(usage->gpu_energy_mj).text,
               (double)usage->gpu_energy_mj / (double)usage->gpu_energy_ms);
}

/* The record of an ended job has all of its figures, which spares a request for each task of an array. */
static const struct usage_report *report_on(struct client *client, const struct job *job, struct arena *arena,
                                            struct error *err)
{
    if (!job_state_is_final(job->state))
        return client_get_usage(client, &(struct usage_request){ .run = { job->id, job->attempt } }, arena,
                                err);
    struct usage_report report = { .job = *job, .now_ms = job->end_ms.value, .usage = job_usage(job) };
    return arena_copy(arena, &report, sizeof report);
}

static bool print_job(const struct seff *seff, struct client *client, const struct row *row,
                      struct error *err)
{
    if (!row->job->allocation) {
        print_identity(row);
        printf("Efficiency not available for jobs in the %s state.\n", job_state_name(row->job->state));
        return true;
    }
    AUTO_ARENA struct arena arena = { 0 };
    const struct usage_report *report = report_on(client, row->job, &arena, err);
    if (!report)
        return false;
    vector_each (gap, &report->gaps)
        command_warn(seff->cmd, *gap);
    print_identity(&(struct row){ row->view, .job = &report->job });
    print_cpu_use(report);
    print_memory_use(report);
    print_gpu_use(&report->usage);
    return true;
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct seff *seff = target;
    size_t printed = 0;
    vector_each (ref, &seff->refs) {
        struct job_listing listing;
        if (!client_find_jobs(client, ref, view->arena, &listing, err))
            return false;
        view->cluster_name = listing.cluster_name;
        vector_each (job, &listing.jobs) {
            if (printed++)
                putchar('\n');
            if (!print_job(seff, client, &(struct row){ view, .job = job }, err))
                return false;
        }
    }
    return true;
}

int seff_main(struct invocation *cmd)
{
    struct seff seff = { .cmd = cmd };
    struct listing_command command = {
        .synopsis = "[OPTION]... JOB...",
        .summary = "Show how much of its CPUs and memory a job has used. `rota why` says what to change.",
        .parser = { &(struct option_table)OPTION_TABLE(options), 1, .target = &seff },
        .prepare = prepare,
        .list = list,
    };
    return listing_run(cmd, &command);
}
