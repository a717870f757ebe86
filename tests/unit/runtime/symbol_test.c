// Interning.
#include "runtime/classfile/symbol.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

// Enough to make the table grow.
enum { SYMBOL_COUNT = 60000, THREAD_COUNT = 3 };

static void equal_text_gives_one_symbol(void **state) {
    const Symbol *symbol = symbol_intern("java/lang/Object;", 16);
    assert_ptr_equal(symbol, symbol_from("java/lang/Object"));
    assert_ptr_equal(symbol, SYMBOL("java/lang/Object"));
    assert_ptr_not_equal(symbol, symbol_from("java/lang/Objec"));
    assert_string_equal(symbol->text, "java/lang/Object");
    assert_int_equal(symbol->length, 16);
    assert_int_equal(symbol_from("")->length, 0);
}

static void finding_adds_nothing(void **state) {
    assert_null(symbol_find("absent", 6));
    assert_null(symbol_find("absent", 6));
    const Symbol *symbol = symbol_from("absent");
    assert_ptr_equal(symbol_find("absent", 6), symbol);
}

static void a_batch_agrees_with_single_lookups(void **state) {
    enum { COUNT = 100 };
    char texts[COUNT][16];
    SymbolRequest requests[COUNT];
    const Symbol *symbols[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = (SymbolRequest){texts[i], snprintf(texts[i], sizeof texts[i], "batch %d", i % 70), &symbols[i]};
    const Symbol *earlier = symbol_from("batch 3");
    symbols_hold_all(NULL, requests, COUNT);
    assert_ptr_equal(symbols[3], earlier);
    for (int i = 0; i < COUNT; i++) assert_ptr_equal(symbols[i], symbol_from(texts[i]));
}

static void sweeping_frees_only_what_nothing_holds(void **state) {
    SymbolSet dropped = {0}, kept = {0};
    for (int i = 0; i < SYMBOL_COUNT; i++) {
        char text[16];
        symbol_hold(&dropped, text, snprintf(text, sizeof text, "held %d", i));
    }
    const Symbol *shared = symbol_hold(&kept, "held 1", 6), *permanent = symbol_from("held 2");
    symbols_release(&dropped);
    symbols_sweep();
    assert_null(symbol_find("held 0", 6));
    assert_ptr_equal(symbol_find("held 1", 6), shared);
    assert_ptr_equal(symbol_find("held 2", 6), permanent);
    symbols_release(&kept);
}

static void *intern_numbers(void *results) {
    for (int i = 0; i < SYMBOL_COUNT; i++) {
        char text[16];
        ((const Symbol **)results)[i] = symbol_intern(text, snprintf(text, sizeof text, "%d", i));
    }
    return NULL;
}

static void threads_agree_while_the_table_grows(void **state) {
    static const Symbol *results[THREAD_COUNT + 1][SYMBOL_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) pthread_create(&threads[i], NULL, intern_numbers, (void *)results[i]);
    for (int i = 0; i < THREAD_COUNT; i++) pthread_join(threads[i], NULL);
    intern_numbers((void *)results[THREAD_COUNT]);
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_memory_equal((void *)results[i], (void *)results[THREAD_COUNT], sizeof results[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_text_gives_one_symbol),         cmocka_unit_test(finding_adds_nothing),
        cmocka_unit_test(a_batch_agrees_with_single_lookups),  cmocka_unit_test(sweeping_frees_only_what_nothing_holds),
        cmocka_unit_test(threads_agree_while_the_table_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
