// Views are trees of plain objects, and patch() makes the document follow them. Strings only ever
// become text nodes. Nodes that have not changed are left alone, so focus and selection survive.

const svgTags = new Set(["svg", "path", "line", "rect"]);

// h("td.number", {title: "..."}, child, ...). Null and false children are left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const first = rest[0];
  const props = first?.constructor === Object && !first.tag ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  const children = rest.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  return { tag, props, children: children.map((child) => (child.tag ? child : String(child))) };
}

export function patch(parent, children) {
  children.forEach((child, i) => {
    let node = parent.childNodes[i];
    if (!node || node.localName !== child.tag) {
      const fresh = create(child);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    if (child.tag) {
      setProps(node, child.props);
      patch(node, child.children);
    } else if (node.data !== child) {
      node.data = child;
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  return svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function setProps(node, props) {
  const old = node.props ?? {};
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (value === old[name]) continue;
    if (name.startsWith("on") || name === "value") node[name] = value ?? null;
    else if (name === "style") node.style.cssText = value ?? ""; // the policy forbids the attribute
    else if (value == null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  node.props = props;
}

const tip = document.getElementById("tip");

export function showTip(event, ...content) {
  patch(tip, h("div", content).children);
  tip.hidden = false;
  const gap = 14;
  const fitsRight = event.clientX + gap + tip.offsetWidth < innerWidth;
  tip.style.left = `${Math.max(0, fitsRight ? event.clientX + gap : event.clientX - gap - tip.offsetWidth)}px`;
  tip.style.top = `${Math.min(event.clientY + gap, innerHeight - tip.offsetHeight)}px`;
}

export function hideTip() {
  tip.hidden = true;
}
