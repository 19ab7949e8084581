#include "cli/slurm/listing/printout.h"

#include "cli/slurm/listing/steps.h"
#include "client/listing.h"

#include <malloc.h>
#include <string.h>

enum {
    SPARE_HEAP_BYTES = 16 << 20
};

/* An entry holds one row. The entries of one job are next to each other. */
struct printout_entry {
    uint64_t id;
    /* The sort keys, which are shared with the previous entry if they are equal. NULL marks an entry that
     * prints nothing. */
    const struct value *keys;
    uint32_t attempt, place;
    uint32_t size;
    bool ended, starts_job;
    bool is_row; /* `data` holds a struct row and not text, because the text would be larger. */
    char data[];
};

static bool has_keys(const struct row *row, const sort_order *order, const struct value *keys)
{
    for (size_t i = 0; i < order->count; i++) {
        struct value key = order->items[i].get(row);
        if (value_compare(&key, &keys[i]) != 0)
            return false;
    }
    return true;
}

static const struct value *keep_keys(struct printout *printout, const struct row *row)
{
    const sort_order *order = &printout->order;
    const struct value *before =
        printout->entries.count ? printout->entries.items[printout->entries.count - 1]->keys : NULL;
    if (before && has_keys(row, order, before))
        return before;
    struct value *keys = arena_alloc(&printout->arena, order->count * sizeof *keys);
    for (size_t i = 0; i < order->count; i++) {
        keys[i] = order->items[i].get(row);
        keys[i].text = arena_strdup(&printout->arena, keys[i].text);
    }
    return keys;
}

static struct row keep_row(struct arena *arena, const struct row *row)
{
    struct row kept = { row->view, .job = record_copy(arena, &job_type, row->job) };
    if (row->step) {
        struct step *step = arena_new(arena, struct step);
        *step =
            (struct step){ arena_strdup(arena, row->step->id), arena_strdup(arena, row->step->name),
                           row->step->record ? record_copy(arena, &job_step_type, row->step->record) : NULL,
                           *kept.job, *kept.job->allocation };
        kept.step = step;
    }
    return kept;
}

static struct printout_entry *add_entry(struct printout *printout, const struct job *job, struct bytes data)
{
    struct printout_entry *entry =
        arena_alloc(&printout->arena, MAX(sizeof *entry, offsetof(struct printout_entry, data) + data.size));
    *entry = (struct printout_entry){ job->id,
                                      NULL,
                                      job->attempt,
                                      (uint32_t)printout->entries.count,
                                      (uint32_t)data.size,
                                      job_state_is_final(job->state) };
    memcpy(entry->data, data.data, data.size);
    vector_push(&printout->entries, entry);
    return entry;
}

static void add_row(struct printout *printout, const struct job *job, const struct row *row)
{
    const struct value *keys = keep_keys(printout, row);
    bool is_row = printout->json_key || (printout->unfold && row->job->tasks);
    struct buffer *text = &printout->text;
    buffer_resize(text, 0);
    if (is_row) {
        struct row kept = keep_row(&printout->arena, row);
        buffer_append(text, &kept, sizeof kept);
    } else {
        printout->add_lines(printout->context, row, text);
    }
    struct printout_entry *entry = add_entry(printout, job, (struct bytes){ buffer_text(text), text->size });
    entry->keys = keys;
    entry->is_row = is_row;
}

void printout_add(struct printout *printout, const struct job *job, const row_vector *rows)
{
    size_t first = printout->entries.count;
    vector_each (row, rows)
        add_row(printout, job, row);
    if (!rows->count)
        add_entry(printout, job, (struct bytes){ "", 0 });
    printout->entries.items[first]->starts_job = true;
}

