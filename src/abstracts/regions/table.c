#include "abstracts/regions/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/sort.h"
#include "dataset/provenance.h"
#include "exec/prepared.h"
#include "formats/out/attributes.h"
#include "write/build_options.h"
#include "write/table_writer.h"

enum {
    LEAF_ROWS = 256, /* fewer, and their abstracts would take more than the rows do */
    CURVE_BITS = 56,
    MOST_COLUMNS = 5 + 4 * ORTHANT_MAX_DIMENSIONS,
};

ort_scalar ort_region_bound(const ort_loop_space *space, const ort_kept_region *region, unsigned d, bool upper) {
    const ort_loop_dimension *along = &space->dimensions[d];
    uint64_t step = (region->start[d] + (upper != along->falls ? region->steps[d] - 1 : 0)) % space->layout.extent[d];
    return along->values ? along->values[step] : (ort_scalar){.i = (int64_t)step};
}

const ort_column *ort_scope_coordinate(ort_scope *scope, ort_dataset *grid, const ort_loop_dimension *dimension) {
    const ort_column *variable;
    ORTHANT_DO(scope, ort_dataset_find(grid, dimension->name, &variable, ort_scope_error(scope)));
    return variable && variable->facts.rank == 1 && variable->facts.dimensions[0] == dimension->number ? variable
                                                                                                       : NULL;
}

/* From the top, each bit turns and mirrors the lower ones into the frame of its half. The bits are then a Gray code. */
static uint64_t along_hilbert_curve(uint64_t *point, unsigned rank, unsigned bits) {
    uint64_t distance = 0, parity = 0;
    while (bits--) {
        uint64_t lower = ((uint64_t)1 << bits) - 1;
        for (unsigned d = 0; d < rank; d++) {
            uint64_t bit = point[d] >> bits & 1, differ = bit ? 0 : (point[0] ^ point[d]) & lower;
            point[0] ^= bit ? lower : differ;
            point[d] ^= differ;
            distance = distance << 1 | (parity ^= bit);
        }
    }
    return distance;
}

/* Sizes come first, by powers of 16: one large region would spoil the box of a leaf of small ones. */
static uint64_t place_of(const ort_loop_space *space, const ort_kept_region *region) {
    unsigned bits = ORTHANT_MIN(CURVE_BITS / space->rank, 32);
    uint64_t point[ORTHANT_MAX_DIMENSIONS] = {0}, size_class = (63 - (unsigned)__builtin_clzll(region->cells)) / 4;
    for (unsigned d = 0; d < space->rank; d++) {
        uint64_t steps = space->layout.extent[d], centre = (region->start[d] + region->steps[d] / 2) % steps;
        point[d] = (uint64_t)((double)centre / (double)steps * (double)((uint64_t)1 << bits));
    }
    return size_class << CURVE_BITS | along_hilbert_curve(point, space->rank, bits);
}

static uint64_t place_in_tail(const ort_region_list *list, const ort_region_tail *tail, size_t number) {
    const ort_kept_region *region = &ort_regions_of(list)[number];
    if (tail->first_row + number < tail->kept_rows) return number;
    uint64_t group = ort_region_reaches(region, tail->d, list->space->layout.extent[tail->d]) ? 2 : 1;
    return group << 62 | place_of(list->space, region);
}

/* Pairs of a place and a region's number. */
static const uint64_t *order_of(ort_scope *scope, const ort_region_list *list, const ort_region_tail *tail) {
    ort_buffer *order = ort_scope_buffer(scope);
    for (size_t i = 0; i < ort_region_count(list); i++) {
        ort_buffer_add_u64(order,
                           tail ? place_in_tail(list, tail, i) : place_of(list->space, &ort_regions_of(list)[i]));
        ort_buffer_add_u64(order, i);
    }
    ort_trap_memory(&scope->trap,
                    !order->failed && ort_sort_records(order, ort_scope_buffer(scope), 2, 0) ? order : NULL);
    return (const uint64_t *)order->bytes;
}

