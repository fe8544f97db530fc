#include "views/key_axes.h"

#include <stdlib.h>
#include <string.h>

#include "formats/out/attributes.h"

/* Keys that do not form a lattice, such as run and event, would give a grid that is nearly all missing. */
enum { FREELY_SPARSE_CELLS = 1 << 28, MOST_CELLS_FOR_A_GROUP = 64 };

typedef struct key_use {
    ort_placement *placement;
    size_t k;
    uint32_t *steps; /* at first, the numbers of the distinct values, from 1 */
} key_use;

typedef struct distinct {
    ort_hashset numbers;
    ort_buffer *values; /* of `numbered` */
} distinct;

typedef struct numbered {
    ort_scalar value;
    uint32_t number;
} numbered;

static void release(void *thing) { ort_hashset_free(&((distinct *)thing)->numbers); }

static int by_value(const void *a, const void *b, void *type) {
    return ort_scalar_compare(*(const ort_type *)type, ((const numbered *)a)->value, ((const numbered *)b)->value);
}

ort_grid_variable ort_result_variable(ort_scope *scope, const ort_result *result, const ort_array *array,
                                      const char *name) {
    json_t *attributes = ort_result_attributes(scope, result, array);
    const ort_clock *clock = ort_result_source(result, array)->clock;
    ort_grid_variable variable = {name, ort_scope_dump(scope, attributes), ort_dtype_for(array->type)};
    if (array->is_time) ort_describe_time(scope, &variable, clock ? *clock : (ort_clock){array->calendar});
    else if (array->type != ORTHANT_STR && ort_cf_is_longitude(name, attributes))
        variable.facts.role = ORTHANT_LONGITUDE;
    return variable;
}

static uint32_t number_of(ort_scope *scope, distinct *seen, ort_type type, ort_scalar value) {
    uint64_t hash = type == ORTHANT_STR ? ort_string_hash(value.s) : ort_hash_mix(0, (uint64_t)value.i), number;
    for (size_t probe = 0; (number = ort_hashset_next(&seen->numbers, hash, &probe));)
        if (ort_scalar_compare(type, ((const numbered *)seen->values->bytes)[number - 1].value, value) == 0)
            return (uint32_t)number;
    numbered added = {value, (uint32_t)seen->numbers.count + 1};
    ort_buffer_add(seen->values, &added, sizeof added);
    if (seen->values->failed || !ort_hashset_add(&seen->numbers, hash, added.number))
        ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    return added.number;
}

static void note_values(ort_scope *scope, key_use *use, ort_type type, distinct *seen) {
    const ort_result *result = use->placement->result;
    const ort_key_array *key = &result->keys[use->k];
    use->steps = ort_scope_zeroed(scope, key->count, sizeof *use->steps);
    /* Without places the groups take the key's values in turn, so one round shows them all. */
    size_t step = result->places ? 1 : key->stride,
           end = result->places ? result->group_count : ORTHANT_MIN(result->group_count, key->stride * key->count);
    for (size_t group = 0; group < end; group += step) {
        size_t position = ort_key_position(result, use->k, group);
        if (use->steps[position]) continue;
        ort_scalar value = ort_scalar_at(key->values.type, key->values.data, position);
        if (type == ORTHANT_FLOAT && key->values.type == ORTHANT_INT)
            ort_check_unrounded(scope, key->values.name, value.i);
        if (type == ORTHANT_FLOAT) value.f = key->values.type == ORTHANT_FLOAT ? value.f + 0.0 : (double)value.i;
        use->steps[position] = number_of(scope, seen, type, value);
    }
}

static const ort_array *values_of(const key_use *use) { return &use->placement->result->keys[use->k].values; }

static ort_type common_type(ort_scope *scope, const key_use *uses, size_t count) {
    const ort_array *first = values_of(uses);
    ort_type type = first->type;
    for (const key_use *use = uses; use < uses + count; use++) {
        const ort_array *other = values_of(use);
        if ((other->type == ORTHANT_STR) != (type == ORTHANT_STR) || other->is_time != first->is_time ||
            (other->is_time && other->calendar != first->calendar) ||
            (use > uses && use->placement == use[-1].placement))
            ort_raise(
                scope, ORTHANT_INVALID,
                "different keys are called '%s', so they cannot be one dimension; name them, as in by={\"a\": ..., \"b\": ...}",
                first->name);
        type = ORTHANT_MAX(type, other->type);
    }
    return type;
}

