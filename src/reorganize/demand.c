#include "reorganize/demand.h"

#include <string.h>

#include "exec/prepared.h"
#include "reorganize/trace.h"

static void close_dataset(void *dataset) { ort_dataset_close(dataset); }
static void free_pruner(void *pruner) { ort_pruner_free(pruner); }

static void enter(const ort_demand *loop, ort_orthant *room, const ort_box *box) {
    *room = (ort_orthant){*box, loop->roots, ort_layout_whole(loop->layout).cells};
    ort_pruner_enter(loop->pruner, room);
}

bool ort_demand_reads(const ort_demand *demand, const ort_box *box) {
    for (unsigned d = 0; d < demand->layout->dimensions; d++)
        if (demand->wanted[d] && demand->wanted[d][box->start[d] + box->size[d]] == demand->wanted[d][box->start[d]])
            return false;
    if (!demand->pruner) return true;
    ort_orthant orthant;
    enter(demand, &orthant, box);
    return ort_must_read(demand->pruner);
}

/* Turns a flag for each step, from the second item on, into running counts. */
static const uint32_t *summed(uint32_t *flags, uint64_t steps) {
    for (uint64_t i = 0; i < steps; i++) flags[i + 1] += flags[i];
    return flags;
}

static const uint32_t *steps_reached(ort_scope *scope, const ort_demand *loop, unsigned dimension) {
    ort_box slice = ort_layout_whole(loop->layout);
    uint64_t steps = loop->layout->extent[dimension];
    if (!slice.cells || steps > ORTHANT_MAX_AXIS_STEPS) return NULL;
    uint32_t *flags = ort_scope_zeroed(scope, steps + 1, sizeof *flags);
    slice.cells /= steps;
    slice.size[dimension] = 1;
    for (uint64_t step = 0; step < steps; step++) {
        ort_orthant orthant;
        slice.start[dimension] = step;
        enter(loop, &orthant, &slice);
        flags[step + 1] = ort_prune_reach(loop->pruner) != ORTHANT_NEVER;
    }
    return summed(flags, steps);
}

/* Of a variable's dimension, which is read at the indices `along` the loop. */
static const uint32_t *steps_joined(ort_scope *scope, const ort_demand *loop, ort_along along, uint64_t extent) {
    if (extent > ORTHANT_MAX_AXIS_STEPS) return NULL;
    uint32_t *flags = ort_scope_zeroed(scope, extent + 1, sizeof *flags);
    const uint32_t *reached = along.dimension < 0 ? NULL : loop->wanted[along.dimension];
    for (uint64_t step = 0; step < (along.dimension < 0 ? 1 : loop->layout->extent[along.dimension]); step++) {
        uint64_t index = along.table ? (uint64_t)((const int64_t *)along.table)[step] : step;
        if (index < extent && (!reached || reached[step + 1] > reached[step])) flags[index + 1] = 1;
    }
    return summed(flags, extent);
}

static bool has_values_in_conditions(ort_scope *scope, const ort_program *program) {
    bool *stored = ort_scope_zeroed(scope, program->node_count, sizeof *stored), found = false;
    for (size_t i = 0; i < program->node_count; i++) {
        const ort_node *node = program->nodes[i];
        if (node->op == ORTHANT_COLUMN || node->op == ORTHANT_STATE)
            stored[i] = program->streams[node->value.i].source == ORTHANT_FROM_TREE;
        for (int a = 0; a < ORTHANT_MAX_OPERANDS && node->args[a]; a++) stored[i] |= stored[node->args[a]->slot];
        found |= stored[i] && ort_is_domain(node);
    }
    for (size_t i = 0; i < program->check_count; i++) found |= stored[program->checks[i].fault->slot];
    return found;
}

