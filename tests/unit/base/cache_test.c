// The cache's files: a reader gets what was written, or nothing.
#include "base/cache.h"
#include "base/cache_folder.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define LARGE_BYTES ((3 * CACHE_PIECE_BYTES) + 5)

static char folder_path[] = "/tmp/kiln-cache-test-XXXXXX";
static int folder;
static char large[LARGE_BYTES];

static int open_cache(void **state) {
    if (!mkdtemp(folder_path) || setenv("KILN_CACHE", folder_path, true) != 0) return -1;
    for (size_t i = 0; i < sizeof large; i++) large[i] = (char)(i * i % 251);
    cache_open(1, 2, "Program");
    folder = cache_folder_open(folder_path);
    return folder < 0 ? -1 : 0;
}

static int clear(void **state) {
    return cache_folder_trim(folder, 0, "") ? 0 : -1;
}

static int remove_cache(void **state) {
    return close(folder) | rmdir(folder_path);
}

static CacheFile only_file(void) {
    CacheFiles files = {0};
    cache_folder_list(folder, &files);
    CHECK(files.count == 1);
    const CacheFile file = files.items[0];
    vec_free(&files);
    return file;
}

static void flip_bit(size_t offset) {
    AUTO_CLOSE int file = openat(folder, only_file().name, O_RDWR);
    char byte = 0;
    assert_int_equal(pread(file, &byte, 1, (off_t)offset), 1);
    byte = (char)(byte ^ (1 << (offset % 8)));
    assert_int_equal(pwrite(file, &byte, 1, (off_t)offset), 1);
}

static void write_large(size_t size) {
    cache_write(CACHE_PROGRAM, "test", &(CacheBytes){large, size}, 1);
}

static void joins_parts_across_pieces(void **state) {
    static const size_t cuts[] = {0, 1, CACHE_PIECE_BYTES - 1, CACHE_PIECE_BYTES, 2 * CACHE_PIECE_BYTES, LARGE_BYTES};
    for (size_t end = 0; end < COUNT_OF(cuts); end++) {
        for (size_t cut = 0; cut <= end; cut++) {
            const CacheBytes parts[] = {{large, cuts[cut]}, {0}, {large + cuts[cut], cuts[end] - cuts[cut]}};
            cache_write(CACHE_PROGRAM, "test", parts, COUNT_OF(parts));
            const CacheBytes contents = cache_read(CACHE_PROGRAM, "test");
            assert_non_null(contents.bytes);
            assert_int_equal((uintptr_t)contents.bytes % 64, 0);
            assert_int_equal(contents.size, cuts[end]);
            assert_memory_equal(contents.bytes, large, cuts[end]);
        }
    }
    assert_null(cache_read(CACHE_BOOT, "test").bytes);
    assert_null(cache_read(CACHE_PROGRAM, "other").bytes);
}

static void notices_damage_to_any_byte(void **state) {
    write_large(40);
    for (size_t offset = only_file().size; offset-- > 0;) {
        write_large(40);
        flip_bit(offset);
        assert_null(cache_read(CACHE_PROGRAM, "test").bytes);
        assert_int_equal(cache_age_seconds(CACHE_PROGRAM, "test"), -1);

        write_large(40);
        AUTO_CLOSE int file = openat(folder, only_file().name, O_WRONLY);
        assert_int_equal(ftruncate(file, (off_t)offset), 0);
        assert_null(cache_read(CACHE_PROGRAM, "test").bytes);
    }
}

static void refuses_file_under_another_name(void **state) {
    write_large(40);
    CacheFile file = only_file(), renamed = file;
    renamed.name[strlen(file.name) - strlen("test" CACHE_SUFFIX)] = 'b';
    assert_int_equal(renameat(folder, file.name, folder, renamed.name), 0);
    assert_true(cache_age_seconds(CACHE_PROGRAM, "best") >= 0);
    assert_null(cache_read(CACHE_PROGRAM, "best").bytes);
}

static void view_keeps_what_it_has_checked(void **state) {
    write_large(LARGE_BYTES);
    CacheView *view = cache_view(CACHE_PROGRAM, "test");
    assert_memory_equal(cache_fetch(view, CACHE_PIECE_BYTES - 8, 16), large + CACHE_PIECE_BYTES - 8, 16);
    flip_bit(CACHE_PIECE_BYTES);
    flip_bit(only_file().size - 1);
    assert_null(cache_fetch(view, LARGE_BYTES - 1, 1));
    assert_memory_equal(cache_fetch(view, 0, 2 * CACHE_PIECE_BYTES), large, 2 * CACHE_PIECE_BYTES);
    cache_view_close(view);
}

static void view_spares_file_that_has_replaced_its_own(void **state) {
    write_large(LARGE_BYTES);
    CacheView *view = cache_view(CACHE_PROGRAM, "test");
    cache_write(CACHE_PROGRAM, "test", &(CacheBytes){large + 1, LARGE_BYTES - 1}, 1);
    assert_null(cache_fetch(view, CACHE_PIECE_BYTES, 1));
    assert_int_equal(cache_read(CACHE_PROGRAM, "test").size, LARGE_BYTES - 1);
    cache_view_close(view);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(joins_parts_across_pieces, clear),
        cmocka_unit_test_teardown(notices_damage_to_any_byte, clear),
        cmocka_unit_test_teardown(refuses_file_under_another_name, clear),
        cmocka_unit_test_teardown(view_keeps_what_it_has_checked, clear),
        cmocka_unit_test_teardown(view_spares_file_that_has_replaced_its_own, clear),
    };
    return cmocka_run_group_tests(tests, open_cache, remove_cache);
}
