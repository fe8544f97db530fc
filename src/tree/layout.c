#include "tree/layout.h"

uint64_t ort_layout_leaves_along(const ort_layout *layout, unsigned dimension) {
    uint64_t extent = layout->extent[dimension];
    return extent ? (extent - 1) / layout->leaf_shape[dimension] + 1 : 0;
}

unsigned ort_layout_bits_along(const ort_layout *layout, unsigned dimension) {
    uint64_t leaves = ort_layout_leaves_along(layout, dimension);
    return leaves > 1 ? 64 - (unsigned)__builtin_clzll(leaves - 1) : 0;
}

ort_layout ort_layout_make(unsigned dimensions, const uint64_t *extent, const uint64_t *leaf_shape) {
    ort_layout layout = {.dimensions = dimensions};
    unsigned rounds = 0;
    for (unsigned d = 0; d < dimensions; d++) {
        layout.extent[d] = extent[d];
        layout.leaf_shape[d] = leaf_shape[d];
        if (d) rounds = ORTHANT_MAX(rounds, ort_layout_bits_along(&layout, d));
    }
    for (unsigned round = 0; round < rounds; round++)
        for (unsigned d = dimensions; d--;)
            if (round < ort_layout_bits_along(&layout, d) && layout.split_count < ORTHANT_MAX_LEVELS)
                layout.splits[layout.split_count++] = (uint8_t)d;
    return layout;
}

unsigned ort_layout_levels(const ort_layout *layout) {
    unsigned listed = 0, needed = ort_layout_bits_along(layout, layout->growing);
    for (unsigned bit = 0; bit < layout->split_count; bit++) listed += layout->splits[bit] == layout->growing;
    return layout->split_count + (needed > listed ? needed - listed : 0);
}

/* Without a division, except for a node at the far edge: this runs for every leaf of a scan. */
ort_box ort_layout_box(const ort_layout *layout, unsigned level, uint64_t code) {
    uint64_t first[ORTHANT_MAX_DIMENSIONS] = {0};
    uint8_t halvings[ORTHANT_MAX_DIMENSIONS] = {0};
    unsigned listed = layout->split_count;
    first[layout->growing] = code >> listed;
    uint64_t rest = code << 1 << (63 - listed);
    for (unsigned bit = listed; bit--; rest *= 2)
        first[layout->splits[bit]] = 2 * first[layout->splits[bit]] + (rest >> 63);
    for (unsigned bit = 0; bit < level; bit++) halvings[bit < listed ? layout->splits[bit] : layout->growing]++;

    static const ort_box nothing;
    ort_box box = nothing;
    box.cells = box.leaves = 1;
    for (unsigned d = 0; d < layout->dimensions; d++) {
        uint64_t length = layout->leaf_shape[d], leaves = (uint64_t)1 << halvings[d], start, size;
        if (__builtin_mul_overflow(first[d], length, &start) || start >= layout->extent[d]) return nothing;
        if (__builtin_mul_overflow(leaves, length, &size) || size > layout->extent[d] - start) {
            size = layout->extent[d] - start;
            leaves = (size - 1) / length + 1;
        }
        box.start[d] = start;
        box.cells *= box.size[d] = size;
        box.leaves *= leaves;
    }
    return box;
}

ort_box ort_layout_whole(const ort_layout *layout) { return ort_layout_box(layout, ort_layout_levels(layout), 0); }

bool ort_layout_can_grow(const ort_layout *layout, unsigned level, uint64_t code) {
    ort_layout longer = *layout;
    longer.extent[longer.growing]++;
    return ort_layout_box(&longer, level, code).cells > ort_layout_box(layout, level, code).cells;
}

uint64_t ort_layout_code(const ort_layout *layout, const uint64_t *position) {
    uint64_t left[ORTHANT_MAX_DIMENSIONS], code = 0;
    for (unsigned d = 0; d < layout->dimensions; d++) left[d] = position[d];
    for (unsigned bit = 0; bit < layout->split_count; bit++) {
        code |= (left[layout->splits[bit]] & 1) << bit;
        left[layout->splits[bit]] >>= 1;
    }
    return code | left[layout->growing] << layout->split_count;
}

void ort_layout_write(const ort_layout *layout, ort_buffer *out) {
    ort_buffer_add_byte(out, layout->dimensions | layout->growing << 4);
    for (unsigned d = 0; d < layout->dimensions; d++) {
        ort_buffer_add_varint(out, layout->extent[d]);
        ort_buffer_add_varint(out, layout->leaf_shape[d]);
    }
    ort_buffer_add_byte(out, layout->split_count);
    ort_buffer_add(out, layout->splits, layout->split_count);
}

/* Counts of cells must not wrap, and every leaf must have a code. */
static bool is_sound(const ort_layout *layout) {
    unsigned halvings[ORTHANT_MAX_DIMENSIONS] = {0};
    double cells = 1;
    for (unsigned bit = 0; bit < layout->split_count; bit++) halvings[layout->splits[bit]]++;
    for (unsigned d = 0; d < layout->dimensions; d++) {
        cells *= (double)ORTHANT_MAX(layout->extent[d], 1);
        if (layout->leaf_shape[d] >> ORTHANT_MAX_LEVELS ||
            (d != layout->growing && halvings[d] < ort_layout_bits_along(layout, d)))
            return false;
    }
    return cells <= 0x1p60 && ort_layout_levels(layout) <= ORTHANT_MAX_LEVELS;
}

ort_layout ort_layout_read(ort_cursor *cursor) {
    unsigned head = ort_cursor_byte(cursor);
    ort_layout layout = {.dimensions = head & 15, .growing = head >> 4};
    if (layout.growing >= layout.dimensions || layout.dimensions > ORTHANT_MAX_DIMENSIONS) cursor->failed = true;
    for (unsigned d = 0; d < layout.dimensions && !cursor->failed; d++) {
        layout.extent[d] = ort_cursor_varint(cursor);
        layout.leaf_shape[d] = ort_cursor_varint(cursor);
        if (!layout.leaf_shape[d]) cursor->failed = true;
    }
    if (cursor->failed) return (ort_layout){0};
    layout.split_count = ort_cursor_byte(cursor);
    cursor->failed |= layout.split_count > ORTHANT_MAX_LEVELS;
    for (unsigned bit = 0; bit < layout.split_count && !cursor->failed; bit++)
        cursor->failed |= (layout.splits[bit] = ort_cursor_byte(cursor)) >= layout.dimensions;
    cursor->failed = cursor->failed || !is_sound(&layout);
    return cursor->failed ? (ort_layout){0} : layout;
}