static ort_demand loop_of(ort_scope *scope, const ort_program *program) {
    static const ort_entry none;
    ort_demand loop = {&program->space.layout, ort_scope_zeroed(scope, program->stream_count, sizeof(ort_need)),
                       .pruner = ort_scope_zeroed(scope, 1, sizeof(ort_pruner)),
                       .roots = ort_scope_zeroed(scope, program->stream_count, sizeof(ort_entry *)),
                       .prunes_by_values = has_values_in_conditions(scope, program)};
    ort_scope_defer(scope, free_pruner, loop.pruner);
    ORTHANT_DO(scope, ort_pruner_init(loop.pruner, program, true, ort_scope_error(scope)));
    for (size_t i = 0; i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        loop.roots[i] = ort_stream_is_walked(stream) ? &stream->column->streams[stream->level].root : &none;
    }
    for (unsigned d = 0; program->space.is_grid && d < program->space.rank; d++)
        loop.wanted[d] = steps_reached(scope, &loop, d);
    return loop;
}

static ort_need need_of(ort_scope *scope, ort_dataset *dataset, const ort_program *program, size_t number) {
    const ort_program_stream *stream = &program->streams[number];
    const ort_abstract *all = &stream->column->streams[stream->level].root.abstract;
    uint64_t cells = dataset->is_grid ? ort_layout_whole(&stream->column->layout).cells : ort_dataset_rows(dataset);
    ort_need need = {stream->column, 0, number, (double)all->bytes / (double)ORTHANT_MAX(cells, 1), 1};
    ORTHANT_DO(scope, ort_dataset_seek(dataset, stream->column->name, &need.position, ort_scope_error(scope)));
    if (need.position == dataset->column_count || ort_scope_column(scope, dataset, need.position) != stream->column)
        need.position = ORTHANT_FOREIGN;
    return need;
}

static ort_demand join_of(ort_scope *scope, const ort_demand *loop, const ort_need *need) {
    const ort_program_stream *stream = &loop->pruner->program->streams[need->stream];
    ort_demand join = {&need->column->layout, ort_scope_copy(scope, need, sizeof *need), 1};
    for (unsigned d = 0; d < need->column->facts.rank && stream->source != ORTHANT_FROM_ANYWHERE; d++)
        join.wanted[d] = stream->source == ORTHANT_FROM_TREE
                             ? loop->wanted[d]
                             : steps_joined(scope, loop, stream->along[d], join.layout->extent[d]);
    return join;
}

static uint64_t bytes_read(const ort_dataset *dataset, const ort_query_options *options) {
    uint64_t bytes = dataset->store->bytes_read;
    for (size_t i = 0; i < options->other_count; i++) bytes += options->others[i].dataset->store->bytes_read;
    return bytes;
}

ort_query_demands ort_demands_of(ort_scope *scope, ort_dataset *dataset, const ort_anticipated *query) {
    ort_error *err = ort_scope_error(scope);
    uint64_t read_before = bytes_read(dataset, &query->options);
    ort_dataset *fresh; /* which has loaded nothing yet, like a query's own */
    ORTHANT_DO(scope, ort_dataset_open_in(dataset->store, dataset->version, &fresh, err));
    ort_scope_defer(scope, close_dataset, fresh);
    ort_program *program =
        ort_last_pass(ort_scope_prepare(scope, fresh, query->text, ORTHANT_GOAL_RESULTS, &query->options))->program;
    ort_query_demands out = {query->options.name, (double)(bytes_read(dataset, &query->options) - read_before),
                             loop_of(scope, program),
                             ort_scope_zeroed(scope, program->stream_count, sizeof(ort_demand))};
    for (size_t i = 0; i < program->stream_count; i++) {
        const ort_program_stream *stream = &program->streams[i];
        if (!stream->used || !stream->column || stream->source == ORTHANT_FROM_AXIS) continue;
        ort_need need = need_of(scope, fresh, program, i);
        /* Another grid is walked with the loop only for as long as both are cut alike. */
        if (ort_stream_is_walked(stream) && need.position != ORTHANT_FOREIGN)
            out.loop.needs[out.loop.need_count++] = need;
        else out.joins[out.join_count++] = join_of(scope, &out.loop, &need);
    }
    ort_trace(scope, fresh, query, &out.loop);
    return out;
}
