#include "node/confine/device_filter.h"

#include "base/text.h"
#include "node/common/kernel_file.h"
#include "os/files.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define LOAD(to, entry)                                                                         \
    (struct bpf_insn)                                                                           \
    {                                                                                           \
        BPF_LDX | BPF_MEM | BPF_W, to, BPF_REG_1, offsetof(struct bpf_cgroup_dev_ctx, entry), 0 \
    }

static struct bpf_insn with_value(uint8_t code, uint8_t target, size_t skip, uint32_t value)
{
    return (struct bpf_insn){ code | BPF_K, target & 0xfU, 0, (int16_t)skip, (int32_t)value };
}

/* The BPF program returns 1 to allow an access, and 0 to refuse it. */
static int load_program(const u64_vector *files)
{
    AUTO_ARENA struct arena arena = { 0 };
    VECTOR(struct bpf_insn) code = { 0 };
    size_t count = files->count;
    arena_push(&arena, &code, LOAD(BPF_REG_2, access_type));
    arena_push(&arena, &code, LOAD(BPF_REG_3, major));
    arena_push(&arena, &code, LOAD(BPF_REG_4, minor));
    /* The low bits give the kind of device. */
    arena_push(&arena, &code, with_value(BPF_ALU64 | BPF_AND, BPF_REG_2, 0, 0xffff));
    arena_push(&arena, &code, with_value(BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0));
    arena_push(&arena, &code, with_value(BPF_JMP | BPF_JNE, BPF_REG_2, 2 * count, BPF_DEVCG_DEV_CHAR));
    for (size_t i = 0; i < count; i++) {
        arena_push(&arena, &code, with_value(BPF_JMP | BPF_JNE, BPF_REG_3, 1, major(files->items[i])));
        arena_push(&arena, &code,
                   with_value(BPF_JMP | BPF_JEQ, BPF_REG_4, 2 * (count - i) - 1, minor(files->items[i])));
    }
    arena_push(&arena, &code, with_value(BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 1));
    arena_push(&arena, &code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });

    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insn_cnt = (uint32_t)code.count;
    request.insns = (uintptr_t)code.items;
    request.license = (uintptr_t) "Apache-2.0";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

bool device_filter_is_possible(void)
{
    AUTO_CLOSE int program = load_program(&(u64_vector){ 0 });
    return program >= 0;
}

bool device_filter_deny_v2(int group_fd, const u64_vector *files)
{
    AUTO_CLOSE int program = load_program(files);
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = (uint32_t)group_fd;
    request.attach_bpf_fd = (uint32_t)program;
    request.attach_type = BPF_CGROUP_DEVICE;
    /* A container in the job may add a filter of its own, but cannot undo this one. */
    request.attach_flags = BPF_F_ALLOW_MULTI;
    return program >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0;
}

bool device_filter_deny_v1(int group_fd, const u64_vector *files)
{
    vector_each (file, files) {
        if (!kernel_file_write(group_fd, "devices.deny",
                               short_text_printf("c %u:%u rwm", major(*file), minor(*file)).text))
            return false;
    }
    return true;
}
