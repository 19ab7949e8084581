#include "web/worker.h"

#include "os/files.h"
#include "web/become_user.h"
#include "web/routes.h"
#include "wire/api_tokens.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct worker {
    const struct web_settings *settings;
    int fd;
    char token[API_TOKEN_LENGTH + 1];
    struct session session;
};

static bool send_answer(const struct worker *worker, struct answer answer, const struct buffer *body)
{
    answer.size = (uint32_t)body->size;
    return fd_write_all(worker->fd, &answer, sizeof answer) &&
           fd_write_all(worker->fd, buffer_text(body), body->size);
}

/* The token is checked before each call, so that a revoked token opens nothing more. The check also finds
 * out whether the controller has restarted, at a point where reconnecting is still harmless. */
static enum http_status check_token(struct worker *worker, uint32_t *uid, struct buffer *body)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct session *session = &worker->session;
    struct error err;
    for (bool fresh = false; !fresh; session_hang_up(session)) {
        fresh = !session->client;
        if (fresh && !(session->client = client_open(worker->settings->dir, &err)))
            break;
        const struct api_token *token =
            client_call(session->client, MSG_CHECK_API_TOKEN, &(struct api_token_name){ worker->token },
                        MSG_API_TOKEN, &arena, &err);
        if (token) {
            *uid = token->uid;
            return STATUS_OK;
        }
        if (err.code == ERR_ACCESS) {
            failure_write("unauthorized", err.text, body);
            return STATUS_UNAUTHORIZED;
        }
    }
    /* The caller is not authenticated yet, so the message must not say where the cluster's folder is. */
    if (err.code == ERR_NO_CLUSTER || err.code == ERR_DISCONNECTED)
        error_fill(&err, err.code, "the controller is away; try again when `rota status` shows it running");
    return failure_from_error(&err, body);
}

/* A job inherits its submitter's variables and umask, and users must not see the server's. */
static void reset_environment(void)
{
    AUTO_FREE char *zone = xstrdup(getenv("TZ"));
    const struct passwd *entry = getpwuid(geteuid());
    clearenv();
    if (zone)
        setenv("TZ", zone, 1);
    setenv("HOME", entry && *entry->pw_dir ? entry->pw_dir : "/", 1);
    umask(022);
}

static enum http_status become_user(struct worker *worker, struct buffer *body)
{
    uint32_t uid = UINT32_MAX;
    struct error err;
    enum http_status status = check_token(worker, &uid, body);
    /* That connection has the rights of whoever started the server, so it must not be used again. */
    session_hang_up(&worker->session);
    if (status != STATUS_OK)
        return status;
    if (!identity_assume(uid, &err))
        return failure_from_error(&err, body);
    reset_environment();
    return STATUS_READY;
}

/* The HTTP process closes the socket when the client of a submission hangs up. SIGIO then ends this
 * process, so the controller sees the submitter go, and makes no job. */
static bool handle_while_wanted(int fd, const struct route *route, struct api_call *api, struct error *err)
{
    if (route->call_class != CALLS_SUBMIT)
        return route->handle(api, err);
    int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETOWN, getpid());
    fcntl(fd, F_SETFL, flags | O_ASYNC);
    if (poll(&(struct pollfd){ fd, POLLRDHUP, 0 }, 1, 0) > 0)
        raise(SIGIO);
    bool handled = route->handle(api, err);
    fcntl(fd, F_SETFL, flags);
    return handled;
}

static bool answer_call(struct worker *worker, const struct call *call)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct route *route = &routes[call->route];
    struct api_call api = { .session = &worker->session, .call = call, .arena = &arena };
    struct error err;
    api.answer.status = check_token(worker, &(uint32_t){ 0 }, &api.out);
    api.client = worker->session.client;
    if (api.answer.status == STATUS_OK && !(api_call_read_query(&api, route->parameters, &err) &&
                                            handle_while_wanted(worker->fd, route, &api, &err))) {
        buffer_free(&api.out);
        api.answer.status = failure_from_error(&err, &api.out);
        if (err.code == ERR_TIMEOUT)
            session_hang_up(&worker->session);
    }
    if (api.out.size > WEB_MAX_ANSWER_BYTES) {
        buffer_free(&api.out);
        failure_write("too_large", "the answer would be over 32 MiB; ask for less", &api.out);
        api.answer.status = STATUS_TOO_LARGE;
    }
    bool sent = send_answer(worker, api.answer, &api.out);
    buffer_free(&api.out);
    return sent;
}

void worker_serve(const struct web_settings *settings, int fd)
{
    struct worker worker = { settings, fd, .session.days = settings->days };
    AUTO_BUFFER struct buffer refusal = { 0 };
    /* The alarm ends this process once the HTTP process has given up waiting for it. */
    alarm(WEB_WORK_TIMEOUT_S + 1);
    if (!call_read_exactly(fd, worker.token, API_TOKEN_LENGTH))
        return;
    struct answer greeting = { become_user(&worker, &refusal) };
    for (bool going = send_answer(&worker, greeting, &refusal) && greeting.status == STATUS_READY; going;) {
        AUTO_BUFFER struct buffer storage = { 0 };
        struct call call;
        alarm(0);
        going = call_read(fd, &storage, &call) && call.route < route_count;
        alarm(WEB_WORK_TIMEOUT_S + 1);
        going = going && answer_call(&worker, &call);
    }
    session_free(&worker.session);
}
