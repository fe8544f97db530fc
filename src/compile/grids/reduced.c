/* Answers counts, totals and means from an abstract of reduced resolution, where that is exact: if all that the query
 * takes from its coordinates is the same throughout each coarse cell, and its variables go nowhere but into sums.
 *
 * The finished program is moved onto the coarse cells. Each sink's value becomes the sum over a cell, and a further
 * input says of how many. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "compile/grids/grids.h"
#include "dataset/coarse.h"
#include "dataset/named.h"
#include "dataset/variable_reader.h"
#include "dataset/versions.h"

/* With infinities a sum of products is not the product of a sum. */
#define LARGEST_TERM 1e100

typedef struct node_facts {
    bool varies;      /* within a coarse cell */
    bool is_linear;   /* it is a * variable + b, where a and b do not vary */
    double magnitude; /* no value is larger, NaN aside */
} node_facts;

typedef struct reduction {
    const char *name;
    ort_layout layout;
    const uint64_t *edges[ORTHANT_MAX_DIMENSIONS]; /* by the loop's dimensions; NULL where it is not reduced */
    const ort_column **sums, **counts;             /* by stream */
} reduction;

static double larger_magnitude(double most, ort_type type, ort_scalar value) {
    return fmax(most, fabs(type == ORTHANT_FLOAT ? value.f : (double)value.i));
}

static double stream_magnitude(const ort_program *program, const ort_program_stream *stream) {
    double most = 0;
    if (stream->source == ORTHANT_FROM_AXIS && stream->along->table) {
        for (uint64_t i = 0; i < program->space.layout.extent[stream->along->dimension]; i++)
            most = larger_magnitude(most, stream->type, ort_scalar_at(stream->type, stream->along->table, i));
        return most;
    }
    if (!stream->column) return 0x1p63;
    const ort_abstract *all = &stream->column->streams->root.abstract;
    ort_type type = all->floats ? ORTHANT_FLOAT : ORTHANT_INT;
    return ort_abstract_known(all) ? larger_magnitude(larger_magnitude(0, type, all->min), type, all->max) : 0;
}

static double magnitude_of(const ort_program *program, const ort_node *node, const node_facts *facts) {
    double of[3] = {0};
    for (size_t i = 0; i < ORTHANT_COUNT(of); i++) of[i] = node->args[i] ? facts[node->args[i]->slot].magnitude : 0;
    switch (node->op) {
    case ORTHANT_CONSTANT: return larger_magnitude(0, node->type, node->value);
    case ORTHANT_COLUMN: return stream_magnitude(program, &program->streams[node->value.i]);
    case ORTHANT_GATHER:
    case ORTHANT_FNEG:
    case ORTHANT_FABS:
    case ORTHANT_BOOL_TO_INT:
    case ORTHANT_INT_TO_FLOAT: return of[0];
    case ORTHANT_SQRT: return sqrt(of[0]);
    case ORTHANT_SIN:
    case ORTHANT_COS: return 1;
    case ORTHANT_FADD:
    case ORTHANT_FSUB:
    case ORTHANT_OR:
    case ORTHANT_FIRST_FAULT: return of[0] + of[1];
    case ORTHANT_FMUL:
    case ORTHANT_AND: return isinf(of[0]) || isinf(of[1]) ? INFINITY : of[0] * of[1];
    case ORTHANT_FDIV:
        return node->args[1] && ort_is_constant(node->args[1]) && of[1] > 0 && isfinite(of[1]) ? of[0] / of[1]
                                                                                               : INFINITY;
    case ORTHANT_SELECT: return fmax(of[1], of[2]);
    case ORTHANT_FAULT: return of[0] == 0 ? 0 : 0x1p63;
    default: return node->type == ORTHANT_FLOAT ? INFINITY : node->type == ORTHANT_BOOL ? 1 : 0x1p63;
    }
}

static bool varies(const node_facts *facts, const ort_node *node) { return node && facts[node->slot].varies; }

