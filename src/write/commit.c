#include "write/commit.h"

ort_status ort_dataset_commit(ort_dataset *base, ort_object_writer *writer, const ort_contents *contents,
                              bool *published, ort_error *err) {
    if (base->stage) {
        ORTHANT_TRY(ort_manifest_write(&(ort_dataset){0}, writer, contents, NULL, &base->stage->manifest, err));
        ORTHANT_TRY(ort_object_writer_adopt(base->stage->objects, writer, err));
        *published = true;
        return ORTHANT_OK;
    }
    if (base->make_version) return base->make_version(base, writer, contents, published, err);
    if (base->named_list.size)
        return ort_fail(err, ORTHANT_INVALID, "this change would lose the abstracts of '%s'", base->store->location);
    ort_commit next = {.version = base->version + 1, .oldest_version = 1, .objects = &writer->written};
    ORTHANT_TRY(ort_manifest_write(base, writer, contents, NULL, &next.manifest, err));
    return ort_dataset_publish(base, &next, published, err);
}
