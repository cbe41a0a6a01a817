import type { SgNode } from '@ast-grep/napi';
import type { SymbolKind } from '../facts.js';
import type { Language } from '../languages.js';

/** Where a language's syntax tree keeps what the tools ask for. Node kinds are tree-sitter's. */
export interface Grammar {
  /** The symbol that each kind of node declares. A function decides where the node's kind alone does not. */
  readonly declarations: Readonly<Record<string, SymbolKind | ((node: SgNode) => SymbolKind | undefined)>>;
  readonly imports: readonly string[];
  /** Whether other files can use a declaration. */
  isExported(node: SgNode, name: string): boolean;
}

export const field = (node: SgNode | null | undefined, name: string): SgNode | undefined =>
  node?.field(name as never) ?? undefined;
const childOf = (node: SgNode, kind: string): SgNode | undefined =>
  node.children().find((child) => child.kind() === kind);
const isInside = (node: SgNode, ...kinds: string[]): boolean =>
  node.ancestors().some((above) => kinds.includes(String(above.kind())));

const python: Grammar = {
  declarations: {
    function_definition: 'function',
    class_definition: 'class',
    type_alias_statement: 'type',
    assignment: (node) =>
      field(node, 'left')?.kind() === 'identifier' && !isInside(node, 'function_definition') ? 'variable' : undefined,
  },
  imports: ['import_statement', 'import_from_statement', 'future_import_statement'],
  isExported: (node, name) => !name.startsWith('_') && !isInside(node, 'function_definition', 'class_definition'),
};

const GO_TYPES: Record<string, SymbolKind> = { struct_type: 'struct', interface_type: 'interface' };

const go: Grammar = {
  declarations: {
    function_declaration: 'function',
    method_declaration: 'method',
    method_elem: 'method',
    field_declaration: 'property',
    type_spec: (node) => GO_TYPES[String(field(node, 'type')?.kind())] ?? 'type',
    type_alias: 'type',
    const_spec: (node) => (isInside(node, 'block') ? undefined : 'const'),
    var_spec: (node) => (isInside(node, 'block') ? undefined : 'variable'),
  },
  imports: ['import_spec'],
  isExported: (node, name) => /^\p{Lu}/u.test(name) && !isInside(node, 'block', 'type_spec'),
};

const rust: Grammar = {
  declarations: {
    function_item: 'function',
    function_signature_item: 'function',
    struct_item: 'struct',
    union_item: 'struct',
    field_declaration: 'property',
    enum_item: 'enum',
    enum_variant: 'const',
    trait_item: 'trait',
    impl_item: 'impl',
    mod_item: 'namespace',
    type_item: 'type',
    const_item: 'const',
    static_item: 'variable',
    macro_definition: 'macro',
  },
  imports: ['use_declaration', 'extern_crate_declaration'],
  isExported: (node) => childOf(node, 'visibility_modifier') !== undefined || node.prev()?.text() === '#[macro_export]',
};

const java: Grammar = {
  declarations: {
    class_declaration: 'class',
    record_declaration: 'class',
    interface_declaration: 'interface',
    annotation_type_declaration: 'interface',
    enum_declaration: 'enum',
    enum_constant: 'const',
    method_declaration: 'method',
    constructor_declaration: 'method',
    field_declaration: 'property',
    constant_declaration: 'const',
  },
  imports: ['import_declaration'],
  isExported(node) {
    const has = (modifier: string): boolean => childOf(childOf(node, 'modifiers') ?? node, modifier) !== undefined;
    return has('public') || (node.parent()?.kind() === 'interface_body' && !has('private'));
  },
};

/** C wraps a declared name in one declarator for each `*`, `&`, `[]` and `()`. The name comes last. */
export function declarators(outermost: SgNode): SgNode[] {
  const isWrapper = String(outermost.kind()).endsWith('declarator');
  const inner =
    isWrapper && (field(outermost, 'declarator') ?? outermost.children().findLast((child) => child.isNamed()));
  return inner ? [outermost, ...declarators(inner)] : [outermost];
}

const withBody = (kind: SymbolKind) => (node: SgNode) => (field(node, 'body') ? kind : undefined);

function functionOr(kind: SymbolKind): (node: SgNode) => SymbolKind | undefined {
  return (node) => {
    const declarator = field(node, 'declarator');
    if (!declarator || isInside(node, 'compound_statement')) return undefined;
    return declarators(declarator).at(-2)?.kind() === 'function_declarator' ? 'function' : kind;
  };
}

const c: Grammar = {
  declarations: {
    function_definition: 'function',
    declaration: functionOr('variable'),
    field_declaration: functionOr('property'),
    struct_specifier: withBody('struct'),
    union_specifier: withBody('struct'),
    enum_specifier: withBody('enum'),
    enumerator: 'const',
    type_definition: 'type',
    preproc_def: 'macro',
    preproc_function_def: 'macro',
  },
  imports: ['preproc_include'],
  isExported: (node) =>
    childOf(node, 'storage_class_specifier')?.text() !== 'static' &&
    !isInside(node, 'compound_statement', 'field_declaration_list', 'enumerator_list') &&
    !node.ancestors().some((above) => above.kind() === 'namespace_definition' && !field(above, 'name')),
};

const cpp: Grammar = {
  ...c,
  declarations: {
    ...c.declarations,
    class_specifier: withBody('class'),
    namespace_definition: 'namespace',
    alias_declaration: 'type',
  },
};

export const grammars: Record<Exclude<Language, 'typescript'>, Grammar> = { python, go, rust, java, c, cpp };
