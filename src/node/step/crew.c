#include "node/step/crew.h"

#include "model/step_layout.h"
#include "node/confine/census.h"
#include "node/pmi/pmi.h"
#include "os/files.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

struct run_id crew_step_id(const struct crew *crew)
{
    const struct job_step *step = &crew->ticket->step;
    return (struct run_id){ step->job, step->attempt, maybe_of(step->id) };
}

void crew_provide(struct crew *crew, const struct task_provision *provision, int fd)
{
    if (crew->provisions.count >= crew->ticket->step.node_allocs.items[crew->node].tasks) {
        fd_close(&fd);
        return;
    }
    provision = record_copy(&crew->arena, &task_provision_type, provision);
    arena_push(&crew->arena, &crew->provisions, (struct provision){ provision, fd });
    crew->mpi_scratch = text_or(provision->scratch, crew->mpi_scratch);
}

bool crew_choose(struct crew *crew, const struct step_launch *launch, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector node_of_rank = { 0 };
    if (!launch->work_dir || (!launch->words.count && !launch->programs.count))
        return error_set(err, ERR_PROTOCOL, "the launch names no program or no working directory");
    if (!step_layout(&arena, &crew->ticket->step, &launch->task_nodes, &node_of_rank, err))
        return false;
    crew->ranks = step_layout_ranks_on(&crew->arena, &node_of_rank, crew->node);
    return true;
}

static void provide_for_lone_task(struct crew *crew)
{
    crew->lone = pmi_lone_open(&crew->arena, crew->place->spool->node);
    crew_provide(crew, &(struct task_provision){ .variables = crew->lone.variables }, -1);
}

static bool start_task(struct crew *crew, struct task *task, struct pipes *pipes, struct error *err)
{
    uint32_t index = task->description.local_id, rank = crew->ranks.items[index];
    struct provision none = { .fd = -1 };
    struct provision *provision = index < crew->provisions.count ? &crew->provisions.items[index] : &none;
    task->provision = provision->given;
    task->pmi_fd = provision->fd;
    pid_t pid = -1;
    if (pipes_add_task(pipes, rank, task->streams, err) && (pid = confine_fork(crew->confinement, rank)) < 0)
        error_fill_errno(err, "cannot fork");
    if (pid == 0)
        task_become(task);
    fd_close(&provision->fd);
    for (size_t i = 0; i < COUNT_OF(task->streams); i++)
        fd_close(&task->streams[i]);
    if (pid < 0)
        return error_wrap(err, "task %u", rank);
    arena_push(&crew->arena, &crew->pids, pid);
    crew->running++;
    return true;
}

bool crew_start(struct crew *crew, const struct step_launch *launch, struct pipes *pipes, struct error *err)
{
    const struct job_step *step = &crew->ticket->step;
    struct confine_step needs = { step->id, &step->node_allocs.items[crew->node], step->cpus_per_task,
                                  step->takes_cpus, launch };
    crew->confinement = confine_open_step(crew->place->confinement, &needs, err);
    if (!crew->confinement)
        return false;
    if (!crew->provisions.count && launch->mpi == MPI_MODE_AUTO && step_task_count(step) == 1)
        provide_for_lone_task(crew);
    struct task task = {
        crew->place,       launch, { step, crew->node, crew->ranks }, crew_step_id(crew), crew->confinement,
        .gate = { -1, -1 }
    };
    task.failure =
        mmap(NULL, sizeof *task.failure, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (task.failure == MAP_FAILED)
        return error_errno(err, "cannot prepare to start tasks");
    crew->failure = task.failure;
    bool empties_files = (launch->stdout_path || launch->stderr_path) && !launch->append;
    if (empties_files && crew->ranks.count > 1 && pipe(task.gate) < 0)
        return error_errno(err, "cannot make a pipe");
    bool started = true;
    for (; started && task.description.local_id < crew->ranks.count; task.description.local_id++)
        started = start_task(crew, &task, pipes, err);
    fd_close(&task.gate[0]);
    fd_close(&task.gate[1]);
    return started;
}

bool crew_note_exit(struct crew *crew, pid_t child, int wait_status, uint32_t *rank)
{
    if (child == crew->pmix_server)
        crew->pmix_server = 0;
    vector_each (pid, &crew->pids) {
        if (*pid != child)
            continue;
        *pid = 0;
        *rank = crew->ranks.items[pid - crew->pids.items];
        crew->running--;
        struct outcome outcome = child_outcome(wait_status);
        if (outcome_status(&outcome) > outcome_status(&crew->worst))
            crew->worst = outcome;
        return true;
    }
    return false;
}

bool crew_has_leftovers(const struct crew *crew)
{
    if (crew->pmix_server <= 0)
        return true;
    uint32_t server = (uint32_t)crew->pmix_server;
    CLEANUP(census_free) struct census census = census_take(&(u32_vector){ &server, 1 });
    vector_each (member, &census.members) {
        if (!member->is_exempt)
            return true;
    }
    return false;
}

void crew_kill(const struct crew *crew)
{
    if (crew->pmix_server > 0)
        kill(crew->pmix_server, SIGKILL);
    confine_signal(crew->confinement, SIGKILL, 0);
}

const char *crew_failure(const struct crew *crew)
{
    return crew->failure && crew->failure->is_written ? crew->failure->cause.text : NULL;
}

int crew_pmix_fd(const struct crew *crew)
{
    return crew->lone.variables.count && crew->running ? crew->lone.fd : -1;
}

void crew_serve_pmix(struct crew *crew)
{
    crew->mpi_scratch = pmi_scratch_choose(&crew->arena);
    crew->pmix_server = fork();
    if (crew->pmix_server == 0) {
        child_keep_only((int[]){ crew->lone.fd, STDOUT_FILENO, STDOUT_FILENO }, 3);
        if (child_become_owner(crew->place, child_read_context(crew->place, &crew->arena),
                               &(struct error){ 0 }))
            pmi_lone_become_server(&crew->lone, crew->mpi_scratch);
        _exit(EXIT_FAILURE);
    }
    confine_exempt(crew->confinement, crew->pmix_server);
    fd_close(&crew->lone.fd);
}

void crew_clear_up(const struct crew *crew)
{
    if (crew->mpi_scratch)
        pmi_scratch_remove(crew->mpi_scratch, crew->place->owner->uid);
}
