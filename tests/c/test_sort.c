/* The sort of events, in so little memory that it merges several times over. */
#include <stdlib.h>
#include <string.h>

#include "reorganize/sort_events.h"
#include "support.h"
#include "write/output.h"
#include "write/table_writer.h"

enum { ROWS = 30000, KEYS = 500, LONGEST = 4 };

static int64_t ids[ROWS], keys[ROWS], offsets[ROWS + 1];
static int32_t items[ROWS * LONGEST];

static ort_dataset *store_events(const char *folder) {
    for (int64_t row = 0; row < ROWS; row++) {
        ids[row] = row;
        keys[row] = (int64_t)random_below(KEYS) - KEYS / 2;
        offsets[row + 1] = offsets[row] + (int64_t)random_below(LONGEST + 1);
        for (int64_t i = offsets[row]; i < offsets[row + 1]; i++) items[i] = (int32_t)random_bits();
    }
    const ort_field fields[] = {
        {"id", "", ORTHANT_DTYPE_INT64}, {"items", "", ORTHANT_DTYPE_INT32, 1}, {"key", "", ORTHANT_DTYPE_INT64}};
    const ort_field_data data[] = {{.values = ids}, {{offsets}, .values = items}, {.values = keys}};
    ort_batch batch = {ORTHANT_COUNT(fields), fields, data, ROWS, (size_t)ROWS * 32};
    ort_dataset *dataset;
    ort_table_writer *writer;
    ort_buffer provenance = {(uint8_t *)"{}", 2};
    assert_ok(ort_dataset_open_to_write(folder, &dataset, &test_error));
    assert_ok(ort_table_writer_open(dataset, &(ort_table_options){false, 50, 1 << 28, 1}, &writer, &test_error));
    assert_ok(ort_table_writer_declare(writer, &batch, "test", &test_error));
    assert_ok(ort_table_writer_add(writer, &batch, &test_error));
    assert_ok(ort_table_writer_commit(writer, &provenance, &test_error));
    ort_table_writer_close(writer);
    ort_dataset_close(dataset);
    assert_ok(ort_dataset_load(folder, &dataset, &test_error));
    return dataset;
}

typedef struct trial {
    ort_dataset *dataset;
    uint64_t memory;
} trial;

/* Pairs of key and id that rise strictly, as many as the rows, are all the rows in their stable order. */
static void sort_and_check(ort_scope *work, const void *context) {
    static const ort_query_options options = {.threads = 1};
    const trial *self = context;
    ort_rows *rows = ort_rows_sorted(work, self->dataset, "key", &options, self->memory);
    int64_t last = INT64_MIN;
    for (const ort_batch *batch; (batch = ort_rows_next(rows));) {
        for (size_t i = 0; i < batch->rows; i++) {
            int64_t id = ((const int64_t *)batch->data[0].values)[i], key = ((const int64_t *)batch->data[2].values)[i];
            const int64_t *own = batch->data[1].offsets[0] + i;
            assert_int_equal(key, keys[id]);
            assert_true(key * ROWS + id > last);
            last = key * ROWS + id;
            assert_int_equal(own[1] - own[0], offsets[id + 1] - offsets[id]);
            assert_memory_equal((const int32_t *)batch->data[1].values + own[0], items + offsets[id],
                                (size_t)(own[1] - own[0]) * sizeof *items);
        }
    }
    assert_int_equal(rows->given, ROWS);
}

static void any_memory_gives_the_same_order(void **state) {
    static const uint64_t memories[] = {1 << 30, 1 << 21, 1 << 17, 1 << 14};
    ort_dataset *dataset = store_events(*state);
    for (size_t i = 0; i < ORTHANT_COUNT(memories); i++)
        assert_ok(ort_scope_run(&(ort_scope){1}, sort_and_check, &(trial){dataset, memories[i]}, &test_error));
    ort_dataset_close(dataset);
}

static void a_folder_that_takes_no_runs_is_named(void **state) {
    ort_dataset *dataset = store_events(*state);
    setenv("TMPDIR", "/no/such/folder", true);
    assert_int_equal(ort_scope_run(&(ort_scope){1}, sort_and_check, &(trial){dataset, 1 << 17}, &test_error),
                     ORTHANT_IO);
    unsetenv("TMPDIR");
    assert_non_null(strstr(test_error.message, "/no/such/folder"));
    ort_dataset_close(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(any_memory_gives_the_same_order),
        test_in_folder(a_folder_that_takes_no_runs_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
