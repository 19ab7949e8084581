#include "cli/slurm/listing/sorter.h"

#include "base/text.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    WRITE_BYTES = 64 * 1024,
    READ_BYTES = 16 * 1024,
};

/* An item has the same form in memory and in the file. */
struct sorter_item {
    uint64_t size;
    char data[];
};

/* A batch is a sorted part of the file. */
struct sorter_batch {
    struct heap_link link;
    const struct sorter *sorter;
    off_t next, end; /* The part of the batch that has not been read. */
    struct buffer read;
    size_t at; /* Where the batch's first item is in `read`. */
};

static size_t stored_size(size_t size)
{
    return sizeof(struct sorter_item) + roundup(size, sizeof(uint64_t));
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static void note_failure(struct sorter *sorter, bool failed)
{
    if (failed && !sorter->failure)
        sorter->failure = errno ? errno : EIO;
}

static int compare_items(const void *a, const void *b, void *context)
{
    const struct sorter *sorter = context;
    return sorter->compare((*(struct sorter_item *const *)a)->data, (*(struct sorter_item *const *)b)->data,
                           sorter->context);
}

static void sort_held(struct sorter *sorter)
{
    struct sorter_item **items = sorter->items.items;
    size_t in_order = 1, count = sorter->items.count;
    while (in_order < count && compare_items(&items[in_order - 1], &items[in_order], sorter) < 0)
        in_order++;
    if (in_order < count)
        qsort_r(items, count, sizeof(struct sorter_item *), compare_items, sorter);
}

static void open_file(struct sorter *sorter)
{
    AUTO_FREE char *path = xasprintf("%s/rota-listing-XXXXXX", temporary_folder());
    sorter->fd = mkostemp(path, O_CLOEXEC);
    note_failure(sorter, sorter->fd < 0 || unlink(path) != 0);
}

static void write_batch(struct sorter *sorter)
{
    off_t start = sorter->batches.count ? sorter->batches.items[sorter->batches.count - 1]->end : 0;
    if (!sorter->batches.count)
        open_file(sorter);
    struct sorter_batch *batch = xmalloc(sizeof *batch);
    *batch = (struct sorter_batch){ .next = start, .end = start + (off_t)sorter->held_bytes };
    vector_push(&sorter->batches, batch);

    sort_held(sorter);
    AUTO_BUFFER struct buffer out = { 0 };
    for (size_t i = 0; i < sorter->items.count && !sorter->failure; i++) {
        buffer_append(&out, sorter->items.items[i], stored_size(sorter->items.items[i]->size));
        if (out.size >= WRITE_BYTES || i + 1 == sorter->items.count) {
            note_failure(sorter, !fd_write_all(sorter->fd, out.data, out.size));
            buffer_resize(&out, 0);
        }
    }
    arena_free(&sorter->arena);
    sorter->items.count = sorter->held_bytes = 0;
}

void sorter_add(struct sorter *sorter, struct bytes item)
{
    if (sorter->held_bytes >= sorter->memory_bytes)
        write_batch(sorter);
    struct sorter_item *copy = arena_alloc(&sorter->arena, stored_size(item.size));
    copy->size = item.size;
    memcpy(copy->data, item.data, item.size);
    vector_push(&sorter->items, copy);
    sorter->held_bytes += stored_size(item.size);
}

static const struct sorter_item *first_of(const struct sorter_batch *batch)
{
    return (const void *)(batch->read.data + batch->at);
}

/* Reads until the batch's next `size` bytes are in memory. Returns false if the batch has no more. */
static bool fill(struct sorter *sorter, struct sorter_batch *batch, size_t size)
{
    while (batch->read.size - batch->at < size) {
        if (batch->next == batch->end || sorter->failure)
            return false;
        buffer_drop_front(&batch->read, batch->at);
        batch->at = 0;
        size_t wanted = MIN(MAX(size, READ_BYTES) - batch->read.size, (size_t)(batch->end - batch->next));
        ssize_t got = pread(sorter->fd, buffer_reserve(&batch->read, wanted), wanted, batch->next);
        note_failure(sorter, got <= 0);
        buffer_resize(&batch->read, batch->read.size + (size_t)MAX(got, 0));
        batch->next += MAX(got, 0);
    }
    return true;
}

/* Puts the batch where its first item belongs in the merge, unless it is used up. */
static void enter_merge(struct sorter *sorter, struct sorter_batch *batch)
{
    if (fill(sorter, batch, sizeof(struct sorter_item)) &&
        fill(sorter, batch, stored_size(first_of(batch)->size)))
        heap_place(&sorter->merging, &batch->link);
}

static bool comes_before(const struct heap_link *left, const struct heap_link *right)
{
    const struct sorter_batch *a = CONTAINER_OF(left, struct sorter_batch, link),
                              *b = CONTAINER_OF(right, struct sorter_batch, link);
    return a->sorter->compare(first_of(a)->data, first_of(b)->data, a->sorter->context) < 0;
}

static struct sorter_batch *leading_batch(const struct sorter *sorter)
{
    struct heap_link *link = heap_first(&sorter->merging);
    return link ? CONTAINER_OF(link, struct sorter_batch, link) : NULL;
}

static const struct sorter_item *take_merged(struct sorter *sorter)
{
    struct sorter_batch *used = leading_batch(sorter);
    if (!sorter->is_taking) {
        write_batch(sorter);
        sorter->merging.comes_before = comes_before;
        vector_each (batch, &sorter->batches) {
            (*batch)->sorter = sorter;
            enter_merge(sorter, *batch);
        }
    } else if (used) {
        heap_remove(&sorter->merging, &used->link);
        used->at += stored_size(first_of(used)->size);
        enter_merge(sorter, used);
    }
    return leading_batch(sorter) && !sorter->failure ? first_of(leading_batch(sorter)) : NULL;
}

static const struct sorter_item *take_held(struct sorter *sorter)
{
    if (!sorter->is_taking)
        sort_held(sorter);
    return sorter->taken < sorter->items.count ? sorter->items.items[sorter->taken++] : NULL;
}

struct bytes sorter_take(struct sorter *sorter)
{
    const struct sorter_item *item = sorter->batches.count ? take_merged(sorter) : take_held(sorter);
    sorter->is_taking = true;
    return item ? (struct bytes){ item->data, item->size } : (struct bytes){ 0 };
}

void sorter_sift(struct sorter *sorter, bool (*keep)(const void *item, void *state), void *state,
                 sorter_compare *compare)
{
    if (sorter->batches.count) {
        struct sorter sifted = { compare, sorter->context, sorter->memory_bytes };
        for (struct bytes item; (item = sorter_take(sorter)).data;) {
            if (keep(item.data, state))
                sorter_add(&sifted, item);
        }
        sifted.failure = sorter->failure ? sorter->failure : sifted.failure;
        sorter_free(sorter);
        *sorter = sifted;
        return;
    }
    sort_held(sorter);
    size_t kept = 0;
    vector_each (item, &sorter->items) {
        if (keep((*item)->data, state))
            sorter->items.items[kept++] = *item;
    }
    sorter->items.count = kept;
    sorter->compare = compare;
}

bool sorter_check(const struct sorter *sorter, struct error *err)
{
    return !sorter->failure ||
           error_set(err, ERR_SYSTEM,
                     "cannot sort so long a listing in %.200s: %s; set TMPDIR to a folder that has space",
                     temporary_folder(), strerror(sorter->failure));
}

void sorter_free(struct sorter *sorter)
{
    if (sorter->batches.count)
        fd_close(&sorter->fd);
    heap_free(&sorter->merging);
    vector_each (batch, &sorter->batches) {
        buffer_free(&(*batch)->read);
        free(*batch);
    }
    vector_free(&sorter->batches);
    vector_free(&sorter->items);
    arena_free(&sorter->arena);
}
