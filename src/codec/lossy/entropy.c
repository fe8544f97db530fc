/* Tabled asymmetric numeral systems. A chunk is too small to pay for a table of its own, so each group of ints names
 * one of a fixed family of bell curves. docs/reference/format.md has the bits. */
#include <pthread.h>
#include <string.h>

#include "codec/lossy/work.h"

enum {
    GROUP = 32,
    LANES = 4, /* states that take turns, so that a decoder need not wait for each look-up */
    STATE_BITS = 10,
    STATES = 1 << STATE_BITS,
    CURVES = 10,
    ESCAPE = 127,
    ESCAPING = 64, /* above any sum of the lanes' bits */
    CLASS_BITS = 6,
    LAST_CLASS = (1 << CLASS_BITS) - 1,
    WIDTH_BITS = 5,
    MOST_GROUP_BYTES = (3 + CLASS_BITS + GROUP * (STATE_BITS + WIDTH_BITS + 32)) / 8 + 16,
    SIXTEENTHS = 16, /* of a bit, the unit of costs */
};

typedef struct curve {
    /* For each slot: the state that follows is `next` plus as many bits of the stream as `mask` has. */
    int8_t value[STATES]; /* its token, unfolded */
    uint8_t bits[STATES]; /* plus ESCAPING */
    uint16_t next[STATES], mask[STATES];
    uint16_t states[STATES]; /* the slots of each token, in order */
    uint16_t frequency[ESCAPE + 1], first[ESCAPE + 1], cost[ESCAPE + 1];
    uint8_t most_bits[ESCAPE + 1];
    unsigned tokens; /* the rest have no frequency, and escape */
} curve;

static curve curves[CURVES];
static pthread_once_t curves_made = PTHREAD_ONCE_INIT;

static uint32_t folded(int32_t x) { return (uint32_t)x << 1 ^ (uint32_t)(x >> 31); }
static int32_t unfolded(uint32_t x) { return (int32_t)(x >> 1 ^ -(x & 1)); }

/* Student's t with seven degrees of freedom. */
static void choose_frequencies(unsigned number, curve *out) {
    double weights[ESCAPE], total = 0;
    for (unsigned token = 0; token < ESCAPE; token++) {
        unsigned size = (token + 1) / 2;
        double q = 1 + (double)(16 * size * size) / (7U << number);
        total += weights[token] = 1 / (q * q * (q * q));
    }
    unsigned left = STATES - 1;
    for (unsigned token = 1; token < ESCAPE; token++)
        left -= out->frequency[token] = (uint16_t)floor(weights[token] / total * STATES + 0.5);
    out->frequency[0] = (uint16_t)left;
    out->frequency[ESCAPE] = 1;
    while (out->tokens < ESCAPE && out->frequency[out->tokens]) out->tokens++;
}

static void make_curve(unsigned number, curve *out) {
    choose_frequencies(number, out);
    uint16_t seen[ESCAPE + 1] = {0};
    for (unsigned token = 0, placed = 0; token <= ESCAPE; token++) {
        unsigned frequency = out->frequency[token];
        if (!frequency) continue;
        out->first[token] = (uint16_t)placed;
        out->cost[token] = (uint16_t)lround(SIXTEENTHS * log2((double)STATES / frequency));
        out->most_bits[token] = (uint8_t)(STATE_BITS + 1 - ort_bits_for(frequency));
        for (unsigned i = 0; i < frequency; i++) out->value[placed++ * 643 % STATES] = (int8_t)unfolded(token);
    }
    for (unsigned state = 0; state < STATES; state++) {
        unsigned token = folded(out->value[state]), rank = seen[token]++, reduced = out->frequency[token] + rank;
        unsigned bits = STATE_BITS + 1 - ort_bits_for(reduced);
        out->bits[state] = (uint8_t)(bits + (token == ESCAPE ? ESCAPING : 0));
        out->next[state] = (uint16_t)((reduced << bits) - STATES);
        out->mask[state] = (uint16_t)((1U << bits) - 1);
        out->states[out->first[token] + rank] = (uint16_t)state;
    }
}

static void make_curves(void) {
    for (unsigned number = 0; number < CURVES; number++) make_curve(number, &curves[number]);
}

/* Class 0 is all zeros. Past the widest curve, the last two take turns, with low bits set aside. */
static unsigned shift_of(unsigned class) { return class > CURVES ? (class - CURVES + 1) / 2 : 0; }
static const curve *curve_of(unsigned class) { return &curves[class - 1 - 2 * shift_of(class)]; }

static unsigned token_of(const curve *own, unsigned shift, uint32_t word) {
    return word >> shift < own->tokens ? word >> shift : ESCAPE;
}

typedef struct code {
    uint16_t value, bits;
} code;

