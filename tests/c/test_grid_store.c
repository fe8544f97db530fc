/* The grid writer and the readers, against plain arrays. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/variable_reader.h"
#include "formats/stored_grid.h"
#include "reorganize/reorganize.h"
#include "support.h"
#include "tree/page_cache.h"
#include "write/grid_writer.h"

enum { DIMENSIONS = 4, VARIABLES = 4, ROUNDS = 120 };

static const char *const dimension_names[] = {"a", "b", "c", "d"}, *const variable_names[] = {"w", "v", "u", "t"};

/* Cells are a function of their position, so that any part of the grid can be made or checked on its own. */
typedef struct model {
    ort_grid grid;
    ort_dimension dimensions[DIMENSIONS];
    ort_grid_variable variables[VARIABLES];
    uint64_t first_step, seed, cells_read, largest_read, steps_read;
    ort_strings pool;
} model;

/* NaN if missing. Values come in patches, some of them even or wholly missing. */
static double cell_at(const model *self, const ort_grid_variable *variable, const uint64_t *position) {
    uint64_t patch = ort_hash_mix(self->seed, (uint64_t)variable->name[0]), cell = patch;
    for (unsigned d = 0; d < variable->facts.rank; d++) {
        patch = ort_hash_mix(patch, position[d] / 6 + 1);
        cell = ort_hash_mix(cell, position[d] + 1);
    }
    if (patch % 4 == 0 || (patch % 4 == 1 && cell % 5 == 0)) return NAN;
    return (double)(patch % 50 + (patch % 4 == 2 ? 0 : cell % 7));
}

static void position_of(const ort_box *box, unsigned rank, uint64_t index, uint64_t *position) {
    for (unsigned d = rank; d--; index /= box->size[d]) position[d] = box->start[d] + index % box->size[d];
}

static int growing_axis(const ort_grid *grid, const ort_grid_variable *variable) {
    for (unsigned d = 0; d < variable->facts.rank; d++)
        if (variable->facts.dimensions[d] == grid->growing) return (int)d;
    return -1;
}

static ort_status read_model(ort_grid *grid, size_t number, const ort_box *box, void *out, uint8_t *states,
                             ort_error *err) {
    (void)err;
    model *self = (model *)grid;
    const ort_grid_variable *variable = &grid->variables[number];
    self->cells_read += box->cells;
    self->steps_read += number == 0 ? box->size[0] : 0;
    self->largest_read = ORTHANT_MAX(self->largest_read, box->cells);
    for (uint64_t i = 0, position[DIMENSIONS] = {0}; i < box->cells; i++) {
        position_of(box, variable->facts.rank, i, position);
        if (growing_axis(grid, variable) >= 0) position[growing_axis(grid, variable)] += self->first_step;
        double value = cell_at(self, variable, position);
        int64_t whole = isnan(value) ? 0 : (int64_t)value;
        if (states) states[i] = isnan(value) ? ORTHANT_NULL : ORTHANT_PRESENT;
        if (variable->dtype == ORTHANT_DTYPE_FLOAT32) ((float *)out)[i] = (float)value;
        else if (variable->dtype == ORTHANT_DTYPE_FLOAT64) ((double *)out)[i] = value;
        else if (variable->dtype != ORTHANT_DTYPE_STRING)
            memcpy((char *)out + i * ort_dtype_size(variable->dtype), &whole, ort_dtype_size(variable->dtype));
        else assert_true(ort_strings_intern(&self->pool, (char[64]){0}, (size_t)whole, (const ort_string **)out + i));
    }
    return ORTHANT_OK;
}

static double value_at(const ort_values *values, size_t i) {
    if (values->states && values->states[i]) return NAN;
    if (values->dtype == ORTHANT_DTYPE_STRING)
        return (double)ort_string_size(((const ort_string *const *)values->data)[i]);
    double value;
    ort_values_convert(&(ort_values){values->dtype, 1, (const char *)values->data + i * ort_dtype_size(values->dtype)},
                       ORTHANT_DTYPE_FLOAT64, &value);
    return value;
}

static void start_model(model *self, const uint64_t *lengths, int growing) {
    *self =
        (model){{"{}", self->dimensions, self->variables, DIMENSIONS, 0, growing, read_model}, .seed = random_bits()};
    for (size_t d = 0; d < DIMENSIONS; d++) self->dimensions[d] = (ort_dimension){dimension_names[d], lengths[d]};
}

