#include "prune/tags/formula.h"

/* A graph can unfold into a far larger tree. What lies past this is taken to hold. */
enum { MOST_STEPS = 1 << 18 };
/* For more, a search of the index for each would take longer than a scan. */
enum { MOST_TUPLES = 512 };

static void learn(ort_formulas *self, const ort_node *node) {
    struct ort_node_facts *own = &self->facts[node->slot];
    bool is_column = node->op == ORTHANT_COLUMN || node->op == ORTHANT_STATE;
    if (is_column && self->columns[node->value.i] >= 0) own->tests = own->reads = 1ULL << self->columns[node->value.i];
    int operands = node->op == ORTHANT_GATHER ? 1 : ort_is_map(node) ? ort_ops[node->op].operands : 0;
    own->is_pure = own->tests || operands || ort_is_constant(node);
    for (int i = 0; i < ORTHANT_MAX_OPERANDS && node->args[i]; i++) {
        const struct ort_node_facts *theirs = &self->facts[node->args[i]->slot];
        own->reads |= theirs->reads;
        if (i < operands) own->tests |= theirs->tests, own->is_pure &= theirs->is_pure;
    }
    if (node->domain) own->reads |= self->facts[node->domain->slot].reads;
    const ort_node *mask = node->op == ORTHANT_FILTER ? node->args[0] : NULL;
    bool decides = mask && (ort_is_constant(mask) || self->facts[mask->slot].tests);
    if (node->domain) own->last_test = decides ? node : self->facts[node->domain->slot].last_test;
}

void ort_formulas_start(ort_formulas *self) {
    const ort_program *program = self->program;
    self->facts = ort_trap_memory(self->trap, ort_arena_zeroed(self->arena, program->node_count * sizeof *self->facts));
    self->steps_left = MOST_STEPS;
    for (size_t i = 0; i < program->node_count; i++) learn(self, program->nodes[i]);
}

static ort_formula *make(ort_formulas *self, ort_formula_kind kind) {
    ort_formula *made = ort_trap_memory(self->trap, ort_arena_zeroed(self->arena, sizeof *made));
    *made = (ort_formula){kind, -1};
    return made;
}

static void append(ort_formula *whole, ort_formula *part) {
    whole->column = !whole->first || whole->column == part->column ? part->column : -1;
    *(whole->last ? &whole->last->next : &whole->first) = part;
    whole->last = part;
    part->next = NULL;
}

/* Uses up both. */
static ort_formula *join(ort_formulas *self, ort_formula_kind kind, ort_formula *a, ort_formula *b) {
    if (a->kind != ORTHANT_ONE_NODE && !a->first) return a->kind == kind ? b : a;
    if (b->kind != ORTHANT_ONE_NODE && !b->first) return b->kind == kind ? a : b;
    ort_formula *whole = a->kind == kind ? a : make(self, kind);
    if (whole != a) append(whole, a);
    if (b->kind != kind) append(whole, b);
    else {
        *(whole->last ? &whole->last->next : &whole->first) = b->first;
        whole->last = b->last;
        if (whole->column != b->column) whole->column = -1;
    }
    return whole;
}

static bool is_test(const struct ort_node_facts *facts) {
    return facts->is_pure && __builtin_popcountll(facts->tests) == 1;
}

static ort_formula *test_of(ort_formulas *self, const ort_node *node, bool is_zero, const ort_scalar *key) {
    ort_formula *test = make(self, ORTHANT_ONE_NODE);
    *test = (ort_formula){ORTHANT_ONE_NODE, __builtin_ctzll(self->facts[node->slot].tests), .node = node,
                          .is_zero = is_zero, .key = key};
    return test;
}

/* NULL unless it is that operation. */
static const ort_node *as(ort_map_op op, const ort_node *node) {
    while (node->op == ORTHANT_GATHER) node = node->args[0];
    return node->op == (int)op ? node : NULL;
}

static const ort_lookup_table *table_of(const ort_node *find) { return find->args[1]->value.p; }

