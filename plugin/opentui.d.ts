// The little that the plugin uses of the modules which both hosts supply at run time.
declare module "@opentui/core" {
  export type Colour = { a: number }
  export type Key = {
    name: string
    sequence?: string
    ctrl?: boolean
    meta?: boolean
    option?: boolean
    shift?: boolean
  }
  export type Input = Pick<Event, "preventDefault" | "stopPropagation">
  export type MouseEvent = { type: string; x: number; y: number; button?: number; scroll?: { direction: string } }
  export type CellBuffer = {
    clear(background: Colour): void
    drawText(text: string, x: number, y: number, fg: Colour, bg: Colour | undefined, attributes: number): void
  }
  export type Renderer = {
    width: number
    height: number
    root: BoxRenderable
    currentFocusedRenderable?: BoxRenderable | null
    keyInput: {
      prependListener(name: "keypress", listener: (key: Key & Input) => void): void
      prependListener(name: "paste", listener: (paste: { bytes: Uint8Array } & Input) => void): void
      off(name: string, listener: unknown): void
    }
    copyToClipboardOSC52(text: string): boolean
    suspend(): Promise<void> | void
    resume(): Promise<void> | void
    requestRender(): void
  }
  export class BoxRenderable {
    constructor(renderer: Renderer, options: object)
    isDestroyed: boolean
    x: number
    y: number
    width: number
    height: number
    add(child: unknown): void
    focus(): void
    blur(): void
    destroy(): void
  }
  export class ScrollBoxRenderable extends BoxRenderable {}
  export class TextRenderable extends BoxRenderable {}
}

declare module "solid-js" {
  export function createEffect(effect: () => void): void
  export function createSignal<T>(value: T): [() => T, (value: T) => void]
  export function onCleanup(cleanup: () => void): void
}