static code class_code(unsigned class, unsigned before) {
    if (class == before) return (code){0, 1};
    if (class == before + 1 || class + 1 == before) return (code){1 | (class < before) << 2, 3};
    if (class == before + 2 || class + 2 == before) return (code){3 | (class < before) << 3, 4};
    return (code){(uint16_t)(7 | class << 3), 3 + CLASS_BITS};
}

static unsigned cost_of(const uint32_t *words, size_t n, unsigned class, unsigned before) {
    const curve *own = curve_of(class);
    unsigned shift = shift_of(class), cost = SIXTEENTHS * (class_code(class, before).bits + (unsigned)n * shift);
    for (size_t i = 0; i < n; i++)
        cost += words[i] >> shift < own->tokens
                    ? own->cost[words[i] >> shift]
                    : SIXTEENTHS * (STATE_BITS + WIDTH_BITS + ort_bits_for(words[i]) - shift);
    return cost;
}

static unsigned choose_class(const int32_t *ints, size_t n, unsigned before) {
    uint32_t words[GROUP];
    uint64_t sum = 0;
    for (size_t i = 0; i < n; i++) sum += words[i] = folded(ints[i]);
    if (!sum) return 0;
    double mean = (double)sum / (double)n + 0.5;
    unsigned best = ORTHANT_MIN(ort_bits_for((uint64_t)fmin(6 * mean * mean, 0x1p63)), (unsigned)LAST_CLASS);
    unsigned guess = best, least = cost_of(words, n, best, before);
    for (int way = -1; way <= 1 && best == guess; way += 2)
        for (unsigned class = guess + (unsigned)way, cost;
             class >= 1 && class <= LAST_CLASS && (cost = cost_of(words, n, class, before)) < least;
             class += (unsigned)way)
            best = class, least = cost;
    return best;
}

typedef struct bit_writer {
    uint8_t *at;
    uint64_t waiting;
    unsigned count;
} bit_writer;

static inline void put(bit_writer *self, uint64_t value, unsigned bits) {
    self->waiting |= value << self->count;
    self->count += bits;
    memcpy(self->at, &self->waiting, sizeof self->waiting);
    self->at += self->count / 8;
    self->waiting >>= self->count / 8 * 8;
    self->count %= 8;
}

/* The coder works from the last int to the first. */
static void find_codes(const int32_t *ints, size_t count, const uint8_t *classes, code *codes, unsigned *states) {
    for (size_t end = count, start; end; end = start) {
        start = (end - 1) / GROUP * GROUP;
        if (!classes[start / GROUP]) continue;
        const curve *own = curve_of(classes[start / GROUP]);
        unsigned shift = shift_of(classes[start / GROUP]);
        for (size_t i = end; i-- > start;) {
            unsigned token = token_of(own, shift, folded(ints[i])), state = states[i % LANES] + STATES;
            unsigned bits = own->most_bits[token] - (state >> own->most_bits[token] < own->frequency[token]);
            codes[i] = (code){(uint16_t)(state & ((1U << bits) - 1)), (uint16_t)bits};
            states[i % LANES] = own->states[own->first[token] + (state >> bits) - own->frequency[token]];
        }
    }
}

static void write_group(bit_writer *writer, const int32_t *ints, const code *codes, size_t n, unsigned class) {
    const curve *own = curve_of(class);
    unsigned shift = shift_of(class);
    for (size_t i = 0; i < n; i++) put(writer, codes[i].value, codes[i].bits);
    for (size_t i = 0; i < n; i++) {
        uint32_t word = folded(ints[i]);
        if (token_of(own, shift, word) == ESCAPE)
            put(writer, (ort_bits_for(word) - 1) | (uint64_t)word << WIDTH_BITS, WIDTH_BITS + ort_bits_for(word));
        else if (shift) put(writer, word & ((1U << shift) - 1), shift);
    }
}

void ort_entropy_encode(ort_codec *codec, const int32_t *ints, size_t count, ort_buffer *out) {
    pthread_once(&curves_made, make_curves);
    size_t groups = (count + GROUP - 1) / GROUP;
    code *codes = ort_lossy_room(codec, ORTHANT_LOSSY_CLASSES, count + groups, sizeof *codes);
    uint8_t *stream = ort_lossy_room(codec, ORTHANT_LOSSY_STREAM, groups + 1, MOST_GROUP_BYTES);
    if (!codes || !stream) {
        out->failed = true;
        return;
    }
    uint8_t *classes = (uint8_t *)(codes + count), any = 0;
    for (size_t g = 0; g < groups; g++)
        any |= classes[g] = (uint8_t)choose_class(ints + g * GROUP, ORTHANT_MIN(count - g * GROUP, (size_t)GROUP),
                                                  g ? classes[g - 1] : 0);
    unsigned states[LANES] = {0};
    find_codes(ints, count, classes, codes, states);
    bit_writer writer = {stream};
    for (size_t lane = 0; any && lane < LANES; lane++) put(&writer, states[lane], STATE_BITS);
    for (size_t g = 0; any && g < groups; g++) {
        code change = class_code(classes[g], g ? classes[g - 1] : 0);
        put(&writer, change.value, change.bits);
        if (classes[g])
            write_group(&writer, ints + g * GROUP, codes + g * GROUP, ORTHANT_MIN(count - g * GROUP, (size_t)GROUP),
                        classes[g]);
    }
    size_t size = (size_t)(writer.at - stream) + (writer.count != 0);
    ort_buffer_add_varint(out, size);
    ort_buffer_add(out, stream, size);
}

