/* Works out the next version's dimensions and variables, and where the cells of each come from. */
#include "write/grid_writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "dataset/deferred.h"
#include "dataset/lossy_marks.h"
#include "dataset/packing.h"
#include "write/commit.h"
#include "write/grid_writer/hosted.h"
#include "write/grid_writer/layouts.h"
#include "write/grid_writer/losses.h"
#include "write/grid_writer/variable.h"
#include "write/long_ints.h"

enum { PACK_BYTES = 32 << 20, USUAL_MEMORY = 1 << 30 };

typedef struct next_version {
    ort_dataset *dataset;
    ort_grid *grid;
    ort_grid_options options;
    ort_arena arena;
    ort_dimension *dimensions;
    size_t dimension_count;
    int growing;
    uint16_t *numbers;        /* here, of each of the grid's dimensions */
    uint64_t first_step;      /* of an append */
    ort_column *columns;      /* first the dataset's, in its order */
    ort_variable_plan *plans; /* one for each of those; without a column where nothing changes */
    size_t stored_count, count;
    const char **sorted_names; /* of the columns */
    bool *has_fields;          /* for each dimension: whether a variable of several lies along it */
    ort_hosted_bands hosted;
} next_version;

static const char *location(const next_version *next) { return next->dataset->store->location; }

static ort_status merge_dimension(next_version *next, size_t of_grid, size_t stored_count, ort_error *err) {
    const ort_dimension *given = &next->grid->dimensions[of_grid];
    size_t number = 0;
    while (number < stored_count && strcmp(next->dimensions[number].name, given->name) != 0) number++;
    if (number == stored_count) next->dimensions[number = next->dimension_count++] = *given;
    next->numbers[of_grid] = (uint16_t)number;
    ort_dimension *merged = &next->dimensions[number];
    if (next->options.change == ORTHANT_GRID_APPEND && (int)number == next->growing) {
        next->first_step = merged->length - next->options.replaced_steps;
        merged->length = next->first_step + given->length;
    } else if (merged->length != given->length) {
        return ort_fail(err, ORTHANT_BAD_DATA, "dimension '%s' has length %" PRIu64 " here, but %" PRIu64 " in '%s'",
                        given->name, given->length, merged->length, location(next));
    }
    return ORTHANT_OK;
}

static ort_status merge_dimensions(next_version *next, ort_error *err) {
    const ort_grid *grid = next->grid;
    bool anew = next->options.change == ORTHANT_GRID_ANEW;
    size_t stored = anew ? 0 : next->dataset->dimension_count;
    if (stored + grid->dimension_count > UINT16_MAX)
        return ort_fail(err, ORTHANT_BAD_DATA, "a dataset can have at most %d dimensions", UINT16_MAX);
    next->dimensions = ort_arena_zeroed(&next->arena, (stored + grid->dimension_count) * sizeof *next->dimensions);
    next->numbers = ort_arena_zeroed(&next->arena, grid->dimension_count * sizeof *next->numbers);
    if (!next->dimensions || !next->numbers) return ort_no_memory(err);
    for (size_t i = 0; i < stored; i++) next->dimensions[next->dimension_count++] = next->dataset->dimensions[i];
    next->growing = anew ? grid->growing : next->dataset->growing;
    bool extends = false;
    for (size_t i = 0; i < grid->dimension_count; i++) {
        ORTHANT_TRY(merge_dimension(next, i, stored, err));
        extends |= next->numbers[i] == next->growing;
    }
    if (next->options.change != ORTHANT_GRID_APPEND || extends) return ORTHANT_OK;
    if (next->growing < 0)
        return ort_fail(err, ORTHANT_BAD_DATA, "'%s' has no time or unlimited dimension to append along",
                        location(next));
    return ort_fail(err, ORTHANT_BAD_DATA, "the input lacks the dimension '%s', along which '%s' grows",
                    next->dimensions[next->growing].name, location(next));
}

static bool same_dimensions(const ort_variable_facts *a, const ort_variable_facts *b) {
    return a->rank == b->rank && memcmp(a->dimensions, b->dimensions, a->rank * sizeof *a->dimensions) == 0;
}

static unsigned times_along(const ort_variable_facts *facts, int dimension) {
    unsigned count = 0;
    for (unsigned d = 0; d < facts->rank; d++) count += facts->dimensions[d] == dimension;
    return count;
}

