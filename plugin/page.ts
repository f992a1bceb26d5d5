// A command's reply, as the body of a dialog. Both hosts supply this module.
import { BoxRenderable, type Renderer, ScrollBoxRenderable, TextRenderable } from "@opentui/core"

const WIDTH = 110

export function page(renderer: Renderer, title: string, text: string, colours: { text?: unknown; muted?: unknown }) {
  const width = Math.min(WIDTH, renderer.width - 8)
  const rows = text.split("\n").reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / width)), 0)
  const height = Math.min(rows, Math.floor(renderer.height * 0.6))
  const box = new BoxRenderable(renderer, { paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 })
  const scroller = new ScrollBoxRenderable(renderer, { height })
  scroller.add(new TextRenderable(renderer, { content: text, fg: colours.text }))
  box.add(
    new TextRenderable(renderer, {
      content: `${title}  ·  ${rows > height ? "↑↓ scroll, " : ""}esc closes`,
      fg: colours.muted,
    }),
  )
  box.add(scroller)
  setTimeout(() => scroller.isDestroyed || scroller.focus())
  return box
}
