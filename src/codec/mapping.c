#include "codec/mapping.h"

#include <math.h>
#include <string.h>

#include "codec/keys.h"
#include "codec/lattice.h"

enum { FEWEST_PREDICTED = 32, SHORTEST_SLICE = 16 };

void ort_keep_shorter(ort_buffer *out, size_t first, size_t second) {
    if (out->failed || first == second) return;
    size_t size = out->size - second;
    if (size < second - first) memmove(out->bytes + first, out->bytes + second, size);
    out->size = first + ORTHANT_MIN(size, second - first);
}

static void *checked(void *memory, ort_buffer *out) {
    out->failed |= !memory;
    return out->failed ? NULL : memory;
}

/* Encodes the words as a block, after subtracting those of `guessed` unless that is NULL. */
static void encode_block(ort_codec *codec, const ort_field_words *field, const void *guessed, ort_buffer *out) {
    unsigned bits = field->kind.bits;
    int64_t *wide = checked(ort_buffer_reset(&codec->keys, field->count * sizeof *wide), out);
    if (!wide) return;
    for (size_t i = 0; i < field->count; i++) {
        uint64_t word = (uint64_t)ort_word_at(field->words, bits, i);
        if (guessed) word -= (uint64_t)ort_word_at(guessed, bits, i);
        wide[i] = bits == 32 ? (int32_t)word : (int64_t)word;
    }
    ort_block_encode(codec, wide, field->count, bits, field->kind.floats && !guessed, out);
}

static uint64_t rank_of(int64_t word, ort_word_kind kind, unsigned shift) {
    int64_t magnitude = (kind.bits == 32 ? INT32_MAX : INT64_MAX) >> shift;
    return (uint64_t)(word >> shift ^ (kind.floats && word < 0 ? magnitude : 0));
}

/* Gives the width of the keys. */
static unsigned plan_ranks(const ort_survey *survey, ort_word_kind kind, ort_ranking *out) {
    unsigned shift = survey->any ? (unsigned)__builtin_ctzll(survey->any) : 0;
    uint64_t base = rank_of(survey->min, kind, shift);
    unsigned width = ort_bits_for(rank_of(survey->max, kind, shift) - base);
    *out = (ort_ranking){shift, width > 32 ? width - 32 : 0, base};
    return width;
}

static void encode_ranks(ort_codec *codec, const ort_field_words *field, const ort_ranking *ranking, unsigned width,
                         ort_buffer *out) {
    uint32_t *keys = checked(ort_aligned_room(&codec->keys, field->count * sizeof *keys), out);
    uint32_t *tails = checked(ort_aligned_room(&codec->spare, field->count * sizeof *tails), out);
    if (!tails) return;
    codec->kernels->field.rank(field->count, field->kind, field->words, ranking, keys, tails);
    ort_buffer_add_byte(out, ORTHANT_FIELD_RANKS);
    ort_buffer_add_byte(out, ranking->shift);
    ort_buffer_add_byte(out, ranking->tail);
    ort_buffer_add(out, &ranking->base, field->kind.bits / 8);
    ort_keys_encode(codec, keys, field->count, width - ranking->tail, field->hints.row_length, out);
    ort_plane_encode(codec, tails, field->count, ranking->tail, out);
}

static void write_lattice(const ort_value_lattice *lattice, bool corrected, ort_buffer *out) {
    ort_buffer_add_byte(out, (ORTHANT_FIELD_LATTICE + lattice->arithmetic) | (corrected ? ORTHANT_FIELD_CORRECTED : 0));
    if (lattice->arithmetic == ORTHANT_SCALED_FLOAT32)
        ort_buffer_add(out, (float[]){(float)lattice->step, (float)lattice->offset}, 2 * sizeof(float));
    else ort_buffer_add(out, (double[]){lattice->step, lattice->offset, lattice->first}, 3 * sizeof(double));
}

