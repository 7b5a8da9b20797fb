// In: the bytes of a source file. Out: its lines, preprocessed and with INCLUDE files in place, and the statements
// that those lines hold. Every character of a statement maps back to the user's file, line and column.
#ifndef CUFC_SOURCE_H
#define CUFC_SOURCE_H

#include "base/base.h"

typedef struct {
  bool fixed_form;
  int fixed_line_length; // 0: no limit
  bool preprocess;
  bool cuda;      // `!@cuf` lines are code
  bool openmp;    // `!$ ` lines are code
  bool openacc;   // `!$acc` lines are directives
  bool backslash; // C escapes in character literals
  bool unpadded;  // a short line in fixed form ends where its text does
  StringList include_directories;
  StringList macros; // in order: "NAME", "NAME=text" or "NAME(a,b)=text" defines; "-NAME" undefines
} SourceOptions;

// A physical line as the host compiler should see it, given no limit on line length and no preprocessing: live
// sentinels are blanked, and in fixed form the sequence field is cut and a continued character context is padded.
typedef struct {
  const char *text; // no line ending
  const char *file;
  int number;
} SourceLine;

typedef enum {
  SENTINEL_NONE,
  SENTINEL_CUF, // !$cuf
  SENTINEL_OMP, // !$omp, only under SourceOptions.openmp
  SENTINEL_ACC, // !$acc
  SENTINEL_DIR, // !dir$, !pgi$, !nvf$
} Sentinel;

// A statement or directive, without its label or sentinel, comments and continuation marks. Letter case is kept.
// In fixed form, blanks outside character context are gone. Statements joined by `;` share lines.
typedef struct SourceStatement {
  const char *text;
  int length;
  int label; // 0: none
  Sentinel sentinel;
  int first_line, last_line;         // indices into Source.lines
  int index;                         // into Source.statements
  const struct SourceOrigin *origin; // for source_location
} SourceStatement;

typedef struct {
  const char *path;
  SourceOptions options;
  VEC(SourceLine) lines;
  VEC(SourceStatement *) statements;
  StringList included_files; // by #include and INCLUDE
} Source;

// Both honour `# 12 "file"` line markers, preprocessing or not, and report problems through error_at.
Source *source_read(const char *path, const SourceOptions *options);
Source *source_from_text(const char *path, const char *text, const SourceOptions *options);

// What -E prints: the preprocessed text with line markers and live sentinels blanked. INCLUDE lines stay.
const char *source_preprocessed_text(const char *path, const SourceOptions *options);

// Whether a format, or a character literal that looks like one, has an edit descriptor with no width.
bool source_omits_widths(const Source *source);

// The place of statement->text[offset]. Text that a macro produced is at the macro's name.
Location source_location(const SourceStatement *statement, int offset);

#endif
