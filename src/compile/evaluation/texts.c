/* f-strings of constants. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "compile/evaluation.h"

/* The part of Python's formats that C's agree with: [+][0][width][.precision] and one of d x e f g. */
static const char *format_number(ort_compiler *c, ort_val v, const char *format) {
    size_t flags = strspn(format, "+");
    size_t width = strspn(format + flags, "0123456789"), size = flags + width;
    size_t precision = format[size] == '.' ? 1 + strspn(format + size + 1, "0123456789") : 0;
    size += precision;
    char letter = format[size];
    bool whole =
        (letter == 'd' || letter == 'x' || !letter) && !precision && ort_is_number(v) && v->node->type != ORTHANT_FLOAT;
    if (flags > 1 || width > 3 || precision > 3 || (letter && format[size + 1]) ||
        !(whole || (letter && strchr("efg", letter))) || (letter == 'x' && v->node->value.i < 0))
        ort_refuse(c, "formats such as 03d, .2f and +g will do", "the format '%s' is not supported for %s", format,
                   ort_describe(c, v));
    if (whole)
        return ort_print(c, ort_print(c, "%%%.*s%s", (int)size, format, letter == 'x' ? PRIx64 : PRId64),
                         v->node->value.i);
    return ort_print(c, ort_print(c, "%%%s", format), ort_number(c, v, ORTHANT_FLOAT)->value.f);
}

static ort_val format_placeholder(ort_compiler *c, const ort_syntax *placeholder) {
    ort_val v = ort_evaluate(c, placeholder->a);
    c->graph.at = placeholder->at;
    if (!ort_is_known(v))
        ort_refuse(c, "to split a result by a value from the data, use by=",
                   "an f-string takes only constant numbers and strings");
    if (ort_is_text(v) && !*placeholder->text) return v;
    const char *text;
    if (*placeholder->text) text = format_number(c, v, placeholder->text);
    else if (v->node->type == ORTHANT_FLOAT) text = ort_print(c, "%s", ort_format_float(v->node->value.f).text);
    else if (v->node->type == ORTHANT_INT) text = ort_print(c, "%" PRId64, v->node->value.i);
    else text = v->node->value.i ? "True" : "False";
    return ort_text_value(c, text, strlen(text));
}

ort_val ort_format_string(ort_compiler *c, const ort_syntax *syntax) {
    ort_val whole = ort_text_value(c, "", 0);
    for (size_t i = 0; i < syntax->count; i++) {
        const ort_syntax *piece = syntax->items[i];
        whole =
            ort_binary(c, ORTHANT_PLUS, whole,
                       piece->kind == ORTHANT_SYNTAX_LITERAL ? ort_evaluate(c, piece) : format_placeholder(c, piece));
    }
    return whole;
}
