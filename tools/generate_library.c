// Writes everything for one routine of a CUDA library: its Fortran interface, the row that runtime/libraries/call.c
// interprets, its entry under the C name, and the prototype that a test compares with NVIDIA's header.
#include "tools/generate.h"

static const char *status_type = "integer(4)";

typedef struct {
  const char *directive;
  bool forwarded, has_generic, has_c_name, has_legacy;
} Style;

static const Style styles[] = {
    {"@call", true, true, true, false}, {"@blas", true, true, true, true},       {"@hidden", true, false, true, false},
    {"@own", false, true, true, false}, {"@lacking", false, true, false, false},
};

// In the texts, $ stands for the type that the table names, or for the element's.
typedef struct {
  const char *spelling, *passing, *declaration, *c_type, *member, *prototype;
} Kind;

#define ANY "type(*), dimension(..), target"
#define TYPED "$, dimension(..), target"
static const Kind kinds[] = {
    // as the table spells it, the runtime's Passing, Fortran, C, the member of Value, and what the header must say
    {"int", "INT", ANY, "int", "integer", "int"},
    {"enum", "ENUM", ANY, "int", "integer", "int"},
    {"op", "OP", ANY, "int", "integer", "int"},
    {"fill", "FILL", ANY, "int", "integer", "int"},
    {"side", "SIDE", ANY, "int", "integer", "int"},
    {"diag", "DIAG", ANY, "int", "integer", "int"},
    {"long", "LONG", ANY, "long long", "integer", "long long"},
    {"stream", "STREAM", ANY, "void *", "pointer", "Opaque"},
    {"char", "LETTER", "character(1)", "signed char", "integer", "signed char"},
    {"float", "FLOAT", "real(4)", "float", "real", "float"},
    {"double", "DOUBLE", "real(8)", "double", "real", "double"},
    {"int*", "INT_RESULT", ANY, "int *", "pointer", "int *"},
    {"long*", "LONG_RESULT", ANY, "long long *", "pointer", "long long *"},
    {"stream*", "ADDRESS", "integer(8)", "void **", "pointer", "Opaque *"},
    {"ints", "INTS", ANY, "int *", "pointer", "Unwritten<int>"},
    {"longs", "LONGS", ANY, "long long *", "pointer", "Unwritten<long long>"},
    {"enum()", "WRAPPED", "type($)", "int", "integer", "int"},
    {"enum()*", "ADDRESS", "type($)", "int *", "pointer", "int *"},
    {"handle()", "HANDLE", "type($)", "void *", "pointer", "Opaque"},
    {"handle()*", "ADDRESS", "type($)", "void **", "pointer", "Opaque *"},
    {"struct()", "ADDRESS", "type($)", "$", NULL, "$"},
    {"struct()*", "ADDRESS", "type($)", "$ *", "pointer", "$ *"},
    {"[]", "ARRAY", TYPED, "void *", "pointer", "$ *"},
    {"*", "SCALAR", TYPED, "void *", "pointer", "$ *"},
    {"&", "SCALAR", TYPED, "void *", "pointer", "$ *"},
};

typedef struct {
  const char *spelling, *fortran, *c;
} Element;

static const Element elements[] = {
    {"S", "real(4)", "float"},
    {"D", "real(8)", "double"},
    {"C", "complex(4)", "float _Complex"},
    {"Z", "complex(8)", "double _Complex"},
    {"I", "integer(4)", "int"},
    {"L", "integer(8)", "long long"},
    {"pointer", "type(c_devptr)", "Opaque"},
    {"any", "type(*)", "void"},
};

typedef struct {
  const char *name, *marks;
  const char *same_as; // the legacy routine lacks this argument, and repeats that one
  const Kind *kind;
  Element type;
} Argument;

typedef struct {
  const char *name, *c_name, *body;
  Argument arguments[MOST_PARTS];
  int count;
} Routine;

#define EACH_ARGUMENT(a, routine)                                                                                      \
  for (const Argument *(a) = (routine)->arguments; (a) < (routine)->arguments + (routine)->count; (a)++)

