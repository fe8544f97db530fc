/* Names that the dataset gives meaning: columns, groups of them, and collections. */
#include <string.h>

#include "compile/deferred.h"
#include "compile/operations.h"
#include "dataset/collections.h"
#include "plan/memo.h"

static const ort_column *find_column(ort_compiler *c, const char *name) {
    return ort_want_column(c, c->dataset, ort_column_by_name(c, c->dataset, name));
}

static int stream_of(ort_compiler *c, const ort_column *column, unsigned level);

/* Lengths that are the same are one stream, so the columns of a collection share its domain. */
static int choose_stream(ort_compiler *c, const ort_column *column, unsigned level) {
    ort_program *program = c->program;
    int parent = level ? stream_of(c, column, level - 1) : -1;
    bool lengths = level < column->depth;
    for (size_t i = 0; lengths && !ort_is_deferred(column) && i < program->stream_count; i++) {
        const ort_program_stream *known = &program->streams[i];
        if (known->level == level && known->parent == parent && ort_stream_holds_lengths(known) &&
            known->column->streams[level].digest == column->streams[level].digest)
            return (int)i;
    }
    ort_node *domain = c->graph.rows;
    if (level)
        domain = ort_expand(
            &c->graph, program->streams[parent].domain,
            ort_graph_node(&c->graph, &(ort_node){ORTHANT_COLUMN, ORTHANT_INT,
                                                  .domain = program->streams[parent].domain, .value.i = parent}));
    program->streams = ort_grow(c, program->streams, program->stream_count, sizeof *program->streams);
    program->streams[program->stream_count] =
        (ort_program_stream){column, level,
                             parent, lengths ? ORTHANT_INT : ort_dtype_read_as(column->dtype),
                             domain, .store = c->dataset->store};
    return (int)program->stream_count++;
}

static int stream_of(ort_compiler *c, const ort_column *column, unsigned level) {
    size_t *known = &ort_memo_at(&c->graph, (ort_memo_key){ORTHANT_MEMO_STREAM, column, .number = level})->number;
    if (!*known) *known = 1 + (size_t)choose_stream(c, column, level);
    return (int)*known - 1;
}

static ort_node *stream_node(ort_compiler *c, ort_op op, const ort_column *column, unsigned level) {
    int number = stream_of(c, column, level);
    const ort_program_stream *stream = &c->program->streams[number];
    return ort_graph_node(&c->graph, &(ort_node){(int)op, op == ORTHANT_STATE ? ORTHANT_INT : stream->type,
                                                 .domain = stream->domain, .value.i = number});
}

static ort_node *domain_of(ort_compiler *c, const ort_column *column, unsigned level) {
    return level ? stream_node(c, ORTHANT_COLUMN, column, level)->domain : c->graph.rows;
}

/* NULL if every value can be read. */
static ort_node *states_of(ort_compiler *c, const ort_column *column, unsigned level) {
    ort_abstract all = column->streams[level].root.abstract;
    if (ort_dtype_read_as(column->dtype) == ORTHANT_FLOAT) all.nulls = all.oversize = 0; /* both are read as floats */
    return !ort_is_deferred(column) && ort_abstract_has_gaps(&all, level ? 0 : ort_dataset_rows(c->dataset))
               ? stream_node(c, ORTHANT_STATE, column, level)
               : NULL;
}

/* The column's value for each item at `level`, which must be `here`. */
static ort_val read_level(ort_compiler *c, const ort_column *column, unsigned level) {
    ort_node *states = states_of(c, column, level), *fault = NULL;
    if (states)
        fault = ort_fault_with(c, MAP(c, ORTHANT_INE, states, INT(c, ORTHANT_PRESENT)), states,
                               (ort_site){ORTHANT_SITE_COLUMN, .text = column->name});
    if (level == column->depth)
        return ort_value_make(c,
                              &(ort_value){ORTHANT_VALUE_SCALAR, fault, stream_node(c, ORTHANT_COLUMN, column, level),
                                           .precision = ort_stored_precision(column)});
    ort_node *home = c->here.domain, *pool = c->here.domain = domain_of(c, column, level + 1);
    ort_val element = read_level(c, column, level + 1);
    c->here.domain = home;
    ort_value list = *ort_list_over(c, pool, element, fault);
    list.name = column->name;
    return ort_value_make(c, &list);
}

/* The column's value for each item of the leader's lists at `depth`. If the two are not known to have the
 * same lengths, each row is checked. */
static ort_val read_along(ort_compiler *c, const ort_column *column, const ort_column *leader, unsigned depth) {
    ort_node *before = c->here.domain;
    c->here.domain = c->graph.rows;
    ort_val v = read_level(c, column, 0);
    for (unsigned level = 0; level < depth && v->kind == ORTHANT_VALUE_SPAN; level++) {
        ort_node *pool = domain_of(c, leader, level + 1), *differs = MAP(c, ORTHANT_INE, v->node, pool->args[0]),
                 *fault = v->fault;
        if (!ort_is_int(differs, false))
            fault = ort_first_fault(
                c, fault,
                ort_fault(c, differs, ort_print(c, "'%s' and '%s' have different lengths", column->name, leader->name),
                          "they are no collection: loop over each by its full name"));
        c->here.domain = pool;
        v = ort_taint(c, ort_items_along(c, v, pool, ORTHANT_NARROWS), fault);
    }
    c->here.domain = before;
    return v;
}

static ort_members columns_under(ort_compiler *c, const char *name) {
    ort_members found;
    ort_trap *trap = c->graph.trap;
    ort_trap_check(trap, ort_dataset_seek(c->dataset, ort_print(c, "%s_", name), &found.first, trap->err));
    ort_trap_check(trap, ort_dataset_seek(c->dataset, ort_print(c, "%s%c", name, '_' + 1), &found.end, trap->err));
    return found;
}

