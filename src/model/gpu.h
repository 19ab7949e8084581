/* gpu.h: defines one GPU of a node, as it is reported, stored and listed. An instance of a GPU in MIG mode
 * counts as a GPU. */
#pragma once

#include "base/record.h"

enum gpu_vendor {
    GPU_NVIDIA = 0,
    GPU_AMD = 1,
    GPU_INTEL = 2,
};

/* How well two GPUs are connected. A higher value is a faster path. */
enum gpu_link {
    GPU_LINK_UNKNOWN = 0,
    GPU_LINK_MACHINE = 1, /* The path crosses from one NUMA node to another. */
    GPU_LINK_NUMA_NODE = 2,
    GPU_LINK_HOST_BRIDGE = 3,
    GPU_LINK_SWITCHES = 4,
    GPU_LINK_SWITCH = 5,
    GPU_LINK_BOARD = 6,
    GPU_LINK_DIRECT = 7, /* One NVLink, or AMD's XGMI. Each further NVLink adds one. */
};

/* An occupant is a process that computes on a GPU outside rota. */
struct gpu_occupant {
    uint32_t pid;
    const char *user, *command; /* These are NULL if the agent cannot see the process. */
};

struct gpu {
    /* The agent reports these members. */
    const char *uuid;   /* NULL for a stand-in, and for a declared GPU that has never been found. */
    const char *parent; /* For a MIG instance, the UUID of the whole GPU. */
    enum gpu_vendor vendor;
    const char *model;     /* The driver's name. That of a MIG instance ends as in "MIG 1g.10gb". */
    const char *file;      /* The device file, by which gres.conf names the GPU. */
    uint64_t memory_bytes; /* 0 if it is not known. */
    u32_vector links;      /* An enum gpu_link for each GPU of the same list. Read it with gpu_link_to. */
    bool is_withheld;      /* The GPU exists, but is not the node's to offer. */
    const char *fault;     /* What the driver says is wrong now, or NULL. */
    uint32_t xid;   /* The latest fatal Xid, or 0. It stands until a reboot or an operator clears it. */
    int64_t xid_ms; /* This time outlasts the Xid, so that a repeated report is not taken as news. */
    const struct gpu_occupant *occupant;

    /* The controller adds these members. */
    const char *type;         /* The type under which the node offers the GPU, or NULL. */
    const char *missing;      /* Why the GPU is not among those that the agent found, or NULL. */
    const char *drain_reason; /* NULL unless an operator has drained the GPU. */
    uint32_t drain_uid;
    int64_t since_ms; /* When the GPU last went out of service. */
    u64_vector jobs;  /* The jobs that hold the GPU, or part of it. Only a listing has them. */
};

typedef VECTOR(struct gpu) gpu_vector;

/* What an agent has found. It is sent with each hello, and again whenever it changes. */
struct gpu_report {
    gpu_vector gpus;     /* These are in bus order. */
    const char *failure; /* Why a driver that is installed gives no GPU that could be offered, or NULL. */
};

/* A GPU that is in several of these states shows the last. */
enum gpu_state {
    GPU_IN_SERVICE,
    GPU_OCCUPIED,
    GPU_DRAINED,
    GPU_MISSING,
    GPU_FAULTY,
};

extern const struct record_type gpu_occupant_type, gpu_type, gpu_report_type;

enum gpu_state gpu_state(const struct gpu *gpu);
const char *gpu_state_name(enum gpu_state state); /* "in_service", "occupied" and so on. */
/* Says why the GPU is out of service. Returns NULL for a GPU in service. */
const char *gpu_reason(struct arena *arena, const struct gpu *gpu);
/* Says which of a node's GPUs are out of service and why, as in "GPU 0,1: not found". Returns NULL if none
 * is. */
const char *gpu_list_reasons(struct arena *arena, const gpu_vector *gpus);
const struct gpu *gpu_first_out_of_service(const gpu_vector *gpus); /* Returns NULL if none is. */
/* Returns the index of the GPU with this UUID. The result is unset if there is none, or `uuid` is NULL. */
struct maybe gpu_find(const gpu_vector *gpus, const char *uuid);
/* Returns the enum gpu_link from a GPU to the one at index `other` of the same list. */
uint32_t gpu_link_to(const struct gpu *gpu, size_t other);
/* Describes an Xid that leaves its GPU unusable. Returns NULL for any other, such as an application's own. */
const char *gpu_fatal_xid(uint64_t xid);
