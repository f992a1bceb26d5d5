// Generated from crates/secateur/src/sidecar/wire.rs by `UPDATE=1 cargo test -p secateur generated`.

export type Host = "v1" | "v2";

export type HostModel = { provider: string, id: string, limit?: Limit, cost: Array<Cost>, 
/**
 * OpenCode 1's `compaction.reserved`.
 */
reserved?: number, 
/**
 * OpenCode 2's `settings.cache.ttl`.
 */
cacheTtl?: string, };

export type Limit = { context?: number, input?: number, output?: number, };

export type Cost = { input?: number, output?: number, cache?: CacheCost, tier?: Tier, };

export type CacheCost = { read?: number, write?: number, };

export type Tier = { size: number, };

export type Patch = { through: string | null, entries: Array<PatchEntry>, };

export type PatchEntry = Keep | { insert: unknown[], };

export type Keep = { id: string, 
/**
 * Parts by their index, each with its stub, or with null if it goes.
 */
covers: Array<[number, string | null]>, 
/**
 * A text to add as the last part.
 */
append: string | null, };

export type Hello = { host: Host, directory: string, version: string, options: unknown, };

export type Welcome = { 
/**
 * For the user.
 */
notices: Array<string>, };

export type Open = { session: string, 
/**
 * For a subagent, the session that started it.
 */
parent: string | null, 
/**
 * The sessions that it was forked from, nearest first, where the host tells.
 */
forkOf: Array<string>, ids: Array<string>, 
/**
 * The list is what the host is about to compact, which may skip messages.
 */
compacting: boolean, };

export type Opened = { 
/**
 * How many of the listed messages the engine knows.
 */
keep: number, 
/**
 * The positions of those of them that it wants to see again.
 */
refresh: Array<number>, };

export type Feed = { session: string, messages: [number, Partial<Record<Host, unknown>>][], };

export type Render = { feed: Feed, keep: number, length: number, now: number, model: HostModel, 
/**
 * Changes whenever the host's system prompt or tools do.
 */
prefix: string, 
/**
 * Their size, where the host shows them.
 */
prefixChars: number | null, };

export type Rendered = { 
/**
 * Null while the last one holds.
 */
patch: Patch | null, notices: Array<string>, };

export type Compacted = { 
/**
 * Makes the host's list small enough to summarise.
 */
patch: Patch, 
/**
 * Stands as the host's summary, for a request that goes out without Secateur.
 */
summary: string, };

export type UseTool = { session: string, tool: string, arguments: unknown, };

export type ToolReply = { text: string, media: Array<Attachment>, };

export type Attachment = { mime: string, url: string, };

export type Methods = {
  hello: [Hello, Welcome]
  open: [Open, Opened]
  feed: [Feed, null]
  render: [Render, Rendered]
  compact: [Render, Compacted]
  tool: [UseTool, ToolReply]
}

export const VERSION = "0.1.0"
export const STALE = 409
export const COMPACTION_NOTE = "The <secateur-checkpoint> record, the user's messages and the newest steps will be carried over as they are. Do not copy its lists or handles. Write what they lack: findings, decisions and their reasons, and what is left to do."
export const TOOLS = [
  {
    "name": "recall",
    "description": "Get back earlier parts of this session that were folded out of your context. Search them with query, or read one exactly with handle. It shows what was seen then; files may have changed since.",
    "parameters": {
      "type": "object",
      "properties": {
        "query": {
          "type": "string",
          "description": "Words, paths or identifiers"
        },
        "handle": {
          "type": "string",
          "description": "Such as m12.1, m12 or a hash"
        },
        "offset": {
          "type": "integer",
          "description": "First character; negative counts from the end"
        },
        "limit": {
          "type": "integer",
          "description": "Characters, or hits"
        },
        "outline": {
          "type": "boolean",
          "description": "List the parts, headings and declarations, with offsets"
        }
      }
    }
  }
]
