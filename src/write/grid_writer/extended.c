#include "write/grid_writer/extended.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool covers_all(const ort_layout *layout, const uint64_t *node) {
    for (unsigned d = 0; d < layout->dimensions; d++)
        if (d != layout->growing && node[d] < layout->extent[d]) return false;
    return true;
}

static ort_status check_join(const ort_layout *layout, const char *const *names, const uint64_t *node, size_t chosen,
                             ort_error *err) {
    if (chosen >= layout->dimensions)
        return ort_fail(err, ORTHANT_INVALID, "it chose dimension number %zu, and there are %u", chosen,
                        layout->dimensions);
    if (chosen != layout->growing && node[chosen] >= layout->extent[chosen])
        return ort_fail(err, ORTHANT_INVALID, "it chose '%s', which the node covers already", names[chosen]);
    if (layout->split_count == ORTHANT_MAX_LEVELS || node[chosen] > UINT64_MAX / 2)
        return ort_fail(err, ORTHANT_INVALID, "its tree does not cover the variable within %d levels",
                        ORTHANT_MAX_LEVELS);
    return ORTHANT_OK;
}

ort_status ort_ask_scheme(const ort_extension *scheme, const ort_dimension *dimensions, const ort_variable_facts *facts,
                          ort_layout *layout, ort_error *err) {
    const char *names[ORTHANT_MAX_DIMENSIONS] = {0};
    uint64_t node[ORTHANT_MAX_DIMENSIONS];
    for (unsigned d = 0; d < facts->rank; d++) names[d] = dimensions[facts->dimensions[d]].name;
    memcpy(node, layout->leaf_shape, sizeof node);
    for (layout->split_count = 0; !covers_all(layout, node);) {
        size_t chosen = SIZE_MAX;
        ORTHANT_TRY(ORTHANT_EXTENSION_CALL(scheme, ort_scheme, join, err, layout->dimensions, names, layout->growing,
                                           layout->extent, node, &chosen));
        ORTHANT_TRY(ort_extension_blame(scheme, check_join(layout, names, node, chosen, err), err));
        node[chosen] *= 2;
        layout->splits[layout->split_count++] = (uint8_t)chosen;
    }
    return ORTHANT_OK;
}

ort_status ort_ask_criterion(const ort_extension *criterion, const char *variable, const ort_abstract *node,
                             bool *splits, ort_error *err) {
    ort_abstract floats = *node;
    ort_abstract_to_floats(&floats);
    uint64_t known = ort_abstract_known(node);
    ort_node_summary summary = {variable, node->values, node->values - known, NAN, NAN, NAN};
    if (known) summary.min = floats.min.f, summary.max = floats.max.f, summary.mean = node->sum / (double)known;
    *splits = true;
    return ORTHANT_EXTENSION_CALL(criterion, ort_criterion, splits, err, &summary, splits);
}

static int rising(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static ort_status check_distinct(const uint64_t *codes, size_t count, uint64_t *room, ort_error *err) {
    qsort(memcpy(room, codes, count * sizeof *room), count, sizeof *room, rising);
    for (size_t i = 1; i < count; i++)
        if (room[i] == room[i - 1])
            return ort_fail(err, ORTHANT_INVALID, "it gave two leaves the same code, %" PRIu64, room[i]);
    return ORTHANT_OK;
}

ort_status ort_ask_location_code(const ort_extension *code, const ort_layout *layout, const ort_box *node,
                                 uint64_t *keys, size_t count, ort_error *err) {
    size_t rank = layout->dimensions;
    uint64_t shape[ORTHANT_MAX_DIMENSIONS], *positions = calloc(count * rank + 1, sizeof *positions);
    if (!positions) return ort_no_memory(err);
    for (size_t d = 0; d < rank; d++) shape[d] = (node->size[d] - 1) / layout->leaf_shape[d] + 1;
    for (size_t i = 0; i < count; i++) {
        ort_box leaf = ort_layout_box(layout, 0, keys[i]);
        for (size_t d = 0; d < rank; d++)
            positions[i * rank + d] = (leaf.start[d] - node->start[d]) / layout->leaf_shape[d];
    }
    memset(keys, 0, count * sizeof *keys);
    ort_status status =
        ORTHANT_EXTENSION_CALL(code, ort_location_code, encode, err, rank, shape, count, positions, keys);
    if (status == ORTHANT_OK) status = ort_extension_blame(code, check_distinct(keys, count, positions, err), err);
    free(positions);
    return status;
}
