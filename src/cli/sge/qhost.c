/* Grid Engine's qhost, which lists the hosts, and can add their queues, jobs and resources. */
#include "cli/common/show.h"
#include "cli/sge/job_rows.h"
#include "cli/sge/queue_instances.h"
#include "cli/sge/xml.h"
#include "model/machine_load.h"

#include <string.h>

struct request {
    string_vector hosts, resources, users;
    bool with_queues, with_jobs, with_resources, no_topology, as_xml;
    const char *resource_names;
};

struct view {
    struct arena *arena;
    const struct request *request;
    const struct cluster_page *cluster;
    instance_vector instances;
    sge_row_vector rows;
    struct xml xml;
};

static bool set_resources(const struct option_call *call, struct error *err)
{
    (void)err;
    struct request *request = call->target;
    request->with_resources = true;
    request->resource_names = call->value;
    return true;
}

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def options[] = {
    { "h", .arg = "HOST,...", SETS(hosts), .help = "only these hosts" },
    { "l", .arg = "NAME=VALUE,...", SETS(resources), .help = "only hosts that have these resources" },
    { "q", SETS(with_queues), .help = "add each host's queues" },
    { "j", SETS(with_jobs), .help = "add its jobs" },
    { "u", .arg = "USER,...", SETS(users), .help = "add only these users' jobs" },
    { "F", .arg = "NAME,...", .arg_optional = true, .apply = set_resources, .help = "add what is left of its resources" },
    { "ncb", SETS(no_topology), .help = "leave out sockets, cores and threads" },
    { "xml", SETS(as_xml), .help = "print XML" },
};

static const struct {
    const char *heading, *name;
    int width;
    bool topology;
} columns[] = {
    { "ARCH", "arch_string", -12 }, { "NCPU", "num_proc", 4 },
    { "NSOC", "m_socket", 4, true }, { "NCOR", "m_core", 4, true }, { "NTHR", "m_thread", 4, true },
    { "LOAD", "load_avg", 5 }, { "MEMTOT", "mem_total", 7 }, { "MEMUSE", "mem_used", 7 },
    { "SWAPTO", "swap_total", 7 }, { "SWAPUS", "swap_used", 7 },
};
/* clang-format on */

static const char *value_of(struct arena *arena, const struct node *host, size_t column)
{
    if (!host)
        return "-";
    const struct hardware *hardware = &host->hardware;
    uint32_t cores = MAX(hardware->sockets * hardware->cores_per_socket, 1);
    const struct machine_load *load = host->load;
    const struct short_text unknown = { "-" }, values[COUNT_OF(columns)] = {
        short_text_printf("%s", sge_host_architecture(arena, host)),
        short_text_printf("%u", hardware->cpus),
        short_text_printf("%u", hardware->sockets),
        short_text_printf("%u", cores),
        short_text_printf("%u", cores * MAX(hardware->threads_per_core, 1)),
        load ? short_text_printf("%.*f", machine_load_average(load) < 100 ? 2 : 1, machine_load_average(load))
             : unknown,
        sge_size_text(hardware->memory_bytes, 1),
        load ? sge_size_text(machine_load_used_bytes(load), 1) : unknown,
        load ? sge_size_text(load->swap_bytes, 1) : unknown,
        load ? sge_size_text(load->swap_bytes - MIN(load->free_swap_bytes, load->swap_bytes), 1) : unknown,
    };
    return arena_strdup(arena, values[column].text);
}

static void print_values(const struct view *view, const struct node *host)
{
    if (!view->request->as_xml)
        printf("%-23s", host ? host->name : "global");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *value = value_of(view->arena, host, i);
        if (columns[i].topology && view->request->no_topology)
            continue;
        if (view->request->as_xml)
            xml_element(&view->xml, short_text_printf("hostvalue name='%s'", columns[i].name).text, "%s",
                        value);
        else
            printf(" %*s", columns[i].width, value);
    }
    if (!view->request->as_xml)
        putchar('\n');
}

static void print_resources(const struct view *view, const struct node *host)
{
    string_vector lines = sge_host_resources(view->arena, view->cluster, host, view->request->resource_names);
    vector_each (line, &lines) {
        char *value = arena_strdup(view->arena, *line);
        const char *source = strsep(&value, ":"), *name = xml_escape(view->arena, strsep(&value, "="));
        if (view->request->as_xml)
            xml_element(&view->xml,
                        arena_printf(view->arena, "resourcevalue name='%s' dominance='%s'", name, source),
                        "%s", value);
        else
            show_line(stdout, "%-27s%s", line == lines.items ? "    Host Resource(s):" : "", *line);
    }
}

/* Opens <KIND name='ID'>, prints each NAME and VALUE of `pairs` as qhost does, and closes the element. */
static void print_xml_group(struct view *view, const char *kind, const char *key, const char *id,
                            const char *const *pairs)
{
    id = xml_escape(view->arena, id);
    xml_open(&view->xml, arena_printf(view->arena, "%s name='%s'", kind, id));
    for (; *pairs; pairs += 2)
        xml_element(&view->xml,
                    arena_printf(view->arena, "%svalue %s='%s' name='%s'", kind, key, id, pairs[0]), "%s",
                    pairs[1]);
    xml_close(&view->xml, kind);
}

