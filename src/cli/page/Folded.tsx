import type { ComponentChildren } from "preact"
import { useState } from "preact/hooks"

/** What it holds is neither made nor read until it is opened. */
export const Folded = ({
  children,
  title
}: {
  readonly title: ComponentChildren
  readonly children: ComponentChildren
}) => {
  const [isOpen, setOpen] = useState(false)
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && children}
    </details>
  )
}