static bool is_linear(const ort_node *node, const node_facts *facts) {
    const ort_node *a = node->args[0], *b = node->args[1];
    if (varies(facts, node->domain)) return false;
    switch (node->op) {
    case ORTHANT_COLUMN: return true;
    case ORTHANT_INT_TO_FLOAT:
    case ORTHANT_FNEG:
    case ORTHANT_GATHER:
    case ORTHANT_FDIV: return facts[a->slot].is_linear && !varies(facts, b);
    case ORTHANT_FADD:
    case ORTHANT_FSUB:
    case ORTHANT_FMUL: return varies(facts, a) != varies(facts, b) && facts[(varies(facts, a) ? a : b)->slot].is_linear;
    default: return false;
    }
}

static node_facts *study_nodes(ort_compiler *c) {
    const ort_program *program = c->program;
    node_facts *facts =
        ort_trap_memory(c->graph.trap, ort_arena_zeroed(c->graph.arena, program->node_count * sizeof *facts));
    for (size_t i = 0; i < program->node_count; i++) {
        const ort_node *node = program->nodes[i];
        bool is_read = node->op == ORTHANT_COLUMN && program->streams[node->value.i].source == ORTHANT_FROM_TREE;
        facts[i].varies = is_read || varies(facts, node->domain) || varies(facts, node->pool);
        for (int k = 0; k < ORTHANT_MAX_OPERANDS; k++) facts[i].varies |= varies(facts, node->args[k]);
        facts[i].is_linear = facts[i].varies && is_linear(node, facts);
        facts[i].magnitude = magnitude_of(program, node, facts);
        /* The sum of its values might overflow, however it is scaled afterwards. */
        if (!(facts[i].magnitude < LARGEST_TERM)) facts[i].magnitude = INFINITY;
    }
    return facts;
}

static bool has_only_sums(const ort_program *program) {
    bool walks = false;
    for (size_t i = 0; i < program->result_count; i++)
        if (!ort_result_kinds[program->results[i].kind].is_sum) return false;
    for (const ort_program_stream *stream = program->streams; stream < program->streams + program->stream_count;
         stream++) {
        if (stream->source == ORTHANT_FROM_POSITION || stream->source == ORTHANT_FROM_ANYWHERE) return false;
        walks |= stream->source == ORTHANT_FROM_TREE;
    }
    return walks;
}

/* A query that may fail must find its first failing cell. */
static bool is_summable(const ort_program *program, const node_facts *facts) {
    for (size_t i = 0; i < program->check_count; i++)
        if (facts[program->checks[i].fault->slot].magnitude != 0) return false;
    for (const ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        const ort_result_spec *spec = &program->results[sink->result];
        if (varies(facts, sink->domain)) return false;
        for (size_t i = 0; i < sink->input_count; i++) {
            const node_facts *input = &facts[sink->inputs[i].node->slot];
            bool is_value = spec->value_count && i == ort_key_inputs(spec);
            if (input->varies && !(is_value && input->is_linear)) return false;
            if (i >= ort_key_inputs(spec) && !(input->magnitude < LARGEST_TERM)) return false;
        }
    }
    return true;
}

static ort_status find_with_ending(ort_dataset *child, const char *name, const char *ending, const ort_column **out,
                                   ort_error *err) {
    size_t size = strlen(name) + strlen(ending) + 1;
    char *whole = ort_arena_zeroed(&child->arena, size);
    if (!whole) return ort_no_memory(err);
    snprintf(whole, size, "%s%s", name, ending);
    return ort_dataset_find(child, whole, out, err);
}

