// Generated from crates/secateur/src/sidecar/wire.rs by `UPDATE=1 cargo test -p secateur generated`.

export type Host = "v1" | "v2";

export type HostModel = { provider: string, id: string, variant?: string, limit?: Limit, cost: Array<Cost>, 
/**
 * OpenCode 1's `compaction.reserved`.
 */
reserved?: number, 
/**
 * OpenCode 2's `settings.cache.ttl`.
 */
cacheTtl?: string, };

export type LastRequest = "running" | { "invalid": string };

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

export type Welcome = { enabled: boolean, tools: { name: string, description: string, parameters: { properties: object, [key: string]: unknown } }[], 
/**
 * Tells a model that summarises for OpenCode 1 what it need not repeat.
 */
compactionNote: string, 
/**
 * Other tools' slash commands, to be taken as well.
 */
aliases: { name: string, description: string }[], 
/**
 * The keys that open the tree.
 */
openKeys: Array<string>, notices: Array<Notice>, };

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
compacting: boolean, 
/**
 * The jobs that have been run since the last call without any.
 */
done: Array<string>, now: number, };

export type Opened = { 
/**
 * The host's list goes out as it is.
 */
unmanaged: boolean, 
/**
 * Commands from a shell that need a model. Run them, then open the session again.
 */
jobs: Array<string>, 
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
prefixChars: number | null, 
/**
 * The system prompt, when it has changed.
 */
system: Array<string> | null, 
/**
 * OpenCode 1's messages say this themselves.
 */
lastRequest?: LastRequest, };

export type Rendered = { 
/**
 * Null while the last one holds.
 */
patch: Patch | null, 
/**
 * The host would compact and retry for ever.
 */
hopeless: boolean, notices: Array<Notice>, };

export type Compacted = { 
/**
 * Makes the host's list small enough to summarise.
 */
patch: Patch, 
/**
 * Stands as the host's summary, for a request that goes out without Secateur.
 */
summary: string, };

export type UseTool = { session: string, tool: string, arguments: unknown, now: number, };

export type ToolReply = { text: string, media: Array<Attachment>, notices: Array<Notice>, };

export type Attachment = { mime: string, url: string, };

export type Notice = { text: string, warning: boolean, };

export type RunCommand = { session: string | null, 
/**
 * What follows `/context`.
 */
line: string, confirmed: boolean, 
/**
 * The model's answer to a `draft` step, or the new session's id after a `fork` step.
 */
draft: string | null, now: number, };

export type Forget = { session: string, };

export type Step = { "kind": "done", text: string, } | { "kind": "confirm", question: string, } | { "kind": "draft", prompt: string, model: string, line: string, } | { "kind": "fork" } & Fork | { "kind": "resume", cue: string, };

export type Fork = { session: string, before: string | null, title: string, 
/**
 * `provider/id`
 */
model: string | null, line: string, };

export type ModelChoice = { session: string, 
/**
 * `provider/id`
 */
model: string, };

export type ScreenCall = { session: string | null, event: ScreenEvent, now: number, };

export type ScreenEvent = { "kind": "open", line: string, width: number, height: number, } | { "kind": "resize", width: number, height: number, } | { "kind": "key", key: string, ctrl: boolean, alt: boolean, shift: boolean, } | { "kind": "paste", text: string, } | { "kind": "mouse", action: Mouse, x: number, y: number, } | { "kind": "refresh" } | { "kind": "progress", text: string, } | { "kind": "answer", text: string, failed: boolean, };

export type Mouse = "click" | "up" | "down";

export type Frame = { 
/**
 * Null while no screen is shown.
 */
rows: Array<Array<Run>> | null, effects: Array<Effect>, 
/**
 * Send `progress` several times a second.
 */
isBusy: boolean, };

export type Run = [number, string, Ink, Paper, boolean];

export type Ink = "text" | "muted" | "accent" | "success" | "warning" | "error" | "info" | "special";

export type Paper = "plain" | "selected" | "inverted";

export type Effect = { "kind": "close" } | { "kind": "goto", session: string, prefill: string | null, } | { "kind": "say", text: string, failed: boolean, } | { "kind": "resume" } | { "kind": "fork" } & Fork | { "kind": "draft", session: string, prompt: string, model: string, } | { "kind": "cancel" } | { "kind": "edit", program: string, arguments: Array<string>, } | { "kind": "copy", text: string, };

