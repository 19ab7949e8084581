#include "cli/slurm/interactive/task_states.h"

#include "base/text.h"

#include <string.h>

enum {
    SIGNAL_STATUS = 128
};

int task_end_status(struct task_end end)
{
    return (int)(end.signal ? SIGNAL_STATUS + end.signal : end.exit_code);
}

static struct task_group *group_like(task_group_vector *groups, const char *node, struct task_end end)
{
    /* The exits from one node arrive together, so a matching group is usually near the end of the list. */
    for (size_t i = groups->count; i-- > 0;) {
        struct task_group *group = &groups->items[i];
        if (group->end.exit_code == end.exit_code && group->end.signal == end.signal &&
            group->end.out_of_memory == end.out_of_memory && text_equal(group->node, node))
            return group;
    }
    vector_push(groups, (struct task_group){ xstrdup(node), end });
    return &groups->items[groups->count - 1];
}

void task_states_add(struct task_states *task_states, uint32_t rank, const char *node, struct task_end end)
{
    ranges_add(task_end_status(end) ? &task_states->failed : &task_states->exited, rank);
    if (task_end_status(end))
        ranges_add(&group_like(&task_states->unreported, text_or(node, ""), end)->ranks, rank);
    else if (task_states->lists_successes)
        ranges_add(
            &group_like(&task_states->unreported_successes, text_or(node, ""), (struct task_end){ 0 })->ranks,
            rank);
    if (task_end_status(end) > task_end_status(task_states->worst))
        task_states->worst = end;
}

const char *task_ranks_text(struct arena *arena, const struct ranges *ranks)
{
    AUTO_BUFFER struct buffer list = { 0 };
    vector_each (run, &ranks->runs) {
        /* Slurm has no notation for a range with a stride, so the ranks of such a range are listed one by
         * one. */
        for (uint32_t first = run->first; first <= run->last; first += run->step) {
            buffer_separate(&list, ",");
            buffer_printf(&list, "%u", first);
            if (run->step == 1 && first < run->last)
                buffer_printf(&list, "-%u", first = run->last);
        }
    }
    return arena_strdup(arena, buffer_text(&list));
}

static const char *say_of_tasks(struct arena *arena, const struct ranges *ranks, const char *what)
{
    return arena_printf(arena, "task%s %s: %s", text_plural(ranges_count(ranks)),
                        task_ranks_text(arena, ranks), what);
}

static const char *end_text(struct arena *arena, struct task_end end)
{
    if (!task_end_status(end))
        return "Completed";
    if (end.out_of_memory)
        return "Out Of Memory";
    return end.signal ? strsignal((int)end.signal)
                      : arena_printf(arena, "Exited with exit code %u", end.exit_code);
}

static void forget_groups(task_group_vector *groups)
{
    vector_each (group, groups) {
        free(group->node);
        ranges_free(&group->ranks);
    }
    vector_free(groups);
}

static string_vector take_groups(task_group_vector *groups, struct arena *arena)
{
    string_vector lines = { 0 };
    vector_each (group, groups)
        arena_push(arena, &lines,
                   arena_printf(arena, "%s: %s", group->node,
                                say_of_tasks(arena, &group->ranks, end_text(arena, group->end))));
    forget_groups(groups);
    return lines;
}

string_vector task_states_take_failures(struct task_states *task_states, struct arena *arena)
{
    return take_groups(&task_states->unreported, arena);
}

string_vector task_states_take_successes(struct task_states *task_states, struct arena *arena)
{
    return take_groups(&task_states->unreported_successes, arena);
}

string_vector task_states_describe(const struct task_states *task_states, uint32_t tasks, struct arena *arena)
{
    AUTO_RANGES struct ranges running = { 0 };
    for (uint32_t rank = 0; rank < tasks; rank++) {
        if (!ranges_contain(&task_states->exited, rank) && !ranges_contain(&task_states->failed, rank))
            ranges_add(&running, rank);
    }
    const struct ranges *sets[] = { &running, &task_states->failed, &task_states->exited };
    static const char *const states[] = { "running", "exited abnormally", "exited" };
    string_vector lines = { 0 };
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (!ranges_empty(sets[i]))
            arena_push(arena, &lines, say_of_tasks(arena, sets[i], states[i]));
    }
    return lines;
}

void task_states_free(struct task_states *task_states)
{
    forget_groups(&task_states->unreported);
    forget_groups(&task_states->unreported_successes);
    ranges_free(&task_states->exited);
    ranges_free(&task_states->failed);
}