/* For a FIND to give `rank`. The key of a tuple is `start * base + next`, of two more such ranks. */
static ort_formula *has_rank(ort_formulas *self, const ort_node *find, int64_t rank) {
    if (rank < 0 || (uint64_t)rank >= table_of(find)->count || !self->steps_left) return make(self, ORTHANT_ALL_OF);
    self->steps_left--;
    const ort_scalar *key = &table_of(find)->items[rank];
    if (is_test(&self->facts[find->args[0]->slot])) return test_of(self, find->args[0], false, key);
    const ort_node *sum = as(ORTHANT_IADD, find->args[0]), *product = sum ? as(ORTHANT_IMUL, sum->args[0]) : NULL;
    const ort_node *start = product ? as(ORTHANT_FIND, product->args[0]) : NULL,
                   *next = start ? as(ORTHANT_FIND, sum->args[1]) : NULL;
    int64_t base = next ? (int64_t)table_of(next)->count + 1 : 0;
    if (!next || !ort_is_int(product->args[1], base) || key->i < 0) return make(self, ORTHANT_ALL_OF);
    int64_t digit = (key->i + 1) % base - 1;
    return join(self, ORTHANT_ALL_OF, has_rank(self, start, (key->i - digit) / base), has_rank(self, next, digit));
}

/* For `FIND(...) >= 0`. Tuples are listed one by one, since each member may be common where the whole is rare. */
static ort_formula *is_found(ort_formulas *self, const ort_node *at_least) {
    const ort_node *find = ort_is_int(at_least->args[1], 0) ? as(ORTHANT_FIND, at_least->args[0]) : NULL;
    if (!find || table_of(find)->count > MOST_TUPLES) return make(self, ORTHANT_ALL_OF);
    ort_formula *any = make(self, ORTHANT_ANY_OF);
    for (size_t i = 0; i < table_of(find)->count; i++)
        any = join(self, ORTHANT_ANY_OF, any, has_rank(self, find, (int64_t)i));
    return any;
}

static ort_formula *unfold(ort_formulas *self, const ort_node *node, bool is_zero);

static ort_formula *both(ort_formulas *self, const ort_node *a, bool a_is_zero, const ort_node *b, bool b_is_zero) {
    return join(self, ORTHANT_ALL_OF, unfold(self, a, a_is_zero), unfold(self, b, b_is_zero));
}

static ort_formula *unfold(ort_formulas *self, const ort_node *node, bool is_zero) {
    const struct ort_node_facts *facts = &self->facts[node->slot];
    ort_node *const *args = node->args;
    if (ort_is_constant(node)) return make(self, !node->value.i == is_zero ? ORTHANT_ALL_OF : ORTHANT_ANY_OF);
    if (!facts->tests || !self->steps_left) return make(self, ORTHANT_ALL_OF);
    self->steps_left--;
    if (is_test(facts)) return test_of(self, node, is_zero, NULL);
    switch (node->op) {
    case ORTHANT_GATHER:
    case ORTHANT_BOOL_TO_INT:
    case ORTHANT_FAULT: return unfold(self, args[0], is_zero);
    case ORTHANT_NOT: return unfold(self, args[0], !is_zero);
    case ORTHANT_AND:
    case ORTHANT_OR:
    case ORTHANT_FIRST_FAULT:
        return join(self, (node->op == ORTHANT_AND) != is_zero ? ORTHANT_ALL_OF : ORTHANT_ANY_OF,
                    unfold(self, args[0], is_zero), unfold(self, args[1], is_zero));
    case ORTHANT_XOR:
        return join(self, ORTHANT_ANY_OF, both(self, args[0], false, args[1], !is_zero),
                    both(self, args[0], true, args[1], is_zero));
    case ORTHANT_SELECT:
    case ORTHANT_SELECT_BOOL:
        return join(self, ORTHANT_ANY_OF, both(self, args[0], false, args[1], is_zero),
                    both(self, args[0], true, args[2], is_zero));
    case ORTHANT_IGE:
    case ORTHANT_ILT: return is_zero == (node->op == ORTHANT_ILT) ? is_found(self, node) : make(self, ORTHANT_ALL_OF);
    default: return make(self, ORTHANT_ALL_OF);
    }
}