/* The program outlives the child's handle. */
static ort_status copy_column(ort_arena *arena, ort_dataset *child, const char *name, const char *ending,
                              const ort_column **out, ort_error *err) {
    const ort_column *found;
    ORTHANT_TRY(find_with_ending(child, name, ending, &found, err));
    if (!found) return ort_ref_damaged(child->store, &child->manifest, "an abstract lacks its sums", err);
    ort_column *copy = ort_arena_zeroed(arena, sizeof *copy + sizeof *copy->streams);
    if (!copy) return ort_no_memory(err);
    *copy = *found;
    copy->streams = memcpy(copy + 1, found->streams, sizeof *copy->streams);
    copy->attributes = "";
    *out = copy;
    return (copy->name = ort_arena_text(arena, found->name, strlen(found->name))) ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status read_edges(ort_program *program, ort_dataset *child, unsigned d, reduction *out, ort_error *err) {
    uint64_t length = out->layout.extent[d], fine = program->space.layout.extent[d];
    uint64_t *edges = ort_arena_zeroed(&program->arena, (length + 1) * sizeof *edges);
    const ort_column *steps;
    ort_variable_reader *reader;
    if (!edges) return ort_no_memory(err);
    ORTHANT_TRY(find_with_ending(child, program->space.dimensions[d].name, ORTHANT_STEPS_ENDING, &steps, err));
    bool is_sound = steps && steps->facts.rank == 1 && steps->layout.extent[0] == length;
    if (is_sound) {
        ORTHANT_TRY(ort_variable_reader_open(child->store, steps, &program->strings, 0, &reader, err));
        ort_box whole = ort_layout_whole(&steps->layout);
        ort_status status = ort_variable_read(reader, &whole, ORTHANT_DTYPE_INT64, edges + 1, NULL, err);
        ort_variable_reader_close(reader);
        ORTHANT_TRY(status);
    }
    for (uint64_t i = 1; i <= length && is_sound; i++)
        is_sound = edges[i] - 1 < fine && (edges[i] += edges[i - 1]) <= fine;
    out->edges[d] = edges;
    return is_sound && edges[length] == fine
               ? ORTHANT_OK
               : ort_ref_damaged(child->store, &child->manifest, "an abstract's steps do not add up", err);
}

static bool is_coarse_copy(const ort_program *program, const ort_column *column, const ort_layout *cut) {
    const ort_layout *own = &column->layout;
    bool fits = column->facts.rank == program->space.rank && own->dimensions == program->space.layout.dimensions &&
                own->growing == cut->growing && own->split_count == cut->split_count &&
                memcmp(own->splits, cut->splits, own->split_count) == 0;
    for (unsigned d = 0; fits && d < own->dimensions; d++)
        fits = own->extent[d] == cut->extent[d] && own->leaf_shape[d] == cut->leaf_shape[d] &&
               own->extent[d] <= program->space.layout.extent[d];
    return fits;
}

static ort_status load_reduction(ort_program *program, ort_dataset *child, reduction *out, ort_error *err) {
    for (size_t i = 0; i < program->stream_count; i++) {
        if (program->streams[i].source != ORTHANT_FROM_TREE) continue;
        const char *name = program->streams[i].column->name;
        ORTHANT_TRY(copy_column(&program->arena, child, name, ORTHANT_SUM_ENDING, &out->sums[i], err));
        ORTHANT_TRY(copy_column(&program->arena, child, name, ORTHANT_COUNT_ENDING, &out->counts[i], err));
        if (!out->layout.dimensions) out->layout = out->sums[i]->layout;
        if (!is_coarse_copy(program, out->sums[i], &out->layout) ||
            !is_coarse_copy(program, out->counts[i], &out->layout))
            return ort_ref_damaged(child->store, &child->manifest, "an abstract's sums do not fit its source", err);
    }
    for (unsigned d = 0; d < program->space.rank; d++)
        if (out->layout.extent[d] != program->space.layout.extent[d])
            ORTHANT_TRY(read_edges(program, child, d, out, err));
    return ORTHANT_OK;
}

static bool covers(ort_compiler *c, const ort_named *named) {
    const ort_program *program = c->program;
    if (strcmp(named->kind, ORTHANT_REDUCE_KIND) != 0 || named->child_count != 1) return false;
    bool is_current;
    ort_trap_check(c->graph.trap, ort_named_is_current(c->dataset, named, &is_current, c->graph.trap->err));
    for (const ort_program_stream *stream = program->streams; stream < program->streams + program->stream_count;
         stream++)
        if (stream->source == ORTHANT_FROM_TREE &&
            ort_find_variable(c, c->dataset, stream->column->name) != stream->column)
            return false;
    json_t *facts = json_loads(named->facts, 0, NULL);
    for (size_t i = 0; i < program->stream_count; i++)
        is_current &= program->streams[i].source != ORTHANT_FROM_TREE ||
                      json_object_get(json_object_get(facts, "averaged"), program->streams[i].column->name);
    json_decref(facts);
    return is_current;
}

static reduction open_reduction(ort_compiler *c, const ort_named *named) {
    ort_trap *trap = c->graph.trap;
    size_t size = c->program->stream_count * sizeof(void *);
    reduction found = {named->name, .sums = ort_graph_allocate(&c->graph, size),
                       .counts = ort_graph_allocate(&c->graph, size)};
    ort_dataset *child;
    ort_trap_check(trap, ort_version_open(c->dataset->store, named->children, &child, trap->err));
    ort_status status = load_reduction(c->program, child, &found, trap->err);
    ort_dataset_close(child);
    ort_trap_check(trap, status);
    return found;
}

/* Whether a table along a dimension of the loop is the same throughout each coarse step. With `narrows`, it is then
 * replaced with one of those steps. */
static bool take_table(ort_compiler *c, const reduction *by, int dimension, const void **table, size_t size,
                       bool narrows) {
    const uint64_t *edges = dimension < 0 ? NULL : by->edges[dimension];
    const uint8_t *fine = *table;
    if (!edges || !fine) return !edges;
    uint64_t length = by->layout.extent[dimension];
    uint8_t *coarse = narrows ? ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, length * size)) : NULL;
    for (uint64_t i = 0; i < length; i++) {
        const uint8_t *first = fine + edges[i] * size;
        if (memcmp(first, first + size, (edges[i + 1] - edges[i] - 1) * size) != 0) return false;
        if (coarse) memcpy(coarse + i * size, first, size);
    }
    if (coarse) *table = coarse;
    return true;
}