static void add_variable(model *self, ort_dtype dtype, const char *dimensions) {
    ort_grid_variable *variable = &self->variables[self->grid.variable_count];
    *variable = (ort_grid_variable){variable_names[self->grid.variable_count++], "{}", dtype, {.file_dtype = dtype}};
    for (; *dimensions; dimensions++)
        variable->facts.dimensions[variable->facts.rank++] = (uint16_t)(*dimensions - 'a');
}

static ort_status write_grid(const char *folder, ort_grid *grid, const ort_grid_options *options, uint64_t *bytes) {
    ort_dataset *dataset;
    ort_buffer provenance = {0};
    ort_buffer_print(&provenance, "{\"attributes\":{\"title\":\"x\"}}");
    assert_ok(ort_dataset_open_to_write(folder, &dataset, &test_error));
    ort_status status = ort_grid_write(dataset, grid, options, &provenance, bytes, &test_error);
    ort_dataset_close(dataset);
    ort_buffer_free(&provenance);
    return status;
}

/* Which steps of each variable were ever given. */
typedef struct history {
    bool given[VARIABLES][256];
} history;

static void check_values(const model *self, const history *past, size_t number, const ort_box *box,
                         const ort_values *values) {
    const ort_grid_variable *variable = &self->variables[number];
    int axis = growing_axis(&self->grid, variable);
    assert_int_equal(values->count, box->cells);
    for (uint64_t i = 0, position[DIMENSIONS] = {0}; i < box->cells; i++) {
        position_of(box, variable->facts.rank, i, position);
        double wanted =
            !past || axis < 0 || past->given[number][position[axis]] ? cell_at(self, variable, position) : NAN;
        double got = value_at(values, i);
        if (got != wanted && !(isnan(got) && isnan(wanted))) fail_msg("%s: %g, not %g", variable->name, got, wanted);
    }
}

/* Every leaf holds its cells, and the abstracts and the digest count each chunk once. */
static void check_leaves(const model *self, const history *past, size_t number, ort_dataset *dataset,
                         const ort_column *column) {
    const ort_layout *layout = &column->layout;
    ort_strings pool = {0};
    ort_variable_reader *reader;
    ort_page_cache pages = {dataset->store, &column->streams->root, ort_index_height(layout), 1 << 16};
    assert_ok(ort_variable_reader_open(dataset->store, column, &pool, random_below(20000), &reader, &test_error));
    uint64_t known = 0, digest = 0, position[DIMENSIONS];
    double sum = 0;
    for (uint64_t code = 0; code >> ort_layout_levels(layout) == 0; code++) {
        ort_box box = ort_layout_box(layout, 0, code);
        if (!box.cells) continue;
        for (unsigned d = 0; d < layout->dimensions; d++) position[d] = box.start[d] / layout->leaf_shape[d];
        assert_int_equal(ort_layout_code(layout, position), code);
        ort_values values;
        ort_entry entry;
        assert_ok(ort_variable_leaf(reader, position, &values, &test_error));
        assert_ok(ort_page_cache_find(&pages, 0, code, &entry, &test_error));
        check_values(self, past, number, &box, &values);
        if (code % (1U << entry.shared_levels) == 0) digest += ort_chunk_digest(code, &entry.ref);
        if (column->dtype != ORTHANT_DTYPE_STRING) ort_abstract_to_floats(&entry.abstract);
        for (size_t i = 0; i < values.count; i++) {
            double value = value_at(&values, i);
            known += !isnan(value);
            if (isnan(value) || column->dtype == ORTHANT_DTYPE_STRING) continue;
            sum += value;
            assert_true(entry.abstract.min.f <= value && value <= entry.abstract.max.f);
        }
    }
    assert_int_equal(ort_abstract_known(&column->streams->root.abstract), known);
    assert_true(column->streams->root.abstract.sum == sum);
    assert_int_equal(column->streams->digest, digest);
    ort_variable_reader_close(reader);
    ort_page_cache_free(&pages);
    ort_strings_free(&pool);
}

