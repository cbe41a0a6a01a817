// What Node and a browser both get.
export type { AgentEvent, AgentEvents, StopReason } from '../../plugins/agents/shared/events.js';
export type {
  AgentXPlatform,
  CreateDriver,
  Driver,
  DriverConfig,
  DriverEvent,
  DriverTool,
} from '../../plugins/agents/shared/platform.js';
export type {
  AgentInfo,
  AgentMessage,
  Approval,
  ImageActivity,
  ImageRecord,
  PlanOutline,
  TurnSummary,
} from '../../plugins/agents/shared/records.js';
export type { Span, Timeline } from '../../plugins/agents/shared/timeline.js';
export { SDKError } from '../../schemas/errors.js';
export type { BusEventHandler, EventBus, Unsubscribe } from './bus.js';
export type { Presentation, PresentationOptions, SendOptions } from './presentation.js';
export {
  type AssistantConversation,
  addUserConversation,
  type Block,
  type Conversation,
  createInitialState,
  type ErrorConversation,
  type ImageBlock,
  type PresentationState,
  presentationReducer,
  type TextBlock,
  type ToolBlock,
  type UserConversation,
} from './reducer.js';
export type {
  AgentNamespace,
  AgentX,
  AgentXConfig,
  ApprovalNamespace,
  ContainerNamespace,
  ImageNamespace,
  LLMProvider,
  MaybeAsync,
  PresentationNamespace,
  SessionNamespace,
} from './types.js';
