#include "exec/approx/originals.h"

double ort_largest_error(const ort_program *program) {
    double error = 0;
    for (size_t i = 0; i < program->stream_count; i++)
        error = ORTHANT_MAX(error, ort_stream_error(&program->streams[i]));
    return error;
}

static ort_interval original_of(ort_leaf *leaf, const ort_node *column, size_t cell) {
    size_t number = (size_t)column->value.i;
    const ort_program_stream *planned = &leaf->program->streams[number];
    const ort_leaf_stream *stream = ort_leaf_get(leaf, number);
    size_t size = ort_dtype_size(stream->values.dtype);
    const uint8_t *stored = (const uint8_t *)stream->values.data + cell * size;
    ort_scalar room[ORTHANT_PADDING / sizeof(ort_scalar)];
    bool as_it_is = size == ort_type_size(column->type);
    if (!as_it_is) leaf->codec.kernels->load(1, stream->values.dtype, stored, NULL, column->type, room);
    ort_scalar value = ort_scalar_at(column->type, as_it_is ? (const void *)stored : room, 0);
    value.i += stream->base;
    bool is_walked = planned->source == ORTHANT_FROM_TREE;
    double error =
        is_walked ? leaf->run->pages[number].children[leaf->index].abstract.error : ort_stream_error(planned);
    return ort_interval_widen(ort_interval_of_one(column->type, value), error);
}

static void look_up(ort_leaf *leaf, ort_pruner *pruner, const ort_node *node) {
    const ort_program_stream *planned = &leaf->program->streams[node->value.i];
    ort_interval position = ort_prune_range(pruner, node->args[0]);
    if (position.low.i != position.high.i) return;
    ort_scalar value;
    leaf->was_read = true;
    ort_join_positions(&leaf->joins, planned, 1, &position.low.i, &value);
    ort_pruner_assume(pruner, node,
                      ort_interval_widen(ort_interval_of_one(node->type, value), ort_stream_error(planned)));
}

/* The items of a row's lists keep the intervals of the leaf. */
void ort_enter_original_cell(ort_leaf *leaf, ort_pruner *pruner, size_t cell) {
    const ort_program *program = pruner->program;
    ort_pruner_enter(pruner, pruner->orthant);
    for (ort_node **node = program->nodes; node < program->nodes + program->node_count; node++)
        if ((*node)->op == ORTHANT_CELL_AT) look_up(leaf, pruner, *node);
        else if ((*node)->op == ORTHANT_COLUMN && !program->streams[(*node)->value.i].level)
            ort_pruner_assume(pruner, *node, original_of(leaf, *node, cell));
}
