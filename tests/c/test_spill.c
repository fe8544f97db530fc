/* Buffers of every size under a budget: they keep their bytes wherever they lie, and give back all that they took. */
#include <stdlib.h>
#include <string.h>

#include "base/strings.h"
#include "support.h"

enum { BUFFERS = 200, STEPS = 3000, STRINGS = 100000 };

static void assert_filled(const ort_buffer *buffer, size_t number) {
    if (!buffer->size) return;
    assert_int_equal(buffer->bytes[0], number);
    assert_int_equal(memcmp(buffer->bytes, buffer->bytes + 1, buffer->size - 1), 0);
}

static void buffers_keep_their_bytes(void **state) {
    setenv("TMPDIR", *state, 1);
    for (int64_t size = 1; size <= 64 << 20; size *= 8192) {
        ort_budget budget = {size};
        ort_buffer buffers[BUFFERS];
        for (size_t i = 0; i < BUFFERS; i++) buffers[i] = (ort_buffer){.budget = &budget};
        for (size_t step = 0; step < STEPS; step++) {
            size_t i = random_below(BUFFERS);
            if (random_below(6)) {
                ort_buffer_fill(&buffers[i], (int)i, random_below((uint64_t)1 << random_below(22)));
                assert_false(buffers[i].failed);
            } else {
                assert_filled(&buffers[i], i);
                ort_buffer_free(&buffers[i]);
            }
        }
        assert_non_null(budget.slabs.state);
        for (size_t i = 0; i < BUFFERS; i++) {
            assert_filled(&buffers[i], i);
            ort_buffer_free(&buffers[i]);
        }
        assert_int_equal(budget.left, size);
        assert_int_equal(budget.mappings, 0);
        assert_null(budget.slabs.state);
    }
    assert_int_equal(count_files(*state), 0);
    unsetenv("TMPDIR");
}

static void strings_that_spill_stay_interned(void **state) {
    setenv("TMPDIR", *state, 1);
    static const ort_string *first[STRINGS];
    ort_budget budget = {1};
    ort_strings pool = {0};
    ort_strings_set_budget(&pool, &budget);
    for (size_t i = 0; i < STRINGS; i++) assert_true(ort_strings_intern(&pool, (char *)&i, sizeof i, &first[i]));
    for (size_t i = 0; i < STRINGS; i++) {
        const ort_string *again;
        assert_true(ort_strings_intern(&pool, (char *)&i, sizeof i, &again));
        assert_ptr_equal(again, first[i]);
    }
    assert_int_equal(pool.set.mapping.place, ORTHANT_IN_OWN_FILE);
    ort_strings_free(&pool);
    assert_int_equal(budget.left, 1);
    unsetenv("TMPDIR");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(buffers_keep_their_bytes),
        test_in_folder(strings_that_spill_stay_interned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
