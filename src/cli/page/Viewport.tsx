/**
 * A window on a drawing, which fits it, zooms it and keeps a point of it in sight.
 */
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Drawing, Point } from "../internal/views.ts"

/** Left alone, a drawing shrinks only while its 13-pixel text stays readable, and scrolls beyond that. */
const READABLE = 0.9
const LARGEST_FIT = 1.15
const ZOOM_STEP = 1.25
const PADDING = 8

interface Props {
  readonly drawing: Drawing | undefined
  readonly focus: Point | undefined
  readonly heading: ComponentChildren
  readonly children: (drawing: Drawing, scale: number) => ComponentChildren
}

export const Viewport = ({ children, drawing, focus, heading }: Props) => {
  const box = useRef<HTMLDivElement>(null)
  const [size, setSize] = useState({ width: 0, height: 0 })
  const [zoom, setZoom] = useState<number | "fit">()

  useLayoutEffect(() => {
    const element = box.current!
    // With its scroll bars, or one that appears would change the scale that made it appear.
    const measure = () =>
      setSize({ width: element.offsetWidth - 2 * PADDING, height: element.offsetHeight - 2 * PADDING })
    const observer = new ResizeObserver(measure)
    observer.observe(element, { box: "border-box" })
    measure()
    return () => observer.disconnect()
  }, [])

  const fit = drawing
    ? Math.max(0.01, Math.min(size.width / drawing.width, size.height / drawing.height, LARGEST_FIT))
    : 1
  const scale = zoom === "fit" ? fit : (zoom ?? Math.max(fit, READABLE))

  useLayoutEffect(() => {
    const element = box.current!
    if (focus) element.scrollTo(focus.x * scale - element.clientWidth / 2, focus.y * scale - element.clientHeight / 2)
  }, [focus?.x, focus?.y, scale, size])

  return (
    <>
      <div class="bar">
        {heading}
        <span class="zoom">
          <button aria-label="Zoom out" onClick={() => setZoom(Math.max(scale / ZOOM_STEP, Math.min(fit, 0.25)))}>
            −
          </button>
          <button aria-label="Zoom in" onClick={() => setZoom(Math.min(scale * ZOOM_STEP, 3))}>
            +
          </button>
          <button aria-pressed={zoom === "fit"} onClick={() => setZoom(zoom === "fit" ? undefined : "fit")}>
            Fit
          </button>
        </span>
      </div>
      <div id="drawing" ref={box} tabIndex={0} role="group" aria-label="Graph drawing">
        {drawing && children(drawing, scale)}
      </div>
    </>
  )
}
