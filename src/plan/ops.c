#include "plan/ops.h"

#define HOLDS(what) .payload = ORTHANT_HOLDS_##what
#define MIRROR(op) .mirror = ORTHANT_##op
#define TESTS(of, outcomes) .compared = ORTHANT_##of, .true_if = (outcomes)
#define COSTLY .costly = true
#define KEEPS_NAN .keeps_nan = true
#define RISES .rises = true
enum { LT = ORTHANT_IF_LESS, EQ = ORTHANT_IF_EQUAL, GT = ORTHANT_IF_GREATER, NE = LT | GT | ORTHANT_IF_NAN };

#define MAP_ROW(op, result, ...) \
    [ORTHANT_##op] = {#op, ORTHANT_CLASS_MAP, .type = ORTHANT_##result, .operands = __VA_ARGS__},
#define ROW(op, name, ...) [ORTHANT_##op] = {name, ORTHANT_CLASS_##__VA_ARGS__},
const ort_op_traits ort_ops[ORTHANT_OP_COUNT] = {ORTHANT_MAP_OPS(MAP_ROW) ORTHANT_STRUCTURAL_OPS(ROW)};
