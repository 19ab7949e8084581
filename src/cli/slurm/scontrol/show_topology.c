#include "cli/slurm/scontrol/show_topology.h"

#include "base/hostlist.h"
#include "cli/slurm/listing/job_json.h"
#include "model/network.h"

static bool is_named(const struct network_switch *each, const char *name)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector nodes = { 0 };
    return !name || text_equal(each->name, name) ||
           (hostlist_expand(&scratch, text_or(each->nodes, ""), &nodes, &(struct error){ 0 }) &&
            strings_contain(&nodes, name));
}

static void print_switch(const struct network *network, const struct network_switch *each)
{
    AUTO_BUFFER struct buffer line = { 0 };
    AUTO_BUFFER struct buffer out = { 0 };
    const char *nodes = text_or(each->nodes, "");
    if (network->kind == NETWORK_BLOCKS)
        buffer_printf(&line, "%s=%s BlockIndex=%td Nodes=%s BlockSize=%u",
                      each->level ? "AggregatedBlock" : "BlockName", each->name,
                      each - network->switches.items, nodes, each->block_size);
    else
        buffer_printf(&line, "SwitchName=%s Level=%u LinkSpeed=%u Nodes=%s%s%s", each->name, each->level,
                      each->link_speed, nodes, each->children ? " Switches=" : "",
                      text_or(each->children, ""));
    text_append_printable(&out, buffer_text(&line));
    puts(buffer_text(&out));
}

static json_t *switch_json(const struct network_switch *each)
{
    return json_pack("{sosIsososIsI}", "name", json_from_text(each->name), "level", (json_int_t)each->level,
                     "nodes", json_from_text(text_or(each->nodes, "")), "switches",
                     json_from_text(text_or(each->children, "")), "link_speed", (json_int_t)each->link_speed,
                     "block_size", (json_int_t)each->block_size);
}

bool show_topology(struct client *client, struct view *view, bool as_json, const char *name,
                   struct error *err)
{
    const struct network *network = client_call(client, MSG_GET_NETWORK, NULL, MSG_NETWORK, view->arena, err);
    if (!network)
        return false;
    VECTOR(const struct network_switch *) shown = { 0 };
    vector_each (each, &network->switches) {
        if (is_named(each, name))
            arena_push(view->arena, &shown, each);
    }
    if (name && !shown.count)
        return error_set(
            err, ERR_INVALID,
            "topology.conf has no switch, block or node %.60s; scontrol show topology lists them", name);
    if (!as_json) {
        vector_each (each, &shown)
            print_switch(network, *each);
        return true;
    }
    struct json_document document = json_begin(view, "topology");
    vector_each (each, &shown)
        json_add(&document, switch_json(*each));
    json_end(&document);
    return true;
}