static bool grows(const next_version *next, const ort_column *column) {
    return next->options.change == ORTHANT_GRID_APPEND && times_along(&column->facts, next->growing);
}

static ort_status take_stored(next_version *next, ort_error *err) {
    for (; next->count < next->stored_count; next->count++) {
        const ort_column *stored;
        ORTHANT_TRY(ort_dataset_column(next->dataset, next->count, &stored, err));
        ort_column *column = &next->columns[next->count];
        *column = *stored;
        if (!grows(next, column)) continue;
        column->layout.extent[column->layout.growing] = next->dimensions[next->growing].length;
        next->plans[next->count] = (ort_variable_plan){column, stored, NULL, next->first_step};
    }
    return ORTHANT_OK;
}

static ort_status extend_stored(next_version *next, size_t place, const ort_grid_variable *source,
                                const ort_variable_facts *facts, ort_error *err) {
    ort_column *column = &next->columns[place];
    if (!grows(next, column) && !times_along(facts, next->growing)) return ORTHANT_OK;
    if (!same_dimensions(&column->facts, facts))
        return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' has other dimensions here than in '%s'", column->name,
                        location(next));
    ort_dtype stored = column->dtype;
    if (!ort_dtype_widen(stored, source->dtype, &column->dtype))
        return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' is %s here, but %s in '%s'", column->name,
                        ort_dtype_name(source->dtype), ort_dtype_name(stored), location(next));
    if (ort_dtype_read_as(column->dtype) == ORTHANT_FLOAT && ort_has_long_ints(stored, &column->streams->root.abstract))
        return ort_fail(err, ORTHANT_BAD_DATA,
                        "variable '%s' is %s here, but '%s' has ints beyond 2^53 that floats do not hold exactly",
                        column->name, ort_dtype_name(source->dtype), location(next));
    if (!ort_dtype_widen(column->facts.file_dtype, facts->file_dtype, &column->facts.file_dtype))
        column->facts.file_dtype = column->dtype;
    if (next->options.takes_attributes) column->attributes = source->attributes ? source->attributes : "";
    next->plans[place].source = source;
    return ort_column_join_lossy_marks(column, source->attributes, &next->arena, err);
}

static ort_status take_source(next_version *next, const ort_grid_variable *source, unsigned new_position,
                              ort_error *err) {
    ort_variable_facts facts = source->facts;
    for (unsigned d = 0; d < facts.rank; d++) facts.dimensions[d] = next->numbers[facts.dimensions[d]];
    size_t place = 0;
    if (next->stored_count) ORTHANT_TRY(ort_dataset_seek(next->dataset, source->name, &place, err));
    bool exists = place < next->stored_count && strcmp(next->columns[place].name, source->name) == 0;
    if (exists && next->options.change == ORTHANT_GRID_APPEND) return extend_stored(next, place, source, &facts, err);
    facts.position = exists ? next->columns[place].facts.position : new_position;
    if (!exists) place = next->count++;
    ort_column *column = &next->columns[place];
    *column = (ort_column){source->name, source->attributes ? source->attributes : "", source->dtype, .facts = facts};
    next->plans[place] = (ort_variable_plan){column, NULL, source, grows(next, column) ? next->first_step : 0};
    return ORTHANT_OK;
}