static void print_queue(struct view *view, const struct instance *instance)
{
    struct short_text used = short_text_printf("%u", instance->host->used_cpus);
    struct short_text total = short_text_printf("%u", instance->host->hardware.cpus);
    if (view->request->as_xml)
        print_xml_group(view, "queue", "qname", instance->queue->name,
                        (const char *[]){ "qtype_string", "BIP", "slots_used", used.text, "slots", total.text,
                                          "slots_resv", "0", "state_string", instance->states, NULL });
    else
        printf("   %-20s BIP   %-13s %s\n", instance->queue->name,
               arena_printf(view->arena, "0/%s/%s", used.text, total.text), instance->states);
}

static void print_job(struct view *view, const struct instance *instance, const struct sge_row *row,
                      bool is_master)
{
    struct arena *arena = view->arena;
    const struct job *job = row->job;
    const char *role = is_master ? "MASTER" : "SLAVE";
    if (view->request->as_xml) {
        print_xml_group(
            view, "job", "jobid", arena_printf(arena, "%" PRIu64, job_family(job)),
            (const char *[]){ "qinstance_name", instance->name, "job_name", job->spec->name, "job_owner",
                              show_user(arena, job->spec->uid), "job_state", row->state, "start_time",
                              arena_printf(arena, "%" PRId64, job->allocation->start_ms / 1000), "pe_master",
                              role, row->tasks ? "taskid" : NULL, row->tasks, NULL });
        return;
    }
    AUTO_BUFFER struct buffer line = { 0 };
    sge_row_format_start(arena, row, &line);
    if (!view->request->with_queues)
        buffer_printf(&line, "%-10.10s ", instance->name);
    show_line(stdout, "   %s%-6s %s", line.data, role, text_or(row->tasks, ""));
}

/* A NULL host stands for the cluster as a whole. */
static void print_host(struct view *view, const struct node *host)
{
    const struct request *request = view->request;
    if (request->as_xml)
        xml_open(&view->xml, arena_printf(view->arena, "host name='%s'", host ? host->name : "global"));
    print_values(view, host);
    if (request->with_resources)
        print_resources(view, host);
    vector_each (instance, &view->instances) {
        if (!host || instance->host != host)
            continue;
        if (request->with_queues)
            print_queue(view, instance);
        vector_each (row, &view->rows) {
            const struct node_alloc *alloc = instance_alloc(view->cluster, instance, row->job);
            if (alloc)
                print_job(view, instance, row, alloc == row->job->allocation->node_allocs.items);
        }
    }
    if (request->as_xml)
        xml_close(&view->xml, "host");
}

static void print_heading(const struct request *request)
{
    int width = printf("%-23s", "HOSTNAME");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (!(columns[i].topology && request->no_topology))
            width += printf(" %*s", columns[i].width, columns[i].heading);
    }
    putchar('\n');
    show_rule('-', (size_t)width);
}

static bool gather(struct cluster_cache *cache, struct view *view, struct error *err)
{
    const struct request *request = view->request;
    if (!(view->cluster = cluster_cache_cluster(cache, err)))
        return false;
    vector_each (name, &request->hosts) {
        if (!qsub_find_node(view->cluster, *name))
            return error_set(err, ERR_NO_NODE, "can't resolve hostname \"%.60s\"; `qconf -sel` lists them",
                             *name);
    }
    bool with_jobs = request->with_jobs || request->users.count;
    if (with_jobs || request->with_queues)
        view->instances = instances_list(cache->arena, view->cluster, &(struct instance_filter){ 0 });
    struct job_query query = { .filter.states = ~JOB_STATE_BIT(JOB_PENDING) };
    qsub_read_users(cache->arena, &request->users, &query.filter.uids);
    job_vector jobs;
    return !with_jobs || (cluster_cache_list_jobs(cache, &query, &jobs, err) &&
                          sge_rows_make(cache, &jobs, false, &view->rows, err));
}

int qhost_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct request request = { 0 };
    struct option_parser parser =
        sge_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &request);
    struct view view = { cmd->arena, &request };
    struct error err;
    int status;
    if (!sge_parse(cmd, &parser, "[OPTION]...", "List the hosts, as Grid Engine does.", &status))
        return status;
    vector_each (operand, &parser.operands)
        arena_push(cmd->arena, &request.hosts, *operand);
    if (!gather(&cache, &view, &err))
        return sge_fail(cmd, &err);
    if (request.as_xml)
        xml_begin(&view.xml, "qhost", "qhost/qhost.xsd");
    else
        print_heading(&request);
    print_host(&view, NULL);
    vector_each (host, &view.cluster->nodes) {
        if ((!request.hosts.count || strings_contain(&request.hosts, host->name)) &&
            sge_host_offers(cmd->arena, host, &request.resources))
            print_host(&view, host);
    }
    if (request.as_xml)
        xml_close(&view.xml, "qhost");
    return 0;
}
