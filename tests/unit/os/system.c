/* These tests cover files, pid files, the names of users, and the clock. */
#include "base/text.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/users.h"

#include "unit.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A test that starts with this macro works in a new folder, which is removed when the test ends. */
#define IN_SCRATCH_FOLDER CLEANUP(leave_scratch) __attribute__((unused)) char *scratch = enter_scratch()

static char *enter_scratch(void)
{
    char *path = xstrdup("/tmp/rota-unit-XXXXXX");
    assert_true(mkdtemp(path) && chdir(path) == 0);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void leave_scratch(char **path)
{
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(nftw(*path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free(*path);
}

TEST(a_replaced_file_has_only_the_new_bytes_and_mode)
{
    IN_SCRATCH_FOLDER;
    AUTO_BUFFER struct buffer content = { 0 };
    struct error err;
    struct stat status = { 0 };
    assert_true(file_replace("f", (struct bytes){ "older", 5 }, 0644, &err));
    assert_true(file_replace("f", (struct bytes){ "a\0b", 3 }, 0640, &err));
    assert_true(file_read("f", 3, &content, &err));
    assert_int_equal(content.size, 3);
    assert_memory_equal(content.data, "a\0b", 4);
    assert_int_equal(stat("f", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
}

TEST(a_file_that_cannot_be_read_is_named_with_the_cause)
{
    AUTO_BUFFER struct buffer content = { 0 };
    struct error err;
    assert_false(file_read("/dev/null/f", 10, &content, &err));
    assert_int_equal(errno, ENOTDIR);
    assert_string_equal(err.text, "cannot open /dev/null/f: Not a directory");
    assert_false(file_read("/dev/zero", 100000, &content, &err));
    assert_int_equal(err.code, ERR_TOO_LARGE);
}

TEST(a_folder_is_made_with_its_parents_unless_a_file_is_in_the_way)
{
    IN_SCRATCH_FOLDER;
    struct error err;
    assert_true(folder_make("a//b/c/", 0700, &err));
    assert_true(folder_make("a/b", 0700, &err));
    assert_true(file_replace("a/b/c/f", (struct bytes){ "", 0 }, 0600, &err));
    assert_false(folder_make("a/b/c/f", 0700, &err));
    assert_string_equal(err.text, "cannot make the folder a/b/c/f: Not a directory");
}

/* Starts a child that claims the pid file, reports the result, and stays until *lifeline is closed. */
static pid_t start_daemon(int *lifeline, bool *started, struct error *err)
{
    int report[2] = { -1, -1 }, life[2] = { -1, -1 };
    assert_true(pipe(report) == 0 && pipe(life) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        close(life[1]);
        daemon_report_start(&report[1], daemon_claim_pid_file("pid", err) ? NULL : err);
        _exit((int)read(life[0], &(char){ 0 }, 1));
    }
    assert_true(pid > 0);
    close(report[1]);
    close(life[0]);
    *lifeline = life[1];
    *started = daemon_await_start(report[0], err);
    close(report[0]);
    return pid;
}

TEST(only_one_daemon_holds_a_pid_file_and_only_while_it_lives)
{
    IN_SCRATCH_FOLDER;
    AUTO_BUFFER struct buffer content = { 0 };
    AUTO_CLOSE int first_lifeline = -1, second_lifeline = -1;
    struct error err;
    bool started;
    pid_t first = start_daemon(&first_lifeline, &started, &err), holder = 0;
    assert_true(started);
    pid_t second = start_daemon(&second_lifeline, &started, &err);
    assert_false(started);
    assert_mentions(err.text, "another daemon holds pid");
    fd_close(&second_lifeline);
    waitpid(second, NULL, 0);

    assert_true(daemon_is_running("pid", &holder) && file_read("pid", 20, &content, &err));
    assert_int_equal(holder, first);
    assert_string_equal(buffer_text(&content), short_text_printf("%d\n", first).text);
    kill(first, SIGKILL);
    waitpid(first, NULL, 0);
    assert_false(daemon_is_running("pid", NULL));
}

TEST(a_daemon_that_ends_without_a_report_has_not_started)
{
    int ends[2] = { -1, -1 };
    struct error err;
    assert_int_equal(pipe(ends), 0);
    close(ends[1]);
    assert_false(daemon_await_start(ends[0], &err));
    assert_int_equal(err.code, ERR_DISCONNECTED);
    close(ends[0]);
}

TEST(users_and_groups_go_by_name_or_number)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint32_t id;
    assert_string_equal(user_name(&arena, 0), "root");
    assert_string_equal(group_name(&arena, 3999999999U), "3999999999");
    assert_true(user_find("root", &id) && id == 0);
    assert_true(group_find("3999999999", &id) && id == 3999999999U);
    assert_false(user_find("no such user", &id));
}

TEST(a_pause_lasts_at_least_as_long_as_asked)
{
    int64_t start_ms = clock_steady_ms();
    clock_pause_ms(5);
    assert_true(clock_steady_ms() - start_ms >= 5);
}
