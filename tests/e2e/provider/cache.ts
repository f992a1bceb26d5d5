import { type Prompt, segments } from "./prompt.ts"

/** A prompt cache that never expires and can hit at any block. */
export class PromptCache {
  readonly #prefixes = new Set<number | bigint>()

  /** Stores the prompt, and returns how many of its tokens it shares with an earlier one to the same model. */
  admit(modelId: string, prompt: Prompt): number {
    let prefix = Bun.hash(modelId)
    let cached = 0
    for (const { content, tokens } of segments(prompt)) {
      prefix = Bun.hash(`${prefix}${content}`)
      if (this.#prefixes.has(prefix)) cached += tokens
      this.#prefixes.add(prefix)
    }
    return cached
  }
}
