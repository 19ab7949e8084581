/* config.c: tests of reading and listing a configuration. */
#include "model/config/config.h"

#include "base/size.h"
#include "seeded.h"
#include "unit.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define AUTO_CONFIG CLEANUP(free_config)

struct file {
    const char *path, *text;
};

static void free_config(struct config **config)
{
    config_free(*config);
}

static bool read_file(void *context, const char *path, struct buffer *out, struct error *err)
{
    for (const struct file *file = context; file->path; file++) {
        if (text_equal(file->path, path)) {
            buffer_add(out, file->text);
            return true;
        }
    }
    errno = ENOENT;
    return error_errno(err, "cannot open %s", path);
}

static void match_files(void *context, struct arena *arena, const char *pattern, string_vector *paths)
{
    for (const struct file *file = context; file->path; file++) {
        if (fnmatch(pattern, file->path, FNM_PATHNAME) == 0)
            arena_push(arena, paths, file->path);
    }
}

static bool find_group(void *context, const char *name, uint32_t *gid)
{
    (void)context;
    *gid = 50;
    return text_equal(name, "staff");
}

/* Loads the first of the files. The list of files ends with an empty entry. */
static struct config *load_files(struct file *files, struct error *err)
{
    return config_load(files->path, &(struct config_source){ read_file, match_files, find_group, files },
                       err);
}

static struct config *load(const char *text)
{
    struct error err;
    struct config *config = load_files((struct file[]){ { "f", text }, { 0 } }, &err);
    if (!config) {
        fail_msg("%s", err.text);
        abort();
    }
    return config;
}

static const char *described(struct config *config, const char *key)
{
    setting_vector settings = config_describe(&config->arena, config);
    vector_each (setting, &settings) {
        if (text_equal(setting->key, key))
            return setting->value;
    }
    return "absent";
}

TEST(with_no_file_there_is_one_partition_of_all_nodes)
{
    AUTO_CONFIG struct config *config = config_load(NULL, NULL, &(struct error){ 0 });
    const struct partition *only = config->partitions.items;
    assert_true(config->partitions_are_labels && config->partitions.count == 1 && only->is_default);
    assert_string_equal(only->name, "main");
    assert_string_equal(only->nodes, "ALL");
    assert_int_equal(only->default_memory.basis, MEMORY_NONE);
    assert_string_equal(described(config, "ClusterName"), "rota");
    assert_string_equal(described(config, "MaxArraySize"), "1000001");
    assert_string_equal(described(config, "MinJobAge"), "300 sec");
    assert_string_equal(described(config, "DefMemPerNode"), "UNLIMITED");
}

