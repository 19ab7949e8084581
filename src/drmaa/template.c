#include "drmaa/template.h"

#include "base/text.h"
#include "drmaa/native.h"
#include "drmaa/times.h"
#include "model/limits.h"
#include "os/clock.h"

#include <pthread.h>
#include <string.h>

enum format {
    ANY_TEXT,
    CHOICE,
    SPAN,
    POINT,
    VARIABLE,
};

struct attribute {
    const char *name;
    size_t offset;
    bool is_vector;
    enum format format;
    const char *choices; /* For CHOICE, the values separated by commas. */
};

#define SCALAR(member) offsetof(struct attributes, member), false
#define LIST(member) offsetof(struct attributes, member), true

static const struct attribute known[] = {
    { DRMAA_REMOTE_COMMAND, SCALAR(command) },
    { DRMAA_JOB_NAME, SCALAR(name) },
    { DRMAA_JS_STATE, SCALAR(state), CHOICE, DRMAA_SUBMISSION_STATE_ACTIVE "," DRMAA_SUBMISSION_STATE_HOLD },
    { DRMAA_JOB_CATEGORY, SCALAR(category) },
    { DRMAA_NATIVE_SPECIFICATION, SCALAR(native) },
    { DRMAA_WD, SCALAR(work_dir) },
    { DRMAA_INPUT_PATH, SCALAR(input) },
    { DRMAA_OUTPUT_PATH, SCALAR(output) },
    { DRMAA_ERROR_PATH, SCALAR(errors) },
    { DRMAA_JOIN_FILES, SCALAR(join), CHOICE, "y,n" },
    { DRMAA_START_TIME, SCALAR(start_time), POINT },
    { DRMAA_DEADLINE_TIME, SCALAR(deadline), POINT },
    { DRMAA_WCT_HLIMIT, SCALAR(wall_limit), SPAN },
    { DRMAA_DURATION_HLIMIT, SCALAR(run_limit), SPAN },
    { DRMAA_WCT_SLIMIT, SCALAR(soft_wall_limit), SPAN },
    { DRMAA_DURATION_SLIMIT, SCALAR(soft_run_limit), SPAN },
    { DRMAA_BLOCK_EMAIL, SCALAR(block_email), CHOICE, "0,1" },
    { DRMAA_V_ARGV, LIST(arguments) },
    { DRMAA_V_ENV, LIST(variables), VARIABLE },
    { DRMAA_V_EMAIL, LIST(addresses) },
};

/* Each value has an arena of its own, so that a template which is changed for every job does not grow. */
struct value {
    struct arena arena;
    string_vector items; /* An attribute that is not a vector has at most one item. */
};

struct drmaa_job_template_s {
    pthread_mutex_t lock;
    struct value values[COUNT_OF(known)];
};

drmaa_job_template_t *template_new(void)
{
    drmaa_job_template_t *jt = xcalloc(1, sizeof *jt);
    pthread_mutex_init(&jt->lock, NULL);
    return jt;
}

int drmaa_delete_job_template(drmaa_job_template_t *jt, char *diagnosis, size_t diagnosis_size)
{
    if (!jt)
        return result_lacks(DIAGNOSIS, "the template");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        arena_free(&jt->values[i].arena);
    pthread_mutex_destroy(&jt->lock);
    free(jt);
    return DRMAA_ERRNO_SUCCESS;
}

static string_vector copy_items(const drmaa_job_template_t *jt, size_t index, struct arena *arena)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&jt->lock;
    string_vector copy = { 0 };
    pthread_mutex_lock(lock);
    vector_each (item, &jt->values[index].items)
        arena_push(arena, &copy, arena_strdup(arena, *item));
    pthread_mutex_unlock(lock);
    return copy;
}

struct attributes template_read(const drmaa_job_template_t *jt, struct arena *arena)
{
    struct attributes attributes = { 0 };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        void *member = (char *)&attributes + known[i].offset;
        string_vector items = copy_items(jt, i, arena);
        if (known[i].is_vector)
            *(string_vector *)member = items;
        else if (items.count)
            *(const char **)member = items.items[0];
    }
    return attributes;
}

static int find(const drmaa_job_template_t *jt, const char *name, bool is_vector, size_t *index,
                struct text_out out)
{
    if (!jt || !name)
        return result_lacks(out, jt ? "the attribute's name" : "the template");
    for (*index = 0; *index < COUNT_OF(known); ++*index) {
        if (text_equal(known[*index].name, name) && known[*index].is_vector == is_vector)
            return DRMAA_ERRNO_SUCCESS;
    }
    if (text_equal(name, DRMAA_TRANSFER_FILES))
        return result_fail(out, DRMAA_ERRNO_INVALID_ARGUMENT,
                           "%s is not supported; give paths that the nodes share", name);
    return result_fail(out, DRMAA_ERRNO_INVALID_ARGUMENT,
                       "there is no attribute \"%.80s\"; drmaa_get_%sattribute_names lists them", name,
                       is_vector ? "vector_" : "");
}