/* One leaf's rows at a time. */
typedef struct columns {
    size_t count;
    ort_field fields[MOST_COLUMNS];
    ort_field_data data[MOST_COLUMNS];
    ort_scalar values[MOST_COLUMNS][LEAF_ROWS];
} columns;

static void declare(columns *all, const char *name, ort_type type, const char *attributes) {
    all->data[all->count].values = all->values[all->count];
    all->fields[all->count++] =
        (ort_field){name, attributes, type == ORTHANT_FLOAT ? ORTHANT_DTYPE_FLOAT64 : ORTHANT_DTYPE_INT64};
}

static const char *units_of(ort_scope *scope, ort_dataset *grid, const ort_loop_dimension *dimension) {
    const ort_column *coordinate = dimension->values ? ort_scope_coordinate(scope, grid, dimension) : NULL;
    json_t *all = ort_scope_parse(scope, coordinate ? coordinate->attributes : NULL);
    return ort_scope_dump(scope, ort_scope_json(scope, json_pack("{sO*sO*}", "units", json_object_get(all, "units"),
                                                                 "calendar", json_object_get(all, "calendar"))));
}

static columns *declare_all(ort_scope *scope, const ort_region_list *list, ort_dataset *grid) {
    columns *all = ort_scope_zeroed(scope, 1, sizeof *all);
    declare(all, "cells", ORTHANT_INT, "");
    declare(all, "certainty", ORTHANT_FLOAT, "");
    if (list->is_lossy) {
        declare(all, "sure_cells", ORTHANT_INT, "");
        declare(all, "certainty_low", ORTHANT_FLOAT, "");
        declare(all, "certainty_high", ORTHANT_FLOAT, "");
    }
    for (const ort_loop_dimension *d = list->space->dimensions; d < list->space->dimensions + list->space->rank; d++) {
        if (strcmp(d->name, "certainty") == 0)
            ort_raise(scope, ORTHANT_INVALID, "regions have a certainty, so no dimension of theirs can have that name");
        declare(all, ort_scope_print(scope, "%s_start", d->name), ORTHANT_INT, "");
        declare(all, ort_scope_print(scope, "%s_steps", d->name), ORTHANT_INT, "");
        if (d->type == ORTHANT_STR) continue;
        declare(all, ort_scope_print(scope, "%s_low", d->name), d->type, units_of(scope, grid, d));
        declare(all, ort_scope_print(scope, "%s_high", d->name), d->type, units_of(scope, grid, d));
    }
    for (size_t i = 0; i < all->count; i++) ort_state_lossy(scope, &all->fields[i].attributes, list->lossy);
    return all;
}

static void put_row(const ort_region_list *list, const ort_kept_region *region, columns *all, size_t row) {
    size_t column = 0;
    all->values[column++][row].i = (int64_t)region->cells;
    all->values[column++][row].f = ort_certainty_of(region);
    if (list->is_lossy) {
        all->values[column++][row].i = (int64_t)region->sure_cells;
        all->values[column++][row].f = region->certainty_low;
        all->values[column++][row].f = region->certainty_high;
    }
    for (unsigned d = 0; d < list->space->rank; d++) {
        const ort_loop_dimension *along = &list->space->dimensions[d];
        all->values[column++][row].i = (int64_t)region->start[d];
        all->values[column++][row].i = (int64_t)region->steps[d];
        for (int upper = 0; upper < 2 && along->type != ORTHANT_STR; upper++) {
            ort_scalar bound = ort_region_bound(list->space, region, d, upper);
            if (along->clock) bound.f = ort_clock_encode(along->clock, bound.f);
            all->values[column++][row] = bound;
        }
    }
}

static void close_writer(void *writer) { ort_table_writer_close(writer); }

bool ort_regions_fit(ort_scope *scope, const ort_region_list *list, ort_dataset *grid, const ort_dataset *table) {
    return !table->is_grid && table->layout.leaf_shape[0] == LEAF_ROWS &&
           table->column_count == declare_all(scope, list, grid)->count;
}

