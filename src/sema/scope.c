// Scopes, and finding names in them: by declaration, USE and host association.
#include "sema/internal.h"

SemaOptions sema_options;
static Map modules, externals;

Scope *new_scope(ScopeKind kind, Scope *parent, Unit *unit) {
  Scope *scope = NEW(Scope, .kind = kind, .parent = parent, .unit = unit);
  if (!parent) return scope;
  scope->is_device = parent->is_device;
  scope->may_be_offloaded = parent->may_be_offloaded;
  scope->is_loaded = parent->is_loaded;
  scope->default_integer = parent->default_integer;
  scope->default_real = parent->default_real;
  scope->rules = parent->rules;
  scope->is_foreign = parent->is_foreign;
  scope->is_library = parent->is_library;
  return scope;
}

Scope *unit_scope(Scope *scope) {
  while (!scope->unit && scope->parent) scope = scope->parent;
  return scope;
}

const CodeRules *rules_of(const Scope *scope) { return scope && scope->rules ? scope->rules : &sema_options.rules; }

const char *qualified_name(const Scope *scope) {
  if (!scope->unit) return qualified_name(scope->parent);
  const char *name = scope->unit->name ? scope->unit->name : "main";
  return scope->parent ? format("%s.%s", qualified_name(scope->parent), name) : name;
}

void add_name(Scope *scope, Name name, Symbol *symbol) {
  SymbolList *list = map_get(&scope->names, name);
  if (!list) {
    list = NEW_ARRAY(SymbolList, 1);
    map_put(&scope->names, name, list);
  }
  PUSH(*list, symbol);
}

Symbol *add_symbol(Scope *scope, SymbolKind kind, Name name, Span span) {
  Symbol *symbol = NEW(Symbol, .kind = kind, .name = name, .spelling = name, .owner = scope);
  if (span.statement) symbol->loc = span_location(span);
  // The span may be another name's, as that of a RESULT is its function's.
  bool may_be_name = span.statement && span.end - span.begin == (int)strlen(name);
  if (may_be_name && !strcasecmp(span_text(span), name)) symbol->spelling = span_text(span);
  if (kind == SYMBOL_COMPONENT || kind == SYMBOL_BINDING) return symbol;
  add_name(scope, name, symbol);
  PUSH(scope->symbols, symbol);
  return symbol;
}

static void add_new(SymbolList *to, SymbolList from) {
  FOR_EACH(symbol, from) {
    bool seen = false;
    FOR_EACH(other, *to) seen |= other == symbol;
    if (!seen) PUSH(*to, symbol);
  }
}

bool is_public(const Scope *module, Name name) {
  const Attributes *access = map_get(&module->access, name);
  return access ? *access & ATTR(PUBLIC) : !module->default_private;
}

static SymbolList local_meanings(Scope *scope, Name name);

// Remembered, or a lattice of modules would be searched once for each path through it.
static SymbolList exported(Scope *module, Name name) {
  SymbolList *list = map_get(&module->exports, name);
  if (list) return *list;
  list = NEW_ARRAY(SymbolList, 1);
  map_put(&module->exports, name, list);
  if (is_public(module, name)) *list = local_meanings(module, name);
  return *list;
}

static bool is_renamed(const Scope *scope, const Scope *module, Name name) {
  FOR_EACH(use, scope->uses) {
    if (use.module != module) continue;
    FOR_EACH(entity, use.statement->entities)
      if (entity->original == name && entity->name != name) return true;
  }
  return false;
}

// What a name means in this scope alone. Listed names come before those of a whole module, so a rename wins.
static SymbolList local_meanings(Scope *scope, Name name) {
  SymbolList found = {0};
  const SymbolList *own = map_get(&scope->names, name);
  if (own && !scope->uses.count) return *own;
  if (own) add_new(&found, *own);
  FOR_EACH(use, scope->uses) {
    FOR_EACH(entity, use.statement->entities)
      if (use.module && entity->name == name)
        add_new(&found, exported(use.module, entity->original ? entity->original : name));
  }
  FOR_EACH(use, scope->uses)
    if (use.module && !use.statement->only && !is_renamed(scope, use.module, name))
      add_new(&found, exported(use.module, name));
  return found;
}

