/* A correction as element-wise nodes. Their number grows with the shapes in its tree, not with its bins. */
#include <stdlib.h>
#include <string.h>

#include "compile/calibration/content.h"

enum { MOST_SHAPES_IN_PLACE = 4 };

typedef struct evaluation {
    ort_compiler *c;
    const ort_correction *correction;
    ort_node *const *inputs;
} evaluation;

typedef struct outcome {
    ort_node *value, *fault; /* either may be NULL */
} outcome;

static outcome evaluate(evaluation e, ort_frontier frontier);

static int period_kind(const ort_content *content) { return content->period ? 1 + content->period->to_share : 0; }

static bool same_shape(const ort_content *a, const ort_content *b) {
    if (a->kind != b->kind || a->input != b->input) return false;
    switch (a->kind) {
    case ORTHANT_CONTENT_FAILURE: return a->key == b->key && strcmp(a->message, b->message) == 0;
    case ORTHANT_CONTENT_FORMULA: return a->formula.steps == b->formula.steps;
    case ORTHANT_CONTENT_BINNING: return period_kind(a) == period_kind(b);
    default: return true;
    }
}

static ort_frontier beside(ort_compiler *c, ort_frontier frontier) {
    return (ort_frontier){frontier.slot, frontier.count,
                          ort_graph_allocate(&c->graph, frontier.count * sizeof(void *))};
}

/* Takes the branches that constants decide, such as the name of a systematic. */
static ort_frontier settle(evaluation e, ort_frontier from) {
    ort_frontier to = beside(e.c, from);
    for (size_t i = 0; i < from.count; i++) {
        const ort_content *content = i && from.at[i] == from.at[i - 1] ? to.at[i - 1] : from.at[i];
        while (content && (content->kind == ORTHANT_CONTENT_BINNING || content->kind == ORTHANT_CONTENT_CATEGORY) &&
               ort_is_constant(e.inputs[content->input]))
            content = ort_branch_at(e.c, e.correction, content, e.inputs[content->input]);
        to.at[i] = content;
    }
    return to;
}

/* Of each number, or of number `which` of each formula. */
static ort_node *numbers_at(ort_compiler *c, ort_frontier frontier, size_t which) {
    ort_lookup_table *table = ort_new_table(c, frontier.count);
    for (size_t i = 0; i < frontier.count; i++) {
        const ort_content *content = frontier.at[i];
        if (content)
            table->items[i].f =
                content->kind == ORTHANT_CONTENT_NUMBER ? content->number : content->formula.numbers[which];
    }
    return ort_by_slot(c, frontier, table, ORTHANT_FLOAT);
}

static ort_node *evaluate_formulas(evaluation e, ort_frontier frontier, const ort_correction_formula *model) {
    ort_node **numbers = ort_graph_allocate(&e.c->graph, model->number_count * sizeof(void *));
    for (size_t i = 0; i < model->number_count; i++) numbers[i] = numbers_at(e.c, frontier, i);
    return ort_apply_formula(e.c, model, numbers, e.inputs);
}

/* Halves go away from zero. */
static ort_node *round_to_int(ort_compiler *c, ort_node *x) {
    const double under_half = 0x1.fffffffffffffp-2;
    ort_node *nudge =
        MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_FLT, x, FLOAT(c, 0)), FLOAT(c, -under_half), FLOAT(c, under_half));
    ort_node *fits = MAP(c, ORTHANT_FLT, MAP(c, ORTHANT_FABS, x), FLOAT(c, 0x1p63));
    return MAP(c, ORTHANT_SELECT, fits, MAP(c, ORTHANT_FLOAT_TO_INT, MAP(c, ORTHANT_FADD, x, nudge)),
               INT(c, INT64_MIN));
}

static outcome evaluate_transforms(evaluation e, ort_frontier frontier, size_t input) {
    ort_frontier rules = beside(e.c, frontier), contents = beside(e.c, frontier);
    for (size_t i = 0; i < frontier.count; i++)
        if (frontier.at[i]) rules.at[i] = frontier.at[i]->children[0], contents.at[i] = frontier.at[i]->children[1];
    outcome rule = evaluate(e, rules);
    if (!rule.value) return rule;
    size_t size = e.correction->input_count * sizeof(void *);
    ort_node **inputs = memcpy(ort_graph_allocate(&e.c->graph, size), e.inputs, size);
    inputs[input] = inputs[input]->type == ORTHANT_INT ? round_to_int(e.c, rule.value) : rule.value;
    e.inputs = inputs;
    outcome content = evaluate(e, contents);
    return (outcome){content.value, ort_first_fault(e.c, rule.fault, content.fault)};
}

