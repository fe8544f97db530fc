/* The dimensions, variables and attributes of a NetCDF file and of its groups. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "formats/in/attributes.h"
#include "formats/in/netcdf/file.h"

#define NETCDF(call) ORTHANT_TRY(ort_netcdf_check(self->netcdf, (errno = 0, self->netcdf->library->call), err))

typedef struct describing {
    ort_netcdf_file *netcdf;
    ort_array_file *file;
    ort_arena scratch;
    ort_buffer dimension_ids; /* libnetcdf's, for each of the file's dimensions */
} describing;

typedef struct group {
    int id;
    const char *prefix, *folder;
    unsigned depth;
} group;

/* ORTHANT_DTYPE_NULL for what cannot be held. An enum is its numbers. */
static ort_dtype dtype_of(const describing *self, int id, nc_type type) {
    static const ort_dtype atomic[] = {
        [NC_BYTE] = ORTHANT_DTYPE_INT8,   [NC_CHAR] = ORTHANT_DTYPE_STRING,   [NC_SHORT] = ORTHANT_DTYPE_INT16,
        [NC_INT] = ORTHANT_DTYPE_INT32,   [NC_FLOAT] = ORTHANT_DTYPE_FLOAT32, [NC_DOUBLE] = ORTHANT_DTYPE_FLOAT64,
        [NC_UBYTE] = ORTHANT_DTYPE_UINT8, [NC_USHORT] = ORTHANT_DTYPE_UINT16, [NC_UINT] = ORTHANT_DTYPE_UINT32,
        [NC_INT64] = ORTHANT_DTYPE_INT64, [NC_UINT64] = ORTHANT_DTYPE_UINT64, [NC_STRING] = ORTHANT_DTYPE_STRING};
    int kind = NC_ENUM;
    if (type > NC_STRING) self->netcdf->library->nc_inq_user_type(id, type, NULL, NULL, &type, NULL, &kind);
    return kind == NC_ENUM && type >= 0 && type <= NC_STRING ? atomic[type] : ORTHANT_DTYPE_NULL;
}

static json_t *strings_attribute(char *const *strings, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, strings[i] ? ort_json_text(strings[i], strlen(strings[i])) : json_string(""));
    return ort_attribute_of(ORTHANT_DTYPE_STRING, list);
}

static ort_status read_attribute(describing *self, int id, int variable, const char *name, json_t **out,
                                 ort_error *err) {
    nc_type type;
    size_t count;
    NETCDF(nc_inq_att(id, variable, name, &type, &count));
    ort_dtype dtype = dtype_of(self, id, type);
    if (!dtype) return ORTHANT_OK;
    char *data = ort_arena_zeroed(&self->scratch, (count + 1) * ort_dtype_size(dtype));
    if (!data) return ort_no_memory(err);
    NETCDF(nc_get_att(id, variable, name, data));
    while (type == NC_CHAR && count && !data[count - 1]) count--;
    *out = type == NC_CHAR     ? ort_json_text(data, count)
           : type == NC_STRING ? strings_attribute((char **)data, count)
                               : ort_attribute_of_numbers(&(ort_values){dtype, count, data});
    if (type == NC_STRING) self->netcdf->library->nc_free_string(count, (char **)data);
    return *out ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status add_attributes(describing *self, int id, int variable, const char *prefix, json_t *to,
                                 ort_error *err) {
    int count;
    NETCDF(nc_inq_varnatts(id, variable, &count));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        json_t *value = NULL;
        NETCDF(nc_inq_attname(id, variable, i, name));
        json_t *utf8 = ort_json_text(name, strlen(name));
        json_t *key = utf8 ? json_sprintf("%s%s", prefix, json_string_value(utf8)) : NULL;
        ort_status status = key ? read_attribute(self, id, variable, name, &value, err) : ort_no_memory(err);
        if (value && json_object_set_new(to, json_string_value(key), value) != 0) status = ort_no_memory(err);
        json_decref(utf8);
        json_decref(key);
        ORTHANT_TRY(status);
        if (!value)
            ort_reading_say(self->file->reading, self->file->path,
                            "attribute '%s' is left out: its type is compound, opaque or of variable length", name);
    }
    return ORTHANT_OK;
}

static int *new_ids(describing *self, int count) {
    return ort_arena_zeroed(&self->scratch, ((size_t)count + 1) * sizeof(int));
}

static int dimension_number(const describing *self, int id) {
    int number = (int)(self->dimension_ids.size / sizeof id);
    while (number-- && ((const int *)self->dimension_ids.bytes)[number] != id) {}
    return number;
}

static ort_status add_dimensions(describing *self, const group *in, ort_error *err) {
    int count, *ids;
    NETCDF(nc_inq_dimids(in->id, &count, NULL, 0));
    if (!(ids = new_ids(self, count))) return ort_no_memory(err);
    NETCDF(nc_inq_dimids(in->id, &count, ids, 0));
    for (int i = 0; i < count; i++) {
        char name[NC_MAX_NAME + 1];
        size_t length;
        NETCDF(nc_inq_dim(in->id, ids[i], name, &length));
        ORTHANT_TRY(ort_array_file_add_dimension(self->file, in->prefix, name, length, err));
        ort_buffer_add(&self->dimension_ids, &ids[i], sizeof *ids);
    }
    NETCDF(nc_inq_unlimdims(in->id, &count, ids));
    if (count && self->file->unlimited < 0) self->file->unlimited = dimension_number(self, *ids);
    return ort_buffer_status(&self->dimension_ids, err);
}