static Symbol *first_of(SymbolList list, unsigned kinds) {
  FOR_EACH(symbol, list)
    if (kinds >> symbol->kind & 1) return symbol;
  return NULL;
}

enum { TYPES = 1 << SYMBOL_TYPE, GENERICS = 1 << SYMBOL_GENERIC, OTHERS = 0xff & ~(TYPES | GENERICS) };

Symbol *own_symbol(const Scope *scope, Name name) {
  const SymbolList *own = map_get(&scope->names, name);
  return own ? first_of(*own, OTHERS) : NULL;
}

static Symbol *lookup_kinds(Scope *scope, Name name, unsigned kinds) {
  for (; scope; scope = scope->parent) {
    Symbol *symbol = first_of(local_meanings(scope, name), kinds);
    if (symbol) return symbol;
  }
  return NULL;
}

// A generic comes before a specific procedure or a type of the same name.
Symbol *lookup(Scope *scope, Name name) {
  for (; scope; scope = scope->parent) {
    SymbolList list = local_meanings(scope, name);
    if (!list.count) continue;
    Symbol *generic = first_of(list, GENERICS);
    bool hidden = list.items[0]->kind == SYMBOL_VARIABLE || list.items[0]->kind == SYMBOL_CONSTANT;
    return generic && !hidden ? generic : list.items[0];
  }
  return NULL;
}

Symbol *lookup_specific(Scope *scope, Name name) { return lookup_kinds(scope, name, OTHERS); }

Symbol *lookup_type(Scope *scope, Name name) {
  Symbol *type = lookup_kinds(scope, name, TYPES);
  if (type || !scope->is_device) return type;
  type = lookup_builtin(name);
  return type && type->kind == SYMBOL_TYPE ? type : NULL;
}

SymbolList lookup_generics(Scope *scope, Name name) {
  SymbolList generics = {0};
  for (; scope; scope = scope->parent) {
    SymbolList list = local_meanings(scope, name);
    FOR_EACH(symbol, list)
      if (symbol->kind == SYMBOL_GENERIC) PUSH(generics, symbol);
  }
  return generics;
}

// The names that device code knows without any USE.
Symbol *lookup_builtin(Name name) {
  static const char text[] = "module cufc_builtins\n"
                             "use cudafor, only: dim3, c_devptr\n"
                             "type(dim3) :: threadIdx, blockIdx, blockDim, gridDim\n"
                             "integer(4), parameter :: warpSize = 32\n"
                             "end module\n";
  static Scope *builtins;
  if (!builtins) {
    File *file = parse_file(source_from_text("<built in>", text, &(SourceOptions){0}));
    builtins = declare_unit(file->units.items[0], NULL);
    FOR_EACH(symbol, builtins->symbols)
      if (symbol->kind == SYMBOL_VARIABLE) symbol->kind = SYMBOL_BUILTIN;
  }
  return lookup(builtins, name);
}

// Whether a module that could not be read may have supplied names.
bool may_hide_names(const Scope *scope) {
  for (; scope; scope = scope->parent) {
    FOR_EACH(use, scope->uses)
      if (!use.module) return true;
  }
  return false;
}

bool knows_all_names(const Scope *scope) {
  for (const Scope *outer = scope; outer; outer = outer->parent)
    if (outer->has_unread || outer->has_entry) return false;
  return !may_hide_names(scope);
}

void define_module(Name name, Scope *scope) { map_put(&modules, name, scope); }

Scope *find_module(Name name, bool intrinsic, Location use) {
  static Map tried;
  Scope *scope = map_get(&modules, name);
  if (scope || map_get(&tried, name)) return scope;
  map_put(&tried, name, (void *)name);
  ModuleText text = sema_options.load_module(name, intrinsic, use);
  if (!text.unit) return NULL;
  text.unit->scope = new_scope(SCOPE_MODULE, NULL, text.unit);
  text.unit->scope->is_loaded = true;
  text.unit->scope->default_integer = text.default_integer;
  text.unit->scope->default_real = text.default_real;
  text.unit->scope->rules = text.rules;
  text.unit->scope->is_foreign = text.is_foreign;
  text.unit->scope->is_library = text.is_library;
  return declare_unit(text.unit, NULL);
}

void define_external(Symbol *procedure) { map_put(&externals, procedure->name, procedure); }
Symbol *find_external(Name name) { return map_get(&externals, name); }
