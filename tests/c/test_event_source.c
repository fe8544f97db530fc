/* A build from a mock event source, with no Python to be had. */
#include <stdlib.h>
#include <string.h>

#include "abstracts/definitions/list.h"
#include "ingest/build_events.h"
#include "support.h"

static const ort_field fields[] = {{"x", "", ORTHANT_DTYPE_INT64}, {"y", "", ORTHANT_DTYPE_INT64}};
static const int64_t values[] = {1, 2, 3};
static const ort_field_data data[] = {{.values = values}, {.values = values}};
static const ort_batch none, narrow = {1, fields, data, 3, 24}, wide = {2, fields, data, 3, 48};

static struct {
    ort_event_source source;
    const ort_event_item *coming;
    int closings;
    bool was_told_of_dataset;
} mock;

static ort_status next(ort_event_source *source, ort_event_item *out, ort_error *err) {
    (void)source, (void)err;
    *out = *mock.coming++;
    return ORTHANT_OK;
}

static void close_mock(ort_event_source *source) { mock.closings += source == &mock.source; }

static ort_status open_mock(const ort_build_options *options, const char *stored, ort_event_source **out,
                            ort_error *err) {
    (void)options, (void)err;
    mock.source = (ort_event_source){"mock", next, close_mock};
    mock.was_told_of_dataset = stored && strstr(stored, "\"good\"");
    *out = &mock.source;
    return ORTHANT_OK;
}

static void ignore_progress(void *context, const ort_build_progress *progress) { (void)context, (void)progress; }

/* Appends a file that is skipped, and one of six rows that claims to have `claimed`. */
static ort_status append(const char *path, int claimed, ort_build_progress *summary) {
    json_t *plan = json_pack("{si}", "files", 2), *attributes = json_object(),
           *skipped = json_pack("{ssss}", "file", "bad", "reason", "it is a mock"),
           *source = json_pack("{sssis{}}", "file", "good", "rows", claimed, "identity");
    const ort_event_item items[] = {{ORTHANT_EVENTS_PLAN, &none, .record = plan},
                                    {ORTHANT_EVENTS_OPENING, .text = "bad"},
                                    {ORTHANT_EVENTS_SKIPPED, .record = skipped},
                                    {ORTHANT_EVENTS_OPENING, .text = "good"},
                                    {ORTHANT_EVENTS_SOURCE, &narrow, .record = source, attributes},
                                    {ORTHANT_EVENTS_ROWS, &narrow},
                                    {ORTHANT_EVENTS_COLUMNS, &wide},
                                    {ORTHANT_EVENTS_ROWS, &wide},
                                    {ORTHANT_EVENTS_END}};
    mock.coming = items;
    mock.closings = 0;
    ort_build_options options = {.mode = ORTHANT_BUILD_APPEND,
                                 .memory = ORTHANT_LEAST_BUILD_MEMORY,
                                 .threads = 1,
                                 .on_progress = ignore_progress};
    ort_dataset *dataset;
    assert_ok(ort_dataset_open_to_write(path, &dataset, &test_error));
    ort_dataset_use_updates(dataset, &(ort_abstract_updates){.threads = 1, .columns = &(ort_definition_list){0}});
    ort_status status = ort_build_events(dataset, &options, open_mock, summary, &test_error);
    assert_int_equal(mock.closings, 1);
    ort_dataset_close(dataset);
    json_decref(plan), json_decref(attributes), json_decref(skipped), json_decref(source);
    return status;
}

static void the_rows_of_a_source_are_stored_and_appended_to(void **state) {
    ort_build_progress summary;
    for (int i = 0; i < 2; i++) {
        assert_ok(append(*state, 6, &summary));
        assert_int_equal(mock.was_told_of_dataset, i);
        assert_int_equal(summary.rows_added, 6);
        assert_int_equal(summary.files_skipped, 1);
    }
    ort_dataset *dataset;
    const ort_column *x, *y;
    assert_ok(ort_dataset_load(*state, &dataset, &test_error));
    assert_ok(ort_dataset_find(dataset, "x", &x, &test_error));
    assert_ok(ort_dataset_find(dataset, "y", &y, &test_error));
    assert_int_equal(ort_dataset_rows(dataset), 12);
    assert_int_equal(x->streams->root.abstract.values, 12);
    assert_int_equal(y->streams->root.abstract.max.i, 3);
    ort_dataset_close(dataset);
}

static void a_source_that_stops_early_commits_nothing(void **state) {
    ort_dataset *dataset;
    assert_int_equal(append(*state, 7, &(ort_build_progress){0}), ORTHANT_IO);
    assert_string_equal(test_error.message, "the mock reader stopped early");
    assert_int_equal(ort_dataset_load(*state, &dataset, &test_error), ORTHANT_NOT_FOUND);
}

int main(void) {
    setenv("ORTHANT_PYTHON", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {test_in_folder(the_rows_of_a_source_are_stored_and_appended_to),
                                       test_in_folder(a_source_that_stops_early_commits_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