static ort_status add_variable(describing *self, const group *in, int variable, ort_error *err) {
    char name[NC_MAX_NAME + 1];
    nc_type type;
    int rank, ids[ORTHANT_MAX_DIMENSIONS + 1], storage;
    size_t chunk[ORTHANT_MAX_DIMENSIONS + 1];
    NETCDF(nc_inq_var(in->id, variable, name, &type, &rank, NULL, NULL));
    ort_file_array array = {name, in->prefix, NULL, dtype_of(self, in->id, type), (unsigned)rank};
    if (!array.dtype || rank > ORTHANT_MAX_DIMENSIONS) {
        ort_array_file_leave_out(self->file, in->prefix, name,
                                 array.dtype ? NULL : "its type is compound, opaque or of variable length");
        return ORTHANT_OK;
    }
    NETCDF(nc_inq_var(in->id, variable, NULL, NULL, NULL, ids, NULL));
    NETCDF(nc_inq_var_chunking(in->id, variable, &storage, chunk));
    for (int d = 0; d < rank; d++) {
        int number = dimension_number(self, ids[d]);
        if (number < 0) return ort_fail(err, ORTHANT_BAD_DATA, "variable '%s' has a dimension of another group", name);
        array.dimensions[d] = (uint16_t)number;
        array.chunk[d] = storage == NC_CHUNKED ? chunk[d] : 0;
    }
    ort_netcdf_address *address = ort_arena_zeroed(&self->file->arena, sizeof *address);
    char *own_name = ort_arena_text(&self->file->arena, name, strlen(name));
    if (!address || !own_name || !(array.attributes = json_object())) return ort_no_memory(err);
    *address = (ort_netcdf_address){in->id - self->netcdf->id, variable, in->folder, own_name, type, 1};
    array.address = address;
    ORTHANT_TRY(ort_array_file_add(self->file, array, err));
    return add_attributes(self, in->id, variable, "", array.attributes, err);
}

static ort_status add_group(describing *self, const group *in, ort_error *err);

static ort_status add_subgroup(describing *self, const group *parent, int id, ort_error *err) {
    char name[NC_MAX_NAME + 1];
    if (parent->depth == ORTHANT_MAX_NESTING)
        return ort_fail(err, ORTHANT_BAD_DATA, "its groups nest over %d deep", ORTHANT_MAX_NESTING);
    NETCDF(nc_inq_grpname(id, name));
    const char *prefix = ort_array_file_join(self->file, parent->prefix, name);
    const char *folder = ort_array_file_join(self->file, parent->folder, name);
    group child = {id, prefix ? ort_array_file_join(self->file, prefix, "_") : NULL,
                   folder ? ort_array_file_join(self->file, folder, "/") : NULL, parent->depth + 1};
    return child.prefix && child.folder ? add_group(self, &child, err) : ort_no_memory(err);
}

static ort_status add_group(describing *self, const group *in, ort_error *err) {
    int count, *ids;
    ORTHANT_TRY(add_dimensions(self, in, err));
    ORTHANT_TRY(add_attributes(self, in->id, NC_GLOBAL, in->prefix, self->file->attributes, err));
    NETCDF(nc_inq_varids(in->id, &count, NULL));
    for (int i = 0; i < count; i++) ORTHANT_TRY(add_variable(self, in, i, err));
    NETCDF(nc_inq_grps(in->id, &count, NULL));
    if (!(ids = new_ids(self, count))) return ort_no_memory(err);
    NETCDF(nc_inq_grps(in->id, &count, ids));
    for (int i = 0; i < count; i++) ORTHANT_TRY(add_subgroup(self, in, ids[i], err));
    return ORTHANT_OK;
}

static bool holds_chars(const ort_file_array *array) {
    return ((const ort_netcdf_address *)array->address)->type == NC_CHAR;
}

static bool has_numbers_along(const ort_array_file *file, int dimension) {
    for (size_t i = 0; i < ort_array_count(file); i++) {
        const ort_file_array *array = &ort_arrays(file)[i];
        for (unsigned d = 0; d < array->rank; d++)
            if (array->dimensions[d] == dimension && !holds_chars(array)) return true;
    }
    return false;
}

/* The last dimension of an array of chars runs through each string, unless it is a dimension of the data too. */
static void gather_chars(ort_array_file *file) {
    for (size_t i = 0; i < ort_array_count(file); i++) {
        ort_file_array *array = &ort_arrays(file)[i];
        array->of_chars = holds_chars(array);
        if (!array->of_chars || !array->rank || has_numbers_along(file, array->dimensions[array->rank - 1])) continue;
        array->chunk[--array->rank] = 0;
        ((ort_netcdf_address *)array->address)->text_length =
            ort_array_dimensions(file)[array->dimensions[array->rank]].length;
    }
}

ort_status ort_netcdf_describe(ort_netcdf_file *netcdf, ort_error *err) {
    describing self = {netcdf, &netcdf->file};
    if (!(self.file->attributes = json_object())) return ort_no_memory(err);
    ort_status status = add_group(&self, &(group){netcdf->id, "", "/"}, err);
    if (status == ORTHANT_OK) gather_chars(self.file);
    ort_arena_free(&self.scratch);
    ort_buffer_free(&self.dimension_ids);
    return status;
}
