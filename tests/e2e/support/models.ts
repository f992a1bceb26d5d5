import type { Model } from "../provider/protocol.ts"

const LARGE = { window: 200_000, maxOutput: 8_000, prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } }

export const LARGE_MODELS: Record<"anthropic" | "chat", Model> = {
  anthropic: { ...LARGE, id: "claude-sonnet-4-5", protocol: "anthropic" },
  chat: { ...LARGE, id: "large", protocol: "chat" },
}

/** A local model: a small window and no prices. */
export const SMALL_MODEL: Model = { id: "small", protocol: "chat", window: 32_000, maxOutput: 4_000 }

/** The hosts' own prompt and tools are past the size at which they compact. */
export const CRAMPED_MODEL: Model = {
  id: "cramped",
  protocol: "chat",
  window: 11_000,
  maxOutput: 4_000,
  server: { window: 11_000 },
}

/** Both hosts know by this id that the model binds its thinking. */
export const BINDING_MODEL: Model = {
  ...LARGE,
  id: "claude-opus-5-5",
  protocol: "anthropic",
  bindsThinking: true,
  acceptsSystemMessages: true,
}

/** One model for each set of rules. The hosts go by these ids to ask for reasoning, and to send it back. */
export const FAMILIES = {
  claude: LARGE_MODELS.anthropic,
  binding: BINDING_MODEL,
  chat: { ...LARGE, id: "repeater", protocol: "chat", repeatsCallIds: true },
  deepseek: { ...LARGE, id: "deepseek-v4", protocol: "chat", requiresReasoning: true },
  responses: { ...LARGE, id: "gpt-5.6", protocol: "responses", requiresReasoning: true },
  gemini: { ...LARGE, id: "gemini-3-pro", protocol: "gemini", requiresReasoning: true },
} satisfies Record<string, Model>

/** It takes a step back without its reasoning, unless the step's items still have their ids. */
export const LENIENT_RESPONSES: Model = { ...LARGE, id: "gpt-5.5", protocol: "responses" }

/** Servers that take less than the hosts are told. */
export const OVERSTATED = {
  window: { ...LARGE, id: "claude-sonnet-4-6", protocol: "anthropic", server: { window: 24_000 } },
  bytes: { ...LARGE, id: "proxied", protocol: "chat", server: { bytes: 1_000_000 } },
  tiny: { ...LARGE, id: "tiny", protocol: "chat", server: { window: 2_500 } },
  silent: { ...LARGE, id: "silent", protocol: "chat", server: { window: 18_000, truncates: true } },
} satisfies Record<string, Model>

export const MODELS: Model[] = [
  LARGE_MODELS.chat,
  SMALL_MODEL,
  CRAMPED_MODEL,
  LENIENT_RESPONSES,
  ...Object.values(FAMILIES),
  ...Object.values(OVERSTATED),
]
