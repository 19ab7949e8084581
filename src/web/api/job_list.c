/* GET /jobs lists the jobs. The index chooses which jobs are on the page, and the controller is asked
 * about those jobs alone. */
#include "cli/slurm/job_states.h"
#include "client/diagnosis.h"
#include "os/clock.h"
#include "web/api/handlers.h"
#include "web/api/job.h"
#include "web/api/job_json.h"

#include <string.h>

#define SORT_KEYS "job,name,user,partition,state,cpus,gpus,memory,elapsed"

enum {
    MAX_WORDS = 32
};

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

/* One word of the search. */
struct word {
    const char *text;
    uint64_t id; /* The job or the array that the word names, or 0. */
    bool names_part;
    struct map on_node; /* The families that have run on the node that the word names. */
};

struct search {
    uint32_t states;
    const char *users, *accounts, *partitions;
    int64_t before;
    size_t key, ascending;
    VECTOR(struct word) words;
    /* A word such as "12_7" names tasks, and their row then takes the place of their array's. */
    struct job_ref tasks_ref;
    struct job_listing tasks;
};

struct match {
    const struct family *family;
    const char *text; /* Matches are sorted by this text, or by the number if the text is NULL. */
    int64_t number;
};

typedef VECTOR(struct match) match_vector;

static bool read_search(const struct api_call *api, struct search *search, struct error *err)
{
    *search = (struct search){ JOB_STATES_ALL, api_call_text(api, "user"), api_call_text(api, "account"),
                               api_call_text(api, "partition"), INT64_MAX };
    return api_call_states(api, &search->states, err) &&
           api_call_number(api, "before", 1, INT64_MAX, &search->before, err) &&
           api_call_choice(api, "sort", SORT_KEYS, &search->key, err) &&
           api_call_choice(api, "order", "desc,asc", &search->ascending, err);
}

/* Tasks match only if one of them is in a state that is asked for. */
static bool find_named_tasks(struct api_call *api, struct job_ref ref, struct search *search,
                             struct word *word, struct error *err)
{
    struct job_listing listing;
    if (!client_find_jobs(api->client, &ref, api->arena, &listing, err))
        return err->code == ERR_NO_JOB;
    vector_each (job, &listing.jobs) {
        if (job->state < JOB_STATE_COUNT && search->states & JOB_STATE_BIT(job->state)) {
            word->id = ref.id;
            search->tasks_ref = ref;
            search->tasks = listing;
        }
    }
    return true;
}

static bool read_words(struct api_call *api, struct search *search, struct error *err)
{
    string_vector texts = text_split(api->arena, api_call_text(api, "q"), " ");
    if (texts.count > MAX_WORDS)
        return error_set(err, ERR_INVALID, "a search may have %d words; use fewer", MAX_WORDS);
    vector_each (text, &texts) {
        struct job_ref ref;
        bool is_id = job_ref_parse(api->arena, *text, &ref, &(struct error){ 0 });
        struct word word = { *text, is_id && !ref.tasks ? ref.id : 0, is_id && ref.het_offset.set };
        if (is_id && ref.tasks && !find_named_tasks(api, ref, search, &word, err))
            return false;
        job_index_find_on_node(api->session->index, *text, &word.on_node);
        arena_push(api->arena, &search->words, word);
    }
    return true;
}

static void search_free(struct search *search)
{
    vector_each (word, &search->words)
        map_free(&word->on_node, NULL);
}

static bool has_word(const struct family *family, const char *user, const struct word *word)
{
    const char *texts[] = { family->name, user, family->comment, family->account, family->partition };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (strcasestr(texts[i], word->text))
            return true;
    }
    return word->id == family->id || (!word->names_part && word->id == family->id - family->het_offset) ||
           map_get_id(&word->on_node, family->id);
}

static bool admits(const struct search *search, const struct family *family, const char *user)
{
    uint32_t states = 0;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        states |= family->by_state[state] ? JOB_STATE_BIT(state) : 0;
    bool admitted = family->is_listed && states & search->states && family->id < (uint64_t)search->before &&
                    (!search->users || text_list_has(search->users, user)) &&
                    (!search->accounts || text_list_has(search->accounts, family->account)) &&
                    (!search->partitions || text_list_has(search->partitions, family->partition) ||
                     text_list_has(family->partition, search->partitions));
    vector_each (word, &search->words)
        admitted = admitted && has_word(family, user, word);
    return admitted;
}