TEST(cluster_settings_are_listed_as_they_were_set)
{
    static const struct setting cases[] = {
        { "ClusterName", "lab" },
        { "FirstJobId", "1000" },
        { "MaxArraySize", "4000001" },
        { "MaxJobCount", "9" },
        { "MaxJobsPerUser", "5" },
        { "JobRequeue", "0" },
        { "JobFileAppend", "1" },
        { "RequeueExit", "1-3,18" },
        { "RequeueExitHold", "100" },
        { "MailProg", "/bin/true" },
        { "MailDomain", "lab.test" },
        { "Licenses", "a:4,b:1" },
        { "DefMemPerCPU", "500" },
        { "DefMemPerNode", "600" },
        { "DefMemPerGPU", "700" },
        { "MaxMemPerCPU", "800" },
        { "MaxMemPerNode", "900" },
        { "DefCpuPerGPU", "2" },
        { "OverTimeLimit", "UNLIMITED" },
        { "SelectType", "select/linear" },
        { "SchedulerParameters", "max_script_size=99" },
        { "DependencyParameters", "kill_invalid_depend" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *line = xasprintf("%s=%s", cases[i].key, cases[i].value);
        AUTO_CONFIG struct config *config = load(line);
        assert_string_equal(described(config, cases[i].key), cases[i].value);
        assert_int_equal(config->warnings.count, 0);
    }
}

TEST(the_way_a_file_was_typed_or_saved_makes_no_difference)
{
    static const char *const texts[] = {
        "NodeName=n1 CPUs=4 Reason=\"fan \\#2 \u2014 loud\"",
        "nodename = n1\tPROCS= 4 reason=\"fan \\#2 \u2014 loud\" # \u201cso\u201d\n\n",
        "NodeName=n1 \\ # goes on\n  CPUs=4 \\\n  Features= Reason=\"fan \\#2 \u2014 loud\"\n",
        "\ufeffNodeName=n1\u00a0CPUs=4 \\\r\n Reason=\"fan \\#2 \u2014 loud\"\r\n",
        "# old\rNodeName=n1 CPUs=4 Reason=\"fan \\#2 \u2014 loud\"\r",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_CONFIG struct config *config = load(texts[i]);
        assert_int_equal(config->nodes.count, 1);
        assert_string_equal(config->nodes.items[0].name, "n1");
        assert_int_equal(config->nodes.items[0].hardware.cpus, 4);
        assert_string_equal(config->nodes.items[0].reason, "fan #2 \u2014 loud");
    }
}

TEST(node_defaults_add_up_and_reach_only_later_lines)
{
    AUTO_CONFIG struct config *config = load("NodeName=a\n"
                                             "NodeName=DEFAULT RealMemory=2G Gres=gpu:2\n"
                                             "NodeName=default Weight=5 MemSpecLimit=1024\n"
                                             "NodeName=n[1-2] NodeHostname=h[7-8] State=DRAIN\n"
                                             "NodeName=z Gres=fpga\n");
    const struct node_config *nodes = config->nodes.items;
    assert_int_equal(config->nodes.count, 4);
    assert_true(nodes[0].weight == 1 && !nodes[0].hardware.memory_bytes && !nodes[0].hardware.cpus);
    assert_string_equal(nodes[0].host_name, "a");
    assert_true(nodes[2].weight == 5 && nodes[2].hardware.memory_bytes == GIB && nodes[2].drain);
    assert_string_equal(nodes[2].host_name, "h8");
    assert_int_equal(gres_count(&nodes[2].hardware.gres, "gpu", NULL), 2);
    assert_int_equal(gres_count(&nodes[3].hardware.gres, "gpu", NULL), 0);
}

TEST(missing_cpu_counts_follow_from_the_given_ones)
{
    static const struct setting cases[] = {
        { "CPUs=4", "4 = 4:1:1" },
        { "CPUs=16 Sockets=2", "16 = 2:8:1" },
        { "CPUs=16 CoresPerSocket=4 ThreadsPerCore=2", "16 = 2:4:2" },
        { "Boards=2 SocketsPerBoard=2 CoresPerSocket=3", "12 = 4:3:1" },
        { "Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=1", "14 = 2:4:2" },
        { "CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=1", "7 = 2:4:2" },
        { "CPUs=8 CpuSpecList=0,6-7", "5 = 8:1:1" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *line = xasprintf("NodeName=n %s", cases[i].key);
        AUTO_CONFIG struct config *config = load(line);
        struct hardware found = config->nodes.items[0].hardware;
        assert_string_equal(short_text_printf("%u = %u:%u:%u", found.cpus, found.sockets,
                                              found.cores_per_socket, found.threads_per_core)
                                .text,
                            cases[i].value);
    }
}

TEST(lines_may_name_nodes_and_sets_that_come_later)
{
    AUTO_CONFIG struct config *config = load("PartitionName=p Nodes=set,n1,n4\n"
                                             "PartitionName=q Nodes=all\n"
                                             "PartitionName=r Nodes=\"\"\n"
                                             "DownNodes=n[2-3] Reason=moved\n"
                                             "NodeSet=set Nodes=n2 Feature=big\n"
                                             "NodeName=n[1-3]\n"
                                             "NodeName=n[4-5] Features=fast,big\n");
    const struct partition *partitions = config->partitions.items;
    assert_string_equal(partitions[0].nodes, "n[1-2,4-5]");
    assert_string_equal(partitions[1].nodes, "ALL");
    assert_null(partitions[2].nodes);
    assert_true(partitions[0].is_default && !partitions[1].is_default && !config->partitions_are_labels);
    assert_true(!config->nodes.items[0].down && config->nodes.items[2].down);
    assert_string_equal(config->nodes.items[2].reason, "moved");
}

TEST(a_partition_inherits_only_what_it_does_not_set)
{
    AUTO_CONFIG struct config *config = load("PartitionName=DEFAULT DefaultTime=60 MaxNodes=2\n"
                                             "PartitionName=p MaxTime=9:30 AllowGroups=staff,gone,7\n"
                                             "PartitionName=q Default=yes MaxNodes=UNLIMITED \\\n"
                                             "  DefMemPerNode=1G MaxMemPerCPU=2G Shared=EXCLUSIVE\n"
                                             "DefMemPerCPU=500 MaxMemPerNode=4G\n");
    const struct partition *p = &config->partitions.items[0], *q = p + 1;
    assert_true(p->max_time_s.value == 600 && p->default_time_s.value == 600 && p->max_nodes.value == 2);
    assert_true(p->default_memory.basis == MEMORY_PER_CPU && p->default_memory.bytes == 500 * MIB);
    assert_true(p->max_memory_per_node_bytes.set && !p->is_default && !p->exclusive && p->tier == 1);
    assert_true(p->allow_gids.count == 2 && p->allow_gids.items[0] == 50 && p->allow_gids.items[1] == 7);
    assert_mentions(config->warnings.items[0], "f:2: AllowGroups names gone");
    assert_true(q->default_time_s.value == 3600 && !q->max_nodes.set && q->is_default && q->exclusive);
    assert_true(q->default_memory.basis == MEMORY_PER_NODE && !q->max_memory_per_node_bytes.set);
}

TEST(a_key_that_matters_is_recorded_with_its_line_and_harmless_keys_share_a_warning)
{
    AUTO_CONFIG struct config *config = load("SwitchType=switch/none PrivateData=none\n"
                                             "accountingstoragepass=secret SlurmctldHost=a SlurmctldHost=b\n"
                                             "PartitionName=p OverSubscribe=FORCE:4\n");
    assert_int_equal(config->warnings.count, 2);
    assert_mentions(config->warnings.items[0], "f:3: OverSubscribe has no effect: ");
    assert_string_equal(config->warnings.items[1],
                        "f: these keys are harmless, and not needed: AccountingStoragePass, SlurmctldHost");
}

TEST(a_mistake_is_reported_at_its_line_with_the_cure)
{
    static const struct {
        const char *text, *place, *advice;
    } cases[] = {
        { "\nMaxArrySize=5", "f:2: ", "the nearest one is MaxArraySize" },
        { "PartitonName=p", "f:1: ", "the nearest one is PartitionName" },
        { "NodeName=n \\\n RealMem=5", "f:1: ", "the nearest one is RealMemory" },
        { "NodeName=n\nCPUs=4", "f:2: ", "starts with NodeName=" },
        { "NodeName=n CPUs=4 PartitionName=p", "f:1: ", "PartitionName must start a line" },
        { "KillWait=3 NodeName=n", "f:1: ", "NodeName must start a line" },
        { "NodeName=n Reason=two words", "f:1: ", "NodeName=n Reason=\"two words\"" },
        { "NodeName=n Reason=\"open", "f:1: ", "never closed" },
        { "NodeName=n[1\u20133] Reason=\u201ca b\u201d", "f:1: ", "as: NodeName=n[1-3] Reason=\"a b\"" },
        { "ClusterName=a\033b", "f:1: ", "control character 0x1b" },
        { "MaxArraySize=4000002", "f:1: MaxArraySize: ", "at most 4000001" },
        { "MaxJobCount=10,000", "f:1: MaxJobCount: ", "whole number" },
        { "DefMemPerCPU=lots", "f:1: DefMemPerCPU: ", "megabytes" },
        { "SchedulerParameters=max_script_size=1G", "f:1: ", "16777216" },
        { "RequeueExit=256", "f:1: ", "up to 255" },
        { "MailProg=mail", "f:1: ", "full path" },
        { "PrivateData=jobs,nodes", "f:1: PrivateData", "cannot keep \"nodes\" private" },
        { "PartitionName=p ExclusiveUser=YES", "f:1: ExclusiveUser=YES is refused", "remove it" },
        { "NodeName=n[1-3]\nNodeName=n3", "f:2: ", "n3 is already declared at f:1" },
        { "NodeName=../x", "f:1: ", "cannot name a node" },
        { "NodeName=n[1-3] NodeAddr=a,b", "f:1: ", "2 names for 3 nodes" },
        { "NodeName=n CPUs=2 CoreSpecCount=2", "f:1: ", "leaves no CPU" },
        { "NodeName=n MemSpecLimit=5", "f:1: ", "RealMemory" },
        { "NodeName=n Sockets=4294967295 CoresPerSocket=4294967295", "f:1: ", "at most 65535 CPUs" },
        { "NodeName=n Gres=gpu:2K", "f:1: ", "at most 1024 GPUs" },
        { "NodeSet=n\nNodeName=n", "f:1: ", "rename the set" },
        { "DownNodes=x\nNodeName=n", "f:1: ", "no NodeName line declares x" },
        { "PartitionName=p Nodes=n[1-2]\nNodeName=n1", "f:1: ", "no NodeName line declares n2" },
        { "PartitionName=p\nPartitionName=p", "f:2: ", "already declared at f:1" },
        { "PartitionName=p Default=YES\nPartitionName=q Default=YES", "f:2: ", "p at f:1 is already" },
        { "PartitionName=p DefaultTime=61 MaxTime=60", "f:1: ", "1:01:00 is over MaxTime 1:00:00" },
        { "PartitionName=p MinNodes=3 MaxNodes=2", "f:1: ", "is over MaxNodes" },
        { "PartitionName=p Hidden=maybe", "f:1: Hidden: ", "YES or NO" },
        { "\nInclude other", "f:2: ", "cannot open other" },
        { "Include f", "f:1: ", "makes a loop" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_null(load_files((struct file[]){ { "f", cases[i].text }, { 0 } }, &err));
        assert_mentions(err.text, cases[i].advice);
        assert_memory_equal(err.text, cases[i].place, strlen(cases[i].place));
        assert_int_equal(err.code, ERR_CONFIG);
    }
}

TEST(an_include_is_found_from_the_including_file)
{
    struct file files[] = {
        { "/etc/main", "ClusterName=lab\ninclude %c.d/*.conf\nNodeName=n4\n" },
        { "/etc/lab.d/a.conf", "NodeName=n1\nInclude \"more nodes\"\n" },
        { "/etc/lab.d/b.conf", "NodeName=n3" },
        { "/etc/lab.d/more nodes", "NodeName=n2" },
        { 0 },
    };
    struct error err;
    AUTO_CONFIG struct config *config = load_files(files, &err);
    assert_int_equal(config->nodes.count, 4);
    for (size_t i = 0; i < config->nodes.count; i++)
        assert_string_equal(config->nodes.items[i].name, short_text_printf("n%zu", i + 1).text);

    files[3].text = "\nInclude /etc/main";
    assert_null(load_files(files, &err));
    assert_mentions(err.text, "/etc/lab.d/more nodes:2: including /etc/main makes a loop");
}

TEST(an_update_takes_only_settings_that_act_at_once)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct partition partition = { 0 };
    struct error err;
    assert_true(config_set_partition(&arena, &partition, "state=drain", &err));
    assert_true(config_set_partition(&arena, &partition, "MaxTime=1-0", &err));
    static const char *const refused[] = {
        "State", "State=off", "Colour=red", "AllowGroups=staff", "OverSubscribe=YES", "Nodes=n[",
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(config_set_partition(&arena, &partition, refused[i], &err));
    assert_true(partition.state == PARTITION_DRAIN && partition.max_time_s.value == 86400);
    assert_true(!partition.allow_groups && !partition.nodes);
}

TEST(a_damaged_file_loads_or_is_refused_at_a_line)
{
    static const char bytes[] = "\n\\\"#= ,:[]-09aK\xc2\xe2";
    for (uint64_t round = 0; round < 3000; round++) {
        char text[] = "Licenses=a:2 RequeueExit=1-3\nNodeName=n[1-3] Sockets=2 Gres=gpu:2 Reason=\"a b\"\n"
                      "NodeSet=s Nodes=n1\nDownNodes=s\nPartitionName=p Nodes=s,n2 \\\n MaxTime=1:00\n";
        uint64_t seed = round;
        for (uint32_t count = 1 + seeded_below(&seed, 3); count; count--) {
            char byte = bytes[seeded_below(&seed, sizeof bytes)];
            text[seeded_below(&seed, sizeof text - 1)] = byte;
        }
        struct error err;
        AUTO_CONFIG struct config *config = load_files((struct file[]){ { "f", text }, { 0 } }, &err);
        assert_true(config ? config->partitions.count > 0 : text_after(err.text, "f:") != NULL);
    }
}
