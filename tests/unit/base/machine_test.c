// The limits of control groups, read from mock folders.
#include "base/machine.h"
#include "base/text.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#define OTHER_MOUNT "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define VERSION_2_MOUNT "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static char root[32];

static int make_root(void **state) {
    (void)snprintf(root, sizeof root, "/tmp/kiln-machine-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    return remove(path);
}

static int remove_root(void **state) {
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *contents) {
    SCOPED_TEXT(path);
    text_printf(&path, "%s%s", root, name);
    for (char *slash = path.bytes + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path.bytes, 0700);
    }
    FILE *file = fopen(path.bytes, "we");
    CHECK(file && fputs(contents, file) >= 0 && fclose(file) == 0);
}

static void assert_limits(size_t memory, int processors) {
    const ContainerLimits limits = machine_container_limits(root);
    assert_int_equal(limits.memory, memory);
    assert_int_equal(limits.processors, processors);
}

static void missing_or_garbled_files_mean_no_limit(void **state) {
    assert_limits(0, 0);
    put("/proc/self/cgroup", "0::/\nnonsense\n");
    put("/proc/self/mountinfo", " - cgroup\n1 2 - cgroup2\n" VERSION_2_MOUNT);
    assert_limits(0, 0);
    put("/sys/fs/cgroup/memory.max", "max\n");
    put("/sys/fs/cgroup/cpu.max", "max 100000\n");
    assert_limits(0, 0);
    put("/sys/fs/cgroup/cpu.max", "5 0\n");
    assert_limits(0, 0);
}

static void version_2_in_a_namespace(void **state) {
    put("/proc/self/cgroup", "0::/\n");
    put("/proc/self/mountinfo", OTHER_MOUNT VERSION_2_MOUNT);
    put("/sys/fs/cgroup/memory.max", "536870912\n");
    put("/sys/fs/cgroup/cpu.max", "150000 100000\n");
    assert_limits(512 * MIB, 2);
}

static void the_tightest_ancestor_counts(void **state) {
    put("/proc/self/cgroup", "0::/pods/a:b/app\n");
    put("/proc/self/mountinfo", VERSION_2_MOUNT);
    put("/sys/fs/cgroup/pods/memory.max", "1073741824\n");
    put("/sys/fs/cgroup/pods/a:b/memory.max", "max\n");
    put("/sys/fs/cgroup/pods/a:b/app/memory.max", "2147483648\n");
    put("/sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
    put("/sys/fs/cgroup/pods/a:b/app/cpu.max", "300000 100000\n");
    put("/sys/fs/cgroup/other/memory.max", "4096\n");
    assert_limits(GIB, 3);
}

static void version_1_mounted_from_the_containers_group(void **state) {
    put("/proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc/inner\n0::/docker/abc\n");
    put("/proc/self/mountinfo", "40 30 0:33 /docker/abc /cgroup/my\\040memory ro - cgroup cgroup rw,memory\n"
                                "41 30 0:34 /docker/abc /cgroup/cpu ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
                                "42 30 0:35 / /cgroup/unified ro - cgroup2 cgroup2 rw\n");
    put("/cgroup/my memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_limits(0, 0);
    put("/cgroup/my memory/memory.limit_in_bytes", "268435456\n");
    put("/cgroup/cpu/inner/cpu.cfs_quota_us", "25000\n");
    put("/cgroup/cpu/inner/cpu.cfs_period_us", "100000\n");
    assert_limits(256 * MIB, 1);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(missing_or_garbled_files_mean_no_limit),
        TEST(version_2_in_a_namespace),
        TEST(the_tightest_ancestor_counts),
        TEST(version_1_mounted_from_the_containers_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
