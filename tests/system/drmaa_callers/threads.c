/* This program uses DRMAA from several threads at once, and checks that the library leaves its process alone.
 */
#define _GNU_SOURCE
#include <drmaa.h>

#include <assert.h>
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 6,
    JOBS_EACH = 3,
};

static _Thread_local char why[DRMAA_ERROR_STRING_BUFFER];
#define WHY why, sizeof why
#define EXPECT(code, call) expect(code, call, #call)
#define MUST(call) EXPECT(DRMAA_ERRNO_SUCCESS, call)

static void expect(int expected, int code, const char *call)
{
    if (code == expected)
        return;
    fprintf(stderr, "%s: %s: %s\n", call, drmaa_strerror(code), why);
    abort();
}

static void submit(char *id, const char *native, long exit_code)
{
    char script[32];
    snprintf(script, sizeof script, "exit %ld", exit_code);
    drmaa_job_template_t *jt;
    MUST(drmaa_allocate_job_template(&jt, WHY));
    MUST(drmaa_set_attribute(jt, DRMAA_REMOTE_COMMAND, "sh", WHY));
    MUST(drmaa_set_vector_attribute(jt, DRMAA_V_ARGV, (const char *[]){ "-c", script, NULL }, WHY));
    MUST(drmaa_set_attribute(jt, DRMAA_NATIVE_SPECIFICATION, native, WHY));
    MUST(drmaa_set_attribute(jt, DRMAA_WD, ".", WHY));
    MUST(drmaa_run_job(id, DRMAA_JOBNAME_BUFFER, jt, WHY));
    MUST(drmaa_delete_job_template(jt, WHY));
}

static void *run_jobs(void *number)
{
    static const char *const natives[JOBS_EACH] = { "--time=5", "-V -l h_rt=300", "-V -l walltime=300" };
    for (int i = 0; i < JOBS_EACH; i++) {
        char id[DRMAA_JOBNAME_BUFFER], ended[DRMAA_JOBNAME_BUFFER];
        int status, exit_code;
        drmaa_attr_values_t *usage;
        submit(id, natives[i], (long)number);
        MUST(drmaa_job_ps(id, &status, WHY));
        MUST(drmaa_wait(id, ended, sizeof ended, &status, DRMAA_TIMEOUT_WAIT_FOREVER, &usage, WHY));
        MUST(drmaa_wexitstatus(&exit_code, status, WHY));
        assert(exit_code == (long)number && strcmp(id, ended) == 0);
        drmaa_release_attr_values(usage);
    }
    return NULL;
}

static void *wait_in_vain(void *id)
{
    EXPECT(DRMAA_ERRNO_NO_ACTIVE_SESSION,
           drmaa_wait(id, NULL, 0, NULL, DRMAA_TIMEOUT_WAIT_FOREVER, NULL, WHY));
    return NULL;
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void check_null_arguments(void)
{
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_allocate_job_template(NULL, NULL, 0));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_set_attribute(NULL, DRMAA_WD, "", WHY));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_run_job((char[64]){ 0 }, 64, NULL, WHY));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_wait(NULL, NULL, 0, NULL, 0, NULL, WHY));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_synchronize(NULL, 0, 0, WHY));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_control("1", 9, WHY));
    EXPECT(DRMAA_ERRNO_INVALID_ARGUMENT, drmaa_get_next_job_id(NULL, why, 1));
}

int main(void)
{
    int descriptors = count_descriptors();
    struct sigaction before[NSIG] = { 0 };
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);

    MUST(drmaa_init(NULL, WHY));
    check_null_arguments();
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_jobs, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    char held[DRMAA_JOBNAME_BUFFER];
    submit(held, "--hold", 0);
    pthread_create(&threads[0], NULL, wait_in_vain, held);
    EXPECT(DRMAA_ERRNO_EXIT_TIMEOUT, drmaa_wait(held, NULL, 0, NULL, 1, NULL, WHY));
    MUST(drmaa_exit(WHY));
    pthread_join(threads[0], NULL);

    assert(count_descriptors() == descriptors);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = { 0 };
        sigaction(number, NULL, &after);
        assert(after.sa_handler == before[number].sa_handler);
    }
    return 0;
}
