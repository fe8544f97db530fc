/* Heads, manifests, columns, indexes and named abstracts: a whole dataset, and one operation on it. */
#include <string.h>

#include "admin/copy.h"
#include "admin/gc.h"
#include "admin/info.h"
#include "admin/log.h"
#include "admin/verify.h"
#include "dataset/named.h"
#include "image.h"
#include "orthant_arrow.h"
#include "samples.h"
#include "store/tape/catalogue.h"

enum { FIRST_QUERY = 32 }; /* smaller choices are operations */

static ort_options *with(const char *name, const char *value) {
    ort_options *options = fuzz_new_options();
    FUZZ_MUST(ort_options_set(options, name, value, &fuzz_error));
    return options;
}

static void describe(ort_dataset *dataset) {
    for (int as_json = 0; as_json < 2; as_json++) {
        fuzz_worked(ort_info_write(dataset, as_json, fuzz_sink, &fuzz_error));
        fuzz_worked(ort_log_write(dataset, as_json, fuzz_sink, &fuzz_error));
    }
}

static void look_after(ort_dataset *dataset) {
    (void)dataset;
    fuzz_worked(ort_verify("d", false, fuzz_sink, &fuzz_error));
    fuzz_worked(ort_copy("d", "out", &(ort_copy_outcome){0}, &fuzz_error));
    fuzz_worked(ort_gc("d", &(ort_gc_options){1}, &(ort_gc_outcome){0}, &fuzz_error));
}

static void open_others(ort_dataset *dataset) {
    static const char *const locations[] = {"d@1", "d#a"};
    for (size_t i = 0; i < ORTHANT_COUNT(locations); i++) {
        if (!fuzz_worked(ort_dataset_open(locations[i], NULL, &dataset, &fuzz_error))) continue;
        describe(dataset);
        fuzz_ask(dataset, "stats('s', tas)", with("tolerance", "0"));
        ort_dataset_close(dataset);
    }
}

static void read_values(ort_dataset *dataset) {
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray array;
    if (fuzz_worked(ort_dataset_read_box(dataset, "tas", 3, (const uint64_t[]){1, 0, 1}, (const uint64_t[]){3, 3, 2},
                                         fuzz_new_options(), &schema, &array, &fuzz_error))) {
        schema.release(&schema);
        array.release(&array);
    }
    if (!fuzz_worked(ort_dataset_read_events(dataset, fuzz_new_options(), &stream, &fuzz_error))) return;
    while (stream.get_next(&stream, &array) == 0 && array.release) array.release(&array);
    stream.release(&stream);
}

static void subset(ort_dataset *dataset) {
    fuzz_worked(ort_dataset_subset(dataset, "out", with("where", dataset->is_grid ? "lat < 9" : "flag"), &fuzz_error));
}

static void export_text(ort_dataset *dataset) {
    fuzz_worked(ort_dataset_subset(dataset, "out.csv", with("columns", "[rtw]*"), &fuzz_error));
}

static void use_abstract(ort_dataset *dataset) {
    ort_results *results;
    if (fuzz_worked(ort_dataset_find_regions(dataset, NULL, with("at", "lon=0..200"), &results, &fuzz_error)))
        fuzz_show(results);
    fuzz_worked(ort_dataset_subset(dataset, "out", with("level", "1"), &fuzz_error));
}

static void estimate(ort_dataset *dataset) {
    const char *query = dataset->is_grid ? "if tas > 281: mean('m', tas); hist('h', tas, (3, 270, 290))"
                                         : "if run > 1: mean('m', event); hist('h', event, (3, 0, 30))";
    fuzz_ask(dataset, query, with("tolerance", "0.1"));
    fuzz_ask(dataset, query, with("explain", NULL));
}

static void define(ort_dataset *dataset) {
    fuzz_worked(ort_dataset_define(dataset, "made", dataset->is_grid ? "tas + land" : "run + 1", fuzz_new_options(),
                                   &fuzz_error));
}

static void reorganize(ort_dataset *dataset) {
    fuzz_worked(ort_dataset_reorganize(
        dataset, dataset->is_grid ? with("leaf-shape", "time=2") : with("sort-by", "event"), NULL, &fuzz_error));
}

static void append(ort_dataset *dataset) {
    fuzz_worked((dataset->is_grid ? fuzz_write_grid : fuzz_write_events)("d", true));
}

static void (*const operations[])(ort_dataset *) = {describe, look_after,  open_others,  read_values,
                                                    subset,   export_text, use_abstract, estimate,
                                                    define,   reorganize,  append};

static void sow_dataset(const char *const *queries, const char *kind, const char *value) {
    ort_buffer image = {0};
    if (kind) fuzz_add_abstract("sample", "a", (const char *[]){kind, value, NULL});
    fuzz_pack("sample", &image);
    fuzz_remove("sample");
    fuzz_unpack(ort_cursor_over(&image), "d");
    FUZZ_MUST(ort_verify("d", false, fuzz_sink, &fuzz_error));
    for (unsigned i = 0; i < ORTHANT_COUNT(operations); i++) fuzz_seed(i, image.bytes, image.size);
    for (unsigned i = 0; queries[i]; i++) fuzz_seed(FIRST_QUERY + i, image.bytes, image.size);
    ort_buffer_free(&image);
}

