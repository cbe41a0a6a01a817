import type { JsonSchema } from 'toolpack-runtime/plugin';
import { COMMON_FORMATS, rewrite, spellOut } from '../shared/tool-schema.js';

const KEPT =
  /^(type|properties|required|additionalProperties|items|enum|const|anyOf|allOf|\$ref|\$defs|title|description)$/;

function isUnenforced(keyword: string, value: unknown): boolean {
  if (keyword === 'format') return value !== 'uri' && !COMMON_FORMATS.includes(String(value));
  return keyword === 'minItems' ? Number(value) > 1 : !KEPT.test(keyword);
}

/** An answer's schema in the form that the API enforces. Nothing, if it has free-form keys, which that form would forbid. */
export function enforceable(schema: JsonSchema): JsonSchema | undefined {
  let hasFreeKeys = false;
  const closed = rewrite(schema, ({ oneOf, definitions, $schema: _, ...node }) => {
    if (oneOf) node.anyOf ??= oneOf;
    if (definitions) node.$defs ??= definitions;
    if (typeof node.$ref === 'string') node.$ref = node.$ref.replace('#/definitions/', '#/$defs/');
    if ([node.type].flat().includes('object')) {
      hasFreeKeys ||= Boolean(node.patternProperties ?? node.additionalProperties ?? !node.properties);
      node.additionalProperties = false;
    }
    return spellOut(node, isUnenforced);
  });
  return hasFreeKeys ? undefined : closed;
}
