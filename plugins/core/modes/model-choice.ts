import type { ModeConfig, Run, RunSettings } from 'toolpack-runtime/plugin';

type Choice = Pick<RunSettings, 'provider' | 'model'>;

/** Gives a run the provider and model of its mode, and its own again in a mode that names none. */
export class ModelChoice {
  readonly #own = new WeakMap<Run, Choice>();

  /** What the request itself names wins over the mode that it starts in. */
  atStart(run: Run, mode: ModeConfig | undefined, settings: RunSettings): Choice | undefined {
    const { provider, model } = run.settings;
    if (provider && mode?.provider && provider !== mode.provider) return undefined;
    const choice = this.#choose(run, mode, settings);
    return choice && model ? { ...choice, model } : choice;
  }

  onChange(run: Run, mode: ModeConfig | undefined): Choice | undefined {
    // A step began with the model of its parent's old mode, and only the parent knows what came before that.
    const plan = run.purpose === 'step' ? run.parent?.settings : undefined;
    if (plan && plan.mode === mode?.name) return { provider: plan.provider, model: plan.model };
    return this.#choose(run, mode, run.settings);
  }

  #choose(run: Run, mode: ModeConfig | undefined, current: Choice): Choice | undefined {
    if (!mode?.provider && !mode?.model) return this.#own.get(run);
    const own = this.#own.get(run) ?? { provider: current.provider, model: current.model };
    this.#own.set(run, own);
    // The run's own model may not exist at another provider.
    const isElsewhere =
      mode.provider && mode.provider !== (own.provider ?? run.use('models').defaultProvider(run)?.name);
    return { provider: mode.provider ?? own.provider, model: mode.model ?? (isElsewhere ? undefined : own.model) };
  }
}
