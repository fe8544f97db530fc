#include <string.h>

#include "base/sort.h"
#include "result/bounds.h"

enum { MOST_OWN_FIELDS = 24, BUFFERS = 10 };

static void list_buffers(ort_tally *tally, ort_buffer *out[BUFFERS]) {
    memcpy(out,
           (ort_buffer *[BUFFERS]){&tally->cells, &tally->reached, &tally->records, &tally->recent, &tally->others,
                                   &tally->numbers, &tally->scratch, &tally->pile.rows, &tally->pile.sums,
                                   &tally->pile.missing},
           BUFFERS * sizeof(void *));
}

void ort_tally_init(ort_tally *tally, const ort_result_spec *spec, ort_budget *budget, ort_trap *trap) {
    static const ort_tally_kind *const kinds[ORTHANT_RESULT_KINDS] = {[ORTHANT_RESULT_COUNT] = &ort_sums_kind,
                                                                      [ORTHANT_RESULT_TOTAL] = &ort_sums_kind,
                                                                      [ORTHANT_RESULT_MEAN] = &ort_sums_kind,
                                                                      [ORTHANT_RESULT_STATS] = &ort_stats_kind,
                                                                      [ORTHANT_RESULT_FIT] = &ort_fit_kind,
                                                                      [ORTHANT_RESULT_HIST] = &ort_histogram_kind,
                                                                      [ORTHANT_RESULT_QUANTILES] = &ort_quantiles_kind,
                                                                      [ORTHANT_RESULT_SELECT] = &ort_select_kind,
                                                                      [ORTHANT_RESULT_TOP] = &ort_top_kind,
                                                                      [ORTHANT_RESULT_REGIONS] = &ort_regions_kind,
                                                                      [ORTHANT_RESULT_SPELLS] = &ort_spells_kind,
                                                                      [ORTHANT_RESULT_VALUE] = &ort_select_kind};
    *tally = (ort_tally){spec,
                         kinds[spec->kind],
                         ort_kernels_best(),
                         trap,
                         {spec, 1 + (spec->lattice ? spec->lattice->size : 0)},
                         .cell_size = kinds[spec->kind]->cell_size(spec)};
    ort_buffer *buffers[BUFFERS];
    list_buffers(tally, buffers);
    for (size_t i = 0; i < BUFFERS; i++) buffers[i]->budget = budget;
    ort_groups_set_budget(&tally->groups, budget);
    if (tally->kind->merge_cell) return;
    ort_entries_init(&tally->entries, spec, budget, trap);
    ort_entries_init(&tally->spare_entries, spec, budget, trap);
}

bool ort_tally_takes_narrow(const ort_tally *tally, size_t input) {
    const ort_result_spec *spec = tally->spec;
    return (ort_result_kinds[spec->kind].is_sum || spec->kind == ORTHANT_RESULT_HIST) &&
           input - ort_key_inputs(spec) < spec->value_count;
}

size_t ort_no_cell(const ort_result_spec *spec) {
    (void)spec;
    return 0;
}

void ort_make_cells(ort_tally *tally) {
    const ort_result_spec *spec = tally->spec;
    size_t bins = tally->groups.count - 1, lead = -tally->cell_size % 64,
           size = lead + tally->groups.count * tally->cell_size;
    if (size == tally->cells.size) return;
    for (size_t i = 0; spec->kind == ORTHANT_RESULT_HIST && i < spec->value_count; i++) bins *= spec->axes[i].bins;
    if (spec->kind == ORTHANT_RESULT_HIST && bins > ORTHANT_MAX_BINS)
        ort_trap_raise(
            tally->trap,
            ort_fail(tally->trap->err, ORTHANT_INVALID,
                     "result '%s' is past the limit of %d bins over all its groups; use fewer bins or a coarser key",
                     spec->name, ORTHANT_MAX_BINS));
    ort_buffer_fill(&tally->cells, 0, size - tally->cells.size);
    if (spec->lattice) ort_buffer_fill(&tally->reached, 0, tally->groups.count);
    ort_trap_memory(tally->trap, tally->cells.failed || tally->reached.failed ? NULL : tally);
    tally->first_cell = tally->cells.bytes + lead;
}

uint32_t *ort_group_numbers(ort_tally *tally, size_t count) {
    return ort_trap_memory(tally->trap, ort_buffer_reset(&tally->numbers, count * sizeof(uint32_t)));
}

