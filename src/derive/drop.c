#include "derive/drop.h"

#include "tree/patch.h"
#include <string.h>

static bool is_among(const char *name, const char *const *names, size_t count) {
    while (count--)
        if (strcmp(name, names[count]) == 0) return true;
    return false;
}

/* Without its coordinate, a variable would lose its places and times. */
static ort_status check_keeps_coordinates(const ort_dataset *dataset, const ort_column *kept, const char *const *names,
                                          size_t count, ort_error *err) {
    for (unsigned d = 0; d < kept->facts.rank; d++) {
        const char *dimension = dataset->dimensions[kept->facts.dimensions[d]].name;
        if (is_among(dimension, names, count))
            return ort_fail(err, ORTHANT_INVALID, "'%s' is a coordinate of '%s', so it can only be dropped with that",
                            dimension, kept->name);
    }
    return ORTHANT_OK;
}

static ort_status list_kept(ort_dataset *dataset, const char *const *names, size_t count, ort_column *kept,
                            size_t *kept_count, ort_error *err) {
    const ort_column *column;
    for (size_t i = 0; i < count; i++) {
        ORTHANT_TRY(ort_dataset_find(dataset, names[i], &column, err));
        if (!column || strcmp(names[i], ORTHANT_FILE_COLUMN) == 0)
            return ort_fail(err, ORTHANT_INVALID, "'%s' has no column '%s'; 'orthant info' lists them",
                            dataset->store->location, names[i]);
    }
    for (size_t i = 0; i < dataset->column_count; i++) {
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        if (is_among(column->name, names, count)) continue;
        ORTHANT_TRY(check_keeps_coordinates(dataset, column, names, count, err));
        kept[(*kept_count)++] = *column;
    }
    return ORTHANT_OK;
}

static ort_status drop(ort_dataset *dataset, const char *const *names, size_t count, ort_error *err) {
    ort_column *kept = ort_arena_zeroed(&dataset->arena, dataset->column_count * sizeof *kept);
    if (!kept) return ort_no_memory(err);
    ort_buffer provenance = {0};
    ort_contents contents = {
        dataset->layout, kept, 0, &provenance, dataset->is_grid, dataset->dimensions, dataset->dimension_count,
        dataset->growing};
    ORTHANT_TRY(list_kept(dataset, names, count, kept, &contents.column_count, err));
    ort_object_writer objects = {.store = dataset->store};
    bool published = false;
    ort_status status = ort_load_patched(dataset->store, &dataset->provenance, &provenance, err);
    if (status == ORTHANT_OK) status = ort_dataset_commit(dataset, &objects, &contents, &published, err);
    ort_object_writer_close(&objects, published);
    ort_buffer_free(&provenance);
    return status;
}

ort_status ort_drop(const char *location, const char *const *names, size_t count, const ort_abstract_updates *updates,
                    uint64_t *version, ort_error *err) {
    ort_dataset *dataset;
    ORTHANT_TRY(ort_dataset_open_to_change(location, 0, &dataset, err));
    ort_dataset_use_updates(dataset, updates);
    ort_status status = drop(dataset, names, count, err);
    *version = dataset->version + 1;
    ort_dataset_close(dataset);
    return status;
}
