#include "wire/connections.h"

#include "base/list.h"
#include "base/map.h"
#include "model/limits.h"
#include "wire/request_traits.h"

#include <sys/resource.h>

enum {
    /* This many descriptors, and an eighth of the rest, are kept for the daemon's files, programs and
     * database. */
    RESERVED_DESCRIPTORS = 48,
    /* Messages up to this size may go beyond the limit on memory, so that a user who is at the limit can
     * still cancel jobs. */
    SMALL_MESSAGE_BYTES = 4096,
};

/* A connection may be closed in the first two states. Watching connections are closed before idle ones. */
enum state {
    STATE_WATCHING, /* The command waits for news, and loses nothing by asking again. */
    /* The command has no request, or it holds an allocation or a step and would have to reconnect. */
    STATE_IDLE,
    STATE_BUSY,
    STATE_COUNT,
};

struct user {
    uint32_t uid;
    /* In each list, the connection that has been in the state longest comes first. */
    struct list by_state[STATE_COUNT];
    size_t count, busy;
    /* The bytes of the user's requests, counted from header to answer, and of the answers that are unread. */
    size_t bytes;
};

struct connection {
    struct list_link state_link;
    struct connections *all;
    struct user *user;
    struct link *link;
    enum state state;
    size_t bytes;
};

struct connections {
    struct map users;
    size_t count, busy;
    size_t max_descriptors;
};

struct connections *connections_new(void)
{
    return xcalloc(1, sizeof(struct connections));
}

void connections_free(struct connections *all)
{
    if (all)
        map_free(&all->users, NULL);
    free(all);
}

size_t connections_count(const struct connections *all)
{
    return all->count;
}

static void enter_state(struct connection *connection, enum state state)
{
    connection->state = state;
    list_append(&connection->user->by_state[state], &connection->state_link);
    connection->user->busy += state == STATE_BUSY;
    connection->all->busy += state == STATE_BUSY;
}

static void leave_state(struct connection *connection)
{
    list_remove(&connection->user->by_state[connection->state], &connection->state_link);
    connection->user->busy -= connection->state == STATE_BUSY;
    connection->all->busy -= connection->state == STATE_BUSY;
}

static void set_state(struct connection *connection, enum state state)
{
    leave_state(connection);
    enter_state(connection, state);
}

static void set_bytes(struct connection *connection, size_t bytes)
{
    connection->user->bytes += bytes - connection->bytes;
    connection->bytes = bytes;
}

/* The limit is read each time, since an admin may raise it while the daemon runs. */
static size_t read_max_descriptors(void)
{
    struct rlimit files = { 0 };
    getrlimit(RLIMIT_NOFILE, &files);
    size_t spare = files.rlim_cur - MIN(RESERVED_DESCRIPTORS, files.rlim_cur * 3 / 4);
    return spare - spare / 8;
}

void connections_free_descriptor(struct connections *all, size_t descriptors_in_use)
{
    static const struct error full = { ERR_TRY_LATER, "too many commands are connected; try again" };
    all->max_descriptors = read_max_descriptors();
    if (descriptors_in_use < all->max_descriptors)
        return;
    const struct user *heaviest = NULL;
    map_each (entry, &all->users) {
        const struct user *user = entry->value;
        if (user->count - user->busy > (heaviest ? heaviest->count - heaviest->busy : 0))
            heaviest = user;
    }
    if (!heaviest)
        return;
    const struct list *first =
        &heaviest->by_state[heaviest->by_state[STATE_WATCHING].first ? STATE_WATCHING : STATE_IDLE];
    link_fail(CONTAINER_OF(first->first, struct connection, state_link)->link, &full);
}

static bool admit(void *context, size_t body_size, struct error *err)
{
    struct connection *connection = context;
    set_bytes(connection, body_size);
    return connection->user->bytes <= LIMIT_USER_MESSAGE_BYTES * (body_size <= SMALL_MESSAGE_BYTES ? 2 : 1) ||
           error_set(err, ERR_TRY_LATER,
                     "your commands have more than %s of messages under way; try again when some have ended",
                     size_text(LIMIT_USER_MESSAGE_BYTES).text);
}

static void on_drained(void *context)
{
    struct connection *connection = context;
    if (connection->state == STATE_IDLE)
        set_bytes(connection, 0);
}

struct connection *connections_add(struct connections *all, struct link *link, uint32_t uid)
{
    static const struct link_meter meter = { admit, on_drained };
    struct user *user = map_get_id(&all->users, uid);
    if (!user) {
        map_put_id(&all->users, uid, user = xcalloc(1, sizeof *user));
        user->uid = uid;
    }
    struct connection *connection = xmalloc(sizeof *connection);
    *connection = (struct connection){ .all = all, .user = user, .link = link };
    enter_state(connection, STATE_IDLE);
    user->count++;
    all->count++;
    link_set_meter(link, &meter, connection);
    return connection;
}

/* A busy connection cannot be closed, so each user gets only a part of the descriptors that are still free,
 * and some always stay free. The submit hook may hold submissions for a long time, so submissions get a
 * smaller part, which leaves descriptors for the same user's other requests. */
bool connection_begin_request(struct connection *connection, enum message_kind kind, struct error *err)
{
    const struct connections *all = connection->all;
    enum request_wait wait = request_traits_of(kind)->wait;
    if (wait != WAIT_NONE) {
        set_state(connection, wait == WAIT_FOR_NEWS ? STATE_WATCHING : STATE_IDLE);
        return true;
    }
    size_t own = connection->user->busy;
    bool is_over = kind == MSG_SUBMIT ? all->busy + 2 * own >= all->max_descriptors / 4
                                      : all->busy + own >= all->max_descriptors / 2;
    if (own && is_over && kind != MSG_HELLO)
        return error_set(err, ERR_TRY_LATER,
                         "you have %zu requests under way; try again when some have ended", own);
    set_state(connection, STATE_BUSY);
    return true;
}

void connection_keep(struct connection *connection)
{
    set_state(connection, STATE_BUSY);
}

bool connection_end_request(struct connection *connection)
{
    set_state(connection, STATE_IDLE);
    set_bytes(connection, link_unsent_bytes(connection->link));
    return !connection->bytes || connection->user->bytes <= 4 * LIMIT_USER_MESSAGE_BYTES;
}

void connection_remove(struct connection *connection)
{
    if (!connection)
        return;
    struct user *user = connection->user;
    link_set_meter(connection->link, NULL, NULL);
    set_bytes(connection, 0);
    leave_state(connection);
    connection->all->count--;
    if (!--user->count) {
        map_put_id(&connection->all->users, user->uid, NULL);
        free(user);
    }
    free(connection);
}
