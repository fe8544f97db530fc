/* Calls: of the query's own functions, of built-in ones, and of the few methods. */
#include <string.h>

#include "compile/evaluation.h"

static const ort_builtin *const tables[] = {ort_result_functions,     ort_reducing_functions, ort_list_functions,
                                            ort_number_functions,     ort_physics_functions,  ort_grid_functions,
                                            ort_calibration_functions};

static const ort_builtin *find_in(const ort_builtin *table, const char *name) {
    while (table->name && strcmp(table->name, name) != 0) table++;
    return table->name ? table : NULL;
}

static const ort_builtin *find_builtin(const char *name) {
    const ort_builtin *builtin = NULL;
    for (size_t i = 0; i < ORTHANT_COUNT(tables) && !builtin; i++) builtin = find_in(tables[i], name);
    return builtin;
}

bool ort_is_result_call(const char *name) { return find_in(ort_result_functions, name); }

/* The query's own function of this name. A local of another kind hides none. */
static ort_val find_function(ort_compiler *c, const char *name) {
    for (const ort_frame *frame = c->frame; frame; frame = frame->outer) {
        const ort_binding *binding = ort_lookup(c, frame, name);
        if (binding && binding->value->kind == ORTHANT_VALUE_FUNCTION) return binding->value;
    }
    return NULL;
}

static ort_val call_own(ort_compiler *c, ort_val function, const ort_call *call) {
    const ort_syntax *definition = function->syntax;
    const char *name = definition->text, *hint = "compare the call with the function's parameters";
    if (call->count > definition->count)
        ort_refuse(c, hint, "%s() takes %zu arguments, not %zu", name, definition->count, call->count);
    ort_val *given = ort_values_make(c, definition->count);
    for (size_t i = 0; i < call->count; i++) given[i] = call->args[i];
    for (size_t i = 0; i < call->named_count; i++) {
        size_t parameter = 0;
        while (parameter < definition->count && strcmp(definition->items[parameter]->text, call->names[i]) != 0)
            parameter++;
        if (parameter == definition->count) ort_refuse(c, hint, "%s() has no parameter '%s'", name, call->names[i]);
        if (given[parameter]) ort_refuse(c, hint, "%s() is given '%s' twice", name, call->names[i]);
        given[parameter] = call->named[i];
    }
    ort_frame *caller = c->frame, *frame = c->frame = ort_graph_allocate(&c->graph, sizeof *frame);
    frame->outer = function->frame;
    for (size_t i = 0; i < definition->count; i++) {
        if (!given[i] && !function->items[i])
            ort_refuse(c, hint, "%s() needs its argument '%s'", name, definition->items[i]->text);
        ort_bind(c, definition->items[i]->text, given[i] ? given[i] : function->items[i]);
    }
    c->frame = caller;
    return ort_run_function(c, function, frame);
}

static ort_val call_builtin(ort_compiler *c, const ort_builtin *builtin, ort_call *call) {
    const char *usage = ort_print(c, "write %s(%s)", builtin->name, builtin->usage);
    if (call->count < builtin->least || call->count > builtin->most)
        ort_refuse(c, usage, "%s() is given too %s arguments", builtin->name,
                   call->count < builtin->least ? "few" : "many");
    if (call->count && call->args[0]->untyped && !ort_is_result_call(builtin->name)) return call->args[0];
    call->name = builtin->name;
    call->variant = builtin->variant;
    ort_val result = builtin->compile(c, call);
    for (size_t i = 0; i < call->named_count; i++) {
        if (!call->names[i]) continue;
        ort_point_at(c, call, call->count + i);
        ort_refuse(c, usage, "%s() takes no '%s'", builtin->name, call->names[i]);
    }
    return result;
}

ort_val ort_call_key(ort_compiler *c, ort_val function, ort_val argument) {
    ort_call call = {.count = 1, .args = ort_values_make(c, 1)};
    call.args[0] = argument;
    if (function->kind != ORTHANT_VALUE_FUNCTION)
        ort_refuse(c, "write key=lambda j: j.pt", "key= takes a function, not %s", ort_describe(c, function));
    return function->syntax ? call_own(c, function, &call) : call_builtin(c, find_builtin(function->name), &call);
}

static ort_val evaluate_named(ort_compiler *c, const ort_syntax *keyword, bool takes_function) {
    const ort_syntax *e = keyword->a;
    if (takes_function && strcmp(keyword->text, "key") == 0 && e->kind == ORTHANT_SYNTAX_NAME &&
        !ort_lookup(c, c->frame, e->text) && find_builtin(e->text))
        return ort_value_make(c, &(ort_value){ORTHANT_VALUE_FUNCTION, .name = e->text});
    return ort_evaluate(c, e);
}

