// Module files. A module's summary is the Fortran text that its users need: what they can reach of its declarations and
// device code, and the interfaces of its host procedures. The summary rides inside the .mod file,
// so builds track and install it without knowing. A module that cufc did not compile is translated to the same form.
#ifndef CUFC_SUMMARY_H
#define CUFC_SUMMARY_H

#include "base/code_rules.h"
#include "syntax/syntax.h"

// Whose bodies a summary holds. Each level includes those before it.
typedef enum {
  BODIES_DEVICE, // kernels, device procedures and OpenACC's routines
  BODIES_PURE,   // PURE and ELEMENTAL procedures, for DO CONCURRENT and OpenACC
  BODIES_PLAIN,  // others that a plain loop could run on the device
  BODIES_COUNT
} Bodies;

typedef struct {
  bool for_flang;
  const char *draft_directory;       // where flang writes module files, before they get their summaries
  StringList directories;            // in the host compiler's order of search
  const char *library_directory;     // holds cudafor and the other modules that come with cufc, each beside its source
  const char *intrinsic_directory;   // holds the host compiler's own modules; may be NULL
  int default_integer, default_real; // the kinds of this compilation, which its summaries record
  CodeRules rules;                   // likewise
  Bodies bodies;
  StringList recorded;        // grows: where the modules read so far had found the modules that they use
  StringList found_elsewhere; // grows: where indirectly used modules were found, outside `directories`
  StringList files_read;      // grows: for dependency files
} ModuleSearch;

typedef enum {
  MODULE_OURS,    // compiled by cufc
  MODULE_FOREIGN, // compiled by the host compiler alone
  MODULE_LIBRARY, // comes with cufc or with the language; its procedures take data from any memory
} ModuleOrigin;

typedef struct {
  Unit *unit;
  ModuleOrigin origin;
  int default_integer, default_real; // what INTEGER, REAL and literals without a kind mean in its text
  const CodeRules *rules;            // NULL if its file does not say
} LoadedModule;

// Finds and parses a module, or the submodule "ancestor@name". unit is NULL if there is no such file. A file that
// cannot be used (damaged, newer than this cufc, or ours with its summary lost) is an error at `use`.
LoadedModule summary_load(ModuleSearch *search, Name name, bool intrinsic, Location use);

// The module file of that name in the user's directories, or NULL.
const char *summary_find(const ModuleSearch *search, Name name);

// The named constant that the host rewriter adds to a module with device content, so that a lost summary is noticed.
Name summary_marker(Name module);

// Puts the summary of each module and submodule of the file into the files that the host compiler has just written in
// `directory`. A file that already holds that summary is left untouched. Returns false after reporting an error.
bool summary_store(const ModuleSearch *search, const File *file, const char *directory);

// The summary in a module file of any name: "" if it has none, or NULL after reporting an error.
const char *summary_in_file(const char *path);

typedef struct {
  Name name;
  const char *text;
} ModuleCopy;
typedef VEC(ModuleCopy) ModuleCopies;
// What flang must read in place of the module files that were written under another release of cufc.
ModuleCopies flang_upgraded_modules(const ModuleSearch *search);

// The name under which a module or submodule is found, and the file in `directory` that holds it.
Name summary_name(const Unit *unit);
const char *summary_path(const ModuleSearch *search, const char *directory, Name name);

// The modules, and a submodule's ancestors, that a unit names at any depth.
StringList summary_needs(const Unit *unit);

// Every statement of one kind in a unit, at any depth.
StmtList summary_statements(const Unit *unit, StmtKind kind);

#endif
