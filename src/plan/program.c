#include "plan/program.h"

#include <stdlib.h>

void ort_program_free(ort_program *program) {
    if (!program || atomic_fetch_sub(&program->sharers, 1)) return;
    ort_arena_free(&program->arena);
    ort_strings_free(&program->strings);
    free(program);
}
