/* This file tells the kernel on which CPUs a job's threads, and each task's, may run. */
#include "node/confine/confinement.h"
#include "node/confine/task_gpus.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool binds(const struct confinement *confinement)
{
    return confinement->cpus.count && !confinement->plan->simulated;
}

static void set_threads(struct confinement *job, const u32_vector *loan)
{
    struct thread_set threads = cores_threads(&job->cpus);
    thread_set_add_all(&threads, loan);
    job->shared->threads = threads;
    AUTO_ARENA struct arena arena = { 0 };
    if (binds(job) && job->group.paths.unified_cpuset)
        cgroup_set_cpus(&job->group, thread_set_list(&arena, &threads));
}

void binding_open_job(struct confinement *job)
{
    if (job->cpus.count)
        set_threads(job, &job->plan->loan);
}

void binding_enter(const struct confinement *confinement)
{
    if (binds(confinement))
        thread_set_bind(0, &confinement->shared->threads);
}

void binding_revise(struct confinement *job, const u32_vector *loan)
{
    if (job->is_rebinding)
        binding_move_threads(job);
    job->before_loan = job->shared->threads;
    set_threads(job, loan);
    job->is_rebinding = binds(job) && !thread_set_equal(&job->before_loan, &job->shared->threads);
    if (job->is_rebinding)
        binding_move_threads(job);
}

/* A thread that has set its own affinity keeps whichever of those CPUs the job still has. */
void binding_move_threads(struct confinement *job)
{
    const struct thread_set *allowed = &job->shared->threads;
    CLEANUP(process_tree_free) struct process_tree tree = process_tree_take(&job->meter.exempt);
    vector_each (entry, &tree.processes) {
        for (size_t i = 0; i < entry->thread_count && (entry->depth || !entry->is_exempt); i++) {
            pid_t id = tree.threads.items[entry->first_thread + i].id;
            struct thread_set now = { 0 };
            thread_set_get_affinity(id, &now);
            struct thread_set next = now;
            thread_set_intersect(&next, allowed);
            if (thread_set_equal(&now, &job->before_loan) || !thread_set_count(&next))
                next = *allowed;
            if (!thread_set_equal(&now, &next))
                thread_set_bind(id, &next);
        }
    }
}

static bool take_cpu(struct confinement *step, size_t cpu)
{
    pid_t holder = step->shared->cpu_holders[cpu];
    bool is_free = !holder || (kill(holder, 0) < 0 && errno == ESRCH);
    return is_free && atomic_compare_exchange_strong(&step->shared->cpu_holders[cpu], &holder, getpid());
}

/* The controller ensures that the steps which take CPUs fit side by side. An overlapping step shares the
 * job's first CPUs. */
void binding_take_cpus(struct confinement *step)
{
    const cpu_unit_vector *all = &step->plan->cpus;
    size_t count = MIN(all->count, THREAD_SET_SIZE), wanted = MIN(MAX(step->step.alloc->cpus, 1), count),
           found = 0;
    bool *chosen = arena_alloc(&step->arena, count + 1);
    for (size_t i = 0; i < count && found < wanted && step->step.takes_cpus; i++)
        found += chosen[i] = take_cpu(step, i);
    step->cpus = (cpu_unit_vector){ 0 };
    for (size_t i = 0; i < count; i++) {
        if (chosen[i] || found < wanted)
            arena_push(&step->arena, &step->cpus, all->items[i]);
        found += !chosen[i];
    }
}

void binding_return_cpus(struct confinement *step)
{
    pid_t self = getpid();
    for (size_t i = 0; i < MIN(step->plan->cpus.count, THREAD_SET_SIZE); i++)
        atomic_compare_exchange_strong(&step->shared->cpu_holders[i], &(pid_t){ self }, 0);
}

/* The verbose line has Slurm's format, which people know how to read. */
static void announce(const struct confinement *step, const struct cpu_binding *binding, uint32_t index,
                     uint32_t rank, const struct thread_set *threads, struct variables *variables)
{
    const char *mask = thread_set_mask(variables->arena, threads);
    variables_set(variables, "ROTA_TASK_CPUS", thread_set_list(variables->arena, threads));
    if (binding->verbose)
        dprintf(STDERR_FILENO, "cpu-bind=%s - %s, task %2u %2u [%d]: mask %s%s\n",
                binding->kind == BIND_NONE ? "NONE" : "MASK", step->spool->node, rank, index, getpid(), mask,
                binding->kind == BIND_NONE ? "" : " set");
}

static bool bind_cpus(const struct confinement *step, uint32_t index, uint32_t rank,
                      struct thread_set *threads, struct variables *variables, struct error *err)
{
    struct cpu_binding binding;
    if (!cpu_binding_parse(variables->arena, step->step.launch->cpu_bind, &binding, err))
        return false;
    if (!step->cpus.count) {
        if (binding.verbose)
            dprintf(STDERR_FILENO,
                    "cpu-bind=NONE - %s, task %2u %2u [%d]: the node has no cores of its own to bind to\n",
                    step->spool->node, rank, index, getpid());
        return true;
    }
    struct task_cores layout = { &step->plan->cpus,
                                 &step->cpus,
                                 MAX(step->step.alloc->tasks, 1),
                                 step->step.cpus_per_task,
                                 &binding,
                                 step->step.launch->socket_distribution,
                                 step->step.launch->core_distribution };
    *threads = step->shared->threads;
    bool is_unbound = step->plan->borrows && binding.kind <= BIND_NONE;
    if (!is_unbound && !cores_for_task(&layout, index, threads, err))
        return false;
    announce(step, &binding, index, rank, threads, variables);
    return !binds(step) || thread_set_bind(0, threads) ||
           error_errno(err, "cannot bind to the CPUs %s", thread_set_list(variables->arena, threads));
}

static struct thread_set numa_nodes_of(const struct confinement *step, const struct thread_set *threads)
{
    struct thread_set nodes = { 0 };
    vector_each (cpu, &step->plan->cpus) {
        if (thread_set_has(threads, cpu->threads.items[0]))
            thread_set_add(&nodes, cpu->numa_node);
    }
    return nodes;
}

/* Only --mem-bind=local is honoured. The kernel prefers local memory anyway, so ignoring the other kinds
 * costs little. */
static void bind_memory(const struct confinement *step, uint32_t rank, const struct thread_set *threads,
                        struct arena *arena)
{
    string_vector words = text_split(arena, step->step.launch->memory_bind, ",");
    vector_each (word, &words) {
        if (text_equal(*word, "local")) {
            struct thread_set nodes = numa_nodes_of(step, threads);
            if (binds(step) && !strings_contain(&words, "prefer") && !strings_contain(&words, "p"))
                syscall(SYS_set_mempolicy, MPOL_BIND, nodes.words, THREAD_SET_SIZE);
        } else if (!text_list_has("no,none,q,quiet,v,verbose,p,prefer,sort,nosort", *word)) {
            if (!rank)
                dprintf(STDERR_FILENO, "rota: warning: --mem-bind is ignored unless it is local or none\n");
            return;
        }
    }
}

bool confine_bind_task(const struct confinement *confinement, uint32_t index, uint32_t rank,
                       struct variables *variables, struct error *err)
{
    struct thread_set threads = { 0 };
    if (!bind_cpus(confinement, index, rank, &threads, variables, err))
        return false;
    bind_memory(confinement, rank, &threads, variables->arena);
    if (!confinement->gpus.count)
        return true;
    struct thread_set numa_nodes = numa_nodes_of(confinement, &threads);
    return task_gpus_bind(confinement, index, rank, &numa_nodes, variables, err);
}
