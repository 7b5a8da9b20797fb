// Expands a table in api/ into a Fortran module and the C that stands behind it. api/README.md gives the notation.
// usage: generate_module TABLE STEM [HOST], which writes STEM.f90, STEM_stubs.c, STEM_shim.inc, STEM_constants.h and
// STEM_prototypes.inc
#include "tools/generate.h"
#include <stdarg.h>

enum { MOST_LISTS = 32 };

typedef struct {
  char *text;
  const char *path;
  int number;
} Line;

typedef struct {
  char *heading[MOST_PARTS]; // the list's name, then its columns
  int width, row_count;
  const Line *rows;
} List;

// In the C texts, $ stands for the argument's name.
typedef struct {
  const char *name, *declaration, *c_type, *value, *store;
} Kind;

#define ANY "type(*), dimension(..), target"
static const Kind kinds[] = {
    // name, Fortran, C parameter, the C variable that the body sees, and what is done with it on success
    {"int", ANY ", intent(in)", "const Descriptor", "long long $ = $_ ? read_integer($_) : ", NULL},
    {"int_out", ANY, "Descriptor", "long long $ = 0", "write_integer($_, $)"},
    {"c_int_out", ANY, "Descriptor", "int $ = 0", "write_integer($_, $)"},
    {"size_out", ANY, "Descriptor", "size_t $ = 0", "write_integer($_, (long long)$)"},
    {"stream", ANY ", intent(in)", "const Descriptor", "void *$ = $_ ? read_stream($_) : ", NULL},
    {"stream_out", "integer(cuda_stream_kind)", "void *", "void **$ = $_", NULL},
    {"real_out", ANY, "Descriptor", "float $ = 0", "write_real($_, $)"},
    {"any", ANY, "const Descriptor", "const Descriptor *$ = $_", NULL},
    {"event", "type(cudaEvent), intent(in)", "void *const", "void *$ = *$_", NULL},
    {"event_out", "type(cudaEvent)", "void *", "void **$ = $_", NULL},
    {"c_ptr", "type(c_ptr), intent(in)", "void *const", "void *$ = *$_", NULL},
    {"c_ptr_out", "type(c_ptr)", "void *", "void **$ = $_", NULL},
    {"c_devptr", "type(c_devptr), intent(in)", "void *const", "void *$ = *$_", NULL},
    {"c_devptr_out", "type(c_devptr)", "void *", "void **$ = $_", NULL},
    {"kernel", "type(c_funptr), value", "CufcKernelFinder", "CufcKernelFinder *$ = $_", NULL},
};

typedef struct {
  char *name, *otherwise; // an argument with a default is optional
  Kind kind;
} Argument;

FILE *fortran, *stubs, *shim, *prototypes;
static FILE *constants;
const char *host = "gfortran";
static const char *table_path;
static List lists[MOST_LISTS];
static int list_count, line_number;

_Noreturn void fail(const char *complaint, const char *subject) {
  fprintf(stderr, "%s:%d: error: %s: %s\n", table_path, line_number, complaint, subject);
  exit(1);
}

char *format(const char *pattern, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, pattern);
  if (vasprintf(&text, pattern, arguments) < 0) fail("out of memory", pattern);
  va_end(arguments);
  return text;
}

char *replace(const char *text, const char *old, const char *new) {
  const char *found = strstr(text, old);
  return found ? format("%.*s%s%s", (int)(found - text), text, new, replace(found + strlen(old), old, new))
               : format("%s", text);
}

static char *trim(char *text) {
  text += strspn(text, " ");
  for (size_t end = strlen(text); end && text[end - 1] == ' ';) text[--end] = '\0';
  return text;
}

int split(char *parts[MOST_PARTS], const char *text, const char *separators) {
  int count = 0;
  char *rest;
  for (char *part = strtok_r(format("%s", text), separators, &rest); part; part = strtok_r(NULL, separators, &rest)) {
    if (count == MOST_PARTS) fail("too many parts", text);
    parts[count++] = trim(part);
  }
  return count;
}

// Ends the text at the separator and returns what follows, or null if there is none.
char *cut(char *text, const char *separator) {
  char *found = strstr(text, separator);
  if (!found) return NULL;
  *found = '\0';
  return found + strlen(separator);
}

char *must_cut(char *text, const char *separator) {
  char *rest = cut(text, separator);
  if (!rest) fail("expected", separator);
  return rest;
}

