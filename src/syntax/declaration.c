// The statements of a specification part.
#include "syntax/parser.h"

// generic-name := name | 'operator' '(' operator ')' | 'assignment' '(' '=' ')' | ('read' | 'write') '(' name ')'
Name parse_generic_name(Parser *p) {
  Name name = expect_name(p, "a name");
  bool transfer = equal(name, "read") || equal(name, "write");
  if ((!equal(name, "operator") && !equal(name, "assignment") && !transfer) || !accept(p, "(")) return name;
  const char *inner = transfer                  ? accept_name(p)
                      : equal(name, "operator") ? accept_operator(p)
                      : accept(p, "=")          ? "="
                                                : NULL;
  if (!inner) fail_expected(p, transfer ? "FORMATTED or UNFORMATTED" : "an operator");
  expect(p, ")", "to close the generic name");
  return name_of(format("%s(%s)", name, inner));
}

static Entity *named_entity(Parser *p, int begin, Name name) {
  return NEW(Entity, .name = name, .span = span_from(p, begin), .name_span = span_from(p, begin));
}

Entity *parse_entity_name(Parser *p) {
  int begin = p->at;
  return named_entity(p, begin, expect_name(p, "a name"));
}

static Entity *finish_entity(Parser *p, Entity *entity) {
  entity->span = span_from(p, entity->span.begin);
  return entity;
}

static void parse_list(Parser *p, Stmt *stmt, Entity *(*parse_one)(Parser *)) {
  do PUSH(stmt->entities, parse_one(p));
  while (accept(p, ","));
}

static void parse_names(Parser *p, Stmt *stmt) {
  accept(p, "::");
  parse_list(p, stmt, parse_entity_name);
}

// renaming := generic-name ['=>' generic-name]
static Entity *parse_renaming(Parser *p) {
  int begin = p->at;
  Entity *entity = named_entity(p, begin, parse_generic_name(p));
  if (accept(p, "=>")) entity->original = parse_generic_name(p);
  return finish_entity(p, entity);
}

static Expr *parse_signed_constant(Parser *p) {
  if (peek(p) != '+' && peek(p) != '-') return parse_primary(p);
  Expr *unary = new_expr(p, EXPR_UNARY, p->at);
  unary->text = accept_operator(p);
  unary->left = parse_primary(p);
  return finish_expr(p, unary);
}

// values := '/' [count '*'] constant {',' [count '*'] constant} '/'
static Expr *parse_data_values(Parser *p) {
  Expr *values = new_expr(p, EXPR_ARRAY, p->at);
  expect(p, "/", "before the initial values");
  do {
    Expr *value = parse_signed_constant(p);
    if (accept(p, "*")) {
      Expr *repeat = new_expr(p, EXPR_BINARY, value->span.begin);
      repeat->text = name_of("*");
      repeat->left = value;
      repeat->right = parse_signed_constant(p);
      value = finish_expr(p, repeat);
    }
    PUSH(values->items, value);
  } while (accept(p, ","));
  expect(p, "/", "after the initial values");
  return finish_expr(p, values);
}

// object := name ['(' shape ')'] ['[' coshape ']']
static Entity *parse_object(Parser *p) {
  Entity *entity = parse_entity_name(p);
  if (peek(p) == '(') entity->shape = parse_shape(p);
  if (peek(p) == '[') parse_cosubscripts(p);
  return finish_entity(p, entity);
}

// entity := object ['*' length] ['=' expr | '=>' expr | values]
static Entity *parse_entity(Parser *p) {
  Entity *entity = parse_object(p);
  if (accept(p, "*")) entity->length = parse_star_length(p);
  if (!entity->shape && peek(p) == '(') entity->shape = parse_shape(p);
  if (accept(p, "=>") || accept(p, "="))
    entity->initial = parse_expr(p);
  else if (peek(p) == '/')
    entity->initial = parse_data_values(p);
  return finish_entity(p, entity);
}

static bool has_double_colon(const Parser *p) {
  int at = p->at;
  while (p->text[at] && !starts_with(p->text + at, "::")) at = past_group(p, at);
  return p->text[at];
}

