/* gpus.c: tests of the names of GPUs, and of gres.conf. */
#include "base/text.h"
#include "model/config/config.h"
#include "model/gpu_names.h"
#include "unit.h"

#define A100 "NVIDIA A100-SXM4-40GB"

TEST(a_model_of_gpu_has_a_short_and_a_long_type)
{
    AUTO_ARENA struct arena arena = { 0 };
    static const char *const names[][3] = {
        { "NVIDIA H100 80GB HBM3", "h100", "nvidia_h100_80gb_hbm3" },
        { "Tesla V100-PCIE-32GB", "v100", "tesla_v100-pcie-32gb" },
        { "NVIDIA GeForce RTX 4090", "rtx4090", "nvidia_geforce_rtx_4090" },
        { "AMD Instinct MI300X", "mi300x", "amd_instinct_mi300x" },
        { A100 " MIG 1g.5gb", "1g.5gb", "nvidia_a100-sxm4-40gb_1g.5gb" },
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(gpu_short_type(&arena, names[i][0]), names[i][1]);
        assert_string_equal(gpu_long_type(&arena, names[i][0]), names[i][2]);
        assert_true(gpu_type_names_model(names[i][1], names[i][0]));
        assert_true(gpu_type_names_model(names[i][2], names[i][0]));
    }
    assert_null(gpu_short_type(&arena, ""));
}

TEST(a_type_names_a_model_only_by_whole_words)
{
    assert_true(gpu_type_names_model("A100_40", A100));
    assert_true(gpu_type_names_model("a100_1g.5gb", A100 " MIG 1g.5gb"));
    assert_false(gpu_type_names_model("a10", A100));
    assert_false(gpu_type_names_model("a40", A100));
    assert_false(gpu_type_names_model("a100_80gb", A100));
    assert_false(gpu_type_names_model("l40", "NVIDIA L40S"));
    assert_false(gpu_type_names_model("a100", A100 " MIG 1g.5gb"));
    assert_false(gpu_type_names_model("_", A100));
}

static bool read_file(void *gres_conf, const char *path, struct buffer *out, struct error *err)
{
    (void)err;
    buffer_add(out, text_equal(path, "/slurm.conf")  ? "NodeName=g[1-2] Gres=gpu:2\n"
                    : text_equal(path, "/gres.conf") ? gres_conf
                                                     : "");
    return true;
}

static struct config *load(char *gres_conf, struct error *err)
{
    return config_load("/slurm.conf", &(struct config_source){ read_file, .context = gres_conf }, err);
}

TEST(gres_conf_gives_each_node_its_files_and_warns_of_the_rest)
{
    struct config *config = load(
        (char[]){
            "Name=gpu File=/dev/nvidia0\nNodeName=g2 Name=gpu Type=t4 File=/dev/nvidia[2-3] Cores=0-3\n" },
        &(struct error){ 0 });
    assert_non_null(config);
    assert_int_equal(config->nodes.items[0].gpu_files.count, 1);
    assert_string_equal(config->nodes.items[1].gpu_files.items[2].path, "/dev/nvidia3");
    assert_string_equal(config->nodes.items[1].gpu_files.items[2].type, "t4");
    assert_int_equal(config->warnings.count, 1);
    assert_mentions(config->warnings.items[0], "harmless, and not needed: Cores");
    config_free(config);
}

TEST(a_gres_conf_that_contradicts_itself_is_refused)
{
    struct error err;
    assert_null(load((char[]){ "Name=gpu File=/dev/nvidia[0-1] Count=4" }, &err));
    assert_mentions(err.text, "Count=4, but File= names 2");
    assert_null(load((char[]){ "Name=gpu File=/dev/nvidia[0-1]\nName=gpu File=/dev/nvidia1" }, &err));
    assert_mentions(err.text, "/dev/nvidia1 is listed twice");
    assert_null(load((char[]){ "File=/dev/nvidia0" }, &err));
    assert_mentions(err.text, "add Name=gpu");
}
