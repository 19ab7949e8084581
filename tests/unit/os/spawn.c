/* These tests cover starting programs, waiting for them and searching PATH, with real processes. */
#include "unit.h"

#include "os/captured.h"
#include "os/files.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONG_MS = 60 * 1000
};

/* Runs the program to its end, and returns what it wrote to its standard output. */
static const char *output_of(struct arena *arena, struct spawn request)
{
    AUTO_CLOSE int out = captured_open();
    const int fds[] = { SPAWN_DEV_NULL, out };
    request.fds = fds;
    request.fd_count = COUNT_OF(fds);
    pid_t pid = spawn(&request, &(struct error){ 0 });
    int status = -1;
    assert_true(pid > 0 && spawn_await(pid, LONG_MS, &status));
    assert_int_equal(status, 0);
    return captured_read(arena, out, 4096);
}

static const char *signal_masks(struct arena *arena, enum spawn_signals signals)
{
    const char *words[] = { "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status", NULL };
    return output_of(arena, (struct spawn){ words, .signals = signals });
}

TEST(a_child_ignores_and_blocks_only_the_signals_that_were_asked_for)
{
    AUTO_ARENA struct arena arena = { 0 };
    sigset_t usr1, earlier;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, &earlier);
    sighandler_t handler = signal(SIGHUP, SIG_IGN);
    const char *plain = signal_masks(&arena, SPAWN_DEFAULT_SIGNALS),
               *kept = signal_masks(&arena, SPAWN_KEEP_IGNORED),
               *blocked = signal_masks(&arena, SPAWN_BLOCK_SIGNALS);
    signal(SIGHUP, handler);
    sigprocmask(SIG_SETMASK, &earlier, NULL);

    assert_string_equal(plain, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000");
    assert_mentions(kept, "SigBlk:\t0000000000000000\n");
    uint64_t ignored = strtoull(kept + sizeof "SigBlk:\t0000000000000000\nSigIgn:", NULL, 16);
    assert_true(ignored & 1);               /* SIGHUP */
    assert_int_equal(ignored >> 31 & 3, 0); /* Signals 32 and 33 */
    assert_mentions(blocked, "SigBlk:\tffff");
}

TEST(descriptors_may_swap_their_numbers)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int first = captured_open(), second = captured_open();
    pid_t parent = fork();
    if (!parent) {
        int high_first = fcntl(first, F_DUPFD, 10), high_second = fcntl(second, F_DUPFD, 10);
        dup2(high_first, 3);
        dup2(high_second, 4);
        const char *words[] = { "sh", "-c", "echo three >&3; echo four >&4", NULL };
        struct spawn request = { words, SPAWN_FDS(SPAWN_INHERIT, SPAWN_INHERIT, SPAWN_INHERIT, 4, 3) };
        _exit(!spawn_await(spawn(&request, &(struct error){ 0 }), LONG_MS, NULL));
    }
    assert_true(spawn_await(parent, SPAWN_NO_TIMEOUT, NULL));
    assert_string_equal(captured_read(&arena, first, 100), "four");
    assert_string_equal(captured_read(&arena, second, 100), "three");
}

TEST(a_child_gets_its_environment_and_folder_and_loses_other_descriptors)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int leaked = fcntl(STDERR_FILENO, F_DUPFD, 50);
    const char *script =
        arena_printf(&arena, "echo $A $(pwd -P) $([ -e /proc/$$/fd/%d ] && echo open)", leaked);
    struct spawn request = { (const char *[]){ "sh", "-c", script, NULL }, (const char *[]){ "A=1", NULL },
                             .work_dir = "/" };
    assert_string_equal(output_of(&arena, request), "1 / open");
    request.close_other_fds = true;
    assert_string_equal(output_of(&arena, request), "1 /");
}

TEST(a_child_that_outlasts_the_timeout_runs_on_until_it_is_killed)
{
    const char *words[] = { "sleep", "600", NULL };
    for (enum spawn_group group = SPAWN_SAME_GROUP; group <= SPAWN_NEW_SESSION; group++) {
        pid_t pid = spawn(&(struct spawn){ words, .group = group }, &(struct error){ 0 });
        assert_true(pid > 0);
        pid_t process_group = getpgid(pid), session = getsid(pid);
        int status = 0;
        bool ended = spawn_await(pid, 0, &status) || spawn_await(pid, 20, &status);
        spawn_kill(pid, &status);
        assert_false(ended);
        assert_int_equal(WTERMSIG(status), SIGKILL);
        assert_int_equal(process_group == pid, group != SPAWN_SAME_GROUP);
        assert_int_equal(session == pid, group == SPAWN_NEW_SESSION);
    }
}

TEST(a_missing_program_or_a_bad_descriptor_is_an_error)
{
    struct error err;
    assert_int_equal(spawn(&(struct spawn){ (const char *[]){ "/no/such", NULL } }, &err), -1);
    assert_int_equal(errno, ENOENT);
    assert_mentions(err.text, "cannot start /no/such: ");
    assert_int_equal(spawn(&(struct spawn){ (const char *[]){ "true", NULL }, SPAWN_FDS(-1) }, &err), -1);
    assert_int_equal(errno, EBADF);
}

TEST(the_search_passes_over_folders_and_files_that_cannot_be_run)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector folders = { (const char *[]){ "/no/such", "/", "/etc", "/bin" }, 4 };
    assert_string_equal(spawn_find(&arena, "sh", &folders, spawn_is_executable), "/bin/sh");
    assert_null(spawn_find(&arena, "proc", &folders, spawn_is_executable));
    assert_null(spawn_find(&arena, "group", &folders, spawn_is_executable));
    assert_non_null(spawn_find(&arena, "sh", NULL, spawn_is_executable));
}
