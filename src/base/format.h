/* format.h: formats numbers, sizes and text for display, and parses the values of numeric options. */
#pragma once

#include "base/buffer.h"

typedef struct ort_short_text {
    char text[40];
} ort_short_text;

/* Formats a double like Python's repr, so that it reads back exactly: "0.1", "2.0", "1e+16". */
ort_short_text ort_format_float(double value);
/* Formats a float32 like Python's repr, with only the digits needed to read it back exactly. */
ort_short_text ort_format_float32(float value);
ort_short_text ort_format_int(int64_t value);
/* Formats a size in powers of 1000: "812 B", "1.5 MB". */
ort_short_text ort_format_bytes(uint64_t bytes);
/* Parses a size such as "512M", "2GiB" or "1.5g", in powers of 1024. `option` is the name for the error message. */
ORTHANT_MUST_USE ort_status ort_parse_size(const char *option, const char *text, uint64_t *out, ort_error *err);
/* Parses a whole number from 1 to `most`. */
ORTHANT_MUST_USE ort_status ort_parse_count(const char *option, const char *text, uint64_t most, uint64_t *out,
                                            ort_error *err);
/* Parses a finite number that is not negative. */
ORTHANT_MUST_USE ort_status ort_parse_amount(const char *option, const char *text, double *out, ort_error *err);

/* Appends `text` with its control characters escaped, so that it is safe to print on a terminal. */
void ort_format_printable(ort_buffer *out, const char *text, size_t size);
/* Returns the width of printable text in terminal columns. */
size_t ort_format_width(const char *text);