export type Glance = { session: string, gaugeWidth: number, cardWidth: number, now: number, };

export type Glanced = { gauge: Array<Array<Run>>, gaugeWidth: number, card: Array<Array<Run>>, buttons: Array<Button>, notices: Array<Notice>, };

export type Button = { x: number, y: number, width: number, line: string, };

export type Methods = {
  hello: [Hello, Welcome]
  open: [Open, Opened]
  feed: [Feed, null]
  render: [Render, Rendered]
  compact: [Render, Compacted]
  tool: [UseTool, ToolReply]
  guard: [UseTool, string | null]
  command: [RunCommand, Step]
  forget: [Forget, null]
  model: [ModelChoice, string | null]
  screen: [ScreenCall, Frame]
  glance: [Glance, Glanced]
}

export const VERSION = "0.1.0"
export const STALE = 409
export const ALIASES = [{"name":"branch","description":"Fork this session as a named branch"},{"name":"merge","description":"Close this branch, and keep its conclusion"},{"name":"decisions","description":"Show the records of merged branches"},{"name":"objective","description":"Show or set the session's goal"},{"name":"focus","description":"Park side threads and take out stale output"},{"name":"threads","description":"List the project's side threads"},{"name":"btw","description":"Ask a side question that leaves no trace"},{"name":"insights","description":"Write a report on your use of OpenCode"},{"name":"optimize-context","description":"Score four risks to the context"},{"name":"rescue","description":"Write what a new session needs to carry on"}]
export const SCANS = ["insights","budget","optimize-context","rescue","intake","render-insights","budget-check","rescue-latest","rescue-session","intake-gate"]
export const SCREEN_VERBS = ["tree","panel","branch","merge","decisions","label","undo","redo","ctree"]
export const WRITING_TOOLS = ["write","edit","multiedit","patch","apply_patch"]
export const STUB_OPENING = "[secateur: "
/** For an engine that does not answer, so that the tools stay as they were. */
export const USUAL_WELCOME: Welcome = {
  "enabled": true,
  "tools": [
    {
      "name": "recall",
      "description": "Get back parts of this session that were folded out of your context, as they were then: search with query, or read one with handle.",
      "parameters": {
        "type": "object",
        "properties": {
          "query": {
            "type": "string"
          },
          "handle": {
            "type": "string",
            "description": "m12.1, s2 or a hash"
          },
          "offset": {
            "type": "integer",
            "description": "Negative counts from the end"
          },
          "limit": {
            "type": "integer"
          },
          "outline": {
            "type": "boolean"
          }
        }
      }
    },
    {
      "name": "memory",
      "description": "Notes that outlast folding. patch takes data such as {\"goal\":\"\",\"plan\":[{\"text\":\"\",\"status\":\"todo\"}],\"facts\":{\"key\":\"\"}}. help lists the other keys and actions, such as side threads.",
      "parameters": {
        "type": "object",
        "required": [
          "action"
        ],
        "properties": {
          "action": {
            "type": "string"
          },
          "data": {
            "type": "string",
            "description": "JSON"
          }
        }
      }
    },
    {
      "name": "context",
      "description": "Edit your context when asked to; old steps fold by themselves. list shows what is large. compress replaces a target range (m10..m40) with text, your summary. help lists the other actions.",
      "parameters": {
        "type": "object",
        "required": [
          "action"
        ],
        "properties": {
          "action": {
            "type": "string"
          },
          "target": {
            "type": "string"
          },
          "text": {
            "type": "string"
          },
          "topic": {
            "type": "string"
          },
          "items": {
            "type": "array",
            "items": {
              "type": "object",
              "properties": {
                "target": {
                  "type": "string"
                },
                "text": {
                  "type": "string"
                },
                "topic": {
                  "type": "string"
                }
              }
            }
          }
        }
      }
    }
  ],
  "compactionNote": "The <secateur-checkpoint> record, the user's messages and the newest steps will be carried over as they are. Do not copy its lists or handles. Write what they lack: findings, decisions and their reasons, and what is left to do.",
  "aliases": [],
  "openKeys": [
    "ctrl+q"
  ],
  "notices": []
}