void ort_regions_write(ort_scope *scope, const ort_region_list *list, const ort_region_tail *tail, ort_dataset *grid,
                       ort_dataset *table) {
    ort_error *err = ort_scope_error(scope);
    const uint64_t *order = order_of(scope, list, tail);
    columns *all = declare_all(scope, list, grid);
    ort_batch batch = {all->count, all->fields, all->data};
    ort_table_options options = {.leaf_rows = LEAF_ROWS, .memory = ORTHANT_USUAL_BUILD_MEMORY, .threads = 1};
    if ((options.append = tail)) options.replaced_rows = ort_dataset_rows(table) - tail->first_row;
    ort_table_writer *writer;
    ORTHANT_DO(scope, ort_table_writer_open(table, &options, &writer, err));
    ort_scope_defer(scope, close_writer, writer);
    ORTHANT_DO(scope, ort_table_writer_declare(writer, &batch, "the regions", err));
    for (size_t first = 0, count = ort_region_count(list); first < count; first += batch.rows) {
        batch.rows = ORTHANT_MIN(count - first, (size_t)LEAF_ROWS);
        batch.bytes = batch.rows * all->count * sizeof(ort_scalar);
        for (size_t row = 0; row < batch.rows; row++)
            put_row(list, &ort_regions_of(list)[order[2 * (first + row) + 1]], all, row);
        ORTHANT_DO(scope, ort_table_writer_add(writer, &batch, err));
    }
    ort_buffer *provenance = ort_scope_buffer(scope);
    ort_provenance_write(ort_scope_parse(scope, "{\"sources\": [], \"skipped\": [], \"attributes\": {}}"), provenance);
    ORTHANT_DO(scope, ort_buffer_status(provenance, err));
    ORTHANT_DO(scope, ort_table_writer_commit(writer, provenance, err));
}

/* As a string of the language. */
static const char *quoted(ort_scope *scope, const char *name, const char *suffix) {
    char *text = ort_trap_memory(
        &scope->trap, ort_json_dump(ort_scope_json(scope, json_sprintf("%s%s", name, suffix)), JSON_ENCODE_ANY));
    ort_scope_defer(scope, free, text);
    return text;
}

static const char *selecting(ort_scope *scope, const ort_region_list *list, const char *condition) {
    const char *names = list->is_lossy ? "" : "sure_cells = cells\ncertainty_low = certainty_high = certainty\n";
    const char *fields = "a=cells, b=sure_cells, c=certainty_low, d=certainty_high";
    for (unsigned d = 0; d < list->space->rank; d++) {
        const char *name = list->space->dimensions[d].name;
        names = ort_scope_print(scope, "%sstart%u = row[%s]\nsteps%u = row[%s]\n", names, d,
                                quoted(scope, name, "_start"), d, quoted(scope, name, "_steps"));
        fields = ort_scope_print(scope, "%s, start%u=start%u, steps%u=steps%u", fields, d, d, d, d);
    }
    return ort_scope_print(scope, "%sif %s:\n    select('regions', %s)\n", names, condition, fields);
}

static void free_results(void *results) { ort_results_free(results); }

/* A checksum shows that the table is as it was written, and this that it was written for these dimensions. */
static bool lies_within(const ort_loop_space *space, const ort_kept_region *region) {
    bool fits = region->cells;
    for (unsigned d = 0; d < space->rank; d++) {
        uint64_t steps = space->layout.extent[d], start = region->start[d];
        fits &= start < steps && region->steps[d] - 1 < (space->dimensions[d].wraps ? steps : steps - start);
    }
    return fits;
}

