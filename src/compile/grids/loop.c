/* A query on a grid loops over the dimensions that it mentions, so they are known only at its end. Then the loop
 * takes the leaves of a variable that has them all, and every read becomes a stream. */
#include <string.h>

#include "compile/grids/grids.h"

ort_node *ort_axis_index(ort_compiler *c, size_t dimension) {
    ort_node *index = ort_graph_node(
        &c->graph, &(ort_node){ORTHANT_AXIS, ORTHANT_INT, .domain = c->graph.rows, .value.i = (int64_t)dimension});
    if (index->spans) return index;
    index->spans = ort_dimension_bit(dimension);
    index->steps = c->dataset->dimensions[dimension].length;
    index->axis = index->steps <= ORTHANT_MAX_AXIS_STEPS ? index : NULL;
    c->axes = ort_grow(c, c->axes, c->axis_count, sizeof *c->axes);
    c->axes[c->axis_count++] = (uint16_t)dimension;
    return index;
}

static uint64_t cells_of(const ort_column *variable) { return ort_layout_whole(&variable->layout).cells; }

void ort_mention(ort_compiler *c, const ort_column *variable) {
    const ort_column *best = c->largest_mentioned;
    for (unsigned d = 0; d < variable->facts.rank; d++) ort_axis_index(c, variable->facts.dimensions[d]);
    if (!best || variable->facts.rank > best->facts.rank) c->largest_mentioned = variable;
}

int ort_loop_position(const ort_compiler *c, size_t dimension) {
    const ort_loop_space *space = &c->program->space;
    for (unsigned d = 0; d < space->rank; d++)
        if (space->dimensions[d].number == dimension) return (int)d;
    return -1;
}

static void add_dimension(ort_compiler *c, uint16_t number) {
    ort_loop_space *space = &c->program->space;
    if (ort_loop_position(c, number) >= 0) return;
    if (space->rank == ORTHANT_MAX_DIMENSIONS)
        ort_graph_refuse_limit(&c->graph, "split the query in two", "the loop is past the limit of %d dimensions",
                               ORTHANT_MAX_DIMENSIONS);
    space->dimensions[space->rank++] =
        (ort_loop_dimension){ort_print(c, "%s", c->dataset->dimensions[number].name), number, .type = ORTHANT_INT};
}

static void mention_largest(ort_compiler *c) {
    const ort_column *largest = NULL;
    for (size_t i = 0; i < c->dataset->column_count; i++) {
        const ort_column *variable = ort_column_at(c, c->dataset, i);
        if (!largest || cells_of(variable) > cells_of(largest) ||
            (cells_of(variable) == cells_of(largest) && variable->facts.position < largest->facts.position))
            largest = variable;
    }
    if (largest) ort_mention(c, largest);
}

static void order_dimensions(ort_compiler *c) {
    const ort_column *largest = c->largest_mentioned;
    for (unsigned d = 0; largest && d < largest->facts.rank; d++) add_dimension(c, largest->facts.dimensions[d]);
    for (size_t i = 0; i < c->axis_count; i++) add_dimension(c, c->axes[i]);
}

static ort_layout plain_layout(ort_compiler *c) {
    enum { CELLS = 4096, SIDE = 64 };
    const ort_loop_space *space = &c->program->space;
    uint64_t extent[ORTHANT_MAX_DIMENSIONS] = {1}, leaf[ORTHANT_MAX_DIMENSIONS] = {1}, room = CELLS;
    double cells = 1;
    for (unsigned d = space->rank; d--; room /= leaf[d]) {
        cells *= (double)(extent[d] = c->dataset->dimensions[space->dimensions[d].number].length);
        leaf[d] = ORTHANT_MAX(ORTHANT_MIN(extent[d], d && d + 1 == space->rank ? SIDE : room), 1);
    }
    if (cells > ORTHANT_MAX_LOOP_CELLS)
        ort_graph_refuse_limit(&c->graph, "variables on different dimensions multiply; query them apart",
                               "the loop is past the limit of %g cells", ORTHANT_MAX_LOOP_CELLS);
    return ort_layout_make(ORTHANT_MAX(space->rank, 1), extent, leaf);
}

void ort_choose_loop(ort_compiler *c) {
    ort_loop_space *space = &c->program->space;
    space->layout = c->dataset->layout;
    if (!(space->is_grid = c->dataset->is_grid)) return;
    if (!c->largest_mentioned && !c->axis_count) mention_largest(c);
    order_dimensions(c);
    const ort_column *leader = c->largest_mentioned;
    bool has_all = leader && leader->facts.rank == space->rank;
    for (unsigned d = 0; has_all && d < space->rank; d++)
        has_all = leader->facts.dimensions[d] == space->dimensions[d].number;
    space->layout = has_all ? leader->layout : plain_layout(c);
}

static ort_along along_of(ort_compiler *c, ort_node *node) {
    if (node->op == ORTHANT_AXIS) return (ort_along){ort_loop_position(c, (size_t)node->value.i), NULL};
    return (ort_along){node->axis ? ort_loop_position(c, (size_t)node->axis->value.i) : -1,
                       ort_table_along(&c->graph, node)};
}

static bool same_layout(ort_compiler *c, const ort_layout *a, const ort_layout *b) {
    ort_buffer first = {0}, second = {0};
    ort_layout_write(a, &first);
    ort_layout_write(b, &second);
    bool failed = first.failed || second.failed,
         same = !failed && first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;
    ort_buffer_free(&first);
    ort_buffer_free(&second);
    ort_trap_memory(c->graph.trap, failed ? NULL : c);
    return same;
}

static bool is_identity(const ort_along *along, unsigned dimension, uint64_t length) {
    bool same = along->dimension == (int)dimension;
    for (size_t i = 0; same && along->table && i < length; i++) same = ((const int64_t *)along->table)[i] == (int64_t)i;
    return same;
}

/* A variable that is cut as the loop is, in whichever dataset, is walked with it, and so can prune. */
static void describe_variable(ort_compiler *c, const ort_node *node, ort_program_stream *stream) {
    const ort_variable_access *access = node->value.p;
    const ort_layout *loop = &c->program->space.layout;
    stream->column = access->variable;
    stream->store = access->dataset->store;
    stream->source = ORTHANT_FROM_ANYWHERE;
    if (node->op == ORTHANT_CELL_AT) return;
    bool walks = c->dataset->is_grid && access->variable->facts.rank && same_layout(c, loop, &access->variable->layout);
    for (unsigned d = 0; d < access->variable->facts.rank; d++) {
        stream->along[d] = along_of(c, access->indices[d]);
        walks = walks && is_identity(&stream->along[d], d, loop->extent[d]);
    }
    stream->source = walks ? ORTHANT_FROM_TREE : ORTHANT_FROM_INDICES;
}

int64_t ort_make_stream(void *compiler, ort_node *node) {
    ort_compiler *c = compiler;
    ort_program *program = c->program;
    ort_program_stream stream = {.parent = -1, .type = node->type, .source = ORTHANT_FROM_POSITION};
    if (node->op == ORTHANT_VARIABLE || node->op == ORTHANT_CELL_AT) {
        describe_variable(c, node, &stream);
    } else if (node->op != ORTHANT_ROW_NUMBER) {
        stream.source = ORTHANT_FROM_AXIS;
        stream.along[0] = along_of(c, node);
    }
    program->streams = ort_grow(c, program->streams, program->stream_count, sizeof stream);
    program->streams[program->stream_count] = stream;
    return (int64_t)program->stream_count++;
}