static void parse_declared_entities(Parser *p, Stmt *stmt) {
  int begin = p->at;
  bool stray_comma = !has_double_colon(p) && accept(p, ",");
  if (stray_comma && !stmt->type->length) stmt->stray_comma = span_from(p, begin); // standard in `character*8, name`
  if (!stray_comma) parse_attributes(p, stmt);
  accept(p, "::");
  parse_list(p, stmt, parse_entity);
}

static Entity *parse_named_constant(Parser *p) {
  Entity *entity = parse_entity_name(p);
  expect(p, "=", "and the constant's value");
  entity->initial = parse_expr(p);
  return finish_entity(p, entity);
}

// '(' pointer ',' object ')'
static Entity *parse_cray_pair(Parser *p) {
  expect(p, "(", "before a pointer and its pointee");
  Name pointer = expect_name(p, "the name of the pointer");
  expect(p, ",", "between the pointer and its pointee");
  Entity *pointee = parse_object(p);
  pointee->original = pointer;
  expect(p, ")", "after the pointee");
  return pointee;
}

static bool accept_block_name(Parser *p, Name *name) {
  if (!accept(p, "/")) return false;
  *name = accept_name(p);
  expect(p, "/", "after the name");
  return true;
}

static void parse_attribute_statement(Parser *p, Stmt *stmt) {
  Attributes bits = attribute_bits(stmt->attributes);
  if (bits == ATTR(PARAMETER)) {
    expect(p, "(", "after PARAMETER");
    parse_list(p, stmt, parse_named_constant);
    expect(p, ")", "to close the list of constants");
    return;
  }
  if (bits == ATTR(POINTER) && peek(p) == '(') {
    *stmt = (Stmt){.kind = STMT_CRAY_POINTER, .span = stmt->span};
    parse_list(p, stmt, parse_cray_pair);
    return;
  }
  bool access = bits & (ATTR(PUBLIC) | ATTR(PRIVATE));
  if (at_end(p) && (access || bits == ATTR(SAVE))) return;
  accept(p, "::");
  do {
    if (!accept_block_name(p, &(Name){0})) PUSH(stmt->entities, access ? parse_renaming(p) : parse_object(p));
  } while (accept(p, ","));
  if (!stmt->entities.count) stmt->kind = STMT_OTHER_SPECIFICATION; // `save /block/` is no bare SAVE
}

static bool accept_only(Parser *p) {
  int begin = p->at;
  if (accept_word(p, "only") && accept(p, ":")) return true;
  rewind_to(p, begin);
  return false;
}

// use := 'use' [[',' nature] '::'] name [',' renamings | ',' 'only' ':' [renamings]]
static void parse_use(Parser *p, Stmt *stmt) {
  if (accept(p, ",")) {
    stmt->intrinsic = accept_word(p, "intrinsic");
    if (!stmt->intrinsic && !accept_word(p, "non_intrinsic")) fail_expected(p, "INTRINSIC or NON_INTRINSIC");
  }
  accept(p, "::");
  stmt->name = expect_name(p, "the name of a module");
  if (!accept(p, ",")) return;
  stmt->only = accept_only(p);
  if (!stmt->only || !at_end(p)) parse_list(p, stmt, parse_renaming);
  FOR_EACH(entity, stmt->entities)
    if (!stmt->only && !entity->original) fail_at(p, entity->span.begin, "expected 'ONLY:' or 'name => name'");
}

static void parse_import(Parser *p, Stmt *stmt) {
  if (accept(p, ",")) {
    if (accept_word(p, "all")) return;
    if (accept_word(p, "none")) {
      stmt->kind = STMT_OTHER_SPECIFICATION; // with no entities, a STMT_IMPORT imports everything
      return;
    }
    if (!accept_only(p)) fail_expected(p, "ONLY:, NONE or ALL");
  }
  accept(p, "::");
  if (!at_end(p)) parse_list(p, stmt, parse_renaming);
}

static int parse_letter(Parser *p) {
  int letter = tolower((unsigned char)peek(p)) - 'a';
  if (!is_letter(peek(p)) && peek(p) != '$') fail_expected(p, "a letter");
  advance_to(p, p->at + 1);
  return letter < 0 ? 'z' - 'a' + 1 : letter; // `$` follows Z, as in (o-z,$)
}