static ort_scan read_within(ort_scope *scope, ort_dataset *table, const char *condition, const ort_box *window,
                            const ort_query_options *options, ort_region_list *list) {
    ort_query_options plain = {.memory = options->memory, .threads = options->threads, .no_prune = options->no_prune};
    ort_prepared *query =
        ort_scope_prepare(scope, table, selecting(scope, list, condition), ORTHANT_GOAL_RESULTS, &plain);
    ort_results *results = ort_trap_memory(&scope->trap, calloc(1, sizeof *results));
    ort_scope_defer(scope, free_results, results);
    ORTHANT_DO(scope, ort_prepared_run(query, &(ort_task){&plain, window}, results, ort_scope_error(scope)));
    const ort_result *rows = results->items;
    const ort_array *first = rows->fields;
    while (!first->is_column) first++;
    for (const ort_array *column = first; column < rows->fields + rows->field_count; column++)
        if (column->depth != 1 || ort_type_size(column->type) != sizeof(uint64_t))
            ort_raise(scope, ORTHANT_CORRUPT, "'%s' is damaged: its regions are not numbers", table->store->location);
    for (size_t i = 0; i < ort_array_start(first, 0, 1); i++) {
        const ort_array *column = first;
        ort_kept_region *region = ort_trap_memory(&scope->trap, ort_buffer_extend(list->regions, sizeof *region));
        *region = (ort_kept_region){0};
        region->cells = ((const uint64_t *)column++->data)[i];
        region->sure_cells = ((const uint64_t *)column++->data)[i];
        region->certainty_low = ((const double *)column++->data)[i];
        region->certainty_high = ((const double *)column++->data)[i];
        for (unsigned d = 0; d < list->space->rank; d++) {
            region->start[d] = ((const uint64_t *)column++->data)[i];
            region->steps[d] = ((const uint64_t *)column++->data)[i];
        }
        if (!lies_within(list->space, region))
            ort_raise(scope, ORTHANT_CORRUPT, "'%s' is damaged: a region lies outside the grid",
                      table->store->location);
    }
    return results->scan;
}

ort_scan ort_regions_read(ort_scope *scope, ort_dataset *table, const char *condition, const ort_query_options *options,
                          ort_region_list *list) {
    return read_within(scope, table, condition, NULL, options, list);
}

ort_region_tail ort_regions_read_tail(ort_scope *scope, ort_dataset *table, int d, uint64_t kept_rows,
                                      const ort_query_options *options, ort_region_list *list) {
    uint64_t first = kept_rows - kept_rows % LEAF_ROWS, rows = ort_dataset_rows(table) - first;
    if (rows) read_within(scope, table, "True", &(ort_box){{first}, {rows}, rows}, options, list);
    return (ort_region_tail){d, first, kept_rows};
}

static int by_bytes(const void *a, const void *b) { return memcmp(a, b, sizeof(ort_kept_region)); }

/* Marks one of the sorted regions that equals `wanted` and is not yet taken. False if there is none. */
static bool take_equal(const ort_kept_region *sorted, size_t count, bool *taken, const ort_kept_region *wanted) {
    const ort_kept_region *found = bsearch(wanted, sorted, count, sizeof *sorted, by_bytes);
    while (found && found > sorted && by_bytes(found - 1, wanted) == 0) found--;
    for (; found && found < sorted + count && by_bytes(found, wanted) == 0; found++)
        if (!taken[found - sorted]) return taken[found - sorted] = true;
    return false;
}

ort_region_tail ort_regions_keep_same(ort_scope *scope, ort_dataset *table, int d, const ort_query_options *options,
                                      ort_region_list *list) {
    size_t count = ort_region_count(list), same = 0, left = 0;
    if (!count) return (ort_region_tail){d};
    ort_region_list stored = {list->space, list->is_lossy, ort_scope_buffer(scope)};
    stored.regions->budget = list->regions->budget;
    ort_regions_read(scope, table, "True", options, &stored);
    ort_kept_region *all = ort_regions_of(list), *rows = ort_regions_of(&stored);
    bool *taken = ort_scope_zeroed(scope, count, sizeof *taken);
    qsort(all, count, sizeof *all, by_bytes);
    while (same < ort_region_count(&stored) && !ort_region_reaches(&rows[same], d, list->space->layout.extent[d]) &&
           take_equal(all, count, taken, &rows[same]))
        same++;
    for (size_t i = 0; i < count; i++)
        if (!taken[i]) all[left++] = all[i];
    size_t again = same % LEAF_ROWS;
    memmove(all + again, all, left * sizeof *all);
    for (size_t i = 0; i < again; i++) all[i] = rows[same - again + i];
    list->regions->size = (again + left) * sizeof *all;
    return (ort_region_tail){d, same - again, same};
}
