/* The part of ROOT's TFormula that correctionlib has. As there, a sign binds tighter than a power: -x^2 is x^2. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compile/calibration/content.h"

typedef struct word {
    const char *text;
    ort_map_op op;
    int precedence;
} word;

/* Each comes before those that it starts with. */
static const word operators[] = {
    {"||", ORTHANT_OR, 1},  {"&&", ORTHANT_AND, 2}, {"==", ORTHANT_FEQ, 3}, {"!=", ORTHANT_FNE, 3},
    {">=", ORTHANT_FGE, 4}, {"<=", ORTHANT_FLE, 4}, {">", ORTHANT_FGT, 4},  {"<", ORTHANT_FLT, 4},
    {"+", ORTHANT_FADD, 5}, {"-", ORTHANT_FSUB, 5}, {"*", ORTHANT_FMUL, 6}, {"/", ORTHANT_FDIV, 6},
    {"^", ORTHANT_FPOW, 7},
};

static const word functions[] = {
    {"log", ORTHANT_LOG},     {"log10", ORTHANT_LOG10}, {"exp", ORTHANT_EXP},     {"erf", ORTHANT_ERF},
    {"sqrt", ORTHANT_SQRT},   {"abs", ORTHANT_FABS},    {"cos", ORTHANT_COS},     {"sin", ORTHANT_SIN},
    {"tan", ORTHANT_TAN},     {"acos", ORTHANT_ACOS},   {"asin", ORTHANT_ASIN},   {"atan", ORTHANT_ATAN},
    {"cosh", ORTHANT_COSH},   {"sinh", ORTHANT_SINH},   {"tanh", ORTHANT_TANH},   {"acosh", ORTHANT_ACOSH},
    {"asinh", ORTHANT_ASINH}, {"atanh", ORTHANT_ATANH}, {"atan2", ORTHANT_ATAN2}, {"pow", ORTHANT_FPOW},
    {"max", ORTHANT_FMAX},    {"min", ORTHANT_FMIN},
};

typedef struct parser {
    ort_compiler *c;
    const ort_correction *correction;
    const char *text, *at;
    const json_t *variables, *parameters;
    unsigned depth;
    size_t step_count, number_count;
    uint32_t steps[ORTHANT_MAX_FORMULA_STEPS];
    double numbers[ORTHANT_MAX_FORMULA_STEPS];
} parser;

static _Noreturn void refuse(const parser *p, const char *problem) {
    ort_refuse_correction(
        p->c, p->correction,
        ort_print(p->c, "%s, at character %td of the formula '%.300s'", problem, p->at - p->text + 1, p->text));
}

static void emit(parser *p, uint32_t step) {
    if (p->step_count == ORTHANT_MAX_FORMULA_STEPS)
        refuse(p, ort_print(p->c, "past the limit of %d terms and operators", ORTHANT_MAX_FORMULA_STEPS));
    p->steps[p->step_count++] = step;
}

static void emit_number(parser *p, double number) {
    emit(p, ORTHANT_STEP_NUMBER);
    p->numbers[p->number_count++] = number;
}

static bool is_next(parser *p, const char *text) {
    while (isspace((unsigned char)*p->at)) p->at++;
    return *p->at == *text && strncmp(p->at, text, strlen(text)) == 0;
}

static bool take(parser *p, const char *text) { return is_next(p, text) && (p->at += strlen(text)); }

static void expect(parser *p, const char *text) {
    if (!take(p, text)) refuse(p, ort_print(p->c, "expected '%s'", text));
}

/* After the "[". */
static size_t parse_index(parser *p) {
    char *end;
    size_t index = strtoull(p->at, &end, 10);
    if (end == p->at) refuse(p, "expected an index");
    p->at = end;
    expect(p, "]");
    return index;
}

static void emit_variable(parser *p, size_t index) {
    if (index >= json_array_size(p->variables)) refuse(p, "there are too few variables");
    size_t input =
        ort_correction_input_named(p->c, p->correction, json_string_value(json_array_get(p->variables, index)));
    if (p->correction->inputs[input].type != ORTHANT_FLOAT)
        refuse(p, ort_print(p->c, "'%s' is not a real", p->correction->inputs[input].name));
    emit(p, ORTHANT_STEP_INPUT + (uint32_t)input);
}

static void parse_expression(parser *p, int least);

static void parse_name(parser *p) {
    static const char variables[] = "xyzt";
    size_t size = 0;
    while (isalnum((unsigned char)p->at[size]) || p->at[size] == ':' || p->at[size] == '_') size++;
    if (!size) refuse(p, "expected a value");
    if (size == 1 && strchr(variables, *p->at)) {
        size_t index = (size_t)(strchr(variables, *p->at++) - variables);
        emit_variable(p, !index && take(p, "[") ? parse_index(p) : index);
        return;
    }
    const word *function = functions;
    while (strlen(function->text) != size || strncmp(function->text, p->at, size) != 0)
        if (++function == functions + ORTHANT_COUNT(functions))
            refuse(p, ort_print(p->c, "'%.*s' is not supported", (int)ORTHANT_MIN(size, (size_t)80), p->at));
    p->at += size;
    for (int i = 0; i < ort_ops[function->op].operands; i++) {
        expect(p, i ? "," : "(");
        parse_expression(p, 0);
    }
    expect(p, ")");
    emit(p, function->op);
}

