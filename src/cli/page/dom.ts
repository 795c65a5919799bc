/**
 * Makes elements. A string always becomes a text node, so nothing stored can become markup.
 */
export type Child = Node | string | false | undefined

type Attributes = Readonly<Record<string, string | number>>

export const fill = <E extends Element>(element: E, ...children: ReadonlyArray<Child>): E => {
  element.replaceChildren()
  for (const child of children) if (child) element.append(child)
  return element
}

const make = <E extends Element>(element: E, attributes: Attributes, children: ReadonlyArray<Child>): E => {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value))
  return fill(element, ...children)
}

export const h = <Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: ReadonlyArray<Child>
): HTMLElementTagNameMap[Tag] => make(document.createElement(tag), attributes, children)

export const svg = (tag: string, attributes: Attributes, ...children: ReadonlyArray<Child>): SVGElement =>
  make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children)

export const button = (text: string, onclick: () => void): HTMLButtonElement =>
  Object.assign(h("button", {}, text), { onclick })

export const byId = <E extends HTMLElement = HTMLElement>(id: string): E => document.getElementById(id) as E

/** Shows a message in one of the page's alerts, or hides it. */
export const tell = (id: "problem" | "refusal", message?: string): void => {
  const alert = byId(id)
  alert.hidden = message === undefined
  if (alert.textContent !== message) alert.textContent = message ?? ""
}
