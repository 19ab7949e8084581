#include "node/shepherd/warning.h"

#include "node/confine/process_tree.h"
#include "os/clock.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    RETRY_MS = 1000
};

/* A process that runs a script is named after the script, so only its executable shows that it is a shell. */
static bool is_shell(pid_t pid)
{
    char path[PATH_MAX] = { 0 };
    if (readlink(short_text_printf("/proc/%d/exe", pid).text, path, sizeof path - 1) < 0)
        return false;
    /* The kernel adds " (deleted)" once the shell has been upgraded. */
    char *name = basename(path);
    return text_list_has("sh,bash,dash,ash,zsh,ksh,ksh93,mksh,csh,bsd-csh,tcsh,fish,busybox",
                         strsep(&name, " "));
}

/* A shell always catches SIGINT. A bash with a trap on EXIT catches every fatal signal, even SIGVTALRM. In
 * both cases the shell then dies of the signal. */
static bool listens_for(const struct process *process, int signal, pid_t script)
{
    if (process->state == 'Z' || !process_catches(process, signal))
        return false;
    return !is_shell(process->pid) ||
           (process->pid != script && signal != SIGINT && !process_catches(process, SIGVTALRM));
}

/* rota's own steps are not the job's work, and are not warned. */
static bool is_working(const struct step_child *child)
{
    return child->id.step.value < FIRST_INTERNAL_STEP && !child->has_reported;
}

/* Lists the script and all that it has started, without the steps. */
static process_vector list_programs(struct arena *arena, const struct steps *steps)
{
    u32_vector shepherds = { 0 };
    vector_each (child, &steps->children)
        arena_push(arena, &shepherds, (uint32_t)child->pid);
    CLEANUP(process_tree_free) struct process_tree tree = process_tree_take(&shepherds);
    process_vector programs = { 0 };
    vector_each (entry, &tree.processes) {
        if (!entry->is_exempt)
            arena_push(arena, &programs, entry->process);
    }
    return programs;
}

static bool has_srun(const process_vector *programs)
{
    vector_each (program, programs) {
        if (program->state != 'Z' && text_equal(program->name, "srun"))
            return true;
    }
    return false;
}

static bool signal_listeners(const process_vector *programs, int signal, pid_t script)
{
    bool is_delivered = false;
    vector_each (program, programs) {
        if (listens_for(program, signal, script))
            is_delivered |= kill(program->pid, signal) == 0;
    }
    return is_delivered;
}

static void record(struct warning *warning, bool is_delivered)
{
    warning->result = is_delivered ? WARNING_DELIVERED : WARNING_REACHED_NOBODY;
    warning->retry_ms = (struct maybe){ !is_delivered, clock_steady_ms() + RETRY_MS };
}

void warning_send(struct warning *warning, const struct limit_warning *asked, struct steps *steps,
                  pid_t script)
{
    if (asked->to_batch_shell) {
        if (script && kill(script, (int)asked->signal) == 0)
            record(warning, true);
        return;
    }
    bool has_steps = false;
    vector_each (child, &steps->children) {
        if (is_working(child))
            step_children_signal(steps, child->id.step, asked->signal);
        has_steps |= is_working(child);
    }
    if (!script)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    process_vector programs = list_programs(&arena, steps);
    /* An srun shows that a step runs on other nodes, whose own shepherds warn it. */
    record(warning,
           has_steps || has_srun(&programs) || signal_listeners(&programs, (int)asked->signal, script));
}

void warning_retry(struct warning *warning, const struct limit_warning *asked, const struct steps *steps,
                   pid_t script)
{
    if (clock_steady_ms() < maybe_or(warning->retry_ms, INT64_MAX))
        return;
    AUTO_ARENA struct arena arena = { 0 };
    process_vector programs = list_programs(&arena, steps);
    /* srun would pass the signal on to tasks that have just started, and that may have no handler yet. */
    record(warning, !has_srun(&programs) && signal_listeners(&programs, (int)asked->signal, script));
}