static const ort_column *choose_leader(ort_compiler *c, const char *name, ort_members members, unsigned depth) {
    const ort_column *leader;
    ort_trap_check(c->graph.trap, ort_collection_leader(c->dataset, name, members, depth, &leader, c->graph.trap->err));
    ort_want_lengths(c, name, members.first, members.end, depth, leader);
    return leader;
}

static ort_val stored_record(ort_compiler *c, const char *name, const ort_column *leader, unsigned depth) {
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_STORED, .name = name, .leader = leader, .count = depth});
}

/* A record of the columns under `name`, or a list of records if they are lists. */
static ort_val read_group(ort_compiler *c, const char *name, const ort_column *outer_leader, unsigned depth) {
    const char *key = ort_print(c, "%u %s", depth, name);
    const ort_memo *known = c->groups;
    while (known && strcmp(known->name, key) != 0) known = known->next;
    if (!known) {
        ort_members members = columns_under(c, name);
        ort_memo *memo = ort_graph_allocate(&c->graph, sizeof *memo);
        *memo = (ort_memo){key,
                           members.first < members.end
                               ? stored_record(c, name, choose_leader(c, name, members, depth), depth + 1)
                               : NULL,
                           c->groups};
        known = c->groups = memo;
    }
    if (!known->value) return NULL;
    const ort_column *leader = known->value->leader;
    if (!leader) return stored_record(c, name, outer_leader, depth);
    ort_value list = *read_along(c, leader, outer_leader, depth);
    list.inner = known->value;
    list.name = depth ? NULL : name;
    return ort_value_make(c, &list);
}

static ort_val read_stored(ort_compiler *c, const char *name, const ort_column *leader, unsigned depth) {
    const ort_column *column = find_column(c, name);
    if (!column) return read_group(c, name, leader, depth);
    return column->depth >= depth || !column->depth ? read_along(c, column, leader, depth) : NULL;
}

ort_val ort_stored_field(ort_compiler *c, ort_val record, const char *field) {
    unsigned depth = (unsigned)record->count;
    if (strcmp(field, ORTHANT_ORIGIN_FIELD) == 0) return ort_text_value(c, record->name, strlen(record->name));
    if (strcmp(field, ORTHANT_PLACE_FIELD) != 0)
        return read_stored(c, ort_print(c, "%s_%s", record->name, field), record->leader, depth);
    return ort_scalar_value(c,
                            depth
                                ? ort_graph_node(&c->graph, &(ort_node){ORTHANT_PLACE, ORTHANT_INT,
                                                                        .domain = domain_of(c, record->leader, depth)})
                                : INT(c, 0),
                            NULL);
}

ort_val ort_read_exact_column(ort_compiler *c, const char *name) {
    if (c->dataset->is_grid) return ort_cell_field(c, ort_cell_of(c, c->dataset, "row"), name);
    const ort_column *column = find_column(c, name);
    return column ? read_along(c, column, NULL, 0) : NULL;
}

/* True in the rows for which `row.get` gives its default. */
static ort_val lacks(ort_compiler *c, const ort_column *column) {
    ort_node *states = states_of(c, column, 0), *lacking = ort_bool(&c->graph, false);
    if (states)
        lacking = MAP(c, ORTHANT_OR, MAP(c, ORTHANT_IEQ, states, INT(c, ORTHANT_ABSENT)),
                      MAP(c, ORTHANT_IEQ, states, INT(c, ORTHANT_NULL)));
    return ort_scalar_value(c, lacking, NULL);
}

/* A value, and the rows that have none. */
typedef struct reading {
    ort_val value, lacking;
} reading;

static reading read_named(ort_compiler *c, const char *name) {
    const ort_column *column = find_column(c, name);
    ort_val v = read_stored(c, name, NULL, 0);
    if (!v) return (reading){0};
    if (!column && v->kind == ORTHANT_VALUE_SPAN) column = v->inner->leader;
    return (reading){v, column ? lacks(c, column) : ort_scalar_value(c, ort_bool(&c->graph, false), NULL)};
}

/* nJet is its own column in the files that have one, and len(Jet) in the others. */
static reading read_or_count(ort_compiler *c, const char *name) {
    char *flat = (char *)ort_print(c, "%s", name);
    for (char *dot = flat; (dot = strchr(dot, '.'));) *dot = '_';
    if (c->dataset->is_grid) {
        ort_val variable = ort_read_exact_column(c, name);
        return (reading){variable ? variable : ort_read_exact_column(c, flat), ort_bool_value(c, false)};
    }
    reading own = read_named(c, flat);
    if (flat[0] != 'n' || (own.value && (!ort_is_number(own.value) || ort_is_constant(own.lacking->node)))) return own;
    reading list = read_named(c, flat + 1);
    if (!list.value || !ort_is_list(list.value)) return own;
    ort_val length = ort_scalar_value(c, list.value->node, list.value->fault);
    if (!own.value) return (reading){length, list.lacking};
    return (reading){ort_choose(c, own.lacking, length, own.value),
                     ort_scalar_value(c, MAP(c, ORTHANT_AND, own.lacking->node, list.lacking->node), NULL)};
}

ort_val ort_read_column(ort_compiler *c, const char *name) { return read_or_count(c, name).value; }

ort_val ort_read_or_default(ort_compiler *c, const char *name, ort_val fallback) {
    reading found = read_or_count(c, name);
    return found.value ? ort_choose(c, found.lacking, fallback, found.value) : fallback;
}
