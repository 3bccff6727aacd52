// A Vulkan driver that passes every call on to lavapipe, but poses as a GPU and fails on request.
//
// NAME and TYPE are defined when it is built. These variables apply to the one whose name is in FAULTY:
//   FAIL_IN     the function that fails: vkCreateDevice, vkCreateShaderModule, which miscompiles, or one of those
//               below that lose the device
//   FAIL_AFTER  how many calls of it succeed first

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { INITIALIZATION_FAILED = -3, DEVICE_LOST = -4 };

typedef void *(*LookUp)(void *, const char *);
typedef int (*Call)(void *, void *, void *, void *);

// The start of VkPhysicalDeviceProperties, and of VkPhysicalDeviceProperties2.
typedef struct { uint32_t versions_and_ids[4], type; char name[256]; } Properties;
typedef struct { uint32_t structure; void *next; Properties properties; } Properties2;

static void *instance, *device;
static LookUp instance_function, device_function;
static int is_lost;

static void *lavapipe(const char *name) {
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

static int is_set_to(const char *variable, const char *value) {
    return getenv(variable) && !strcmp(getenv(variable), value);
}

static int fails(const char *name) {
    static int calls;
    return is_set_to("FAULTY", NAME) && is_set_to("FAIL_IN", name) && calls++ >= atoi(getenv("FAIL_AFTER"));
}

static void pose(Properties *properties) {
    properties->type = TYPE;
    strcpy(properties->name, NAME);
}

static void get_properties(void *adapter, Properties *properties) {
    ((Call)instance_function(instance, "vkGetPhysicalDeviceProperties"))(adapter, properties, 0, 0);
    pose(properties);
}

static void get_properties2(void *adapter, Properties2 *properties) {
    ((Call)instance_function(instance, "vkGetPhysicalDeviceProperties2"))(adapter, properties, 0, 0);
    pose(&properties->properties);
}

static int create_device(void *adapter, void *info, void *allocator, void **created) {
    if (fails("vkCreateDevice")) return INITIALIZATION_FAILED;
    int result = ((Call)instance_function(instance, "vkCreateDevice"))(adapter, info, allocator, created);
    device = *created;
    return result;
}

// The start of VkShaderModuleCreateInfo.
typedef struct { uint32_t structure; void *next; uint32_t flags; size_t bytes; uint32_t *code; } ShaderInfo;

// A failing call turns each `floor` into `ceil`.
static int create_shader_module(void *owner, ShaderInfo *info, void *allocator, void **created) {
    enum { HEADER_WORDS = 5, EXTENDED_INSTRUCTION = 12, FLOOR = 8, CEIL = 9 };
    uint32_t *code = info->code;
    int is_faulty = fails("vkCreateShaderModule");
    for (size_t at = HEADER_WORDS; is_faulty && at < info->bytes / 4; at += code[at] >> 16) {
        if ((code[at] & 0xFFFF) == EXTENDED_INSTRUCTION && code[at + 4] == FLOOR) code[at + 4] = CEIL;
    }
    return ((Call)device_function(device, "vkCreateShaderModule"))(owner, info, allocator, created);
}

// Lavapipe finishes what it has first, since the caller will now free all that it uses.
static int call_or_lose(const char *name, void *a, void *b, void *c, void *d) {
    if (!is_lost && fails(name)) {
        ((Call)device_function(device, "vkDeviceWaitIdle"))(device, 0, 0, 0);
        is_lost = 1;
    }
    return is_lost ? DEVICE_LOST : ((Call)device_function(device, name))(a, b, c, d);
}

// Each takes at most four integers or pointers.
#define LOSING(X) X(vkQueueSubmit) X(vkQueueWaitIdle) X(vkWaitSemaphores) X(vkGetSemaphoreCounterValue)
#define DEFINE(name) static int losing_##name(void *a, void *b, void *c, void *d) { return call_or_lose(#name, a, b, c, d); }
#define OFFER(function) if (!strcmp(name, #function)) return losing_##function;
LOSING(DEFINE)

static void *get_device_function(void *owner, const char *name) {
    LOSING(OFFER)
    if (!strcmp(name, "vkCreateShaderModule")) return create_shader_module;
    return device_function(owner, name);
}

void *vk_icdGetInstanceProcAddr(void *owner, const char *name) {
    instance_function = lavapipe("vk_icdGetInstanceProcAddr");
    void *function = instance_function(owner, name);
    if (owner) instance = owner;
    if (!function) return 0;
    if (!strcmp(name, "vkGetPhysicalDeviceProperties")) return get_properties;
    if (!strcmp(name, "vkGetPhysicalDeviceProperties2")) return get_properties2;
    if (!strcmp(name, "vkCreateDevice")) return create_device;
    if (strcmp(name, "vkGetDeviceProcAddr")) return function;
    device_function = function;
    return get_device_function;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))lavapipe("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
