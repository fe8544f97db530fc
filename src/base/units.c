#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <udunits2.h>

#include "base/library.h"

// clang-format off
#define FUNCTIONS(X) \
    X(ut_set_error_message_handler) X(ut_ignore) X(ut_read_xml) X(ut_parse) X(ut_free) X(ut_is_dimensionless) \
    X(ut_are_convertible) X(ut_get_converter) X(cv_convert_double) X(cv_free)
// clang-format on

enum { LONGEST_UNIT = 255 };

typedef enum relation { UNKNOWN, UNRELATED, OTHER_SCALE, SAME } relation;

static struct { FUNCTIONS(ORTHANT_POINTER_TO) } udunits;
static ut_system *database;

static ort_status load(ort_error *err) {
    static const char *const names[] = {FUNCTIONS(ORTHANT_NAME_OF) NULL};
    static ort_library library = {ORTHANT_UDUNITS2_SONAME, "comparing units needs libudunits2", names, &udunits};
    if (database) return ORTHANT_OK;
    ORTHANT_TRY(ort_library_load(&library, err));
    udunits.ut_set_error_message_handler(udunits.ut_ignore);
    if ((database = udunits.ut_read_xml(NULL))) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_IO,
                    "comparing units needs the database of UDUNITS-2; install it, or name it in UDUNITS2_XML_PATH");
}

/* NULL if the unit is unknown. The parser takes no spaces around a unit, and prints a line break that it meets. */
static ut_unit *parse(const char *text, size_t length) {
    char trimmed[LONGEST_UNIT + 1] = "";
    while (length && isspace((unsigned char)*text)) text++, length--;
    while (length && isspace((unsigned char)text[length - 1])) length--;
    if (!length || length > LONGEST_UNIT || memchr(text, '\n', length)) return NULL;
    return udunits.ut_parse(database, memcpy(trimmed, text, length), UT_UTF8);
}

/* UDUNITS-2 cancels both "kg/kg" and "mol/mol" to 1, though a ratio of masses is no ratio of amounts. */
static bool are_ratios_of_different_things(const char *a, const char *b) {
    if (!strpbrk(a, "/-") || !strpbrk(b, "/-")) return false;
    ut_unit *first = parse(a, strcspn(a, " ./*^-0123456789")), *second = parse(b, strcspn(b, " ./*^-0123456789"));
    bool different = first && second && !udunits.ut_are_convertible(first, second);
    udunits.ut_free(first);
    udunits.ut_free(second);
    return different;
}

static bool keeps(const cv_converter *converter, double value) {
    return fabs(udunits.cv_convert_double(converter, value) - value) <= 1e-12 * value;
}

static ort_status ask_udunits(const char *a, const char *b, relation *out, ort_error *err) {
    ORTHANT_TRY(load(err));
    ut_unit *first = parse(a, strlen(a)), *second = parse(b, strlen(b));
    cv_converter *converter = first && second ? udunits.ut_get_converter(first, second) : NULL;
    if (!converter) *out = first && second ? UNRELATED : UNKNOWN;
    else if (udunits.ut_is_dimensionless(first) && are_ratios_of_different_things(a, b)) *out = UNRELATED;
    else *out = keeps(converter, 1) && keeps(converter, 1000) ? SAME : OTHER_SCALE;
    if (converter) udunits.cv_free(converter);
    udunits.ut_free(first);
    udunits.ut_free(second);
    return ORTHANT_OK;
}

static ort_status relate(const char *a, const char *b, relation *out, ort_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    *out = strcmp(a, b) == 0 ? SAME : UNRELATED;
    if (*out == SAME || !*a || !*b) return ORTHANT_OK;
    pthread_mutex_lock(&lock);
    ort_status status = ask_udunits(a, b, out, err);
    pthread_mutex_unlock(&lock);
    return status;
}

static const char *skip_punctuation(const char *text) {
    while (*text && (strchr(" *^", *text) || (*text == '.' && text[1] > '9'))) text++;
    return text;
}

static bool same_but_for_punctuation(const char *a, const char *b) {
    while (*(a = skip_punctuation(a)) == *(b = skip_punctuation(b)) && *a) a++, b++;
    return *a == *b;
}

ort_status ort_units_same(const char *a, const char *b, bool *same, ort_error *err) {
    relation found;
    ORTHANT_TRY(relate(a, b, &found, err));
    *same = found == SAME || (found == UNKNOWN && same_but_for_punctuation(a, b));
    return ORTHANT_OK;
}

ort_status ort_units_differ_in_scale(const char *a, const char *b, bool *differ, ort_error *err) {
    relation found;
    ORTHANT_TRY(relate(a, b, &found, err));
    *differ = found == OTHER_SCALE;
    return ORTHANT_OK;
}