static int check(const struct attribute *attribute, const char *text, struct text_out out)
{
    int64_t unused;
    const char *expected = NULL;
    switch (attribute->format) {
    case ANY_TEXT:
        break;
    case CHOICE:
        if (!text_list_has(attribute->choices, text))
            return result_fail(out, DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE,
                               "%s cannot be \"%.80s\"; give one of %s", attribute->name, text,
                               attribute->choices);
        break;
    case SPAN:
        expected = times_read_span(text, &unused) ? NULL : TIMES_SPAN_FORMAT;
        break;
    case POINT:
        expected = times_read_point(text, clock_wall_ms() / 1000, &unused) ? NULL : TIMES_POINT_FORMAT;
        break;
    case VARIABLE:
        expected = *text != '=' && strchr(text, '=') ? NULL : "NAME=VALUE";
        break;
    }
    if (expected)
        return result_fail(out, DRMAA_ERRNO_INVALID_ATTRIBUTE_FORMAT,
                           "%s cannot be \"%.80s\"; write it as %s", attribute->name, text, expected);
    return DRMAA_ERRNO_SUCCESS;
}

/* A submission copies its attributes many times, so they are limited before anything is allocated. */
static int check_size(const struct attribute *attribute, const char *const *texts, struct text_out out)
{
    size_t limit = attribute->format == VARIABLE                             ? LIMIT_ENVIRONMENT_BYTES
                   : attribute->is_vector                                    ? LIMIT_SPEC_BYTES
                   : text_equal(attribute->name, DRMAA_NATIVE_SPECIFICATION) ? NATIVE_MAX_BYTES
                                                                             : LIMIT_TEXT_BYTES;
    size_t size = 0;
    for (; *texts && size <= limit; texts++)
        size += strnlen(*texts, limit + 1) + attribute->is_vector;
    if (size > limit)
        return result_fail(out, DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE,
                           "%s is longer than the limit of %zu bytes; shorten it", attribute->name, limit);
    return DRMAA_ERRNO_SUCCESS;
}

/* `texts` ends with NULL. */
static int set(drmaa_job_template_t *jt, const char *name, bool is_vector, const char *const *texts,
               struct text_out out)
{
    size_t index;
    int code = find(jt, name, is_vector, &index, out);
    if (!code)
        code = check_size(&known[index], texts, out);
    for (size_t i = 0; !code && texts[i]; i++)
        code = check(&known[index], texts[i], out);
    if (code)
        return code;
    struct value *value = &jt->values[index];
    pthread_mutex_lock(&jt->lock);
    arena_free(&value->arena);
    value->items = (string_vector){ 0 };
    for (; *texts; texts++)
        arena_push(&value->arena, &value->items, arena_strdup(&value->arena, *texts));
    pthread_mutex_unlock(&jt->lock);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_set_attribute(drmaa_job_template_t *jt, const char *name, const char *value, char *diagnosis,
                        size_t diagnosis_size)
{
    if (!value)
        return result_lacks(DIAGNOSIS, "the value");
    return set(jt, name, false, (const char *[]){ *value ? value : NULL, NULL }, DIAGNOSIS);
}

int drmaa_set_vector_attribute(drmaa_job_template_t *jt, const char *name, const char *values[],
                               char *diagnosis, size_t diagnosis_size)
{
    return values ? set(jt, name, true, values, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the list of values");
}

int drmaa_get_attribute(drmaa_job_template_t *jt, const char *name, char *value, size_t value_size,
                        char *diagnosis, size_t diagnosis_size)
{
    size_t index;
    int code = value ? find(jt, name, false, &index, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the buffer");
    if (code)
        return code;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector items = copy_items(jt, index, &arena);
    result_copy((struct text_out){ value, value_size }, items.count ? items.items[0] : "");
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_get_vector_attribute(drmaa_job_template_t *jt, const char *name, drmaa_attr_values_t **values,
                               char *diagnosis, size_t diagnosis_size)
{
    size_t index;
    int code =
        values ? find(jt, name, true, &index, DIAGNOSIS) : result_lacks(DIAGNOSIS, "the place for the list");
    if (code)
        return code;
    AUTO_ARENA struct arena arena = { 0 };
    string_vector items = copy_items(jt, index, &arena);
    *values = result_values(&items);
    return DRMAA_ERRNO_SUCCESS;
}

static int list_names(bool of_vectors, drmaa_attr_names_t **names, struct text_out out)
{
    if (!names)
        return result_lacks(out, "the place for the list");
    AUTO_ARENA struct arena arena = { 0 };
    string_vector items = { 0 };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].is_vector == of_vectors)
            arena_push(&arena, &items, known[i].name);
    }
    *names = result_names(&items);
    return DRMAA_ERRNO_SUCCESS;
}

int drmaa_get_attribute_names(drmaa_attr_names_t **names, char *diagnosis, size_t diagnosis_size)
{
    return list_names(false, names, DIAGNOSIS);
}

int drmaa_get_vector_attribute_names(drmaa_attr_names_t **names, char *diagnosis, size_t diagnosis_size)
{
    return list_names(true, names, DIAGNOSIS);
}
