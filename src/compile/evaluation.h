/* evaluation.h: the compiler's last layer, which runs the syntax tree on values. It alone recurses through a query.
 * The folder builtins/ belongs to it, since a built-in function may call one of the query's own. */
#pragma once

#include "compile/operations.h"

/* names.c */
void ort_bind(ort_compiler *c, const char *name, ort_val value);
void ort_assign(ort_compiler *c, const ort_syntax *target, ort_val value);
ort_val ort_read_name(ort_compiler *c, const char *name);
void ort_note_column_read(ort_compiler *c, const char *name);
/* Binds every name that `statement` assigns to a marker of this kind. */
void ort_mark_assigned(ort_compiler *c, const ort_syntax *statement, ort_value_kind kind);
/* The outermost domain in which `expression` has the value that it has here. */
ort_node *ort_invariant_domain(ort_compiler *c, const ort_syntax *expression);

/* expressions.c, texts.c, comprehensions.c, statements.c */
ort_val ort_evaluate(ort_compiler *c, const ort_syntax *expression);
ort_val ort_test(ort_compiler *c, const ort_syntax *expression); /* its truth */
ort_val ort_format_string(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_comprehend(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_search_comprehension(ort_compiler *c, const ort_syntax *syntax, bool wanted); /* for any() and all() */
ort_val ort_function_value(ort_compiler *c, const ort_syntax *syntax);
void ort_run_query(ort_compiler *c, const ort_syntax *body);
ort_val ort_run_function(ort_compiler *c, ort_val function, ort_frame *frame);
/* Declares the results that a statement or an expression would fill, were it reached. */
void ort_run_unreached(ort_compiler *c, const ort_syntax *code);

/* calls.c, builtins/ */
ort_val ort_compile_call(ort_compiler *c, const ort_syntax *syntax);
ort_val ort_call_key(ort_compiler *c, ort_val function, ort_val argument); /* the `key=` of sorted, min or max */
bool ort_is_result_call(const char *name);
void ort_fill_value(ort_compiler *c, const ort_syntax *expression); /* the last statement of a value script */
/* What a plot can call a result's input: the name of a column or variable, or the last part of a dotted name, or NULL.
 * It has attributes if the value is a column or variable, unchanged. */
ort_named_type ort_label_of(ort_compiler *c, const ort_syntax *expression, ort_val value);
/* Tables of built-in functions; each ends with an empty row. */
extern const ort_builtin ort_number_functions[], ort_list_functions[], ort_reducing_functions[],
    ort_physics_functions[], ort_result_functions[];