static void check_boxes(const model *self, const history *past, size_t number, ort_grid *stored, size_t stored_number) {
    const ort_grid_variable *variable = &stored->variables[stored_number];
    for (int round = 0; round < 3; round++) {
        ort_box box = {.cells = 1};
        for (unsigned d = 0; d < variable->facts.rank; d++) {
            uint64_t length = stored->dimensions[variable->facts.dimensions[d]].length;
            box.start[d] = round && length ? random_below(length) : 0;
            box.cells *= box.size[d] = round && length ? 1 + random_below(length - box.start[d]) : length;
        }
        uint8_t *cells = malloc(9 * box.cells + 1), *states = cells + 8 * box.cells;
        assert_ok(stored->read(stored, stored_number, &box, cells, states, &test_error));
        check_values(self, past, number, &box, &(ort_values){variable->dtype, box.cells, cells, states});
        free(cells);
    }
}

static void check_dataset(const char *folder, const model *self, const history *past, size_t variables) {
    ort_dataset *dataset;
    ort_grid *stored;
    assert_ok(ort_dataset_load(folder, &dataset, &test_error));
    assert_ok(ort_grid_of_dataset(dataset, 3, &stored, &test_error));
    assert_int_equal(stored->variable_count, variables);
    assert_string_equal(stored->attributes, "{\"title\":\"x\"}");
    for (size_t i = 0; i < stored->variable_count; i++) {
        size_t number = (size_t)('w' - stored->variables[i].name[0]);
        const ort_column *column;
        assert_ok(ort_dataset_find(dataset, stored->variables[i].name, &column, &test_error));
        check_leaves(self, past, number, dataset, column);
        check_boxes(self, past, number, stored, i);
    }
    stored->close(stored);
    ort_dataset_close(dataset);
}

#define ONE_OF(array) (array)[random_below(ORTHANT_COUNT(array))]

static void random_grids_survive_building_and_appending(void **state) {
    static const char *const shapes[] = {"", "a", "b", "ab", "ba", "abc", "abc", "cab", "bcd", "adbc"};
    static const char *const schemes[] = {NULL, NULL, "kd", "quadtree", "a;a;b,c", "c; b,a ;d"};
    static const char *const leaf_shapes[] = {NULL, NULL, "a=1", "a=3,b=2", "a=1,b=1,c=2,d=9"};
    static const char *const orders[] = {NULL, "morton", "hilbert", "row-major"};
    static const ort_dtype dtypes[] = {ORTHANT_DTYPE_INT8,    ORTHANT_DTYPE_UINT16,  ORTHANT_DTYPE_INT64,
                                       ORTHANT_DTYPE_FLOAT32, ORTHANT_DTYPE_FLOAT64, ORTHANT_DTYPE_STRING};
    static const double spreads[] = {-1, -1, 0, 6, 100};
    for (int round = 0; round < ROUNDS; round++) {
        model whole;
        history past = {0};
        start_model(&whole, (uint64_t[]){random_below(25), random_below(25), 1 + random_below(15), 1 + random_below(3)},
                    (int)random_below(2));
        for (size_t i = 0; i < VARIABLES; i++) add_variable(&whole, ONE_OF(dtypes), ONE_OF(shapes));
        ort_grid_options options = {ORTHANT_GRID_ANEW, ONE_OF(leaf_shapes), ONE_OF(schemes),
                                    .leaf_cells = random_below(40)};
        bool stored[VARIABLES] = {0};
        size_t stored_count = 0;
        for (uint64_t parts = 1 + random_below(4); parts--; options.change = ORTHANT_GRID_APPEND) {
            uint64_t steps = whole.dimensions[whole.grid.growing].length = random_below(random_below(2) ? 4 : 40);
            ort_grid_variable all[VARIABLES];
            memcpy(all, whole.variables, sizeof all);
            whole.grid.variable_count = 0;
            for (size_t i = 0; i < VARIABLES; i++) {
                if (random_below(4) == 0) continue;
                ort_grid_variable *variable = &whole.variables[whole.grid.variable_count++];
                *variable = all[i];
                if (variable->dtype != ORTHANT_DTYPE_STRING && random_below(4) == 0)
                    variable->dtype = ORTHANT_DTYPE_INT16;
                memset(past.given[i] + whole.first_step, true, steps);
                stored_count += !stored[i];
                stored[i] = true;
            }
            options.order = ONE_OF(orders);
            options.spread = ONE_OF(spreads);
            options.memory = (uint64_t)1 << (17 + random_below(8));
            options.threads = 1 + (int)random_below(3);
            assert_ok(write_grid(*state, &whole.grid, &options, NULL));
            memcpy(whole.variables, all, sizeof all);
            whole.first_step += steps;
            check_dataset(*state, &whole, &past, stored_count);
        }
        ort_strings_free(&whole.pool);
    }
}

