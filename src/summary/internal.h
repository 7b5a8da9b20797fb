// What the files of this directory share.
#ifndef CUFC_SUMMARY_INTERNAL_H
#define CUFC_SUMMARY_INTERNAL_H

#include "summary/summary.h"

// A summary opens with comment lines:
//   ! cufc summary VERSION free|fixed backslash=0|1 integer=KIND real=KIND openacc=0|1 FLAG...
//   ! holds FINGERPRINT
//   ! uses NAME HASH FINGERPRINT DIRECTORY      (one for each module of the user's that it names)
// Version 1 has no flags and no fingerprints.
#define SUMMARY_OPENING "! cufc summary "
#define SUMMARY_HOLDS "\n! holds "
#define SUMMARY_USES "\n! uses "
enum { SUMMARY_VERSION = 2, OLDEST_SUMMARY_VERSION = 1 };

// A .mod or .smod file of gfortran: one gzip member, in whose comment field the summary rides. Or one of flang's.
typedef struct {
  const char *path;
  const char *bytes;
  size_t size, stream;    // stream: the offset of the compressed data
  const char *summary;    // NULL if it has none
  const char *flang_text; // what flang wrote after the first line; NULL in a file of gfortran
} ModuleFile;

// Returns false if the file cannot be read or is not in that format.
bool module_file_open(const char *path, ModuleFile *file);
// The text that gfortran wrote, or NULL if it is damaged.
const char *module_file_text(const ModuleFile *file);
// Changes whenever gfortran's text or the summary does.
uint64_t module_file_hash(const ModuleFile *file);
// Returns false, with errno set, if it cannot.
bool module_file_set_summary(const ModuleFile *file, const char *summary);

// Replaces the file in one step, unless it holds those bytes. Returns false, with errno set, if it cannot.
bool module_file_write(const char *path, const char *bytes, size_t size);

#define FLANG_OPENING "\xef\xbb\xbf!mod$ v1 sum:"
#define FLANG_NEED "!need$ "
const char *flang_checksum_after(const char *line, const char *opening); // which is one of those two
const char *flang_file_text(const char *later_lines);                    // with the first line before them
// Fills in a file whose bytes have been read, if they are flang's.
bool flang_file_open(ModuleFile *file);
const char *flang_file_with_summary(const ModuleFile *file, Name name, const char *summary); // the whole new text
// Free-form Fortran, with backslash escapes, that our parser can take.
const char *flang_module_text(const char *text);

// The summary without its opening comments. If `is_located`, the statements of bodies have their places in the source.
Text summary_text(const ModuleSearch *search, const Source *source, const Unit *module, Bodies bodies, bool is_located);
// Whether it says more than the host compiler's own file does, with just BODIES_DEVICE.
bool has_device_parts(const Unit *module);

// What the users of a module may have built into their objects, as hashes. It stays the same when the module's text is
// compiled again under another file name, with other flags, or by the host compiler alone.
typedef struct {
  uint64_t host_view; // what the host compiler's file declares; 0 if the module has device parts of its own
  // The summary at each level of bodies, with those of the modules that it uses. 0 where none of them says more.
  uint64_t levels[BODIES_COUNT];
} Fingerprint;

// Of a module that is being compiled, and whose file the host compiler has just written.
Fingerprint fingerprint_new(const ModuleSearch *search, const Source *source, const Unit *module,
                            const ModuleFile *file);
Fingerprint fingerprint_of(const ModuleFile *file, Name name);
bool fingerprints_agree(Fingerprint a, Fingerprint b);
const char *fingerprint_text(Fingerprint fingerprint);
bool fingerprint_read(const char *text, Fingerprint *fingerprint);

// A module of the user's that another names, as its file is now.
typedef struct {
  Name name;
  const char *path;
  uint64_t hash;
  Fingerprint fingerprint;
} UsedModule;
typedef VEC(const UsedModule *) UsedList;
UsedList used_modules(const ModuleSearch *search, const Unit *module);

// Where a module's file is, also among the recorded directories and the host compiler's own. NULL: nowhere.
const char *module_locate(const ModuleSearch *search, Name name);
// The source of a module that comes with cufc, or NULL.
const char *module_library_source(const ModuleSearch *search, Name name);

// The Fortran text of an intrinsic module that cufc does not read from a file; NULL for any other name.
const char *builtin_module_text(Name name, bool for_flang);

// Free-form Fortran that declares what gfortran's text does. NULL, with *problem set, if that cannot be understood.
const char *foreign_module_text(const ModuleSearch *search, Name name, const char *text, const char **problem);

#endif
