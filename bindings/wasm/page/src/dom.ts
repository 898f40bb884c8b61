// Finds and makes elements. Whatever comes from a file goes in as text, never as markup.

type Attributes = Record<string, string | number>;
type Child = Node | string;

/** The element of `index.html` that `selector` names. */
export function find<T extends Element = HTMLElement>(
  selector: string,
  within: ParentNode = document,
): T {
  return within.querySelector<T>(selector)!;
}

export function input(selector: string, within?: ParentNode): HTMLInputElement {
  return find(selector, within);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Sets lengths of the element's style, in pixels. */
export function position(element: HTMLElement, lengths: object): void {
  for (const [name, value] of Object.entries(lengths))
    element.style.setProperty(name, `${value}px`);
}