// NAME[:KIND[MARKS]][=OTHER]
static Argument parse_argument(char *text) {
  char *same_as = cut(text, "="), *spelling = cut(text, ":");
  Argument argument = {.name = text, .same_as = same_as, .type = {"", "", ""}};
  if (!spelling) spelling = format("int");
  char *marks = spelling + strcspn(spelling, "!?^%");
  argument.marks = format("%s", marks);
  *marks = '\0';
  char *named = cut(spelling, "(");
  if (named) {
    spelling = format("%s()%s", spelling, must_cut(named, ")"));
    argument.type = (Element){"", named, named};
  }
  size_t length = strcspn(spelling, "[*&");
  for (const Element *e = elements; e < elements + sizeof elements / sizeof *elements; e++)
    if (strlen(e->spelling) == length && !strncmp(spelling, e->spelling, length)) argument.type = *e;
  if (*argument.type.spelling) spelling += length;
  for (const Kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++)
    if (!strcmp(spelling, kind->spelling)) argument.kind = kind;
  if (!argument.kind) fail("unknown kind of argument", text);
  return argument;
}

static bool is_marked(const Argument *a, char mark) { return strchr(a->marks, mark); }
static const char *c_type(const Argument *a) { return replace(a->kind->c_type, "$", a->type.c); }
static const char *append(const char *list, const char *item) {
  return format("%s%s%s", list, *list ? ", " : "", item);
}
static const char *or_void(const char *parameters) { return *parameters ? parameters : "void"; }

static const char *declaration(const Argument *a, bool as_letter) {
  const char *type = as_letter ? "character(1)" : replace(a->kind->declaration, "$", a->type.fortran);
  return format("      %s%s :: %s\n", type, is_marked(a, '?') ? ", optional" : "", a->name);
}

static const char *value_of(const Argument *a, const char *variable) {
  return a->kind->member ? format("{.%s = %s}", a->kind->member, variable) : format("{.pointer = &%s}", variable);
}

// A host compiler that hides such a result calls a twin, which takes its address first.
static bool is_structure(const char *result) { return result && !strncmp(result, "type(", 5); }

static void write_interface(const char *generic, const char *specific, const char *result, const char *names,
                            const char *declarations) {
  const char *unit = result ? "function" : "subroutine";
  const char *label = is_structure(result) && hides_results() ? format("%s_flang", specific) : specific;
  fprintf(fortran, "  interface %s\n    %s %s(%s) &\n        bind(c, name='%s')\n      import\n%s", generic, unit,
          specific, names, label, declarations);
  if (result) fprintf(fortran, "      %s :: %s\n", result, specific);
  fprintf(fortran, "    end %s\n  end interface\n", unit);
}

// The row, and the function that calls either NVIDIA's routine or the table's expression.
static void write_row(const Routine *routine, Style style) {
  const char *types = "", *names = "", *parameters = "", *name = routine->c_name;
  fprintf(stubs, "\nstatic int run_%s(const Call *call) {\n", name);
  EACH_ARGUMENT(a, routine) {
    const char *value = format("call->values[%d]", (int)(a - routine->arguments));
    fprintf(stubs, "  %s %s = %s;\n", c_type(a), a->name,
            a->kind->member ? format("%s.%s", value, a->kind->member) : format("*(%s *)%s.pointer", c_type(a), value));
    types = append(types, c_type(a));
    names = append(names, a->name);
    parameters = append(parameters, format("{\"%s\", PASS_%s, %d, %d, %d, %d}", a->name, a->kind->passing,
                                           is_marked(a, '!'), is_marked(a, '?'), is_marked(a, '^'), is_marked(a, '%')));
  }
  fprintf(stubs, "  if (call->function) return ((int (*)(%s))call->function)(%s);\n  return %s;\n}\n", or_void(types),
          names, routine->body);
  if (style.forwarded) fprintf(stubs, "static void *_Atomic function_%s;\n", name);
  fprintf(stubs, "const Routine cufc_routine_%s = {\"%s\", &library, run_%s, %s, %d, %s};\n", name, name, name,
          style.forwarded ? format("&function_%s", name) : "NULL", routine->count,
          routine->count ? format("(const Parameter[]){%s}", parameters) : "NULL");
}

static void write_fortran_entry(const Routine *routine, Style style) {
  const char *names = "", *parameters = "", *declarations = "", *specific = format("cufc_%s", routine->name);
  EACH_ARGUMENT(a, routine) {
    names = append(names, a->name);
    parameters = append(parameters, format("void *%s", a->name));
    declarations = format("%s%s", declarations, declaration(a, false));
  }
  write_interface(style.has_generic ? routine->name : "", specific, status_type, names, declarations);
  // A routine that we lack never looks at its arguments, which may be undefined pointers.
  fprintf(stubs, "int %s(%s) { return %s(&cufc_routine_%s, %s); }\n", specific, or_void(parameters),
          style.has_c_name ? "call_from_fortran" : "cufc_library_call", routine->c_name,
          style.has_c_name ? format("(void *[]){%s}", *names ? names : "NULL") : "(Value[MOST_ARGUMENTS]){0}");
  if (is_structure(status_type))
    fprintf(stubs, "void %s_flang(int *status_%s%s) { *status_ = %s(%s); }\n", specific, *names ? ", " : "", parameters,
            specific, names);
}