static ort_column stored_column(const char *folder, const char *name, ort_page *first_page) {
    ort_dataset *dataset;
    const ort_column *found;
    assert_ok(ort_dataset_load(folder, &dataset, &test_error));
    assert_ok(ort_dataset_find(dataset, name, &found, &test_error));
    ort_page_cache pages = {dataset->store, &found->streams->root, ort_index_height(&found->layout), 1 << 16};
    for (uint64_t code = 0; first_page && code < ORTHANT_PAGE_ENTRIES; code++)
        assert_ok(ort_page_cache_find(&pages, 0, code, &first_page->children[code], &test_error));
    ort_column geometry = {.facts = found->facts, .layout = found->layout};
    ort_page_cache_free(&pages);
    ort_dataset_close(dataset);
    return geometry;
}

static void a_large_field_is_read_once_within_memory_and_appended_to_cheaply(void **state) {
    model field;
    start_model(&field, (uint64_t[]){37, 120, 240, 1}, 0);
    add_variable(&field, ORTHANT_DTYPE_FLOAT32, "abc");
    add_variable(&field, ORTHANT_DTYPE_FLOAT64, "a");
    ort_grid_options options = {.spread = -1, .memory = 4 << 20, .threads = 3};
    uint64_t built, appended;
    assert_ok(write_grid(*state, &field.grid, &options, &built));
    assert_int_equal(field.cells_read, 37 * 120 * 240 + 37);
    assert_int_equal(field.steps_read, 37); /* so whole maps, though 16 of them do not fit */
    assert_true(field.largest_read * sizeof(float) * 4 <= options.memory);

    ort_page page;
    ort_layout layout = stored_column(*state, "w", &page).layout;
    assert_memory_equal(layout.leaf_shape, ((uint64_t[]){1, 30, 60}), 3 * sizeof(uint64_t));
    assert_int_equal(layout.split_count, 8);
    assert_memory_equal(layout.splits, ((uint8_t[]){0, 0, 0, 0, 2, 1, 2, 1}), 8);
    for (size_t i = 1; i < 4; i++)
        assert_int_equal(page.children[i].ref.offset, page.children[i - 1].ref.offset + page.children[i - 1].ref.size);
    assert_int_equal(stored_column(*state, "v", NULL).layout.leaf_shape[0], 8192);

    field.first_step = 37;
    field.dimensions[0].length = 1;
    options.change = ORTHANT_GRID_APPEND;
    assert_ok(write_grid(*state, &field.grid, &options, &appended));
    assert_true(appended < built / 30);
    check_dataset(*state, &field, NULL, 2);
    options.leaf_shape = "b=7";
    assert_int_equal(write_grid(*state, &field.grid, &options, NULL), ORTHANT_INVALID);
}

static void adding_rewrites_nothing_and_replaces_by_name(void **state) {
    model both;
    ort_page before, after;
    start_model(&both, (uint64_t[]){9, 20, 30, 4}, 0);
    add_variable(&both, ORTHANT_DTYPE_FLOAT32, "abc");
    add_variable(&both, ORTHANT_DTYPE_INT8, "b");
    both.grid.dimension_count = 3;
    assert_ok(
        write_grid(*state, &both.grid, &(ort_grid_options){.scheme = "kd", .leaf_cells = 50, .spread = -1}, NULL));
    ort_layout layout = stored_column(*state, "w", &before).layout;

    both.grid.variable_count = 1;
    add_variable(&both, ORTHANT_DTYPE_FLOAT64, "dc");
    add_variable(&both, ORTHANT_DTYPE_INT64, "abc");
    both.grid.dimension_count = 4;
    both.grid.variables++;
    both.grid.variable_count--;
    ort_grid_options add = {ORTHANT_GRID_ADD, .spread = -1};
    assert_ok(write_grid(*state, &both.grid, &add, NULL));
    check_dataset(*state, &both, NULL, 3);
    stored_column(*state, "w", &after);
    for (size_t i = 0; i < ORTHANT_PAGE_ENTRIES; i++)
        assert_memory_equal(&before.children[i].ref, &after.children[i].ref, sizeof(ort_ref));
    ort_column added = stored_column(*state, "u", NULL);
    assert_memory_equal(added.layout.leaf_shape, layout.leaf_shape, sizeof layout.leaf_shape);
    assert_memory_equal(added.layout.splits, layout.splits, sizeof layout.splits);
    assert_int_equal(added.facts.position, 3);

    both.dimensions[1].length++;
    assert_int_equal(write_grid(*state, &both.grid, &add, NULL), ORTHANT_BAD_DATA);
}

