/* The fake driver's platforms and devices, and the symbol by which a loader finds them. */
#include "driver.h"

struct _cl_platform_id {
    struct object object;
    char name[64];
    cl_uint device_count;
    cl_device_id devices[MAX_DEVICES];
};

static cl_platform_id platforms[MAX_PLATFORMS];
static cl_uint platform_count;

static const char *version(void)
{
    return *setting("FAKE_VERSION", "3.0") == '1' ? "OpenCL 1.2 fake" : "OpenCL 3.0 fake";
}

static cl_int GetPlatformInfo(cl_platform_id platform, QUERY_PARAMETERS)
{
    ENTER(platform, PLATFORM);
    switch (query) {
        TEXT(CL_PLATFORM_NAME, setting("FAKE_NAME", acts_like("intel")  ? "Intel(R) OpenCL Graphics"
                                                    : acts_like("clvk") ? "clvk"
                                                                        : platform->name));
        TEXT(CL_PLATFORM_VENDOR, "oclap");
        TEXT(CL_PLATFORM_VERSION, version());
        TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE");
        TEXT(CL_PLATFORM_EXTENSIONS, "cl_khr_icd");
        TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "FAKE");
    }
    return CL_INVALID_VALUE;
}

static cl_int GetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *devices, cl_uint *count)
{
    ENTER(platform, PLATFORM);
    cl_uint found = 0;
    for (cl_uint i = 0; i < platform->device_count; i++) {
        if (!(type & (platform->devices[i]->type | (i ? 0 : CL_DEVICE_TYPE_DEFAULT))))
            continue;
        if (devices && found < room)
            devices[found] = platform->devices[i];
        found++;
    }
    if (count)
        *count = found;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int GetDeviceInfo(cl_device_id device, QUERY_PARAMETERS)
{
    ENTER(device, DEVICE);
    switch (query) {
        TEXT(CL_DEVICE_NAME, device->name);
        TEXT(CL_DEVICE_VENDOR, "oclap");
        TEXT(CL_DEVICE_VERSION, version());
        TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 fake");
        TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE");
        TEXT(CL_DEVICE_EXTENSIONS, "");
        TEXT(CL_DRIVER_VERSION, setting("FAKE_DRIVER", "1.0"));
        VALUE(CL_DEVICE_PLATFORM, cl_platform_id, device->platform);
        VALUE(CL_DEVICE_PARENT_DEVICE, cl_device_id, NULL);
        VALUE(CL_DEVICE_TYPE, cl_device_type, device->type);
        VALUE(CL_DEVICE_VENDOR_ID, cl_uint, 0);
        VALUE(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE);
        VALUE(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE);
        VALUE(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE);
        VALUE(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, device->type == CL_DEVICE_TYPE_CPU);
        VALUE(CL_DEVICE_IMAGE_SUPPORT, cl_bool, CL_FALSE);
        VALUE(CL_DEVICE_ADDRESS_BITS, cl_uint, 64);
        VALUE(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, acts_like("intel") ? 96 : 4);
        VALUE(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, 1000);
        VALUE(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3);
        VALUE(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, 256, 256, 64);
        VALUE(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, 256);
        VALUE(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, 1 << 30);
        VALUE(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, 1 << 28);
        VALUE(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, 1 << 16);
        VALUE(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, 1 << 15);
        VALUE(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_LOCAL);
        VALUE(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, 1024);
        VALUE(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint, 1);
        VALUE(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint, 1);
        VALUE(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config, 0);
        VALUE(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, 0);
        VALUE(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1);
        VALUE(CL_DEVICE_QUEUE_PROPERTIES, cl_command_queue_properties,
              CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    }
    return CL_INVALID_VALUE;
}

static cl_int KeepDevice(cl_device_id device)
{
    return device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *out, cl_uint *count)
{
    for (cl_uint i = 0; out && i < room && i < platform_count; i++)
        out[i] = platforms[i];
    if (count)
        *count = platform_count;
    return CL_SUCCESS;
}

static void *GetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return (void *)list_platforms;
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return (void *)GetPlatformInfo;
    return strcmp(name, "fake_state") == 0 ? &state : find_extension(name);
}

static void *GetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform ? GetExtensionFunctionAddress(name) : NULL;
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    return GetExtensionFunctionAddress(name);
}

static void add_device(cl_platform_id platform, const char *type)
{
    static int64_t earlier;
    cl_device_id device = new_object(FAKE_DEVICE, sizeof *device, NULL);
    device->platform = platform;
    device->type = strcmp(type, "gpu") == 0   ? CL_DEVICE_TYPE_GPU
                   : strcmp(type, "cpu") == 0 ? CL_DEVICE_TYPE_CPU
                                              : CL_DEVICE_TYPE_ACCELERATOR;
    device->clock_offset = atoll(setting("FAKE_CLOCK_OFFSET", "0")) + earlier++ * 1000000000000;
    snprintf(device->name, sizeof device->name, "Fake %s %u.%u", type, platform_count,
             platform->device_count);
    platform->devices[platform->device_count++] = device;
}

__attribute__((constructor(102))) static void start(void)
{
    const char *wanted = setting("FAKE_PLATFORMS", "gpu");
    char *rest = copy_text(wanted, strlen(wanted)), *types, *type;
    for (; platform_count < MAX_PLATFORMS && (types = strsep(&rest, ";")); platform_count++) {
        cl_platform_id platform = new_object(FAKE_PLATFORM, sizeof *platform, NULL);
        snprintf(platform->name, sizeof platform->name, "Fake platform %u", platform_count);
        while (platform->device_count < MAX_DEVICES && (type = strsep(&types, ",")) && *type)
            add_device(platform, type);
        platforms[platform_count] = platform;
    }
    PROVIDE(GetPlatformInfo);
    PROVIDE(GetDeviceIDs);
    PROVIDE(GetDeviceInfo);
    PROVIDE(GetExtensionFunctionAddress);
    PROVIDE(GetExtensionFunctionAddressForPlatform);
    dispatch.clRetainDevice = dispatch.clReleaseDevice = KeepDevice;
}
