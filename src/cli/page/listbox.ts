/**
 * A list for the keyboard and the mouse. Only the rows in sight are in the document, so its length does not matter.
 */
import { type Child, fill, h } from "./dom.ts"

const ROW = 28
const MARGIN = 10

export interface Listbox<A> {
  /** With `reveal`, scrolls to the selected item. */
  readonly show: (items: ReadonlyArray<A>, selected: number, reveal: boolean) => void
}

export const listbox = <A>(
  box: HTMLElement,
  cells: (item: A) => ReadonlyArray<Child>,
  choose: (item: A) => void
): Listbox<A> => {
  let items: ReadonlyArray<A> = []
  let selected = -1
  const rows = box.appendChild(h("div", {}))

  const paint = (): void => {
    const first = Math.max(0, Math.floor(box.scrollTop / ROW) - MARGIN)
    const count = Math.min(items.length - first, Math.ceil(box.clientHeight / ROW) + 2 * MARGIN)
    const row = (index: number) => {
      const state = {
        "aria-selected": `${index === selected}`,
        "aria-posinset": index + 1,
        "aria-setsize": items.length
      }
      const option = h("div", { role: "option", id: `${box.id}-${index}`, ...state }, ...cells(items[index]))
      option.style.top = `${index * ROW}px`
      return option
    }
    fill(rows, ...Array.from({ length: count }, (_, offset) => row(first + offset)))
    box.setAttribute("aria-activedescendant", selected < 0 ? "" : `${box.id}-${selected}`)
  }

  const pick = (index: number): void => {
    if (items.length > 0) choose(items[Math.max(0, Math.min(items.length - 1, index))])
  }

  Object.assign(box, { role: "listbox", tabIndex: 0, onscroll: paint })
  new ResizeObserver(paint).observe(box)
  // Not a click, which a live update would lose by replacing the row between press and release.
  rows.onmousedown = ({ clientY }) => pick(Math.floor((clientY - rows.getBoundingClientRect().top) / ROW))
  box.onkeydown = (event) => {
    const page = Math.floor(box.clientHeight / ROW)
    const moves: Partial<Record<string, number>> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity
    }
    const move = moves[event.key]
    if (move === undefined) return
    event.preventDefault()
    pick(selected + move)
  }

  return {
    show: (all, index, reveal) => {
      items = all
      selected = index
      rows.style.height = `${items.length * ROW}px`
      if (reveal && index >= 0)
        box.scrollTop = Math.min(index * ROW, Math.max(box.scrollTop, (index + 1) * ROW - box.clientHeight))
      paint()
    }
  }
}