static bool take_tables(ort_compiler *c, const reduction *by, bool narrows) {
    ort_program *program = c->program;
    bool fits = true;
    for (ort_program_stream *stream = program->streams; stream < program->streams + program->stream_count; stream++) {
        bool is_axis = stream->source == ORTHANT_FROM_AXIS;
        unsigned count = is_axis ? 1 : stream->source == ORTHANT_FROM_INDICES ? stream->column->facts.rank : 0;
        for (ort_along *along = stream->along; along < stream->along + count; along++)
            fits = fits && take_table(c, by, along->dimension, &along->table,
                                      is_axis ? ort_type_size(stream->type) : sizeof(int64_t), narrows);
    }
    for (size_t i = 0; i < program->result_count; i++) {
        ort_lattice *lattice = (ort_lattice *)program->results[i].lattice;
        for (int d = 0; lattice && d < (int)program->space.rank; d++)
            fits = fits && (!lattice->terms[d] ||
                            take_table(c, by, d, (const void **)&lattice->terms[d], sizeof(int32_t), narrows));
    }
    return fits;
}

typedef struct moving {
    ort_compiler *c;
    const node_facts *facts;
    ort_node **sums, **counts; /* by stream */
    ort_node *cell_size;
} moving;

static ort_node *add_stream(ort_compiler *c, ort_program_stream stream) {
    ort_program *program = c->program;
    stream.parent = -1;
    stream.type = ORTHANT_FLOAT;
    program->streams = ort_grow(c, program->streams, program->stream_count, sizeof stream);
    program->streams[program->stream_count] = stream;
    return ort_graph_node(&c->graph, &(ort_node){ORTHANT_COLUMN, ORTHANT_FLOAT, .domain = c->graph.rows,
                                                 .value.i = (int64_t)program->stream_count++});
}

static ort_node *combine(ort_compiler *c, int op, ort_node *domain, ort_node *a, ort_node *b) {
    return ort_graph_node(&c->graph, &(ort_node){op, ORTHANT_FLOAT, .domain = domain, .args = {a, b}});
}

static ort_node *cell_size_of(ort_compiler *c, const reduction *by) {
    ort_node *product = NULL;
    for (unsigned d = 0; d < by->layout.dimensions; d++) {
        if (!by->edges[d]) continue;
        double *steps =
            ort_trap_memory(c->graph.trap, ort_arena_vector(c->graph.arena, by->layout.extent[d] * sizeof *steps));
        for (uint64_t i = 0; i < by->layout.extent[d]; i++) steps[i] = (double)(by->edges[d][i + 1] - by->edges[d][i]);
        ort_node *along = add_stream(c, (ort_program_stream){.source = ORTHANT_FROM_AXIS, .along = {{(int)d, steps}}});
        product = product ? combine(c, ORTHANT_FMUL, c->graph.rows, product, along) : along;
    }
    return product;
}

