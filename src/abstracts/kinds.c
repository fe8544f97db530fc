#include "abstracts/kind.h"

/* clang-format off */
extern const ort_abstract_kind ort_reduce_kind, ort_pyramid_kind;
extern const ort_abstract_kind ort_classify_kind;
extern const ort_abstract_kind ort_lossy_copy_kind;
extern const ort_abstract_kind ort_tag_index_kind;

const ort_abstract_kind *const ort_abstract_kinds[] = {
    &ort_reduce_kind,
    &ort_pyramid_kind,
    &ort_classify_kind,
    &ort_lossy_copy_kind,
    &ort_tag_index_kind,
    NULL,
};
/* clang-format on */
