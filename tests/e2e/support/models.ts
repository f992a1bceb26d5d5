import type { Model, ProtocolName } from "../provider/protocol.ts"

const LARGE = { window: 200_000, maxOutput: 8_000, prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } }

export const LARGE_MODELS: Record<ProtocolName, Model> = {
  anthropic: { ...LARGE, id: "claude-sonnet-4-5", protocol: "anthropic" },
  chat: { ...LARGE, id: "large", protocol: "chat" },
}

/** A local model: a small window and no prices. */
export const SMALL_MODEL: Model = { id: "small", protocol: "chat", window: 32_000, maxOutput: 4_000 }

/** Both hosts know by this id that the model binds its thinking. */
export const BINDING_MODEL: Model = {
  ...LARGE,
  id: "claude-opus-5-5",
  protocol: "anthropic",
  bindsThinking: true,
  acceptsSystemMessages: true,
}

export const MODELS = [...Object.values(LARGE_MODELS), SMALL_MODEL, BINDING_MODEL]
