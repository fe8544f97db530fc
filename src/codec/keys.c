#include "codec/keys.h"

#include <string.h>

void ort_plane_encode(const ort_codec *codec, const uint32_t *keys, size_t count, unsigned width, ort_buffer *out) {
    uint8_t *packed = ort_buffer_extend(out, ort_packed_size(count, width));
    if (packed) codec->kernels->pack(count, keys, width, packed);
}

ort_status ort_plane_decode(const ort_codec *codec, ort_cursor *in, size_t count, unsigned width, uint32_t *out) {
    const uint8_t *packed = ort_cursor_take(in, ort_packed_size(count, width));
    if (!packed) return ORTHANT_CORRUPT;
    codec->kernels->unpack(count, packed, &(ort_packing){.width = width}, out);
    return ORTHANT_OK;
}

/* Rows that are too short for a vector are taken several at a time. 0 if there is nothing above to predict from. */
static size_t stored_row(size_t row_length, size_t count) {
    size_t row = row_length ? (ORTHANT_SHORTEST_ROW + row_length - 1) / row_length * row_length : 0;
    return row < count ? row : 0;
}

static uint16_t *room_for_tops(ort_buffer *buffer, size_t count, size_t row) {
    return ort_aligned_room(buffer, (count + row + ORTHANT_RESIDUAL_GROUP) * sizeof(uint16_t));
}

void ort_keys_encode(ort_codec *codec, uint32_t *keys, size_t count, unsigned width, size_t row_length,
                     ort_buffer *out) {
    size_t row = stored_row(row_length, count), groups = ort_residual_groups(count), pairs = (groups + 1) / 2;
    unsigned low = width > ORTHANT_PREDICTED_BITS ? width - ORTHANT_PREDICTED_BITS : 0;
    uint16_t *before = room_for_tops(&codec->tops, count, row), *scratch = room_for_tops(&codec->steps, count, 0);
    uint8_t *widths = ort_buffer_reset(&codec->widths, groups + 1);
    if (!before || !scratch || !widths) {
        out->failed = true;
        return;
    }
    uint16_t *tops = before + row + 1;
    codec->kernels->field.split(count, keys, low, tops);
    for (size_t i = 0; i <= row; i++) before[i] = tops[0];
    ort_buffer_add_byte(out, low);
    ort_buffer_add_varint(out, row);
    ort_buffer_add(out, tops, sizeof *tops);

    size_t most = ort_residual_bytes(groups * ORTHANT_PREDICTED_BITS);
    uint8_t *nibbles = ort_buffer_extend(out, pairs + most);
    if (!nibbles) return;
    out->size -= most - codec->kernels->field.predict(count, row, tops, scratch, widths, nibbles + pairs);
    widths[groups] = 1;
    for (size_t i = 0; i < pairs; i++) nibbles[i] = (uint8_t)((widths[2 * i] - 1) | (widths[2 * i + 1] - 1) << 4);
    ort_plane_encode(codec, keys, count, low, out);
}

/* Unpacks the groups' 4-bit widths and returns their sum. It writes eight at a time, so `widths` must be padded. */
static size_t read_widths(const uint8_t *nibbles, size_t groups, uint8_t *widths) {
    const uint64_t ones = 0x0101010101010101;
    size_t sum = groups;
    for (size_t done = 0; done < groups; done += 8) {
        uint64_t eight = 0;
        if (groups - done >= 8) memcpy(&eight, nibbles + done / 2, 4);
        else
            for (size_t i = done; i < groups; i++)
                eight |= (uint64_t)(nibbles[i / 2] >> i % 2 * 4 & 15) << 4 * (i - done);
        eight = (eight | eight << 16) & 0x0000ffff0000ffff;
        eight = (eight | eight << 8) & 0x00ff00ff00ff00ff;
        eight = (eight | eight << 4) & 15 * ones;
        sum += eight * ones >> 56;
        memcpy(widths + done, &(uint64_t){eight + ones}, sizeof eight);
    }
    return sum;
}

/* The kernel reads a word before the stream, which only a small chunk does not have. */
static const uint8_t *with_word_before(ort_codec *codec, const uint8_t *start, const uint8_t *stream, size_t size) {
    if (stream - start >= ORTHANT_RESIDUAL_WORD_BYTES) return stream;
    ort_buffer *copy = &codec->derived;
    copy->size = 0;
    ort_buffer_fill(copy, 0, ORTHANT_RESIDUAL_WORD_BYTES);
    ort_buffer_add(copy, stream, size);
    return copy->failed ? NULL : copy->bytes + ORTHANT_RESIDUAL_WORD_BYTES;
}

ort_status ort_keys_start(ort_codec *codec, ort_cursor *in, size_t count, ort_stepped_keys *out) {
    const uint8_t *start = in->at;
    unsigned low = ort_cursor_byte(in);
    size_t row = ort_cursor_varint(in), groups = ort_residual_groups(count);
    const uint8_t *first = ort_cursor_take(in, sizeof(uint16_t)), *nibbles = ort_cursor_take(in, (groups + 1) / 2);
    if (!nibbles || low > 32 - ORTHANT_PREDICTED_BITS || row >= count || (row && row < ORTHANT_SHORTEST_ROW))
        return ORTHANT_CORRUPT;
    uint16_t *steps = room_for_tops(&codec->steps, count, 0);
    uint8_t *widths = ort_buffer_reset(&codec->widths, groups + 1);
    if (!steps || !widths) return ORTHANT_NO_MEMORY;

    size_t size = ort_residual_bytes(read_widths(nibbles, groups, widths));
    const uint8_t *stream = ort_cursor_take(in, size);
    if (!stream) return ORTHANT_CORRUPT;
    if (!(stream = with_word_before(codec, start, stream, size))) return ORTHANT_NO_MEMORY;
    codec->kernels->field.sum_along(count, widths, stream, steps);
    *out = (ort_stepped_keys){count, row, low, (uint16_t)(first[0] | first[1] << 8), steps};
    return ORTHANT_OK;
}

ort_status ort_keys_finish(ort_codec *codec, ort_cursor *in, const ort_stepped_keys *started, const uint32_t **out) {
    uint32_t *keys = ort_aligned_room(&codec->keys, started->count * sizeof *keys);
    if (!keys) return ORTHANT_NO_MEMORY;
    if (started->low) ORTHANT_TRY(ort_plane_decode(codec, in, started->count, started->low, keys));
    codec->kernels->field.sum_down(started, keys);
    *out = keys;
    return ORTHANT_OK;
}
