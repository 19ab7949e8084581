#include "node/step/tasks.h"

#include "model/step_layout.h"
#include "node/confine/process_tree.h"
#include "node/pmi/pmi.h"
#include "os/files.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct run_id tasks_step_id(const struct tasks *tasks)
{
    const struct job_step *step = &tasks->ticket->step;
    return (struct run_id){ step->job, step->attempt, maybe_of(step->id) };
}

void tasks_provide(struct tasks *tasks, const struct task_provision *provision, int fd)
{
    if (tasks->provisions.count >= tasks->ticket->step.node_allocs.items[tasks->node].tasks) {
        fd_close(&fd);
        return;
    }
    provision = record_copy(&tasks->arena, &task_provision_type, provision);
    arena_push(&tasks->arena, &tasks->provisions, (struct provision){ provision, fd });
    tasks->mpi_scratch = text_or(provision->scratch, tasks->mpi_scratch);
}

bool tasks_choose(struct tasks *tasks, const struct step_launch *launch, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector node_of_rank = { 0 };
    if (!launch->work_dir || (!launch->words.count && !launch->programs.count))
        return error_set(err, ERR_PROTOCOL, "the launch names no program or no working directory");
    if (!step_layout(&arena, &tasks->ticket->step, &launch->task_nodes, &node_of_rank, err))
        return false;
    tasks->ranks = step_layout_ranks_on(&tasks->arena, &node_of_rank, tasks->node);
    vector_each (rank, &tasks->ranks)
        *rank += launch->first_rank;
    return true;
}

static void provide_for_singleton_task(struct tasks *tasks)
{
    tasks->singleton = pmi_singleton_open(&tasks->arena, tasks->place->spool->node);
    tasks_provide(tasks, &(struct task_provision){ .variables = tasks->singleton.variables }, -1);
}

static bool start_task(struct tasks *tasks, struct task *task, struct pipes *pipes, struct error *err)
{
    uint32_t index = task->description.local_id, rank = tasks->ranks.items[index];
    struct provision none = { .fd = -1 };
    struct provision *provision = index < tasks->provisions.count ? &tasks->provisions.items[index] : &none;
    task->provision = provision->given;
    task->pmi_fd = provision->fd;
    pid_t pid = -1;
    if (pipes_add_task(pipes, rank, task->streams, err) && (pid = confine_fork(tasks->confinement, rank)) < 0)
        error_fill_errno(err, "cannot fork");
    if (pid == 0)
        task_become(task);
    fd_close(&provision->fd);
    for (size_t i = 0; i < COUNT_OF(task->streams); i++)
        fd_close(&task->streams[i]);
    if (pid < 0)
        return error_wrap(err, "task %u", rank);
    arena_push(&tasks->arena, &tasks->pids, pid);
    tasks->running++;
    return true;
}

/* rota's own steps, such as those of sbcast and ssh, always run on the node itself. */
static bool open_container(struct tasks *tasks, const struct task *first, struct error *err)
{
    const struct step_launch *launch = first->launch;
    struct container_request request = { tasks->place, tasks->confinement, &launch->context, launch->work_dir,
                                         &first->description };
    return first->description.step->id >= FIRST_INTERNAL_STEP || launch->runs_helper ||
           container_open(&request, &tasks->container, err);
}

bool tasks_start(struct tasks *tasks, const struct step_launch *launch, struct pipes *pipes,
                 struct error *err)
{
    const struct job_step *step = &tasks->ticket->step;
    struct confine_step needs = { step->id, &step->node_allocs.items[tasks->node], step->cpus_per_task,
                                  step->takes_cpus, launch };
    tasks->confinement = confine_open_step(tasks->place->confinement, &needs, err);
    if (!tasks->confinement)
        return false;
    if (!tasks->provisions.count && launch->mpi == MPI_MODE_AUTO && step_task_count(step) == 1)
        provide_for_singleton_task(tasks);
    struct task task = { tasks->place,
                         launch,
                         { step, tasks->node, tasks->ranks },
                         tasks_step_id(tasks),
                         tasks->confinement,
                         .gate = { -1, -1 },
                         .allocation = tasks->ticket->job.allocation };
    task.failure =
        mmap(NULL, sizeof *task.failure, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (task.failure == MAP_FAILED)
        return error_errno(err, "cannot prepare to start tasks");
    tasks->failure = task.failure;
    if (!open_container(tasks, &task, err))
        return false;
    task.container = tasks->container;
    bool empties_files = (launch->stdout_path || launch->stderr_path) && !launch->append;
    if (empties_files && tasks->ranks.count > 1 && pipe(task.gate) < 0)
        return error_errno(err, "cannot make a pipe");
    bool started = true;
    for (; started && task.description.local_id < tasks->ranks.count; task.description.local_id++)
        started = start_task(tasks, &task, pipes, err);
    fd_close(&task.gate[0]);
    fd_close(&task.gate[1]);
    return started;
}

bool tasks_note_exit(struct tasks *tasks, pid_t child, int wait_status, uint32_t *rank)
{
    if (child == tasks->pmix_server)
        tasks->pmix_server = 0;
    container_note_exit(tasks->container, child);
    vector_each (pid, &tasks->pids) {
        if (*pid != child)
            continue;
        *pid = 0;
        *rank = tasks->ranks.items[pid - tasks->pids.items];
        tasks->running--;
        struct outcome outcome = child_outcome(wait_status);
        if (outcome_status(&outcome) > outcome_status(&tasks->worst))
            tasks->worst = outcome;
        return true;
    }
    return false;
}

bool tasks_has_leftovers(const struct tasks *tasks)
{
    uint32_t helpers[] = { (uint32_t)MAX(tasks->pmix_server, 0),
                           (uint32_t)container_keeper(tasks->container) };
    return (!helpers[0] && !helpers[1]) ||
           process_tree_has_others(&(u32_vector){ helpers, COUNT_OF(helpers) });
}

void tasks_kill(const struct tasks *tasks)
{
    if (tasks->pmix_server > 0)
        kill(tasks->pmix_server, SIGKILL);
    container_kill(tasks->container);
    confine_signal(tasks->confinement, SIGKILL, 0);
}

const char *tasks_failure(const struct tasks *tasks)
{
    return tasks->failure && tasks->failure->is_written ? tasks->failure->cause.text : NULL;
}

int tasks_pmix_fd(const struct tasks *tasks)
{
    return tasks->singleton.variables.count && tasks->running ? tasks->singleton.fd : -1;
}

void tasks_serve_pmix(struct tasks *tasks)
{
    tasks->mpi_scratch = pmi_scratch_choose(&tasks->arena);
    tasks->pmix_server = fork();
    if (tasks->pmix_server == 0) {
        child_keep_only((int[]){ tasks->singleton.fd, STDOUT_FILENO, STDOUT_FILENO }, 3);
        if (child_become_owner(tasks->place, tasks->place->context, &(struct error){ 0 }))
            pmi_singleton_become_server(&tasks->singleton, tasks->mpi_scratch, tasks->container != NULL);
        _exit(EXIT_FAILURE);
    }
    confine_exempt(tasks->confinement, tasks->pmix_server);
    fd_close(&tasks->singleton.fd);
}

void tasks_clean_up(const struct tasks *tasks)
{
    if (tasks->mpi_scratch)
        pmi_scratch_remove(tasks->mpi_scratch, tasks->place->owner->uid);
}
