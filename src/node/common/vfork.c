#include "node/common/vfork.h"

#include "base/size.h"
#include "node/common/clone3.h"
#include "node/common/kernel_file.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define CLOSE_RANGE_CALL 436

enum {
    STACK_BYTES = 64 * 1024,
    PREPARE_TIMEOUT_MS = 100,
    /* A child that is killed in the exec cannot be told from a program that ran and was killed, so it is not
     * started again. Only a user who stops the child should ever meet this timeout. */
    EXEC_TIMEOUT_MS = 30 * 1000,
    /* The kernel counts resident pages in batches, and the child touches a few more. */
    RESIDENT_SLACK_BYTES = 256 * 1024,
};

struct child {
    const struct vfork_plan *plan;
    volatile bool is_in_exec;
};

static bool set_timer(int timer, long after_ms)
{
    struct itimerspec when = { .it_value = { after_ms / 1000, after_ms % 1000 * 1000000 } };
    return syscall(SYS_timer_settime, timer, 0, &when, NULL) == 0;
}

/* An exec deletes the timer. This function returns only if it fails. */
static void run_child(struct child *child)
{
    const struct vfork_plan *plan = child->plan;
    struct sigevent death = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
    int timer;
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &death, &timer) < 0 ||
        !set_timer(timer, PREPARE_TIMEOUT_MS) || !plan->prepare(plan->context) ||
        !set_timer(timer, EXEC_TIMEOUT_MS))
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    child->is_in_exec = true;
    execve(plan->words[0], (char *const *)plan->words, (char *const *)plan->environment);
    child->is_in_exec = false;
}

/* Only clone3 can start a child inside a cgroup, and glibc has no wrapper for it. The child wakes on an empty
 * stack, so the call cannot be made from C. The result is negative on failure. */
static pid_t clone_and_run(const struct clone3_arguments *arguments, void (*run)(struct child *),
                           struct child *child)
{
#if defined(__x86_64__) && defined(__LP64__)
    long result = CLONE3_CALL;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "mov %[child], %%rdi\n"
                     "call *%[run]\n"
                     "mov %[exit], %%eax\n"
                     "mov $1, %%edi\n"
                     "syscall\n"
                     "1:"
                     : "+a"(result)
                     : "D"(arguments),
                       "S"(sizeof *arguments), [run] "d"(run), [child] "b"(child), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "cc", "memory");
    return (pid_t)result;
#else
    (void)arguments, (void)run, (void)child;
    return -1;
#endif
}

/* With this setting, a user could trace a child that has become that user, and so write to root's memory. */
static bool lets_users_trace(void)
{
    static struct maybe setting;
    if (!setting.set)
        setting = maybe_of((int64_t)kernel_file_number(AT_FDCWD, "/proc/sys/fs/suid_dumpable"));
    return setting.value == 1;
}

pid_t vfork_exec(const struct vfork_plan *plan, int cgroup_fd)
{
    static _Alignas(16) char stack[STACK_BYTES];
    if (lets_users_trace())
        return -1;
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(stack, sizeof stack); /* The last child never left its frames. */
#endif
    struct clone3_arguments arguments = {
        .flags = CLONE_VM | CLONE_VFORK | (cgroup_fd < 0 ? 0 : CLONE3_INTO_CGROUP),
        .exit_signal = SIGCHLD,
        .stack = (uintptr_t)stack,
        .stack_size = sizeof stack,
        .cgroup = (uint64_t)MAX(cgroup_fd, 0),
    };
    struct child child = { plan };
    pid_t pid = clone_and_run(&arguments, run_child, &child);
    if (pid < 0)
        return -1;
    if (child.is_in_exec)
        return pid;
    waitpid(pid, NULL, 0);
    return 0;
}

bool vfork_close_from(int first_fd)
{
    return syscall(CLOSE_RANGE_CALL, first_fd, ~0U, 0) == 0;
}

/* glibc's wrappers would also change the caller's threads. Core dumps are forbidden because, before Linux
 * 5.16, a dump kills every process that shares the memory. */
bool vfork_become(uint32_t uid, uint32_t gid, const u32_vector *groups)
{
    return syscall(SYS_setgroups, groups->count, groups->items) == 0 && syscall(SYS_setgid, gid) == 0 &&
           syscall(SYS_setuid, uid) == 0 && (uid == 0 || prctl(PR_SET_DUMPABLE, 0) == 0);
}

/* Only a page fault can raise the peak, so the costly file is read only after one. */
uint64_t vfork_inherited_bytes(void)
{
    static long faults;
    static uint64_t peak_bytes;
    struct rusage own;
    getrusage(RUSAGE_SELF, &own);
    if (own.ru_minflt + own.ru_majflt != faults) {
        struct kernel_text status;
        kernel_file_read(AT_FDCWD, "/proc/self/status", &status);
        peak_bytes = kernel_text_value(&status, "VmHWM:") * KIB;
        faults = own.ru_minflt + own.ru_majflt;
    }
    return peak_bytes ? peak_bytes + RESIDENT_SLACK_BYTES : UINT64_MAX;
}
