import type { ApprovalRequests, GuardedCall, Run, ToolDefinition } from 'toolpack-runtime/plugin';
import { oncePer } from 'toolpack-runtime/plugin';
import { type Decision, decide, strictest, switchedOff } from './decide.js';
import { type Config, concerns, isByArgument, type Part } from './rules.js';

export type Verdict = Decision & Pick<ApprovalRequests['tool'], 'always'>;

const WHOLE_CALL: Part = { fits: () => false, like: {} };
const runsShell = (tool: ToolDefinition): boolean => tool.effects?.includes('shell') ?? false;

/** Applies one config to tools and their calls. */
export class Judge {
  readonly #byConfig = oncePer((tool: ToolDefinition) => decide(this.config, tool));
  readonly #hasRulesByArgument: boolean;

  constructor(private readonly config: Config) {
    this.#hasRulesByArgument = config.rules?.some(isByArgument) ?? false;
  }

  /** Whether no arguments could get a call through. */
  deniesAll(tool: ToolDefinition, run: Run): boolean {
    if (this.#decide(tool, run).action !== 'deny') return false;
    const best: Part = {
      fits: (rule) => rule.action !== 'deny' && Boolean(runsShell(tool) ? rule.command : rule.path),
    };
    return this.#decide(tool, run, best).action === 'deny';
  }

  /** The verdict, where the arguments cannot change it and there is no question to word. */
  atOnce({ tool }: GuardedCall, run: Run): Verdict | undefined {
    const decision = this.#decide(tool, run);
    return this.#hasRulesByArgument || decision.action === 'ask' ? undefined : decision;
  }

  /** A call is allowed only if each of its parts is. */
  async byParts(call: GuardedCall, run: Run): Promise<Verdict> {
    const { tool, effects = tool.effects } = call;
    const decisions = (await partsOf(call, run)).map((part) => {
      const decision = this.#decide(tool, run, part);
      const isSpared = decision.action === 'ask' && this.#decide({ ...tool, effects }, run, part).action === 'allow';
      return { ...decision, ...(isSpared && { action: 'allow' as const }), part };
    });
    const asked = decisions.filter(({ action }) => action === 'ask').map(({ part }) => part);
    return { ...(strictest(decisions) as Decision), always: this.#rulesFor(asked, tool) };
  }

  #rulesFor(parts: readonly Part[], tool: ToolDefinition): Verdict['always'] {
    // "git push *" must not come to answer for a rule that asks about "git push --force *".
    const singlesOut = (part: Part): boolean | undefined =>
      this.config.rules?.some((rule) => rule.action === 'ask' && concerns(rule, tool) && part.fits(rule));
    if (tool.needsApproval || parts.some((part) => !part.like || singlesOut(part))) return undefined;
    const distinct = new Map(parts.map(({ like }) => [JSON.stringify(like), like]));
    return [...distinct.values()].map((like) => ({ tool: tool.name, ...like, action: 'allow' }));
  }

  #decide(tool: ToolDefinition, run: Run, part?: Part): Decision {
    const { security, isSandboxed } = run.settings;
    const switched = switchedOff(security, tool);
    if (switched) return switched;
    if (run.parent) return this.#decide(tool, run.parent, part);
    const isConfined = isSandboxed && tool.confinable;
    return isConfined || part ? decide(this.config, tool, isConfined, part) : this.#byConfig(tool);
  }
}

async function partsOf(call: GuardedCall, { session }: Run): Promise<Part[]> {
  const { command } = call.arguments;
  if (runsShell(call.tool) && typeof command === 'string') return (await import('./commands.js')).commandsIn(command);
  const paths = await (await import('./paths.js')).pathsIn(call, session.workspaceRoot);
  return paths.length > 0 ? paths : [WHOLE_CALL];
}
