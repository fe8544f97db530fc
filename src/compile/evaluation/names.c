/* Local names. */
#include <math.h>
#include <string.h>

#include "compile/evaluation.h"

void ort_bind(ort_compiler *c, const char *name, ort_val value) {
    ort_node *domain = c->here.domain;
    if (ort_is_scalar(value)) domain = ort_deeper(value->node->domain, value->fault ? value->fault->domain : NULL);
    c->frame->names = ort_names_with(&c->graph, c->frame->names, (ort_binding){name, value, domain});
}

void ort_note_column_read(ort_compiler *c, const char *name) {
    ort_frame *outermost = c->frame;
    while (outermost->outer) outermost = outermost->outer;
    if (!ort_names_find(outermost->columns_read, name))
        outermost->columns_read = ort_names_with(&c->graph, outermost->columns_read, (ort_binding){name});
}

static ort_val *unpack(ort_compiler *c, ort_val value, size_t count) {
    ort_val *parts = ort_values_make(c, count);
    for (size_t i = 0; i < count; i++) parts[i] = value;
    if (value->untyped) return parts;
    if (!ort_is_sequence(value))
        ort_refuse(c, "only a tuple or a list has parts to name", "cannot unpack %s into %zu names",
                   ort_describe(c, value), count);
    ort_node *miscounted = MAP(c, ORTHANT_INE, ort_length(c, value), INT(c, (int64_t)count));
    if (ort_is_unrolled(value) && value->count != count)
        ort_refuse(c, "give one name for each item", "cannot unpack %zu items into %zu names", value->count, count);
    ort_value checked = *value;
    if (!ort_is_unrolled(value))
        checked.fault = ort_first_fault(
            c, value->fault,
            ort_fault(c, miscounted, ort_print(c, "the list does not have exactly %zu items to unpack", count),
                      "test its len(), or slice it"));
    for (size_t i = 0; i < count; i++) parts[i] = ort_index(c, &checked, ort_scalar_value(c, INT(c, (int64_t)i), NULL));
    return parts;
}

void ort_assign(ort_compiler *c, const ort_syntax *target, ort_val value) {
    c->graph.at = target->at;
    if (target->kind != ORTHANT_SYNTAX_NAME) {
        ort_val *parts = unpack(c, value, target->count);
        for (size_t i = 0; i < target->count; i++) ort_assign(c, target->items[i], parts[i]);
        return;
    }
    if (ort_names_find(c->frame->columns_read, target->text))
        ort_refuse(c, ort_print(c, "give the new value a name of its own: my_%s = ...", target->text),
                   "'%s' was read as a column, and is now assigned", target->text);
    ort_bind(c, target->text, value);
}

static ort_val read_outer_name(ort_compiler *c, const char *name) {
    ort_val column = ort_read_column(c, name);
    if (column) ort_note_column_read(c, name);
    if (column) return column;
    if (strcmp(name, "row") == 0) return ort_value_make(c, &(ort_value){.kind = ORTHANT_VALUE_ROW});
    double constant = strcmp(name, "pi") == 0    ? M_PI
                      : strcmp(name, "inf") == 0 ? INFINITY
                      : strcmp(name, "nan") == 0 ? NAN
                                                 : 0;
    return constant != 0 ? ort_scalar_value(c, FLOAT(c, constant), NULL) : NULL;
}

static _Noreturn void refuse_lapsed(ort_compiler *c, const char *name) {
    ort_refuse(
        c, ort_print(c, "compute it from the whole list with sum, min or max: %s = sum(j.pt for j in Jet)", name),
        "'%s' is assigned in a loop over data, and cannot be carried to the next iteration or past the loop", name);
}

static ort_val resolve(ort_compiler *c, ort_val held, const char *name);

static ort_val merge(ort_compiler *c, ort_val merged) {
    ort_val sides[] = {resolve(c, merged->inner, merged->name), resolve(c, merged->other, merged->name)};
    if (!sides[0] && !sides[1]) return NULL;
    for (int i = 0; i < 2; i++) sides[i] = ort_carry(c, sides[i], (ort_move){.outer = merged->domain});
    for (int i = 0; i < 2; i++) {
        if (sides[i]) continue;
        ort_value unassigned = *sides[!i];
        unassigned.fault =
            ort_fault(c, ort_bool(&c->graph, true), ort_print(c, "'%s' has not been assigned", merged->name),
                      "give it a value before the `if`, or in every branch");
        sides[i] = ort_value_make(c, &unassigned);
    }
    return ort_choose(c, merged->items[0], sides[0], sides[1]);
}

