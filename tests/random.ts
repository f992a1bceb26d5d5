/** A source of whole numbers below a bound. */
export type Pick = (below: number) => number

export function random(seed: number): Pick {
  let state = seed
  return (below) => {
    state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0
    return (state >>> 8) % below
  }
}

export const seeds = (count: number | string) => Array.from({ length: Number(count) }, (_, n) => n + 1)
