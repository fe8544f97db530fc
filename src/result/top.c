/* top: the entries with the largest keys. */
#include <string.h>

#include "result/kinds.h"

/* The key that an entry must reach, once top has all that it keeps for a group. */
typedef struct bar {
    bool is_set;
    ort_scalar key;
} bar;

typedef struct ranked {
    uint64_t word, entry;
} ranked;

static size_t cell_size(const ort_result_spec *spec) {
    (void)spec;
    return sizeof(bar);
}

static ort_scalar key_at(const ort_result_spec *spec, const ort_vector *parts, size_t i) {
    return ort_scalar_at(spec->fields[0].type, parts[spec->order_count].data, i);
}

/* By group, by falling key, and then in the order of the rows: a stable sort for each, the last first. Entries that
 * still tie came from one row, and lie in the order of its loop already. */
static const ranked *rank_entries(ort_tally *tally, const ort_vector *parts, const uint32_t *groups) {
    const ort_result_spec *spec = tally->spec;
    size_t n = tally->entries.count, orders = spec->order_count;
    ranked *all = ort_trap_memory(tally->trap, ort_buffer_reset(&tally->recent, n * sizeof *all));
    for (size_t i = 0; i < n; i++) all[i].entry = i;
    for (size_t pass = 0; pass < orders + 2; pass++) {
        for (ranked *one = all; one < all + n; one++) {
            int64_t word = pass < orders    ? ((const int64_t *)parts[orders - 1 - pass].data)[one->entry]
                           : pass == orders ? ort_rank_of(key_at(spec, parts, one->entry),
                                                          spec->fields[0].type == ORTHANT_FLOAT, true)
                                            : groups[one->entry];
            one->word = (uint64_t)(word ^ INT64_MIN);
        }
        ort_sort_by_word(tally, &tally->recent, sizeof *all / sizeof(uint64_t), 0);
        all = (ranked *)tally->recent.bytes;
    }
    return all;
}

static size_t *positions_for(ort_tally *tally, size_t n) {
    return ort_trap_memory(tally->trap, ort_buffer_reset(&tally->scratch, n * sizeof(size_t)));
}

/* Sorts the entries, and keeps only the best `spec->kept` of each group. */
static void settle(ort_tally *tally) {
    const ort_result_spec *spec = tally->spec;
    const ort_vector *parts = ort_entries_parts(&tally->entries, tally->trap);
    const uint32_t *groups = (const uint32_t *)tally->entries.groups.bytes;
    const ranked *all = rank_entries(tally, parts, groups);
    size_t n = tally->entries.count, *order = positions_for(tally, n), kept = 0;
    for (size_t i = 0, rank = 0, group = 0; i < n; i++) {
        size_t entry = all[i].entry;
        rank = groups[entry] == group ? rank + 1 : 1;
        group = groups[entry];
        if (rank == spec->kept) *(bar *)ort_cell(tally, group) = (bar){true, key_at(spec, parts, entry)};
        if (rank <= spec->kept) order[kept++] = entry;
    }
    ort_entries_add(&tally->spare_entries, parts, groups, order, kept, tally->trap);
    ort_entries unsorted = tally->entries;
    tally->entries = tally->spare_entries;
    tally->spare_entries = unsorted;
    ort_entries_clear(&tally->spare_entries);
    tally->settled_entries = kept;
}

bool ort_top_outranks(const ort_tally *tally, ort_scalar key) {
    const bar *least = tally->cells.size ? ort_cell(tally, 0) : NULL;
    return least && least->is_set && ort_scalar_compare(tally->spec->fields[0].type, key, least->key) < 0;
}

static void add_contenders(ort_tally *tally, size_t n, const uint32_t *groups, const ort_vector *inputs) {
    enum { SLACK = 64 };
    const ort_result_spec *spec = tally->spec;
    bool floats = spec->fields[0].type == ORTHANT_FLOAT;
    size_t *contenders = positions_for(tally, n), count = 0;
    for (size_t i = 0; i < n; i++) {
        const bar *least = ort_cell(tally, groups ? groups[i] : 0);
        ort_scalar key = key_at(spec, inputs, i);
        contenders[count] = i;
        count += floats ? key.f >= (least->is_set ? least->key.f : key.f) : !least->is_set || key.i >= least->key.i;
    }
    ort_entries_add(&tally->entries, inputs, groups, contenders, count, tally->trap);
    if (tally->entries.count > 2 * ORTHANT_MAX(tally->settled_entries, spec->kept) + SLACK) settle(tally);
}

static ort_vector finish_part(const ort_finishing *job, const struct ort_entry_part *part) {
    ort_scalar *out = ort_finishing_memory(job, part->values.size + sizeof *out);
    if (part->values.size) memcpy(out + part->holds_lengths, part->values.bytes, part->values.size);
    return (ort_vector){out, part->values.size / ort_type_size(part->type)};
}

static void finish(const ort_finishing *job) {
    ort_tally *tally = job->tally;
    const ort_result_spec *spec = tally->spec;
    /* Groups take their places in the result as numbers. Those of NaN keys sort last, where nothing refers to them. */
    size_t *places = positions_for(tally, tally->groups.count), group_count = job->result->group_count;
    for (size_t i = 0; i < tally->groups.count; i++) places[i] = group_count;
    for (size_t i = 0; i < group_count; i++) places[job->order[i]] = i;
    uint32_t *groups = (uint32_t *)tally->entries.groups.bytes;
    for (size_t i = 0; i < tally->entries.count; i++) groups[i] = (uint32_t)places[groups[i]];
    settle(tally);

    int64_t *offsets = ort_finishing_memory(job, (group_count + 2) * sizeof *offsets);
    for (size_t i = 0; i < tally->entries.count; i++) offsets[((const uint32_t *)tally->entries.groups.bytes)[i] + 1]++;
    for (size_t i = 0; i < group_count; i++) offsets[i + 1] += offsets[i];
    ort_vector *parts = ort_finishing_memory(job, tally->entries.part_count * sizeof *parts);
    for (size_t i = spec->order_count; i < tally->entries.part_count; i++)
        parts[i] = finish_part(job, &tally->entries.parts[i]);
    ort_add_columns(job, offsets, parts + spec->order_count);
}

const ort_tally_kind ort_top_kind = {cell_size, add_contenders, NULL, ort_merge_entries, finish};