typedef struct bit_reader {
    const uint8_t *bytes; /* with MOST_GROUP_BYTES to spare */
    size_t at;
    unsigned states[LANES];
} bit_reader;

/* Returns at least the next 57 bits, without consuming them. */
static inline uint64_t peek(const bit_reader *self) {
    uint64_t word;
    memcpy(&word, self->bytes + self->at / 8, sizeof word);
    return word >> self->at % 8;
}

static inline uint32_t take(bit_reader *self, unsigned bits) {
    uint64_t word = peek(self);
    self->at += bits;
    return (uint32_t)(word & (((uint64_t)1 << bits) - 1));
}

static unsigned read_class(bit_reader *self, unsigned before) {
    unsigned word = (unsigned)peek(self), change = (unsigned)__builtin_ctz(~word | 8);
    if (change == 3) return take(self, 3 + CLASS_BITS) >> 3;
    self->at += change + 1 + (change != 0);
    return before + change - 2 * change * (word >> (change + 1) & 1);
}

/* Writes the tokens unfolded, which most often makes them the ints. True if one is an escape. */
static inline __attribute__((always_inline)) bool read_tokens(bit_reader *self, const curve *own, size_t n,
                                                              int32_t *out) {
    bit_reader reader = *self; /* a copy stays in registers */
    size_t any = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < n; i += LANES) {
        uint64_t word = peek(&reader);
        size_t taken = 0;
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++) {
            if (i + lane >= n) break;
            size_t state = reader.states[lane], bits = own->bits[state];
            out[i + lane] = own->value[state]; /* NOLINT(bugprone-signed-char-misuse) */
            reader.states[lane] = own->next[state] + (unsigned)(word & own->mask[state]);
            word >>= bits % ESCAPING;
            taken += bits;
        }
        reader.at += taken % ESCAPING;
        any |= taken;
    }
    *self = reader;
    return any >= ESCAPING;
}

/* Not inlined, so that its loop has all the registers. */
__attribute__((noinline)) static bool read_whole_group(bit_reader *self, const curve *own, int32_t *out) {
    return read_tokens(self, own, GROUP, out);
}

static void read_group(bit_reader *self, unsigned class, size_t n, int32_t *out) {
    unsigned shift = shift_of(class);
    bool escapes =
        n == GROUP ? read_whole_group(self, curve_of(class), out) : read_tokens(self, curve_of(class), n, out);
    bit_reader reader = {self->bytes, self->at};
    for (size_t i = 0; (escapes || shift) && i < n; i++) {
        if (out[i] == unfolded(ESCAPE)) out[i] = unfolded(take(&reader, take(&reader, WIDTH_BITS) + 1));
        else if (shift) out[i] = unfolded(folded(out[i]) << shift | take(&reader, shift));
    }
    self->at = reader.at;
}

ort_status ort_entropy_decode(ort_codec *codec, ort_cursor *in, size_t count, int32_t *out) {
    pthread_once(&curves_made, make_curves);
    size_t size = ort_cursor_varint(in);
    const uint8_t *stream = ort_cursor_take(in, size);
    if (!stream) return ORTHANT_CORRUPT;
    if (!size) {
        memset(out, 0, count * sizeof *out);
        return ORTHANT_OK;
    }
    uint8_t *padded = ort_lossy_room(codec, ORTHANT_LOSSY_STREAM, size + MOST_GROUP_BYTES, 1);
    if (!padded) return ORTHANT_NO_MEMORY;
    memcpy(padded, stream, size);
    memset(padded + size, 0, MOST_GROUP_BYTES);
    bit_reader reader = {padded};
#pragma GCC unroll 4
    for (size_t lane = 0; lane < LANES; lane++) reader.states[lane] = take(&reader, STATE_BITS);
    unsigned class = 0;
    for (size_t done = 0; done < count; done += GROUP) {
        size_t n = ORTHANT_MIN(count - done, (size_t)GROUP);
        if (reader.at > 8 * size || (class = read_class(&reader, class)) > LAST_CLASS) return ORTHANT_CORRUPT;
        if (!class) memset(out + done, 0, n * sizeof *out);
        else read_group(&reader, class, n, out + done);
    }
    return (reader.at + 7) / 8 == size ? ORTHANT_OK : ORTHANT_CORRUPT;
}
