/* A table written on several threads, and queried through the public API. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/provenance.h"
#include "support.h"
#include "write/table_writer.h"

enum { ROWS = 20000, MOST_JETS = 5, LEAF_ROWS = 128, SMALL_MEMORY = 1 << 20 /* so that there are several packs */ };

static const ort_field fields[] = {
    {"event", "", ORTHANT_DTYPE_INT64, 0},
    {"Jet_pt", "", ORTHANT_DTYPE_FLOAT32, 1},
    {"Jet_eta", "", ORTHANT_DTYPE_FLOAT32, 1},
    {"kind", "", ORTHANT_DTYPE_STRING, 0},
};

static int64_t events[ROWS + 1], jets[ROWS + 1];
static float pt[ROWS * MOST_JETS], eta[ROWS * MOST_JETS];
static char kinds[ROWS];

/* Whole numbers, so that sums are exact in any order. */
static int make_events(void **state) {
    (void)state;
    for (size_t row = 0; row < ROWS; row++) {
        events[row + 1] = events[row] + 1;
        jets[row + 1] = jets[row] + (int64_t)random_below(MOST_JETS + 1);
        kinds[row] = (char)('a' + random_below(3));
    }
    for (size_t i = 0; i < ORTHANT_COUNT(pt); i++) pt[i] = (float)random_below(100), eta[i] = (float)random_below(5);
    return 0;
}

typedef struct writing {
    ort_dataset *dataset;
    ort_table_writer *writer;
} writing;

/* Appends the rows [first, end) in batches of odd sizes. */
static writing write_rows(const char *path, size_t first, size_t end, int threads) {
    writing job = {0};
    ort_table_options options = {true, LEAF_ROWS, SMALL_MEMORY, threads};
    ort_batch batch = {ORTHANT_COUNT(fields), fields};
    assert_ok(ort_dataset_open_to_write(path, &job.dataset, &test_error));
    assert_ok(ort_table_writer_open(job.dataset, &options, &job.writer, &test_error));
    assert_ok(ort_table_writer_declare(job.writer, &batch, "made", &test_error));
    for (size_t row = first; row < end; row += batch.rows) {
        const ort_field_data data[] = {{.values = events + row},
                                       {{jets + row}, .values = pt},
                                       {{jets + row}, .values = eta},
                                       {.values = events + row, .text = kinds}};
        size_t rows = 1 + random_below(3000);
        batch.rows = ORTHANT_MIN(end - row, rows);
        batch.bytes = 50 * batch.rows;
        batch.data = data;
        assert_ok(ort_table_writer_add(job.writer, &batch, &test_error));
    }
    return job;
}

static ort_status commit(writing job) {
    json_t *provenance;
    ort_buffer text = {0};
    assert_ok(ort_provenance_load(NULL, &provenance, &test_error));
    ort_provenance_write(provenance, &text);
    ort_status status = ort_table_writer_commit(job.writer, &text, &test_error);
    ort_table_writer_close(job.writer);
    ort_dataset_close(job.dataset);
    ort_buffer_free(&text);
    json_decref(provenance);
    return status;
}

static ort_dataset *open_dataset(const char *path) {
    ort_dataset *dataset = NULL;
    assert_ok(ort_dataset_load(path, &dataset, &test_error));
    return dataset;
}

static const ort_column *column_of(ort_dataset *dataset, const char *name) {
    const ort_column *column;
    assert_ok(ort_dataset_find(dataset, name, &column, &test_error));
    assert_non_null(column);
    return column;
}

static void chunks_do_not_depend_on_threads_batches_or_appends(void **state) {
    ort_buffer paths[2] = {0};
    for (int i = 0; i < 2; i++) ort_buffer_print(&paths[i], "%s/%d", (const char *)*state, i);
    const char *whole_path = (const char *)paths[0].bytes, *pieces_path = (const char *)paths[1].bytes;
    assert_ok(commit(write_rows(whole_path, 0, ROWS, 1)));
    assert_true(count_files(whole_path) > 4);
    static const size_t cuts[] = {0, 0, 5, 5, LEAF_ROWS, 1000, (size_t)64 * LEAF_ROWS, 15001, ROWS};
    for (size_t i = 1; i < ORTHANT_COUNT(cuts); i++)
        assert_ok(commit(write_rows(pieces_path, cuts[i - 1], cuts[i], 4)));

    ort_dataset *whole = open_dataset(whole_path), *pieces = open_dataset(pieces_path);
    assert_int_equal(ort_dataset_rows(pieces), ROWS);
    assert_int_equal(pieces->version, ORTHANT_COUNT(cuts) - 1);
    for (size_t i = 0; i < ORTHANT_COUNT(fields); i++)
        for (unsigned level = 0; level <= fields[i].depth; level++) {
            const ort_stream *a = &column_of(whole, fields[i].name)->streams[level];
            const ort_stream *b = &column_of(pieces, fields[i].name)->streams[level];
            assert_int_equal(a->digest, b->digest);
            assert_int_equal(a->root.abstract.bytes, b->root.abstract.bytes);
            assert_int_equal(b->root.abstract.values, level ? jets[ROWS] : ROWS);
        }
    assert_int_equal(column_of(pieces, "Jet_pt")->streams[0].digest, column_of(pieces, "Jet_eta")->streams[0].digest);
    ort_dataset_close(whole);
    ort_dataset_close(pieces);
    for (int i = 0; i < 2; i++) ort_buffer_free(&paths[i]);
}