static Argument parse_argument(char *text) {
  char *kind = must_cut(text, ":"), *otherwise = cut(kind, "=");
  Argument argument = {text, otherwise, {0}};
  if (!strncmp(kind, "type(", 5)) argument.kind = (Kind){kind, kind, "void", "void *$ = $_", NULL};
  if (strstr(kind, ", allocatable") || strstr(kind, ", pointer"))
    argument.kind = (Kind){"variable", format("%s, dimension(..)", kind), "Descriptor", "Descriptor *$ = $_", NULL};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    if (!strcmp(kind, kinds[i].name)) argument.kind = kinds[i];
  if (!argument.kind.name) fail("unknown kind of argument", kind);
  return argument;
}

static void write_interface(const char *generic, const char *specific, const char *label, const Argument *arguments,
                            int count) {
  fprintf(fortran, "  interface %s\n    integer(4) function %s(", generic, specific);
  for (int i = 0; i < count; i++) fprintf(fortran, "%s%s", i ? ", " : "", arguments[i].name);
  fprintf(fortran, ") &\n        bind(c, name='%s')\n      import\n", label);
  for (int i = 0; i < count; i++)
    fprintf(fortran, "      %s%s :: %s\n", arguments[i].kind.declaration, arguments[i].otherwise ? ", optional" : "",
            arguments[i].name);
  fputs("    end function\n  end interface\n", fortran);
}

static void write_stub(FILE *out, const char *label, const char *start, const char *body, const Argument *arguments,
                       int count) {
  fprintf(out, "\nint %s(%s", label, count ? "" : "void");
  for (int i = 0; i < count; i++) fprintf(out, "%s%s *%s_", i ? ", " : "", arguments[i].kind.c_type, arguments[i].name);
  fputs(") {\n", out);
  for (const Argument *a = arguments; a < arguments + count; a++) {
    const char *value = a->kind.value, *otherwise = a->otherwise ? a->otherwise : "0";
    fprintf(out, "  %s%s;\n  (void)%s;\n", replace(value, "$", a->name), strstr(value, " : ") ? otherwise : "",
            a->name);
  }
  fprintf(out, "  int status = %s;\n  if (!status) status = %s;\n", start, body);
  for (const Argument *a = arguments; a < arguments + count; a++)
    if (a->kind.store) fprintf(out, "  %s;\n", replace(a->kind.store, "$", a->name));
  fputs("  return cufc_api_result(status);\n}\n", out);
}

// NAME[/SUFFIX](ARGUMENT; ...) -> BODY
static void routine(char *text, const char *start) {
  char *body = must_cut(text, ") -> "), *parts[MOST_PARTS];
  int count = split(parts, must_cut(text, "("), ";");
  char *suffix = cut(text, "/"), *label = format("cufc_%s%s%s", text, suffix ? "_" : "", suffix ? suffix : "");
  Argument arguments[MOST_PARTS];
  bool allocates = false;
  for (int i = 0; i < count; i++) {
    arguments[i] = parse_argument(parts[i]);
    allocates |= !strcmp(arguments[i].kind.name, "variable");
  }
  write_interface(suffix ? text : "", suffix ? label : text, label, arguments, count);
  write_stub(allocates ? shim : stubs, label, start, body, arguments, count);
}

// PREFIX NAME=VALUE ...
static void constant_row(const char *text) {
  char *parts[MOST_PARTS];
  int count = split(parts, text, " ");
  for (int i = 1; i < count; i++) {
    char *value = must_cut(parts[i], "=");
    fprintf(fortran, "  integer(4), parameter :: %s%s = %s\n", parts[0], parts[i], value);
    fprintf(constants, "enum { %s%s = %s };\n", parts[0], parts[i], value);
    fprintf(prototypes, "CONSTANT(%s%s, %s)\n", parts[0], parts[i], value);
  }
}

static void directive(char *text) {
  char *rest = must_cut(text, " ");
  if (!strcmp(text, "@routine"))
    routine(rest, "cufc_api_enter()");
  else if (!strcmp(text, "@query"))
    routine(rest, "start_backend()");
  else if (!strcmp(text, "@local"))
    routine(rest, "0");
  else if (!strcmp(text, "@constants"))
    constant_row(rest);
  else if (!strcmp(text, "@stub") || !strcmp(text, "@shim") || !strcmp(text, "@header"))
    fprintf(text[2] == 't' ? stubs : text[2] == 'h' ? shim : constants, "%s\n", rest);
  else if (!strcmp(text, "@check"))
    fprintf(prototypes, "%s\n", rest);
  else if (strcmp(text, "@@") != 0 && !library_directive(text, rest))
    fail("unknown directive", text);
}

static bool opens_block(const char *text) { return !strncmp(text, "@list ", 6) || !strncmp(text, "@each ", 6); }