static void parse_implicit_none(Parser *p, Stmt *stmt) {
  if (!accept(p, "(") || accept(p, ")")) return;
  stmt->kind = STMT_OTHER_SPECIFICATION;
  do {
    if (accept_word(p, "type"))
      stmt->kind = STMT_IMPLICIT;
    else if (!accept_word(p, "external"))
      fail_expected(p, "TYPE or EXTERNAL");
  } while (accept(p, ","));
  expect(p, ")", "to close IMPLICIT NONE");
}

// implicit := 'implicit' type '(' letter ['-' letter] {',' ...} ')' {',' ...}
static void parse_implicit(Parser *p, Stmt *stmt) {
  do {
    ImplicitRule rule = {.type = accept_implicit_type(p)};
    if (!rule.type) fail_expected(p, "NONE or a type");
    expect(p, "(", "before the letters");
    do {
      int first = parse_letter(p), last = accept(p, "-") ? parse_letter(p) : first;
      for (int letter = first; letter <= last; letter++) rule.letters |= (uint32_t)1 << letter;
    } while (accept(p, ","));
    expect(p, ")", "after the letters");
    PUSH(stmt->rules, rule);
  } while (accept(p, ","));
}

static void parse_type_definition(Parser *p, Stmt *stmt) {
  if (peek(p) != ',' && peek(p) != ':' && !is_name_start(peek(p))) fail_expected(p, "the name of a type");
  set_role(p, ROLE_OPEN, CONSTRUCT_TYPE);
  parse_attributes(p, stmt);
  accept(p, "::");
  stmt->name = expect_name(p, "the name of the type");
  if (peek(p) == '(') stmt->exprs = parse_arguments(p);
}

static void parse_interface(Parser *p, Stmt *stmt) {
  set_role(p, ROLE_OPEN, CONSTRUCT_INTERFACE);
  if (!at_end(p)) stmt->name = parse_generic_name(p);
}

static void parse_abstract_interface(Parser *p, Stmt *stmt) {
  set_role(p, ROLE_OPEN, CONSTRUCT_INTERFACE);
  Span keyword = {p->statement, stmt->span.begin, stmt->span.begin + (int)strlen("abstract")};
  PUSH(stmt->attributes, (AttributeSpec){keyword, ATTR(ABSTRACT)});
}

// PROCEDURE lists specifics in an interface block, binds them in a type, and declares them elsewhere.
static void parse_procedure(Parser *p, Stmt *stmt) {
  if (p->context.construct == CONSTRUCT_INTERFACE) {
    stmt->kind = STMT_PROCEDURE_LIST;
    parse_names(p, stmt);
    return;
  }
  Name interface = NULL;
  if (accept(p, "(")) {
    TypeSpec *result = NULL;
    int begin = p->at;
    if (p->text[past_name(p, begin)] != ')') result = accept_declaration_type(p);
    if (!result && peek(p) != ')') interface = parse_type_name(p)->name;
    expect(p, ")", "after the procedure's interface");
  }
  if (p->context.construct == CONSTRUCT_TYPE && p->context.after_contains) {
    stmt->kind = STMT_BINDING;
    stmt->parent = interface;
    parse_attributes(p, stmt);
    accept(p, "::");
    parse_list(p, stmt, parse_renaming);
    return;
  }
  stmt->type = NEW(TypeSpec, .span = span_from(p, stmt->span.begin), .base = BASE_PROCEDURE, .name = interface);
  parse_declared_entities(p, stmt);
}

static void parse_module_procedure(Parser *p, Stmt *stmt) {
  if (p->context.construct != CONSTRUCT_INTERFACE)
    fail_at(p, stmt->span.begin, "MODULE PROCEDURE belongs in an interface block or after CONTAINS");
  parse_names(p, stmt);
}

static void parse_generic(Parser *p, Stmt *stmt) {
  parse_attributes(p, stmt);
  expect(p, "::", "before the generic name");
  stmt->name = parse_generic_name(p);
  expect(p, "=>", "before the specific procedures");
  parse_list(p, stmt, parse_entity_name);
}

static void parse_enum(Parser *p, Stmt *stmt) {
  set_role(p, ROLE_OPEN, CONSTRUCT_ENUM);
  parse_attributes(p, stmt);
}

static void parse_enumerators(Parser *p, Stmt *stmt) {
  if (p->context.construct != CONSTRUCT_ENUM) fail_at(p, stmt->span.begin, "ENUMERATOR belongs inside ENUM");
  accept(p, "::");
  parse_list(p, stmt, parse_entity);
}