/* The "results" of the JSON output. */
static json_t *ask(ort_dataset *dataset, const char *query, int threads) {
    ort_results *results = NULL;
    assert_ok(ort_query(dataset, query, &(ort_query_options){.threads = threads}, &results, &test_error));
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    ort_results_write_json(results, file);
    assert_int_equal(fclose(file), 0);
    json_t *output = json_loadb(text, size, 0, NULL), *answer = json_incref(json_object_get(output, "results"));
    assert_non_null(answer);
    json_decref(output);
    free(text);
    ort_results_free(results);
    return answer;
}

static double number_in(const json_t *answer, const char *result, const char *key) {
    return json_number_value(json_object_get(json_object_get(answer, result), key));
}

static void four_threads_answer_as_one_does(void **state) {
    static const char query[] = "for j in Jet:\n"
                                "    if j.eta < 3:\n"
                                "        total('central', j.pt)\n"
                                "        hist('pt', j.pt, (10, 0, 100), by=kind)\n"
                                "for a, b in combinations(Jet, 2):\n"
                                "    count('pairs')\n"
                                "count('groups', by=event % 1000)\n"
                                "if event % 777 == 0:\n"
                                "    select('some', event=event, kind=kind, pt=Jet_pt)\n";
    assert_ok(commit(write_rows(*state, 0, ROWS, 4)));
    ort_dataset *dataset = open_dataset(*state);
    json_t *one = ask(dataset, query, 1), *four = ask(dataset, query, 4);
    assert_true(json_equal(one, four));
    double central = 0, pairs = 0;
    for (int64_t i = 0; i < jets[ROWS]; i++) central += eta[i] < 3 ? pt[i] : 0;
    for (size_t row = 0; row < ROWS; row++) {
        double count = (double)(jets[row + 1] - jets[row]);
        pairs += count * (count - 1) / 2;
    }
    assert_true(number_in(four, "central", "sum") == central);
    assert_true(number_in(four, "pairs", "count") == pairs);

    ort_results *results = NULL;
    assert_int_equal(
        ort_query(dataset, "total('x', Jet_pt[0])", &(ort_query_options){.threads = 4}, &results, &test_error),
        ORTHANT_BAD_DATA);
    assert_int_equal(ort_query(dataset, "total('x', nothing)", NULL, &results, &test_error), ORTHANT_INVALID);
    assert_null(results);
    json_decref(one);
    json_decref(four);
    ort_dataset_close(dataset);
}

static void the_slower_of_two_writers_is_refused_and_readers_keep_their_version(void **state) {
    assert_ok(commit(write_rows(*state, 0, 1000, 2)));
    ort_dataset *before = open_dataset(*state);
    size_t files = count_files(*state);
    writing slow = write_rows(*state, 1000, ROWS, 2);
    assert_ok(commit(write_rows(*state, 1000, 1010, 2)));
    assert_int_equal(commit(slow), ORTHANT_CONFLICT);
    assert_int_equal(count_files(*state), files + 2);

    ort_dataset *after = open_dataset(*state);
    json_t *old = ask(before, "total('n', event % 2)", 2), *new = ask(after, "total('n', event % 2)", 2);
    assert_true(number_in(old, "n", "sum") == 500 && number_in(new, "n", "sum") == 505);
    json_decref(old);
    json_decref(new);
    ort_dataset_close(before);
    ort_dataset_close(after);
}

static void append_wide_rows(const char *path, const ort_batch *batch) {
    writing job = {0};
    assert_ok(ort_dataset_open_to_write(path, &job.dataset, &test_error));
    assert_ok(ort_table_writer_open(job.dataset, &(ort_table_options){true, 32, 1 << 28, 1}, &job.writer, &test_error));
    assert_ok(ort_table_writer_declare(job.writer, batch, "made", &test_error));
    assert_ok(ort_table_writer_add(job.writer, batch, &test_error));
    assert_ok(commit(job));
}

static void one_column_of_many_is_read_alone_after_100_appends(void **state) {
    enum { COLUMNS = 1499, APPENDS = 100, EVENTS = 32, ALLOWANCE = 128000 };
    static char names[COLUMNS][16];
    static ort_field wide[COLUMNS];
    static ort_field_data data[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        snprintf(names[i], sizeof names[i], "x%04zu", i);
        wide[i] =
            (ort_field){names[i], "{\"title\": \"as long as those that experiments write\"}", ORTHANT_DTYPE_FLOAT32};
        data[i] = (ort_field_data){.values = pt + i};
    }
    ort_batch batch = {COLUMNS, wide, data, EVENTS, sizeof(float) * COLUMNS * EVENTS};
    for (int i = 0; i <= APPENDS; i++) {
        batch.field_count = i % APPENDS ? 128 : COLUMNS; /* the appends between are narrower, to be quick */
        append_wide_rows(*state, &batch);
    }

    ort_dataset *dataset = open_dataset(*state);
    json_t *answer = ask(dataset, "stats('s', x0070)", 1);
    uint64_t read = dataset->store->bytes_read, chunks = column_of(dataset, "x0070")->streams[0].root.abstract.bytes;
    assert_true(number_in(answer, "s", "count") == (APPENDS + 1) * EVENTS);
    assert_in_range(read, chunks, chunks + ALLOWANCE);
    json_decref(answer);
    ort_dataset_close(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(chunks_do_not_depend_on_threads_batches_or_appends),
        test_in_folder(four_threads_answer_as_one_does),
        test_in_folder(the_slower_of_two_writers_is_refused_and_readers_keep_their_version),
        test_in_folder(one_column_of_many_is_read_alone_after_100_appends),
    };
    return cmocka_run_group_tests(tests, make_events, NULL);
}
