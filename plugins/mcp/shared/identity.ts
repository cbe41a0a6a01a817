/** How the runtime introduces itself, as a client and as a server. */
export const MCP_IDENTITY = { name: 'toolpack-runtime', version: '1.0.0' } as const;