/* True if the lattice gives every word exactly. */
static bool encode_lattice(ort_codec *codec, const ort_field_words *field, const ort_value_lattice *lattice,
                           uint32_t last_key, ort_buffer *out) {
    size_t count = field->count, size = count * field->kind.bits / 8;
    uint32_t *keys = checked(ort_aligned_room(&codec->keys, count * sizeof *keys), out);
    void *guessed = checked(ort_aligned_room(&codec->spare, size), out);
    if (!guessed) return false;
    codec->kernels->field.snap(count, field->kind.bits, field->words, lattice, keys);
    codec->kernels->field.evaluate(count, field->kind.bits, keys, lattice, guessed);
    bool exact = memcmp(guessed, field->words, size) == 0;
    write_lattice(lattice, !exact, out);
    ort_keys_encode(codec, keys, count, ort_bits_for(last_key), field->hints.row_length, out);
    if (!exact) encode_block(codec, field, guessed, out);
    return exact;
}

/* Gives the step that all the slices share, or 0. */
static float find_offsets(const ort_codec *codec, const ort_field_words *field, float *offsets, double *widest) {
    double step = INFINITY;
    ort_field_words slice = {field->kind, field->hints.slice_length, field->words};
    for (size_t i = 0; i < field->count / slice.count; i++, slice.words = (const float *)slice.words + slice.count) {
        ort_survey survey = codec->kernels->field.survey(slice.count, slice.kind, slice.words);
        ort_value_lattice own = {.step = INFINITY, .offset = ort_word_as_float(survey.min, 32)};
        if (!isfinite(own.offset) ||
            (survey.min != survey.max && !ort_lattice_guess(codec, &slice, &survey, 0, &own, &(uint32_t){0})))
            return 0;
        offsets[i] = (float)own.offset;
        step = fmin(step, own.step);
        *widest = fmax(*widest, ort_word_as_float(survey.max, 32) - own.offset);
    }
    return isfinite(step) && *widest / step < 0x1p30 ? (float)step : 0;
}

/* GRIB packs each map with an offset of its own, so several together lie on no one lattice. */
static void encode_sliced(ort_codec *codec, const ort_field_words *field, ort_buffer *out) {
    size_t count = field->count, length = field->hints.slice_length, slices = count / length;
    uint32_t *keys = checked(ort_aligned_room(&codec->keys, count * sizeof *keys), out);
    float *guessed = checked(ort_aligned_room(&codec->spare, (count + slices) * sizeof *guessed), out);
    if (!guessed) return;
    double widest = 0;
    float *offsets = guessed + count, step = find_offsets(codec, field, offsets, &widest);
    if (step == 0) return;
    for (size_t i = 0; i < slices; i++) {
        ort_value_lattice lattice = {ORTHANT_SCALED_FLOAT32, step, offsets[i]};
        codec->kernels->field.snap(length, 32, (const float *)field->words + i * length, &lattice, keys + i * length);
        codec->kernels->field.evaluate(length, 32, keys + i * length, &lattice, guessed + i * length);
    }
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++) any |= keys[i];
    bool exact = memcmp(guessed, field->words, count * sizeof *guessed) == 0;
    ort_buffer_add_byte(out, ORTHANT_FIELD_SLICED | (exact ? 0 : ORTHANT_FIELD_CORRECTED));
    ort_buffer_add_varint(out, length);
    ort_buffer_add(out, &step, sizeof step);
    ort_buffer_add(out, offsets, slices * sizeof *offsets);
    ort_keys_encode(codec, keys, count, ort_bits_for(any), field->hints.row_length, out);
    if (!exact) encode_block(codec, field, guessed, out);
}

static bool has_slices(const ort_field_words *field) {
    size_t length = field->hints.slice_length;
    return field->kind.floats && field->kind.bits == 32 && length >= SHORTEST_SLICE && length < field->count &&
           field->count % length == 0;
}

