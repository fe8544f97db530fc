#include "formats/in/netcdf/classic.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "formats/in/faults.h"

/* Sizes are doubles: exact for any real file, and no damaged header can make them wrap. */
typedef struct header {
    FILE *file;
    double file_size;
    unsigned count_size, offset_size;
    bool failed;
} header;

static double number(header *self, unsigned size) {
    double value = 0;
    while (size--) {
        int byte = getc(self->file);
        self->failed |= byte == EOF;
        value = 256 * value + byte;
    }
    return self->failed ? 0 : value;
}

static double padded(double size) { return 4 * ceil(size / 4); }

/* Of things in the header, each of which takes a byte at least. */
static uint64_t count(header *self) {
    double value = number(self, self->count_size);
    self->failed |= value > self->file_size;
    return self->failed ? 0 : (uint64_t)value;
}

static uint64_t list_length(header *self) {
    number(self, 4);
    return count(self);
}

static void skip_values(header *self, double size) {
    self->failed |= fseeko(self->file, (off_t)padded((double)count(self) * size), SEEK_CUR) != 0;
}

static double type_size(header *self) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    size_t type = (size_t)number(self, 4);
    self->failed |= !type || type >= sizeof sizes;
    return self->failed ? 0 : sizes[type];
}

static void skip_attributes(header *self) {
    for (uint64_t left = list_length(self); left && !self->failed; left--) {
        skip_values(self, 1);
        skip_values(self, type_size(self));
    }
}

/* The record dimension is the one of length 0. */
static double end_of_data(header *self, double records, const ort_buffer *lengths) {
    double end = 0, first_record_end = 0, record_size = 0, last_size = 0;
    uint64_t record_variables = 0;
    for (uint64_t left = list_length(self); left && !self->failed; left--) {
        double size = 1;
        bool has_records = false;
        skip_values(self, 1);
        for (uint64_t rank = count(self); rank && !self->failed; rank--) {
            uint64_t dimension = count(self);
            if ((self->failed |= dimension >= lengths->size / sizeof(double))) break;
            double length = ((const double *)lengths->bytes)[dimension];
            has_records |= length == 0;
            size *= fmax(length, 1);
        }
        skip_attributes(self);
        size *= type_size(self);
        number(self, self->count_size);
        double *furthest = has_records ? &first_record_end : &end;
        *furthest = fmax(*furthest, number(self, self->offset_size) + size);
        record_variables += has_records;
        if (has_records) record_size += padded(last_size = size);
    }
    if (record_variables == 1) record_size = last_size;
    return records > 0 ? fmax(end, first_record_end + (records - 1) * record_size) : end;
}

static ort_status check(header *self, ort_error *err) {
    double records = number(self, self->count_size);
    ort_buffer lengths = {0};
    for (uint64_t left = list_length(self); left && !self->failed; left--) {
        skip_values(self, 1);
        ort_buffer_add(&lengths, &(double){number(self, self->count_size)}, sizeof(double));
    }
    skip_attributes(self);
    double needed = end_of_data(self, records, &lengths);
    ort_status status = ort_buffer_status(&lengths, err);
    ort_buffer_free(&lengths);
    ORTHANT_TRY(status);
    if (self->failed) return ort_fail(err, ORTHANT_BAD_DATA, "its header is damaged or cut short");
    if (needed <= self->file_size) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA, "it is cut short: it has %.0f bytes, and its header promises %.0f",
                    self->file_size, needed);
}

ort_status ort_classic_check_length(const char *path, ort_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return ort_input_failure(errno, err);
    char magic[4];
    struct stat facts;
    ort_status status = ORTHANT_OK;
    if (fstat(fileno(file), &facts) == 0 && fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "CDF", 3) == 0)
        status = check(&(header){file, (double)facts.st_size, magic[3] == 5 ? 8 : 4, magic[3] == 1 ? 4 : 8}, err);
    if (ferror(file)) status = ort_input_failure(errno, err);
    fclose(file);
    return status;
}