static struct match match_by(enum sort_key key, const struct family *family, const char *user, int64_t now_ms)
{
    /* An array's row shows what its started tasks hold together. */
    int64_t tasks = MAX(family->by_state[JOB_RUNNING] + family->by_state[JOB_SUSPENDED] +
                            family->by_state[JOB_COMPLETING],
                        1);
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
        return (struct match){ family, .number = tasks * family->cpus };
    case BY_GPUS:
        return (struct match){ family, .number = tasks * family->gpus };
    case BY_MEMORY:
        return (struct match){ family, .number = tasks * (int64_t)family->memory_bytes };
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

/* What the controller says about the families of one page. */
struct details {
    struct map samples, activities; /* Both are by the family's id. */
    int64_t now_ms;
};

static void details_free(struct details *details)
{
    map_free(&details->samples, NULL);
    map_free(&details->activities, NULL);
}

static bool fetch_details(struct api_call *api, const match_vector *page, struct details *details,
                          struct error *err)
{
    struct arena *arena = api->arena;
    struct job_query of_samples = { .reach = REACH_HISTORY }, of_arrays = { .reach = REACH_LIVE };
    struct job_listing samples = { 0 }, live = { 0 };
    vector_each (match, page) {
        const struct family *family = match->family;
        arena_push(arena, &of_samples.filter.jobs, (struct job_ref){ family->sample_id });
        map_put_id(&details->activities, family->id, arena_new(arena, struct array_activity));
        if (family->is_array && !job_state_is_final(family->state))
            arena_push(arena, &of_arrays.filter.jobs, (struct job_ref){ family->id });
    }
    if ((page->count && !client_list_latest(api->client, &of_samples, arena, &samples, err)) ||
        (of_arrays.filter.jobs.count && !client_list_jobs(api->client, &of_arrays, arena, &live, err)))
        return false;
    vector_each (job, &samples.jobs)
        map_put_id(&details->samples, job_family(job), job);
    vector_each (job, &live.jobs)
        array_activity_add(map_get_id(&details->activities, job_family(job)), job, arena);
    details->now_ms = samples.now_ms;
    return true;
}

/* Returns NULL if the store has purged the job since it was indexed. */
static json_t *row_of(struct api_call *api, const struct search *search, const struct family *family,
                      const struct details *details)
{
    const struct job *job = map_get_id(&details->samples, family->id);
    if (family->id == search->tasks_ref.id)
        return job_summarise(api, &search->tasks_ref, &search->tasks, &job);
    json_t *row = job ? job_summary_json(api, job, details->now_ms) : NULL;
    struct state_counts counts = family_state_counts(family);
    if (row && family->is_array)
        job_summary_widen(row, short_text_printf("%" PRIu64, family->id).text, &counts, family->span,
                          map_get_id(&details->activities, family->id), details->now_ms);
    return row;
}

bool api_list_jobs(struct api_call *api, struct error *err)
{
    struct session *session = api->session;
    CLEANUP(search_free) struct search search = { 0 };
    CLEANUP(details_free) struct details details = { 0 };
    struct page_range range;
    if (!read_search(api, &search, err) ||
        !job_index_update(&session->index, api->client, session->days, err) || !read_words(api, &search, err))
        return false;
    match_vector matches = find_matches(api, &search);
    if (!api_call_page_range(api, matches.count, &range, err))
        return false;
    match_vector page = { matches.items + range.first, range.end - range.first };
    if (!fetch_details(api, &page, &details, err))
        return false;
    json_t *reply = page_range_json(&range);
    json_set_count(reply, "cursor", session->index->cursor);
    json_t *rows = json_add_list(reply, "jobs");
    vector_each (match, &page) {
        json_t *row = row_of(api, &search, match->family, &details);
        if (row)
            json_array_append_new(rows, row);
    }
    return api_call_reply(api, reply);
}
