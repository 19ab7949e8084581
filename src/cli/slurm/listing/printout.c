#include "cli/slurm/listing/printout.h"

#include "client/listing.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    LONG_LISTING_JOBS = 1000,
    PIPE_BYTES = 1 << 20,
    JOINED_BYTES = 64 << 10,
    JSON_MEMORY_BYTES = 2 << 20,
    /* A table should not depend on a temporary file, unless it is vast. */
    TABLE_MEMORY_BYTES = 256 << 20,
};

enum entry_form {
    ENTRY_EMPTY, /* The record has no rows, and only replaces the job's earlier records. */
    ENTRY_TEXT,
    ENTRY_JOB, /* The row is an encoded job, because its text would be larger. */
};

/* An entry holds one row, or several lines that stay together. The packed sort keys follow the struct, and
 * the row follows them. */
struct entry {
    uint64_t id;
    uint32_t attempt;
    uint32_t place, record_place; /* When this entry arrived, and when the first of its record did. */
    uint32_t keys_size;
    enum entry_form form;
    bool ended;
};

/* A packed key is a byte for its kind and whether it has a text, then its number, and then any text. */
static void pack_key(struct value key, struct buffer *out)
{
    char head[1 + sizeof key.number] = { (char)(key.kind << 1 | (key.text != NULL)) };
    memcpy(head + 1, &key.number, sizeof key.number);
    buffer_append(out, head, sizeof head);
    if (key.text)
        buffer_append(out, key.text, strlen(key.text) + 1);
}

static struct value unpack_key(const char **at)
{
    struct value key = { (enum value_kind)(**at >> 1),
                         .text = **at & 1 ? *at + 1 + sizeof key.number : NULL };
    memcpy(&key.number, *at + 1, sizeof key.number);
    *at += 1 + sizeof key.number + (key.text ? strlen(key.text) + 1 : 0);
    return key;
}

static int compare_keys(const void *left, const void *right, const void *context)
{
    const struct entry *a = left, *b = right;
    const sort_order *order = context;
    const char *at_a = (const char *)(a + 1), *at_b = (const char *)(b + 1);
    bool are_alike = a->keys_size == b->keys_size && memcmp(at_a, at_b, a->keys_size) == 0;
    for (size_t i = 0; !are_alike && i < order->count; i++) {
        struct value key_a = unpack_key(&at_a), key_b = unpack_key(&at_b);
        int result = value_compare(&key_a, &key_b);
        if (result)
            return order->items[i].descending ? -result : result;
    }
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->attempt != b->attempt ? COMPARE(a->attempt, b->attempt) : COMPARE(a->place, b->place);
}

/* Orders each job's entries from newest to oldest. If one attempt has two records, the newer record is the
 * one that has ended, or else the one that arrived later. */
static int compare_ages(const void *left, const void *right, const void *unused)
{
    (void)unused;
    const struct entry *a = left, *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->attempt != b->attempt)
        return COMPARE(b->attempt, a->attempt);
    if (a->ended != b->ended)
        return a->ended ? -1 : 1;
    return a->record_place != b->record_place ? COMPARE(b->record_place, a->record_place)
                                              : COMPARE(a->place, b->place);
}

static bool is_kept_as_job(const struct printout *printout, const struct row *row)
{
    return !row->step && (printout->json_key || (printout->unfold && row->job->tasks));
}

static enum entry_form add_row(struct printout *printout, const struct row *row, struct buffer *out)
{
    if (is_kept_as_job(printout, row)) {
        codec_encode(&job_codec, row->job, out);
        return ENTRY_JOB;
    }
    if (printout->json_key) {
        json_write_row(&printout->document, printout->json_fields, row);
        buffer_append(out, printout->document.out.data, printout->document.out.size);
        buffer_resize(&printout->document.out, 0);
    } else {
        printout->add_lines(printout, row, out);
    }
    return ENTRY_TEXT;
}

static bool may_repeat_jobs(const struct printout *printout)
{
    return printout->entries.compare == compare_ages;
}

static void close_entry(struct printout *printout)
{
    if (printout->entry.size)
        sorter_add(&printout->entries, buffer_bytes(&printout->entry));
    buffer_resize(&printout->entry, 0);
}

/* Unless jobs repeat, they arrive in the order of their ids. Lines that arrive together with the same keys
 * then stay together, so they are sorted as one entry. */
static bool joins_entry(const struct printout *printout, const struct row *row)
{
    const struct entry *entry = (const void *)printout->entry.data;
    if (!printout->entry.size || printout->entry.size >= JOINED_BYTES || may_repeat_jobs(printout) ||
        printout->json_key || entry->form != ENTRY_TEXT || is_kept_as_job(printout, row))
        return false;
    const char *at = (const char *)(entry + 1);
    vector_each (key, &printout->order) {
        struct value value = key->get(row), kept = unpack_key(&at);
        if (value_compare(&value, &kept) != 0)
            return false;
    }
    return true;
}

/* `row` may be NULL. */
static void add_entry(struct printout *printout, const struct job *job, uint32_t record_place,
                      const struct row *row)
{
    struct buffer *out = &printout->entry;
    if (row && joins_entry(printout, row)) {
        add_row(printout, row, out);
        return;
    }
    close_entry(printout);
    struct entry entry = { job->id, job->attempt, printout->entry_count++, record_place,
                           .ended = job_state_is_final(job->state) };
    buffer_repeat(out, 0, sizeof entry);
    if (row) {
        vector_each (key, &printout->order)
            pack_key(key->get(row), out);
        entry.keys_size = (uint32_t)(out->size - sizeof entry);
        entry.form = add_row(printout, row, out);
    }
    memcpy(out->data, &entry, sizeof entry);
}