static void write_c_entry(const Routine *routine) {
  const char *parameters = "", *values = "", *name = routine->c_name;
  EACH_ARGUMENT(a, routine) {
    parameters = append(parameters, format("%s %s", c_type(a), a->name));
    values = append(values, value_of(a, a->name));
  }
  fprintf(shim, "extern const Routine cufc_routine_%s;\n", name);
  fprintf(shim, "C_NAME int %s(%s) { return cufc_library_call(&cufc_routine_%s, (Value[]){%s}); }\n", name,
          or_void(parameters), name, *values ? values : "{0}");
}

static void write_prototype(const Routine *routine) {
  const char *types = "";
  EACH_ARGUMENT(a, routine) {
    bool is_read_only = *a->type.spelling && !is_marked(a, '!');
    types =
        append(types, is_read_only ? format("Unwritten<%s>", a->type.c) : replace(a->kind->prototype, "$", a->type.c));
  }
  fprintf(prototypes, "ROUTINE(%s, %s)\n", routine->c_name, types);
}

// The form with no handle and no status: letters for options, and an argument named "result" as the function's value.
static void write_legacy_entries(const Routine *routine) {
  if (routine->count < 2) fail("a routine of BLAS needs a handle and more", routine->name);
  const Argument *last = &routine->arguments[routine->count - 1], *result = strcmp(last->name, "result") ? NULL : last;
  const char *names = "", *declarations = "", *addresses = "", *given = "NULL", *c_parameters = "", *values = "{0}";
  EACH_ARGUMENT(a, routine) {
    if (a == routine->arguments) continue;
    const char *name = a->same_as ? a->same_as : a->name;
    bool is_letter = strstr(" op fill side diag ", format(" %s ", a->kind->spelling));
    bool by_value = !strcmp(a->kind->spelling, "*");
    given = append(given, a == result ? "NULL" : name);
    const char *aligned = format("&(struct { _Alignas(16) %s value; }){%s}", by_value ? a->type.c : "", name);
    values = append(values, value_of(a, a == result ? "&result" : by_value ? aligned : name));
    if (a == result || a->same_as) continue;
    names = append(names, name);
    addresses = append(addresses, format("void *%s", name));
    declarations = format("%s%s", declarations, declaration(a, is_letter));
    c_parameters = append(c_parameters, format("%s %s", is_letter ? "char" : by_value ? a->type.c : c_type(a), name));
  }
  const char *c_name = replace(routine->name, "_v2", ""), *plain = c_name + strlen("cublas");
  const char *specific = format("cufc_legacy_%s", plain), *type = result ? result->type.c : "void";
  const char *before = result ? format("_Alignas(16) %s result; ", type) : "", *after = result ? "return result; " : "";
  write_interface(plain, specific, result ? result->type.fortran : NULL, names, declarations);
  fprintf(stubs, "%s %s(%s) { %slegacy_from_fortran(&cufc_routine_%s, (void *[]){%s}, %s); %s}\n", type, specific,
          addresses, before, routine->c_name, given, result ? "&result" : "NULL", after);
  fprintf(shim, "C_NAME %s %s(%s) { %scufc_library_legacy(&cufc_routine_%s, (Value[]){%s}); %s}\n", type, c_name,
          c_parameters, before, routine->c_name, values, after);
}

// NAME[/C_SUFFIX](ARGUMENT; ...) -> BODY
static void write_routine(char *text, Style style) {
  char *body = must_cut(text, ") -> "), *parts[MOST_PARTS];
  int count = split(parts, must_cut(text, "("), ";");
  const char *suffix = cut(text, "/");
  Routine routine = {.name = text, .c_name = format("%s%s", text, suffix ? suffix : ""), .body = body, .count = count};
  for (int i = 0; i < count; i++) routine.arguments[i] = parse_argument(parts[i]);
  write_row(&routine, style);
  write_fortran_entry(&routine, style);
  if (style.has_c_name) write_c_entry(&routine);
  if (style.forwarded) write_prototype(&routine);
  if (style.has_legacy) write_legacy_entries(&routine);
}

bool library_directive(const char *name, char *text) {
  if (!strcmp(name, "@result")) return status_type = text, true;
  for (const Style *style = styles; style < styles + sizeof styles / sizeof *styles; style++)
    if (!strcmp(name, style->directive)) return write_routine(text, *style), true;
  return false;
}
