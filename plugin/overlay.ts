// Lays the engine's cells over the whole terminal. A route of the host's would take the session down, and building
// it again takes over 100 ms.
import type { CellBuffer, Input, Key, MouseEvent, Renderer } from "@opentui/core"
import { canvas, type Theme } from "./canvas.ts"
import type { Run, ScreenEvent } from "./wire.ts"

const ABOVE_THE_HOST = 10_000

/** Takes all input, so that none reaches a prompt or a dialog that is hidden. Returns the way to remove it. */
export function overlay(
  renderer: Renderer,
  theme: () => Theme,
  rows: () => Run[][],
  send: (event: ScreenEvent) => void,
): () => void {
  const box = canvas(renderer, theme, rows, {
    ...{ position: "absolute", left: 0, top: 0, width: "100%", height: "100%", zIndex: ABOVE_THE_HOST },
    // A theme's background can be transparent, and then a fill would let the session show through.
    renderBefore: (buffer: CellBuffer) => buffer.clear(theme().background),
    onSizeChange: () => send({ kind: "resize", width: box.width, height: box.height }),
    onMouse: ({ type, x, y, button, scroll }: MouseEvent) => {
      const action = type === "scroll" ? scroll?.direction : type === "down" && !button && "click"
      if (action === "click" || action === "up" || action === "down") send({ kind: "mouse", action, x, y })
    },
  })
  const take = (input: Input, event: ScreenEvent) => {
    input.preventDefault()
    input.stopPropagation()
    send(event)
  }
  const onKey = (key: Key & Input) => take(key, keyEvent(key))
  const onPaste = (paste: { bytes: Uint8Array } & Input) =>
    take(paste, { kind: "paste", text: new TextDecoder().decode(paste.bytes) })

  // An editor with the focus would show its cursor.
  const focused = renderer.currentFocusedRenderable
  focused?.blur()
  renderer.keyInput.prependListener("keypress", onKey)
  renderer.keyInput.prependListener("paste", onPaste)
  renderer.root.add(box)
  return () => {
    renderer.keyInput.off("keypress", onKey)
    renderer.keyInput.off("paste", onPaste)
    box.destroy()
    if (!renderer.currentFocusedRenderable && !focused?.isDestroyed) focused?.focus()
  }
}

function keyEvent({
  name,
  sequence = "",
  ctrl = false,
  meta = false,
  option = false,
  shift = false,
}: Key): ScreenEvent {
  const alt = meta || option
  const isText = !ctrl && !alt && /^\P{Cc}+$/u.test(sequence)
  return { kind: "key", key: isText ? sequence : name, ctrl, alt, shift: shift && !isText }
}
