#include "formats/out/ranges.h"

#include <math.h>

#include "formats/in/attributes.h"

enum { BLOCK = 1024 };

bool ort_states_a_range(const json_t *attributes) {
    return json_object_get(attributes, "valid_range") || json_object_get(attributes, "valid_min") ||
           json_object_get(attributes, "valid_max") || json_object_get(attributes, "actual_range");
}

void ort_range_cover(ort_value_range *range, const ort_values *values, const uint8_t *missing) {
    double numbers[BLOCK], low = range->low, high = range->high;
    for (size_t first = 0; first < values->count; first += BLOCK) {
        ort_values block = {values->dtype, ORTHANT_MIN(values->count - first, (size_t)BLOCK),
                            (const uint8_t *)values->data + first * ort_dtype_size(values->dtype)};
        (void)ort_values_convert(&block, ORTHANT_DTYPE_FLOAT64, numbers);
        for (size_t i = 0; i < block.count; i++) {
            if (missing && missing[first + i]) continue;
            low = numbers[i] < low ? numbers[i] : low;
            high = numbers[i] > high ? numbers[i] : high;
        }
    }
    *range = (ort_value_range){low, high};
}

typedef struct seen {
    ort_value_range stored, unpacked;
    double wrap;
} seen;

/* CF states the limits of a packed variable in packed numbers, but some files and readers take floats as unpacked. */
static bool masks_a_value(const json_t *attribute, size_t index, bool is_upper, const seen *values) {
    ort_attribute_number number;
    if (!ort_attribute_number_at(attribute, index, &number)) return false;
    double limit = (double)number.value + (number.value < 0 ? values->wrap : 0);
    ort_value_range also = number.floating ? values->unpacked : values->stored;
    return is_upper ? fmax(values->stored.high, also.high) > limit : fmin(values->stored.low, also.low) < limit;
}

/* As float32, in which most files state it. Those of falling coordinates often have the larger end first. */
static bool is_range_of(const json_t *attribute, ort_value_range values) {
    ort_attribute_number first, second;
    return ort_attribute_number_at(attribute, 0, &first) && ort_attribute_number_at(attribute, 1, &second) &&
           (float)fminl(first.value, second.value) == (float)values.low &&
           (float)fmaxl(first.value, second.value) == (float)values.high;
}

void ort_drop_false_ranges(json_t *attributes, ort_value_range stored, ort_value_range unpacked, double wrap) {
    const seen values = {stored, unpacked, wrap};
    const json_t *both = json_object_get(attributes, "valid_range");
    if (masks_a_value(both, 0, false, &values) || masks_a_value(both, 1, true, &values))
        json_object_del(attributes, "valid_range");
    if (masks_a_value(json_object_get(attributes, "valid_min"), 0, false, &values))
        json_object_del(attributes, "valid_min");
    if (masks_a_value(json_object_get(attributes, "valid_max"), 0, true, &values))
        json_object_del(attributes, "valid_max");
    if (!is_range_of(json_object_get(attributes, "actual_range"), unpacked))
        json_object_del(attributes, "actual_range");
}
