#include "ingest/cache.h"

#include <inttypes.h>
#include <xxhash.h>

#include "dataset/dataset.h"
#include "formats/input_file.h"

ort_status ort_cache_key_of(ort_words files, const char *tree, ort_cache_key *out, ort_error *err) {
    ort_buffer state = {0};
    ort_buffer_add_text(&state, ORTHANT_VERSION);
    ort_buffer_add_u64(&state, ORTHANT_FORMAT_VERSION);
    ort_buffer_add_text(&state, tree ? tree : "");
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < files.count && status == ORTHANT_OK; i++) {
        uint64_t stamp[2] = {0};
        status = ort_input_file_stamp(files.items[i], stamp, err);
        ort_buffer_add(&state, stamp, sizeof stamp);
    }
    if (status == ORTHANT_OK) status = ort_buffer_status(&state, err);
    XXH128_hash_t hash = XXH3_128bits(state.bytes, state.size);
    snprintf(out->text, sizeof out->text, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    ort_buffer_free(&state);
    return status;
}