static void sow_datasets(void) {
    static const char *const abstracts[][2] = {
        {NULL}, {"reduce", "time=month"}, {"pyramid"}, {"classify", "tas - 283"}, {"error-bound", "tas=1"}};
    fuzz_write_calibration();
    FUZZ_MUST(fuzz_write_events("sample", false));
    sow_dataset(fuzz_event_queries, NULL, NULL);
    FUZZ_MUST(fuzz_write_tagged("sample"));
    sow_dataset(fuzz_event_queries, "index", "*");
    FUZZ_MUST(fuzz_write_patched("sample"));
    sow_dataset((const char *[]){NULL}, NULL, NULL);
    for (size_t i = 0; i < ORTHANT_COUNT(abstracts); i++) {
        FUZZ_MUST(fuzz_write_grid("sample", false));
        sow_dataset(fuzz_grid_queries, abstracts[i][0], abstracts[i][1]);
    }
}

/* A catalogue names a place to connect to, so it has a target of its own. */
static bool is_self_contained(void) {
    ort_store *store;
    ort_buffer stored = {0};
    ort_head head;
    FUZZ_MUST(ort_store_open("d", 0, &store, &fuzz_error));
    bool is = fuzz_worked(ort_head_load(store, &stored, &head, &fuzz_error)) && !head.catalogue.size;
    ort_buffer_free(&stored);
    ort_store_close(store);
    return is;
}

static void ask(ort_dataset *dataset, size_t number) {
    const char *const *queries = dataset->is_grid ? fuzz_grid_queries : fuzz_event_queries;
    size_t count = 1;
    while (queries[count]) count++;
    ort_options *options = fuzz_new_options();
    if (dataset->is_grid) FUZZ_MUST(ort_options_with(options, "g", dataset, &fuzz_error));
    fuzz_ask(dataset, queries[number % count], options);
}

static void run_dataset(ort_cursor input) {
    size_t choice = ort_cursor_byte(&input);
    ort_dataset *dataset;
    fuzz_unpack(input, "d");
    if (!is_self_contained() || !fuzz_worked(ort_dataset_open("d", NULL, &dataset, &fuzz_error))) return;
    if (choice < FIRST_QUERY) operations[choice % ORTHANT_COUNT(operations)](dataset);
    else ask(dataset, choice - FIRST_QUERY);
    ort_dataset_close(dataset);
    fuzz_remove("out");
    fuzz_remove("out.csv");
}

const fuzz_target fuzz_dataset = {"dataset", sow_datasets, run_dataset, 1500};

static ort_store *cache_folder;

static void sow_catalogue(void) {
    ort_catalogue catalogue = {"/archive/a"};
    ort_kept_part kept[] = {{0, {2, 0, 10, 1}}, {50, {2, 10, 20, 2}}};
    for (uint64_t i = 0; i < 3; i++)
        FUZZ_MUST(ort_catalogue_add(&catalogue, &(ort_archived_pack){2 * i + 1, 100, i, 1, i, kept}, &fuzz_error));
    FUZZ_MUST(ort_store_open("shelf", ORTHANT_STORE_WRITE, &cache_folder, &fuzz_error));
    ort_object_writer writer = {cache_folder};
    ort_buffer bytes = {0};
    ort_ref ref;
    FUZZ_MUST(ort_catalogue_write(&catalogue, &writer, &ref, &fuzz_error));
    FUZZ_MUST(ort_ref_load(cache_folder, &ref, &bytes, &fuzz_error));
    fuzz_seed(bytes.bytes[0], bytes.bytes + 1, bytes.size - 1);
    ort_buffer_free(&bytes);
    ort_object_writer_close(&writer, true);
    ort_catalogue_free(&catalogue);
}

static void run_catalogue(ort_cursor input) {
    ort_catalogue catalogue = {0};
    ort_object_writer writer = {cache_folder};
    ort_ref ref;
    FUZZ_MUST(ort_write_index(&writer, &(ort_buffer){(uint8_t *)input.at, input.left}, &ref, &fuzz_error));
    FUZZ_MUST(ort_flush_index(&writer, &fuzz_error));
    bool worked = fuzz_worked(ort_catalogue_load(cache_folder, &ref, &catalogue, &fuzz_error));
    for (size_t i = 0; worked && i < ort_catalogue_count(&catalogue); i++) {
        const ort_archived_pack *pack = ort_catalogue_at(&catalogue, i);
        const ort_kept_part *part = ort_kept_part_of(pack, 55, 5);
        FUZZ_REQUIRE(ort_catalogue_find(&catalogue, pack->object) == pack && (!part || part->offset <= 55));
    }
    ort_object_writer_close(&writer, false);
    ort_catalogue_free(&catalogue);
}

const fuzz_target fuzz_catalogue = {"catalogue", sow_catalogue, run_catalogue, 200};
