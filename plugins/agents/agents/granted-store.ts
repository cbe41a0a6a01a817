import { SDKError } from 'toolpack-runtime/plugin';
import { notFound } from '../shared/errors.js';
import type { AgentIds, AgentInfo } from '../shared/records.js';
import type { Grant } from '../shared/rpc.js';
import type { ImageFilter, SessionStore, StoredImage } from '../shared/store.js';

type Filter = Omit<ImageFilter, 'containerIds'> & { containerId?: string };

export const isGranted = ({ containers }: Grant, containerId: string): boolean =>
  containers === '*' || containers.includes(containerId);

/** The store as one client may see it. Methods find images only through this. */
export class GrantedStore {
  constructor(
    private readonly store: SessionStore,
    private readonly grant: Grant,
  ) {}

  assertContainer(containerId: string): void {
    if (!isGranted(this.grant, containerId))
      throw new SDKError(
        `The container "${containerId}" is not one of yours ("containers" in server.tokens).`,
        'FORBIDDEN',
        403,
      );
  }

  containers(containerId?: string): Promise<string[]> {
    return this.store.containers(this.#among(containerId));
  }

  images({ containerId, ...filter }: Filter): Promise<StoredImage[]> {
    return this.store.images({ ...filter, containerIds: this.#among(containerId) });
  }

  async agents(filter: Filter): Promise<AgentInfo[]> {
    const images = await this.images(filter);
    return images.flatMap((image) => (image.agent ? { ...idsOf(image), lifecycle: image.agent.lifecycle } : []));
  }

  async image(imageId: string): Promise<StoredImage> {
    const [image] = await this.images({ imageId });
    if (!image) throw notFound('image', imageId);
    return image;
  }

  /** Tenants choose ids without knowing each other's, so an id is unique only among the containers of its maker. */
  async findAgent(agentId: string): Promise<AgentInfo | undefined> {
    const [agent, ...others] = await this.agents({ agentId });
    if (others.length === 0) return agent;
    throw new SDKError(`Several of your containers have an agent "${agentId}".`, 'AGENT_CONFLICT', 409);
  }

  async agent(agentId: string): Promise<AgentInfo> {
    const agent = await this.findAgent(agentId);
    if (!agent) throw notFound('agent', agentId);
    return agent;
  }

  #among(containerId?: string): readonly string[] | undefined {
    const { containers } = this.grant;
    if (containerId !== undefined) return isGranted(this.grant, containerId) ? [containerId] : [];
    return containers === '*' ? undefined : containers;
  }
}

export function idsOf({ record: { imageId, containerId, sessionId }, agent }: StoredImage): AgentIds {
  return { agentId: agent?.agentId ?? '', imageId, containerId, sessionId };
}
