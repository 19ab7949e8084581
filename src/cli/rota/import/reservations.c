/* This file imports reservations, by giving each to rota's own `scontrol create`. */
#include "cli/rota/import/parts.h"

#include "base/ranges.h"
#include "base/text.h"
#include "cli/common/show.h"
#include "wire/policy_requests.h"

static void add_setting(struct arena *arena, string_vector *command, const char *key, const char *value)
{
    if (value && *value)
        arena_push(arena, command, arena_printf(arena, "%s=%s", key, value));
}

static const char *local_time(struct arena *arena, const char *since_1970_s)
{
    uint32_t time_s;
    return since_1970_s && number_parse_u32(since_1970_s, &time_s)
               ? arena_strdup(arena, show_date("%Y-%m-%dT%H:%M:%S", INT64_C(1000) * time_s).text)
               : since_1970_s;
}

/* Slurm also shows flags that only record how the nodes were named. */
static const char *settable_flags(struct arena *arena, const char *shown)
{
    string_vector flags = text_split(arena, shown, ","), kept = { 0 };
    vector_each (flag, &flags) {
        if (!text_list_has("SPEC_NODES,ALL_NODES", *flag))
            arena_push(arena, &kept, *flag);
    }
    return text_join(arena, &kept, ",");
}

/* A reservation of parts of nodes lists the cores of each node. */
static const char *core_counts(struct arena *arena, const string_vector *words)
{
    string_vector counts = { 0 };
    vector_each (word, words) {
        AUTO_RANGES struct ranges cores = { 0 };
        const char *ids = text_after(*word, "CoreIDs=");
        if (ids && ranges_parse(&cores, ids, &(struct error){ 0 }))
            arena_push(arena, &counts, arena_printf(arena, "%u", ranges_count(&cores)));
    }
    return text_join(arena, &counts, ",");
}

static bool create(const struct import *import, const string_vector *words, struct error *err)
{
    struct arena *arena = import->arena;
    string_vector command = text_split(arena, "scontrol create", " ");
    string_vector keys = text_split(arena,
                                    "ReservationName,Duration,Nodes,PartitionName,Users,Groups,Accounts,"
                                    "Licenses,BurstBuffer,MaxStartDelay",
                                    ",");
    vector_each (key, &keys)
        add_setting(arena, &command, *key, import_value_of(words, *key));
    add_setting(arena, &command, "StartTime", local_time(arena, import_value_of(words, "StartTime")));
    add_setting(arena, &command, "Flags", settable_flags(arena, import_value_of(words, "Flags")));
    add_setting(arena, &command, "CoreCnt", core_counts(arena, words));
    arena_push(arena, &command, NULL);
    return import->dry_run || import_tell_rota(import, command.items, err);
}

static bool is_listed(const struct reservation_listing *listing, const char *name)
{
    vector_each (reservation, &listing->reservations) {
        if (text_equal(reservation->name, name))
            return true;
    }
    return false;
}

bool import_reservations(struct import *import, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    const struct reservation_listing *listing =
        client_call(import->client, MSG_LIST_RESERVATIONS, NULL, MSG_RESERVATIONS, import->arena, err);
    if (!listing || !import_ask_slurm(SLURM("scontrol", "--oneliner", "show", "reservation"), &text, err))
        return false;
    string_vector lines = text_split(import->arena, buffer_text(&text), "\n");
    size_t added = 0, present = 0;
    vector_each (line, &lines) {
        string_vector words = text_split(import->arena, *line, " ");
        const char *name = import_value_of(&words, "ReservationName");
        struct error refusal;
        if (!name)
            continue;
        if (is_listed(listing, name))
            present++;
        else if (create(import, &words, &refusal))
            added++;
        else
            import_leave_out(import, "Reservation %s: %s", name, refusal.text);
    }
    printf("Reservations: %zu new, %zu here already\n", added, present);
    return true;
}
