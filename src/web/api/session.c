#include "web/api/session.h"

#include "os/users.h"
#include "web/api/job_index.h"

void session_hang_up(struct session *session)
{
    client_close(session->client);
    session->client = NULL;
}

void session_free(struct session *session)
{
    session_hang_up(session);
    job_index_free(session->index);
    map_free(&session->user_names, free);
    json_decref(session->attention.value);
    json_decref(session->waiting.value);
    json_decref(session->coordinated.value);
}

const char *session_user_name(struct session *session, uint32_t uid)
{
    AUTO_ARENA struct arena arena = { 0 };
    char *name = map_get_id(&session->user_names, uid);
    if (!name)
        map_put_id(&session->user_names, uid, name = xstrdup(user_name(&arena, uid)));
    return name;
}