/* How many values a linear node, or one that does not vary, has in each coarse cell. */
static ort_node *count_of(const moving *self, const ort_node *node) {
    if (!varies(self->facts, node)) return self->cell_size;
    while (node->op != ORTHANT_COLUMN) node = node->args[varies(self->facts, node->args[0]) ? 0 : 1];
    return self->counts[node->value.i];
}

/* Their sum, in `domain`, which is the node's unless that is a constant. */
static ort_node *sum_of(const moving *self, ort_node *node, ort_node *domain, ort_node *count) {
    ort_compiler *c = self->c;
    if (!varies(self->facts, node)) return combine(c, ORTHANT_FMUL, domain, ort_lift(&c->graph, count, domain), node);
    if (node->op == ORTHANT_COLUMN) return self->sums[node->value.i];
    if (node->op == ORTHANT_INT_TO_FLOAT) return sum_of(self, node->args[0], domain, count);
    bool adds = node->op == ORTHANT_FADD || node->op == ORTHANT_FSUB;
    ort_node *args[] = {node->args[0], node->args[1]};
    for (size_t i = 0; i < ORTHANT_COUNT(args); i++)
        if (adds || varies(self->facts, args[i]))
            args[i] = sum_of(self, args[i], node->op == ORTHANT_GATHER ? args[i]->domain : domain, count);
    return combine(c, node->op, domain, args[0], args[1]);
}

static void move_program(ort_compiler *c, const node_facts *facts, const reduction *by) {
    ort_program *program = c->program;
    size_t streams = program->stream_count;
    take_tables(c, by, true);
    moving self = {c, facts, ort_graph_allocate(&c->graph, streams * sizeof(void *)),
                   ort_graph_allocate(&c->graph, streams * sizeof(void *)), cell_size_of(c, by)};
    for (size_t i = 0; i < streams; i++) {
        program->streams[i].used = false;
        if (!by->sums[i]) continue;
        self.sums[i] = add_stream(c, (ort_program_stream){by->sums[i], .store = c->dataset->store});
        self.counts[i] = add_stream(c, (ort_program_stream){by->counts[i], .store = c->dataset->store});
    }
    for (ort_sink *sink = program->sinks; sink < program->sinks + program->sink_count; sink++) {
        const ort_result_spec *spec = &program->results[sink->result];
        ort_input *value = spec->value_count ? &sink->inputs[ort_key_inputs(spec)] : NULL;
        ort_node *count = count_of(&self, value ? value->node : NULL);
        if (value) value->node = sum_of(&self, value->node, sink->domain, count);
        sink->inputs = ort_grow(c, sink->inputs, sink->input_count, sizeof *sink->inputs);
        sink->inputs[sink->input_count++] = (ort_input){ort_lift(&c->graph, count, sink->domain), sink->domain};
    }
    program->check_count = 0;
    program->space.layout = by->layout;
    program->space.is_reduced = true;
    for (unsigned d = 0; d < program->space.rank; d++) program->space.dimensions[d].edges = by->edges[d];
    program->answering_abstract = ort_print(c, "%s", by->name);
    ort_program_finish(program, &c->graph, ort_make_stream, c);
}

void ort_plan_reduced(ort_compiler *c) {
    if (c->options->no_prune || c->options->approximate || !c->dataset->named_list.size || !has_only_sums(c->program))
        return;
    const node_facts *facts = study_nodes(c);
    if (!is_summable(c->program, facts)) return;
    const ort_named *named;
    size_t count;
    ort_trap_check(c->graph.trap, ort_named_list(c->dataset, &named, &count, c->graph.trap->err));
    /* A sum takes more room than a value, so a slight reduction does not pay. */
    reduction best = {0};
    uint64_t most_cells = ort_layout_whole(&c->program->space.layout).cells / 2;
    for (size_t i = 0; i < count; i++) {
        if (!covers(c, &named[i])) continue;
        reduction found = open_reduction(c, &named[i]);
        uint64_t cells = ort_layout_whole(&found.layout).cells;
        if (!cells || cells > most_cells || !take_tables(c, &found, false)) continue;
        best = found;
        most_cells = cells - 1;
    }
    if (best.name) move_program(c, facts, &best);
}
