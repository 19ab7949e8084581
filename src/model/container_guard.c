#include "model/container_guard.h"

#include "base/text.h"
#include "model/container_spec.h"

/* The shell ignores the words after these. Later releases must recognise them, so they cannot change. */
static const char *const guard[] = { "/bin/sh", "-c", CONTAINER_GUARD_SCRIPT };

static string_vector guarded(struct arena *arena, const string_vector *command)
{
    string_vector words = { 0 };
    for (size_t i = 0; i < COUNT_OF(guard); i++)
        arena_push(arena, &words, guard[i]);
    vector_each (word, command)
        arena_push(arena, &words, *word);
    return words;
}

struct step_launch container_guard_add(struct arena *arena, const struct step_launch *launch)
{
    struct step_launch sent = *launch;
    if (launch->runs_helper || !container_spec_is_wanted(&launch->context.environment))
        return sent;
    sent.words = guarded(arena, &launch->words);
    sent.programs = (__typeof__(sent.programs)){ 0 };
    vector_each (program, &launch->programs)
        arena_push(arena, &sent.programs,
                   (struct task_program){ program->ranks, guarded(arena, &program->words) });
    return sent;
}

string_vector container_guard_remove(string_vector words)
{
    for (size_t i = 0; i < COUNT_OF(guard); i++) {
        if (i == words.count || !text_equal(words.items[i], guard[i]))
            return words;
    }
    return (string_vector){ words.items + COUNT_OF(guard), words.count - COUNT_OF(guard), 0 };
}
