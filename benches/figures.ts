/** Measurements by name and column, printed as a table of medians with the worst of each. */
export class Figures {
  column = ""
  readonly #rows = new Map<string, Map<string, number[]>>()

  get names(): string[] {
    return [...this.#rows.keys()]
  }

  add(name: string, value: number) {
    const row = this.#rows.get(name) ?? new Map<string, number[]>()
    this.#rows.set(name, row.set(this.column, [...(row.get(this.column) ?? []), value]))
  }

  /** In milliseconds. */
  async time<T>(name: string, work: () => Promise<T> | T): Promise<T> {
    const start = performance.now()
    const result = await work()
    this.add(name, performance.now() - start)
    return result
  }

  print() {
    const columns = [...new Set([...this.#rows.values()].flatMap((row) => [...row.keys()]))]
    const line = (cells: string[], name: string) =>
      console.log(`${cells.map((cell) => cell.padStart(17)).join("")}  ${name}`)
    const cell = (values: number[] = []) => {
      values.sort((a, b) => a - b)
      const [median, worst] = [values[values.length >> 1], values.at(-1)].map((value) => value?.toFixed(1) ?? "")
      return values.length > 1 ? `${median} (${worst})` : median
    }
    line(columns, "median (worst), in ms unless named")
    for (const [name, row] of this.#rows)
      line(
        columns.map((column) => cell(row.get(column))),
        name,
      )
  }
}
