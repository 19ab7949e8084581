#include "drmaa/session.h"

#include "cluster/cluster_dir.h"
#include "drmaa/template.h"

#include <unistd.h>

enum {
    MAX_IDLE_CLIENTS = 4
};

struct session {
    size_t users;           /* Each call counts, and so does being the current session. */
    struct client *cluster; /* This client makes no request. The others are opened beside it. */
    VECTOR(struct client *) idle_clients;
    struct identity identity; /* The idle clients were opened with this identity. */
    struct watcher watcher;
};

/* This lock guards `current`, and each session's members other than `cluster` and `watcher`. Nothing blocks
 * while holding it.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session *current;
static locale_t c_locale;

static void close_idle_clients(struct session *session)
{
    vector_each (client, &session->idle_clients)
        client_close(*client);
    vector_free(&session->idle_clients);
}

static void session_free(struct session *session)
{
    close_idle_clients(session);
    watcher_free(&session->watcher);
    client_close(session->cluster);
    free(session);
}

static int fail_without_session(struct text_out out)
{
    return result_fail(out, DRMAA_ERRNO_NO_ACTIVE_SESSION, "there is no session; start one with drmaa_init");
}

int call_begin(struct call *call, struct text_out out)
{
    pthread_mutex_lock(&lock);
    if (current) {
        *call = (struct call){ current, &current->watcher };
        current->users++;
    }
    pthread_mutex_unlock(&lock);
    if (!call->session)
        return fail_without_session(out);
    call->callers_locale = uselocale(c_locale);
    return DRMAA_ERRNO_SUCCESS;
}

static struct identity identity_now(void)
{
    return (struct identity){ geteuid(), getegid() };
}

static bool is_same_identity(struct identity a, struct identity b)
{
    return a.uid == b.uid && a.gid == b.gid;
}

struct client *call_client(struct call *call)
{
    struct session *session = call->session;
    if (call->client)
        return call->client;
    call->identity = identity_now();
    pthread_mutex_lock(&lock);
    /* A connection speaks for whoever opened it, so a caller that has given up root must open another. */
    if (!is_same_identity(call->identity, session->identity))
        close_idle_clients(session);
    session->identity = call->identity;
    if (session->idle_clients.count)
        call->client = session->idle_clients.items[--session->idle_clients.count];
    pthread_mutex_unlock(&lock);
    if (!call->client)
        call->client = client_open_beside(session->cluster);
    return call->client;
}

void call_end(struct call *call)
{
    struct session *session = call->session;
    arena_free(&call->arena);
    if (!session)
        return;
    uselocale(call->callers_locale);
    pthread_mutex_lock(&lock);
    if (call->client && is_same_identity(call->identity, session->identity) &&
        session->idle_clients.count < MAX_IDLE_CLIENTS)
        vector_push(&session->idle_clients, call->client);
    else
        client_close(call->client);
    bool is_last = !--session->users;
    pthread_mutex_unlock(&lock);
    if (is_last)
        session_free(session);
}

static void lock_for_fork(void)
{
    pthread_mutex_lock(&lock);
    if (current)
        pthread_mutex_lock(&current->watcher.lock);
}

static void unlock_after_fork(void)
{
    if (current)
        pthread_mutex_unlock(&current->watcher.lock);
    pthread_mutex_unlock(&lock);
}

/* A child may go on with the session, but two processes must never read from one connection. */
static void renew_in_child(void)
{
    if (current) {
        close_idle_clients(current);
        watcher_reset_after_fork(&current->watcher);
    }
    unlock_after_fork();
}

static void prepare_once(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    pthread_atfork(lock_for_fork, unlock_after_fork, renew_in_child);
}

