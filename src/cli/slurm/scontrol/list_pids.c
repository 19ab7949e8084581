/* This file implements `scontrol listpids`. A shepherd marks the environment of each run that it starts, so
 * a job's processes are those with its mark, and their descendants. */
#include "cli/slurm/scontrol/verbs.h"
#include "client/client.h"
#include "os/files.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_PROC_FILE_BYTES = 16 * 1024 * 1024
};

struct job_process {
    uint32_t pid, parent;
    const char *job, *step; /* These are NULL if the process has no mark from this cluster. */
    const char *local_rank, *rank;
};

typedef VECTOR(struct job_process) job_process_vector;

static bool is_same_folder(const char *one, const char *other)
{
    struct stat first, second;
    return one && stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void read_proc_file(uint32_t pid, const char *name, struct buffer *out)
{
    file_read(short_text_printf("/proc/%u/%s", pid, name).text, MAX_PROC_FILE_BYTES, out,
              &(struct error){ 0 });
}

static const char *find_variable(const struct buffer *environment, const char *prefix)
{
    for (size_t at = 0; at < environment->size; at += strlen(environment->data + at) + 1) {
        if (text_after(environment->data + at, prefix))
            return environment->data + at + strlen(prefix);
    }
    return NULL;
}

/* A step's mark starts with "JOB.STEP.", and a script's mark starts with "JOB.". */
static struct job_process read_process(struct arena *arena, uint32_t pid, const char *cluster_dir)
{
    struct job_process process = { pid };
    AUTO_BUFFER struct buffer status = { 0 }, environment = { 0 };
    read_proc_file(pid, "status", &status);
    read_proc_file(pid, "environ", &environment);
    const char *parent = strstr(buffer_text(&status), "\nPPid:"),
               *step_mark = find_variable(&environment, "ROTA_RUN_STEP=");
    process.parent = parent ? (uint32_t)strtoul(parent + strlen("\nPPid:"), NULL, 10) : 0;
    string_vector mark = text_split(arena, text_or(step_mark, find_variable(&environment, "ROTA_RUN=")), ".");
    if (mark.count < 2 || !is_same_folder(find_variable(&environment, "ROTA_DIR="), cluster_dir))
        return process;
    process.job = mark.items[0];
    process.step = step_mark ? mark.items[1] : "batch";
    process.local_rank = arena_strdup(arena, step_mark ? find_variable(&environment, "SLURM_LOCALID=") : "0");
    process.rank = arena_strdup(arena, step_mark ? find_variable(&environment, "SLURM_PROCID=") : "0");
    return process;
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct job_process *)a)->pid, ((const struct job_process *)b)->pid);
}

static job_process_vector read_processes(struct arena *arena, const char *cluster_dir)
{
    job_process_vector processes = { 0 };
    glob_t folders = { 0 };
    glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        uint32_t pid;
        if (number_parse_u32(text_after(folders.gl_pathv[i], "/proc/"), &pid))
            arena_push(arena, &processes, read_process(arena, pid, cluster_dir));
    }
    globfree(&folders);
    vector_sort(&processes, compare_pids);
    return processes;
}

/* Returns the nearest process with a mark, from this pid upward, or NULL. The search is bounded because ids
 * may be reused while /proc is read. */
static const struct job_process *find_marked(const job_process_vector *processes, uint32_t pid)
{
    for (size_t left = processes->count; left; left--) {
        const struct job_process *process = bsearch(&(struct job_process){ pid }, processes->items,
                                                    processes->count, sizeof *process, compare_pids);
        if (!process || process->job)
            return process;
        pid = process->parent;
    }
    return NULL;
}

static bool is_wanted(const struct job_process *process, const string_vector *id)
{
    return (!id->count || text_equal(id->items[0], "*") || text_equal(id->items[0], process->job)) &&
           (id->count < 2 || text_equal(id->items[1], process->step));
}

/* As in Slurm, only the first process of a task shows the task's ranks. */
static void print_process(const job_process_vector *processes, const struct job_process *process,
                          const struct job_process *marked)
{
    const struct job_process *above = find_marked(processes, process->parent);
    bool is_task = !above || !text_equal(above->job, marked->job) || !text_equal(above->step, marked->step);
    AUTO_FREE char *line = xasprintf("%-8u %-8.20s %-8.20s %-7.10s %-8.10s", process->pid, marked->job,
                                     marked->step, text_or(is_task ? marked->local_rank : NULL, "-"),
                                     text_or(is_task ? marked->rank : NULL, "-"));
    AUTO_BUFFER struct buffer out = { 0 };
    text_append_printable(&out, line);
    puts(out.data);
}

int scontrol_list_pids(const struct scontrol *control, const string_vector *words)
{
    struct arena *arena = control->cmd->arena;
    if (words->count > 1)
        return command_fail(control->cmd, 1,
                            "too many arguments for keyword:listpids; give at most one JOB or JOB.STEP");
    struct error err;
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (!client)
        return scontrol_fail(control, &err);
    string_vector id = text_split(arena, words->count ? words->items[0] : NULL, ".");
    struct job_ref ref;
    /* The processes of a part are marked with the part's own id. */
    if (id.count && job_ref_parse(arena, id.items[0], &ref, &err) && ref.het_offset.set)
        id.items[0] = arena_printf(arena, "%" PRIu64, ref.id);
    job_process_vector processes = read_processes(arena, client_dir(client));
    bool has_any = false;
    puts("PID      JOBID    STEPID   LOCALID GLOBALID");
    vector_each (process, &processes) {
        const struct job_process *marked = find_marked(&processes, process->pid);
        if (!marked || !is_wanted(marked, &id))
            continue;
        print_process(&processes, process, marked);
        has_any = true;
    }
    if (has_any)
        return 0;
    return words->count
               ? command_fail(
                     control->cmd, 1,
                     "JobId=%.40s does not exist on this node, or is another user's; squeue shows its nodes",
                     words->items[0])
               : command_fail(control->cmd, 1,
                              "No job steps exist on this node, except perhaps other users'");
}
