import { createMode, defineTool, type ModeConfig, type ToolContext, type ToolDefinition } from 'toolpack-runtime';
import { z } from 'zod';
import type { Shop } from './shop.js';

/** What the tools know of a request. The model sees none of it, so it cannot pose as another customer. */
export interface DeskContext {
  shop: Shop;
  customer: string;
  ticket: string;
}

/** Refunds of an order that come to more than this wait for a manager. */
const LIMIT = 100;
const order = z.string().describe('The order number');

export const tools: ToolDefinition[] = [
  defineTool({
    name: 'find_order',
    description: 'Tells where an order is.',
    effects: ['read'],
    parameters: z.object({ order }),
    execute: ({ order }, { context }: ToolContext<DeskContext>) => context.shop.order(context.customer, order),
  }),
  defineTool({
    name: 'refund',
    description: 'Refunds an order.',
    effects: ['write'],
    parameters: z.object({ order, amount: z.number().int().positive().describe('In whole dollars') }),
    // Earlier refunds count, or several small ones would get round the manager.
    needsApproval({ order, amount }, { context }: { context: DeskContext }) {
      const found = context.shop.find(context.customer, order);
      return found !== undefined && found.refunded + amount > LIMIT;
    },
    execute({ order, amount }, { context, callId }: ToolContext<DeskContext>) {
      context.shop.refund(context.customer, order, amount, `${context.ticket}/${callId}`);
      return `Refunded $${amount} for order ${order}.`;
    },
  }),
];

export const modes: ModeConfig[] = [
  createMode({
    name: 'triage',
    displayName: 'Triage',
    systemPrompt:
      'You are the front desk of a shop. You cannot give refunds. If the customer wants a refund, call handoff with "billing" at once.',
    allowedTools: ['find_order'],
    handoffs: ['billing'],
  }),
  createMode({
    name: 'billing',
    displayName: 'Billing',
    description: 'Refunds an order. Use it whenever the customer asks for a refund.',
    systemPrompt: 'You are the billing desk of a shop. Call refund to give the customer the refund that they ask for.',
    allowedTools: ['find_order', 'refund'],
  }),
];

export interface Answer {
  reply: string;
  resolved: boolean;
}

export const answerSchema: z.ZodType<Answer> = z.object({
  reply: z.string(),
  resolved: z.boolean(),
});
