// Finds the memory and processors that the process may use, in a container too.
//
// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo says where some part of that
// hierarchy is mounted. Version 2 has one hierarchy, with no controllers in its line. A group is also bound by the
// limits of those above it, so each folder up to the mount point is read.
#include "base/machine.h"

#include "base/flags.h"
#include "base/pages.h"
#include "base/text_file.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Version 1 shows "no limit" as a number near 2^63.
#define UNLIMITED_MEMORY ((int64_t)1 << 62)

// Leaves zero for a number that is missing, such as "max".
static void read_numbers(const char *folder, const char *name, int64_t numbers[2]) {
    SCOPED_TEXT(path);
    SCOPED_TEXT(contents);
    text_printf(&path, "%s/%s", folder, name);
    numbers[0] = numbers[1] = 0;
    if (!text_file_read(text_string(&path), &contents)) return;
    char *rest = NULL;
    numbers[0] = strtoll(text_string(&contents), &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static void tighten_memory(ContainerLimits *limits, const char *folder, bool is_version_2) {
    int64_t bytes[2];
    read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", bytes);
    if (bytes[0] > 0 && bytes[0] < UNLIMITED_MEMORY && (!limits->memory || (size_t)bytes[0] < limits->memory))
        limits->memory = (size_t)bytes[0];
}

static void tighten_processors(ContainerLimits *limits, const char *folder, bool is_version_2) {
    int64_t quota[2], period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] <= 0) return;
    period[0] = quota[1];
    if (!is_version_2) read_numbers(folder, "cpu.cfs_period_us", period);
    if (period[0] <= 0) return;
    const int processors = (int)MIN(((quota[0] - 1) / period[0]) + 1, INT32_MAX);
    if (!limits->processors || processors < limits->processors) limits->processors = processors;
}

static bool list_has(const char *list, const char *item) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && strncmp(list, item, length) == 0) return true;
    }
    return false;
}

// The process's group for a controller of version 1, or for version 2 if that is NULL. The caller frees it.
static char *find_group(const char *groups, const char *controller) {
    AUTO_FREE char *copy = memory_copy_string(groups);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (controller ? list_has(controllers, controller) : !*controllers)) return memory_copy_string(line);
    }
    return NULL;
}

// The kernel writes a space or a backslash in a path as a backslash and three octal digits.
static char *unescape(char *path) {
    char *to = path;
    for (const char *from = path; *from; from++) {
        const bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ = is_escape ? (char)(((from[1] - '0') << 6) | ((from[2] - '0') << 3) | (from[3] - '0')) : *from;
        if (is_escape) from += 3;
    }
    *to = '\0';
    return path;
}

typedef struct {
    const char *group; // The one that appears at the mount point.
    const char *point, *type, *options;
} Mount;

static bool parse_mount(char *line, Mount *mount) {
    char *tail = strstr(line, " - ");
    if (!tail || strncmp(tail, " - cgroup", strlen(" - cgroup")) != 0) return false;
    tail += strlen(" - ");
    for (int i = 0; i < 3; i++) strsep(&line, " ");
    char *group = strsep(&line, " "), *point = strsep(&line, " ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (!group || !point || !tail) return false;
    *mount = (Mount){unescape(group), unescape(point), type, tail};
    return true;
}

// The part of a group's path that lies below the mount point. A container may be shown only its own group.
static const char *path_below(const Mount *mount, const char *group) {
    const size_t length = strcmp(mount->group, "/") == 0 ? 0 : strlen(mount->group);
    const bool is_below = strncmp(group, mount->group, length) == 0 && group[length] == '/' && group[length + 1];
    return is_below && !strstr(group, "/..") ? group + length : "";
}

static void read_hierarchy(ContainerLimits *limits, const char *root, const Mount *mount, const char *groups) {
    static const struct {
        const char *name;
        void (*tighten)(ContainerLimits *limits, const char *folder, bool is_version_2);
    } controllers[] = {{"memory", tighten_memory}, {"cpu", tighten_processors}};
    const bool is_version_2 = strcmp(mount->type, "cgroup2") == 0;
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        if (!is_version_2 && !list_has(mount->options, controllers[i].name)) continue;
        AUTO_FREE char *group = find_group(groups, is_version_2 ? NULL : controllers[i].name);
        if (!group) continue;
        SCOPED_TEXT(folder);
        text_printf(&folder, "%s%s", root, mount->point);
        const size_t top = folder.length;
        text_printf(&folder, "%s/", path_below(mount, group));
        for (char *end; (end = strrchr(folder.bytes + top, '/'));) {
            *end = '\0';
            controllers[i].tighten(limits, folder.bytes, is_version_2);
        }
    }
}

static bool read_own_file(const char *root, const char *name, Text *contents) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s/proc/self/%s", root, name);
    return text_file_read(text_string(&path), contents);
}

ContainerLimits machine_container_limits(const char *root) {
    ContainerLimits limits = {0};
    SCOPED_TEXT(groups);
    SCOPED_TEXT(mounts);
    if (!read_own_file(root, "cgroup", &groups) || !read_own_file(root, "mountinfo", &mounts)) return limits;
    for (char *rest = mounts.bytes, *line; (line = strsep(&rest, "\n"));) {
        Mount mount;
        if (parse_mount(line, &mount)) read_hierarchy(&limits, root, &mount, text_string(&groups));
    }
    return limits;
}

static ContainerLimits limits_at_start;

static void read_limits_at_start(void) {
    limits_at_start = machine_container_limits("");
}

static ContainerLimits own_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!flags.UseContainerSupport) return (ContainerLimits){0};
    pthread_once(&once, read_limits_at_start);
    return limits_at_start;
}

size_t machine_memory(void) {
    if (flags.MaxRAM) return flags.MaxRAM;
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES, limit = own_limits().memory;
    return limit ? MIN(limit, memory) : memory;
}

int processor_count(void) {
    if (flags.ActiveProcessorCount > 0) return (int)flags.ActiveProcessorCount;
    cpu_set_t allowed[8]; // Room for 8192 cores, the kernel's limit.
    CHECK(sched_getaffinity(0, sizeof allowed, allowed) == 0);
    const int count = CPU_COUNT_S(sizeof allowed, allowed), limit = own_limits().processors;
    return limit ? MIN(limit, count) : count;
}