/* Gives the width of the narrowest keys that it tried. */
static unsigned encode_predicted(ort_codec *codec, const ort_field_words *field, const ort_survey *survey,
                                 ort_buffer *out) {
    size_t start = out->size;
    ort_ranking ranking;
    unsigned width = plan_ranks(survey, field->kind, &ranking);
    for (unsigned guess = 0; guess < ORTHANT_LATTICE_GUESSES; guess++) {
        ort_value_lattice lattice;
        uint32_t last_key;
        if (!ort_lattice_guess(codec, field, survey, guess, &lattice, &last_key)) continue;
        size_t rival = out->size;
        bool exact = encode_lattice(codec, field, &lattice, last_key, out);
        ort_keep_shorter(out, start, rival);
        /* A scaled number that nearly cancels its offset also lies on the offset's much finer binary lattice. */
        bool is_too_fine = !guess && field->hints.packed && lattice.step < fabs(field->hints.scale);
        if (exact && !is_too_fine && ort_bits_for(last_key) <= width) return ort_bits_for(last_key);
    }
    size_t rival = out->size;
    if (has_slices(field)) encode_sliced(codec, field, out);
    if (out->size > rival) ort_keep_shorter(out, start, rival);
    rival = out->size;
    encode_ranks(codec, field, &ranking, width, out);
    ort_keep_shorter(out, start, rival);
    return width;
}

void ort_mapping_encode(ort_codec *codec, const ort_field_words *field, const ort_survey *survey, ort_buffer *out) {
    size_t start = out->size;
    if (field->count >= FEWEST_PREDICTED && survey->min != survey->max) {
        unsigned width = encode_predicted(codec, field, survey, out);
        /* A block suits noise, classes, and an axis of evenly spaced ints. */
        bool is_line = field->hints.row_length >= field->count && !field->kind.floats;
        if (out->size - start < field->count * width / 8 && survey->equal < field->count / 4 && !is_line) return;
    }
    size_t rival = out->size;
    ort_buffer_add_byte(out, ORTHANT_FIELD_BLOCK);
    ort_field_words stored = *field;
    if (survey->min == survey->max) stored.count = 1; /* equal words take no bits, however many they are */
    encode_block(codec, &stored, NULL, out);
    ort_keep_shorter(out, start, rival);
}

static bool read_bytes(ort_cursor *in, void *out, size_t size) {
    const uint8_t *bytes = ort_cursor_take(in, size);
    if (bytes) memcpy(out, bytes, size);
    return bytes;
}

static ort_status decode_ranks(ort_codec *codec, ort_cursor *in, size_t count, ort_word_kind kind, void *out) {
    ort_ranking ranking = {.shift = ort_cursor_byte(in)};
    ranking.tail = ort_cursor_byte(in);
    if (!read_bytes(in, &ranking.base, kind.bits / 8) || ranking.shift >= kind.bits || ranking.tail > kind.bits - 32)
        return ORTHANT_CORRUPT;
    ort_stepped_keys started;
    const uint32_t *keys;
    uint32_t *tails = NULL;
    ORTHANT_TRY(ort_keys_start(codec, in, count, &started));
    ORTHANT_TRY(ort_keys_finish(codec, in, &started, &keys));
    if (kind.bits == 64) {
        if (!(tails = ort_aligned_room(&codec->spare, count * sizeof *tails))) return ORTHANT_NO_MEMORY;
        ORTHANT_TRY(ort_plane_decode(codec, in, count, ranking.tail, tails));
    }
    codec->kernels->field.unrank(count, kind, keys, tails, &ranking, out);
    return ORTHANT_OK;
}