static void add_axis(ort_assembly *assembly, key_use *uses, size_t count) {
    ort_scope *scope = assembly->scope;
    ort_type type = common_type(scope, uses, count);
    distinct *seen = ort_scope_copy(scope, &(distinct){.values = ort_scope_buffer(scope)}, sizeof *seen);
    ort_scope_defer(scope, release, seen);
    for (size_t i = 0; i < count; i++) note_values(scope, &uses[i], type, seen);
    size_t length = seen->numbers.count, size = ort_type_size(type);
    numbered *sorted = (numbered *)seen->values->bytes;
    if (length) qsort_r(sorted, length, sizeof *sorted, by_value, &type);

    ort_grid_variable coordinate =
        ort_result_variable(scope, uses->placement->result, values_of(uses), values_of(uses)->name);
    uint8_t *values = ort_scope_zeroed(scope, length, size);
    uint32_t *steps = ort_scope_zeroed(scope, length + 1, sizeof *steps);
    for (size_t i = 0; i < length; i++) {
        ort_scalar value = sorted[i].value;
        if (coordinate.facts.role == ORTHANT_TIME) value.f = ort_clock_encode(&coordinate.facts.clock, value.f);
        memcpy(values + i * size, &value, size);
        steps[sorted[i].number] = (uint32_t)i;
    }
    coordinate.dtype = ort_dtype_for(type);
    coordinate.facts.rank = 1;
    coordinate.facts.dimensions[0] = ort_assembly_dimension(assembly, coordinate.name, length);
    if (coordinate.facts.role == ORTHANT_TIME && assembly->grid.growing < 0)
        assembly->grid.growing = coordinate.facts.dimensions[0];
    ort_assembly_add_array(assembly, coordinate, values);
    for (key_use *use = uses; use < uses + count; use++) {
        ort_placement *placement = use->placement;
        for (size_t i = 0; i < placement->result->keys[use->k].count; i++) use->steps[i] = steps[use->steps[i]];
        placement->steps[use->k] = use->steps;
        placement->lengths[use->k] = length;
        placement->keys.dimensions[use->k] = coordinate.facts.dimensions[0];
    }
}

static void count_cells(ort_scope *scope, ort_placement *placement) {
    const ort_result *result = placement->result;
    double cells = 1;
    for (unsigned k = 0; k < placement->keys.rank; k++) cells *= (double)placement->lengths[k];
    if (cells > FREELY_SPARSE_CELLS && cells > (double)result->group_count * MOST_CELLS_FOR_A_GROUP)
        ort_raise(scope, ORTHANT_INVALID,
                  "as a grid, the %zu groups of '%s' would take %.3g cells; write them to .parquet, .root or .csv",
                  result->group_count, result->spec->name, cells);
    placement->cells = (uint64_t)cells;
}

ort_placement *ort_place_groups(ort_assembly *assembly, const ort_result *results, size_t count) {
    ort_placement *placements = ort_scope_zeroed(assembly->scope, count, sizeof *placements), *end = placements + count;
    key_use *uses = ort_scope_zeroed(assembly->scope, count * ORTHANT_MAX_KEYS, sizeof *uses);
    for (size_t i = 0; i < count; i++)
        placements[i] = (ort_placement){&results[i], {(unsigned)results[i].spec->key_count}};
    for (ort_placement *first = placements; first < end; first++) {
        for (size_t key = 0; key < first->keys.rank; key++) {
            size_t used = 0;
            for (ort_placement *other = first; other < end && !first->steps[key]; other++)
                for (size_t k = 0; k < other->keys.rank; k++)
                    if (strcmp(other->result->keys[k].values.name, first->result->keys[key].values.name) == 0)
                        uses[used++] = (key_use){other, k};
            if (used) add_axis(assembly, uses, used);
        }
        count_cells(assembly->scope, first);
    }
    return placements;
}
