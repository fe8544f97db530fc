#include <stdlib.h>
#include <string.h>

#include "compile/deferred.h"
#include "compile/evaluation.h"
#include "compile/lossy.h"
#include "dataset/inputs.h"

static bool mentions(const ort_syntax *code, const char *name) {
    if (!code) return false;
    bool found = code->kind == ORTHANT_SYNTAX_NAME && strcmp(code->text, name) == 0;
    for (size_t i = 0; i < code->count && !found; i++) found = mentions(code->items[i], name);
    return found || mentions(code->a, name) || mentions(code->b, name) || mentions(code->c, name);
}

static void apply_setting(ort_compiler *c, const char *text, const ort_syntax *body) {
    ort_graph *g = &c->graph;
    ort_source *source = ort_graph_allocate(g, sizeof *source);
    *source = ort_source_make("--set", text, g->arena, g->trap);
    g->source = source;
    const ort_syntax *assignment = ort_parse_setting(source, g->arena, g->trap);
    const ort_syntax *target = assignment->items[0];
    ort_assign(c, target, ort_evaluate(c, assignment->a));
    if (target->kind == ORTHANT_SYNTAX_NAME && !mentions(body, target->text))
        ort_warn(c, ort_print(c, "'%s' is set, but the query does not use it", target->text));
}

static void bind_other(ort_compiler *c, const ort_named_dataset *other) {
    ort_trap *trap = c->graph.trap;
    const char *problem = !other->dataset->is_grid ? "holds events; only grids can be joined"
                          : ort_lookup(c, c->frame, other->name) || !strcmp(other->name, "row")
                              ? "has a name that is taken"
                              : NULL;
    if (problem)
        ort_trap_raise(trap, ort_fail(trap->err, ORTHANT_INVALID, "the dataset '%s' %s", other->name, problem));
    ort_bind(c, other->name, ort_cell_of(c, other->dataset, other->name));
}

static void run_script(ort_compiler *c, const ort_syntax *body) {
    const ort_syntax *last = body->count ? body->items[body->count - 1] : body;
    c->graph.at = last->at;
    if (last->kind != ORTHANT_SYNTAX_EXPRESSION)
        ort_refuse(c, "end it with its value, on a line of its own and not indented",
                   "the script's last statement must be an expression");
    c->script_value = last->a;
    if (c->options->first_row) {
        ort_node *row =
            ort_graph_node(&c->graph, &(ort_node){ORTHANT_ROW_NUMBER, ORTHANT_INT, .domain = c->graph.rows});
        c->here.domain = ort_filter(&c->graph, c->graph.rows,
                                    MAP(c, ORTHANT_IGE, row, INT(c, (int64_t)c->options->first_row)), ORTHANT_NARROWS);
    }
    ort_run_query(c, body);
    c->graph.at = last->at;
    if (!c->fills) ort_refuse(c, "take out the `continue` that every row meets", "no row gets to the script's value");
}

static void note_inputs(ort_compiler *c) {
    const ort_query_options *options = c->options;
    const ort_inputs **inputs = &c->program->inputs;
    bool noted = ort_inputs_add_dataset(inputs, c->graph.arena, c->dataset) &&
                 (!options->name || ort_inputs_add(inputs, c->graph.arena, options->name));
    for (size_t i = 0; noted && i < options->other_count; i++)
        noted = ort_inputs_add_dataset(inputs, c->graph.arena, options->others[i].dataset);
    if (!noted) ort_trap_raise(c->graph.trap, ort_no_memory(c->graph.trap->err));
}

static void compile(ort_compiler *c, const char *text, const ort_query_options *options) {
    ort_graph *g = &c->graph;
    ort_program *program = c->program;
    program->source =
        ort_source_make(options->name ? ort_print(c, "%s", options->name) : NULL, text, g->arena, g->trap);
    const ort_syntax *body = ort_parse_query(&program->source, g->arena, g->trap);
    c->here.domain = g->rows = ort_graph_node(g, &(ort_node){ORTHANT_ROWS, .type = ORTHANT_INDEX});
    c->frame = ort_graph_allocate(g, sizeof *c->frame);
    c->fills_end = &c->fills;
    note_inputs(c);
    for (size_t i = 0; i < options->other_count; i++) bind_other(c, &options->others[i]);
    for (size_t i = 0; i < options->setting_count; i++) apply_setting(c, options->settings[i], body);
    g->source = &program->source;
    g->at = program->source.text;
    (c->goal == ORTHANT_GOAL_RESULTS ? ort_run_query : run_script)(c, body);
    ort_choose_loop(c);
    if (program->space.is_grid) ort_plan_grid_results(c);
    ort_finish_results(c);
    if (c->wanted) ort_store_wanted(c);
    else ort_program_finish(program, g, ort_make_stream, c);
    if (!c->wanted) ort_note_lossy(c);
    if (!c->wanted && program->space.is_grid) ort_plan_reduced(c);
}

static ort_status compile_or_trap(ort_compiler *c, const char *text, const ort_query_options *options, ort_trap *trap) {
    c->graph.trap = trap;
    if (!setjmp(trap->exit)) compile(c, text, options);
    return trap->status;
}

/* Leaves `*out` as it is if columns had to be stored first. */
static ort_status try_to_compile(ort_dataset *dataset, const char *text, ort_goal goal,
                                 const ort_query_options *options, ort_hashset *warnings, ort_program **out,
                                 ort_error *err) {
    ort_program *program = calloc(1, sizeof *program);
    if (!program) return ort_no_memory(err);
    program->budget.left = ort_budget_size(options->memory) / 2;
    program->arena.budget = &program->budget;
    ort_compiler c = {.graph = {.arena = &program->arena},
                      .program = program,
                      .dataset = dataset,
                      .options = options,
                      .goal = goal,
                      .warnings = *warnings};
    ort_status status = compile_or_trap(&c, text, options, &(ort_trap){.err = err});
    status = ort_budget_explain(&program->budget, status, err);
    ort_close_calibration_files(&c);
    ort_hashset_free(&c.graph.nodes);
    ort_hashset_free(&c.sites);
    ort_hashset_free(&c.results);
    ort_hashset_free(&c.checks);
    *warnings = c.warnings;
    if (status == ORTHANT_OK && !c.wanted) *out = program;
    else ort_program_free(program);
    return status;
}

ort_status ort_compile(ort_dataset *dataset, const char *text, ort_goal goal, const ort_query_options *options,
                       ort_program **out, ort_error *err) {
    ort_hashset warnings = {0};
    ort_program *program = NULL;
    ort_status status = ORTHANT_OK;
    while (status == ORTHANT_OK && !program)
        status = try_to_compile(dataset, text, goal, options, &warnings, &program, err);
    ort_hashset_free(&warnings);
    if (program) *out = program;
    return status;
}
