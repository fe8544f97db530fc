#include "formats/in/foreign.h"

#include <string.h>

#include "base/buffer.h"

const char ort_tar_archive[] = "it is a tar archive; unpack it first";
static const char grib[] = "it is GRIB; convert it to NetCDF, as with 'cdo -f nc4 copy'";
static const char tiff[] = "it is a TIFF image; convert it to NetCDF, as with 'gdal_translate -of netCDF'";
static const char page[] = "it is an HTML page, as a failed download or login leaves; download the file again";

static const struct {
    size_t offset;
    const char *bytes, *what;
} signatures[] = {
    {257, "ustar", ort_tar_archive},
    {0, "GRIB", grib},
    {0, "BUFR", "it is BUFR; convert it to NetCDF or Parquet"},
    {0, "PK\3\4", "it is a zip archive; unzip it first"},
    {0, "PK\5\6", "it is an empty zip archive"},
    {0, "7z\xbc\xaf", "it is a 7z archive; unpack it first"},
    {0, "\x1f\x8b", "it is compressed with gzip; gunzip it first"},
    {0, "\x1f\x9d", "it is compressed with Unix compress; uncompress it first"},
    {0, "BZh", "it is compressed with bzip2; bunzip2 it first"},
    {0, "\3757zXZ", "it is compressed with xz; unxz it first"},
    {0, "\x28\xb5\x2f\xfd", "it is compressed with zstd; unzstd it first"},
    {0, "\x0e\x03\x13\x01", "it is HDF4; convert it to NetCDF, as with 'h4tonccf'"},
    {0, "II*", tiff},
    {0, "II+", tiff},
    {0, "\x93NUMPY", "it is a NumPy array; load it in Python, and give it to orthant.build"},
    {0, "version https://git-lfs", "it is a Git LFS pointer, and not the file itself; run 'git lfs pull'"},
    {0, "/annex/objects/", "it is a git-annex pointer, and not the file itself; run 'git annex get'"},
    {0, "netcdf ", "it is CDL, the text form of NetCDF; convert it with 'ncgen'"},
};

/* These may follow white space or a byte order mark, and are in any case. */
static const struct {
    const char *start, *what;
} texts[] = {
    {"<!doctype html", page},
    {"<html", page},
    {"<head", page},
    {"<?xml", "it is XML text, such as a server's error message"},
    {"{", "it is JSON text, such as a server's error message"},
};

/* A message may follow the header of a weather bulletin. Its eighth byte is its edition. */
static bool holds_grib(const char *head, size_t size) {
    const char *mark = memmem(head, size, "GRIB", 4);
    return mark && mark + 8 <= head + size && (mark[7] == 1 || mark[7] == 2);
}

const char *ort_foreign_kind(const ort_input_file *file) {
    const char *head = file->head;
    size_t size = file->head_size;
    for (size_t i = 0; i < ORTHANT_COUNT(signatures); i++) {
        size_t offset = signatures[i].offset, length = strlen(signatures[i].bytes);
        if (offset + length <= size && memcmp(head + offset, signatures[i].bytes, length) == 0)
            return signatures[i].what;
    }
    size_t blank = 0;
    while (blank < size && head[blank] && strchr(" \t\r\n\xef\xbb\xbf", head[blank])) blank++;
    for (size_t i = 0; i < ORTHANT_COUNT(texts); i++) {
        size_t length = strlen(texts[i].start);
        if (blank + length <= size && strncasecmp(head + blank, texts[i].start, length) == 0) return texts[i].what;
    }
    return holds_grib(head, size) ? grib : NULL;
}

bool ort_is_foreign_extension(const char *extension) {
    static const char *const foreign[] = {".arrow", ".cdf",  ".feather", ".grb",  ".grib", ".gz", ".h5",
                                          ".hdf5",  ".json", ".nc4",     ".npy",  ".npz",  ".pq", ".py",
                                          ".tif",   ".tsv",  ".txt",     ".xlsx", ".zip"};
    for (size_t i = 0; i < ORTHANT_COUNT(foreign); i++)
        if (strcasecmp(extension, foreign[i]) == 0) return true;
    return false;
}