/* `chosen` is true for the items of this shape. */
static outcome evaluate_shape(evaluation e, ort_frontier frontier, const ort_content *model, ort_node *chosen) {
    switch (model->kind) {
    case ORTHANT_CONTENT_NUMBER: return (outcome){numbers_at(e.c, frontier, 0)};
    case ORTHANT_CONTENT_FORMULA: return (outcome){evaluate_formulas(e, frontier, &model->formula)};
    case ORTHANT_CONTENT_TRANSFORM: return evaluate_transforms(e, frontier, model->input);
    case ORTHANT_CONTENT_FAILURE: {
        ort_site site = {model->key ? ORTHANT_SITE_KEY : ORTHANT_SITE_PLAIN, .text = model->message,
                         .hint = model->hint};
        return (outcome){NULL, ort_fault_with(e.c, chosen, model->key ? model->key : INT(e.c, 0), site)};
    }
    default: return evaluate(e, ort_branch(e.c, e.correction, frontier, e.inputs[model->input]));
    }
}

typedef struct shape {
    const ort_content *model;
    size_t count;
    ort_frontier members;
} shape;

/* `numbers` gets each slot's shape, from 1. */
static size_t find_shapes(ort_compiler *c, ort_frontier frontier, ort_lookup_table *numbers, shape **shapes) {
    size_t count = 0;
    for (size_t i = 0, k = 0; i < frontier.count; i++) {
        const ort_content *content = frontier.at[i];
        if (!content) continue;
        if (!count || !same_shape((*shapes)[k].model, content)) {
            for (k = 0; k < count && !same_shape((*shapes)[k].model, content);) k++;
            ort_graph_spend(&c->graph, k / 16);
        }
        if (k == count) {
            *shapes = ort_grow(c, *shapes, count++, sizeof **shapes);
            (*shapes)[k] = (shape){content};
        }
        (*shapes)[k].count++;
        numbers->items[i].i = (int64_t)k + 1;
    }
    return count;
}

static ort_node *look_up_int(ort_compiler *c, ort_node *slot, const ort_lookup_table *table) {
    return ort_look_up_as(&c->graph, c->here.domain, slot, ort_table_node(c, table), ORTHANT_INT);
}

/* Few shapes keep the slots that they have. Many get their own, from 1, so that the tables stay small: those are
 * given back, and hold only for the items of the right shape. */
static ort_node *divide(ort_compiler *c, ort_frontier frontier, const ort_lookup_table *numbers, shape *shapes,
                        size_t count) {
    ort_lookup_table *slots = count > MOST_SHAPES_IN_PLACE ? ort_new_table(c, frontier.count) : NULL;
    for (shape *s = shapes; s < shapes + count; s++) {
        s->members = beside(c, slots ? (ort_frontier){.count = s->count + 1} : frontier);
        s->count = 0;
    }
    for (size_t i = 0; i < frontier.count; i++) {
        if (!frontier.at[i]) continue;
        shape *s = &shapes[numbers->items[i].i - 1];
        s->members.at[slots ? ++s->count : i] = frontier.at[i];
        if (slots) slots->items[i].i = (int64_t)s->count;
    }
    return slots ? look_up_int(c, frontier.slot, slots) : NULL;
}

static outcome evaluate(evaluation e, ort_frontier frontier) {
    ort_compiler *c = e.c;
    frontier = settle(e, frontier);
    ort_lookup_table *numbers = ort_new_table(c, frontier.count);
    shape *shapes = NULL;
    size_t count = find_shapes(c, frontier, numbers, &shapes);
    ort_node *number = look_up_int(c, frontier.slot, numbers), *own_slot = divide(c, frontier, numbers, shapes, count);
    outcome all = {0};
    for (size_t k = 0; k < count; k++) {
        ort_node *chosen = MAP(c, ORTHANT_IEQ, number, INT(c, (int64_t)k + 1));
        if (own_slot) shapes[k].members.slot = MAP(c, ORTHANT_SELECT, chosen, own_slot, INT(c, 0));
        outcome one = evaluate_shape(e, shapes[k].members, shapes[k].model, chosen);
        if (one.value) all.value = all.value ? MAP(c, ORTHANT_SELECT, chosen, one.value, all.value) : one.value;
        all.fault = ort_first_fault(c, all.fault, one.fault);
    }
    return all;
}

ort_val ort_evaluate_correction(ort_compiler *c, const ort_correction *correction, ort_node *const *inputs) {
    const ort_content *root = correction->content;
    outcome result = evaluate((evaluation){c, correction, inputs}, (ort_frontier){INT(c, 0), 1, &root});
    return ort_scalar_value(c, result.value ? result.value : FLOAT(c, 0), result.fault);
}
