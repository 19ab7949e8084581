/* This file compiles only if rota's declarations of NVML agree with NVIDIA's own header. */
#include "node/confine/nvml_api.h"

#include <stddef.h>

#define NVML_NO_UNVERSIONED_FUNC_DEFS /* This makes the header declare older versions of calls too. */
#include <nvml.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define MEMBER(type, member) (((type *)0)->member)
#define SAME_MEMBER(ours, member, theirs, their_member)           \
    SAME(offsetof(ours, member), offsetof(theirs, their_member)); \
    SAME(sizeof MEMBER(ours, member), sizeof MEMBER(theirs, their_member))

SAME(sizeof(nvml_memory), sizeof(nvmlMemory_t));
SAME_MEMBER(nvml_memory, total, nvmlMemory_t, total);

SAME(sizeof(nvml_utilization), sizeof(nvmlUtilization_t));
SAME_MEMBER(nvml_utilization, gpu, nvmlUtilization_t, gpu);

SAME(sizeof(nvml_pci), sizeof(nvmlPciInfo_t));
SAME_MEMBER(nvml_pci, domain, nvmlPciInfo_t, domain);
SAME_MEMBER(nvml_pci, bus, nvmlPciInfo_t, bus);
SAME_MEMBER(nvml_pci, device, nvmlPciInfo_t, device);

SAME(sizeof(nvml_process), sizeof(nvmlProcessInfo_t));
SAME_MEMBER(nvml_process, pid, nvmlProcessInfo_t, pid);
SAME_MEMBER(nvml_process, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);

SAME(sizeof(nvml_process_sample), sizeof(nvmlProcessUtilizationSample_t));
SAME_MEMBER(nvml_process_sample, pid, nvmlProcessUtilizationSample_t, pid);
SAME_MEMBER(nvml_process_sample, time_us, nvmlProcessUtilizationSample_t, timeStamp);
SAME_MEMBER(nvml_process_sample, sm, nvmlProcessUtilizationSample_t, smUtil);

SAME(sizeof(nvml_event), sizeof(nvmlEventData_t));
SAME_MEMBER(nvml_event, device, nvmlEventData_t, device);
SAME_MEMBER(nvml_event, kind, nvmlEventData_t, eventType);
SAME_MEMBER(nvml_event, data, nvmlEventData_t, eventData);

SAME(sizeof(nvml_gpm_metric), sizeof(nvmlGpmMetric_t));
SAME_MEMBER(nvml_gpm_metric, id, nvmlGpmMetric_t, metricId);
SAME_MEMBER(nvml_gpm_metric, result, nvmlGpmMetric_t, nvmlReturn);
SAME_MEMBER(nvml_gpm_metric, value, nvmlGpmMetric_t, value);

SAME(offsetof(nvml_gpm_query, metrics), offsetof(nvmlGpmMetricsGet_t, metrics));
_Static_assert(sizeof(nvml_gpm_query) >= sizeof(nvmlGpmMetricsGet_t), "room for every metric");
SAME_MEMBER(nvml_gpm_query, version, nvmlGpmMetricsGet_t, version);
SAME_MEMBER(nvml_gpm_query, count, nvmlGpmMetricsGet_t, numMetrics);
SAME_MEMBER(nvml_gpm_query, earlier, nvmlGpmMetricsGet_t, sample1);
SAME_MEMBER(nvml_gpm_query, later, nvmlGpmMetricsGet_t, sample2);

SAME(NV_SUCCESS, NVML_SUCCESS);
SAME(NV_NOT_FOUND, NVML_ERROR_NOT_FOUND);
SAME(NV_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_SIZE);
SAME(NV_FUNCTION_NOT_FOUND, NVML_ERROR_FUNCTION_NOT_FOUND);
SAME(NV_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
SAME(NV_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED);
SAME(NV_NO_PERMISSION, NVML_ERROR_NO_PERMISSION);
SAME(NV_NAME_BYTES, NVML_DEVICE_UUID_V2_BUFFER_SIZE);
SAME(NV_NAME_BYTES, NVML_DEVICE_NAME_V2_BUFFER_SIZE);
SAME(NV_ENABLED, NVML_DEVICE_MIG_ENABLE);
SAME(NV_ENABLED, NVML_FEATURE_ENABLED);
SAME(NV_ECC_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(NV_ECC_SINCE_RESET, NVML_VOLATILE_ECC);
SAME(NV_EVENT_XID, nvmlEventTypeXidCriticalError);
SAME(NV_LINK_TO_SWITCH, NVML_NVLINK_DEVICE_TYPE_SWITCH);
SAME(NV_LEVEL_BOARD, NVML_TOPOLOGY_INTERNAL);
SAME(NV_LEVEL_SWITCH, NVML_TOPOLOGY_SINGLE);
SAME(NV_LEVEL_SWITCHES, NVML_TOPOLOGY_MULTIPLE);
SAME(NV_LEVEL_HOST_BRIDGE, NVML_TOPOLOGY_HOSTBRIDGE);
SAME(NV_LEVEL_NUMA_NODE, NVML_TOPOLOGY_NODE);
SAME(NV_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION);
SAME(NV_GPM_SM_ACTIVITY, NVML_GPM_METRIC_SM_UTIL);
SAME(NV_GPM_TENSOR_ACTIVITY, NVML_GPM_METRIC_ANY_TENSOR_UTIL);

/* With the layouts checked, each of our types may stand for NVIDIA's in the list of calls. */
#define nvml_handle nvmlDevice_t
#define nvml_event_set nvmlEventSet_t
#define nvml_gpm_sample nvmlGpmSample_t
#define nvml_memory nvmlMemory_t
#define nvml_utilization nvmlUtilization_t
#define nvml_pci nvmlPciInfo_t
#define nvml_process nvmlProcessInfo_t
#define nvml_process_sample nvmlProcessUtilizationSample_t
#define nvml_event nvmlEventData_t
#define nvml_gpm_query nvmlGpmMetricsGet_t
#define REQUIRED(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned parameters), #name);
#define OPTIONAL REQUIRED
#include "node/confine/nvml_calls.def"
