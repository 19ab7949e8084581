/* This target fuzzes the reading of a provider's list, whose texts are later shown on terminals. */
#include "core/machine_list.h"
#include "fuzz.h"

#include <string.h>

static bool is_safe_to_show(const char *text)
{
    return !text || (*text && !strpbrk(text, "\033\a\b\r\n"));
}

FUZZ(machine_lists, "rota-ab-1 rota-ab-2\tother-3\r\nrota-ab-18446744073709551615\n",
     "rota-ab-7 job=12;far pending (Priority)\nrota-ab-8 job=\nrota-ab-9 job=1 \033[2J")
{
    struct provider_answer answer = { 0 };
    machine_list_read(arena, "rota-ab", text, &answer);
    assert(answer.listed.count <= size / strlen("rota-ab-1"));
    vector_each (machine, &answer.listed)
        assert(is_safe_to_show(machine->outer_id) && is_safe_to_show(machine->outer_state));
}