/* Gives how often it has read the dataset's bytes. The first 64 MB of memory are not the writer's. */
static double reorganize(const char *folder, const model *self, ort_build_options options) {
    ort_dataset *dataset;
    const ort_column *column;
    options.grid.spread = -1;
    options.memory += 64 << 20;
    assert_ok(ort_dataset_open_to_change(folder, 0, &dataset, &test_error));
    assert_ok(ort_reorganize(dataset, dataset, &options, &(ort_reorganized){0}, &test_error));
    assert_ok(ort_dataset_find(dataset, "w", &column, &test_error));
    double times = (double)dataset->store->bytes_read / (double)column->streams->root.abstract.bytes;
    ort_dataset_close(dataset);
    assert_ok(ort_dataset_load(folder, &dataset, &test_error));
    for (size_t i = 0; i < self->grid.variable_count; i++) {
        assert_ok(ort_dataset_find(dataset, self->variables[i].name, &column, &test_error));
        check_leaves(self, NULL, i, dataset, column);
    }
    ort_dataset_close(dataset);
    return times;
}

static void random_grids_survive_reorganizing(void **state) {
    static const char *const shapes[] = {NULL, "a=1,b=40,c=40", "a=40,b=1,c=2,d=1", "a=3,b=4,c=5", "d=2"};
    static const char *const schemes[] = {NULL, "kd", "quadtree", "c;a;a;b,d"};
    static const char *const along[] = {"", "a", "b", "cb", "bb", "abc", "bac", "abcd"};
    static const char *const queries[] = {"count('n')", "if b == 1: select('s', w=w)",
                                          "if w > 40 and a < 3: mean('m', w, by=c)", "select('s', x=row.shift(a=1).w)",
                                          "select('s', v=v)"};
    static const ort_dtype dtypes[] = {ORTHANT_DTYPE_FLOAT64, ORTHANT_DTYPE_INT16, ORTHANT_DTYPE_STRING};
    for (int round = 0; round < ROUNDS / 3; round++) {
        model self;
        start_model(&self,
                    (uint64_t[]){random_below(30), 1 + random_below(20), 1 + random_below(20), 1 + random_below(3)},
                    (int)random_below(2) - 1);
        add_variable(&self, ORTHANT_DTYPE_FLOAT32, along[5 + random_below(3)]);
        for (int i = 1; i < VARIABLES; i++) add_variable(&self, ONE_OF(dtypes), ONE_OF(along));
        assert_ok(write_grid(*state, &self.grid,
                             &(ort_grid_options){.leaf_shape = ONE_OF(shapes), .spread = (double)random_below(3) - 1},
                             NULL));
        ort_anticipated workload[] = {{ONE_OF(queries)}, {ONE_OF(queries)}};
        reorganize(*state, &self,
                   (ort_build_options){.workload = {workload, random_below(3)},
                                       .grid = {ONE_OF(shapes), ONE_OF(schemes)},
                                       .memory = 20000 << random_below(8),
                                       .threads = 1 + (int)random_below(3)});
        ort_strings_free(&self.pool);
    }
}

