// Builds and updates the page's elements. Strings only ever become text nodes, so a user's text cannot become markup.

const SVG_TAGS = new Set(["svg", "g", "rect", "path", "text", "title"]);

// These characters set the direction of whatever follows them, so one in a job's name would reverse the rest of the line.
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

const nodesOf = (children) => children.flat(Infinity).filter((child) => child || child === 0)
  .map((child) => (child instanceof Node ? child : new Text(String(child).replace(DIRECTION_CONTROLS, "\ufffd"))));

// Makes an element, as in h("td.number", {title: "..."}, "12"). The attributes may be left out. The tag "svg:a" makes
// a link in SVG.
export function h(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const tag = name.replace("svg:", "") || "div";
  const element = SVG_TAGS.has(tag) || name.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (classes.some(Boolean)) element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (key === "style") element.style.cssText = value;
    else if (value || value === 0) element.setAttribute(key, value);
  }
  element.append(...nodesOf(children));
  return element;
}

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key) {
    old.replaceWith(fresh);
  } else if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else {
    for (const {name} of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const {name, value} of fresh.attributes) {
      if (old.getAttribute(name) === value) continue;
      if (name === "style") old.style.cssText = value;
      else old.setAttribute(name, value);
    }
    old.onclick = fresh.onclick;
    fill(old, [...fresh.childNodes]);
  }
}

// Gives the element these children by changing only what differs, so that an update keeps the focus and selection.
// A child with a data-key keeps its element when other children come and go around it.
export function fill(element, ...children) {
  const fresh = nodesOf(children);
  const keys = new Set(fresh.map((child) => child.dataset?.key));
  for (const old of [...element.children]) if (old.dataset.key && !keys.has(old.dataset.key)) old.remove();
  fresh.forEach((child, i) => {
    const old = element.childNodes[i];
    if (!old || (old.dataset?.key && old.dataset.key !== child.dataset?.key)) element.insertBefore(child, old ?? null);
    else patch(old, child);
  });
  while (element.childNodes.length > fresh.length) element.lastChild.remove();
}
