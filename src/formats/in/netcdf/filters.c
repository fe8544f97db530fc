#include "formats/in/netcdf/filters.h"

#include <blosc.h>
#include <bzlib.h>
#include <dlfcn.h>
#include <hdf5.h>
#include <zstd.h>
#include <zstd_errors.h>

#define HDF5_FUNCTIONS(X) X(H5Zregister) X(H5Zfilter_avail) X(H5PLappend) X(H5allocate_memory) X(H5free_memory)
#define BLOSC_FUNCTIONS(X) X(blosc_cbuffer_validate) X(blosc_decompress_ctx)
#define BZIP2_FUNCTIONS(X) X(BZ2_bzBuffToBuffDecompress)

/* From the HDF Group's register of filters. */
enum { BZIP2 = 307, BLOSC = 32001, ZSTANDARD = 32015 };
static const struct {
    unsigned id;
    const char *name;
} known[] = {{4, "Szip"},           {305, "LZO"},   {32000, "LZF"},    {32004, "LZ4"},
             {32008, "Bitshuffle"}, {32013, "ZFP"}, {32014, "fpzip"},  {32017, "SZ"},
             {32018, "FCIDECOMP"},  {32024, "SZ3"}, {32026, "Blosc2"}, {32028, "SPERR"}};

static struct {
    HDF5_FUNCTIONS(ORTHANT_POINTER_TO)
    bool found;
} hdf5;
static struct { BLOSC_FUNCTIONS(ORTHANT_POINTER_TO) } blosc;
static struct { BZIP2_FUNCTIONS(ORTHANT_POINTER_TO) } bzip2;

/* Gives the decoded size, which is 0 for damage. Without enough room, it gives a larger size to try. */
typedef size_t decoder(void *in, size_t size, void *out, size_t room);

static size_t from_zstandard(void *in, size_t size, void *out, size_t room) {
    unsigned long long stated = ZSTD_getFrameContentSize(in, size);
    if (stated < ZSTD_CONTENTSIZE_ERROR && stated > room) return stated;
    size_t made = ZSTD_decompress(out, room, in, size);
    if (!ZSTD_isError(made)) return made;
    return ZSTD_getErrorCode(made) == ZSTD_error_dstSize_tooSmall && stated >= ZSTD_CONTENTSIZE_ERROR ? 2 * room : 0;
}

static size_t from_blosc(void *in, size_t size, void *out, size_t room) {
    size_t stated;
    if (!blosc.blosc_cbuffer_validate || blosc.blosc_cbuffer_validate(in, size, &stated) != 0) return 0;
    if (stated > room) return stated;
    int made = blosc.blosc_decompress_ctx(in, out, room, 1);
    return made > 0 ? (size_t)made : 0;
}

static size_t from_bzip2(void *in, size_t size, void *out, size_t room) {
    unsigned made = (unsigned)room;
    if (!bzip2.BZ2_bzBuffToBuffDecompress) return 0;
    int code = bzip2.BZ2_bzBuffToBuffDecompress(out, &made, in, (unsigned)size, 0, 0);
    return code == BZ_OK ? made : code == BZ_OUTBUFF_FULL ? 4 * room : 0;
}

/* Replaces HDF5's buffer, as a filter must. No chunk has 4 GiB. */
static size_t run(decoder *decode, unsigned flags, size_t size, size_t *capacity, void **bytes) {
    for (size_t room = ORTHANT_MIN(4 * size, (size_t)UINT32_MAX); flags & H5Z_FLAG_REVERSE && room <= UINT32_MAX;) {
        void *out = hdf5.H5allocate_memory(room, false);
        size_t made = out ? decode(*bytes, size, out, room) : 0;
        if (made && made <= room) {
            hdf5.H5free_memory(*bytes);
            *bytes = out;
            *capacity = room;
            return made;
        }
        hdf5.H5free_memory(out);
        if (!(room = made)) break;
    }
    return 0;
}

#define DEFINE_FILTER(name, decode) \
    static size_t name(unsigned flags, size_t count, const unsigned *settings, size_t size, size_t *capacity, \
                       void **bytes) { \
        (void)count, (void)settings; \
        return run(decode, flags, size, capacity, bytes); \
    }

DEFINE_FILTER(zstandard_filter, from_zstandard)
DEFINE_FILTER(blosc_filter, from_blosc)
DEFINE_FILTER(bzip2_filter, from_bzip2)

void ort_filters_register(const ort_netcdf *netcdf) {
    static const H5Z_class2_t filters[] = {{H5Z_CLASS_T_VERS, ZSTANDARD, 0, 1, "zstd", .filter = zstandard_filter},
                                           {H5Z_CLASS_T_VERS, BLOSC, 0, 1, "blosc", .filter = blosc_filter},
                                           {H5Z_CLASS_T_VERS, BZIP2, 0, 1, "bzip2", .filter = bzip2_filter}};
    if (hdf5.found) return;
    hdf5.found = true;
#define FIND(function) hdf5.found &= (hdf5.function = dlsym(netcdf->handle, #function)) != NULL;
    HDF5_FUNCTIONS(FIND)
    if (!hdf5.found) return;
    for (size_t i = 0; i < ORTHANT_COUNT(filters); i++) hdf5.H5Zregister(&filters[i]);
    /* Importing netCDF4 in Python sets HDF5_PLUGIN_PATH, which hides the system's plugins. */
    hdf5.H5PLappend(H5_DEFAULT_PLUGINDIR);
}

ort_status ort_filter_require(unsigned id, ort_error *err) {
    static const char *const of_blosc[] = {BLOSC_FUNCTIONS(ORTHANT_NAME_OF) NULL};
    static const char *const of_bzip2[] = {BZIP2_FUNCTIONS(ORTHANT_NAME_OF) NULL};
    static ort_library blosc_library = {ORTHANT_BLOSC_SONAME, "its compression needs libblosc", of_blosc, &blosc};
    static ort_library bzip2_library = {ORTHANT_BZ2_SONAME, "its compression needs libbz2", of_bzip2, &bzip2};
    if (id == BLOSC) return ort_library_load(&blosc_library, err);
    if (id == BZIP2) return ort_library_load(&bzip2_library, err);
    if (!hdf5.found || hdf5.H5Zfilter_avail((H5Z_filter_t)id) > 0) return ORTHANT_OK;
    const char *name = "not a well-known one";
    for (size_t i = 0; i < ORTHANT_COUNT(known); i++)
        if (known[i].id == id) name = known[i].name;
    return ort_fail(err, ORTHANT_IO,
                    "it is compressed with HDF5 filter %u (%s), which is not installed; install its plugin, and name "
                    "that folder in HDF5_PLUGIN_PATH",
                    id, name);
}