static int block_length(const Line *lines, int count) {
  for (int i = 1, depth = 1; i < count; i++)
    if (!(depth += opens_block(lines[i].text) - !strcmp(lines[i].text, "@end"))) return i - 1;
  fail("no @end for", lines->text);
}

static void expand(const Line *lines, int count);

static void repeat(const char *name, const Line *body, int count) {
  const List *list = lists;
  while (list < lists + list_count && strcmp(list->heading[0], name) != 0) list++;
  if (list == lists + list_count) fail("unknown list", name);
  for (int row = 0; row < list->row_count; row++) {
    char *cells[MOST_PARTS];
    if (split(cells, list->rows[row].text, "|") != list->width) fail("wrong number of cells", list->rows[row].text);
    Line copy[count + 1];
    memcpy(copy, body, count * sizeof *copy);
    for (int i = 0; i < count; i++)
      for (int column = 0; column < list->width; column++)
        copy[i].text = replace(copy[i].text, format("{%s}", list->heading[column + 1]), cells[column]);
    expand(copy, count);
  }
}

static void expand(const Line *lines, int count) {
  for (int i = 0; i < count; i++) {
    const char *text = lines[i].text;
    table_path = lines[i].path;
    line_number = lines[i].number;
    if (*text != '@') {
      fprintf(fortran, "%s\n", text);
    } else if (!opens_block(text)) {
      directive(format("%s", text));
    } else {
      int length = block_length(lines + i, count - i);
      if (text[1] == 'e') {
        repeat(text + 6, lines + i + 1, length);
      } else {
        if (list_count == MOST_LISTS) fail("too many lists", text);
        List *list = &lists[list_count++];
        *list = (List){.row_count = length, .rows = lines + i + 1};
        list->width = split(list->heading, text + 6, " ") - 1;
      }
      i += length + 1;
    }
  }
}

static FILE *open_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (!file) fail("cannot open", path);
  return file;
}

// flang before 20 passes the address of a structure that a function returns, even to a BIND(C) function.
bool hides_results(void) { return !strcmp(host, "flang"); }

// Returns the line without the condition on the host compiler that it starts with, or null if that is not met.
static const char *for_host(const char *text) {
  bool is_gfortran = !strcmp(host, "gfortran");
  const struct {
    const char *prefix;
    bool holds;
  } conditions[] = {{"@gfortran ", is_gfortran},
                    {"@flang ", !is_gfortran},
                    {"@hidden_result ", hides_results()},
                    {"@c_result ", !hides_results()}};
  for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++) {
    size_t length = strlen(conditions[i].prefix);
    if (!strncmp(text, conditions[i].prefix, length)) return conditions[i].holds ? text + length : NULL;
  }
  return text;
}

// A line that begins with "@+" continues the one before.
static int read_lines(const char *path, Line **lines, int count) {
  FILE *table = open_file(path, "r");
  const char *slash = strrchr(path, '/');
  int number = 0;
  char *text = NULL;
  for (size_t size = 0; getline(&text, &size, table) > 0;) {
    text[strcspn(text, "\r\n")] = '\0';
    table_path = path;
    line_number = ++number;
    if (!strncmp(text, "@include ", 9)) {
      count = read_lines(format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, text + 9), lines, count);
      continue;
    }
    if (count && !strncmp(text, "@+", 2)) {
      (*lines)[count - 1].text = format("%s %s", (*lines)[count - 1].text, trim(text + 2));
      continue;
    }
    if (!for_host(text)) continue;
    if (!(*lines = realloc(*lines, (count + 1) * sizeof **lines))) fail("out of memory", table_path);
    (*lines)[count++] = (Line){format("%s", for_host(text)), path, number};
  }
  free(text);
  fclose(table);
  return count;
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) return fputs("usage: generate_module TABLE STEM [gfortran|flang|flang20]\n", stderr), 2;
  if (argc == 4) host = argv[3];
  table_path = argv[1];
  static Line *lines;
  int count = read_lines(argv[1], &lines, 0);
  fortran = open_file(format("%s.f90", argv[2]), "w");
  stubs = open_file(format("%s_stubs.c", argv[2]), "w");
  shim = open_file(format("%s_shim.inc", argv[2]), "w");
  constants = open_file(format("%s_constants.h", argv[2]), "w");
  prototypes = open_file(format("%s_prototypes.inc", argv[2]), "w");
  fprintf(fortran, "! Generated from %s.\n", argv[1]);
  fputs("#pragma once\n", constants);
  expand(lines, count);
  if (fclose(fortran) || fclose(stubs) || fclose(shim) || fclose(constants) || fclose(prototypes))
    fail("cannot write", argv[2]);
  return 0;
}
