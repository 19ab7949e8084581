/* GET /jobs lists the jobs. The index chooses which jobs are on the page, and the controller is asked
 * about those jobs alone. */
#include "cli/slurm/job_states.h"
#include "client/diagnosis.h"
#include "os/clock.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"

#include <string.h>

#define SORT_KEYS "job,name,user,partition,state,cpus,gpus,memory,elapsed"

enum sort_key {
    BY_JOB,
    BY_NAME,
    BY_USER,
    BY_PARTITION,
    BY_STATE,
    BY_CPUS,
    BY_GPUS,
    BY_MEMORY,
    BY_ELAPSED,
};

struct search {
    uint32_t states;
    const char *users, *accounts, *partitions;
    string_vector words;
    int64_t before;
    size_t key, ascending;
};

struct match {
    const struct family *family;
    const char *text; /* Matches are sorted by this text, or by the number if the text is NULL. */
    int64_t number;
};

typedef VECTOR(struct match) match_vector;

static bool read_search(const struct api_call *api, struct search *search, struct error *err)
{
    *search = (struct search){ JOB_STATES_ALL,
                               api_call_text(api, "user"),
                               api_call_text(api, "account"),
                               api_call_text(api, "partition"),
                               text_split(api->arena, api_call_text(api, "q"), " "),
                               INT64_MAX };
    return api_call_states(api, &search->states, err) &&
           api_call_number(api, "before", 1, INT64_MAX, &search->before, err) &&
           api_call_choice(api, "sort", SORT_KEYS, &search->key, err) &&
           api_call_choice(api, "order", "desc,asc", &search->ascending, err);
}

static bool has_word(const struct family *family, const char *user, const char *word)
{
    uint64_t id;
    return (number_parse_u64(word, &id) && id == family->id) || strcasestr(family->name, word) ||
           strcasestr(user, word) || strcasestr(family->comment, word) || strcasestr(family->account, word);
}

static bool admits(const struct search *search, const struct family *family, const char *user)
{
    uint32_t states = 0;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        states |= family->by_state[state] ? JOB_STATE_BIT(state) : 0;
    bool admitted = states & search->states && family->id < (uint64_t)search->before &&
                    (!search->users || text_list_has(search->users, user)) &&
                    (!search->accounts || text_list_has(search->accounts, family->account)) &&
                    (!search->partitions || text_list_has(search->partitions, family->partition) ||
                     text_list_has(family->partition, search->partitions));
    vector_each (word, &search->words)
        admitted = admitted && has_word(family, user, *word);
    return admitted;
}

static struct match match_by(enum sort_key key, const struct family *family, const char *user, int64_t now_ms)
{
    switch (key) {
    case BY_JOB:
        break;
    case BY_NAME:
        return (struct match){ family, family->name };
    case BY_USER:
        return (struct match){ family, user };
    case BY_PARTITION:
        return (struct match){ family, family->partition };
    case BY_STATE:
        return (struct match){ family, .number = family->state };
    case BY_CPUS:
        return (struct match){ family, .number = family->cpus };
    case BY_GPUS:
        return (struct match){ family, .number = family->gpus };
    case BY_MEMORY:
        return (struct match){ family, .number = (int64_t)family->memory_bytes };
    case BY_ELAPSED:
        return (struct match){ family, .number = family_elapsed_ms(family, now_ms) };
    }
    return (struct match){ family, .number = (int64_t)family->id };
}

static int compare_matches(const void *left, const void *right)
{
    const struct match *a = left, *b = right;
    int order = a->text != b->text ? strverscmp(a->text, b->text) : COMPARE(a->number, b->number);
    return order ? order : COMPARE(a->family->id, b->family->id);
}

static match_vector find_matches(struct api_call *api, const struct search *search)
{
    const struct job_index *index = api->session->index;
    size_t max = index->families.count;
    match_vector matches = { arena_alloc(api->arena, max * sizeof(struct match)), 0, max };
    int64_t now_ms = clock_wall_ms();
    vector_each (family, &index->families) {
        const char *user = session_user_name(api->session, (*family)->uid);
        if (admits(search, *family, user))
            matches.items[matches.count++] = match_by((enum sort_key)search->key, *family, user, now_ms);
    }
    vector_sort(&matches, compare_matches);
    for (size_t i = 0; !search->ascending && i < matches.count / 2; i++) {
        struct match first = matches.items[i];
        matches.items[i] = matches.items[matches.count - 1 - i];
        matches.items[matches.count - 1 - i] = first;
    }
    return matches;
}

static void add_rows(struct api_call *api, const match_vector *page, const struct job_listing *listing,
                     json_t *rows)
{
    struct map samples = { 0 };
    vector_each (job, &listing->jobs)
        map_put_id(&samples, job_family(job), job);
    vector_each (match, page) {
        const struct family *family = match->family;
        const struct job *job = map_get_id(&samples, family->id);
        if (!job)
            continue; /* The store has purged the job since it was indexed. */
        json_t *row = job_summary_json(api, job, listing->now_ms);
        struct state_counts counts = family_state_counts(family);
        if (family->is_array)
            job_summary_widen(row, short_text_printf("%" PRIu64, family->id).text, &counts, family->span,
                              listing->now_ms);
        json_array_append_new(rows, row);
    }
    map_free(&samples, NULL);
}

bool api_list_jobs(struct api_call *api, struct error *err)
{
    struct session *session = api->session;
    struct search search;
    struct page_range range;
    if (!read_search(api, &search, err) ||
        !job_index_update(&session->index, api->client, session->days, err))
        return false;
    match_vector matches = find_matches(api, &search);
    if (!api_call_page_range(api, matches.count, &range, err))
        return false;
    match_vector page = { matches.items + range.first, range.end - range.first };
    struct job_query query = { .reach = REACH_HISTORY };
    struct job_listing listing = { 0 };
    vector_each (match, &page)
        arena_push(api->arena, &query.filter.jobs, (struct job_ref){ match->family->sample_id });
    if (page.count && !client_list_latest(api->client, &query, api->arena, &listing, err))
        return false;
    json_t *reply = page_range_json(&range);
    json_set_count(reply, "cursor", session->index->cursor);
    add_rows(api, &page, &listing, json_add_list(reply, "jobs"));
    return api_call_reply(api, reply);
}