static int by_text(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

static const char **find_sorted(const char **names, size_t count, const char *name) {
    return bsearch(&name, names, count, sizeof *names, by_text);
}

static ort_status merge_variables(next_version *next, ort_error *err) {
    next->stored_count = next->options.change == ORTHANT_GRID_ANEW ? 0 : next->dataset->column_count;
    size_t most = next->stored_count + next->grid->variable_count;
    next->columns = ort_arena_zeroed(&next->arena, most * sizeof *next->columns);
    next->plans = ort_arena_zeroed(&next->arena, most * sizeof *next->plans);
    size_t chosen_count = next->options.name_count;
    const char **chosen = ort_arena_zeroed(&next->arena, chosen_count * sizeof *chosen);
    if (!next->columns || !next->plans || !chosen) return ort_no_memory(err);
    for (size_t i = 0; i < chosen_count; i++) chosen[i] = next->options.names[i];
    qsort(chosen, chosen_count, sizeof *chosen, by_text);
    ORTHANT_TRY(take_stored(next, err));
    unsigned position = 0;
    for (size_t i = 0; i < next->count; i++) position = ORTHANT_MAX(position, next->columns[i].facts.position + 1);
    for (size_t i = 0; i < next->grid->variable_count; i++)
        if (!chosen_count || find_sorted(chosen, chosen_count, next->grid->variables[i].name))
            ORTHANT_TRY(take_source(next, &next->grid->variables[i], position++, err));
    return ORTHANT_OK;
}

/* Finds once what lay_out would otherwise search all the variables for. */
static ort_status index_variables(next_version *next, ort_error *err) {
    next->sorted_names = ort_arena_zeroed(&next->arena, next->count * sizeof *next->sorted_names);
    next->has_fields = ort_arena_zeroed(&next->arena, next->dimension_count * sizeof *next->has_fields);
    if (!next->sorted_names || !next->has_fields) return ort_no_memory(err);
    for (size_t i = 0; i < next->count; i++) {
        const ort_variable_facts *facts = &next->columns[i].facts;
        next->sorted_names[i] = next->columns[i].name;
        for (unsigned d = 0; facts->rank > 1 && d < facts->rank; d++) next->has_fields[facts->dimensions[d]] = true;
    }
    qsort(next->sorted_names, next->count, sizeof *next->sorted_names, by_text);
    return ORTHANT_OK;
}

/* Variables on the same dimensions have one layout, so that a query can take their leaves together. */
static ort_status lay_out(const next_version *next, const ort_layout_rules *rules, ort_column *column, ort_error *err) {
    if (grows(next, column) && times_along(&column->facts, next->growing) > 1)
        return ort_fail(err, ORTHANT_BAD_DATA, "it lies along '%s' twice, so it cannot be appended to",
                        next->dimensions[next->growing].name);
    if (next->options.layouts) {
        column->layout =
            next->options.layouts[find_sorted(next->sorted_names, next->count, column->name) - next->sorted_names];
        return ORTHANT_OK;
    }
    bool an_axis = column->facts.rank == 1 && next->has_fields[column->facts.dimensions[0]];
    for (size_t i = 0; i < next->stored_count && !column->layout.dimensions; i++)
        if (same_dimensions(&next->columns[i].facts, &column->facts)) column->layout = next->columns[i].layout;
    if (!column->layout.dimensions) return ort_layout_choose(rules, &column->facts, an_axis, &column->layout, err);
    if (ort_layout_levels(&column->layout) > ORTHANT_MAX_LEVELS)
        return ort_fail(err, ORTHANT_BAD_DATA, "its tree would have over %d levels", ORTHANT_MAX_LEVELS);
    return an_axis ? ORTHANT_OK : ort_layout_confirm(rules, &column->facts, &column->layout, err);
}

/* Compiling a query reads coordinates and their bounds, and asks whether ints are ever missing. */
static bool may_defer(const ort_column *column) {
    return ort_dtype_read_as(column->dtype) == ORTHANT_FLOAT && column->facts.role == ORTHANT_PLAIN &&
           column->facts.rank > 1 && column->layout.extent[column->facts.rank - 1] > 2;
}

static ort_status plan(next_version *next, ort_error *err) {
    if (next->options.change != ORTHANT_GRID_ANEW && !next->dataset->is_grid)
        return ort_fail(err, ORTHANT_BAD_DATA, "'%s' holds events, and the input is a grid", location(next));
    ort_layout_rules rules;
    ORTHANT_TRY(merge_dimensions(next, err));
    ORTHANT_TRY(ort_layout_rules_parse(&next->options, next->dimensions, next->dimension_count, next->growing,
                                       &next->arena, &rules, err));
    ORTHANT_TRY(merge_variables(next, err));
    ORTHANT_TRY(index_variables(next, err));
    ORTHANT_TRY(ort_losses_choose(&next->options, next->columns, next->plans, next->count, &next->arena, err));
    for (size_t i = 0; i < next->count; i++) {
        ort_column *column = next->plans[i].column;
        if (!column) continue;
        if (!(column->streams = ort_arena_zeroed(&next->arena, sizeof *column->streams))) return ort_no_memory(err);
        ort_status status = lay_out(next, &rules, column, err);
        if (status != ORTHANT_OK) return ort_wrap(err, status, "variable '%s'", column->name);
        if (!next->options.deferring || !may_defer(column)) continue;
        column->streams->digest = ORTHANT_DEFERRED_DIGEST;
        next->plans[i] = (ort_variable_plan){0};
    }
    return ORTHANT_OK;
}

static double cells_to_read(const next_version *next) {
    double cells = 0;
    for (size_t i = 0; i < next->count; i++) {
        if (!next->plans[i].source) continue;
        ort_layout read = next->columns[i].layout;
        read.extent[read.growing] -= next->plans[i].first_step;
        cells += (double)ort_layout_whole(&read).cells;
    }
    return cells;
}

static ort_status write_variables(next_version *next, ort_pack_writer *packs, ort_error *err) {
    ort_variable_writer writer = {
        next->grid,
        &next->options,
        {packs, ORTHANT_MORTON, next->options.spread, ort_thread_count(next->options.threads)},
        cells_to_read(next)};
    ort_status status = ort_slab_writer_choose(&writer.slab_writer, next->options.order, next->options.criterion, err);
    if (status == ORTHANT_OK && next->options.hosting)
        status = ort_hosted_run(&next->hosted, &writer, next->plans, next->count, err);
    for (size_t i = 0; i < next->count && status == ORTHANT_OK; i++)
        if (next->plans[i].column) status = ort_variable_write(&writer, &next->plans[i], err);
    ort_variable_writer_free(&writer);
    return status == ORTHANT_OK ? ort_pack_store_all(packs, err) : status;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const ort_column *)a)->name, ((const ort_column *)b)->name);
}