void ort_sort_by_word(ort_tally *tally, ort_buffer *records, size_t words, size_t key) {
    ort_trap_memory(tally->trap, ort_sort_records(records, &tally->scratch, words, key) ? tally : NULL);
}

void ort_tally_add(ort_tally *tally, size_t n, const ort_vector *inputs) {
    uint32_t *groups = tally->spec->key_count ? ort_group_numbers(tally, n) : NULL;
    if (groups && n && ort_groups_find(&tally->groups, n, inputs, groups, tally->trap) && tally->kind->merge_cell) {
        tally->sole_group = *groups;
        groups = NULL;
    }
    ort_make_cells(tally);
    tally->kind->add(tally, n, groups, inputs + tally->spec->key_count);
}

void ort_tally_add_grouped(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs) {
    ort_make_cells(tally);
    for (size_t i = 0; tally->spec->lattice && i < n; i++) tally->reached.bytes[groups[i]] = true;
    tally->kind->add(tally, n, tally->spec->key_count ? groups : NULL, inputs);
}

void ort_tally_add_sum(ort_tally *tally, uint32_t group, uint64_t count, double sum) {
    ort_make_cells(tally);
    if (tally->spec->lattice) tally->reached.bytes[group] = true;
    ort_add_sum(tally, group, count, sum);
}

void ort_merge_entries(ort_tally *into, ort_tally *other, const uint32_t *renumbered) {
    uint32_t *groups = (uint32_t *)other->entries.groups.bytes;
    for (size_t i = 0; renumbered && i < other->entries.count; i++) groups[i] = renumbered[groups[i]];
    ort_entries_add(&into->entries, ort_entries_parts(&other->entries, into->trap), groups, NULL, other->entries.count,
                    into->trap);
}

void ort_merge_records(ort_tally *into, ort_tally *other, const uint32_t *renumbered) {
    (void)renumbered;
    ort_buffer_add(&into->records, other->records.bytes, other->records.size);
    ort_trap_check(into->trap, ort_buffer_status(&into->records, into->trap->err));
}

/* NULL for a lattice, whose numbers are the same in every tally. */
static const uint32_t *adopt_groups(ort_tally *into, const ort_tally *other) {
    if (into->spec->lattice) return NULL;
    uint32_t *renumbered = ort_group_numbers(into, other->groups.count);
    renumbered[0] = 0;
    for (size_t group = 1; group < other->groups.count; group++)
        renumbered[group] = ort_groups_find_one(&into->groups, ort_group_key(&other->groups, group), into->trap);
    return renumbered;
}

void ort_tally_merge(ort_tally *into, ort_tally *other) {
    const uint32_t *renumbered = adopt_groups(into, other);
    ort_make_cells(into);
    for (size_t group = 0; other->cells.size && group < other->groups.count; group++) {
        if (!renumbered && !other->reached.bytes[group]) continue;
        if (!renumbered) into->reached.bytes[group] = true;
        if (into->kind->merge_cell)
            into->kind->merge_cell(into, ort_cell(into, renumbered ? renumbered[group] : group),
                                   ort_cell(other, group));
    }
    into->max_error = fmax(into->max_error, other->max_error);
    into->lightest = fmin(into->lightest, other->lightest);
    (into->kind->merge_kept ? into->kind->merge_kept : ort_tally_merge_leaf_bounds)(into, other, renumbered);
}

void *ort_finishing_memory(const ort_finishing *job, size_t size) {
    return ort_trap_memory(job->tally->trap, ort_results_allocate(job->owner, size));
}

ort_array *ort_add_field(const ort_finishing *job, const char *name, ort_type type, size_t each) {
    ort_array *field = &job->result->fields[job->result->field_count++];
    *field = (ort_array){name, type,
                         .data = ort_finishing_memory(job, job->result->group_count * each * ort_type_size(type))};
    return field;
}

static void mark_times(ort_array *array, const ort_named_type *named) {
    array->is_time = named->clock != NULL;
    if (named->clock) array->calendar = named->clock->calendar;
}

static void adopt_strings(const ort_finishing *job, ort_scalar *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        ort_trap_memory(job->tally->trap, ort_strings_adopt(&job->owner->strings, &values[i].s) ? values : NULL);
}

