#include "drmaa/results.h"

#include "base/text.h"
#include "client/outage.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

void result_copy(struct text_out out, const char *text)
{
    if (!out.text || !out.size)
        return;
    size_t length = strnlen(text, out.size - 1);
    while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    memmove(out.text, text, length);
    out.text[length] = '\0';
}

void result_describe(struct text_out out, const char *format, ...)
{
    char text[2 * DRMAA_ERROR_STRING_BUFFER];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    result_copy(out, text);
}

int result_of_error(struct text_out out, const struct error *err)
{
    result_copy(out, err->text);
    if (err->code == ERR_TRY_LATER || err->code == ERR_BUSY || err->code == ERR_TOO_MANY_JOBS)
        return DRMAA_ERRNO_TRY_LATER;
    if (outage_is_cause(err) || err->code == ERR_TIMEOUT || err->code == ERR_PROTOCOL)
        return DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE;
    if (err->code == ERR_PERMISSION)
        return DRMAA_ERRNO_AUTH_FAILURE;
    return err->code == ERR_NO_JOB ? DRMAA_ERRNO_INVALID_JOB : DRMAA_ERRNO_DENIED_BY_DRM;
}

const char *drmaa_strerror(int code)
{
    static const char *const meanings[] = {
        [DRMAA_ERRNO_SUCCESS] = "success",
        [DRMAA_ERRNO_INTERNAL_ERROR] = "the library failed",
        [DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE] = "the cluster could not be reached",
        [DRMAA_ERRNO_AUTH_FAILURE] = "this user may not do that",
        [DRMAA_ERRNO_INVALID_ARGUMENT] = "an argument is not valid",
        [DRMAA_ERRNO_NO_ACTIVE_SESSION] = "there is no session",
        [DRMAA_ERRNO_NO_MEMORY] = "there is not enough memory",
        [DRMAA_ERRNO_INVALID_CONTACT_STRING] = "the contact names no cluster",
        [DRMAA_ERRNO_DEFAULT_CONTACT_STRING_ERROR] = "the default contact could not be used",
        [DRMAA_ERRNO_NO_DEFAULT_CONTACT_STRING_SELECTED] = "no default contact has been chosen",
        [DRMAA_ERRNO_DRMS_INIT_FAILED] = "the session could not be started",
        [DRMAA_ERRNO_ALREADY_ACTIVE_SESSION] = "there is a session already",
        [DRMAA_ERRNO_DRMS_EXIT_ERROR] = "the session could not be ended",
        [DRMAA_ERRNO_INVALID_ATTRIBUTE_FORMAT] = "an attribute is in the wrong format",
        [DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE] = "an attribute's value is not valid",
        [DRMAA_ERRNO_CONFLICTING_ATTRIBUTE_VALUES] = "two attributes contradict each other",
        [DRMAA_ERRNO_TRY_LATER] = "the cluster cannot take the request now",
        [DRMAA_ERRNO_DENIED_BY_DRM] = "the cluster refused the request",
        [DRMAA_ERRNO_INVALID_JOB] = "there is no such job",
        [DRMAA_ERRNO_RESUME_INCONSISTENT_STATE] = "the job is not suspended",
        [DRMAA_ERRNO_SUSPEND_INCONSISTENT_STATE] = "the job is not running",
        [DRMAA_ERRNO_HOLD_INCONSISTENT_STATE] = "the job is not queued",
        [DRMAA_ERRNO_RELEASE_INCONSISTENT_STATE] = "the job is not held",
        [DRMAA_ERRNO_EXIT_TIMEOUT] = "the time ran out before the job ended",
        [DRMAA_ERRNO_NO_RUSAGE] = "the job's usage is not known",
        [DRMAA_ERRNO_NO_MORE_ELEMENTS] = "the list has no more items",
    };
    return code >= 0 && (size_t)code < COUNT_OF(meanings) ? meanings[code] : NULL;
}

/* The standard's three types of list are all this struct. */
struct result_list {
    struct arena arena;
    string_vector items;
    atomic_size_t next;
};

static void *make_list(const string_vector *items)
{
    struct result_list *list = xcalloc(1, sizeof *list);
    vector_each (item, items)
        arena_push(&list->arena, &list->items, arena_strdup(&list->arena, *item));
    return list;
}

static int take_next(void *handle, struct text_out out)
{
    struct result_list *list = handle;
    if (!list || !out.text)
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    size_t index = atomic_fetch_add(&list->next, 1);
    if (index >= list->items.count)
        return DRMAA_ERRNO_NO_MORE_ELEMENTS;
    result_copy(out, list->items.items[index]);
    return DRMAA_ERRNO_SUCCESS;
}

static int count_items(const void *handle, int *count)
{
    const struct result_list *list = handle;
    if (!list || !count)
        return DRMAA_ERRNO_INVALID_ARGUMENT;
    *count = (int)list->items.count;
    return DRMAA_ERRNO_SUCCESS;
}

static void release(void *handle)
{
    struct result_list *list = handle;
    if (list)
        arena_free(&list->arena);
    free(list);
}

drmaa_attr_names_t *result_names(const string_vector *items)
{
    return make_list(items);
}

int drmaa_get_next_attr_name(drmaa_attr_names_t *list, char *item, size_t item_size)
{
    return take_next(list, (struct text_out){ item, item_size });
}

int drmaa_get_num_attr_names(drmaa_attr_names_t *list, int *count)
{
    return count_items(list, count);
}

void drmaa_release_attr_names(drmaa_attr_names_t *list)
{
    release(list);
}

drmaa_attr_values_t *result_values(const string_vector *items)
{
    return make_list(items);
}

int drmaa_get_next_attr_value(drmaa_attr_values_t *list, char *item, size_t item_size)
{
    return take_next(list, (struct text_out){ item, item_size });
}

int drmaa_get_num_attr_values(drmaa_attr_values_t *list, int *count)
{
    return count_items(list, count);
}

void drmaa_release_attr_values(drmaa_attr_values_t *list)
{
    release(list);
}

drmaa_job_ids_t *result_job_ids(const string_vector *items)
{
    return make_list(items);
}

int drmaa_get_next_job_id(drmaa_job_ids_t *list, char *item, size_t item_size)
{
    return take_next(list, (struct text_out){ item, item_size });
}

int drmaa_get_num_job_ids(drmaa_job_ids_t *list, int *count)
{
    return count_items(list, count);
}

void drmaa_release_job_ids(drmaa_job_ids_t *list)
{
    release(list);
}