static ort_status decode_lattice(ort_codec *codec, ort_cursor *in, ort_arithmetic arithmetic, size_t count,
                                 unsigned bits, void *out) {
    float narrow[2] = {0};
    double wide[3] = {0};
    bool in_float32 = arithmetic == ORTHANT_SCALED_FLOAT32;
    if (in_float32 ? bits != 32 || !read_bytes(in, narrow, sizeof narrow) : !read_bytes(in, wide, sizeof wide))
        return ORTHANT_CORRUPT;
    ort_value_lattice lattice = {arithmetic, in_float32 ? narrow[0] : wide[0], in_float32 ? narrow[1] : wide[1],
                                 wide[2]};
    ort_stepped_keys started;
    ORTHANT_TRY(ort_keys_start(codec, in, count, &started));
    if (in_float32 && !started.low) {
        codec->kernels->field.sum_down_scaled(&started, narrow[0], narrow[1], out);
        return ORTHANT_OK;
    }
    const uint32_t *keys;
    ORTHANT_TRY(ort_keys_finish(codec, in, &started, &keys));
    codec->kernels->field.evaluate(count, bits, keys, &lattice, out);
    return ORTHANT_OK;
}

static ort_status decode_sliced(ort_codec *codec, ort_cursor *in, size_t count, float *out) {
    size_t length = ort_cursor_varint(in);
    float step, offset;
    if (!read_bytes(in, &step, sizeof step) || !length || count % length) return ORTHANT_CORRUPT;
    ort_cursor offsets = *in;
    if (!ort_cursor_take(in, count / length * sizeof offset)) return ORTHANT_CORRUPT;
    ort_stepped_keys started;
    const uint32_t *keys;
    ORTHANT_TRY(ort_keys_start(codec, in, count, &started));
    ORTHANT_TRY(ort_keys_finish(codec, in, &started, &keys));
    for (size_t done = 0; done < count && read_bytes(&offsets, &offset, sizeof offset); done += length)
        codec->kernels->field.evaluate(length, 32, keys + done,
                                       &(ort_value_lattice){ORTHANT_SCALED_FLOAT32, step, offset}, out + done);
    return ORTHANT_OK;
}

static ort_status correct(ort_codec *codec, ort_cursor *in, size_t count, unsigned bits, void *words) {
    void *errors = ort_aligned_room(&codec->spare, count * bits / 8);
    if (!errors) return ORTHANT_NO_MEMORY;
    ORTHANT_TRY(ort_block_decode(codec, in, count, bits, errors));
    for (size_t i = 0; bits == 32 && i < count; i++) ((uint32_t *)words)[i] += ((const uint32_t *)errors)[i];
    for (size_t i = 0; bits == 64 && i < count; i++) ((uint64_t *)words)[i] += ((const uint64_t *)errors)[i];
    return ORTHANT_OK;
}

ort_status ort_mapping_decode(ort_codec *codec, ort_cursor *in, unsigned form, size_t count, ort_word_kind kind,
                              void *out) {
    if (form == ORTHANT_FIELD_BLOCK) return ort_block_decode(codec, in, count, kind.bits, out);
    if (form == ORTHANT_FIELD_RANKS) return decode_ranks(codec, in, count, kind, out);
    unsigned arithmetic = (form & ~(unsigned)ORTHANT_FIELD_CORRECTED) - ORTHANT_FIELD_LATTICE;
    bool is_sliced = arithmetic == ORTHANT_FIELD_SLICED - ORTHANT_FIELD_LATTICE && kind.bits == 32;
    bool is_unpacked = arithmetic == ORTHANT_UNPACKED_FLOAT32 && kind.bits == 32;
    if ((arithmetic > ORTHANT_DIVIDED && !is_sliced && !is_unpacked) || !kind.floats) return ORTHANT_CORRUPT;
    ORTHANT_TRY(is_sliced ? decode_sliced(codec, in, count, out)
                          : decode_lattice(codec, in, (ort_arithmetic)arithmetic, count, kind.bits, out));
    return form & ORTHANT_FIELD_CORRECTED ? correct(codec, in, count, kind.bits, out) : ORTHANT_OK;
}