/* What a name that holds `held` (NULL: nothing) stands for; NULL if it has no value. */
static ort_val resolve(ort_compiler *c, ort_val held, const char *name) {
    if (!held) return read_outer_name(c, name);
    if (held->kind == ORTHANT_VALUE_LAPSED && held->inner) refuse_lapsed(c, name);
    if (held->kind != ORTHANT_VALUE_MERGED) return held->kind < ORTHANT_VALUE_MERGED ? held : NULL;
    if (!*held->memo) {
        ort_descend(c);
        ort_node *before = c->here.domain;
        c->here.domain = held->domain;
        ort_val value = ort_ascend(c, merge(c, held));
        c->here.domain = before;
        *held->memo = ort_graph_allocate(&c->graph, sizeof(ort_memo));
        (*held->memo)->value = value;
    }
    return (*held->memo)->value;
}

ort_val ort_read_name(ort_compiler *c, const char *name) {
    const ort_binding *binding = ort_lookup(c, c->frame, name);
    ort_val value = resolve(c, binding ? binding->value : NULL, name);
    if (value || !binding) return value ? value : ort_unknown_name(c, name);
    if (binding->value->kind != ORTHANT_VALUE_UNBOUND) refuse_lapsed(c, name);
    ort_refuse(c, "a name that a function assigns is its own; pass the outer value as an argument",
               "'%s' is read before it is assigned", name);
}

static void mark(ort_compiler *c, const char *name, ort_value_kind kind) {
    const ort_binding *binding = ort_names_find(c->frame->names, name);
    ort_val held = binding ? binding->value : NULL, before = held;
    if (before && kind == ORTHANT_VALUE_UNBOUND) return; /* a parameter */
    if (before && before->kind >= ORTHANT_VALUE_LAPSED) before = NULL;
    if (!held || held->kind != kind)
        ort_bind(c, name, ort_value_make(c, &(ort_value){kind, .name = name, .inner = before}));
}

void ort_mark_assigned(ort_compiler *c, const ort_syntax *statement, ort_value_kind kind) {
    if (!statement) return;
    ort_graph_spend(&c->graph, 1);
    switch (statement->kind) {
    case ORTHANT_SYNTAX_NAME:
    case ORTHANT_SYNTAX_DEF: mark(c, statement->text, kind); break;
    case ORTHANT_SYNTAX_FOR:
    case ORTHANT_SYNTAX_IF:
        ort_mark_assigned(c, statement->kind == ORTHANT_SYNTAX_FOR ? statement->a : statement->b, kind);
        ort_mark_assigned(c, statement->c, kind);
        break;
    default: /* blocks, assignments and tuples of targets */
        for (size_t i = 0; i < statement->count; i++) ort_mark_assigned(c, statement->items[i], kind);
    }
}

/* Deepens `*domain` to that of every local that `code` could read. Names that it binds itself count too,
 * which is safe. */
static void scan(ort_compiler *c, const ort_syntax *code, const ort_frame *frame, int calls, ort_node **domain) {
    enum { MOST_CALLS = 8 };
    if (!code || *domain == c->here.domain) return;
    ort_graph_spend(&c->graph, 1);
    if (code->kind == ORTHANT_SYNTAX_CALL && code->a->kind == ORTHANT_SYNTAX_NAME && ort_is_result_call(code->a->text))
        *domain = c->here.domain;
    const ort_binding *binding = code->kind == ORTHANT_SYNTAX_NAME ? ort_lookup(c, frame, code->text) : NULL;
    if (binding && binding->value->kind < ORTHANT_VALUE_LAPSED)
        *domain = ort_deeper(*domain, calls < MOST_CALLS ? binding->domain : c->here.domain);
    if (binding && binding->value->kind == ORTHANT_VALUE_FUNCTION)
        scan(c, binding->value->syntax->a, binding->value->frame, calls + 1, domain);
    const ort_syntax *children[] = {code->a, code->b, code->c};
    for (size_t i = 0; i < ORTHANT_COUNT(children); i++) scan(c, children[i], frame, calls, domain);
    for (size_t i = 0; i < code->count; i++) scan(c, code->items[i], frame, calls, domain);
}

ort_node *ort_invariant_domain(ort_compiler *c, const ort_syntax *expression) {
    ort_node *domain = ort_narrowest(&c->graph, c->graph.rows, c->here.domain);
    scan(c, expression, c->frame, 0, &domain);
    return ort_encloses(domain, c->here.domain) ? ort_narrowest(&c->graph, domain, c->here.domain) : c->here.domain;
}