void ort_add_columns(const ort_finishing *job, const int64_t *offsets, const ort_vector *parts) {
    const ort_result_spec *spec = job->tally->spec;
    for (const ort_named_type *field = spec->fields; field < spec->fields + spec->field_count; field++, parts++) {
        ort_array *column = ort_add_field(job, field->name, field->type, 0);
        column->is_column = true;
        mark_times(column, field);
        column->levels[column->depth++].offsets = offsets;
        for (; column->depth <= field->depth; parts++) {
            int64_t *ends = (int64_t *)parts->data;
            for (size_t i = 0; i < parts->count; i++) ends[i + 1] += ends[i];
            column->levels[column->depth++].offsets = ends;
        }
        column->data = parts->data;
        if (field->type == ORTHANT_STR) adopt_strings(job, (ort_scalar *)parts->data, parts->count);
    }
}

static const void *hashed_key(const ort_finishing *job, size_t k) {
    ort_type type = job->tally->spec->keys[k].type;
    ort_scalar *values = ort_finishing_memory(job, job->result->group_count * ort_type_size(type));
    for (size_t i = 0; i < job->result->group_count; i++) {
        ort_scalar value = ort_group_key(&job->tally->groups, job->order[i])[k];
        if (type == ORTHANT_BOOL) ((uint8_t *)values)[i] = (uint8_t)value.i;
        else values[i] = value;
    }
    if (type == ORTHANT_STR) adopt_strings(job, values, job->result->group_count);
    return values;
}

static void finish_keys(const ort_finishing *job) {
    const ort_result_spec *spec = job->tally->spec;
    const ort_lattice *lattice = spec->lattice;
    ort_key_array *keys = job->result->keys = ort_finishing_memory(job, spec->key_count * sizeof *keys);
    for (size_t k = 0; k < spec->key_count; k++) {
        ort_array values = {spec->keys[k].name, spec->keys[k].type,
                            .data = lattice ? lattice->keys[k].values : hashed_key(job, k)};
        mark_times(&values, &spec->keys[k]);
        keys[k] = lattice ? (ort_key_array){values, lattice->keys[k].stride, lattice->keys[k].count}
                          : (ort_key_array){values, 1, job->result->group_count};
    }
    if (!lattice || job->result->group_count == lattice->size) return;
    uint32_t *places = ort_finishing_memory(job, job->result->group_count * sizeof *places);
    for (size_t i = 0; i < job->result->group_count; i++) places[i] = job->order[i] - 1;
    job->result->places = places;
}

/* Gives how many groups the result has. */
static size_t order_groups(ort_tally *tally, uint32_t *order) {
    order[0] = 0;
    if (!tally->spec->key_count) return 1;
    if (!tally->spec->lattice) {
        ort_groups_sort(&tally->groups, order, tally->trap);
        return tally->groups.count - 1;
    }
    size_t count = 0;
    for (size_t group = 1; group < tally->groups.count; group++) {
        order[count] = (uint32_t)group;
        count += tally->reached.bytes[group];
    }
    return count;
}

void ort_tally_finish(ort_tally *tally, ort_results *owner, ort_result *out) {
    owner->arena.budget = &owner->budget;
    ort_strings_set_budget(&owner->strings, &owner->budget);
    ort_make_cells(tally);
    uint32_t *order = ort_group_numbers(tally, tally->groups.count);
    ort_finishing job = {tally, owner, out, order};
    *out = (ort_result){tally->spec, order_groups(tally, order)};
    out->fields = ort_finishing_memory(&job, (MOST_OWN_FIELDS + tally->spec->field_count) * sizeof *out->fields);
    finish_keys(&job);
    tally->kind->finish(&job);
}

double ort_tally_estimate(ort_tally *tally, double tolerance, ort_results *owner, ort_result *out) {
    ort_tally_finish(tally, owner, out);
    return ort_bound_result(&(ort_finishing){tally, owner, out, (const uint32_t *)tally->numbers.bytes}, tolerance);
}

void ort_tally_free(ort_tally *tally) {
    ort_groups_free(&tally->groups);
    ort_entries_free(&tally->entries);
    ort_entries_free(&tally->spare_entries);
    for (size_t i = 0; i < tally->others.size / sizeof(ort_entries); i++)
        ort_entries_free((ort_entries *)tally->others.bytes + i);
    ort_buffer *buffers[BUFFERS];
    list_buffers(tally, buffers);
    for (size_t i = 0; i < BUFFERS; i++) ort_buffer_free(buffers[i]);
    memset(tally, 0, sizeof *tally);
}