static ort_call evaluate_arguments(ort_compiler *c, const ort_syntax *syntax, bool takes_function) {
    ort_call call = {syntax, .args = ort_values_make(c, syntax->count), .named = ort_values_make(c, syntax->count)};
    call.names = ort_graph_allocate(&c->graph, syntax->count * sizeof(void *));
    for (size_t i = 0; i < syntax->count; i++) {
        const ort_syntax *argument = syntax->items[i];
        if (argument->kind == ORTHANT_SYNTAX_KEYWORD) {
            call.names[call.named_count] = argument->text;
            call.named[call.named_count++] = evaluate_named(c, argument, takes_function);
        } else {
            call.args[call.count++] = ort_evaluate(c, argument);
        }
    }
    c->graph.at = syntax->at;
    return call;
}

static ort_val dict_view(ort_compiler *c, ort_val dict, bool with_keys) {
    ort_val *items = ort_values_make(c, dict->count / 2);
    for (size_t i = 0; i < dict->count / 2; i++)
        items[i] = with_keys ? ort_items_value(c, ORTHANT_VALUE_TUPLE, dict->items + 2 * i, 2) : dict->items[2 * i + 1];
    return ort_taint(c, ort_items_value(c, ORTHANT_VALUE_FIXED, items, dict->count / 2), dict->fault);
}

static ort_val call_method(ort_compiler *c, const ort_syntax *syntax) {
    const char *method = syntax->a->text;
    ort_val owner = ort_evaluate(c, syntax->a->a);
    ort_call call = evaluate_arguments(c, syntax, false);
    bool is_dict = owner->kind == ORTHANT_VALUE_DICT,
         is_place = owner->kind == ORTHANT_VALUE_ROW || owner->kind == ORTHANT_VALUE_CELL;
    ort_val moved = is_place ? ort_move_cell(c, owner, method, &call) : NULL;
    if (moved) return moved;
    if (strcmp(method, "get") == 0 && (is_dict || owner->kind == ORTHANT_VALUE_ROW)) {
        if (call.count != 2 || call.named_count)
            ort_refuse(c, "write .get(key, default)", "get() takes a key and a default");
        return is_dict ? ort_dict_get(c, owner, call.args[0], call.args[1])
                       : ort_read_or_default(c, ort_known_text(c, call.args[0], "a column's name"), call.args[1]);
    }
    if (is_dict && !syntax->count && strcmp(method, "keys") == 0) return ort_sequence(c, owner);
    if (is_dict && !syntax->count && (strcmp(method, "items") == 0 || strcmp(method, "values") == 0))
        return dict_view(c, owner, *method == 'i');
    ort_refuse(c, "fields take no brackets, as in p4(a, b).mass; the rest are functions, as in sum(Jet.pt)",
               "%s has no method '%s'", ort_describe(c, owner), method);
}

static void consider_function(void *nearest, const char *name, ort_val value) {
    if (value->kind == ORTHANT_VALUE_FUNCTION) ort_consider(nearest, name);
}

static _Noreturn void refuse_function(ort_compiler *c, const char *name) {
    if (strcmp(name, "print") == 0)
        ort_refuse(c, "to see values, write select(\"name\", x=...)", "print() is not supported");
    if (strcmp(name, "pow") == 0) ort_refuse(c, "a power is written x ** 2", "unknown function 'pow'");
    ort_nearest nearest = {.wanted = name};
    for (const ort_frame *frame = c->frame; frame; frame = frame->outer)
        ort_names_visit(frame->names, consider_function, &nearest);
    for (size_t i = 0; i < ORTHANT_COUNT(tables); i++)
        for (const ort_builtin *builtin = tables[i]; builtin->name; builtin++) ort_consider(&nearest, builtin->name);
    ort_refuse(c, ort_suggest(c, &nearest, "define it with def before its first call, outside any `if`"),
               "unknown function '%s'", name);
}

ort_val ort_compile_call(ort_compiler *c, const ort_syntax *syntax) {
    if (syntax->a->kind == ORTHANT_SYNTAX_ATTRIBUTE) return call_method(c, syntax);
    if (syntax->a->kind != ORTHANT_SYNTAX_NAME)
        ort_refuse(c, "is an operator missing before the bracket?", "only a function's name can be called");
    const char *name = syntax->a->text;
    ort_val function = find_function(c, name);
    const ort_builtin *builtin = function && function->syntax ? NULL : find_builtin(function ? function->name : name);
    if (!function && !builtin) refuse_function(c, name);
    bool is_any = strcmp(name, "any") == 0;
    if (builtin && (is_any || strcmp(name, "all") == 0) && syntax->count == 1 &&
        syntax->items[0]->kind == ORTHANT_SYNTAX_COMPREHENSION) {
        ort_val found = ort_search_comprehension(c, syntax->items[0], is_any);
        return is_any ? found : ort_unary(c, ORTHANT_LOGICAL_NOT, found);
    }
    /* As in an `if`, the sides of `and` and `or` need not have one type. */
    if (builtin && strcmp(name, "bool") == 0 && syntax->count == 1 && syntax->items[0]->kind != ORTHANT_SYNTAX_KEYWORD)
        return ort_test(c, syntax->items[0]);
    ort_call call = evaluate_arguments(c, syntax, !ort_is_result_call(name));
    return builtin ? call_builtin(c, builtin, &call) : call_own(c, function, &call);
}