/* Memory holds a few of the series, and those need a little of every map. */
static void maps_become_series_in_two_passes(void **state) {
    model self;
    start_model(&self, (uint64_t[]){32, 128, 128, 1}, 0);
    add_variable(&self, ORTHANT_DTYPE_FLOAT32, "abc");
    assert_ok(write_grid(*state, &self.grid, &(ort_grid_options){.leaf_shape = "a=1,b=128,c=128", .spread = -1}, NULL));
    ort_build_options options = {.grid.leaf_shape = "a=32,b=4,c=4", .memory = 1 << 20, .threads = 2};
    assert_true(reorganize(*state, &self, options) < 1.1);
    assert_int_equal(stored_column(*state, "w", &(ort_page){0}).layout.leaf_shape[0], 32);
}

static void orders_place_chunks_and_the_spread_merges_them(void **state) {
    model map;
    ort_page page;
    start_model(&map, (uint64_t[]){1, 24, 24, 1}, 0);
    add_variable(&map, ORTHANT_DTYPE_FLOAT32, "bc");
    for (int hilbert = 0; hilbert < 2; hilbert++) {
        ort_grid_options options = {.leaf_shape = "b=3,c=3", .order = hilbert ? "hilbert" : "row-major", .spread = -1};
        assert_ok(write_grid(*state, &map.grid, &options, NULL));
        ort_layout layout = stored_column(*state, "w", &page).layout;
        size_t pairs = 0;
        for (uint64_t i = 0; i < 64; i++)
            for (uint64_t j = 0; j < 64; j++) {
                if (page.children[j].ref.offset != page.children[i].ref.offset + page.children[i].ref.size) continue;
                ort_box first = ort_layout_box(&layout, 0, i), next = ort_layout_box(&layout, 0, j);
                int down = (int)(next.start[0] - first.start[0]) / 3,
                    across = (int)(next.start[1] - first.start[1]) / 3;
                assert_int_equal(hilbert ? abs(down) + abs(across) : 8 * down + across, 1);
                pairs++;
            }
        assert_int_equal(pairs, 63);
    }
    assert_ok(write_grid(*state, &map.grid, &(ort_grid_options){.leaf_shape = "b=3,c=3", .spread = 6}, NULL));
    stored_column(*state, "w", &page);
    for (size_t i = 0; i < 64; i++) {
        const ort_abstract *abstract = &page.children[i].abstract;
        assert_true(page.children[i].shared_levels >= 2); /* a patch is 2 x 2 leaves */
        assert_true(!ort_abstract_known(abstract) || abstract->max.f - abstract->min.f <= 6);
    }
}

static void bad_options_are_refused_by_name(void **state) {
    static const struct {
        ort_grid_options options;
        const char *message;
    } cases[] = {
        {{.leaf_shape = "a"}, "DIMENSION=LENGTH"},
        {{.leaf_shape = "a=0"}, "from 1"},
        {{.leaf_shape = "a=-1"}, "from 1"},
        {{.leaf_shape = "a=2x"}, "a=2x"},
        {{.leaf_shape = "a=2,"}, "a=2,"},
        {{.leaf_shape = "a=1,a=2"}, "twice"},
        {{.leaf_shape = "lat=3"}, "'lat', which is not a dimension; the grid has a, b, c, d"},
        {{.leaf_shape = "a=99999999999999999999999"}, "cells"},
        {{.leaf_cells = 1 << 23}, "--leaf-size"},
        {{.scheme = "octree"}, "kd, quadtree"},
        {{.scheme = "a;;b"}, "''"},
        {{.order = "z"}, "row-major"},
    };
    model small;
    start_model(&small, (uint64_t[]){2, 2, 2, 2}, 0);
    add_variable(&small, ORTHANT_DTYPE_FLOAT32, "ab");
    for (size_t i = 0; i < ORTHANT_COUNT(cases); i++) {
        assert_int_equal(write_grid(*state, &small.grid, &cases[i].options, NULL), ORTHANT_INVALID);
        if (!strstr(test_error.message, cases[i].message)) fail_msg("case %zu: %s", i, test_error.message);
    }
    assert_int_equal(count_files(*state), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(random_grids_survive_building_and_appending),
        test_in_folder(a_large_field_is_read_once_within_memory_and_appended_to_cheaply),
        test_in_folder(random_grids_survive_reorganizing),
        test_in_folder(maps_become_series_in_two_passes),
        test_in_folder(adding_rewrites_nothing_and_replaces_by_name),
        test_in_folder(orders_place_chunks_and_the_spread_merges_them),
        test_in_folder(bad_options_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
