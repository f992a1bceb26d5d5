import type { Prompt } from "./prompt.ts"

export type ProtocolName = "anthropic" | "chat" | "responses" | "gemini"

export type Model = {
  id: string
  protocol: ProtocolName
  window: number
  maxOutput: number
  /** Dollars per million tokens. Local models and subscriptions have none. */
  prices?: { input: number; output: number; cacheRead: number; cacheWrite: number }
  /** A thinking block is valid only after the exact prefix that produced it. */
  bindsThinking?: boolean
  acceptsSystemMessages?: boolean
  /** Each of its own steps must come back with its reasoning. In Chat, every assistant message needs the field. */
  requiresReasoning?: boolean
  /** It uses one call id over and over, and takes that back. */
  repeatsCallIds?: boolean
  /** The server takes less than the host is told. It refuses the rest, or drops the oldest messages without a word. */
  server?: { window?: number; bytes?: number; truncates?: boolean }
}

/** What the model says in one step. */
export type Answer = {
  thinking?: { text: string; signature: string }
  text?: string
  calls: { id: string; tool: string; input: object }[]
}

export type Usage = { prompt: number; cached: number; output: number }

/** A request body, parsed and checked against the rules that only its protocol has. */
export type Reading = {
  prompt: Prompt
  maxOutput: number
  /** The client asks that thinking bound to another prefix be dropped instead of refused. */
  dropsUnboundThinking: boolean
  violations: string[]
}

export type Protocol = {
  /** The model that a request is for, if the request is in this protocol. */
  modelOf(path: string, body: unknown): string | undefined
  callIdPrefix: string
  /** What gets a signature: thinking, or every step whether it thinks or not. */
  signs?: "thinking" | "steps"
  read(body: unknown, headers: Headers, model: Model): Reading
  /** The server-sent events of an answer. */
  stream(answer: Answer, usage: Usage, model: Model): string[]
  errorBody(message: string): object
  /** This protocol's words for the faults that all protocols refuse. */
  wording: {
    unanswered(callIds: string[]): string
    orphan(callId: string): string
    overflow(promptTokens: number, maxOutput: number, window: number): string
  }
}

export function namedInBody(endpoint: string): Protocol["modelOf"] {
  return (path, body) => (path === endpoint ? (body as { model: string }).model : undefined)
}
