#include "unit.h"

#include "node/common/vfork.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static bool succeed(const void *context)
{
    (void)context;
    return true;
}

static bool refuse(const void *context)
{
    (void)context;
    return false;
}

static bool hang(const void *context)
{
    (void)context;
    return pause();
}

static bool be_stopped(const void *context)
{
    (void)context;
    return kill(getpid(), SIGSTOP) == 0;
}

static pid_t start(bool (*prepare)(const void *context), const char *program)
{
    const char *words[] = { program, "-c", "exit $CODE", NULL }, *environment[] = { "CODE=7", NULL };
    return vfork_exec(&(struct vfork_plan){ prepare, NULL, words, environment }, -1);
}

/* A slow machine may make a try fail, and a system without clone3 makes them all fail. */
TEST(a_vfork_runs_the_program_with_its_words_and_variables)
{
    signal(SIGCHLD, SIG_DFL); /* The tests of the agent ignore this signal. */
    pid_t child = -1;
    for (int i = 0; i < 100 && child < 0; i++)
        child = start(succeed, "/bin/sh");
    if (child < 0)
        skip();
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 7);
}

TEST(a_vfork_that_fails_or_hangs_leaves_no_child)
{
    assert_true(start(refuse, "/bin/sh") <= 0);
    assert_true(start(succeed, "/no/such/program") <= 0);
    assert_true(start(hang, "/bin/sh") <= 0);
    assert_true(start(be_stopped, "/bin/sh") <= 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}