static int open_session(const char *contact, struct session **opened, struct text_out out)
{
    /* Programs that were written for Grid Engine may name a session, but any session can wait for any job. */
    bool is_named = contact && *contact && !text_after(contact, "session=");
    AUTO_FREE char *dir = is_named ? realpath(contact, NULL) : NULL;
    if (is_named && !dir)
        return result_fail(out, DRMAA_ERRNO_INVALID_CONTACT_STRING,
                           "there is no folder \"%.200s\"; give a cluster's state folder, or no contact",
                           contact);
    struct error err;
    struct client *client = client_open(dir, &err);
    if (!client)
        return result_fail(
            out, err.code == ERR_PERMISSION ? DRMAA_ERRNO_AUTH_FAILURE : DRMAA_ERRNO_DRMS_INIT_FAILED, "%s",
            err.text);
    struct session *session = *opened = xmalloc(sizeof *session);
    *session =
        (struct session){ .users = 1, .cluster = client_open_beside(client), .identity = identity_now() };
    vector_push(&session->idle_clients, client);
    watcher_init(&session->watcher, session->cluster);
    return DRMAA_ERRNO_SUCCESS;
}

/* Returns false if there is a session already. */
static bool make_current(struct session *session)
{
    pthread_mutex_lock(&lock);
    bool is_free = !current;
    if (is_free)
        current = session;
    pthread_mutex_unlock(&lock);
    return is_free;
}

int drmaa_init(const char *contact, char *diagnosis, size_t diagnosis_size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
    AUTO_CALL struct call earlier = { 0 };
    if (call_begin(&earlier, (struct text_out){ 0 }) == DRMAA_ERRNO_NO_ACTIVE_SESSION) {
        struct session *session;
        int code = open_session(contact, &session, DIAGNOSIS);
        if (code || make_current(session))
            return code;
        session_free(session);
    }
    return result_fail(DIAGNOSIS, DRMAA_ERRNO_ALREADY_ACTIVE_SESSION,
                       "this process has a session already; use that one, or end it with drmaa_exit");
}

int drmaa_exit(char *diagnosis, size_t diagnosis_size)
{
    pthread_mutex_lock(&lock);
    AUTO_CALL struct call last = { current };
    current = NULL;
    pthread_mutex_unlock(&lock);
    if (!last.session)
        return fail_without_session(DIAGNOSIS);
    watcher_stop(&last.session->watcher);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_allocate_job_template(drmaa_job_template_t **jt, char *diagnosis, size_t diagnosis_size)
{
    AUTO_CALL struct call call = { 0 };
    int code = jt ? call_begin(&call, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the place for the template");
    if (!code)
        *jt = template_new();
    return code;
}

static int give_text(struct text_out buffer, const char *text, struct text_out out)
{
    result_copy(buffer, text);
    return buffer.text ? DRMAA_ERRNO_SUCCESS : result_lacks(out, "the buffer");
}

int drmaa_get_contact(char *contact, size_t contact_size, char *diagnosis, size_t diagnosis_size)
{
    AUTO_CALL struct call call = { 0 };
    struct text_out buffer = { contact, contact_size };
    if (call_begin(&call, (struct text_out){ 0 }) == DRMAA_ERRNO_SUCCESS)
        return give_text(buffer, client_dir(call.session->cluster), DIAGNOSIS);
    string_vector dirs = cluster_dir_candidates(&call.arena);
    return give_text(buffer, text_join(&call.arena, &dirs, ","), DIAGNOSIS);
}

int drmaa_version(unsigned int *major, unsigned int *minor, char *diagnosis, size_t diagnosis_size)
{
    if (!major || !minor)
        return result_lacks(DIAGNOSIS, "the place for a number");
    *major = 1;
    *minor = 0;
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_get_DRM_system(char *name, size_t name_size, char *diagnosis, size_t diagnosis_size)
{
    return give_text((struct text_out){ name, name_size }, "rota " ROTA_VERSION, DIAGNOSIS);
}

int drmaa_get_DRMAA_implementation(char *name, size_t name_size, char *diagnosis, size_t diagnosis_size)
{
    return give_text((struct text_out){ name, name_size }, "rota DRMAA " ROTA_VERSION, DIAGNOSIS);
}
