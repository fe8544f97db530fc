/* values.h: the compiler's second layer. It makes values, carries their faults, and moves them between domains. */
#pragma once

#include "compile/context.h"

/* making.c */
ort_val ort_value_make(ort_compiler *c, const ort_value *model);
ort_val *ort_values_make(ort_compiler *c, size_t count);
ort_val ort_scalar_value(ort_compiler *c, ort_node *node, ort_node *fault);
ort_val ort_bool_value(ort_compiler *c, bool value);
ort_val ort_items_value(ort_compiler *c, ort_value_kind kind, ort_val *items, size_t count);
ort_val ort_text_value(ort_compiler *c, const char *text, size_t size);
ort_val ort_none(void);
/* A copy that is the same for the same bytes, so that equal constants make equal nodes. */
const void *ort_intern_bytes(ort_compiler *c, const void *bytes, size_t size);
const char *ort_describe(ort_compiler *c, ort_val v); /* "a list of records" */
ort_node *ort_convert(ort_compiler *c, ort_node *x, ort_type to);
ort_node *ort_number(ort_compiler *c, ort_val v, ort_type least); /* refuses all else */
ort_node *ort_whole_number(ort_compiler *c, ort_val v);
const char *ort_known_text(ort_compiler *c, ort_val v, const char *what);
/* A constant for LOOKUP, BISECT or FIND: fill the first's items, then give it to the second. */
ort_lookup_table *ort_new_table(ort_compiler *c, size_t count);
ort_node *ort_table_node(ort_compiler *c, const ort_lookup_table *table);
int ort_by_bits(const void *a, const void *b); /* orders scalars for qsort, as FIND needs them */
ort_node *ort_table_of(ort_compiler *c, ort_val *items, size_t count, ort_type type); /* NULL unless all are known */
ort_node *ort_length(ort_compiler *c, ort_val list);
ort_val ort_truth(ort_compiler *c, ort_val v);

/* faults.c. A fault is a node that is not 0 where Python would have raised; NULL stands for none. */
ort_node *ort_fault(ort_compiler *c, ort_node *failed, const char *text, const char *hint);
ort_node *ort_fault_with(ort_compiler *c, ort_node *failed, ort_node *detail, ort_site site);
ort_node *ort_first_fault(ort_compiler *c, ort_node *a, ort_node *b); /* either may be NULL */
ort_node *ort_fault_where(ort_compiler *c, ort_node *mask, ort_node *fault);
ort_node *ort_fault_in_list(ort_compiler *c, ort_node *fault, ort_node *pool);
ort_val ort_taint(ort_compiler *c, ort_val v, ort_node *fault);       /* `v` with `fault` before its own */
ort_val ort_item(ort_compiler *c, ort_val whole, size_t i);           /* with the fault of `whole` */
void ort_require(ort_compiler *c, ort_node *fault, ort_node *domain); /* the query fails where it is not 0 */
void ort_require_guards(ort_compiler *c);                             /* does that for every enclosing condition */

/* scalars.c. A stored float32 is compared with a constant that is rounded to float32, as in NumPy, so a scalar
 * remembers where it came from. Pruning, indexes and bounds see only the rounded constant. */
ort_precision ort_precision_of(ort_val scalar);
/* Whether it comes from stored float32s, and can be stored as one with no change to any value. */
bool ort_is_float32(ort_val scalar);
/* A scalar that is, in each row, one of `choices` or its negative. */
ort_val ort_one_of(ort_compiler *c, ort_node *node, ort_node *fault, const ort_val *choices, size_t count);
/* `yes if test else no`, without their faults. NULL unless both are numbers, strings, or times of one calendar. */
ort_val ort_choose_scalar(ort_compiler *c, ort_node *test, ort_val yes, ort_val no);
/* Whether one has float32 values and the other constants, and neither has any other value. */
bool ort_compare_as_float32(ort_val a, ort_val b);
ort_node *ort_as_float32(ort_compiler *c, ort_val number);

/* moves.c */
ort_val ort_carry(ort_compiler *c, ort_val v, ort_move move);
ort_val ort_choose(ort_compiler *c, ort_val test, ort_val yes, ort_val no);
ort_val ort_pick(ort_compiler *c, ort_val *items, size_t count, ort_node *index);
/* The first two change `c->here` to the items of a branch or loop, and return what it was. */
ort_context ort_enter_branch(ort_compiler *c, ort_val test, bool side, ort_reach reach);
ort_context ort_enter_loop(ort_compiler *c, ort_val dense);
ort_val ort_leave_branch(ort_compiler *c, ort_context before, ort_val result);

/* lists.c */
ort_val ort_sequence(ort_compiler *c, ort_val v); /* what a `for` takes; refuses all else */
ort_val ort_list_over(ort_compiler *c, ort_node *pool, ort_val element, ort_node *fault);
ort_val ort_spanned(ort_compiler *c, ort_val list); /* as a SPAN */
ort_val ort_dense(ort_compiler *c, ort_val list);   /* as a SPAN whose pool is its items here */
ort_val ort_items_along(ort_compiler *c, ort_val span, ort_node *expansion, ort_reach reach);
ort_node *ort_rank(ort_compiler *c, ort_node *expansion);
ort_val ort_join(ort_compiler *c, ort_val a, ort_val b);
ort_val ort_index(ort_compiler *c, ort_val list, ort_val index);
ort_val ort_slice(ort_compiler *c, ort_val list, ort_val low, ort_val high);
