/* This target fuzzes the parsers of resource lists, bindings and parallel environments. */
#include "fuzz.h"
#include "model/binding.h"
#include "model/gpu_binding.h"
#include "model/gres.h"
#include "model/parallel_environment.h"

FUZZ(resources, "gpu:a100:2,matlab:4K", "verbose,mask_cpu:0x3*2,f0", "map_cpu:0,2", "gres/gres/",
     "verbose,mask:0x3*2,4", "per_task:2", "smp,mpi:fill_up,mpi8:8")
{
    gres_vector list = { 0 }, again = { 0 };
    AUTO_BUFFER struct buffer written = { 0 };
    if (gres_parse(arena, text, &list, err) && list.count) {
        gres_format(&list, &written);
        assert(gres_parse(arena, buffer_text(&written), &again, err) && again.count == list.count);
    }
    cpu_binding_parse(arena, text, &(struct cpu_binding){ 0 }, err);
    struct gpu_binding binding;
    if (gpu_binding_parse(arena, text, &binding, err))
        assert(gpu_binding_apply(arena, &binding, 5, &(u32_vector){ (uint32_t[]){ 1, 4, 6 }, 3, 0 },
                                 &(u32_vector){ 0 }, &(bool){ false })
                   .count);
    parallel_environments_parse(arena, text, &(parallel_environment_vector){ 0 }, err);
}