void printout_add(struct printout *printout, const struct job *job, const row_vector *rows)
{
    uint32_t record_place = printout->entry_count;
    vector_each (row, rows)
        add_entry(printout, job, record_place, row);
    if (!rows->count && may_repeat_jobs(printout))
        add_entry(printout, job, record_place, NULL);
}

bool printout_fetch(struct printout *printout, struct client *client, const struct job_query *query,
                    struct error *err)
{
    struct view *view = printout->view;
    struct arena *view_arena = view->arena;
    /* A job may have several records in the history, and several references may name it. */
    bool may_repeat = query->reach != REACH_LIVE || query->filter.jobs.count;
    printout->entries = (struct sorter){ may_repeat ? compare_ages : compare_keys, &printout->order,
                                         printout->json_key ? JSON_MEMORY_BYTES : TABLE_MEMORY_BYTES };
    printout->document = (struct json_document){ view, .context = printout->context };
    /* While the next page is on its way, other requests need a connection of their own. */
    AUTO_CLIENT struct client *second = NULL;
    bool good = true, first = true;
    for (struct job_pages pages = { client, *query, .ask_ahead = true }; good && !pages.done; first = false) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_page *page = job_pages_next(&pages, &arena, err);
        if (!page)
            return false;
        if (first)
            view->cluster_name = arena_strdup(view_arena, page->cluster_name);
        view->now_ms = page->now_ms;
        printout->jobs_seen += page->jobs.count;
        if (printout->complete_page && pages.asked && !second && !(second = client_open(NULL, err)))
            return false;
        view->arena = &arena;
        good = !printout->complete_page ||
               printout->complete_page(second ? second : client, &arena, &page->jobs, err);
        if (good)
            printout->take_page(printout, &page->jobs);
        view->arena = view_arena;
        good = good && sorter_check(&printout->entries, err);
    }
    return good;
}

struct sifting {
    bool every_attempt;
    struct entry newest; /* The first entry of the record that is being kept. */
};

static bool is_newest(const void *item, void *state)
{
    const struct entry *entry = item;
    struct sifting *sifting = state;
    if (entry->id != sifting->newest.id ||
        (sifting->every_attempt && entry->attempt != sifting->newest.attempt))
        sifting->newest = *entry;
    return entry->record_place == sifting->newest.record_place && entry->form != ENTRY_EMPTY;
}

static void write_row(struct printout *printout, const struct row *row, struct buffer *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct arena *view_arena = printout->view->arena;
    printout->view->arena = &arena;
    if (printout->json_key)
        json_add_row(&printout->document, printout->json_fields, row);
    else
        printout->add_lines(printout, row, out);
    printout->view->arena = view_arena;
    table_flush_if_large(out);
}

/* With `unfold`, a block of array tasks gets a row for each task. The tasks are made one at a time, so a
 * million tasks need no more memory than one. */
static void write_job(struct printout *printout, struct bytes encoded, struct buffer *out)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_RANGES struct ranges tasks = { 0 };
    struct job *job = codec_decode(&job_codec, encoded, &arena, NULL);
    const struct row row = { printout->view, .job = job };
    if (!printout->unfold || !job->tasks || !ranges_parse(&tasks, job->tasks, &(struct error){ 0 })) {
        write_row(printout, &row, out);
        return;
    }
    job->tasks = NULL;
    vector_each (run, &tasks.runs) {
        range_each (index, run) {
            job->task = maybe_of(index);
            write_row(printout, &row, out);
        }
    }
}

static void write_entry(struct printout *printout, struct bytes item, struct buffer *out)
{
    const struct entry *entry = (const void *)item.data;
    size_t head_size = sizeof *entry + entry->keys_size;
    struct bytes row = { item.data + head_size, item.size - head_size };
    if (entry->form == ENTRY_JOB) {
        write_job(printout, row, out);
    } else if (printout->json_key) {
        buffer_append(json_start_item(&printout->document), row.data, row.size);
    } else {
        buffer_append(out, row.data, row.size);
        table_flush_if_large(out);
    }
}

bool printout_write(struct printout *printout, struct buffer *out, struct error *err)
{
    close_entry(printout);
    if (may_repeat_jobs(printout))
        sorter_sift(&printout->entries, is_newest, &(struct sifting){ printout->every_attempt },
                    compare_keys);
    struct bytes item = sorter_take(&printout->entries);
    if (!sorter_check(&printout->entries, err))
        return false;
    /* A larger pipe saves thousands of switches to its reader. The call fails harmlessly on any other file.
     */
    if (printout->jobs_seen > LONG_LISTING_JOBS)
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    if (printout->json_key)
        json_open(&printout->document, printout->json_key, printout->json_fields->stamps);
    for (; item.data && !ferror(stdout); item = sorter_take(&printout->entries))
        write_entry(printout, item, out);
    if (!sorter_check(&printout->entries, err))
        return false;
    if (printout->json_key)
        json_end(&printout->document);
    table_flush(out);
    return true;
}

void printout_free(struct printout *printout)
{
    sorter_free(&printout->entries);
    buffer_free(&printout->entry);
    table_memo_free(&printout->memo);
    json_document_free(&printout->document);
}