static void parse_atom(parser *p) {
    bool negative = take(p, "-");
    if (is_next(p, ".") || isdigit((unsigned char)*p->at)) {
        char *end;
        double number = strtod(p->at, &end);
        if (end == p->at) refuse(p, "expected a value");
        p->at = end;
        emit_number(p, negative ? -number : number);
        return;
    }
    if (take(p, "[")) {
        const json_t *parameter = json_array_get(p->parameters, parse_index(p));
        if (!parameter) refuse(p, "there are too few parameters");
        emit_number(p, ort_correction_number(p->c, p->correction, parameter));
    } else if (take(p, "(")) {
        parse_expression(p, 0);
        expect(p, ")");
    } else {
        parse_name(p);
    }
    if (negative) emit(p, ORTHANT_FNEG);
}

/* As far as operators of at least this precedence join it. */
static void parse_expression(parser *p, int least) {
    if (++p->depth > ORTHANT_MAX_NESTING)
        refuse(p, ort_print(p->c, "nested past the limit of %d", ORTHANT_MAX_NESTING));
    parse_atom(p);
    for (size_t i = 0; i < ORTHANT_COUNT(operators);) {
        const word *next = &operators[i++];
        if (next->precedence < least || !take(p, next->text)) continue;
        parse_expression(p, next->precedence + (next->op != ORTHANT_FPOW));
        emit(p, next->op);
        i = 0;
    }
    p->depth--;
}

ort_correction_formula ort_read_formula(ort_compiler *c, const ort_correction *correction, const json_t *formula,
                                        const json_t *parameters) {
    const char *dialect = json_string_value(json_object_get(formula, "parser"));
    parser p; /* its arrays are too large to clear for each bin */
    p.c = c, p.correction = correction, p.parameters = parameters;
    p.text = p.at = json_string_value(json_object_get(formula, "expression"));
    p.variables = json_object_get(formula, "variables");
    p.step_count = p.number_count = p.depth = 0;
    if (!dialect || !p.text) ort_refuse_correction(c, correction, "a formula needs an 'expression' and a 'parser'");
    if (strcmp(dialect, "TFormula") != 0)
        ort_refuse_correction(c, correction, ort_print(c, "the parser '%s' is not supported, only TFormula", dialect));
    parse_expression(&p, 0);
    if (*p.at) refuse(&p, "expected an operator");
    size_t size = p.number_count * sizeof *p.numbers;
    return (ort_correction_formula){p.step_count, p.number_count,
                                    ort_intern_bytes(c, p.steps, p.step_count * sizeof *p.steps),
                                    memcpy(ort_graph_allocate(&c->graph, size), p.numbers, size)};
}

static ort_node *is_true(ort_compiler *c, ort_node *x) { return MAP(c, ORTHANT_FNE, x, FLOAT(c, 0)); }

static ort_node *apply(ort_compiler *c, ort_map_op op, ort_node *a, ort_node *b) {
    /* As in C++, a NaN wins if it comes first. */
    if (op == ORTHANT_FMAX) return MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_FLT, a, b), b, a);
    if (op == ORTHANT_FMIN) return MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_FLT, b, a), b, a);
    if (op == ORTHANT_FPOW && b == FLOAT(c, 2)) return MAP(c, ORTHANT_FMUL, a, a);
    bool logical = op == ORTHANT_AND || op == ORTHANT_OR;
    ort_node *result = logical ? MAP(c, op, is_true(c, a), is_true(c, b)) : MAP(c, op, a, b);
    return result->type == ORTHANT_BOOL ? MAP(c, ORTHANT_SELECT, result, FLOAT(c, 1), FLOAT(c, 0)) : result;
}

ort_node *ort_apply_formula(ort_compiler *c, const ort_correction_formula *formula, ort_node *const *numbers,
                            ort_node *const *inputs) {
    ort_node **top = ort_graph_allocate(&c->graph, formula->step_count * sizeof(void *));
    for (const uint32_t *step = formula->steps; step < formula->steps + formula->step_count; step++, top++) {
        if (*step >= ORTHANT_STEP_NUMBER) {
            *top = *step == ORTHANT_STEP_NUMBER ? *numbers++ : inputs[*step - ORTHANT_STEP_INPUT];
            continue;
        }
        int operands = ort_ops[*step].operands;
        top -= operands;
        *top = apply(c, (ort_map_op)*step, top[0], operands > 1 ? top[1] : NULL);
    }
    return top[-1];
}
