// What Node and a browser both get.
export type { AgentEvent, AgentEvents, StopReason } from '../../schemas/agents/events.js';
export type {
  AgentXPlatform,
  CreateDriver,
  Driver,
  DriverConfig,
  DriverEvent,
  DriverTool,
} from '../../schemas/agents/platform.js';
export type {
  AgentInfo,
  AgentMessage,
  Approval,
  ImageRecord,
  PlanOutline,
  TurnSummary,
} from '../../schemas/agents/records.js';
export { SDKError } from '../../schemas/errors.js';
export type { Presentation, PresentationOptions } from './presentation.js';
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
  BusEventHandler,
  ContainerNamespace,
  EventBus,
  ImageNamespace,
  LLMProvider,
  MaybeAsync,
  PresentationNamespace,
  SessionNamespace,
  Unsubscribe,
} from './types.js';