bool printout_fetch(struct printout *printout, struct client *client, const struct job_query *query,
                    struct error *err)
{
    struct view *view = printout->view;
    struct arena *view_arena = view->arena;
    /* Without these settings, each page's memory would go back to the kernel, and be faulted in again for the
     * next page. */
    mallopt(M_TRIM_THRESHOLD, SPARE_HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, SPARE_HEAP_BYTES);
    bool good = true, first = true;
    for (struct job_pages pages = { client, *query, .ask_ahead = !printout->complete_page };
         good && !pages.done; first = false) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_page *page = job_pages_next(&pages, &arena, err);
        if (!page)
            return false;
        if (first)
            view->cluster_name = arena_strdup(view_arena, page->cluster_name);
        view->now_ms = page->now_ms;
        printout->jobs_seen += page->jobs.count;
        view->arena = &arena;
        good = !printout->complete_page || printout->complete_page(client, &arena, &page->jobs, err);
        if (good)
            printout->take_page(printout, &page->jobs);
        view->arena = view_arena;
    }
    return good;
}

/* Orders entries from oldest to newest. If one attempt has two records, the newer record is the one that has
 * ended, or else the one that arrived later. */
static int compare_ages(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct printout_entry *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->attempt != b->attempt)
        return COMPARE(a->attempt, b->attempt);
    return a->ended != b->ended ? COMPARE(a->ended, b->ended) : COMPARE(a->place, b->place);
}

static int compare_keys(const void *left, const void *right, void *order)
{
    const struct printout_entry *a = *(void *const *)left, *b = *(void *const *)right;
    int result = a->keys == b->keys ? 0 : table_compare_keys(order, a->keys, b->keys);
    return result ? result : compare_ages(left, right, NULL);
}

static void sort(struct printout *printout, int (*compare)(const void *, const void *, void *))
{
    struct printout_entry **entries = printout->entries.items;
    size_t in_order = 1, count = printout->entries.count;
    while (in_order < count && compare(&entries[in_order - 1], &entries[in_order], &printout->order) < 0)
        in_order++;
    if (in_order < count)
        qsort_r(entries, count, sizeof(struct printout_entry *), compare, &printout->order);
}

static void drop_displaced(struct printout *printout)
{
    struct printout_entry **entries = printout->entries.items;
    size_t kept = 0;
    for (size_t i = 0; i < printout->entries.count; i++) {
        struct printout_entry *entry = entries[i];
        while (entry->starts_job && kept && entries[kept - 1]->id == entry->id &&
               (!printout->every_attempt || entries[kept - 1]->attempt == entry->attempt))
            kept--;
        if (entry->keys)
            entries[kept++] = entry;
    }
    printout->entries.count = kept;
}

struct writing {
    struct printout *printout;
    struct buffer *out;
    struct json_document document;
};

static void write_row(struct writing *writing, const struct row *row)
{
    const struct printout *printout = writing->printout;
    if (printout->json_key)
        json_add(&writing->document, printout->make_json(printout->context, row));
    else
        printout->add_lines(printout->context, row, writing->out);
    table_flush_if_large(writing->out);
}

/* Writes a row that was kept as a struct. With `unfold`, a block of array tasks gets a row for each task. The
 * tasks are made one at a time, so a million tasks need no more memory than one. */
static void write_kept_row(struct writing *writing, const struct row *row)
{
    AUTO_RANGES struct ranges tasks = { 0 };
    if (!writing->printout->unfold || !row->job->tasks ||
        !ranges_parse(&tasks, row->job->tasks, &(struct error){ 0 })) {
        write_row(writing, row);
        return;
    }
    struct job task = *row->job;
    task.tasks = NULL;
    vector_each (run, &tasks.runs) {
        range_each (index, run) {
            task.task = maybe_of(index);
            write_row(writing, &(struct row){ row->view, .job = &task });
        }
    }
}

void printout_write(struct printout *printout, struct buffer *out)
{
    sort(printout, compare_ages);
    drop_displaced(printout);
    sort(printout, compare_keys);
    struct writing writing = { printout, out };
    if (printout->json_key)
        writing.document = json_begin(printout->view, printout->json_key);
    vector_each (each, &printout->entries) {
        struct row row;
        if ((*each)->is_row) {
            memcpy(&row, (*each)->data, sizeof row);
            write_kept_row(&writing, &row);
        } else {
            buffer_append(out, (*each)->data, (*each)->size);
            table_flush_if_large(out);
        }
    }
    if (printout->json_key)
        json_end(&writing.document);
    table_flush(out);
}

void printout_free(struct printout *printout)
{
    arena_free(&printout->arena);
    vector_free(&printout->entries);
    buffer_free(&printout->text);
}