static ort_status commit(next_version *next, ort_object_writer *objects, const ort_buffer *provenance, bool *published,
                         ort_error *err) {
    qsort(next->columns, next->count, sizeof *next->columns, by_name);
    for (size_t i = 1; i < next->count; i++)
        if (by_name(&next->columns[i - 1], &next->columns[i]) == 0)
            return ort_fail(err, ORTHANT_BAD_DATA, "two variables are named '%s'", next->columns[i].name);
    ort_contents contents = {.columns = next->columns,
                             .column_count = next->count,
                             .provenance = provenance,
                             .is_grid = true,
                             .dimensions = next->dimensions,
                             .dimension_count = next->dimension_count,
                             .growing = next->growing,
                             .kept_steps = next->options.replaced_steps ? 0 : next->first_step};
    return ort_dataset_commit(next->dataset, objects, &contents, published, err);
}

uint64_t ort_grid_pack_bytes(uint64_t chosen, uint64_t memory) {
    return chosen ? chosen : ORTHANT_MIN((uint64_t)PACK_BYTES, memory / 16);
}

ort_status ort_grid_follow_packing(const json_t *provenance, uint64_t memory, ort_grid_options *options,
                                   ort_error *err) {
    const json_t *spread = ort_packing_get(provenance, "spread");
    options->order = json_string_value(ort_packing_get(provenance, "order"));
    options->criterion = json_string_value(ort_packing_get(provenance, "criterion"));
    options->spread = spread ? json_number_value(spread) : -1;
    options->pack_bytes = ort_packing_size_within(provenance, memory);
    return ort_slab_writer_choose(&(ort_slab_writer){0}, options->order, options->criterion, err);
}

ort_status ort_grid_write(ort_dataset *dataset, ort_grid *grid, const ort_grid_options *options,
                          const ort_buffer *provenance, uint64_t *bytes_written, ort_error *err) {
    ORTHANT_TRY(ort_dataset_check_changeable(dataset, err));
    next_version next = {dataset, grid, *options};
    if (!dataset->version) next.options.change = ORTHANT_GRID_ANEW;
    if (!options->memory) next.options.memory = USUAL_MEMORY;
    uint64_t chosen = options->pack_bytes;
    if (!chosen && next.options.change != ORTHANT_GRID_ANEW)
        ORTHANT_TRY(ort_packing_inherit_size(dataset, next.options.memory, &chosen, err));
    ort_object_writer objects = {.store = dataset->store};
    ort_pack_writer packs = {&objects, ort_grid_pack_bytes(chosen, next.options.memory), chosen != 0};
    bool published = false;
    ort_status status = plan(&next, err);
    if (status == ORTHANT_OK) status = write_variables(&next, &packs, err);
    if (status == ORTHANT_OK) status = commit(&next, &objects, provenance, &published, err);
    if (status == ORTHANT_OK && bytes_written) *bytes_written = packs.bytes_written;
    ort_hosted_close(&next.hosted, status == ORTHANT_OK);
    ort_pack_writer_free(&packs);
    ort_object_writer_close(&objects, published);
    ort_arena_free(&next.arena);
    return status;
}