// COMMON and NAMELIST: {['/' [name] '/'] objects [',']}
static void parse_groups(Parser *p, Stmt *stmt) {
  Name group = NULL;
  do {
    accept_block_name(p, &group);
    PUSH(stmt->entities, parse_object(p));
    LAST(stmt->entities)->original = group;
  } while (accept(p, ",") || peek(p) == '/');
}

static Entity *parse_equivalent(Parser *p) {
  Entity *entity = parse_entity_name(p);
  while (peek(p) == '(') parse_arguments(p);
  return finish_entity(p, entity);
}

static void parse_equivalence(Parser *p, Stmt *stmt) {
  do {
    expect(p, "(", "before the equivalent variables");
    parse_list(p, stmt, parse_equivalent);
    expect(p, ")", "after the equivalent variables");
  } while (accept(p, ","));
}

static void parse_data(Parser *p, Stmt *stmt) {
  do {
    Expr *objects = new_expr(p, EXPR_ARRAY, p->at);
    do {
      p->implied_do_at = p->at;
      PUSH(objects->items, parse_primary(p));
    } while (accept(p, ","));
    PUSH(stmt->exprs, finish_expr(p, objects));
    PUSH(stmt->exprs, parse_data_values(p));
  } while (accept(p, ",") || !at_end(p));
}

static void parse_format(Parser *p, Stmt *stmt) {
  (void)stmt;
  if (peek(p) != '(') fail_expected(p, "'(' after FORMAT");
  advance_to(p, p->statement->length);
}

static void parse_entry(Parser *p, Stmt *stmt) {
  stmt->name = expect_name(p, "the name of the entry");
  advance_to(p, p->statement->length);
}

// These nest, so that the host compiler can still be given the unit that holds them.
static void refuse_record(Parser *p, Stmt *stmt) {
  for (Construct construct = CONSTRUCT_STRUCTURE; construct <= CONSTRUCT_MAP; construct++)
    if (equal(stmt->name, construct_keyword(construct))) set_role(p, ROLE_OPEN, construct);
  fail_at(p, stmt->span.begin, "STRUCTURE, UNION and MAP are not supported; use a derived type");
}

// A keyword comes before any that it starts with.
static const StatementRule rules[] = {
    {"use", STMT_USE, parse_use, false},
    {"import", STMT_IMPORT, parse_import, false},
    {"implicit none", STMT_IMPLICIT, parse_implicit_none, false},
    {"implicit", STMT_IMPLICIT, parse_implicit, false},
    {"type", STMT_TYPE, parse_type_definition, false},
    {"interface", STMT_INTERFACE, parse_interface, false},
    {"abstract interface", STMT_INTERFACE, parse_abstract_interface, false},
    {"procedure", STMT_DECLARATION, parse_procedure, false},
    {"module procedure", STMT_PROCEDURE_LIST, parse_module_procedure, false},
    {"generic", STMT_GENERIC, parse_generic, false},
    {"final", STMT_FINAL, parse_names, false},
    {"enumerator", STMT_DECLARATION, parse_enumerators, false},
    {"enum", STMT_ENUM, parse_enum, false},
    {"common", STMT_STORAGE, parse_groups, true},
    {"namelist", STMT_STORAGE, parse_groups, true},
    {"equivalence", STMT_STORAGE, parse_equivalence, true},
    {"data", STMT_DATA, parse_data, false},
    {"sequence", STMT_OTHER_SPECIFICATION, NULL, true},
    {"format", STMT_FORMAT, parse_format, false},
    {"entry", STMT_ENTRY, parse_entry, false},
    {"structure", STMT_INVALID, refuse_record, true},
    {"union", STMT_INVALID, refuse_record, true},
    {"map", STMT_INVALID, refuse_record, true},
};

bool parse_specification(Parser *p, Stmt *stmt) {
  stmt->kind = STMT_DECLARATION;
  stmt->type = accept_declaration_type(p);
  if (stmt->type)
    parse_declared_entities(p, stmt);
  else if (accept_attribute(p, stmt, AS_STATEMENT))
    parse_attribute_statement(p, stmt);
  else
    return parse_by_rules(p, stmt, rules, COUNT_OF(rules));
  return true;
}