/* Gathers the tests of one column into one, since two wide ranges may have a narrow one in common. */
static void gather_tests(ort_formulas *self, ort_formula *whole) {
    if (whole->column >= 0) return;
    ort_formula *tests[ORTHANT_FORMULA_COLUMNS] = {0}, *part = whole->first;
    whole->first = whole->last = NULL;
    for (ort_formula *next; part; part = next) {
        next = part->next;
        gather_tests(self, part);
        bool is_first = part->column < 0 || !tests[part->column];
        ort_formula *group = part->column < 0 ? part : is_first ? make(self, whole->kind) : tests[part->column];
        if (part->column >= 0) append(tests[part->column] = group, part);
        if (is_first) append(whole, group);
    }
}

static ort_formula *for_domain(ort_formulas *self, const ort_node *domain) {
    const ort_node *filter = self->facts[domain->slot].last_test;
    if (!filter) return make(self, ORTHANT_ALL_OF);
    ort_formula *outer = for_domain(self, filter->domain);
    return join(self, ORTHANT_ALL_OF, outer, unfold(self, filter->args[0], false));
}

ort_formula *ort_formula_for(ort_formulas *self, const ort_node *domain, const ort_node *fault) {
    if (!self->steps_left) return make(self, ORTHANT_ALL_OF);
    ort_formula *formula = for_domain(self, domain);
    if (fault) formula = join(self, ORTHANT_ALL_OF, formula, unfold(self, fault, false));
    gather_tests(self, formula);
    return formula;
}

bool ort_formulas_equal(const ort_formula *a, const ort_formula *b) {
    if (a->kind != b->kind || a->node != b->node || a->is_zero != b->is_zero || a->key != b->key) return false;
    for (a = a->first, b = b->first; a && b && ort_formulas_equal(a, b);) a = a->next, b = b->next;
    return !a && !b;
}

static ort_interval interval_of(ort_formulas *self, const ort_node *node) {
    struct ort_node_facts *own = &self->facts[node->slot];
    if (ort_is_constant(node)) return ort_interval_of_one(node->type, node->value);
    if (node->op == ORTHANT_COLUMN) return self->value;
    if (node->op == ORTHANT_STATE) return self->state;
    if (node->op == ORTHANT_GATHER) return interval_of(self, node->args[0]);
    if (own->visit == self->visit) return own->interval;
    ort_interval operands[ORTHANT_MAX_OPERANDS];
    for (int i = 0; i < ort_ops[node->op].operands; i++) operands[i] = interval_of(self, node->args[i]);
    own->visit = self->visit;
    return own->interval = ort_interval_apply((ort_map_op)node->op, node->type, node->args[0]->type, operands);
}

static ort_interval truth_of(ort_formulas *self, const ort_formula *test) {
    if (test->kind == ORTHANT_ONE_NODE) {
        ort_interval x = interval_of(self, test->node);
        if (test->key)
            return ort_interval_apply(ORTHANT_IEQ, ORTHANT_BOOL, test->node->type,
                                      (ort_interval[]){x, ort_interval_of_one(test->node->type, *test->key)});
        bool may_be_zero = x.low.i <= 0 && x.high.i >= 0, may_be_other = x.low.i || x.high.i;
        return test->is_zero ? ort_ints_between(!may_be_other, may_be_zero)
                             : ort_ints_between(!may_be_zero, may_be_other);
    }
    bool of_all = test->kind == ORTHANT_ALL_OF;
    ort_interval truth = ort_ints_between(of_all, of_all);
    for (const ort_formula *part = test->first; part && (of_all ? truth.high.i : !truth.low.i); part = part->next)
        truth = ort_interval_apply(of_all ? ORTHANT_AND : ORTHANT_OR, ORTHANT_BOOL, ORTHANT_BOOL,
                                   (ort_interval[]){truth, truth_of(self, part)});
    return truth;
}

ort_interval ort_formula_truth(ort_formulas *self, const ort_formula *test, ort_interval values, int state) {
    self->visit++;
    self->value = values;
    self->state = ort_ints_between(state, state);
    return truth_of(self, test);
}
