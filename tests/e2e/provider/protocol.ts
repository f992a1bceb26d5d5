import type { Prompt } from "./prompt.ts"

export type ProtocolName = "anthropic" | "chat"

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
  /** Every assistant message must carry `reasoning_content`. */
  requiresReasoning?: boolean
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
  path: string
  callIdPrefix: string
  signsThinking: boolean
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
