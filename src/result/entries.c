#include "result/entries.h"

#include <stdlib.h>
#include <string.h>

void ort_entries_init(ort_entries *entries, const ort_result_spec *spec, ort_budget *budget, ort_trap *trap) {
    entries->is_ranked = spec->kind != ORTHANT_RESULT_SELECT;
    entries->groups.budget = entries->offsets.budget = budget;
    entries->positions[0].budget = entries->positions[1].budget = budget;
    ort_strings_set_budget(&entries->strings, budget);
    size_t numbers = entries->is_ranked ? spec->value_count + spec->order_count : 0, count = numbers;
    for (size_t i = 0; i < spec->field_count; i++) count += spec->fields[i].depth + 1;
    struct ort_entry_part *part = entries->parts = ort_trap_memory(trap, calloc(count + 1, sizeof *part));
    entries->part_count = count;
    for (size_t i = 0; i < numbers; i++) (part++)->type = i < spec->value_count ? ORTHANT_FLOAT : ORTHANT_INT;
    for (const ort_named_type *field = spec->fields; field < spec->fields + spec->field_count; field++) {
        for (unsigned level = 0; level < field->depth; level++) *part++ = (struct ort_entry_part){ORTHANT_INT, true};
        (part++)->type = field->type;
    }
    for (size_t i = 0; i < count; i++) entries->parts[i].values.budget = budget;
}

static void add_values(ort_entries *entries, struct ort_entry_part *part, const void *from, const size_t *at, size_t n,
                       ort_trap *trap) {
    void *to = ort_trap_memory(trap, ort_buffer_extend(&part->values, n * ort_type_size(part->type)));
    if (!at && n) memcpy(to, from, n * ort_type_size(part->type));
    for (size_t i = 0; at && part->type == ORTHANT_BOOL && i < n; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[at[i]];
    for (size_t i = 0; at && part->type != ORTHANT_BOOL && i < n; i++)
        ((int64_t *)to)[i] = ((const int64_t *)from)[at[i]];
    for (size_t i = 0; part->type == ORTHANT_STR && i < n; i++)
        ort_trap_memory(trap, ort_strings_adopt(&entries->strings, (const ort_string **)to + i) ? to : NULL);
}

/* The positions of the items of the lists at `at`. */
static const size_t *items_of(ort_entries *entries, ort_vector lengths, const size_t *at, size_t *n, ort_trap *trap) {
    const int64_t *length = lengths.data;
    size_t total = 0;
    for (size_t i = 0; i < *n; i++) total += (size_t)length[at ? at[i] : i];
    size_t lists = *n;
    *n = total;
    if (!at) return NULL;
    size_t *starts = ort_trap_memory(trap, ort_buffer_reset(&entries->offsets, lengths.count * sizeof *starts));
    for (size_t i = 0, start = 0; i < lengths.count; start += (size_t)length[i++]) starts[i] = start;
    ort_buffer *unused = &entries->positions[(const void *)at == entries->positions[0].bytes];
    size_t *items = ort_trap_memory(trap, ort_buffer_reset(unused, total * sizeof *items)), *next = items;
    for (size_t i = 0; i < lists; i++)
        for (size_t rank = 0; rank < (size_t)length[at[i]]; rank++) *next++ = starts[at[i]] + rank;
    return items;
}

void ort_entries_add(ort_entries *entries, const ort_vector *parts, const uint32_t *groups, const size_t *at, size_t n,
                     ort_trap *trap) {
    size_t ranked = entries->is_ranked ? n : 0;
    uint32_t *kept = ort_trap_memory(trap, ort_buffer_extend(&entries->groups, ranked * sizeof *kept));
    for (size_t i = 0; i < ranked; i++) kept[i] = groups ? groups[at ? at[i] : i] : 0;
    const size_t *positions = at;
    for (size_t i = 0, count = n; i < entries->part_count; i++) {
        add_values(entries, &entries->parts[i], parts[i].data, positions, count, trap);
        if (entries->parts[i].holds_lengths) positions = items_of(entries, parts[i], positions, &count, trap);
        else positions = at, count = n;
    }
    entries->count += n;
}

const ort_vector *ort_entries_parts(ort_entries *entries, ort_trap *trap) {
    ort_vector *views = ort_trap_memory(trap, ort_buffer_reset(&entries->views, entries->part_count * sizeof *views));
    for (size_t i = 0; i < entries->part_count; i++)
        views[i] = (ort_vector){entries->parts[i].values.bytes,
                                entries->parts[i].values.size / ort_type_size(entries->parts[i].type)};
    return views;
}

void ort_entries_clear(ort_entries *entries) {
    for (size_t i = 0; i < entries->part_count; i++) ort_buffer_free(&entries->parts[i].values);
    ort_buffer_free(&entries->groups);
    ort_strings_clear(&entries->strings);
    entries->count = 0;
}

void ort_entries_free(ort_entries *entries) {
    ort_entries_clear(entries);
    free(entries->parts);
    ort_strings_free(&entries->strings);
    ort_buffer *buffers[] = {&entries->positions[0], &entries->positions[1], &entries->offsets, &entries->views};
    for (size_t i = 0; i < ORTHANT_COUNT(buffers); i++) ort_buffer_free(buffers[i]);
}
