#include "node/shepherd/script.h"

#include "base/text.h"
#include "node/exec/user_program.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_LINE_BYTES = 4096
};

/* A job can change or remove its own script, and the next job must not run what the last one left. */
static bool is_current(const struct script_copy *copy, const struct job_spec *spec)
{
    const struct stat *written = &copy->written;
    struct stat now;
    return copy->hash.size && copy->hash.size == spec->script_hash.size &&
           memcmp(copy->hash.data, spec->script_hash.data, copy->hash.size) == 0 &&
           stat(copy->path, &now) == 0 && now.st_uid == spec->uid && now.st_ino == written->st_ino &&
           now.st_mode == written->st_mode && now.st_size == written->st_size &&
           now.st_mtime == written->st_mtime;
}

static bool names_system_interpreter(struct bytes script)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *start = arena_copy(&arena, script.data, MIN(script.size, FIRST_LINE_BYTES));
    const char *program = script_interpreter(&arena, start).program;
    const char *name = text_or(text_after(program, "/bin/"), text_after(program, "/usr/bin/"));
    return text_after(start, "#!") && name && !strchr(name, '/');
}

bool script_copy_update(struct script_copy *copy, const struct job_spec *spec, struct bytes script,
                        struct error *err)
{
    if (is_current(copy, spec))
        return true;
    buffer_free(&copy->hash);
    unlink(copy->path);
    AUTO_CLOSE int fd = open(copy->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    /* The copy is dated in the past, so that a change shows in its modification time however soon the change
     * comes. */
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = time(NULL) - 2 } };
    if (fd < 0 || !fd_write_all(fd, script.data, script.size) || futimens(fd, times) < 0 ||
        (geteuid() == 0 && fchown(fd, spec->uid, (gid_t)-1) < 0) || fstat(fd, &copy->written) < 0)
        return error_errno(err, "cannot write %s", copy->path);
    buffer_append(&copy->hash, spec->script_hash.data, spec->script_hash.size);
    copy->has_system_interpreter = names_system_interpreter(script);
    return true;
}

void script_copy_free(struct script_copy *copy)
{
    buffer_free(&copy->hash);
}

struct interpreter script_interpreter(struct arena *arena, const char *start)
{
    static const char blanks[] = " \t";
    const char *line = text_or(text_after(start, "#!"), "");
    line += strspn(line, blanks);
    size_t program_size = strcspn(line, " \t\n");
    if (!program_size)
        return (struct interpreter){ .program = "/bin/sh" };
    const char *rest = line + program_size + strspn(line + program_size, blanks);
    size_t rest_size = strcspn(rest, "\n");
    while (rest_size && strchr(blanks, rest[rest_size - 1]))
        rest_size--;
    return (struct interpreter){ arena_copy(arena, line, program_size),
                                 rest_size ? arena_copy(arena, rest, rest_size) : NULL };
}

static void exec_words(struct arena *arena, struct interpreter interpreter, const char *path,
                       const string_vector *arguments, const char **environment)
{
    string_vector words = { 0 };
    if (interpreter.program)
        arena_push(arena, &words, interpreter.program);
    if (interpreter.argument)
        arena_push(arena, &words, interpreter.argument);
    arena_push(arena, &words, path);
    vector_each (argument, arguments)
        arena_push(arena, &words, *argument);
    errno = user_program_exec(&(struct user_program){ words, environment });
}

void script_exec(struct arena *arena, const char *path, const string_vector *arguments,
                 const char **environment, struct error *err)
{
    exec_words(arena, (struct interpreter){ 0 }, path, arguments, environment);

    /* The exec has failed. Running the interpreter directly gets past a noexec mount, or else shows whether
     * the script or the interpreter is at fault. */
    char *start = arena_alloc(arena, FIRST_LINE_BYTES + 1);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, start, FIRST_LINE_BYTES) < 0) {
        error_fill_errno(err, "cannot read the script's copy %s", path);
        return;
    }
    struct interpreter interpreter = script_interpreter(arena, start);
    exec_words(arena, interpreter, path, arguments, environment);
    if (errno == E2BIG)
        error_fill_errno(err, "cannot run %s with so large an environment and arguments",
                         interpreter.program);
    else
        error_fill_errno(err, "cannot run the script's interpreter %s", interpreter.program);
}

void script_exec_with(struct arena *arena, const char *shell, const char *path,
                      const string_vector *arguments, const char **environment, struct error *err)
{
    exec_words(arena, (struct interpreter){ .program = shell }, path, arguments, environment);
    error_fill_errno(err, "cannot run the script's interpreter %s", shell);
}
