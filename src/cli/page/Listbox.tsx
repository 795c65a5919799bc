/**
 * A list for the keyboard and the mouse. Only the rows in sight are in the document, so its length does not matter.
 */
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"

const MARGIN = 10

interface Props<A> {
  readonly id: string
  readonly label: string
  readonly rowHeight: number
  readonly items: ReadonlyArray<A>
  readonly selected: number
  /** The list scrolls to the selected row whenever this changes. */
  readonly reveal: unknown
  readonly row: (item: A) => ComponentChildren
  readonly choose: (item: A, how: "push" | "replace") => void
}

export const Listbox = <A,>({ choose, id, items, label, reveal, row, rowHeight, selected }: Props<A>) => {
  const box = useRef<HTMLDivElement>(null)
  const [{ height, top }, setSight] = useState({ top: 0, height: 0 })
  const measure = () => box.current && setSight({ top: box.current.scrollTop, height: box.current.clientHeight })

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure)
    observer.observe(box.current!)
    return () => observer.disconnect()
  }, [])
  useLayoutEffect(() => {
    const list = box.current!
    const least = (selected + 1) * rowHeight - list.clientHeight
    if (selected >= 0) list.scrollTop = Math.min(selected * rowHeight, Math.max(list.scrollTop, least))
    measure()
  }, [reveal, selected < 0])

  const onKeyDown = (event: KeyboardEvent): void => {
    const page = Math.floor(height / rowHeight)
    const moves: Partial<Record<string, number>> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity
    }
    const move = moves[event.key]
    if (move === undefined || items.length === 0) return
    event.preventDefault()
    choose(items[Math.max(0, Math.min(items.length - 1, selected + move))], "replace")
  }

  const first = Math.max(0, Math.floor(top / rowHeight) - MARGIN)
  return (
    <div
      ref={box}
      id={id}
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
      tabIndex={0}
      onScroll={measure}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${items.length * rowHeight}px` }}>
        {items.slice(first, first + Math.ceil(height / rowHeight) + 2 * MARGIN).map((item, offset) => {
          const index = first + offset
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              style={{ top: `${index * rowHeight}px`, height: `${rowHeight}px` }}
              // Not a click, since a live update may move the row between press and release.
              onMouseDown={() => choose(item, "push")}
            >
              {row(item)}
            </div>
          )
        })}
      </div>
    </div>
  )
}
